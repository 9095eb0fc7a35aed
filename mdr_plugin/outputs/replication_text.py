"""A replication in words and tables, which the summary of `mdr predict` and the report share."""

from collections.abc import Iterator, Sequence

from mdr_plugin.core.p_values import is_significant
from mdr_plugin.outputs.tables import Listing, TextColumn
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
)
from mdr_plugin.result.replication import ModelTest, OfLeaders, OfOneModel, Outcome, Replication

OTHER_DIRECTION = "The cells do not depart from main effects in the discovery's direction."


def heading(replication: Replication) -> str:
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


def two_way(replication: Replication) -> Listing:
    table, centre = replication.table, "fit" if replication.is_adjusted else "mean"
    classes = ("Events", "Censored") if replication.time else ("Cases", "Controls")
    titles = (f"Above {centre}", f"Below {centre}") if replication.quantitative else classes
    labels = ["High", "Low"] if replication.quantitative else ["High risk", "Low risk"]
    sides = (table.tp, table.fn, table.unclassified_cases), (table.fp, table.tn, table.unclassified_controls)
    counts = (TextColumn(title, [f"{count:,}" for count in side]) for title, side in zip(titles, sides, strict=True))
    return Listing([TextColumn("", [*labels, "Unclassified"], numeric=False), *counts])


def applied_name(record: OfOneModel) -> str:
    return model_name(name if name == here else f"{name} (here {here})" for name, here in record.factors.items())


def finding(record: OfOneModel, outcome: Outcome | None = None) -> list[str]:
    """With an `outcome` that rests on the interaction too, say whether that replicates."""
    replication = record.replication
    if replication is None:
        return [record.untestable or "Replication was not tested: it needs a usable phenotype, as from --pheno."]
    if replication.p_value is None and replication.is_training_cohort:
        return [
            "These samples include some or all of those that the model was fitted on, so this is no replication, and "
            "the table is optimistic. Leave the discovery samples out with --remove."
        ]
    if replication.p_value is None:
        return ["Replication cannot be tested: the classified samples do not differ in both label and phenotype."]
    association = f"The association {verb(replication.p_value)}"
    if replication.is_training_cohort:
        association = "This is the model's own table, so it is no replication, and the figures are optimistic"
    sentences = [f"{association} (one-sided {replication.test}, {p_clause(replication.p_value)}).", *_fit(replication)]
    if outcome and outcome.replication and outcome.tested != "association":
        sentences += _of_claim(replication, outcome)
    elif replication.interaction_p is not None:
        sentences.append(f"Interaction beyond main effects in this cohort: {p_clause(replication.interaction_p)}.")
    return [*sentences, *filter(None, [replication.interaction_note]), *_on_relatives(replication)]


def verb(p_value: float | None) -> str:
    return "replicates" if is_significant(p_value) else "does not replicate"


def _fit(replication: Replication) -> Iterator[str]:
    if effect := replication.effect:
        name = _effect_name(replication) + "," * bool(replication.transform)
        estimate, lower, upper = (f"{value:.4g}" for value in (effect.estimate, effect.lower, effect.upper))
        yield f"{name} {estimate} (95% interval {lower} to {upper})."
    if not replication.quantitative:
        unadjusted = " before adjustment" if replication.is_adjusted else ""
        table = replication.table
        among = ", among the classified" if table.unclassified_cases or table.unclassified_controls else ""
        yield f"Balanced accuracy {number(replication.balanced_accuracy)}{unadjusted}{among}."


def _of_claim(replication: Replication, outcome: Outcome) -> Iterator[str]:
    yield f"The interaction {interaction_clause(replication)}."
    yield f"The finding is an interaction, so it needs both tests: it {finding_clause(outcome)}."


def finding_clause(outcome: Outcome) -> str:
    return "cannot be judged" if outcome.status() == "not tested" else outcome.status()


def interaction_clause(replication: Replication) -> str:
    p_value = replication.directed_interaction_p
    if p_value is None:
        is_old = replication.interaction_p is not None
        return "was not tested for its direction; run mdr predict again" if is_old else "could not be tested"
    if not replication.same_direction:
        return f"does not replicate: {OTHER_DIRECTION[0].lower()}{OTHER_DIRECTION[1:-1]}"
    return f"{verb(p_value)} (test beyond main effects, in the discovery's direction, {p_clause(p_value)})"


def tests_made(record: OfLeaders) -> list[Replication]:
    return [model.replication for model in record.models if model.replication and model.p_value is not None]


def notes_on(models: Sequence[ModelTest], total: int) -> list[str]:
    notes: dict[str, list[str]] = {}
    for row, model in enumerate(models, 1):
        if model.note:
            notes.setdefault(model.note, []).append(f"{row} ({model_name(model.factors)})")
    subjects = ("Every model" if len(names) == total > 1 else f"No. {listed(names)}" for names in notes.values())
    return list(map("{}: {}".format, subjects, notes))


def model_list(outcome: OfLeaders, models: Sequence[ModelTest], sample: Replication) -> Listing:
    tests = [model.replication if model.p_value is not None else None for model in models]
    effects = [f"{test.effect.estimate:.4g}" if test and test.effect else ABSENT for test in tests]
    interactions = [p_text(test.cautious_interaction_p if test else None) for test in tests]
    spelt = {True: "yes", False: "no", None: "not tested"}
    answers = ["linked" if model.passes_but_is_linked else spelt[model.replicates] for model in models]
    of_association = outcome.tested == "association"
    return Listing.of(
        TextColumn("", [str(row + 1) for row in range(len(models))]),
        TextColumn("Model", [model_name(model.factors) for model in models], numeric=False),
        TextColumn(_effect_name(sample), effects if of_association else []),
        TextColumn("p", [p_text(model.p_value) for model in models]),
        TextColumn("Adjusted p", [p_text(model.p_adjusted) for model in models]),
        TextColumn("Replicates", answers, numeric=False),
        TextColumn("Cautious interaction p", interactions if of_association else []),
    )


def on_linked_pairs(outcome: OfLeaders) -> Iterator[str]:
    if linked := sum(model.passes_but_is_linked for model in outcome.models):
        yield (
            f"That leaves out {counted(linked, 'linked pair')} that passed the test: one untyped variant could "
            "explain that, so it is no evidence of an interaction."
        )


def conclusion(outcome: OfLeaders, tested: Sequence[Replication]) -> Iterator[str]:
    total, noun = len(outcome.models), "model" if outcome.tested == "association" else "pair"
    if not tested:
        yield f"No {noun} could be tested."
        return
    replicating = [model for model in outcome.models if model.replicates]
    test = f"one-sided {tested[0].test}" if outcome.tested == "association" else "test beyond main effects"
    yield f"The {outcome.tested} replicates for {len(replicating):,} of {counted(total, noun)} ({test})."
    yield from on_linked_pairs(outcome)
    untested = f", which counts the {total - len(tested):,} not tested" if len(tested) < total else ""
    yield f"Adjusted p is p times {total:,} (Bonferroni){untested}."
    if outcome.tested == "association" and any(len(model.factors) > 1 for model in replicating):
        yield "One factor's main effect can make every model that holds it replicate."
        yield "The interaction p is not adjusted."
    yield from _on_relatives(tested[0])
