"""Finds the samples that a model was fitted on among those that it is tested on, where they would vouch for noise."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mdr_plugin.analysis import roster
from mdr_plugin.core.background import MOST_VARIANTS
from mdr_plugin.core.dataset import Account, Dataset
from mdr_plugin.core.errors import InputError, MdrError
from mdr_plugin.inference.kinship.panel import Panel
from mdr_plugin.prediction.discovery import (
    WITNESSES,
    Discovery,
    Recognised,
    cells_of,
    could_be_fitted,
    fitted_cells,
    read_discovery,
    roll_of,
)
from mdr_plugin.prediction.matching import MatchedModel
from mdr_plugin.prediction.namesakes import namesakes_in
from mdr_plugin.prediction.quiet import quietly
from mdr_plugin.prediction.reading import Source
from mdr_plugin.prediction.subsets import Mask
from mdr_plugin.prediction.twins import FEWEST_VARIANTS
from mdr_plugin.result import Result, Stretches


class Overlap(NamedTuple):
    found: Recognised
    """The samples that are known to be the result's."""
    hidden: bool
    """Some of the others are too, but it cannot be said which."""
    warnings: Sequence[str] = ()


def overlap(source: Source, models: Sequence[MatchedModel], tested: Mask) -> Overlap:
    """All of a result's models were fitted on the same samples, so those that tell the most answer for the rest."""
    result, dataset, nobody = source.result, models[0].dataset, np.zeros(len(tested), bool)
    found = Recognised(nobody, nobody)
    if result.roster is None and source.discovery is None:
        # More of a file's samples were analysed then and are tested now than it holds.
        crowded = result.data.samples + int(tested.sum()) > dataset.account.samples.read
        is_part = len(tested) < dataset.account.samples.read
        holds_all = (fitted_cells(result, one.model) <= cells_of(one.calls()) for one in models[:WITNESSES])
        return Overlap(found, crowded and is_same_file(result, dataset) and (is_part or any(holds_all)))
    witnesses, warnings = _witnesses(result, models), []
    try:
        if source.discovery:
            found = _given(source, source.discovery, dataset)
        else:
            found = _known(source, [one for one, _ in witnesses])
    except InputError as fault:
        warnings = [str(fault)]
    hidden = any(roster.holds_a_stretch(dataset, tested & ~found.known, one.calls(), marks) for one, marks in witnesses)
    return Overlap(found, hidden, warnings)


def _witnesses(result: Result, models: Sequence[MatchedModel]) -> list[tuple[MatchedModel, Stretches]]:
    if result.roster is None:
        return []
    names = (tuple(model.factors) for model in (*result.models, *result.listed))
    saved = dict(zip(names, (*result.roster.stretches, *result.roster.listed), strict=True))
    witnesses = [(one, saved[tuple(one.model.factors)]) for one in models]
    return sorted(witnesses, key=lambda entry: (not entry[1].digests, entry[1].length))[:WITNESSES]


def _given(source: Source, discovery: Discovery, dataset: Dataset) -> Recognised:
    found = discovery.among(dataset)
    if found.by_calls or not discovery.paths or not _has_more_variants(discovery.dataset):
        return found
    sought = Panel(dataset).factors
    return read_discovery(source.result, discovery.paths, source.factors, source.host.readers(), sought).among(dataset)


def _has_more_variants(dataset: Dataset) -> bool:
    """A draw from a far larger file holds few of the other's variants. Then it is read again, for those."""
    return dataset.background is not None and len(dataset.background.factors) >= MOST_VARIANTS


def _known(source: Source, witnesses: Sequence[MatchedModel]) -> Recognised:
    """Go by the roster, and by the discovery's genotype files if they are still where they were."""
    result, dataset, readers = source.result, witnesses[0].dataset, source.host.readers()
    assert result.roster
    origin, paths = roster.origin_of(dataset), _genotype_files(result.account)
    named = nobody = np.zeros(len(dataset.sample_ids), bool)
    roll, unpaired = roll_of(result, paths[0], readers) if paths else None, None
    if origin.cohort == result.roster.cohort:
        named = roster.are_members(origin, result.roster.members)
    elif roll:
        try:
            named = namesakes_in(roll, dataset) >= 0
        except InputError as fault:
            unpaired = fault
    is_elsewhere = paths != _genotype_files(dataset.account)
    # In their own file, the discovery samples are at hand, or are read again without the lists.
    is_wanted = is_elsewhere or (not source.has_lists and named.sum() < result.data.samples)
    sought = Panel(dataset).factors if roll and is_wanted else []
    # Two cohorts may have the same IDs, such as 1 to N, but then not the same genotypes. And the other way round.
    if len(sought) >= FEWEST_VARIANTS or (paths and is_elsewhere and named.any()):
        with suppress(MdrError):
            discovery = read_discovery(result, paths, source.factors, readers, sought)
            if (found := discovery.among(dataset)).by_calls or not _has_more_variants(dataset):
                return found
            with quietly():
                return discovery.among(replace(source, discovery=discovery).read())
    if unpaired:
        raise unpaired
    return Recognised(named & could_be_fitted(result, witnesses, named), nobody)


def _genotype_files(account: Account) -> list[Path]:
    """Empty unless they are all still there."""
    paths = [Path(file.origin or file.path).resolve() for file in account.files if file.role == "genotypes"]
    return paths if all(path.is_file() for path in paths) else []


def is_same_file(result: Result, dataset: Dataset) -> bool:
    return _sizes(result.account) == _sizes(dataset.account)


def _sizes(account: Account) -> tuple[int, list[int]]:
    return account.samples.read, [file.size for file in account.files if file.role == "genotypes"]
