"""What the report says of a replication: under its headline, in a section, and in the methods."""

from collections.abc import Iterator
from typing import NamedTuple

from mdr_plugin.core.dataset import Account
from mdr_plugin.core.p_values import ALPHA
from mdr_plugin.outputs import replication_text as words
from mdr_plugin.outputs.tables import Listing
from mdr_plugin.outputs.wording import counted, listed, model_name, p_clause
from mdr_plugin.result import Result
from mdr_plugin.result.replication import (
    OfLeaders,
    OfOneModel,
    Outcome,
    Replication,
    ReplicationRecord,
    is_of_another_phenotype,
    outcome_of,
)


class Section(NamedTuple):
    outcome: str
    """For the head of the page."""
    subject: str
    listing: Listing | None
    sentences: list[str]
    notes: list[str]
    warnings: list[str]
    account: Account


def section_of(result: Result, record: ReplicationRecord) -> Section:
    outcome = outcome_of(result, record)
    if isinstance(record, OfLeaders):
        tested, total = words.tests_made(record), len(record.models)
        subject = f"The {counted(total, 'leading model')} of this result, in another cohort."
        listing = words.model_list(record, record.models, tested[0]) if tested else None
        sentences, notes = list(words.conclusion(record, tested)), words.notes_on(record.models, total)
    else:
        tested, notes = list(filter(None, [record.replication])), []
        subject = f"The model {words.applied_name(record)}, with its cells labelled as in the discovery."
        listing, sentences = words.two_way(tested[0]) if tested else None, words.finding(record, outcome)
    subject += f" {words.heading(tested[0])}." if tested else ""
    warnings = [text for text in dict.fromkeys([*record.account.warnings, *record.warnings]) if text not in sentences]
    head = " ".join(_outcome(result, record, outcome)) + " Mind the replication's warnings." * bool(warnings)
    return Section(head, subject, listing, sentences, notes, warnings, record.account)


def _outcome(result: Result, record: ReplicationRecord, outcome: Outcome) -> Iterator[str]:
    if (test := outcome.replication) is None:
        yield "Replication was not tested; its section below says why."
        return
    cohort, name = f"In {counted(test.samples, 'other sample')}", model_name(outcome.factors)
    if isinstance(record, OfLeaders):
        replicating, total = sum(bool(model.replicates) for model in record.models), len(record.models)
        best = "" if outcome.linked else f"; the best is {name} (adjusted {p_clause(outcome.p_value)})"
        models = counted(total, "leading model")
        yield f"{cohort}, the {record.tested} replicates for {replicating:,} of the {models}{best}."
        yield from words.on_linked_pairs(record)
    elif outcome.tested == "association":
        yield f"{cohort}, the association of {name} with {test.phenotype} {_association(outcome)}."
    else:
        yield f"{cohort}, the finding {words.finding_clause(outcome)}."
        yield f"The association of {name} with {test.phenotype} {_association(outcome)}."
        yield f"The interaction {words.interaction_clause(test)}."
    if is_of_another_phenotype(result, test):
        yield f"The phenotype there is {test.phenotype}, and the discovery's is {result.data.phenotype}."
    verdict = result.verdict
    named = verdict.interaction or verdict.factors or outcome.factors
    if verdict.interaction and outcome.tested == "association":
        yield f"That is no test of the interaction of {listed(verdict.interaction)}."
    elif isinstance(record, OfOneModel) and set(named) != set(outcome.factors):
        yield "That is not the model of the headline."


def _association(outcome: Outcome) -> str:
    return f"{words.verb(outcome.p_value)} (one-sided {p_clause(outcome.p_value)})"


def replication_methods(result: Result, record: ReplicationRecord) -> Iterator[str]:
    outcome = outcome_of(result, record)
    if (test := outcome.replication) is None:
        return
    total = len(record.models) if isinstance(record, OfLeaders) else None
    models = f"the {counted(total, 'leading model')}" if total else f"the model {model_name(outcome.factors)}"
    seen = test.discovery_samples
    without = f", after leaving out {counted(seen, 'discovery sample')}" * bool(seen)
    yield f"For replication, we applied {models} to {counted(test.samples, 'other sample')}{without}."
    if outcome.tested != "interaction":
        yield (
            "With the cells' labels fixed, the high and low groups were compared by a one-sided "
            f"{test.test}{_allowances(test)}."
        )
    if outcome.tested != "association":
        yield (
            f"The interaction was tested against main effects{_allowances(test)}, and had to go in the "
            "discovery's direction."
        )
    if total:
        yield f"The p-values were multiplied by {total:,} (Bonferroni), and judged at {ALPHA}."
    elif outcome.tested != "association":
        yield f"The finding was taken to replicate only if both p-values were at most {ALPHA}."


def _allowances(test: Replication) -> str:
    terms = [*test.adjusted_for, *["the matched sets"] * bool(test.matched), *["kinship"] * test.allows_for_kinship]
    return f", allowing for {listed(terms)}" if terms else ""
