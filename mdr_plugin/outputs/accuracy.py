"""How well a model classifies, in-sample and held out, and how to read those figures."""

from dataclasses import replace
from math import exp, inf, sqrt

from mdr_plugin.core.p_values import Z_95
from mdr_plugin.outputs.exhibits import Exhibit
from mdr_plugin.outputs.tables import Listing, TextColumn
from mdr_plugin.outputs.wording import ABSENT, allowances, is_quantitative, number
from mdr_plugin.result import FittedModel, Result, Table

_RATES = ["Balanced accuracy", "Sensitivity", "Specificity"]


def accuracy_table(result: Result, exhibit: Exhibit) -> Listing:
    model, chosen = exhibit.model, exhibit.chosen
    odds_title = "Unadjusted odds ratio" if allowances(result) and not is_quantitative(result) else "Odds ratio"
    columns = [
        TextColumn("", [*_RATES, odds_title, "95% interval"], numeric=False),
        TextColumn(
            "In-sample (optimistic)", [*_rates(model.balanced_accuracy, _weighed(model)), *odds_ratio(model.table)]
        ),
    ]
    if chosen and chosen.test_table:
        # A weighted analysis holds out sums of weights, and an odds ratio needs counts.
        odds = (ABSENT, ABSENT) if result.data.weighted else odds_ratio(chosen.test_table, result.data.samples)
        title = "Refitted (optimistic)" if result.options.get("refit") else "Held out"
        columns.append(TextColumn(title, [*_rates(chosen.test_balanced_accuracy, chosen.test_table), *odds]))
    rows = None if has_odds_ratio(result) else len(_RATES)
    return Listing([replace(column, texts=column.texts[:rows]) for column in columns])


def has_odds_ratio(result: Result) -> bool:
    """One of plain counts would ignore the times or the matching, and yet pass for the effect."""
    return not (result.data.time or result.data.matched)


def _weighed(model: FittedModel) -> Table:
    """The table that the labels and scores come from: summed weights if there are any, or else counts."""
    if model.weighed:
        return model.weighed
    sides = [(cell.risk, cell.weights or [cell.cases, cell.controls]) for cell in model.cells]
    tp, fp, fn, tn = (
        sum(pair[side] for risk, pair in sides if risk == label) for label in ("high", "low") for side in (0, 1)
    )
    return Table(tp, fp, fn, tn, 0, 0)


def _rates(balanced_accuracy: float | None, table: Table) -> list[str]:
    cases, controls = table.tp + table.fn, table.fp + table.tn
    rates = balanced_accuracy, table.tp / cases if cases else None, table.tn / controls if controls else None
    return [number(rate) for rate in rates]


def odds_ratio(table: Table, samples: float = inf) -> tuple[str, str]:
    """With Woolf's interval, or neither if a corner is empty. Testing the `samples` many times narrows nothing."""
    counts = table.tp, table.fp, table.fn, table.tn
    if min(counts) <= 0:
        return ABSENT, ABSENT
    ratio = table.tp * table.tn / (table.fp * table.fn)
    spread = exp(Z_95 * sqrt(max(1, sum(vars(table).values()) / samples) * sum(1 / count for count in counts)))
    return f"{ratio:,.2f}", f"{ratio / spread:,.2f} to {ratio * spread:,.2f}"


def accuracy_notes(result: Result, exhibit: Exhibit) -> list[str]:
    notes = []
    chosen = exhibit.chosen
    if chosen and result.options.get("refit"):
        notes.append("With --refit, held-out samples label their own cells, so their figures are optimistic too.")
    if chosen and result.options.get("validation") == "cv" and chosen.cvc != result.folds:
        notes.append("Held-out figures pool each fold's winner, whichever model that was.")
    if chosen and result.options.get("validation") == "cv" and result.options.get("repeats", 1) != 1:
        notes.append("Held-out figures are of the repeats' mean table.")
    if result.data.weighted:
        notes.append("Labels and accuracies weigh the samples by their residuals; the counts are of plain samples.")
    if result.data.time:
        notes.append("Counts take no account of how long samples were followed.")
    if is_quantitative(result) and any(cell.shown_mean is None for cell in exhibit.model.cells):
        notes.append("A cell of fewer than five samples is given no mean, which would show their values.")
    tables = [exhibit.model.table, *([chosen.test_table] if chosen and chosen.test_table else [])]
    if any(table.unclassified_cases or table.unclassified_controls for table in tables):
        rescaled = result.options.get("unclassified") == "rescale"
        notes.append(
            "Balanced accuracy is rescaled to include unclassified samples."
            if rescaled
            else "Balanced accuracy leaves out unclassified samples."
        )
    return notes
