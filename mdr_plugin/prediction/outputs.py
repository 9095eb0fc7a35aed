"""A prediction's files, and its summary."""

import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from mdr_plugin.core.destination import named
from mdr_plugin.core.files import changed_together, remove
from mdr_plugin.core.p_values import is_significant
from mdr_plugin.outputs.summary import aligned
from mdr_plugin.outputs.tables import Listing, TextColumn
from mdr_plugin.outputs.tsv import write_tsv
from mdr_plugin.outputs.wording import (
    ABSENT,
    KINSHIP_ALLOWED_FOR,
    capital,
    counted,
    listed,
    model_name,
    number,
    p_clause,
    p_text,
    printable,
)
from mdr_plugin.prediction.apply import Prediction
from mdr_plugin.prediction.leaders import ModelTest, Replications
from mdr_plugin.prediction.replication import Replication
from mdr_plugin.result.file import write_json

SUFFIXES = ".predictions.tsv", ".replication.json", ".replication.tsv"
_WIDTH = 100
_MODELS_SHOWN = 40


def write_prediction(outcome: Prediction | Replications, prefix: Path, sources: Sequence[Path] = ()) -> None:
    """Every file of the prefix is written or removed, so that an earlier one cannot pass for this run's."""
    of_samples, record, of_models = (named(prefix, suffix) for suffix in SUFFIXES)
    with changed_together():
        if isinstance(outcome, Replications):
            content, table = vars(outcome), outcome.table()
            write_tsv(of_models, list(table.columns), table.rows)
            remove(of_samples)
        else:
            content = {name: getattr(outcome, name) for name in ("factors", "replication", "warnings", "account")}
            columns, sources = outcome.columns(), [*sources, *(Path(file.path) for file in outcome.account.files)]
            write_tsv(of_samples, list(columns), zip(*columns.values(), strict=True), as_private_as=sources)
            remove(of_models)
        write_json({"format": "mdr-replication", "version": 1, **content}, record)


def summarise(outcome: Prediction | Replications) -> str:
    return _of_leaders(outcome) if isinstance(outcome, Replications) else _of_one(outcome)


def _of_one(prediction: Prediction) -> str:
    names = (name if name == here else f"{name} (here {here})" for name, here in prediction.factors.items())
    high, low, unclassified = map(prediction.risks.count, ("high", "low", None))
    lines = _wrapped(
        f"Applied {model_name(names)} to {counted(len(prediction.risks), 'sample')}: {high:,} high, {low:,} low, "
        f"{unclassified:,} NA (a missing call, or a cell with no label)."
    )
    replication = prediction.replication
    if replication is None:
        reason = prediction.untestable or "Replication was not tested: it needs a usable phenotype, as from --pheno."
        return "\n".join([*lines, *_wrapped(reason)])
    return "\n".join([*lines, "", *_wrapped(_heading(replication)), *_table(replication), "", *_finding(replication)])


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(printable(text), _WIDTH, break_long_words=False, break_on_hyphens=False)


def _heading(replication: Replication) -> str:
    noun = "an event" if replication.time else "a case"
    case = f" ({noun} is {replication.case})" if replication.case is not None else ""
    adjusted = f", adjusted for {listed(replication.adjusted_for)}" if replication.adjusted_for else ""
    seen = replication.discovery_samples
    without = f", without the {counted(seen, 'sample')} that the model was fitted on" if seen else ""
    ranks = " (as the normal scores of its ranks)" if replication.transform else ""
    times = f", with the times of {replication.time}" if replication.time else ""
    sets = f", within {counted(replication.sets, 'matched set')} of {replication.matched}" if replication.sets else ""
    return f"Replication on {replication.phenotype}{case}{ranks}{times}{sets}{adjusted}{without}"


def _effect_name(replication: Replication) -> str:
    if replication.quantitative:
        return "High less low" + ", in SD" * bool(replication.transform)
    return capital(replication.effect_name or "odds ratio")


def _on_relatives(replication: Replication) -> Iterator[str]:
    if replication.allows_for_kinship:
        yield KINSHIP_ALLOWED_FOR
    if replication.conditional_on:
        yield f"That includes relatives among the {counted(replication.conditional_on, 'discovery sample')}."
    if left_out := replication.discovery_relatives:
        yield f"Left out: {counted(left_out, 'close relative')} of discovery samples with no phenotype or covariate."
    if replication.assumption:
        yield replication.assumption


