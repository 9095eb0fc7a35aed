"""Labels each sample of a cohort by its cell in a saved model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.dataset import Account, Dataset
from mdr_plugin.core.errors import InputError, UsageError
from mdr_plugin.inference.cells import crossed, representatives
from mdr_plugin.plugins.reader import Reader
from mdr_plugin.prediction.matching import Match, match
from mdr_plugin.prediction.options import PredictOptions
from mdr_plugin.prediction.overlap import discovery_ids, is_same_file
from mdr_plugin.prediction.replication import HIGH, LOW, UNCLASSIFIED, Replication, replicate
from mdr_plugin.readers.tables.headings import bare
from mdr_plugin.result import FittedModel, Result

if TYPE_CHECKING:
    from pandas import DataFrame

_RISKS = {HIGH: "high", LOW: "low", UNCLASSIFIED: None}


@dataclass(frozen=True)
class Prediction:
    factors: dict[str, str]
    """The model's factors, and the name of each in this cohort."""
    ids: list[str]
    family_ids: list[str] | None
    risks: list[str | None]
    """`high` or `low`; None for a missing call, or a cell that the model has no label for."""
    replication: Replication | None
    """None without a phenotype."""
    warnings: list[str]
    account: Account

    def __repr__(self) -> str:
        tested = f"replication p = {self.replication.p_value}" if self.replication else "replication not tested"
        return f"<Prediction of {list(self.factors)} for {len(self.ids):,} samples; {tested}>"

    def columns(self) -> dict[str, list[str] | list[str | None]]:
        """Family IDs are included only where the IDs need them."""
        columns: dict[str, list[str] | list[str | None]] = {"id": self.ids, "risk": self.risks}
        if self.family_ids and len(set(self.ids)) < len(self.ids):
            columns["fid"] = self.family_ids
        return columns

    def frame(self) -> "DataFrame":
        """A row for each sample, as in `PREFIX.predictions.tsv`."""
        from pandas import DataFrame

        return DataFrame(self.columns())


def chosen_model(result: Result, options: PredictOptions) -> FittedModel:
    if options.model:
        whole = all(any(factor.name == name for factor in result.factors) for name in options.model)
        return result.model(options.model if whole else [name.strip() for name in ",".join(options.model).split(",")])
    if options.signal is not None:
        if not 1 <= options.signal <= len(result.signals):
            raise UsageError(f"--signal is {options.signal}, but the result has {len(result.signals)} signals.")
        return result.model(result.signals[options.signal - 1].factors)
    if options.order is not None:
        by_order = {model.order: model.factors for model in result.orders or result.leaders()}
        if options.order not in by_order:
            raise UsageError(f"--order is {options.order}; the result has orders {', '.join(map(str, by_order))}.")
        return result.model(by_order[options.order])
    return result.model(result.best.factors if result.best else result.verdict.factors or result.leaders()[-1].factors)


def apply(result: Result, dataset: Dataset, options: PredictOptions, readers: Sequence[Reader]) -> Prediction:
    model = chosen_model(result, options)
    counted = _counted(model, options)
    matches = _matches(result, model, dataset, counted)
    calls = [found.calls for found in matches]
    risks = _risks(result, model, np.stack(calls))
    warnings = [warning for found in matches for warning in found.warnings]
    warnings += _coding_warnings(result, model, counted)
    replication = None
    if dataset.phenotype:
        try:
            replication = replicate(
                result, model, dataset, risks, np.stack(calls), partial(discovery_ids, result, readers)
            )
            warnings += _replication_warnings(result, replication)
            if result.roster is None and is_same_file(result, dataset) and not replication.is_training_cohort:
                warnings.append(
                    "This may be the discovery's own file, and a result of 0.1.0 does not record who was analysed. "
                    "Check that none of them is tested here, or run the discovery again."
                )
        except InputError as fault:
            warnings.append(f"Replication cannot be tested. {fault}")
    return Prediction(
        {name: found.found_as for name, found in zip(model.factors, matches, strict=True)},
        list(dataset.sample_ids),
        None if dataset.family_ids is None else list(dataset.family_ids),
        [_RISKS[risk] for risk in risks.tolist()],
        replication,
        warnings,
        dataset.account,
    )


def _counted(model: FittedModel, options: PredictOptions) -> dict[str, str]:
    counted = {}
    for text in options.counted:
        for entry in [text] if text.rpartition("=")[0] in model.factors else text.split(","):
            name, _, allele = (part.strip() for part in entry.rpartition("="))
            if name not in model.factors:
                raise UsageError(f"--counted is {entry!r}; give NAME=ALLELE for one of {', '.join(model.factors)}.")
            counted[name] = allele
    return counted


def _matches(result: Result, model: FittedModel, dataset: Dataset, counted: dict[str, str]) -> list[Match]:
    """Report every factor's fault at once."""
    matches, faults = [], []
    for name in model.factors:
        try:
            matches.append(match(result.factor(name), model, dataset, counted))
        except InputError as fault:
            faults.append(str(fault))
    if faults:
        raise InputError("\n".join(faults))
    return matches


def _risks(result: Result, model: FittedModel, calls: NDArray[np.uint8]) -> NDArray[np.uint8]:
    levels = [result.factor(name).levels for name in model.factors]
    codes = {risk: code for code, risk in _RISKS.items()}
    labels = {
        tuple(names.index(level) for names, level in zip(levels, cell.levels, strict=True)): codes[cell.risk]
        for cell in model.cells
    }
    cells = crossed(calls, calls.shape[1])
    seen = calls[:, representatives(cells)].T.tolist()
    return np.array([labels.get(tuple(cell), UNCLASSIFIED) for cell in seen], np.uint8)[cells]


def _coding_warnings(result: Result, model: FittedModel, counted: dict[str, str]) -> list[str]:
    factors = map(result.factor, model.factors)
    unnamed = [
        factor.name
        for factor in factors
        if factor.kind == "variant" and not factor.alleles and factor.name not in counted
    ]
    if not unnamed:
        return []
    return [f"Neither cohort shows the alleles of {', '.join(unnamed)}; both are taken to count the same ones."]


def _replication_warnings(result: Result, replication: Replication) -> list[str]:
    warnings = []
    adjusted_for = dict.fromkeys([*result.data.covariates, *([result.data.strata] if result.data.strata else [])])
    here = set(map(bare, replication.adjusted_for))
    if lacking := [name for name in adjusted_for if bare(name) not in here]:
        warnings.append(
            f"The model was adjusted for {', '.join(lacking)}, but this replication is not. "
            "Give this cohort's own with --covar, --covar-name or --strata."
        )
    if replication.quantitative != (result.data.cases is None):
        kinds = ("a case-control status", "a quantitative trait")
        warnings.append(
            f"The model was fitted to {kinds[not replication.quantitative]}, "
            f"but {replication.phenotype} is {kinds[replication.quantitative]}."
        )
    return warnings
