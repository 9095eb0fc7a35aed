"""A result as users hold it: a record that can be saved, loaded, shown and viewed as tables."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from mdr_plugin.core.errors import UsageError
from mdr_plugin.result import effect_rows, file, glance, rows
from mdr_plugin.result.naming import headings
from mdr_plugin.result.records import Record

if TYPE_CHECKING:
    from pandas import DataFrame


class Result(Record):
    """The outcome of an analysis. `verdict` says what was found, and `Record` describes the other fields."""

    def __repr__(self) -> str:
        return glance.as_text(self)

    def _repr_html_(self) -> str:
        return glance.as_html(self)

    def save(self, path: str | PathLike[str]) -> None:
        file.save(self, Path(path))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Result":
        return file.load(cls, Path(path))

    def orders_frame(self) -> "DataFrame":
        """A row for each order's model, as in `PREFIX.orders.tsv`."""
        return rows.orders(self).frame()

    def top_frame(self) -> "DataFrame":
        """A row for each model of the top list, as in `PREFIX.top.tsv`."""
        return rows.top(self).frame()

    def signals_frame(self) -> "DataFrame":
        """A row for each independent signal, as in `PREFIX.signals.tsv`."""
        return rows.signals(self).frame()

    def interactions_frame(self) -> "DataFrame":
        """A row for each pair in the list of `--interactions`, as in `PREFIX.interactions.tsv`."""
        return rows.interactions(self).frame()

    def effects_frame(self) -> "DataFrame":
        """A row for each effect of each of `models`, as in `PREFIX.effects.tsv`."""
        return effect_rows.effects(self).frame()

    def cells_frame(self, factors: Sequence[str] | None = None) -> "DataFrame":
        """A row for each cell of a reported model, by default the best, indexed by its factors' levels."""
        if factors is None:
            if self.best is None:
                raise UsageError("Without validation there is no best model; name the factors of one of `models`.")
            factors = self.best.factors
        return rows.cells_frame(self.model(factors)).rename(columns=headings(self))
