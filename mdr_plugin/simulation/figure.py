"""The figure of a power study: a column per criterion, rates above and paired differences below."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mdr_plugin.core.files import written_whole
from mdr_plugin.simulation.criteria import SIZE
from mdr_plugin.simulation.estimates import Estimates
from mdr_plugin.simulation.intervals import Interval
from mdr_plugin.simulation.report import View

_COLOURS = ("#000000", "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
_MARKERS = "os^Dv"
_TALLEST = 18


@rc_context({"text.parse_math": False, "font.size": 9, "axes.spines.top": False, "axes.spines.right": False})
def draw(estimates: Estimates, view: View, path: Path) -> None:
    reference, rows = view.methods[0], min(len(view.methods), 2)
    height = min(0.9 + len(view.scenarios) * (0.2 + 0.08 * len(view.methods)), _TALLEST)
    figure = Figure((4.5 + 2.2 * len(view.criteria), rows * height + 0.8), layout="constrained")
    panels = figure.subplots(rows, len(view.criteria), sharey=True, squeeze=False)
    rates, differences = estimates.rates, estimates.differences
    for column, criterion in zip(panels.T, view.criteria, strict=True):
        scale, unit = (1, "loci") if criterion == SIZE else (100, "%")
        _plot(column[0], view, {key[:2]: rates[key] for key in rates if key[2] == criterion}, scale)
        column[0].set(title=criterion, xlabel=unit, xlim=None if criterion == SIZE else (-3, 103))
        for panel in column[1:]:
            _plot(panel, view, {k[:2]: differences[k] for k in differences if k[2:] == (reference, criterion)}, scale)
            panel.axvline(0, color=_COLOURS[0], linewidth=0.8)
            panel.set(xlabel="difference in " + ("loci" if criterion == SIZE else "percentage points"))
            panel.locator_params("x", nbins=5)
    panels[0, 0].set_yticks(range(len(view.scenarios)), view.scenarios)
    panels[0, 0].set_ylim(len(view.scenarios) - 0.5, -0.5)
    title = "Estimates with 95% confidence intervals"
    figure.suptitle(title if rows == 1 else f"{title}; below, paired differences from {reference}")
    figure.legend(panels[0, 0].containers, view.methods, loc="outside lower center", ncols=4, frameon=False)
    with written_whole(path) as draft:
        figure.savefig(draft, dpi=120)


def _plot(panel: Axes, view: View, intervals: Mapping[tuple[str, str], Interval], scale: int) -> None:
    for row in range(0, len(view.scenarios), 2):
        panel.axhspan(row - 0.5, row + 0.5, color="#f3f3f3", linewidth=0)
    for index, method in enumerate(view.methods):
        shown = {row: intervals[name, method] for row, name in enumerate(view.scenarios) if (name, method) in intervals}
        panel.errorbar(
            [scale * interval.estimate for interval in shown.values()],
            [row + 0.8 * ((index + 0.5) / len(view.methods) - 0.5) for row in shown],
            xerr=[[scale * _reach(each, getattr(each, end)) for each in shown.values()] for end in ("low", "high")],
            fmt=_MARKERS[index % len(_MARKERS)],
            color=_COLOURS[index % len(_COLOURS)],
            markersize=3.5,
            linewidth=1,
        )


def _reach(interval: Interval, end: float | None) -> float:
    return 0 if end is None else abs(end - interval.estimate)
