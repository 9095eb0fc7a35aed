"""A model's cells: the genotype grid of the MDR papers, or a list of bars where no grid would fit a page."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, product
from math import inf, prod

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from mdr_plugin.core.dataset import Factor
from mdr_plugin.outputs.figures import style
from mdr_plugin.outputs.figures.labels import bold_within, shortened, text_width
from mdr_plugin.outputs.tables import fullest
from mdr_plugin.outputs.wording import Terms, mean_decimals, mean_text
from mdr_plugin.result import Cell

_SHADES = {"high": style.WARM_TINT, "low": style.COOL_TINT, None: style.WHITE}
_CELL_SIZES = {4: (78, 98), 12: (75, 66), 27: (57, 53), 81: (48, 42), inf: (39, 35)}
"""Width and height in points, by the most cells that a grid may have for them."""
_MAX_GRID_WIDTH = 750
_MAX_GRID_ROWS = 27
_MAX_LABEL = 112
_PANEL_GAP = 9
_HEADING_DEPTH = 18
_COUNT_ROOM, _MEAN_ROOM = 13, 11
_LISTED = 32


@dataclass(frozen=True)
class _Side:
    """Factors nested along one side of the grid, outermost first."""

    factors: Sequence[Factor]
    step: float

    def span(self, depth: int = 0) -> float:
        """The length of a block that holds all levels of the factors from `depth` inward."""
        if depth == len(self.factors):
            return self.step
        return len(self.factors[depth].levels) * self._stride(depth) - self._gap(depth)

    def start(self, levels: Sequence[str]) -> float:
        """Of the block that has these levels of the outermost factors."""
        return sum(self.factors[depth].levels.index(level) * self._stride(depth) for depth, level in enumerate(levels))

    def blocks(self, depth: int | None = None) -> list[tuple[str, ...]]:
        """Every choice of levels of the factors outside `depth`; by default, of all."""
        return list(product(*(factor.levels for factor in self.factors[:depth])))

    def _stride(self, depth: int) -> float:
        return self.span(depth + 1) + self._gap(depth)

    def _gap(self, depth: int) -> float:
        return _PANEL_GAP * (len(self.factors) - 1 - depth)


def draw_cells(factors: list[Factor], cells: list[Cell], names: Terms) -> Figure:
    sides = _sides(factors, cells)
    figure = _grid(factors, cells, *sides) if sides else _list(factors, cells, names.mean)
    keys = [
        Patch(facecolor=style.WARM, label=names.cases),
        Patch(facecolor=style.COOL, label=names.controls),
        Patch(facecolor=style.WARM_TINT, edgecolor=style.GREY, label=names.high),
        Patch(facecolor=style.COOL_TINT, edgecolor=style.GREY, label=names.low),
    ]
    gaps = sides and len(cells) < _size(factors)
    if gaps or any(cell.risk is None for cell in cells):
        keys.append(Patch(facecolor=style.WHITE, edgecolor=style.GREY, label="Empty" if gaps else "No label"))
    remark = None if sides or len(cells) <= _LISTED else f"The {_LISTED} fullest of {len(cells):,} occupied cells"
    style.add_legend(figure, keys, handle_length=1.1, title=remark)
    return figure


def _sides(factors: list[Factor], cells: list[Cell]) -> tuple[_Side, _Side] | None:
    """Deal the factors to columns and rows so that the grid is as shallow as the page's width allows."""
    if _size(factors) > _MAX_GRID_ROWS * _MAX_GRID_WIDTH / _CELL_SIZES[inf][0]:
        return None  # Without measuring thousands of means.
    least_width, height = next(box for most, box in _CELL_SIZES.items() if _size(factors) <= most)
    means = [text_width(mean, style.NORMAL, "bold") + 3 for mean in _means(cells, cells) if mean]
    width = max([least_width, 2 * text_width(f"{_tallest(cells):,}", style.NORMAL) + 7, *means])
    steps = {factor.name: max(width, _label_width(factor) + 6) for factor in factors}
    height += _MEAN_ROOM * any(means)
    choices = []
    for count in range(1, max(2, len(factors))):
        for across in combinations(factors[::-1], count):
            columns = _Side(across, steps[across[-1].name])
            rows = _Side([factor for factor in factors[::-1] if factor not in across], height)
            if columns.span() <= _MAX_GRID_WIDTH and _size(rows.factors) <= _MAX_GRID_ROWS:
                choices.append((columns, rows))
    return min(choices, key=lambda sides: _size(sides[1].factors), default=None)


def _grid(factors: list[Factor], cells: list[Cell], columns: _Side, rows: _Side) -> Figure:
    """One `Axes` holds all cells, because one for each would take seconds."""
    figure, axes = style.diagram(columns.span(), rows.span())
    _label_side(axes, columns, upright=False)
    if rows.factors:
        _label_side(axes, rows, upright=True)

    def starts(side: _Side) -> list[float]:
        return [side.start([cell.levels[factors.index(factor)] for factor in side.factors]) for cell in cells]

    lefts, tops = starts(columns), starts(rows)
    risks = {(left, top): cell.risk for left, top, cell in zip(lefts, tops, cells, strict=True)}
    corners = list(product(map(columns.start, columns.blocks()), map(rows.start, rows.blocks())))
    _shade(axes, corners, columns.step, rows.step, [_SHADES[risks.get(corner)] for corner in corners], style.GREY)

    size, tallest, means = style.NORMAL if columns.step > 60 else style.SMALL, _tallest(cells), _means(cells, cells)
    pitch = max(min(columns.step * 0.4, 26), text_width(f"{tallest:,}", size) + 3)
    scale = (rows.step - _COUNT_ROOM - _MEAN_ROOM * any(means)) / tallest
    middles, floors = np.add(lefts, columns.step / 2), np.add(tops, rows.step - 0.3)
    for counts, colour, shift in _series(cells):
        places, heights = middles + shift * pitch, scale * np.array(counts)
        axes.bar(places, -heights, 0.84 * pitch, floors, color=colour, in_layout=False)
        for x, y, count in zip(places, floors - heights - 2.5, counts, strict=True):
            axes.text(x, y, f"{count:,}", size=size, ha="center", in_layout=False)
    for x, top, mean in zip(middles, tops, means, strict=True):
        if mean:
            axes.text(x, top + 10, mean, size=size, ha="center", weight="bold", in_layout=False)
    return figure


