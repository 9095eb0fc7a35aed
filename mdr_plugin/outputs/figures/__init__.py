"""The figures of a result, for the report and as files.

To add one, write a function that returns a matplotlib `Figure`, make a `Chart` of it here, list that in
`_OF_A_MODEL` or `_OF_THE_SEARCH`, and show it in the template.
"""

from collections.abc import Callable, Sequence

from mdr_plugin.outputs.figures.startup import import_matplotlib

import_matplotlib()  # Before the modules below import it.
# ruff: noqa: E402

from mdr_plugin.outputs.effect_tables import estimate_title, leading_effects, lines_of
from mdr_plugin.outputs.exhibits import Exhibit, exhibits
from mdr_plugin.outputs.figures import forest, genome, graph, risk
from mdr_plugin.outputs.figures.cells import draw_cells
from mdr_plugin.outputs.figures.chart import Chart
from mdr_plugin.outputs.figures.permutations import draw_permutations, panels_of
from mdr_plugin.outputs.figures.survival import draw_survival
from mdr_plugin.outputs.wording import is_quantitative, model_name, terms, unit
from mdr_plugin.result import Result


def cells_figure(result: Result, exhibit: Exhibit) -> Chart:
    model = exhibit.model
    arguments = [result.factor(name) for name in model.factors], model.cells, terms(result)
    return Chart(f"cells-{exhibit.key}", f"The cells of {model_name(model.factors)}", draw_cells, arguments)


def risk_figure(result: Result, exhibit: Exhibit) -> Chart | None:
    model, effects = exhibit.model, exhibit.model.effects
    if len(model.factors) != 2 or not effects or not any(effect.interval for effect in effects.of_kind("cell")):
        return None
    profile = risk.profile_of([result.factor(name) for name in model.factors], model.cells, effects)
    subject = "trait" if is_quantitative(result) else "hazard" if result.data.time else "risk"
    title = f"The {subject} by {profile.along} at each level of {profile.partner}"
    return Chart(f"risk-{exhibit.key}", title, risk.draw_risk, (profile, _effect_axis(result)))


def forest_figure(result: Result, exhibit: Exhibit) -> Chart | None:
    model = exhibit.model
    chosen, _ = leading_effects(model, forest.MOST_ROWS)
    if len(model.factors) != 2 or not model.effects or not any(effect.interval for effect in chosen):
        return None
    arguments = lines_of(result, model, chosen, brief=True), model.effects.scale != "difference", _effect_axis(result)
    return Chart(f"forest-{exhibit.key}", f"The effects of {model_name(model.factors)}", forest.draw_forest, arguments)


def _effect_axis(result: Result) -> str:
    if is_quantitative(result):
        return f"Difference in {result.data.phenotype}{unit(result)}"
    return f"{estimate_title(result)} (log scale)"


def survival_figure(result: Result, exhibit: Exhibit) -> Chart | None:
    survival = exhibit.model.survival
    if not survival or not (survival.high or survival.low):
        return None
    title = f"Time to the event by the groups of {model_name(exhibit.model.factors)}"
    return Chart(f"survival-{exhibit.key}", title, draw_survival, (survival, terms(result), result.data.time or ""))


def permutations_figure(result: Result) -> Chart | None:
    if result.null is None:
        return None
    return Chart("permutations", "The permutation distributions", draw_permutations, (panels_of(result, result.null),))


def graph_figure(result: Result) -> Chart | None:
    nodes, edges = graph.shown(result.graph, exhibits(result)[0].model.factors)
    return Chart("graph", "The interaction graph", graph.draw_graph, (nodes, edges)) if edges else None


def genome_figure(result: Result) -> Chart | None:
    arches = genome.arches_of(result)
    title = "The leading pairs in the genome"
    return Chart("genome", title, genome.draw_genome, (result.chromosomes, arches)) if arches else None


_OF_A_MODEL: list[Callable[[Result, Exhibit], Chart | None]] = [
    cells_figure,
    survival_figure,
    risk_figure,
    forest_figure,
]
_OF_THE_SEARCH: list[Callable[[Result], Chart | None]] = [permutations_figure, graph_figure, genome_figure]


def exhibit_figures(result: Result, shown: Sequence[Exhibit]) -> list[Chart]:
    return [chart for exhibit in shown for make in _OF_A_MODEL if (chart := make(result, exhibit))]


def figures_of(result: Result) -> list[Chart]:
    return [*exhibit_figures(result, exhibits(result)), *filter(None, (make(result) for make in _OF_THE_SEARCH))]


def figure_files(figures: Sequence[Chart], formats: Sequence[str]) -> dict[str, Chart]:
    """Each figure in each format, by the ending of its file."""
    return {f".{figure.name}.{extension}": figure for figure in figures for extension in formats}
