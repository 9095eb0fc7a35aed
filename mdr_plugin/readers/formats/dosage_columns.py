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
from mdr_plugin.readers.tables.workbook import Floats

_ALLELES = r"([:._ ][ACGTBDI]+)*(\(/\w+\))?"
_PLACE = r"chr(\d\d?|[xy])[:._]\d+|(\d\d?|[xy]):\d{3,}|x?\d\d?[._]\d{3,}(?=[._])"
_MARKER = re.compile(rf"((.*[-:._ ])?rs\d+(:\w+:\d+)?|(snp|kgp|exm|ax|affx)[-._ ]?\d+|{_PLACE}){_ALLELES}", re.I)
"""An rsID, a probe, or a place, which R writes as X1.752566.G.A. Not rs1_weighted, nor the fatty acid 14:0."""
DECLARED = "_DS"
"""The end of a name by which the user says that a column holds dosages."""
_STRAY = np.inf
_MOST_STRAYS = 2
_FAIR_R2, _LEAST_R2 = 0.3, 0.05


class Profile(NamedTuple):
    """Of a column of numbers from 0 to 2, of which some are not whole."""

    r2: float
    """MaCH's, or 0 for a proportion or a scale in halves or quarters. A ratio or a height has next to none."""
    is_gathered: bool
    """At a homozygote, and again where the other allele's carriers lie."""
    is_rare: bool
    exceeds_one: bool
    """And it has no stray, as a measurement that runs past 2 would."""
    is_varied: bool
    """It has more values that are not whole than typing errors, or a mean in place of missing calls, would give."""
    has_typo: bool
    """Just one cell is not whole, and has one decimal."""


class Sorted(NamedTuple):
    dosages: list[str]
    doubtful: list[str]
    """They could be dosages or measurements."""
    unclear: Sequence[str] = ()
    """The dosages that only their names, or only their values, show to be variants."""


def _number(text: str) -> float:
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = float(one) if isinstance(one := meaning(text), int) else _STRAY
    return value if abs(value - 1) <= 1 + DOSAGE_SLACK else np.nan if meaning(text) is None else _STRAY


def _numbers(column: Column) -> NDArray[np.float64]:
    if not isinstance(column.values, Floats):
        return np.fromiter(map(_number, column.values), float, len(column.values))
    values = column.values.array.astype(float)
    outside = np.flatnonzero(abs(values - 1) > 1 + DOSAGE_SLACK)
    values[outside] = list(map(_number, Floats(values[outside])))
    return values


def profile_of(column: Column) -> Profile | None:
    """A few strays are allowed, so that a column of dosages is refused for them, and not passed over."""
    values = _numbers(column)
    inside = np.isfinite(values)
    strays, values, counts = (values == _STRAY).sum(), values[inside], column.counts()[inside]
    broken = values != values.round()
    if not broken.any() or strays > max(_MOST_STRAYS, 0.02 * len(values)):
        return None
    total, fractions = counts.sum(), counts[broken].sum()
    minor = values if values @ counts <= total else 2 - values
    mean = max(minor @ counts / total, 1e-9)
    r2 = (minor - mean) ** 2 @ counts / total / (mean * (1 - mean / 2))
    none, between, one, two = (counts[abs(minor - centre) < 0.15].sum() for centre in (0, 0.65, 1, 2))
    # With so many carriers, some would have two copies.
    is_proportion = values.max() <= 1 and r2 > 0.2 and mean > min(0.2, np.sqrt(20 / total))
    is_scale = fractions > max(1, 0.02 * total) and not (values % 0.25).any()
    return Profile(
        0.0 if is_proportion or is_scale else max(float(r2), 1e-9),
        bool(none > 0.1 * total and none + one + two > 0.5 * total and one + two > 1.5 * between + 2),
        bool(mean < 0.2),
        bool(values.max() > 1 and not strays),
        bool(broken.sum() >= (3 if fractions >= 0.02 * total else 10)),
        bool(fractions == 1 and (values[broken] == values[broken].round(1)).all()),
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
    """Read a column if its name and values agree, and doubt it if not. `contents` has the values of the others."""
    varied = {name for name, own in profiles.items() if own.is_varied}
    declared = {name for name in profiles if name.endswith(DECLARED)}
    if not varied and not declared:
        return Sorted([], [])
    calls = plain_genotypes(contents)
    binary = {values for values in set(contents.values()) if set(map(meaning, values)) - {None} in ({0, 1}, {1, 2})}
    whole = {*calls, *(name for name, values in contents.items() if values in binary and not has_usual_name(name))}
    gathered = {name for name, own in profiles.items() if own.is_gathered and own.r2}
    fair = gathered | {name for name, own in profiles.items() if own.r2 >= _FAIR_R2}
    markers = set(filter(_MARKER.fullmatch, profiles))
    series = _series(profiles, whole | fair)
    named = markers | series
    # Proportions, such as those of ancestry, gather at 0 and 1 too.
    beyond_one = {name for name in varied if profiles[name].exceeds_one}
    sure = (series & gathered & beyond_one) | (markers & fair & varied)
    if sure:
        # Beside many good ones, a few are poorly imputed. In a mere series, a flat column is more likely a ratio.
        good = named & (fair | {name for name, own in profiles.items() if own.is_rare and own.r2})
        poor = {name for name in named - good if name in markers or profiles[name].r2 >= _LEAST_R2}
        read = good | poor if 3 * len(poor) <= len(good) else good
    elif not named and not calls and gathered & beyond_one and len(varied & gathered) >= max(2, len(whole)):
        sure = read = varied & gathered
        named = set(profiles)
    else:
        read = set()
    if sure:
        doubted = named | fair
        doubted |= {name for name, own in profiles.items() if own.is_gathered or (own.is_rare and own.r2 >= 0.1)}
    else:
        # Beside calls, proportions and the measurements of a series are common.
        doubted = varied & (markers | gathered | (fair & (series | beyond_one)))
    typos = {name for name in profiles if profiles[name].has_typo and len(read & varied) <= len(calls)}
    read = read - typos | declared
    plain = (markers & fair) | declared | (gathered & series)
    return Sorted(
        [name for name in profiles if name in read],
        [name for name in profiles if name in doubted and name not in read and name not in typos],
        [name for name in profiles if name in read and name not in plain],
    )


def _form(name: str) -> str | None:
    return re.sub(r"\d+", "0", match[1]) if (match := re.fullmatch(rf"(.*?\d.*?){_ALLELES}", name)) else None


def _series(names: Collection[str], variants: Collection[str]) -> set[str]:
    """Return the names that are numbered as most of the variants are, such as X1, X2 and so on."""
    form, count = max(Counter(map(_form, variants)).items(), key=lambda item: item[1], default=(None, 0))
    return {name for name in names if _form(name) == form} if form and 2 * count > len(variants) else set()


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
