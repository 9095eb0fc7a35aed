"""The record of a result's models in another cohort, and whether its finding replicates there."""

from dataclasses import astuple, dataclass
from typing import Literal

from mdr_plugin.core.dataset import Account
from mdr_plugin.core.kinship import Relatedness
from mdr_plugin.core.p_values import bonferroni, is_significant
from mdr_plugin.result.records import Record, Table

Status = Literal["replicates", "does not replicate", "not tested"]


@dataclass(frozen=True)
class Effect:
    """High against low: an odds or hazard ratio, or the difference in a quantitative trait. With its 95% interval."""

    estimate: float
    lower: float
    upper: float


@dataclass(frozen=True)
class Replication:
    phenotype: str
    case: str | None
    quantitative: bool
    adjusted_for: list[str]
    table: Table
    """For a quantitative trait, cases are the samples above their fitted value."""
    balanced_accuracy: float | None
    """Of the classified samples' counts, with nothing allowed for."""
    effect: Effect | None
    test: str
    p_value: float | None
    """One-sided, since the model fixes the direction."""
    interaction_p: float | None
    """Of the cells against main effects, in this cohort. Where many cells are small, the larger of two tests'."""
    is_training_cohort: bool
    """The table holds samples that the model was fitted on, so it is no test. Unless it is the model's own, it has
    no p-values."""
    discovery_samples: int = 0
    """How many samples were left out of the table because the model was fitted on them."""
    cautious_interaction_p: float | None = None
    """Always the larger of the two, as in the list of `--interactions`."""
    interaction_note: str | None = None
    """Why a model of many cells has no interaction test."""
    effect_name: str | None = None
    time: str | None = None
    """The column of times. Cases are then the samples with the event."""
    matched: str | None = None
    sets: int | None = None
    """The column of matched sets, and how many were tested."""
    transform: str | None = None
    relatedness: Relatedness | None = None
    """Of the tested samples, together with those that the test is conditional on."""
    assumption: str | None = None
    """What is taken on trust about relatives."""
    conditional_on: int = 0
    """How many discovery samples were in the mixed model, so that their relatives do not flatter the test."""
    discovery_relatives: int = 0
    """How many samples were left out as close relatives of discovery samples that have no phenotype here."""
    same_direction: bool | None = None
    """Whether the cells depart from their main effects as in the discovery. None in a file of an earlier release."""

    @property
    def samples(self) -> int:
        return sum(astuple(self.table))

    @property
    def directed_interaction_p(self) -> float | None:
        """What an interaction's replication rests on. The test has no direction, and would pass the opposite."""
        if self.cautious_interaction_p is None or self.same_direction is None:
            return None
        return self.cautious_interaction_p if self.same_direction else 1.0

    @property
    def allows_for_kinship(self) -> bool:
        return self.relatedness is not None and self.relatedness.finding == "allowed for"

    @property
    def is_adjusted(self) -> bool:
        """For anything at all."""
        return bool(self.adjusted_for or self.time or self.matched or self.allows_for_kinship)


@dataclass(frozen=True)
class ModelTest:
    factors: list[str]
    rank: int
    """In the result's list of its order, or of interactions."""
    discovery_p_adjusted: float | None
    found_as: list[str] | None = None
    """The factors' names in this cohort."""
    p_value: float | None = None
    p_adjusted: float | None = None
    replicates: bool | None = None
    """These three are None if it was not tested. So is the last for a linked pair that passes as an interaction."""
    note: str | None = None
    """Why it was not tested, or what to bear in mind."""
    replication: Replication | None = None

    @property
    def passes_but_is_linked(self) -> bool:
        return self.replicates is None and is_significant(self.p_adjusted)


@dataclass(frozen=True)
class OfOneModel:
    factors: dict[str, str]
    """The model's factors, and the name of each in this cohort."""
    replication: Replication | None
    """None without a phenotype."""
    warnings: list[str]
    account: Account
    untestable: str | None = None
    """Why there is no replication, though there is a phenotype."""
    result_digest: str | None = None
    """None in a file of an earlier release."""


@dataclass(frozen=True)
class OfLeaders:
    tested: Literal["association", "interaction"]
    models: list[ModelTest]
    """The p-values are corrected for all of these, tested or not."""
    warnings: list[str]
    account: Account
    result_digest: str | None = None


ReplicationRecord = OfOneModel | OfLeaders


@dataclass(frozen=True)
class Outcome:
    """What a replication shows of one model. The p-values of a leading model are corrected for their number."""

    factors: list[str]
    tested: Literal["association", "interaction", "association and interaction"]
    replication: Replication | None = None
    """None if it is no test."""
    p_value: float | None = None
    """Of the association, unless only the interaction is tested."""
    interaction_p: float | None = None
    linked: bool = False
    """Its interaction was tested, but one untyped variant could pass for that in both cohorts."""

    def status(self, tests: int = 1) -> Status:
        """Every test that it rests on must pass, after correction for so many replications."""
        needed = [self.p_value, *[self.interaction_p] * (self.tested != "association")]
        if any(p_value is not None and not is_significant(bonferroni(p_value, tests)) for p_value in needed):
            return "does not replicate"
        return "not tested" if None in needed else "replicates"


def outcome_of(result: Record, record: ReplicationRecord) -> Outcome:
    """One factor's main effect can make a model replicate, so a claimed interaction must replicate as well."""
    if isinstance(record, OfLeaders):
        return _of_best(result, record)
    factors, test = list(record.factors), record.replication
    is_claimed = set(factors) == set(result.verdict.interaction or ())
    outcome = Outcome(factors, "association and interaction" if is_claimed else "association")
    if test is None or test.is_training_cohort or test.p_value is None:
        return outcome
    return Outcome(factors, outcome.tested, test, test.p_value, test.directed_interaction_p)


def is_linked(result: Record, factors: list[str]) -> bool:
    test = result.test_of(factors)
    is_listed = any(pair.linked and pair.factors == factors for pair in result.interactions)
    return is_listed or bool(test and test.may_tag_one_variant)


def is_of_another_phenotype(result: Record, test: Replication) -> bool:
    return test.phenotype.casefold() != result.data.phenotype.casefold()


def _of_best(result: Record, record: OfLeaders) -> Outcome:
    best = min(record.models, key=lambda model: (model.p_value is None, model.p_value or 0))
    if best.replication is None or best.p_value is None:
        return Outcome(best.factors, record.tested)
    interaction_p = best.p_value if record.tested == "interaction" else best.replication.directed_interaction_p
    adjusted = bonferroni(interaction_p, len(record.models))
    linked = record.tested == "interaction" and is_linked(result, best.factors)
    return Outcome(best.factors, record.tested, best.replication, best.p_adjusted, adjusted, linked)
