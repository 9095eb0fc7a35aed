"""Kaplan-Meier curves of a model's high and low groups, with their bands, and the numbers at risk below."""

from itertools import zip_longest
from typing import Any

from matplotlib.figure import Figure

from mdr_plugin.core.dataset import FEWEST_SHOWN
from mdr_plugin.outputs.figures import style
from mdr_plugin.outputs.figures.labels import shortened, text_width
from mdr_plugin.outputs.wording import Terms
from mdr_plugin.result.survival import Survival

_WIDTH, _HEIGHT = 300, 165
_TABLE_TOP, _ROW = 44, 12
"""Below the axis."""
_STEPS_PER_TICK = 10


def draw_survival(survival: Survival, names: Terms, time: str) -> Figure:
    figure = Figure((_WIDTH / style.POINTS_PER_INCH, _HEIGHT / style.POINTS_PER_INCH))
    axes = figure.add_axes((0, 0, 1, 1))
    looks = (survival.high, names.high, style.WARM, "solid"), (survival.low, names.low, style.DEEP_COOL, "dashed")
    shown = [(curve, name, colour, dashes) for curve, name, colour, dashes in looks if curve]
    ticks = survival.times[::_STEPS_PER_TICK]
    margin = 9 + max(text_width(f"{curve.at_risk[0]:,}", style.SMALL) for curve, *_ in shown) / 2

    def below(row: int, time: float, text: str, left: float = 0, **look: Any) -> None:
        axes.annotate(
            text, (time, 0), (-left, -_TABLE_TOP - _ROW * row), ("data", "axes fraction"), "offset points", **look
        )

    below(0, 0, "At risk", margin, ha="right", weight="bold")
    for row, (curve, name, colour, dashes) in enumerate(shown, 1):
        times = survival.times[: len(curve.at_risk)]
        axes.fill_between(times, curve.lower, curve.upper, step="post", color=colour, alpha=0.18, linewidth=0)
        axes.step(times, curve.event_free, where="post", color=colour, linestyle=dashes, linewidth=1.3, label=name)
        below(row, 0, name, margin, ha="right", color=colour)
        counts = (f"{count:,}" for count in curve.at_risk[::_STEPS_PER_TICK])
        for tick, count in zip_longest(ticks, counts, fillvalue=f"<{FEWEST_SHOWN}"):
            below(row, float(tick), count, ha="center", size=style.SMALL)
    # Where events are rare, an axis from 0 would press both curves against the top.
    least = min(min(curve.lower) for curve, *_ in shown)
    floor = 0 if least < 0.5 else least - 0.1 * (1 - least or 1)
    axes.set(xlim=(0, survival.times[-1] or 1), ylim=(floor, 1 + 0.02 * (1 - floor)), ylabel="Share with no event")
    axes.set_xticks(ticks, [f"{tick:,.10g}" for tick in ticks])
    axes.set_xlabel(shortened(time, _WIDTH, weight="bold"), size=style.LARGE, weight="bold")
    figure.legend(loc="upper left", bbox_to_anchor=(1, 1), handlelength=2.6)
    return figure
