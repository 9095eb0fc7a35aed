"""The strata within which the residuals of a linear or logistic fit are shuffled."""

from collections.abc import Sequence

import numpy as np

from mdr_plugin.core.dataset import Phenotype
from mdr_plugin.inference.cells import Codes, count, crossed
from mdr_plugin.inference.regression import Fit, Term, fit_linear, is_categorical

SAMPLES_PER_STRATUM = 20
"""The least mean size of strata that the user did not ask for; shuffling within smaller ones changes too little."""

_LOG_ODDS_PER_BAND = 0.4
_LOG_SPREAD_PER_BAND = 0.2


def shuffling_strata(phenotype: Phenotype, fit: Fit, terms: Sequence[Term], required: Sequence[Term]) -> Codes:
    """Group the samples whose residuals have one distribution, as finely as leaves something to shuffle."""
    size = len(fit.residuals)
    categories = [term for term in terms if is_categorical(term)]
    levels = crossed(categories, size)
    if len(categories) == len(terms) and count(levels) * SAMPLES_PER_STRATUM <= size:
        return levels
    bands = _bands(phenotype, fit, terms)
    finest = crossed([levels, bands], size)
    return finest if count(finest) * SAMPLES_PER_STRATUM <= size else crossed([*required, bands], size)


def _bands(phenotype: Phenotype, fit: Fit, terms: Sequence[Term]) -> Codes:
    """Cut by fitted risk, or by fitted spread. Bands of equal width, unlike quantiles, keep a small group apart."""
    if phenotype.quantitative:
        distances = np.abs(fit.residuals) / np.abs(fit.residuals).mean()
        squares = [(term - term.mean()) ** 2 for term in terms if not is_categorical(term)]
        spread = fit_linear(distances, [*terms, *squares]).predictor
        steps = np.log(np.maximum(spread, 0.1)) / _LOG_SPREAD_PER_BAND
    else:
        steps = np.clip(fit.predictor, -12, 12) / _LOG_ODDS_PER_BAND
    bands = np.rint(steps - np.median(steps)).astype(np.intp)
    return bands - bands.min()
