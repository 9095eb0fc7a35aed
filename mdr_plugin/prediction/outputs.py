"""A prediction's files, and its summary."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

from mdr_plugin.core.destination import named
from mdr_plugin.core.files import changed_together
from mdr_plugin.core.p_values import is_significant
from mdr_plugin.outputs.summary import aligned
from mdr_plugin.outputs.tables import Listing, TextColumn
from mdr_plugin.outputs.tsv import write_tsv
from mdr_plugin.outputs.wording import counted, listed, model_name, number, p_clause, printable
from mdr_plugin.prediction.apply import Prediction
from mdr_plugin.prediction.replication import Replication
from mdr_plugin.result.file import write_json

SUFFIXES = ".predictions.tsv", ".replication.json"
_WIDTH = 100


def write_prediction(prediction: Prediction, prefix: Path, sources: Sequence[Path] = ()) -> None:
    """The JSON file is written with no phenotype too, so that an earlier one cannot outlast its predictions."""
    table, record = (named(prefix, suffix) for suffix in SUFFIXES)
    columns = prediction.columns()
    content = {name: getattr(prediction, name) for name in ("factors", "replication", "warnings", "account")}
    sources = [*sources, *(Path(file.path) for file in prediction.account.files)]
    with changed_together():
        write_tsv(table, list(columns), zip(*columns.values(), strict=True), as_private_as=sources)
        write_json({"format": "mdr-replication", "version": 1, **content}, record)


def summarise(prediction: Prediction) -> str:
    names = (name if name == here else f"{name} (here {here})" for name, here in prediction.factors.items())
    high, low, unclassified = map(prediction.risks.count, ("high", "low", None))
    lines = _wrapped(
        f"Applied {model_name(names)} to {counted(len(prediction.risks), 'sample')}: {high:,} high, {low:,} low, "
        f"{unclassified:,} NA (a missing call, or a cell with no label)."
    )
    replication = prediction.replication
    if replication is None:
        return "\n".join([*lines, "Replication was not tested: it needs a usable phenotype, as from --pheno."])
    return "\n".join([*lines, "", *_wrapped(_heading(replication)), *_table(replication), "", *_finding(replication)])


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(printable(text), _WIDTH, break_long_words=False, break_on_hyphens=False)


def _heading(replication: Replication) -> str:
    case = f" (a case is {replication.case})" if replication.case is not None else ""
    adjusted = f", adjusted for {listed(replication.adjusted_for)}" if replication.adjusted_for else ""
    seen = replication.discovery_samples
    without = f", without the {counted(seen, 'sample')} that the model was fitted on" if seen else ""
    return f"Replication on {replication.phenotype}{case}{adjusted}{without}"


def _table(replication: Replication) -> list[str]:
    table, centre = replication.table, "fit" if replication.adjusted_for else "mean"
    titles = (f"Above {centre}", f"Below {centre}") if replication.quantitative else ("Cases", "Controls")
    labels = ["High", "Low"] if replication.quantitative else ["High risk", "Low risk"]
    sides = (table.tp, table.fn, table.unclassified_cases), (table.fp, table.tn, table.unclassified_controls)
    counts = (TextColumn(title, [f"{count:,}" for count in side]) for title, side in zip(titles, sides, strict=True))
    return aligned(Listing([TextColumn("", [*labels, "Unclassified"], numeric=False), *counts]))


def _finding(replication: Replication) -> list[str]:
    if replication.p_value is None and replication.is_training_cohort:
        return _wrapped(
            "These samples include some or all of those that the model was fitted on, so this is no replication, and "
            "the table is optimistic. Leave the discovery samples out with --remove."
        )
    if replication.p_value is None:
        return _wrapped(
            "Replication cannot be tested: the classified samples do not differ in both label and phenotype."
        )
    outcome = "The association " + ("replicates" if is_significant(replication.p_value) else "does not replicate")
    if replication.is_training_cohort:
        outcome = "This is the model's own table, so it is no replication, and the figures are optimistic"
    sentences = [f"{outcome} (one-sided {replication.test}, {p_clause(replication.p_value)})."]
    if effect := replication.effect:
        name = "High less low" if replication.quantitative else "Odds ratio"
        estimate, lower, upper = (f"{value:.4g}" for value in (effect.estimate, effect.lower, effect.upper))
        sentences.append(f"{name} {estimate} (95% interval {lower} to {upper}).")
    if not replication.quantitative:
        unadjusted = " before adjustment" if replication.adjusted_for else ""
        sentences.append(f"Balanced accuracy {number(replication.balanced_accuracy)}{unadjusted}.")
    if replication.interaction_p is not None:
        sentences.append(f"Interaction beyond main effects in this cohort: {p_clause(replication.interaction_p)}.")
    return [line for sentence in sentences for line in _wrapped(sentence)]
