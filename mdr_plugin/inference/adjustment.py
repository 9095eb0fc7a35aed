"""What the search sees of the phenotype: status itself, or its residuals as integer weights."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.contingency import Floats, ratio
from mdr_plugin.core.dataset import Covariate, Dataset, Phenotype
from mdr_plugin.core.errors import InputError
from mdr_plugin.inference.cells import Codes, count, crossed, sums
from mdr_plugin.inference.regression import Fit, Term, fit_linear, fit_logistic, is_categorical

MAX_PARAMETERS = 1000
SAMPLES_PER_PARAMETER = 4
SAMPLES_PER_STRATUM = 20
"""The least mean size of strata that the user did not ask for; shuffling within smaller ones changes too little."""

_MEAN_WEIGHT = 32
_LOG_ODDS_PER_BAND = 0.4
_LOG_SPREAD_PER_BAND = 0.2
_EXPLAINED = 1e-6


@dataclass(frozen=True)
class Response:
    weights: NDArray[np.int64]
    """Positive weights count as a cell's cases, negative ones as its controls."""
    strata: Codes
    """Weights are shuffled within these."""
    weighted: bool
    """False where the weights are plain status, +1 and -1."""
    notes: tuple[str, ...] = ()

    def centred(self, samples: NDArray[np.bool_]) -> tuple[Floats, Floats]:
        """Return these samples' weights less their stratum's mean, and the variance that shuffling gives each."""
        weights, strata = self.weights[samples], self.strata[samples]
        sizes = np.bincount(strata).astype(float)
        deviations = weights - ratio(sums(strata, weights), sizes)[strata]
        return deviations, ratio(sums(strata, deviations**2), sizes - 1)[strata]


_responses: WeakKeyDictionary[Dataset, tuple[bytes, Response]] = WeakKeyDictionary()


def response(dataset: Dataset) -> Response:
    """Return the phenotype, adjusted for the covariates and strata. It is fitted again only if those have changed."""
    digest = hashlib.sha1(usedforsecurity=False)
    for values in (phenotype_of(dataset).values, *(covariate.values for covariate in adjusted_for(dataset))):
        digest.update(np.ascontiguousarray(values).data)
    if dataset not in _responses or _responses[dataset][0] != digest.digest():
        _responses[dataset] = digest.digest(), _response(dataset)
    return _responses[dataset][1]


def _response(dataset: Dataset) -> Response:
    phenotype, terms = phenotype_of(dataset), covariate_terms(dataset)
    if not terms and not phenotype.quantitative:
        return Response(np.where(phenotype.values > 0, 1, -1), crossed([], len(phenotype.values)), weighted=False)
    _refuse_too_many_parameters(dataset)
    fit = fit_phenotype(phenotype, terms)
    if is_explained(phenotype, fit).all():
        names = ", ".join(covariate.name for covariate in adjusted_for(dataset))
        raise InputError(
            f"{phenotype.name} is predicted perfectly by {names}, so nothing is left for genotypes to explain. "
            "Leave out the covariate or stratum that repeats the phenotype."
            if names
            else f"{phenotype.name} is the same for every sample. Choose another column with --pheno-name."
        )
    strata = shuffling_strata(phenotype, fit, terms, terms[-1:] if dataset.strata else [])
    return Response(as_weights(fit.residuals), strata, weighted=True, notes=_notes(dataset, fit))


def phenotype_of(dataset: Dataset) -> Phenotype:
    if dataset.phenotype is None:
        raise InputError("The data have no phenotype. Give one with --pheno.")
    return dataset.phenotype


def covariate_terms(dataset: Dataset) -> list[Term]:
    return [
        covariate.values if covariate.levels is None else covariate.values.astype(np.intp)
        for covariate in adjusted_for(dataset)
    ]


def adjusted_for(dataset: Dataset) -> list[Covariate]:
    """Return the covariates, and last the strata. A column that is named as both counts once."""
    strata = dataset.strata
    if strata is None:
        return list(dataset.covariates)
    others = (covariate for covariate in dataset.covariates if not np.array_equal(covariate.values, strata.values))
    return [*others, strata]


def fit_phenotype(phenotype: Phenotype, terms: Sequence[Term]) -> Fit:
    return (fit_linear if phenotype.quantitative else fit_logistic)(phenotype.values, terms)


def is_explained(phenotype: Phenotype, fit: Fit) -> NDArray[np.bool_]:
    """Tell which samples the fit predicts perfectly."""
    return np.abs(fit.residuals) <= _EXPLAINED * (np.ptp(phenotype.values) or np.inf)


def as_weights(residuals: Floats) -> NDArray[np.int64]:
    """Scale and round residuals. Samples alike are rounded alike, so larger cohorts need finer steps to hide it."""
    size = len(residuals)
    mean_weight = min(max(_MEAN_WEIGHT, math.sqrt(size) / 4), 2**30 / size)
    return np.rint(residuals * (mean_weight / np.abs(residuals).mean())).astype(np.int64)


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


def _parameters(covariate: Covariate) -> int:
    return 1 if covariate.levels is None else len(np.unique(covariate.values)) - 1


def _refuse_too_many_parameters(dataset: Dataset) -> None:
    covariates, samples = adjusted_for(dataset), len(dataset.sample_ids)
    parameters, limit = sum(map(_parameters, covariates)), min(MAX_PARAMETERS, samples // SAMPLES_PER_PARAMETER)
    if parameters > limit:
        largest = max(covariates, key=_parameters)
        advice = (
            f"{largest.name} has {_parameters(largest) + 1:,} categories: merge the small ones or leave it out."
            if _parameters(largest) > 1
            else "Name fewer with --covar-name."
        )
        raise InputError(
            f"The covariates and strata need {parameters:,} parameters, but {samples:,} samples allow {limit:,}. "
            + advice
        )


def _notes(dataset: Dataset, fit: Fit) -> tuple[str, ...]:
    phenotype, notes = phenotype_of(dataset), []
    if redundant := 1 + sum(map(_parameters, adjusted_for(dataset))) - fit.rank:
        notes.append(f"The covariates are collinear: {redundant:,} of their parameters added nothing to the fit.")
    if not phenotype.quantitative and (separated := int(is_explained(phenotype, fit).sum())):
        notes.append(
            f"The covariates or strata predict the status of {separated:,} samples perfectly, as when a site has only "
            "cases. Those samples carry no weight."
        )
    if dataset.strata and (size := len(phenotype.values) / (1 + _parameters(dataset.strata))) < SAMPLES_PER_STRATUM:
        notes.append(
            f"The strata of {dataset.strata.name} hold {size:.0f} samples on average. Split into folds, they leave "
            "little to shuffle, which costs power: merge them, or use --validation none."
        )
    return tuple(notes)
