"""The look that all figures share. Lengths are points."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import RLock

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# The hues are Okabe and Ito's colour-blind-safe ones. Each pair also differs in lightness, for grey print.
WARM = "#C4500A"
COOL = "#56B4E9"
DEEP_COOL = "#0072B2"
WARM_TINT = "#F6D2B0"
COOL_TINT = "#E9F2F9"
INK = "#1A1A1A"
GREY = "#666666"
PALE_GREY = "#B5BCC2"
WHITE = "#FFFFFF"

SMALL, NORMAL, LARGE, HEADING = 7.5, 8.25, 9.0, 9.75
POINTS_PER_INCH = 72

_SETTINGS = {
    "font.family": ["sans-serif", "DejaVu Sans"],  # The second supplies letters that the first lacks.
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "font.size": NORMAL,
    "text.parse_math": False,  # Names may hold dollar signs.
    "text.hinting": "no_hinting",  # Text then has the same width in every format.
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # TrueType, because journals refuse Type 3 fonts.
    "figure.dpi": POINTS_PER_INCH,
    "savefig.dpi": 300,
    **dict.fromkeys(["text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color"], INK),
    **dict.fromkeys(["xtick.labelsize", "ytick.labelsize"], SMALL),
    **dict.fromkeys(["axes.spines.top", "axes.spines.right", "axes.formatter.useoffset", "legend.frameon"], False),
    "axes.titlelocation": "left",
    "axes.titlesize": LARGE,
    "axes.titleweight": "bold",
    "lines.solid_capstyle": "butt",
    "lines.scale_dashes": False,
    "lines.dashed_pattern": (3.75, 2.25),
    "patch.linewidth": 0.55,
    "legend.handleheight": 1.1,
    "legend.handletextpad": 0.5,
    "legend.columnspacing": 1.4,
}
_ONE_AT_A_TIME = RLock()
"""The settings are the whole process's, so two threads would undo each other's."""


@contextmanager
def styled() -> Iterator[None]:
    """Draw and save within this. The user's own settings neither apply nor change."""
    with _ONE_AT_A_TIME, matplotlib.style.context(["default", _SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        yield


def diagram(width: float, height: float) -> tuple[Figure, Axes]:
    """Bare axes whose unit is the point, from the top left. Labels may lie outside: saving makes room for them."""
    figure = Figure((width / POINTS_PER_INCH, height / POINTS_PER_INCH))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0), xticks=[], yticks=[], frame_on=False)
    return figure, axes


def add_legend(figure: Figure, handles: Sequence[Artist], handle_length: float = 2, title: str | None = None) -> None:
    """One row, below the figure."""
    figure.legend(
        handles=handles,
        title=title,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        ncols=len(handles),
        handlelength=handle_length,
    )
