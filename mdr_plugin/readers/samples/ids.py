"""Joins the samples of two files by ID."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Literal, NamedTuple

import numpy as np

from mdr_plugin.core.dataset import Dataset
from mdr_plugin.core.errors import InputError
from mdr_plugin.readers.tables.columns import Rows, listing

Key = Literal["IID", "FID", "FID_IID", "FID and IID"]


@dataclass(frozen=True)
class Ids:
    source: str
    individuals: Sequence[str]
    families: Sequence[str] | None = None
    heading: Key | None = None
    """What the header calls a single column of IDs, if it says."""

    def keys(self, key: Key) -> Sequence[str]:
        if key == "IID" or self.families is None:
            return self.individuals
        if key == "FID":
            return self.families
        # A constructed ID is never split, since either part may hold the separator.
        separator = "_" if key == "FID_IID" else "\t"
        return [f"{family}{separator}{own}" for family, own in zip(self.families, self.individuals, strict=True)]

    def at(self, rows: Rows) -> "Ids":
        families = None if self.families is None else [self.families[row] for row in rows]
        return Ids(self.source, [self.individuals[row] for row in rows], families, self.heading)

    def refuse_repeats(self, no_id: str = "") -> None:
        """Rows whose ID is empty or `no_id` are nobody's."""
        if repeated := [key for key in _repeats(self.keys("FID and IID")) if set(key.split()) - {no_id}]:
            raise InputError(f"{self.source} repeats the sample ID {_shown(repeated)}; give each sample one row.")

    def labels(self) -> Sequence[str]:
        """Return the shortest IDs that tell the samples apart."""
        keys: tuple[Key, ...] = ("IID", "FID", "FID_IID")
        unique = next((ids for ids in map(self.keys, keys) if not _repeats(ids)), None)
        return unique or [key.replace("\t", " ") for key in self.keys("FID and IID")]


def ids_of(dataset: Dataset) -> Ids:
    families = dataset.family_ids if dataset.family_ids != dataset.sample_ids else None
    return Ids("the cohort", dataset.sample_ids, families)


class Join(NamedTuple):
    rows: Rows
    """For each sample, its row in the other file, or -1."""
    key: str
    shared: int
    """How many distinct IDs the two files share."""
    fault: str | None


def join(samples: Ids, other: Ids) -> Join:
    """Find each sample's row by the one kind of ID that the two files share."""
    best = _best_join(samples, other, str)
    unmatched = samples.at(np.flatnonzero(best.rows < 0)), other.at(unused_rows(other, best.rows))
    if _best_join(*unmatched, _as_number).shared:
        best = max(best, _best_join(samples, other, str.casefold), key=lambda found: found.shared)
        loose = _best_join(samples, other, _as_number)
        if loose.shared > best.shared:
            lost = int(np.argmax((loose.rows >= 0) & (best.rows < 0)))
            raise InputError(
                f"{other.source} has the ID {other.labels()[loose.rows[lost]]!r} where {samples.source} has "
                f"{samples.labels()[lost]!r}. Has a program taken the IDs for numbers? Save them as text in both."
            )
    if best.fault:
        raise InputError(best.fault)
    return best


def unused_rows(ids: Ids, rows: Rows) -> Rows:
    """Return the rows that a join gave to no sample."""
    unused = np.ones(len(ids.individuals), bool)
    unused[rows[rows >= 0]] = False
    return np.flatnonzero(unused)


def _as_number(key: str) -> str:
    return re.sub(r"(?<![^\t])0+(?=\d)|\.0+(?![^\t])", "", key.casefold())


def _routes(samples: Ids, other: Ids) -> list[list[tuple[Key, Key]]]:
    """List the keys to compare, in tiers. A later tier is tried only if the earlier ones match nobody."""
    if samples.families is not None and other.families is not None:
        return [[("FID and IID", "FID and IID")], [("IID", "IID"), ("IID", "FID_IID"), ("FID_IID", "IID")]]
    if other.families is not None:
        return [[("IID", "IID"), ("IID", "FID_IID"), ("IID", "FID")]]
    if samples.families is None:
        return [[("IID", "IID")]]
    every: list[tuple[Key, Key]] = [("IID", "IID"), ("FID_IID", "IID"), ("FID", "IID")]
    return [[route for route in every if route[0] == other.heading], every]


def _best_join(samples: Ids, other: Ids, spell: Callable[[str], str]) -> Join:
    for tier in _routes(samples, other):
        joins = [_join_by(samples, other, own, theirs, spell) for own, theirs in tier]
        joins.sort(key=lambda found: (-found.shared, found.fault is not None))
        if joins and joins[0].shared:
            break
    best = joins[0]
    for rival in joins[1:]:
        disagree = (rival.rows >= 0) & (rival.rows != best.rows)
        if not rival.fault and 2 * rival.shared >= best.shared and disagree.any():
            return best._replace(
                fault=f"The IDs in {other.source} match {best.shared:,} samples of {samples.source} by {best.key} and "
                f"{rival.shared:,} by {rival.key}, which pair them differently. Head the right column IID or FID, "
                "or name it with --id-name."
            )
    return best


def _join_by(samples: Ids, other: Ids, own: Key, theirs: Key, spell: Callable[[str], str]) -> Join:
    left, right = list(map(spell, samples.keys(own))), list(map(spell, other.keys(theirs)))
    row_of = {key: row for row, key in enumerate(right) if key.strip()}
    rows = np.fromiter(map(row_of.get, left, repeat(-1)), np.intp, len(left))
    shared = np.unique(rows[rows >= 0])
    key = "ID" if samples.families is None and other.families is None else theirs if own == "IID" else own
    fault = None
    for side, keys, others in ((samples, left, right), (other, right, left)) if len(shared) else ():
        # A family's ID stands for a sample only where every family has one member.
        if (repeated := _repeats(keys)) and key != "FID":
            repeated = list(filter(set(others).intersection(row_of).__contains__, repeated))
        if repeated:
            fault = (
                f"{side.source} repeats the sample ID {_shown(repeated)}, and {other.source} and {samples.source} can "
                f"be joined only by {key}. Give each sample one row, and an ID or FID and IID of its own."
            )
    return Join(rows, key, len(shared), fault)


def _repeats(keys: Sequence[str]) -> list[str]:
    return [] if len(set(keys)) == len(keys) else [key for key, count in Counter(keys).items() if count > 1]


def _shown(keys: Sequence[str]) -> str:
    return listing((key.replace("\t", " ") for key in keys), 3)


def examples(ids: Ids, rows: Sequence[int] | Rows | None = None) -> str:
    """Quote a few IDs for a message."""
    return _shown((ids if rows is None else ids.at(np.asarray(rows))).keys("FID and IID"))
