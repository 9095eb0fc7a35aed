"""`predict`: from a result and a cohort, in whatever form each comes, to a prediction."""

import logging
from collections.abc import Mapping
from typing import Any

from mdr_plugin import api, readers
from mdr_plugin.core.dataset import Dataset
from mdr_plugin.core.errors import InputError
from mdr_plugin.host.host import Host
from mdr_plugin.plugins.options import build, names_of
from mdr_plugin.prediction.apply import Prediction, apply, chosen_model
from mdr_plugin.prediction.options import PredictOptions
from mdr_plugin.readers.options import ReadOptions
from mdr_plugin.readers.samples.roles import Fitted
from mdr_plugin.result import Result

_logger = logging.getLogger(__name__)


def predict(
    result: Result | api.StrPath, data: Any, phenotype: Any = None, *, plugins: api.Paths = (), **options: Any
) -> Prediction:
    """Apply a result's model to a cohort: files, a Dataset, a DataFrame or an array.

    `order`, `signal` or `model` choose the model, and `counted` settles alleles; the other options are those of `read`,
    or for a DataFrame or array those of `wrap`, as is `phenotype`.
    """
    saved = result if isinstance(result, Result) else Result.load(result)
    return predict_with(Host(api.as_paths(plugins)), saved, data, options | _given(phenotype=phenotype))


def predict_with(host: Host, result: Result, data: Any, options: Mapping[str, Any]) -> Prediction:
    choice = build(PredictOptions, options)
    reading = {name: value for name, value in options.items() if name not in names_of(PredictOptions)}
    factors = [result.factor(name) for name in chosen_model(result, choice).factors]
    if isinstance(data, Dataset):
        for name in reading:
            host.refuse(name)
        dataset = data
    else:
        reading["factor"] = [factor.name for factor in factors if factor.kind == "exposure"]
        facts = result.data
        fitted = Fitted(factors, facts.phenotype, facts.case, facts.covariates, facts.strata, result.account.options)
        if hasattr(data, "shape"):
            dataset = _from_table(host, data, reading, fitted)
        else:
            dataset = api.read_with(host, api.as_paths(data), reading, need_phenotype=False, fitted=fitted)
        if "case" not in reading:
            _check_case(result, dataset)
    prediction = apply(result, dataset, choice, host.readers())
    for warning in prediction.warnings:
        _logger.warning("%s", warning)
    return prediction


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _from_table(host: Host, table: Any, options: Mapping[str, Any], fitted: Fitted) -> Dataset:
    columns = {name: options[name] for name in ("phenotype", "names", "covariates", "strata") if name in options}
    rest = {name: value for name, value in options.items() if name not in columns}
    for name in sorted(rest.keys() - names_of(ReadOptions)):
        host.refuse(name)
    reading = build(ReadOptions, rest)
    return readers.dataset_from_table(table, options=reading, need_phenotype=False, fitted=fitted, **columns)


def _check_case(result: Result, dataset: Dataset) -> None:
    phenotype, data = dataset.phenotype, result.data
    if (
        "case" in result.account.options
        and phenotype
        and phenotype.name == data.phenotype
        and phenotype.case != data.case
    ):
        raise InputError(
            f"The model was fitted with --case {data.case}, which is not how {data.phenotype} would be read here. "
            "Give this cohort's --case."
        )
