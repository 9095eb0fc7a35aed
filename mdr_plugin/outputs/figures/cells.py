"""A model's cells: the genotype grid of the MDR papers, or a list of bars where no grid would fit a page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product
from math import inf, prod

from mdr_plugin.core.dataset import Factor
from mdr_plugin.outputs.figures.shapes import (
    COOL,
    COOL_TINT,
    GREY,
    PALE_GREY,
    WARM,
    WARM_TINT,
    WHITE,
    Box,
    Drawing,
    Line,
    Shape,
    Text,
    fitted,
    legend,
    shortened,
    stacked,
    swatch,
    text_width,
)
from mdr_plugin.outputs.tables import fullest
from mdr_plugin.outputs.wording import Terms, mean_decimals, mean_text
from mdr_plugin.result import Cell

_SHADES = {"high": WARM_TINT, "low": COOL_TINT, None: WHITE}
_CELL_SIZES = {4: (104, 130), 12: (100, 88), 27: (76, 70), 81: (64, 56), inf: (52, 46)}
"""Width and height, by the most cells that a grid may have for them."""
_MAX_GRID_WIDTH = 1000
_MAX_GRID_ROWS = 27
_MAX_LABEL = 150
_PANEL_GAP = 12
_BAND = 24
"""The depth of one factor's headings."""
_LISTED = 32


@dataclass(frozen=True)
class _Axis:
    """Factors nested along one side of the grid, outermost first."""

    factors: Sequence[Factor]
    step: float

    @property
    def count(self) -> int:
        return prod(len(factor.levels) for factor in self.factors)

    @property
    def length(self) -> float:
        return self.span(0)

    def span(self, depth: int) -> float:
        """The length of a block that holds all levels of the factors from `depth` inward."""
        if depth == len(self.factors):
            return self.step
        return len(self.factors[depth].levels) * self._stride(depth) - self._gap(depth)

    def blocks(self, depth: int) -> Iterator[tuple[dict[str, str], float]]:
        """Yield the levels of the factors outside `depth`, and the start, of each such block."""
        outer = self.factors[:depth]
        for choice in product(*(enumerate(factor.levels) for factor in outer)):
            levels = {factor.name: level for factor, (_, level) in zip(outer, choice, strict=True)}
            yield levels, sum(index * self._stride(nesting) for nesting, (index, _) in enumerate(choice))

    def _stride(self, depth: int) -> float:
        return self.span(depth + 1) + self._gap(depth)

    def _gap(self, depth: int) -> float:
        return _PANEL_GAP * (len(self.factors) - 1 - depth)


def draw_cells(factors: list[Factor], cells: list[Cell], names: Terms) -> Drawing:
    axes = _axes(factors, cells)
    entries = [
        (swatch(WARM), names.cases),
        (swatch(COOL), names.controls),
        (swatch(WARM_TINT, GREY), names.high),
        (swatch(COOL_TINT, GREY), names.low),
    ]
    gaps = axes is not None and len(cells) < axes[0].count * axes[1].count
    if gaps or any(cell.risk is None for cell in cells):
        entries.append((swatch(WHITE, GREY), "Empty" if gaps else "No label"))
    return stacked(_grid(factors, cells, *axes) if axes else _list(factors, cells), legend(entries))


def _axes(factors: list[Factor], cells: list[Cell]) -> tuple[_Axis, _Axis] | None:
    """Deal the factors to columns and rows so that the grid is as shallow as the page's width allows."""
    size = prod(len(factor.levels) for factor in factors)
    width, height = next(box for most, box in _CELL_SIZES.items() if size <= most)
    width = max(width, 2 * round(text_width(f"{_tallest(cells):,}", 10)) + 10)
    height += 14 * any(cell.shown_mean is not None for cell in cells)
    choices = []
    for count in range(1, max(2, len(factors))):
        for across in combinations(factors[::-1], count):
            columns = _Axis(across, max(width, _label_width(across[-1]) + 4))
            rows = _Axis([factor for factor in factors[::-1] if factor not in across], height)
            if columns.length <= _MAX_GRID_WIDTH and rows.count <= _MAX_GRID_ROWS:
                choices.append((columns, rows))
    return min(choices, key=lambda axes: axes[1].count, default=None)


def _tallest(cells: list[Cell]) -> int:
    return max([1, *(max(cell.cases, cell.controls) for cell in cells)])


def _label_width(factor: Factor) -> float:
    return min(_MAX_LABEL, max(text_width(level, 12) for level in factor.levels) + 1)


