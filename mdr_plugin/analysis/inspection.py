"""From a dataset and the names of some models to what a run would say of each, with no search."""

import math
import platform
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version

import numpy as np

from mdr_plugin.analysis.describe import data_of
from mdr_plugin.analysis.finishing import site_of
from mdr_plugin.analysis.fitting import Model, fitted_model, indices_of, names_of
from mdr_plugin.analysis.preparing import prepared
from mdr_plugin.core.dataset import Dataset
from mdr_plugin.core.errors import InputError, UsageError
from mdr_plugin.inference.adjustment import response
from mdr_plugin.inference.cells import complete_calls
from mdr_plugin.inference.effects import effects_of
from mdr_plugin.inference.survival_curves import survival_of
from mdr_plugin.jobs.limits import MAX_CELLS, check_threshold
from mdr_plugin.jobs.scoring import Scorer
from mdr_plugin.plugins import options
from mdr_plugin.plugins.settings import MAX_ORDER, Method, Settings
from mdr_plugin.readers.variants.factor_sets import factors_named
from mdr_plugin.readers.variants.genes import Genes
from mdr_plugin.result import FittedModel
from mdr_plugin.result.inspection import Inspection

SEARCH_SETTINGS = options.names_of(Settings) - {"unclassified", "genes", "kinship", "transform"}
"""The settings that mean nothing without a search."""


def search_options(method: Method) -> set[str]:
    return SEARCH_SETTINGS | {"validation"} | options.names_of(type(method.scheme))


def inspect_models(dataset: Dataset, method: Method, named: Sequence[Sequence[str]]) -> Inspection:
    """Each of `named` is the texts that name one model."""
    names = list(dict.fromkeys(tuple(_factor_names(dataset, texts)) for texts in named))
    # As in a run, whose map of LD is made of the variants that are left.
    dataset = prepared(dataset, method.settings)
    _refuse_left_out(dataset, names)
    adjusted, models, settings = response(dataset), indices_of(dataset, names), method.settings
    check_threshold(dataset, method)
    for model in models:
        _refuse_unfit(dataset, model)
    genes, account = Genes(settings.genes, dataset) if settings.genes else None, dataset.account
    scorer, idle = Scorer(method.measure, method.labelling), search_options(method)
    return Inspection(
        data=data_of(dataset),
        models=[_fitted(dataset, scorer, model) for model in models],
        sites=[site_of(dataset, factor, genes) for factor in sorted({factor for model in models for factor in model})],
        higher_is_better=method.measure.higher_is_better,
        options={"model": [",".join(model) for model in names]}
        | {name: value for name, value in method.options.items() if name not in idle},
        account=replace(account, warnings=[*account.warnings, *adjusted.notes]),
        versions={
            "mdr-plugin": version("mdr-plugin"),
            "python": platform.python_version(),
            "numpy": np.__version__,
            **{role: provider for role, provider in method.providers.items() if not role.startswith("scheme ")},
            **({f"reader {account.reader}": account.provider} if account.provider else {}),
        },
    )


def _factor_names(dataset: Dataset, texts: Sequence[str]) -> list[str]:
    """In input order, as a run gives them."""
    names = names_of(dataset, sorted(factors_named(dataset, texts, "--model")))
    typed = [part for text in texts for part in ([text] if text in names else text.split(",")) if part.strip()]
    if len(typed) > len(names):
        raise UsageError(f"--model {','.join(texts)} names a factor twice. Give each once.")
    return names


def _refuse_left_out(dataset: Dataset, models: Sequence[Sequence[str]]) -> None:
    if absent := {name for model in models for name in model} - {factor.name for factor in dataset.factors}:
        raise InputError(
            f"--model names {min(absent)}, whose call rate differs greatly with the phenotype, so its effects cannot "
            "be trusted. If batches explain it, give them with --strata; or --keep the samples that were typed alike."
        )


def _refuse_unfit(dataset: Dataset, model: Model) -> None:
    flag = f"--model {','.join(names_of(dataset, model))}"
    if len(model) > MAX_ORDER:
        raise UsageError(
            f"{flag} has {len(model)} factors, and the most is {MAX_ORDER}. Give --model once for each model."
        )
    if (cells := math.prod(len(dataset.factors[factor].levels) for factor in model)) > MAX_CELLS:
        raise UsageError(
            f"{flag} has {cells:,} cells, and the most is {MAX_CELLS:,}. Name fewer factors, or merge the levels of "
            "the exposures."
        )
    if not complete_calls(dataset, model)[1].any():
        raise InputError(f"{flag}: no sample is called at all of these factors. Name others.")


def _fitted(dataset: Dataset, scorer: Scorer, model: Model) -> FittedModel:
    fitted = fitted_model(dataset, scorer, model, searched=1)
    test = fitted.interaction
    if test and test.p_value is not None and test.main_effects_explain:
        # Its note would blame a search. `cautious_p` has what else it says.
        test = replace(test, note=None)
    survival = survival_of(dataset, model, fitted.cells)
    return replace(fitted, interaction=test, effects=effects_of(dataset, model), survival=survival)
