"""Reads the cohort that a model is applied to, as the model's own was read."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from mdr_plugin import api, readers
from mdr_plugin.core.dataset import Dataset, Factor
from mdr_plugin.core.errors import InputError
from mdr_plugin.host.host import Host
from mdr_plugin.inference.components import component_names
from mdr_plugin.inference.kinship.panel import Panel
from mdr_plugin.plugins.options import build, names_of
from mdr_plugin.prediction.discovery import Discovery
from mdr_plugin.prediction.quiet import quietly
from mdr_plugin.readers.options import ReadOptions
from mdr_plugin.readers.samples.covariates import AbsentColumnError
from mdr_plugin.readers.samples.roles import Fitted
from mdr_plugin.result import Result

_OF_TABLES = "phenotype", "names", "covariates", "strata", "matched", "time"
_OF_LISTS = {"keep", "remove"}
_OF_VALUES = {
    *("pheno", "pheno_name", "phenotype", "case", "control", "quantitative", "keep_outliers"),
    *("covar", "covar_name", "covariates", "categorical", "pcs", "strata", "matched", "time"),
}
_logger = logging.getLogger("mdr_plugin")


@dataclass(frozen=True)
class Source:
    """A cohort in whatever form it came, and how the user wants it read and its relatives judged."""

    host: Host
    result: Result
    factors: Sequence[Factor]
    data: Any
    options: Mapping[str, Any]
    kinship: str
    discovery: Discovery | None = None

    def read(self) -> Dataset:
        if isinstance(self.data, Dataset):
            for name in self.options:
                self.host.refuse(name)
            return self.data
        exposures, facts = [factor.name for factor in self.factors if factor.kind == "exposure"], self.result.data
        # What --pcs computes is not looked for in this cohort's files as well.
        computed = component_names(build(ReadOptions, {"pcs": self.options.get("pcs")}).pcs or 0)
        covariates = [name for name in facts.covariates if name.upper() not in computed]
        columns = facts.phenotype, facts.case, covariates, facts.strata
        sought = Panel(self.discovery.dataset).factors if self.discovery else ()
        fitted = Fitted(self.factors, *columns, self.result.account.options, facts.time, facts.matched, sought)
        reading = {**self.options, "factor": exposures}
        try:
            if hasattr(self.data, "shape"):
                dataset = _from_table(self.host, self.data, reading, fitted)
            else:
                paths, background = api.as_paths(self.data), self.kinship != "none" or self.discovery is not None
                dataset = api.read_with(self.host, paths, reading, False, fitted, background)
        except AbsentColumnError as fault:
            # An absent exposure stops the reading before any call is decoded, but concerns only the models with it.
            if fault.option != "--factor" or fault.column not in exposures:
                raise
            return replace(self, factors=[factor for factor in self.factors if factor.name != fault.column]).read()
        if "case" not in self.options:
            _check_case(self.result, dataset)
        return dataset

    @property
    def has_lists(self) -> bool:
        return any(map(self.options.get, _OF_LISTS))

    def read_everyone(self) -> Dataset | None:
        """Read again without `--keep` and `--remove`, if either was given."""
        if not self.has_lists:
            return None
        _logger.info("Reading the other samples too, to look for the tested samples' relatives in the discovery.")
        with quietly():
            try:
                return self._without(_OF_LISTS).read()
            except InputError:
                # Samples may have been left out for their faulty values. Their genotypes still show relatives.
                return replace(self._without(_OF_LISTS | _OF_VALUES).read(), phenotype=None)

    def _without(self, names: set[str]) -> "Source":
        return replace(self, options={name: value for name, value in self.options.items() if name not in names})


def _from_table(host: Host, table: Any, options: Mapping[str, Any], fitted: Fitted) -> Dataset:
    columns = {name: options[name] for name in _OF_TABLES if name in options}
    rest = {name: value for name, value in options.items() if name not in columns}
    for name in sorted(rest.keys() - names_of(ReadOptions)):
        host.refuse(name)
    reading = build(ReadOptions, rest)
    dataset = readers.dataset_from_table(table, options=reading, need_phenotype=False, fitted=fitted, **columns)
    return api.with_pcs(dataset, reading)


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