def _grid(factors: list[Factor], cells: list[Cell], columns: _Axis, rows: _Axis) -> Drawing:
    left = _BAND * len(rows.factors) + _label_width(rows.factors[-1]) + 4 if rows.factors else 0
    top = _BAND * len(columns.factors) + 14
    shapes = [*_headings(columns, left, upright=False), *_headings(rows, top, upright=True)]
    by_levels = {tuple(cell.levels): cell for cell in cells}
    tallest, decimals = _tallest(cells), mean_decimals(cells)
    for column, x in columns.blocks(len(columns.factors)):
        level = shortened(column[columns.factors[-1].name], columns.step, 12)
        shapes.append(Text(left + x + columns.step / 2, top - 6, level))
        for row, y in rows.blocks(len(rows.factors)):
            cell = by_levels.get(tuple((column | row)[factor.name] for factor in factors))
            frame = Box(left + x, top + y, columns.step, rows.step, _SHADES[cell.risk if cell else None], GREY)
            shapes += [frame, *(_bars(cell, frame, tallest, decimals) if cell else [])]
    for row, y in rows.blocks(len(rows.factors)) if rows.factors else []:
        level = shortened(row[rows.factors[-1].name], _MAX_LABEL, 12)
        shapes.append(Text(left - 7, top + y + rows.step / 2 + 4, level, anchor="end"))
    return Drawing(left + columns.length, top + rows.length, shapes)


def _headings(axis: _Axis, start: float, upright: bool) -> Iterator[Shape]:
    """An outer factor heads each of its panels with its level; the innermost heads every panel with its name."""
    for depth, factor in enumerate(axis.factors):
        innermost = depth == len(axis.factors) - 1
        inside = depth if innermost else depth + 1
        span, band = axis.span(inside), _BAND * depth + 12
        for levels, offset in axis.blocks(inside):
            heading = factor.name if innermost else f"{factor.name} = {levels[factor.name]}"
            middle = start + offset + span / 2
            x, y = (band, middle) if upright else (middle, band)
            yield fitted(Text(x, y, heading, 13, bold=True, upright=upright), span)
            if not innermost:
                yield Line(band + 6, start + offset, 0, span) if upright else Line(start + offset, band + 6, span, 0)


def _bars(cell: Cell, frame: Box, tallest: int, decimals: int) -> Iterator[Shape]:
    headroom = 17 if cell.shown_mean is None else 31
    floor, middle = frame.y + frame.height - 0.4, frame.x + frame.width / 2
    size = 11 if frame.width > 80 else 10
    pitch = max(min(frame.width * 0.4, 34), text_width(f"{tallest:,}", size) + 2)
    for count, colour, x in ((cell.cases, WARM, middle - pitch / 2), (cell.controls, COOL, middle + pitch / 2)):
        height = (frame.height - headroom) * count / tallest
        if count:
            yield Box(x - pitch * 0.42, floor - height, pitch * 0.84, height, colour)
        yield Text(x, floor - height - 3, f"{count:,}", size)
    if cell.shown_mean is not None:
        yield fitted(Text(middle, frame.y + 13, mean_text(cell.shown_mean, decimals), size, bold=True), frame.width - 4)


def _list(factors: list[Factor], cells: list[Cell]) -> Drawing:
    """A row for each of the fullest cells, high risk first."""
    shown = sorted(fullest(cells, _LISTED), key=lambda cell: (cell.risk != "high", -cell.cases - cell.controls))
    widths = [max(_label_width(factor), min(110, text_width(factor.name, 11))) + 12 for factor in factors]
    middles = [sum(widths[:index]) + width / 2 for index, width in enumerate(widths)]
    start, length, step, top = sum(widths), 220, 24, 20
    means, decimals = any(cell.shown_mean is not None for cell in cells), mean_decimals(cells)
    total = start + length + text_width(f"{_tallest(shown):,}", 10) + 12 + 64 * means
    shapes: list[Shape] = [
        fitted(Text(middle, 12, factor.name, 11, bold=True), width - 8)
        for factor, middle, width in zip(factors, middles, widths, strict=True)
    ]
    if means:
        shapes.append(Text(total - 6, 12, "Mean", 11, "end", bold=True))
    for row, cell in enumerate(shown):
        y = top + row * step
        shapes.append(Box(0, y, total, step, _SHADES[cell.risk], PALE_GREY))
        for middle, level in zip(middles, cell.levels, strict=True):
            shapes.append(Text(middle, y + 16, shortened(level, _MAX_LABEL, 12)))
        for count, colour, down in ((cell.cases, WARM, 3), (cell.controls, COOL, 12.5)):
            bar = Box(start, y + down, length * count / _tallest(shown), 8.5, colour)
            shapes += [bar, Text(start + bar.width + 3, bar.y + 7.5, f"{count:,}", 9, "start")]
        if cell.shown_mean is not None:
            shapes.append(Text(total - 6, y + 16, mean_text(cell.shown_mean, decimals), 11, "end"))
    drawing = Drawing(total, top + len(shown) * step, shapes)
    if len(shown) == len(cells):
        return drawing
    remark = Text(total / 2, drawing.height + 16, f"The {len(shown)} fullest of {len(cells):,} occupied cells", 11)
    return replace(drawing, height=remark.y, shapes=[*shapes, remark])
