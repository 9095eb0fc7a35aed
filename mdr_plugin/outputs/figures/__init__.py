"""The figures of a result, for the report and as files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mdr_plugin.core.errors import UsageError
from mdr_plugin.core.files import written_whole
from mdr_plugin.outputs.exhibits import Exhibit, exhibits
from mdr_plugin.outputs.figures import graph
from mdr_plugin.outputs.figures.cells import draw_cells
from mdr_plugin.outputs.figures.permutations import draw_permutations
from mdr_plugin.outputs.figures.shapes import Drawing
from mdr_plugin.outputs.figures.svg import as_svg
from mdr_plugin.outputs.wording import model_name, terms
from mdr_plugin.result import Result

FORMATS = ("svg", "pdf", "png")


@dataclass(frozen=True)
class Figure:
    name: str
    """Goes into file names, so it holds none of the user's text."""
    title: str
    drawing: Drawing

    @property
    def svg(self) -> str:
        return as_svg(self.drawing, self.title)


def cells_figure(result: Result, exhibit: Exhibit) -> Figure:
    model = exhibit.model
    drawing = draw_cells([result.factor(name) for name in model.factors], model.cells, terms(result))
    return Figure(f"cells-{exhibit.key}", f"The cells of {model_name(model.factors)}", drawing)


def permutations_figure(result: Result) -> Figure | None:
    if result.null is None:
        return None
    return Figure("permutations", "The permutation distributions", draw_permutations(result, result.null))


def graph_figure(result: Result) -> Figure | None:
    nodes, edges = graph.shown(result.graph, exhibits(result)[0].model.factors)
    return Figure("graph", "The interaction graph", graph.draw_graph(nodes, edges)) if edges else None


def figures_of(result: Result) -> list[Figure]:
    grids = [cells_figure(result, exhibit) for exhibit in exhibits(result)]
    return [*grids, *filter(None, [permutations_figure(result), graph_figure(result)])]


def figure_files(result: Result, formats: Sequence[str]) -> dict[str, Figure]:
    """Each figure in each format, by the ending of its file."""
    for name in formats:
        if name not in FORMATS:
            raise UsageError(f"--figures names the format {name!r}; choose from {', '.join(FORMATS)}.")
    figures = figures_of(result) if formats else []
    return {f".{figure.name}.{extension}": figure for figure in figures for extension in formats}


def save_figure(figure: Figure, path: Path) -> None:
    """The format is that of the path's extension."""
    with written_whole(path) as draft:
        if path.suffix == ".svg":
            draft.write_text(figure.svg, encoding="utf-8")
        else:
            from mdr_plugin.outputs.figures.plotted import plot

            plot(figure.drawing, draft)
