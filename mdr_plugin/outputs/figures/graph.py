"""The interaction graph: factors on a ring, each with its own information, joined by what each pair adds or shares."""

from collections.abc import Sequence
from math import cos, dist, pi, sin
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle

from mdr_plugin.outputs.figures import style
from mdr_plugin.outputs.figures.labels import shortened, text_width
from mdr_plugin.result import Gain

MAX_NODES = 10
MAX_EDGES = 12
_NODE_RADIUS = 19
_MAX_NAME = 135
_LABEL_HEIGHT = 11
_AMPLE_GAP = 7.5
_KINDS: dict[bool, dict[str, Any]] = {
    False: {"label": "Synergy", "color": style.WARM},
    True: {"label": "Redundancy", "color": style.DEEP_COOL, "linestyle": "dashed"},
}
"""By whether the share is negative."""
_WIDEST_AT = 0.02
"""The least share that earns the widest line, so that the best of noise does not look strong."""

Point = tuple[float, float]


def shown(graph: list[Gain], first: Sequence[str]) -> tuple[list[Gain], list[Gain]]:
    """Return the nodes and edges that fit: the factors named `first` and those that tell most."""
    edges = sorted((gain for gain in graph if len(gain.factors) == 2), key=lambda gain: -abs(gain.share))
    nodes = [gain for gain in graph if len(gain.factors) == 1]

    def rank(node: Gain) -> tuple[bool, float]:
        strongest = max(abs(gain.share) for gain in graph if node.factors[0] in gain.factors)
        return node.factors[0] not in first, -strongest

    kept = {node.factors[0] for node in sorted(nodes, key=rank)[:MAX_NODES]}
    return (
        [node for node in nodes if node.factors[0] in kept],
        [edge for edge in edges if kept.issuperset(edge.factors)][:MAX_EDGES],
    )


def draw_graph(nodes: list[Gain], edges: list[Gain]) -> Figure:
    angles = [2 * pi * (index - 0.5) / len(nodes) for index in range(len(nodes))]
    ring = (57 + 12 * len(nodes)) * np.array([(sin(angle), -cos(angle)) for angle in angles])
    margin = _NODE_RADIUS + 14
    figure, axes = style.diagram(*np.ptp(ring, axis=0) + 2 * margin)
    places = {node.factors[0]: tuple(at) for node, at in zip(nodes, ring - ring.min(axis=0) + margin, strict=True)}

    lines = [(places[edge.factors[0]], places[edge.factors[1]]) for edge in edges]
    widest = max([_WIDEST_AT, *(abs(edge.share) for edge in edges)])
    label_width = max(text_width(_percent(edge.share), style.SMALL) for edge in edges) + 3
    for edge, line, (x, y) in reversed(list(zip(edges, lines, _label_spots(lines, label_width), strict=True))):
        axes.plot(*np.transpose(line), linewidth=0.45 + 4.5 * abs(edge.share) / widest, **_KINDS[edge.share < 0])
        backing = {"facecolor": style.WHITE, "edgecolor": "none", "pad": 1.5}
        axes.text(x, y, _percent(edge.share), size=style.SMALL, ha="center", va="center_baseline", bbox=backing)

    for node, (across, _) in zip(nodes, ring, strict=True):
        x, y = places[node.factors[0]]
        axes.add_patch(Circle((x, y), _NODE_RADIUS, facecolor="#F2F2F2", edgecolor=style.GREY, zorder=3))
        axes.text(x, y + 3, _percent(node.share), ha="center")
        side = int(np.sign(round(across)))
        x, y = (x + side * (_NODE_RADIUS + 5), y + 3) if side else (x, y + _NODE_RADIUS + 12)
        name = shortened(node.factors[0], _MAX_NAME, weight="bold")
        axes.text(x, y, name, size=style.LARGE, weight="bold", ha={-1: "right", 0: "center", 1: "left"}[side])

    kinds = [_KINDS[negative] for negative in sorted({edge.share < 0 for edge in edges})]
    style.add_legend(figure, [Line2D([], [], linewidth=2, **kind) for kind in kinds])
    return figure


def _percent(share: float) -> str:
    return f"{share:z.{1 if abs(share) >= 0.1 else 2}%}".replace("-", "\N{MINUS SIGN}")


def _label_spots(lines: list[tuple[Point, Point]], width: float) -> list[Point]:
    """Put each label where it is clearest of other labels and lines, so that it can belong to one edge only."""
    size = np.array([width, _LABEL_HEIGHT])
    taken: list[Point] = []
    for start, end in lines:
        reach = max(0.0, 0.5 - (_NODE_RADIUS + width / 2 + 3) / dist(start, end))
        from_middle = sorted(np.linspace(-reach, reach, 33), key=abs)
        spots = start + np.outer(np.add(0.5, from_middle), np.subtract(end, start))
        obstacles = [(np.linspace(*line, 200), size / 2) for line in lines if line != (start, end)]
        obstacles += [(np.array([label]), size) for label in taken]
        gaps = [(abs(spots[:, None] - points) - extent).max(axis=2).min(axis=1) for points, extent in obstacles]
        taken.append(tuple(spots[np.min(gaps, axis=0, initial=_AMPLE_GAP).argmax()]))
    return taken
