"""A named figure, and the one way from it to the page and to files."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from html import escape
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib import rc_context
from matplotlib.figure import Figure

from mdr_plugin.core.files import written_whole
from mdr_plugin.outputs.figures.style import styled
from mdr_plugin.outputs.wording import printable

_MARGIN_INCHES = 0.07
_CSS_PIXELS_PER_POINT = 96 / 72
_NO_DATES: dict[str, dict[str, None]] = {
    "svg": dict.fromkeys(["Creator", "Date", "Format", "Type"]),
    "pdf": {"CreationDate": None},
}


class Svg(NamedTuple):
    markup: str
    width: int
    """In CSS pixels."""


@dataclass(frozen=True)
class Chart:
    name: str
    """Goes into file names, so it holds none of the user's text."""
    title: str
    draw: Callable[..., Figure]
    arguments: tuple[Any, ...] = field(hash=False)
    """All that `draw` is given. Charts that are equal are drawn as SVG only once."""

    @property
    def svg(self) -> Svg:
        return _svg(self)

    def save(self, path: Path) -> None:
        """The format is that of the path's extension."""
        with written_whole(path) as draft:
            draft.write_bytes(self.svg.markup.encode() if path.suffix == ".svg" else _rendered(self, path.suffix[1:]))


def _rendered(chart: Chart, extension: str) -> bytes:
    # A salt of its own keeps the ids that a figure refers to apart from those of the page's other figures.
    with styled(), rc_context({"svg.hashsalt": chart.name}), BytesIO() as file:
        figure = chart.draw(*chart.arguments)
        # Left to savefig, layout and cropping would draw everything twice, and give each format another size.
        if layout := figure.get_layout_engine():
            layout.execute(figure)
            figure.set_layout_engine(None)
        bounds = figure.get_tightbbox().padded(_MARGIN_INCHES)
        figure.savefig(file, format=extension, bbox_inches=bounds, metadata=_NO_DATES.get(extension))
        return file.getvalue()


@lru_cache(maxsize=128)  # A run writes its report several times, mostly with the same figures.
def _svg(chart: Chart) -> Svg:
    """Fit to share a page: titled, and without matplotlib's prologue, page-wide style sheet and numbered groups."""
    _, view, body = re.split(r'<svg [^>]*viewBox="([^"]*)"[^>]*>', _rendered(chart, "svg").decode())
    width, height = (round(float(points) * _CSS_PIXELS_PER_POINT) for points in view.split()[2:])
    body = re.sub(r'<style.*?</style>|(?<=<g) id="[^"]*"', "", body)
    return Svg(
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        f'width="{width}" height="{height}" viewBox="{view}" stroke-linejoin="round" '
        f'text-rendering="geometricPrecision" role="img" aria-label="{escape(printable(chart.title))}">{body}',
        width,
    )
