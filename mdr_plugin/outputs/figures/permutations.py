"""What the permutations scored, against what was observed: a panel for each order, and one for the held-out score."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import ceil, floor, log10

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.p_values import ALPHA
from mdr_plugin.outputs.figures.shapes import (
    GREY,
    INK,
    PALE_GREY,
    WARM,
    Box,
    Drawing,
    Line,
    Shape,
    Text,
    fitted,
    legend,
    stacked,
    stroke,
    swatch,
)
from mdr_plugin.outputs.wording import capital, measure_name, number, p_clause
from mdr_plugin.result import NullDistribution, Result

_LEFT, _TOP, _WIDTH, _HEIGHT = 50, 42, 232, 116
_PANEL_WIDTH, _PANEL_HEIGHT = 306, 214


@dataclass(frozen=True)
class _Panel:
    title: str
    axis: str
    permuted: NDArray[np.float64]
    observed: float
    p_value: str
    critical: float | None = None


def draw_permutations(result: Result, null: NullDistribution) -> Drawing:
    panels = list(_panels(result, null))
    across = 2 if len(panels) == 4 else min(3, len(panels))
    shapes: list[Shape] = []
    for index, panel in enumerate(panels):
        drawing = Drawing(_PANEL_WIDTH, _PANEL_HEIGHT, list(_histogram(panel)))
        shapes += drawing.moved(index % across * _PANEL_WIDTH, index // across * _PANEL_HEIGHT)
    entries: list[tuple[Box | Line, str]] = [(swatch(PALE_GREY), "Permuted"), (stroke(WARM, 2), "Observed")]
    if any(panel.critical is not None for panel in panels):
        entries.append((stroke(INK, 1, dashed=True), f"Adjusted p = {ALPHA}"))
    size = across * _PANEL_WIDTH, ceil(len(panels) / across) * _PANEL_HEIGHT - 16
    return stacked(Drawing(*size, shapes), legend(entries))


def critical_score(permuted: list[float], orders: int, higher_is_better: bool) -> float | None:
    """The score that a model must beat to be significant, if there are enough permutations for one."""
    allowed = floor(round(ALPHA * (1 + len(permuted)) / orders, 9)) - 1
    return sorted(permuted, reverse=higher_is_better)[allowed] if allowed >= 0 else None


def _panels(result: Result, null: NullDistribution) -> Iterator[_Panel]:
    measure, leaders = measure_name(result), result.leaders()
    for leader in leaders:
        permuted = null.top[str(leader.order)]
        yield _Panel(
            f"Top model of order {leader.order}",
            f"{capital(measure)}, all samples",
            np.array(permuted),
            leader.score,
            f"adjusted {p_clause(leader.p_adjusted)}",
            critical_score(permuted, len(leaders), result.higher_is_better),
        )
    best = result.best
    if null.test and best and best.test is not None:
        title = f"Best model by validation (order {best.order})"
        yield _Panel(title, f"{capital(measure)}, held out", np.array(null.test), best.test, p_clause(best.p_value))


def _histogram(panel: _Panel) -> Iterator[Shape]:
    low, high = min(panel.permuted.min(), panel.observed), max(panel.permuted.max(), panel.observed)
    spread = max(high - low, 1e-6 * abs(high)) or 1.0
    edges = _edges(panel.permuted, spread)
    counts = np.histogram(panel.permuted, edges)[0]
    low, high = min(low, edges[0]) - spread * 0.04, max(high, edges[-1]) + spread * 0.06
    most, base = counts.max() * 1.08, _TOP + _HEIGHT

    def place(score: float) -> float:
        return _LEFT + _WIDTH * (score - low) / (high - low)

    yield Text(_LEFT, 12, panel.title, 12, "start", bold=True)
    yield Text(_LEFT, 28, f"Observed {number(panel.observed)}, {panel.p_value}", 11, "start", GREY)
    for count, start, end in zip(counts, edges[:-1], edges[1:], strict=True):
        if count:
            height = max(0.8, _HEIGHT * count / most)
            yield Box(place(start), base - height, place(end) - place(start), height, PALE_GREY, PALE_GREY)
    if panel.critical is not None:
        yield Line(place(panel.critical), base, 0, -_HEIGHT, dashed=True)
    yield Line(place(panel.observed), base, 0, -_HEIGHT, WARM, 2)
    yield from _score_axis(panel.axis, low, high, place)
    yield from _count_axis(most)


def _edges(scores: NDArray[np.float64], spread: float) -> NDArray[np.float64]:
    values = np.unique(scores)
    width = max((values[-1] - values[0]) / min(28, 2 + len(scores) ** 0.5), spread / 90)
    # Accuracies lie on a lattice; bins that are not whole steps of it would show a comb that is not there.
    step = np.diff(values).min() if len(values) > 1 else width
    if step > width / 8:
        width = step * ceil(width / step - 1e-6)
    start = values[0] - min(step, width) / 2
    return start + width * np.arange(floor((values[-1] - start) / width) + 2)


def _score_axis(title: str, low: float, high: float, place: Callable[[float], float]) -> Iterator[Shape]:
    base = _TOP + _HEIGHT
    yield Line(_LEFT, base, _WIDTH, 0)
    for value, label in _ticks(low, high):
        yield Line(place(value), base, 0, 4)
        yield Text(place(value), base + 16, label, 10)
    yield fitted(Text(_LEFT + _WIDTH / 2, base + 33, title, 11), _WIDTH)


def _count_axis(most: float) -> Iterator[Shape]:
    yield Line(_LEFT, _TOP, 0, _HEIGHT)
    for value, label in _ticks(0, most, least_step=1):
        y = _TOP + _HEIGHT * (1 - value / most)
        yield Line(_LEFT, y, -4, 0)
        yield Text(_LEFT - 6, y + 3.5, label, 10, "end")
    yield Text(10 if most > 1000 else 16, _TOP + _HEIGHT / 2, "Permutations", 11, upright=True)


def _ticks(low: float, high: float, least_step: float = 0) -> list[tuple[float, str]]:
    rough = max((high - low) / 5.5, least_step)
    power = 10.0 ** floor(log10(rough))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough)
    values = [index * step for index in range(ceil(low / step), floor(high / step) + 1)]
    if not 1e-5 <= step <= 1e6:
        return [(value, f"{value:.3g}") for value in values]
    decimals = max(0, -floor(log10(step) + 1e-9))
    return [(value, f"{value:.{decimals}f}".replace("-", "\N{MINUS SIGN}")) for value in values]