def _table(replication: Replication) -> list[str]:
    table, centre = replication.table, "fit" if replication.is_adjusted else "mean"
    classes = ("Events", "Censored") if replication.time else ("Cases", "Controls")
    titles = (f"Above {centre}", f"Below {centre}") if replication.quantitative else classes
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
        name = _effect_name(replication) + "," * bool(replication.transform)
        estimate, lower, upper = (f"{value:.4g}" for value in (effect.estimate, effect.lower, effect.upper))
        sentences.append(f"{name} {estimate} (95% interval {lower} to {upper}).")
    if not replication.quantitative:
        unadjusted = " before adjustment" if replication.is_adjusted else ""
        table = replication.table
        among = ", among the classified" if table.unclassified_cases or table.unclassified_controls else ""
        sentences.append(f"Balanced accuracy {number(replication.balanced_accuracy)}{unadjusted}{among}.")
    if replication.interaction_p is not None:
        sentences.append(f"Interaction beyond main effects in this cohort: {p_clause(replication.interaction_p)}.")
    sentences += [*filter(None, [replication.interaction_note]), *_on_relatives(replication)]
    return [line for sentence in sentences for line in _wrapped(sentence)]


def _of_leaders(outcome: Replications) -> str:
    shown, total = outcome.models[:_MODELS_SHOWN], len(outcome.models)
    tested = [model.replication for model in outcome.models if model.replication and model.p_value is not None]
    blocks = []
    if tested:
        rest = [f"  These are {len(shown)} of {total:,}; the TSV file has them all."] if total > len(shown) else []
        blocks.append([*_wrapped(_heading(tested[0])), *aligned(_model_list(outcome, shown, tested[0])), *rest])
    blocks.append([line for sentence in _conclusion(outcome, tested) for line in _wrapped(sentence)])
    notes: dict[str, list[str]] = {}
    for row, model in enumerate(shown, 1):
        if model.note:
            notes.setdefault(model.note, []).append(f"{row} ({model_name(model.factors)})")
    if notes:
        subjects = ("Every model" if len(names) == total > 1 else f"No. {listed(names)}" for names in notes.values())
        blocks.append([line for text in map("{}: {}".format, subjects, notes) for line in _wrapped(text)])
    return "\n\n".join("\n".join(block) for block in blocks)


def _model_list(outcome: Replications, models: Sequence[ModelTest], sample: Replication) -> Listing:
    tests = [model.replication if model.p_value is not None else None for model in models]
    effects = [f"{test.effect.estimate:.4g}" if test and test.effect else ABSENT for test in tests]
    interactions = [p_text(test.cautious_interaction_p if test else None) for test in tests]
    answers = {True: "yes", False: "no", None: "not tested"}
    of_association = outcome.tested == "association"
    return Listing.of(
        TextColumn("", [str(row + 1) for row in range(len(models))]),
        TextColumn("Model", [model_name(model.factors) for model in models], numeric=False),
        TextColumn(_effect_name(sample), effects if of_association else []),
        TextColumn("p", [p_text(model.p_value) for model in models]),
        TextColumn("Adjusted p", [p_text(model.p_adjusted) for model in models]),
        TextColumn("Replicates", [answers[model.replicates] for model in models], numeric=False),
        TextColumn("Cautious interaction p", interactions if of_association else []),
    )


def _conclusion(outcome: Replications, tested: Sequence[Replication]) -> Iterator[str]:
    total, noun = len(outcome.models), "model" if outcome.tested == "association" else "pair"
    if not tested:
        yield f"No {noun} could be tested."
        return
    replicating = [model for model in outcome.models if model.replicates]
    test = f"one-sided {tested[0].test}" if outcome.tested == "association" else "test beyond main effects"
    yield f"The {outcome.tested} replicates for {len(replicating):,} of {counted(total, noun)} ({test})."
    untested = f", which counts the {total - len(tested):,} not tested" if len(tested) < total else ""
    yield f"Adjusted p is p times {total:,} (Bonferroni){untested}."
    if outcome.tested == "association" and any(len(model.factors) > 1 for model in replicating):
        yield "One factor's main effect can make every model that holds it replicate."
        yield "The interaction p is not adjusted."
    yield from _on_relatives(tested[0])
