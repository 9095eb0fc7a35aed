"""The likelihood-ratio test of one regression against a smaller one, both beside the covariates."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.contingency import Floats
from mdr_plugin.core.dataset import Dataset
from mdr_plugin.inference.adjustment import covariate_terms, phenotype_of, response
from mdr_plugin.inference.cells import Codes, crossed, sums
from mdr_plugin.inference.regression import (
    Fit,
    Term,
    fit_linear,
    fit_logistic,
    is_categorical,
    probability,
    score_statistic,
)
from mdr_plugin.inference.tails import SMALLEST_P, chi_square_tail

_PRIOR_SAMPLES = 10
"""A stratum's variance is drawn towards the cohort's, as by this many more samples."""
_ROUNDING = 1e-20


@dataclass(frozen=True)
class Comparison:
    statistic: float
    degrees: int
    p_value: float
    cautious_p: float
    """No smaller than `p_value`, and not flattered by sparse cells, outliers or unequal spread."""
    predictor: Floats
    precision: Floats
    """These two are the larger fit's, for each sample."""


def compare(
    dataset: Dataset, samples: NDArray[np.bool_], smaller: Sequence[Term], larger: Sequence[Term]
) -> Comparison | None:
    """The terms hold values for `samples` alone. Return None if there is nothing to test."""
    phenotype = phenotype_of(dataset)
    values = phenotype.values[samples]
    if len(values) < 2 or np.ptp(values) == 0:
        return None
    covariates = [term[samples] for term in covariate_terms(dataset)]
    own_terms, smaller, larger = smaller, [*covariates, *smaller], [*covariates, *larger]
    if phenotype.quantitative:
        strata = crossed([response(dataset).strata[samples]], len(values))
        return _linear(values, smaller, larger, strata, own_terms)
    return _logistic(values, smaller, larger)


class Difference(NamedTuple):
    value: float
    """In the log odds, the log hazard or the trait."""
    error: float
    p_value: float
    """Two-sided."""


def two_groups(dataset: Dataset, samples: NDArray[np.bool_], chosen: NDArray[np.bool_]) -> Difference | None:
    """Compare the `chosen` of these samples with the others, beside the covariates."""
    test = compare(dataset, samples, [], [chosen])
    if test is None:
        return None
    # The coefficient is the fit's slope on the part of `chosen` that the covariates do not predict.
    apart = fit_linear(chosen.astype(float), [term[samples] for term in covariate_terms(dataset)], test.precision)
    if apart.deviance <= 0:
        return None
    slope = float((test.precision * apart.residuals * test.predictor).sum()) / apart.deviance
    return Difference(slope, 1 / math.sqrt(apart.deviance), test.p_value)


def _logistic(status: Floats, smaller: Sequence[Term], larger: Sequence[Term]) -> Comparison | None:
    small, large = fit_logistic(status, smaller), fit_logistic(status, larger)
    degrees = large.rank - small.rank
    if degrees <= 0:
        return None
    statistic = max(small.deviance - large.deviance, 0.0)
    p_value = chi_square_tail(statistic, degrees)
    # Small cells inflate the likelihood ratio, but not the score statistic.
    score_p = chi_square_tail(score_statistic(small.residuals, _variances(small.predictor), larger)[0], degrees)
    return Comparison(statistic, degrees, p_value, max(p_value, score_p), large.predictor, _variances(large.predictor))


def _variances(log_odds: Floats) -> Floats:
    return probability(log_odds) * probability(-log_odds)


def _linear(
    values: Floats, smaller: Sequence[Term], larger: Sequence[Term], strata: Codes, factors: Sequence[Term]
) -> Comparison | None:
    """Refer the likelihood ratio to its F distribution, letting each stratum have its own variance."""
    squares = fit_linear(values, smaller).residuals ** 2
    if squares.mean() <= _ROUNDING * values.var():
        return None
    precision = _precision(strata, squares)
    small, large = fit_linear(values, smaller, precision), fit_linear(values, larger, precision)
    degrees, spare = large.rank - small.rank, len(values) - large.rank
    if degrees <= 0 or spare <= 0:
        return None
    improvement, p_value = _f_test(small, large)
    tamed_p = _tamed_p(small.residuals, precision, smaller, larger, factors)
    statistic, dispersion = len(values) * math.log(improvement), small.deviance / improvement / spare
    return Comparison(statistic, degrees, p_value, max(p_value, tamed_p), large.predictor, precision / dispersion)


def _precision(groups: Codes, squares: Floats) -> Floats:
    """Return the inverse of each sample's group's variance."""
    return ((np.bincount(groups) + _PRIOR_SAMPLES) / (sums(groups, squares) + _PRIOR_SAMPLES * squares.mean()))[groups]


def _tamed_p(
    residuals: Floats, precision: Floats, smaller: Sequence[Term], larger: Sequence[Term], factors: Sequence[Term]
) -> float:
    """An outlier alone in its cell passes for an interaction, and so does the wider spread at one level of a factor."""
    for levels in filter(is_categorical, factors):
        precision = precision * _precision(crossed([levels], len(levels)), residuals**2 * precision)
    # Rounding keeps the ties of a trait with few values.
    tamed = _normal_scores((residuals * np.sqrt(precision)).round(9)) / np.sqrt(precision)
    return _f_test(fit_linear(tamed, smaller, precision), fit_linear(tamed, larger, precision))[1]


def _f_test(small: Fit, large: Fit) -> tuple[float, float]:
    """Return the ratio of the sums of squares, and its p-value."""
    from scipy.special import fdtrc

    degrees, spare = large.rank - small.rank, len(large.residuals) - large.rank
    improvement = max(small.deviance / max(large.deviance, _ROUNDING * small.deviance, SMALLEST_P), 1.0)
    return improvement, max(float(fdtrc(degrees, spare, (improvement - 1) * spare / degrees)), SMALLEST_P)


def _normal_scores(values: Floats) -> Floats:
    from scipy.special import ndtri

    _, places, ties = np.unique(values, return_inverse=True, return_counts=True)
    return ndtri((ties.cumsum() - ties / 2) / len(values))[places]
