"""Whether the samples that a saved model calls high risk really are, in a cohort that it has not seen."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.dataset import FEWEST_SHOWN, MISSING, Dataset, pack
from mdr_plugin.core.errors import InputError
from mdr_plugin.inference import adjustment
from mdr_plugin.inference.adjustment import covariate_terms, phenotype_of, response
from mdr_plugin.inference.cells import crossed
from mdr_plugin.inference.interaction import is_sparse
from mdr_plugin.inference.nested import compare
from mdr_plugin.inference.regression import fit_linear
from mdr_plugin.inference.tails import SMALLEST_P
from mdr_plugin.prediction.overlap import overlap
from mdr_plugin.readers.samples.ids import Ids
from mdr_plugin.result import FittedModel, Result, Table

HIGH, LOW, UNCLASSIFIED = range(3)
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


def replicate(
    result: Result,
    model: FittedModel,
    dataset: Dataset,
    risks: NDArray[np.uint8],
    calls: NDArray[np.uint8],
    discovery: Callable[[], Ids | None],
) -> Replication:
    known = ~np.isnan(
        sum((covariate.values for covariate in adjustment.adjusted_for(dataset)), phenotype_of(dataset).values)
    )
    if not known.any():
        raise InputError("No sample has both the phenotype and every covariate.")
    seen = overlap(result, model, dataset, calls, known, discovery)
    fresh = known & ~seen.known
    tested = fresh if fresh.any() else known
    replication = _tested(_among(dataset, tested), risks[tested], calls[:, tested])
    if replication.table == model.table:
        return replace(replication, is_training_cohort=True)
    if seen.hidden or not fresh.any():
        return replace(replication, is_training_cohort=True, p_value=None, interaction_p=None)
    return replace(replication, discovery_samples=int((known & seen.known).sum()))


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
        _interaction_p(dataset, calls),
        is_training_cohort=False,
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
    test = compare(dataset, classified, [], [high])
    if test is None:
        return None, None
    # The coefficient of `high` is the fit's slope on the part of it that the covariates do not predict.
    apart = fit_linear(high.astype(float), [term[classified] for term in covariate_terms(dataset)], test.precision)
    if apart.deviance <= 0:
        return None, None
    slope = float((test.precision * apart.residuals * test.predictor).sum()) / apart.deviance
    margin = _Z_95 / math.sqrt(apart.deviance)
    p_value = test.p_value / 2 if slope > 0 else 1 - test.p_value / 2
    if phenotype_of(dataset).quantitative:
        shown = min(high.sum(), (~high).sum()) >= FEWEST_SHOWN
        return Effect(slope, slope - margin, slope + margin) if shown else None, p_value
    is_separated = margin > 100
    return None if is_separated else Effect(*np.exp([slope, slope - margin, slope + margin]).tolist()), p_value


def _fisher_p(table: Table) -> float:
    from scipy.stats import fisher_exact

    return max(float(fisher_exact([[table.tp, table.fp], [table.fn, table.tn]], "greater").pvalue), SMALLEST_P)


def _interaction_p(dataset: Dataset, calls: NDArray[np.uint8]) -> float | None:
    called = np.all(calls != MISSING, axis=0)
    calls = calls[:, called]
    cells = crossed(calls, calls.shape[1])
    test = compare(dataset, called, list(calls), [cells])
    if test is None:
        return None
    return test.cautious_p if is_sparse(cells) else test.p_value
