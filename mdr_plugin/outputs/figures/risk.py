"""The cells of a pair against the reference cell: one factor along the axis, and a line for each level of the other."""

from collections import Counter
from dataclasses import dataclass
from math import nan
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from mdr_plugin.core.dataset import Factor
from mdr_plugin.outputs.figures import style
from mdr_plugin.outputs.figures.labels import shortened, text_width
from mdr_plugin.outputs.figures.scale import Scale
from mdr_plugin.result import Cell
from mdr_plugin.result.effects import Effects

_LOOKS = [
    (style.DEEP_COOL, "o", "solid"),
    (style.WARM, "s", "dashed"),
    (style.INK, "^", "dotted"),
    ("#009E73", "D", "dashdot"),
    ("#CC79A7", "v", "solid"),
    ("#E69F00", "P", "dashed"),
]
MOST_LINES = len(_LOOKS)
_HEIGHT, _LEAST_WIDTH, _WIDTH_PER_LEVEL = 165, 190, 30
_MAX_LABEL = 112
_SPREAD = 0.07
"""Between the lines' points at one level, as a share of a step, so that their intervals stay apart."""

Point = tuple[float, float, float]
"""The lower end, the estimate and the upper end."""


@dataclass(frozen=True)
class Profile:
    along: str
    levels: list[str]
    partner: str
    lines: dict[str, list[Point | None]]
    """By the partner's level."""
    lines_left_out: int
    is_ratio: bool


def profile_of(factors: list[Factor], cells: list[Cell], effects: Effects) -> Profile:
    """Genotypes go along the axis, unless the partner has too many levels to give each a line."""
    sizes: list[Counter[str]] = [Counter(), Counter()]
    for cell in cells:
        for counter, level in zip(sizes, cell.levels, strict=True):
            counter[level] += cell.cases + cell.controls
    along = max(
        (0, 1), key=lambda at: (len(sizes[1 - at]) <= MOST_LINES, factors[at].kind == "variant", len(sizes[at]))
    )
    is_ratio = effects.scale != "difference"
    points = {tuple(effects.reference): (float(is_ratio),) * 3}
    for effect in effects.of_kind("cell"):
        if effect.estimate is not None and effect.interval:
            points[tuple(effect.levels)] = effect.interval[0], effect.estimate, effect.interval[1]
    levels = [level for level in factors[along].levels if level in sizes[along]]
    partner, fullest = factors[1 - along], dict(sizes[1 - along].most_common(MOST_LINES))
    lines = {
        own: [points.get((own, level) if along else (level, own)) for level in levels]
        for own in partner.levels
        if own in fullest
    }
    return Profile(factors[along].name, levels, partner.name, lines, len(sizes[1 - along]) - len(lines), is_ratio)


def draw_risk(profile: Profile, axis_title: str) -> Figure:
    width, steps = max(_LEAST_WIDTH, _WIDTH_PER_LEVEL * len(profile.levels)), np.arange(len(profile.levels))
    figure = Figure((width / style.POINTS_PER_INCH, _HEIGHT / style.POINTS_PER_INCH))
    ends = (end for points in profile.lines.values() for point in points for end in point or ())
    scale = Scale.holding(ends, profile.is_ratio)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-0.5, len(steps) - 0.5), ylim=(scale.low, scale.high))
    axes.axhline(0, color=style.PALE_GREY, linewidth=0.75, zorder=0)
    keys: list[Line2D] = []
    for number, (level, points) in enumerate(profile.lines.items()):
        colour, marker, dashes = _LOOKS[number]
        shift = (number - (len(profile.lines) - 1) / 2) * max(_SPREAD, 4 * len(steps) / width)
        low, middle, high = np.transpose([list(map(scale.place, point)) if point else [nan] * 3 for point in points])
        known = ~np.isnan(middle)
        axes.vlines((steps + shift)[known], low[known], high[known], colour, linewidth=0.75)
        keys += axes.plot(steps + shift, middle, color=colour, marker=marker, ms=4.5, linestyle=dashes, linewidth=1.3)
        keys[-1].set_label(level)
    labels = [shortened(level, _MAX_LABEL, style.NORMAL) for level in profile.levels]
    is_crowded = max(text_width(label, style.NORMAL) for label in labels) + 4 > width / len(steps)
    slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    axes.set_xticks(steps, labels, size=style.NORMAL, **slant)
    axes.set_yticks(*scale.ticks())
    axes.set_xlabel(shortened(profile.along, width, weight="bold"), size=style.LARGE, weight="bold")
    axes.set_ylabel(shortened(axis_title, _HEIGHT + 20, style.NORMAL))
    figure.legend(
        keys,
        [shortened(level, _MAX_LABEL, style.NORMAL) for level in profile.lines],
        title=shortened(profile.partner, _MAX_LABEL, weight="bold"),
        title_fontproperties={"weight": "bold", "size": style.LARGE},
        alignment="left",
        loc="upper left",
        bbox_to_anchor=(1, 1),
        handlelength=2.6,
    )
    return figure
