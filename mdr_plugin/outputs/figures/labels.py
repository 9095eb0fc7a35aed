"""Fitting the user's names into the room there is, by measuring them. Lengths are points."""

from bisect import bisect_right
from typing import Any

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from mdr_plugin.outputs.figures.style import LARGE
from mdr_plugin.outputs.wording import printable

_LEAST_LEGIBLE = 6.75


def text_width(text: str, size: float = LARGE, weight: str = "normal") -> float:
    font = FontProperties(size=size, weight=weight)
    return text_to_path.get_text_width_height_descent(printable(text), font, ismath=False)[0]


def shortened(text: str, room: float, size: float = LARGE, weight: str = "normal") -> str:
    """Cut from the middle, because names that are alike tend to differ at one end."""
    text = printable(text)
    if text_width(text, size, weight) <= room:
        return text

    def cut(kept: int) -> str:
        return f"{text[:kept]}…{text[len(text) - kept :]}"

    return cut(bisect_right(range(1, len(text) // 2), room, key=lambda kept: text_width(cut(kept), size, weight)))


def bold_within(text: str, room: float, size: float) -> dict[str, Any]:
    """Arguments for `Axes.text` that make a label fit: by smaller type while legible, then by shortening it."""
    fitting = size * (room - 1) / max(1, text_width(text, size, "bold"))
    size = max(_LEAST_LEGIBLE, min(size, fitting))
    return {"s": shortened(text, room, size, "bold"), "size": size, "weight": "bold", "ha": "center"}
