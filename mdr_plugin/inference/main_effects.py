"""A cohort's strong main effects, and the response in which interactions are sought once they are taken out.

The search sees a cell only as its summed positive and negative weights. For a plain status those are counts, and main
effects of any size are fitted to them. Residuals allow that only for small effects, so large ones are taken out here.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.contingency import Floats, ratio
from mdr_plugin.core.dataset import MISSING, Dataset, Phenotype, unpack
from mdr_plugin.inference import adjustment
from mdr_plugin.inference.cells import Codes, count, crossed, sums
from mdr_plugin.inference.regression import fit_linear
from mdr_plugin.inference.response import Response

_STRONG = 25
_STRONG_SHARE = 0.002
"""A strong factor's chi-square is above the first, and above this share of the samples."""
_CANDIDATES = 200
_MOST_FACTORS = 10
_FURTHEST = 4
"""Residuals of a trait are drawn in to so many times their mean size: about three standard deviations."""
_BLOCK_CALLS = 1 << 20


def beyond_main_effects(dataset: Dataset) -> Response:
    adjusted = adjustment.response(dataset)
    if not adjusted.weighted:
        return adjusted
    null, terms = adjustment.null_model(dataset), [levels_of(dataset, factor) for factor in strong_factors(dataset)]
    fit = null.fit(terms)
    if null.explains(fit).all():
        return replace(adjusted, notes=())
    if null.phenotype.quantitative:
        fit = fit_linear(_drawn_in(fit.residuals), null.terms(terms))
    # Shuffles within the cells of two searched factors would keep those two's interaction in every permutation.
    exposures = {dataset.factors[factor].name for factor in dataset.exposures}
    searched = sum(covariate.name in exposures for covariate in adjustment.adjusted_for(dataset))
    return null.response(fit, strata=adjusted.strata * (searched < 2))


_strong: WeakKeyDictionary[Dataset, tuple[Response, list[int]]] = WeakKeyDictionary()


def strong_factors(dataset: Dataset) -> list[int]:
    """Return the strongest factor, then the strongest in what that leaves, and so on while they are strong."""
    if dataset not in _strong or _strong[dataset][0] is not adjustment.response(dataset):
        _strong[dataset] = adjustment.response(dataset), list(islice(_strongest_in_turn(dataset), _MOST_FACTORS))
    return _strong[dataset][1]


def _strongest_in_turn(dataset: Dataset) -> Iterator[int]:
    null, terms = adjustment.null_model(dataset), list[Codes]()
    candidates, least = np.arange(len(dataset.factors)), max(_STRONG, _STRONG_SHARE * null.size)
    while not null.explains(fit := null.fit(terms)).all():
        # Among relatives, most factors would seem strong by the plain residuals.
        residuals = null.covariance.inverse(fit.residuals) if null.covariance else fit.residuals
        strengths = _strengths(dataset, candidates, _telling(null.phenotype, residuals))
        if strengths.max(initial=0) <= least:
            return
        strongest, *others = candidates[np.argsort(-strengths, kind="stable")[:_CANDIDATES]].tolist()
        yield strongest
        terms, candidates = [*terms, levels_of(dataset, strongest)], np.array(others, int)


def _drawn_in(residuals: Floats) -> Floats:
    limit = _FURTHEST * np.abs(residuals).mean()
    return residuals.clip(-limit, limit)


def _telling(phenotype: Phenotype, residuals: Floats) -> Floats:
    """Return columns of standard scores: of the residuals, and for a trait also of their sizes, which show spread."""
    columns = [_drawn_in(residuals), np.abs(_drawn_in(residuals))] if phenotype.quantitative else [residuals]
    return np.column_stack([ratio(column - column.mean(), column.std()) for column in columns])


def levels_of(dataset: Dataset, factor: int) -> Codes:
    """A missing call is one more level."""
    return crossed([dataset.calls(factor)], len(dataset.sample_ids))


def _strengths(dataset: Dataset, factors: NDArray[np.intp], scores: Floats) -> Floats:
    """Return each factor's largest chi-square, over the columns of scores."""
    samples, strengths = len(scores), np.empty(len(factors))
    # Sums of whole numbers are exact, so that every machine makes the same choice.
    whole, step = np.column_stack([np.rint(scores * 1024), np.ones(samples)]), max(1, _BLOCK_CALLS // samples)
    for start in range(0, len(factors), step):
        calls = unpack(dataset.packed[factors[start : start + step]], samples)
        counted = [(calls == level) @ whole for level in (1, 2, MISSING) if level != MISSING or calls.max() == MISSING]
        strengths[start : start + step] = _chi_square(np.array([*counted, whole.sum(0) - sum(counted)]))
    for place in np.flatnonzero(np.isin(factors, list(dataset.exposures))):
        levels = levels_of(dataset, factors[place])
        strengths[place] = _chi_square(np.column_stack([sums(levels, side, count(levels)) for side in whole.T]))
    return strengths


def _chi_square(totals: Floats) -> Floats:
    """`totals` is by level first. Along its last axis are the sums of the scores, and then the size."""
    return ratio((totals[..., :-1] / 1024) ** 2, totals[..., -1:]).sum(0).max(-1)
