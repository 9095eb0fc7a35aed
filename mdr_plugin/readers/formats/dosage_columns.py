"""Tells a table's columns of dosages from its measurements, and from calls with a typing error."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.errors import InputError
from mdr_plugin.plugins.reader import DOSAGE_SLACK, Dosages
from mdr_plugin.readers.samples.phenotype import has_usual_name
from mdr_plugin.readers.tables.columns import Column, TextTable
from mdr_plugin.readers.tables.spellings import meaning
from mdr_plugin.readers.tables.values import canonical

_MARKER = re.compile(
    r"(rs|snp[._ ]?|kgp|exm|ax[-._]|affx[-._])\d+.*|(chr(\d\d?|[xy])[:._]\d|(\d\d?|[xy]):\d|x?\d\d?[._]\d{5}).*", re.I
)
"""An rsID, a probe, or a place, which R writes as X1.752566.G.A."""
_NUMBERED = re.compile(r"(\D*)\d")
_STRAY = np.inf
_MOST_STRAYS = 2
_NEAR = 0.2


class Profile(NamedTuple):
    """Of a column of numbers from 0 to 2, of which some are not whole."""

    share: float
    """Of the cells that are not whole."""
    is_varied: bool
    """It has more such values than typing errors, or a mean in place of missing calls, would give."""
    is_clustered: bool
    """Its values gather at 1 and at a homozygote, as no ratio or component does."""
    exceeds_one: bool
    has_typo: bool
    """Just one cell is not whole, and has one decimal."""


class Sorted(NamedTuple):
    dosages: list[str]
    doubtful: list[str]
    """They could be dosages or measurements."""
    by_values: Sequence[str] = ()
    """The dosages whose names do not show them to be variants."""


def _number(text: str) -> float:
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = float(one) if isinstance(one := meaning(text), int) else _STRAY
    return value if abs(value - 1) <= 1 + DOSAGE_SLACK else np.nan if meaning(text) is None else _STRAY


def _numbers(column: Column) -> NDArray[np.float64]:
    return np.fromiter(map(_number, column.values), float, len(column.values))


def profile_of(column: Column) -> Profile | None:
    """A few strays are allowed, so that a column of dosages is refused for them, and not passed over."""
    values = _numbers(column)
    inside = np.isfinite(values)
    strays, values, counts = (values == _STRAY).sum(), values[inside], column.counts()[inside]
    broken = values != values.round()
    if not broken.any() or strays > max(_MOST_STRAYS, 0.02 * len(values)):
        return None
    share = counts[broken].sum() / counts.sum()
    none, low, one, high, two = (counts[abs(values - centre) < _NEAR].sum() for centre in (0, 0.5, 1, 1.5, 2))
    return Profile(
        float(share),
        bool(broken.sum() >= (3 if share >= 0.02 else 10)),
        bool(min(one, max(none, two)) > max(low, high) and none + one + two > 0.6 * counts.sum()),
        bool(values.max() > 1),
        bool(counts[broken].sum() == 1 and (values[broken] == values[broken].round(1)).all()),
    )


def plain_genotypes(contents: Mapping[str, frozenset[str]]) -> list[str]:
    coded = set(filter(_could_only_be_genotypes, set(contents.values())))
    return [name for name, values in contents.items() if values in coded and not has_usual_name(name)]


def _could_only_be_genotypes(values: frozenset[str]) -> bool:
    meanings = set(map(meaning, values)) - {None}
    return (
        all(isinstance(one, tuple) for one in meanings)
        or meanings in ({0, 1, 2}, {1, 2, 3})
        or (meanings == {0, 1} and "-1" in values)
    )


def sort_columns(profiles: Mapping[str, Profile], contents: Mapping[str, frozenset[str]]) -> Sorted:
    """Choose among the columns with a profile. `contents` has the distinct values of the table's others."""
    varied = {name for name, profile in profiles.items() if profile.is_varied}
    if not varied:
        return Sorted([], [])
    shaped = {name for name in varied if profiles[name].is_clustered}
    # Proportions, such as those of ancestry, gather at 0 and 1 too.
    shaped = shaped if any(profiles[name].exceeds_one for name in shaped) else set()
    calls = plain_genotypes(contents)
    binary = {values for values in set(contents.values()) if set(map(meaning, values)) - {None} in ({0, 1}, {1, 2})}
    whole = {*calls, *(name for name, values in contents.items() if values in binary and not has_usual_name(name))}
    every = [*profiles, *sorted(whole)]
    markers = set(filter(_MARKER.fullmatch, every))
    named = markers | _series(every, shaped)
    # Beside calls, columns with few whole values and no telling names are taken for measurements.
    are_measured = bool(calls) and min(profile.share for profile in profiles.values()) >= 0.5
    if named & varied:
        dosages = [name for name in profiles if name in named]
        doubtful = [name for name, profile in profiles.items() if name not in named and profile.is_clustered]
        by_values = [name for name in dosages if name not in markers and not profiles[name].is_clustered]
    elif named or not shaped or len(shaped) < len(whole) or are_measured:
        return Sorted([], [])
    else:
        dosages = by_values = [name for name, profile in profiles.items() if profile.is_clustered]
        doubtful = [name for name, profile in profiles.items() if not profile.is_clustered]
    if len(varied.intersection(dosages)) <= len(calls):
        dosages = [name for name in dosages if not profiles[name].has_typo]
    return Sorted(dosages, doubtful, by_values)


def _series(names: Sequence[str], shaped: Collection[str]) -> set[str]:
    """Return the names such as X1, X2 and so on, if they are most of the columns and hold dosages."""
    stems = {name: match[1] for name in names if (match := _NUMBERED.match(name))}
    for stem, count in Counter(stems.values()).most_common(1):
        members = {name for name in stems if stems[name] == stem}
        if 2 * count > len(names) and len(members.intersection(shaped)) >= min(2, len(names)):
            return members
    return set()


def dosages_in(column: Column, missing: Collection[str] = ()) -> Dosages:
    """`missing` has further codes, in their canonical spelling."""
    values = _numbers(column)
    if missing:
        values[[canonical(value) in missing for value in column.values]] = np.nan
    if (values == _STRAY).any():
        value = column.values[int(np.argmax(values == _STRAY))]
        raise InputError(
            f"{column.cell(value)}: {value!r} is not a dosage from 0 to 2. Correct it, write NA if it is missing, or "
            "list the column in an --exclude file."
        )
    return Dosages(values.astype(np.float32)[column.codes])


def refuse_misreading(table: TextTable, names: Sequence[str]) -> None:
    """Refuse the tables whose columns pass for dosages, but whose first row or whose variants would be misread."""
    if any(re.fullmatch(r"[012][.,]\d{1,4}|0[.,]\d+", name) for name in names):
        raise InputError(f"{table.source} holds dosages, but has no header; add a first line that names each column.")
    if len(names) >= 3:
        total = np.sum([_numbers(table[name])[table[name].codes] for name in names[:3]], axis=0)
        if np.mean(abs(total - 1) < 0.02) > 0.9:
            raise InputError(
                f"{table.source}: {names[0]!r} and the next two columns add up to 1, as a variant's three "
                "probabilities do. Give one column for each variant, with its dosage."
            )
