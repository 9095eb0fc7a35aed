"""The test of one regression against a smaller one, both beside the covariates.

It is by the likelihood ratio, or among relatives by the score.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.contingency import Floats
from mdr_plugin.core.dataset import Dataset
from mdr_plugin.inference.adjustment import null_model, response
from mdr_plugin.inference.cells import Codes, crossed, sums
from mdr_plugin.inference.coefficients import ColumnRegression
from mdr_plugin.inference.kinship.estimating import related_score
from mdr_plugin.inference.likelihoods.newton import Local, score_of
from mdr_plugin.inference.null_model import NullModel
from mdr_plugin.inference.regression import Fit, Term, fit_linear, is_categorical, score_statistic
from mdr_plugin.inference.tails import SMALLEST_P, chi_square_tail, normal_scores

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
    larger: Fit
    precision: Floats | None = None
    """What a trait's samples were weighted by."""


def compare(
    dataset: Dataset, samples: NDArray[np.bool_], smaller: Sequence[Term], larger: Sequence[Term]
) -> Comparison | None:
    """The terms hold values for `samples` alone. Return None if there is nothing to test."""
    return _compare(dataset, samples, smaller, larger)[1]


class Difference(NamedTuple):
    value: float
    """In the log odds, the log hazard or the trait."""
    error: float
    p_value: float
    """Two-sided."""


def two_groups(dataset: Dataset, samples: NDArray[np.bool_], chosen: NDArray[np.bool_]) -> Difference | None:
    """Compare the `chosen` of these samples with the others, beside the covariates."""
    null, test = _compare(dataset, samples, [], [chosen])
    if test is None:
        return None
    if not null.is_ordinary:
        regression = ColumnRegression(null, chosen.astype(np.intp), test.precision)
        found = regression.on_columns(np.array([[0.0], [1.0]])).contrast(np.ones(1))
        return found and Difference(*found, test.p_value)
    near = null.near(test.larger, test.precision)
    # The coefficient is the fit's slope on the part of `chosen` that the covariates do not predict.
    apart = fit_linear(chosen.astype(float), null.terms(), near.variances)
    if apart.deviance <= 0:
        return None
    slope = float((near.variances * apart.residuals * test.larger.predictor).sum()) / apart.deviance
    return Difference(slope, 1 / math.sqrt(apart.deviance), test.p_value)


def _compare(
    dataset: Dataset, samples: NDArray[np.bool_], smaller: Sequence[Term], larger: Sequence[Term]
) -> tuple[NullModel, Comparison | None]:
    null = null_model(dataset)
    values = null.phenotype.values[samples]
    if len(values) < 2 or not (np.ptp(values) or (null.times is not None and values.any())):
        return null, None
    null = null.among(samples)
    if not null.phenotype.quantitative:
        return null, _of_status(null, smaller, larger)
    # A matched set is too small to have a variance of its own.
    strata = crossed([response(dataset).strata[samples] * (null.sets is None)], len(values))
    return null, _of_trait(null, smaller, larger, strata)


def _of_status(null: NullModel, smaller: Sequence[Term], larger: Sequence[Term]) -> Comparison | None:
    small, large = null.fit(smaller), null.fit(larger)
    degrees = large.rank - small.rank
    if degrees <= 0:
        return None
    statistic, near = max(small.deviance - large.deviance, 0.0), null.near(small)
    # Small cells inflate the likelihood ratio, but not the score statistic.
    if null.is_ordinary:
        score = score_statistic(small.residuals, near.variances, null.terms(larger))[0]
    else:
        score = score_of(null.columns(larger), near)
    lesser = min(statistic, score)
    if null.covariance:
        # Relatives leave no likelihood. But the ordinary one still shows where the score is too large.
        statistic = lesser = _related_score(null, near, smaller, larger) * (lesser / score if score else 1)
    return Comparison(statistic, degrees, chi_square_tail(statistic, degrees), chi_square_tail(lesser, degrees), large)


def _related_score(null: NullModel, near: Local, smaller: Sequence[Term], larger: Sequence[Term]) -> float:
    assert null.covariance
    near = near.by_cell(crossed(filter(is_categorical, larger), null.size))
    whole, part = (related_score(null.columns(terms), near, null.covariance) for terms in (larger, smaller))
    return max(whole - part, 0.0)


def _of_trait(null: NullModel, smaller: Sequence[Term], larger: Sequence[Term], strata: Codes) -> Comparison | None:
    """Refer the likelihood ratio to its F distribution, letting each stratum have its own variance."""

    def tested(values: Floats, precision: Floats) -> tuple[Fit, Fit, float, float]:
        small, large = (fit_linear(values, null.terms(terms), precision) for terms in (smaller, larger))
        degrees = large.rank - small.rank
        if degrees <= 0 or large.rank >= null.size or not small.deviance:
            return small, large, 0.0, 1.0
        if null.covariance:
            statistic = _related_score(null, null.near(small, precision), smaller, larger)
            return small, large, statistic, chi_square_tail(statistic, degrees)
        improvement, p_value = _f_test(small, large)
        return small, large, null.size * math.log(improvement), p_value

    values, squares = null.phenotype.values, null.fit(smaller).residuals ** 2
    if squares.mean() <= _ROUNDING * values.var():
        return None
    precision = _precision(strata, squares)
    small, large, statistic, p_value = tested(values, precision)
    if large.rank <= small.rank or large.rank >= null.size:
        return None
    tamed_p = tested(*_tamed(small.residuals, precision, smaller))[-1]
    large = replace(large, deviance=min(max(large.deviance, _ROUNDING * small.deviance, SMALLEST_P), small.deviance))
    return Comparison(statistic, large.rank - small.rank, p_value, max(p_value, tamed_p), large, precision)


def _precision(groups: Codes, squares: Floats) -> Floats:
    """Return the inverse of each sample's group's variance."""
    return ((np.bincount(groups) + _PRIOR_SAMPLES) / (sums(groups, squares) + _PRIOR_SAMPLES * squares.mean()))[groups]


def _tamed(residuals: Floats, precision: Floats, factors: Sequence[Term]) -> tuple[Floats, Floats]:
    """An outlier alone in its cell passes for an interaction, and so does the wider spread at one level of a factor."""
    for levels in filter(is_categorical, factors):
        precision = precision * _precision(crossed([levels], len(levels)), residuals**2 * precision)
    # Rounding keeps the ties of a trait with few values.
    return normal_scores((residuals * np.sqrt(precision)).round(9)) / np.sqrt(precision), precision


def _f_test(small: Fit, large: Fit) -> tuple[float, float]:
    """Return the ratio of the sums of squares, and its p-value."""
    from scipy.special import fdtrc

    degrees, spare = large.rank - small.rank, len(large.residuals) - large.rank
    improvement = max(small.deviance / max(large.deviance, _ROUNDING * small.deviance, SMALLEST_P), 1.0)
    return improvement, max(float(fdtrc(degrees, spare, (improvement - 1) * spare / degrees)), SMALLEST_P)
