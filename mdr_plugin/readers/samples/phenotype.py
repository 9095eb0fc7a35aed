"""Chooses the phenotype's column, and tells cases from controls, or a status from a trait."""

import re
from collections import Counter
from collections.abc import Collection

import numpy as np

from mdr_plugin.core.dataset import FEWEST_SHOWN, Phenotype
from mdr_plugin.core.errors import InputError
from mdr_plugin.readers.journal import Journal
from mdr_plugin.readers.options import ReadOptions
from mdr_plugin.readers.samples.sample_tables import SampleTable
from mdr_plugin.readers.tables.columns import Column, clean, listing
from mdr_plugin.readers.tables.headings import bare
from mdr_plugin.readers.tables.values import canonical, categories, is_mostly_numeric, number, numbers, refuse_outliers

_USUAL_NAME = re.compile(
    r"class|(case|casecontrol|disease|affection)?status|pheno(type)?1?|response|target|outcome|case(control)?|cc"
    r"|affect(ed|ion)|disease|trait|label|y"
)
_NEVER_BY_DEFAULT = re.compile(r"sex|gender|age|[xnv]\d+|(rs|snp|chr)\d.*")
_CONTROL_OF = {
    "1": "0",
    "2": "1",
    "case": "control",
    "cases": "controls",
    "affected": "unaffected",
    "yes": "no",
    "y": "n",
    "true": "false",
    "+": "-",
    "positive": "negative",
}
_MISSING = "--missing-pheno"
_TRAIT_VALUES = 10
_STATUS_SHARE = 0.9
"""If two values fill this share of a column, it is a status with strays, however many."""


def has_usual_name(name: str) -> bool:
    return bool(_USUAL_NAME.fullmatch(bare(name)))


def choose_column(sample_table: SampleTable, name: str | None, taken: Collection[str]) -> str:
    """Return the named column, or the only one that could be meant."""
    candidates = [own for own in sample_table.phenotypes if own not in taken]
    choices = f"Its candidates are {listing(candidates, 20)}." if candidates else "It has no candidate."
    if name is not None:
        if found := sample_table.find(name):
            return found
        raise InputError(f"{sample_table.source} has no column {name!r}. {choices} Check --pheno-name and --pheno.")
    if len(usual := [own for own in candidates if has_usual_name(own)]) == 1:
        return usual[0]
    if len(candidates) == 1 and not _NEVER_BY_DEFAULT.fullmatch(bare(candidates[0])):
        return candidates[0]
    if candidates:
        raise InputError(
            f"Which column of {sample_table.source} is the phenotype? {choices} Give one with --pheno-name."
        )
    raise InputError(f"{sample_table.source} holds no phenotype; give a table of sample IDs and status with --pheno.")


def read_phenotype(
    sample_table: SampleTable, name: str, options: ReadOptions, checks_outliers: bool, is_event: bool, journal: Journal
) -> Phenotype:
    """Give each sample of the cohort its value, or NaN."""
    column, missing = sample_table.column(name), sample_table.missing_codes(options.missing_pheno)
    keys = categories(column, missing, _MISSING)
    if sample_table.samples.zero_is_missing and not options.control and not options.quantitative:
        # The samples that are left may lack one of the three.
        used = set(map(canonical, sample_table.whole_column(name).values))
        if used >= {"0", "1", "2"} >= set(keys) - {None}:
            keys = [None if key == "0" else key for key in keys]
    counts: Counter[str] = Counter()
    for key, count in zip(keys, column.counts().tolist(), strict=True):
        if key is not None:
            counts[key] += count
    if not counts:
        raise InputError(
            f"{sample_table.source}: every value of {name!r} is missing; give the phenotypes with --pheno."
        )
    if options.quantitative or (options.case is None and _is_trait(counts) and is_mostly_numeric(column, keys)):
        values = numbers(column, missing, _MISSING)
        if checks_outliers and not is_event:
            refuse_outliers(column, values, _MISSING)
        return Phenotype(name, values, quantitative=True)
    spelling = dict(zip(keys, column.values, strict=True))
    if is_event and len(counts) == 1 and _marks_event(only := next(iter(counts)), sample_table, name, options):
        case, controls = only, set[str]()
    else:
        case, controls = _coding(sample_table.source, column, counts, spelling, options)
    if len(controls) > 1 and not options.control:
        journal.warnings.append(
            f"All {len(controls)} other values of {name} count as controls; choose among them with --control."
        )
    status = np.array([1.0 if key == case else 0.0 if key in controls else np.nan for key in keys])
    label = case if number(case) is not None else spelling[case]
    return Phenotype(name, status[column.codes], case=label)


def _marks_event(key: str, sample_table: SampleTable, name: str, options: ReadOptions) -> bool:
    """Everybody may have had the event. But 1 is a control beside 2, and in PLINK's own column."""
    if options.case is not None:
        return key == canonical(clean(options.case))
    if key == "1":
        used = map(canonical, sample_table.whole_column(name).values)
        return not sample_table.samples.zero_is_missing and "2" not in used
    return key in _CONTROL_OF


def _is_trait(counts: Counter[str]) -> bool:
    commonest = sum(count for _, count in counts.most_common(2))
    return len(counts) >= _TRAIT_VALUES and commonest < _STATUS_SHARE * counts.total()


def _coding(
    source: str, column: Column, counts: Counter[str], spelling: dict[str | None, str], options: ReadOptions
) -> tuple[str, set[str]]:
    """Return the value of cases and those of controls."""
    found = ", ".join(f"{spelling[key]!r} ({count:,})" for key, count in counts.most_common(8))
    holds = f"{source}: column {column.name!r} holds {found}{' and more' if len(counts) > 8 else ''}"
    named = [canonical(clean(value)) for value in (options.case, *options.control) if value is not None]
    if absent := [key for key in named if key not in counts]:
        raise InputError(f"{holds}, but not {listing(absent)}. Check --case and --control.")
    if len(counts) == 1 or (named and named[0] in named[1:]):
        raise InputError(f"{holds}, which gives no cases to compare with controls. Check the column and its coding.")
    if options.control:
        return named[0], set(named[1:])
    pairs = [pair for pair in _CONTROL_OF.items() if set(pair) <= counts.keys() and (not named or named[0] in pair)]
    if len(counts) == 2 and (named or pairs):
        case = named[0] if named else pairs[0][0]
        return case, counts.keys() - {case}
    if len(counts) == 2:
        raise InputError(f"{holds}. Say which value marks a case with --case.")
    if named and not pairs:
        return named[0], counts.keys() - {named[0]}
    pair = max(pairs, key=lambda pair: counts[pair[0]] + counts[pair[1]], default=())
    stray = spelling[min((key for key in counts if key not in pair), key=counts.__getitem__)]
    raise InputError(
        f"{holds}, but a status has two values; see {column.cell(stray)}. Correct it, or say what is meant: "
        f"--missing-pheno={stray!r} if that is unknown, --case and --control to choose values, "
        "or --quantitative for a trait."
    )


def describe(phenotype: Phenotype) -> str:
    """Say how the phenotype was read."""
    values = phenotype.values[~np.isnan(phenotype.values)]
    if phenotype.quantitative:
        # The least and the greatest value would each be one person's.
        span = f", with mean {values.mean():.3g} and SD {values.std(ddof=1):.3g}" if values.size >= FEWEST_SHOWN else ""
        return f"{phenotype.name} is a quantitative trait of {values.size:,} samples{span}."
    cases = int(values.sum())
    return f"{phenotype.name} = {phenotype.case} marks a case: {cases:,} cases and {values.size - cases:,} controls."
