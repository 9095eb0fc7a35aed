"""A dataset's null model and response, each made once."""

import hashlib
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary, WeakValueDictionary

import numpy as np

from mdr_plugin.core.dataset import Covariate, Dataset, Phenotype
from mdr_plugin.core.errors import InputError
from mdr_plugin.core.kinship import Kinship
from mdr_plugin.inference.bands import SAMPLES_PER_STRATUM
from mdr_plugin.inference.cells import Codes, count, crossed
from mdr_plugin.inference.kinship.covariance import Covariance
from mdr_plugin.inference.null_model import NullModel
from mdr_plugin.inference.regression import Fit
from mdr_plugin.inference.response import Response

MAX_PARAMETERS = 1000
SAMPLES_PER_PARAMETER = 4


@dataclass
class _Adjusted:
    model: NullModel
    kinship: Kinship | None
    """Held, so that its `id` stays its own."""
    response: Response | None = None


_by_content: WeakValueDictionary[tuple[object, ...], _Adjusted] = WeakValueDictionary()
_in_use: WeakKeyDictionary[Dataset, _Adjusted] = WeakKeyDictionary()


def response(dataset: Dataset) -> Response:
    """Return the weights that the null model leaves."""
    adjusted = _adjusted(dataset)
    adjusted.response = adjusted.response or _response(dataset, adjusted.model)
    return adjusted.response


def null_model(dataset: Dataset) -> NullModel:
    return _adjusted(dataset).model


def _adjusted(dataset: Dataset) -> _Adjusted:
    """The model is made again only if what it is made of has changed."""
    phenotype, digest = phenotype_of(dataset), hashlib.sha1(usedforsecurity=False)
    columns = [*dataset.covariates, dataset.strata, dataset.sets, dataset.times]
    for column in filter(None, (phenotype, *columns)):
        digest.update(np.ascontiguousarray(column.values).data)
    kinds = (column and (column.name, column.levels is None) for column in columns)
    key = digest.digest(), phenotype.quantitative, id(dataset.kinship), *kinds
    adjusted = _by_content.get(key) or _Adjusted(_model(dataset), dataset.kinship)
    _in_use[dataset] = _by_content[key] = adjusted
    return adjusted


def _model(dataset: Dataset) -> NullModel:
    def codes(column: Covariate | None) -> Codes | None:
        return None if column is None else crossed([column.values.astype(np.intp)], len(column.values))

    phenotype, kinship = phenotype_of(dataset), dataset.kinship
    covariates = [one for one in adjusted_for(dataset) if one is not dataset.strata]
    # Copies, since another dataset with these values may share the model after this one's have changed.
    model = NullModel(
        replace(phenotype, values=phenotype.values.copy()),
        [one.values.astype(float if one.levels is None else np.intp) for one in covariates],
        codes(dataset.strata),
        codes(dataset.sets),
        dataset.times.values.copy() if dataset.times else None,
        list(kinship.axes) if kinship else [],
    )
    if kinship is None:
        return model
    fit, loadings = _sound_fit(dataset, model), kinship.loadings.T
    loadings = model.residualiser(loadings.copy(order="K")) if model.terms() else loadings
    return replace(model, covariance=Covariance.fitted(loadings, kinship.blocks, fit.residuals, model.spare(fit)))


def _response(dataset: Dataset, model: NullModel) -> Response:
    if model.is_ordinary and not (model.terms() or model.phenotype.quantitative):
        return Response(np.where(model.phenotype.values > 0, 1, -1), crossed([], model.size), weighted=False)
    fit = _sound_fit(dataset, model)
    return replace(model.response(fit), notes=_notes(dataset, model, fit))


def _sound_fit(dataset: Dataset, model: NullModel) -> Fit:
    _refuse_too_many_parameters(dataset)
    if model.explains(fit := model.fit()).all():
        raise _nothing_left(dataset)
    return fit


def _nothing_left(dataset: Dataset) -> InputError:
    name = phenotype_of(dataset).name
    if names := ", ".join(column.name for column in (*adjusted_for(dataset), dataset.sets) if column):
        return InputError(
            f"{name} is predicted perfectly by {names}, so nothing is left for genotypes to explain. "
            "Leave out the covariate or stratum that repeats the phenotype."
        )
    if dataset.times:
        return InputError(f"Nobody without the event {name} was followed as long as one with it. Check --time.")
    return InputError(f"{name} is the same for every sample. Choose another column with --pheno-name.")


def phenotype_of(dataset: Dataset) -> Phenotype:
    if dataset.phenotype is None:
        raise InputError("The data have no phenotype. Give one with --pheno.")
    return dataset.phenotype


def adjusted_for(dataset: Dataset) -> list[Covariate]:
    """Return the covariates, and last the strata. A column that is named as both counts once."""
    strata = dataset.strata
    if strata is None:
        return list(dataset.covariates)
    others = (covariate for covariate in dataset.covariates if not np.array_equal(covariate.values, strata.values))
    return [*others, strata]


def _parameters(covariate: Covariate) -> int:
    return 1 if covariate.levels is None else len(np.unique(covariate.values)) - 1


def _refuse_too_many_parameters(dataset: Dataset) -> None:
    covariates, samples = adjusted_for(dataset), len(dataset.sample_ids)
    parameters, limit = sum(map(_parameters, covariates)), min(MAX_PARAMETERS, samples // SAMPLES_PER_PARAMETER)
    if parameters > limit:
        largest = max(covariates, key=_parameters)
        advice = (
            f"{largest.name} has {_parameters(largest) + 1:,} categories: merge the small ones or leave it out."
            + " If they are matched sets, give them with --matched instead."
            * (_parameters(largest) * SAMPLES_PER_STRATUM > samples)
            if _parameters(largest) > 1
            else "Name fewer with --covar-name."
        )
        raise InputError(
            f"The covariates and strata need {parameters:,} parameters, but {samples:,} samples allow {limit:,}. "
            + advice
        )


def _notes(dataset: Dataset, model: NullModel, fit: Fit) -> tuple[str, ...]:
    phenotype, notes = phenotype_of(dataset), []
    groups = count(model.sets) if model.sets is not None else 1
    is_absorbed = model.absorbed is not None or not model.likelihood
    found = model.size - model.spare(fit) - groups * is_absorbed
    if (redundant := sum(map(_parameters, adjusted_for(dataset))) - found) > 0:
        cause = "collinear, or the same within each matched set" if dataset.sets else "collinear"
        notes.append(f"The covariates are {cause}: {redundant:,} of their parameters added nothing to the fit.")
    if dataset.times:
        return tuple(notes)
    if not phenotype.quantitative and (separated := int(model.explains(fit).sum())):
        notes.append(
            f"The covariates or strata predict the status of {separated:,} samples perfectly, as when a site has only "
            "cases. Those samples carry no weight."
        )
    if (
        dataset.strata
        and not dataset.sets
        and (size := len(phenotype.values) / (1 + _parameters(dataset.strata))) < SAMPLES_PER_STRATUM
    ):
        notes.append(
            f"The strata of {dataset.strata.name} hold {size:.0f} samples on average. Split into folds, they leave "
            "little to shuffle, which costs power: merge them, or use --validation none. If they are matched sets, "
            "give them with --matched instead."
        )
    return tuple(notes)
