"""Whether the samples that a saved model calls high risk really are, in a cohort that it has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.dataset import FEWEST_SHOWN, MISSING, Dataset, pack
from mdr_plugin.core.errors import InputError
from mdr_plugin.inference import adjustment
from mdr_plugin.inference.adjustment import phenotype_of, response
from mdr_plugin.inference.cells import crossed, representatives
from mdr_plugin.inference.interaction import is_sparse
from mdr_plugin.inference.nested import compare, two_groups
from mdr_plugin.inference.tails import SMALLEST_P
from mdr_plugin.plugins.reader import Reader
from mdr_plugin.prediction.matching import MatchedModel
from mdr_plugin.prediction.overlap import is_same_file, overlap
from mdr_plugin.readers.tables.headings import bare
from mdr_plugin.result import FittedModel, Result, Table

HIGH, LOW, UNCLASSIFIED = range(3)
RISKS = {HIGH: "high", LOW: "low", UNCLASSIFIED: None}
_Z_95 = 1.959964


@dataclass(frozen=True)
class Effect:
    """High against low: an odds ratio, or the difference in a quantitative trait. With its 95% interval."""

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
    """Of the classified samples' counts."""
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


class Replicator:
    """Settles once which samples can test a result's models."""

    def __init__(self, result: Result, models: Sequence[MatchedModel], readers: Sequence[Reader]) -> None:
        self._result, self._whole = result, models[0].dataset
        values = (covariate.values for covariate in adjustment.adjusted_for(self._whole))
        known = ~np.isnan(sum(values, phenotype_of(self._whole).values))
        if not known.any():
            raise InputError("No sample has both the phenotype and every covariate.")
        seen = overlap(result, models, known, readers)
        fresh = known & ~seen.known
        self.tested = fresh if fresh.any() else known
        self.dataset = _among(self._whole, self.tested)
        self._holds_discovery = seen.hidden or not fresh.any()
        self._left_out = int((known & seen.known).sum())

    def replicate(self, model: FittedModel, risks: NDArray[np.uint8], calls: NDArray[np.uint8]) -> Replication:
        """`risks` and `calls` are of the whole cohort."""
        replication = _tested(self.dataset, risks[self.tested], calls[:, self.tested])
        if replication.table == model.table:
            return replace(replication, is_training_cohort=True)
        if self._holds_discovery:
            return replace(
                replication, is_training_cohort=True, p_value=None, interaction_p=None, cautious_interaction_p=None
            )
        return replace(replication, discovery_samples=self._left_out)

    def warnings(self, replication: Replication) -> list[str]:
        data, warnings = self._result.data, []
        adjusted_for = dict.fromkeys([*data.covariates, *([data.strata] if data.strata else [])])
        here = set(map(bare, replication.adjusted_for))
        if lacking := [name for name in adjusted_for if bare(name) not in here]:
            warnings.append(
                f"The model was adjusted for {', '.join(lacking)}, but this replication is not. "
                "Give this cohort's own with --covar, --covar-name or --strata."
            )
        if replication.quantitative != (data.cases is None):
            kinds = ("a case-control status", "a quantitative trait")
            warnings.append(
                f"The model was fitted to {kinds[not replication.quantitative]}, "
                f"but {replication.phenotype} is {kinds[replication.quantitative]}."
            )
        is_unguarded = self._result.roster is None and not replication.is_training_cohort
        if is_unguarded and is_same_file(self._result, self._whole):
            warnings.append(
                "This may be the discovery's own file, and a result of 0.1.0 does not record who was analysed. "
                "Check that none of them is tested here, or run the discovery again."
            )
        return warnings


def risks_of(result: Result, model: FittedModel, calls: NDArray[np.uint8]) -> NDArray[np.uint8]:
    levels = [result.factor(name).levels for name in model.factors]
    codes = {risk: code for code, risk in RISKS.items()}
    labels = {tuple(map(tuple.index, levels, cell.levels)): codes[cell.risk] for cell in model.cells}
    cells = crossed(calls, calls.shape[1])
    seen = calls[:, representatives(cells)].T.tolist()
    return np.array([labels.get(tuple(cell), UNCLASSIFIED) for cell in seen], np.uint8)[cells]


def _tested(dataset: Dataset, risks: NDArray[np.uint8], calls: NDArray[np.uint8]) -> Replication:
    phenotype = phenotype_of(dataset)
    adjusted_for = list(dict.fromkeys(covariate.name for covariate in adjustment.adjusted_for(dataset)))
    weights = response(dataset).weights
    cases = weights > 0 if phenotype.quantitative else phenotype.values > 0
    table = Table(*np.bincount(2 * risks + ~cases, minlength=6).tolist())
    effect, p_value = _regression(dataset, risks)
    test = "t test" if phenotype.quantitative else "likelihood-ratio test"
    if not phenotype.quantitative and not adjusted_for:
        test, p_value = "Fisher's exact test", None if p_value is None else _fisher_p(table)
    interaction_p, cautious_p = _interaction_tests(dataset, calls)
    return Replication(
        phenotype.name,
        phenotype.case,
        phenotype.quantitative,
        adjusted_for,
        table,
        _balanced_accuracy(table),
        effect,
        test,
        p_value,
        interaction_p,
        is_training_cohort=False,
        cautious_interaction_p=cautious_p,
    )


def _among(dataset: Dataset, samples: NDArray[np.bool_]) -> Dataset:
    """Keep these samples' phenotype, covariates and strata, and no factor."""
    phenotype, strata = phenotype_of(dataset), dataset.strata
    return Dataset(
        [dataset.sample_ids[sample] for sample in np.flatnonzero(samples).tolist()],
        [],
        pack(np.empty((0, int(samples.sum())), np.uint8)),
        dataset.account,
        replace(phenotype, values=phenotype.values[samples]),
        covariates=[replace(covariate, values=covariate.values[samples]) for covariate in dataset.covariates],
        strata=strata and replace(strata, values=strata.values[samples]),
    )


def _balanced_accuracy(table: Table) -> float | None:
    cases, controls = table.tp + table.fn, table.fp + table.tn
    return (table.tp / cases + table.tn / controls) / 2 if cases and controls else None


def _regression(dataset: Dataset, risks: NDArray[np.uint8]) -> tuple[Effect | None, float | None]:
    classified = risks != UNCLASSIFIED
    high = risks[classified] == HIGH
    if (found := two_groups(dataset, classified, high)) is None:
        return None, None
    slope, margin = found.value, _Z_95 * found.error
    p_value = found.p_value / 2 if slope > 0 else 1 - found.p_value / 2
    if phenotype_of(dataset).quantitative:
        shown = min(high.sum(), (~high).sum()) >= FEWEST_SHOWN
        return Effect(slope, slope - margin, slope + margin) if shown else None, p_value
    is_separated = margin > 100
    return None if is_separated else Effect(*np.exp([slope, slope - margin, slope + margin]).tolist()), p_value


def _fisher_p(table: Table) -> float:
    from scipy.stats import fisher_exact

    return max(float(fisher_exact([[table.tp, table.fp], [table.fn, table.tn]], "greater").pvalue), SMALLEST_P)


def _interaction_tests(dataset: Dataset, calls: NDArray[np.uint8]) -> tuple[float | None, float | None]:
    called = np.all(calls != MISSING, axis=0)
    calls = calls[:, called]
    cells = crossed(calls, calls.shape[1])
    test = compare(dataset, called, list(calls), [cells])
    if test is None:
        return None, None
    return test.cautious_p if is_sparse(cells) else test.p_value, test.cautious_p
