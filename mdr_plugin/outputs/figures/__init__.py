"""The figures of a result, for the report and as files.

To add one, write a function that returns a matplotlib `Figure`, make a `Chart` of it here, and show it in the template.
"""

from collections.abc import Sequence

from mdr_plugin.outputs.figures.startup import import_matplotlib

import_matplotlib()  # Before the modules below import it.
# ruff: noqa: E402

from mdr_plugin.core.errors import UsageError
from mdr_plugin.outputs.exhibits import Exhibit, exhibits
from mdr_plugin.outputs.figures import graph
from mdr_plugin.outputs.figures.cells import draw_cells
from mdr_plugin.outputs.figures.chart import Chart
from mdr_plugin.outputs.figures.permutations import draw_permutations, panels_of
from mdr_plugin.outputs.wording import model_name, terms
from mdr_plugin.result import Result

FORMATS = ("svg", "pdf", "png")


def cells_figure(result: Result, exhibit: Exhibit) -> Chart:
    model = exhibit.model
    arguments = [result.factor(name) for name in model.factors], model.cells, terms(result)
    return Chart(f"cells-{exhibit.key}", f"The cells of {model_name(model.factors)}", draw_cells, arguments)


def permutations_figure(result: Result) -> Chart | None:
    if result.null is None:
        return None
    return Chart("permutations", "The permutation distributions", draw_permutations, (panels_of(result, result.null),))


def graph_figure(result: Result) -> Chart | None:
    nodes, edges = graph.shown(result.graph, exhibits(result)[0].model.factors)
    return Chart("graph", "The interaction graph", graph.draw_graph, (nodes, edges)) if edges else None


def figures_of(result: Result) -> list[Chart]:
    grids = [cells_figure(result, exhibit) for exhibit in exhibits(result)]
    return [*grids, *filter(None, [permutations_figure(result), graph_figure(result)])]


def figure_files(result: Result, formats: Sequence[str]) -> dict[str, Chart]:
    """Each figure in each format, by the ending of its file."""
    for name in formats:
        if name not in FORMATS:
            raise UsageError(f"--figures names the format {name!r}; choose from {', '.join(FORMATS)}.")
    return {f".{figure.name}.{extension}": figure for figure in figures_of(result) for extension in formats}
