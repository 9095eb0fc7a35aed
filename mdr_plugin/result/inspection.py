"""What is known of models that the user named, with no search."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mdr_plugin.core.dataset import Account
from mdr_plugin.result.file import write_json
from mdr_plugin.result.records import Data, FittedModel, Site
from mdr_plugin.result.result import Result
from mdr_plugin.result.rows import Flat

if TYPE_CHECKING:
    from pandas import DataFrame

FORMAT = "mdr-inspection"
VERSION = 1


@dataclass(frozen=True, repr=False)
class Inspection:
    """The fields mean what they do in a `Result`. No p-value is corrected for a search, or for the other models."""

    data: Data
    models: list[FittedModel]
    sites: list[Site]
    higher_is_better: bool
    options: dict[str, object]
    account: Account
    versions: dict[str, str]

    def __repr__(self) -> str:
        return f"<Inspection of {[model.factors for model in self.models]} in {self.data.samples:,} samples>"

    @cached_property
    def as_result(self) -> Result:
        """A result whose lists are empty, for the tables and figures that a run's models have too."""
        factors = [site.factor for site in self.sites]
        return Result(best=None, orders=[], top=[], null=None, factors=factors, **self._content())

    def model(self, factors: Sequence[str]) -> FittedModel:
        """Return the model of these factors, in whatever order they are named."""
        return self.as_result.model(factors)

    def effects_frame(self) -> "DataFrame":
        """A row for each effect of each model, as in `PREFIX.effects.tsv`."""
        return self.as_result.effects_frame()

    def cells_frame(self, factors: Sequence[str] | None = None) -> "DataFrame":
        """A row for each cell of a model, by default the first, indexed by its factors' levels."""
        return self.as_result.cells_frame(self.models[0].factors if factors is None else factors)

    def save(self, path: str | PathLike[str]) -> None:
        write_json({"format": FORMAT, "version": VERSION, **self._content()}, Path(path))

    def _content(self) -> dict[str, Any]:
        return {entry.name: getattr(self, entry.name) for entry in fields(self)}


def cell_rows(inspection: Inspection) -> Flat:
    return Flat(
        {"factors": "object", "levels": "object", "cases": "int64", "controls": "int64"}
        | {"risk": "object", "mean": "float64"},
        [
            (tuple(model.factors), tuple(cell.levels), cell.cases, cell.controls, cell.risk, cell.shown_mean)
            for model in inspection.models
            for cell in model.cells
        ],
    ).headed_for(inspection.as_result)