def _label_side(axes: Axes, side: _Side, upright: bool) -> None:
    """An outer factor heads each of its panels with its level; the innermost heads every panel with its name."""
    axis, blocks = axes.yaxis if upright else axes.xaxis, side.blocks()
    ticks = [side.start(levels) + side.step / 2 for levels in blocks]
    axis.set_ticks(ticks, [shortened(levels[-1], _MAX_LABEL) for levels in blocks])
    axis.set_tick_params(length=0, pad=4, labelsize=style.LARGE, label1On=upright, label2On=not upright)
    beyond_ticks = _label_width(side.factors[-1]) + 12 if upright else 19
    draw_rule = axes.vlines if upright else axes.hlines
    for depth, factor in enumerate(side.factors):
        outward = len(side.factors) - 1 - depth
        inside = depth + 1 if outward else depth
        span, baseline = side.span(inside), -beyond_ticks - _HEADING_DEPTH * outward
        for levels in side.blocks(inside):
            start = side.start(levels)
            x, y = (baseline, start + span / 2) if upright else (start + span / 2, baseline)
            heading = bold_within(f"{factor.name} = {levels[-1]}" if outward else factor.name, span, style.HEADING)
            axes.text(x, y, **heading, rotation=90 * upright, rotation_mode="anchor")
            if outward:
                draw_rule(baseline + 4.5, start, start + span, style.INK, linewidth=0.75, clip_on=False)


def _list(factors: list[Factor], cells: list[Cell], mean_title: str) -> Figure:
    """A row for each of the fullest cells, high risk first."""
    shown = sorted(fullest(cells, _LISTED), key=lambda cell: (cell.risk != "high", -cell.cases - cell.controls))
    widths = [max(_label_width(factor), min(82, text_width(factor.name, weight="bold"))) + 10 for factor in factors]
    start, length, step, tallest, means = sum(widths), 165, 18, _tallest(shown), _means(shown, cells)
    total = start + length + text_width(f"{tallest:,}") + 9 + max(map(text_width, means), default=0)
    figure, axes = style.diagram(total, step * max(1, len(shown)))
    middles = step * (np.arange(len(shown)) + 0.5)
    corners = [(0.0, y - step / 2) for y in middles]
    _shade(axes, corners, total, step, [_SHADES[cell.risk] for cell in shown], style.PALE_GREY)
    for index, (factor, width) in enumerate(zip(factors, widths, strict=True)):
        x = sum(widths[:index]) + width / 2
        axes.text(x, -6, **bold_within(factor.name, width - 6, style.NORMAL))
        for y, cell in zip(middles, shown, strict=True):
            level = shortened(cell.levels[index], _MAX_LABEL)
            axes.text(x, y + 3, level, size=style.LARGE, ha="center", in_layout=False)
    for counts, colour, shift in _series(shown):
        bars = axes.barh(middles + shift * 7.2, np.multiply(counts, length / tallest), 6.4, start, color=colour)
        axes.bar_label(bars, [f"{count:,}" for count in counts], padding=2, size=6.75, in_layout=False)
    if any(means):
        axes.text(total - 4, -6, mean_title, ha="right", weight="bold")
        for y, mean in zip(middles, means, strict=True):
            axes.text(total - 4, y + 3, mean, ha="right")
    return figure


def _shade(
    axes: Axes, corners: list[tuple[float, float]], width: float, height: float, shades: list[str], edge: str
) -> None:
    frames = [[(x, y), (x + width, y), (x + width, y + height), (x, y + height)] for x, y in corners]
    axes.add_collection(PolyCollection(frames, facecolors=shades, edgecolors=edge, clip_on=False, zorder=0))


def _series(cells: list[Cell]) -> list[tuple[list[int], str, float]]:
    """The counts, colour and side of the bars of cases, then of controls."""
    return [([cell.cases for cell in cells], style.WARM, -0.5), ([cell.controls for cell in cells], style.COOL, 0.5)]


def _means(shown: list[Cell], cells: list[Cell]) -> list[str]:
    decimals = mean_decimals(cells)
    return ["" if cell.shown_mean is None else mean_text(cell.shown_mean, decimals) for cell in shown]


def _size(factors: Sequence[Factor]) -> int:
    return prod(len(factor.levels) for factor in factors)


def _tallest(cells: list[Cell]) -> int:
    return max([1, *(max(cell.cases, cell.controls) for cell in cells)])


def _label_width(factor: Factor) -> float:
    return min(_MAX_LABEL, max(map(text_width, factor.levels)))
