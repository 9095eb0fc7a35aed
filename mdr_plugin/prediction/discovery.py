"""The discovery's own pack or genotype file, checked against its result."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.analysis import roster
from mdr_plugin.analysis.preparing import transformed
from mdr_plugin.core.dataset import MISSING, Dataset, Factor, Origin
from mdr_plugin.core.errors import InputError, MdrError
from mdr_plugin.inference.missingness import evenly_called
from mdr_plugin.plugins.options import build
from mdr_plugin.plugins.reader import Reader
from mdr_plugin.prediction.matching import MatchedModel, Matcher
from mdr_plugin.prediction.namesakes import are_same_people, namesakes_in
from mdr_plugin.prediction.quiet import quietly
from mdr_plugin.prediction.subsets import Mask
from mdr_plugin.prediction.twins import twins_in
from mdr_plugin.readers.assemble import read_dataset, read_ids
from mdr_plugin.readers.formats.pack_file import is_pack, read_pack
from mdr_plugin.readers.options import ReadOptions
from mdr_plugin.readers.samples.ids import Ids, ids_of
from mdr_plugin.readers.samples.roles import Fitted
from mdr_plugin.result import FittedModel, Result

WITNESSES = 7
"""So many models answer for all of a result's."""
_OF_CALLS = "format", "id_name", "missing_code", "autosomes", "sample", "hard_call_threshold"
_REMEDY = "Give the pack or the genotype file that the result was made from."


class Recognised(NamedTuple):
    known: Mask
    copies: Mask
    """Those of the known who are in the cohort under another ID as well."""
    by_calls: bool = False
    """They were looked for whatever their IDs."""


@dataclass(frozen=True)
class Discovery:
    dataset: Dataset
    analysed: Mask
    paths: Sequence[Path] = ()
    """Of genotype files, from which only some variants were read."""

    def among(self, cohort: Dataset) -> Recognised:
        """Tell which of a cohort's samples were analysed. With the ID of one, it takes fewer calls to tell."""
        everyone = np.arange(len(cohort.sample_ids))
        twins = twins_in(cohort, everyone, self.dataset, np.flatnonzero(self.analysed))
        try:
            rows = namesakes_in(ids_of(self.dataset), cohort)
        except InputError:
            if twins is None:
                raise
            rows = np.full(len(everyone), -1)
        named = (rows >= 0) & self.analysed[rows]
        if named.any():
            named[named] = are_same_people(cohort, np.flatnonzero(named), self.dataset, rows[named])
        copies = np.zeros_like(named)
        if twins is None:
            return Recognised(named, copies)
        renamed = np.flatnonzero((twins >= 0) & ~named)
        copies[renamed] = True
        people, firsts = np.unique(twins[renamed], return_index=True)
        copies[renamed[firsts]] = np.isin(people, rows[named])
        return Recognised(named | (twins >= 0), copies, True)


def read_discovery(
    result: Result,
    paths: Sequence[Path],
    factors: Sequence[Factor],
    readers: Sequence[Reader],
    sought: Sequence[Factor] = (),
) -> Discovery:
    """Of genotype files, read just these variants, and a background that holds those that are `sought`."""
    with quietly():
        if is_pack(paths[0]):
            return _of_pack(result, paths[0])
        return _of_files(result, paths, factors, readers, sought)


def _of_pack(result: Result, path: Path) -> Discovery:
    pack = read_pack(path, [])
    origin, saved = roster.origin_of(pack), result.roster
    has_its_ids = saved is None or (saved.cohort, saved.members) == (origin.cohort, roster.members(origin))
    if not has_its_ids or not _has_its_data(result, pack):
        raise InputError(f"--discovery {path} is not this result's pack: its samples or their data differ. {_REMEDY}")
    return Discovery(pack, np.ones(len(pack.sample_ids), bool))


def _has_its_data(result: Result, pack: Dataset) -> bool:
    """A result's checksum is of what was searched, which may be less than its pack holds."""
    with suppress(MdrError):
        dataset = transformed(pack, cast(str | None, result.options.get("transform")))
        return dataset.checksum() == result.data.checksum or evenly_called(dataset).checksum() == result.data.checksum
    return False


def _of_files(
    result: Result,
    paths: Sequence[Path],
    factors: Sequence[Factor],
    readers: Sequence[Reader],
    sought: Sequence[Factor],
) -> Discovery:
    if result.roster is None:
        raise InputError(
            f"A result of 0.1.0 does not record who was analysed, so --discovery {paths[0]} cannot tell. Give its pack."
        )
    variants, data = [factor for factor in factors if factor.kind == "variant"], result.data
    fitted = Fitted(variants, data.phenotype, data.case, [], None, result.account.options, sought=sought)
    dataset = read_dataset(paths, _reading(result), readers, False, fitted)
    origin = roster.origin_of(dataset)
    if origin.cohort != result.roster.cohort:
        raise InputError(f"--discovery {paths[0]} is not this result's file: it has other sample IDs. {_REMEDY}")
    analysed = roster.are_members(origin, result.roster.members)
    if not could_be_fitted(result, _models_in(dataset, result, variants), analysed):
        raise InputError(f"--discovery {paths[0]} is not this result's file: it has other calls. {_REMEDY}")
    return Discovery(dataset, analysed, paths)


def _models_in(dataset: Dataset, result: Result, variants: Sequence[Factor]) -> list[MatchedModel]:
    """One chromosome's file may hold none."""
    matcher, names, found = Matcher(result, variants, dataset, ()), {variant.name for variant in variants}, []
    for model in [model for model in result.fitted.values() if names.issuperset(model.factors)][:WITNESSES]:
        with suppress(InputError):
            found.append(matcher.matched(model))
    return found


def roll_of(result: Result, path: Path, readers: Sequence[Reader]) -> Ids | None:
    """Read just the analysed samples' IDs, if this is the result's own genotype file."""
    try:
        ids = read_ids(path, _reading(result), readers)
    except MdrError:
        return None
    origin = Origin.of(ids.labels(), np.arange(len(ids.individuals)))
    if result.roster is None or origin.cohort != result.roster.cohort:
        return None
    return ids.at(np.flatnonzero(roster.are_members(origin, result.roster.members)))


def _reading(result: Result) -> ReadOptions:
    return build(ReadOptions, {name: value for name, value in result.account.options.items() if name in _OF_CALLS})


def could_be_fitted(result: Result, models: Sequence[MatchedModel], samples: Mask) -> bool:
    """Tell whether the saved cells have room for these samples. One model may fit by chance, or fail by one call."""
    fitting = sum(cells_of(one.calls()[:, samples]) <= fitted_cells(result, one.model) for one in models)
    return 2 * fitting >= len(models)


def fitted_cells(result: Result, model: FittedModel) -> Counter[tuple[int, ...]]:
    levels = [result.factor(name).levels for name in model.factors]
    cells = {tuple(map(tuple.index, levels, cell.levels)): cell.cases + cell.controls for cell in model.cells}
    return Counter(cells)


def cells_of(calls: NDArray[np.uint8]) -> Counter[tuple[int, ...]]:
    return Counter(map(tuple, calls[:, (calls != MISSING).all(0)].T.tolist()))
