"""Settles which samples can test a result's models, and the null model that they are tested against.

Noise that a model fitted in the discovery samples recurs in their relatives. So where both are in one file, the mixed
model is fitted to both, and the tested terms are 0 among the discovery samples. That makes the test conditional on
their residuals. No term of the model may be fitted to them: it would take up just the noise that must be allowed for.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.analysis import roster
from mdr_plugin.analysis.preparing import transformed, with_kinship
from mdr_plugin.core.dataset import MISSING, Covariate, Dataset
from mdr_plugin.core.errors import InputError
from mdr_plugin.inference.adjustment import phenotype_of
from mdr_plugin.inference.cells import Codes
from mdr_plugin.prediction.discovery import Recognised
from mdr_plugin.prediction.matching import MatchedModel
from mdr_plugin.prediction.overlap import overlap
from mdr_plugin.prediction.reading import Source
from mdr_plugin.prediction.relatives import related_to_first
from mdr_plugin.prediction.subsets import Mask, Rows, among, columns_of, comparable, complete
from mdr_plugin.prediction.twins import twins_in
from mdr_plugin.readers.grm.files import find_grm, read_grm_ids
from mdr_plugin.readers.samples.ids import ids_of, join
from mdr_plugin.readers.samples.matched_sets import in_useless_sets
from mdr_plugin.result.naming import is_rank_normal

_MOST_LEFT_OUT = 0.5
"""Where more have close relatives in the discovery, the others have distant ones."""
_UNCHECKED = (
    "Too few variants are shared with the discovery's data, or those are not at hand, to recognise its samples by "
    "their calls. It is assumed that none of them is tested under another ID."
)
_logger = logging.getLogger("mdr_plugin")


@dataclass(frozen=True)
class Trial:
    dataset: Dataset
    """The discovery samples that the test is conditional on, if any, and then the tested ones."""
    tested: Mask
    """Of the cohort's samples."""
    holds_discovery: bool = False
    discovery_samples: int = 0
    discovery_relatives: int = 0
    """These two count the samples that were left out."""
    lacks_discovery: bool = False
    """The discovery samples were read from the same file, but are not at hand."""
    warnings: Sequence[str] = ()

    @property
    def given(self) -> int:
        """How many discovery samples the test is conditional on."""
        return len(self.dataset.sample_ids) - int(self.tested.sum())

    def with_given(self, some_tested: Mask) -> Mask:
        return np.pad(some_tested, (self.given, 0), constant_values=True)

    def levels(self, of_tested: Codes) -> Codes:
        """Put the discovery samples first, all at one more level."""
        return np.pad(of_tested, (self.given, 0), constant_values=of_tested.max() + 1)

    def calls(self, of_cohort: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """Return a model's calls for `dataset`. Those of the discovery samples are missing, so they count nowhere."""
        return np.pad(of_cohort[:, self.tested], ((0, 0), (self.given, 0)), constant_values=MISSING)


class _Both(NamedTuple):
    """A dataset that holds the cohort and the discovery samples."""

    dataset: Dataset
    cohort: Rows
    discovery: Mask


def trial_of(source: Source, models: Sequence[MatchedModel]) -> Trial:
    cohort = models[0].dataset
    if not (known := complete(cohort)).any():
        others = "".join(f", and {column.name}" for column in (cohort.sets, cohort.times) if column)
        raise InputError(f"No sample has both the phenotype and every covariate{others}.")
    seen = overlap(source, models, known)
    found, joint, relatives, both = seen.found, None, 0, None
    fresh = comparable(cohort, known & ~found.known)
    if source.kinship != "none" and not seen.hidden and fresh.any() and _varies(cohort, fresh):
        both = _with_discovery(source, cohort, found)
        found = _with_twins(found, both)
        fresh = comparable(cohort, known & ~found.known)
    tested, holds_discovery = fresh if fresh.any() else _in_sets(cohort, known), seen.hidden or not fresh.any()
    if holds_discovery or not _varies(cohort, tested):
        both = None
    if both and both.discovery.any():
        _check_grm(source.kinship, both)
        given = _with_values(both, cohort, tested)
        related = _related(source.kinship, both, both.discovery & ~given, tested)
        tested, relatives = _in_sets(cohort, tested & ~related), int(related.sum())
        joint = _joint(source, both, given, tested, cohort) if given.any() else None
    dataset = joint or _alone(source, cohort, tested)
    lacks_discovery = both is not None and not both.discovery.any() and _may_share_a_file(source, cohort)
    left_out = int((known & found.known).sum())
    if not found.by_calls and not holds_discovery:
        _logger.info("%s", _UNCHECKED)
        dataset = replace(dataset, account=replace(dataset.account, notes=[*dataset.account.notes, _UNCHECKED]))
    return Trial(dataset, tested, holds_discovery, left_out, relatives, lacks_discovery, seen.warnings)


def _in_sets(cohort: Dataset, samples: Mask) -> Mask:
    """As `comparable`, but it is an error if none is left."""
    return samples & ~in_useless_sets(cohort.sets, phenotype_of(cohort), samples)[1] if cohort.sets else samples


def _varies(cohort: Dataset, samples: Mask) -> bool:
    values = phenotype_of(cohort).values[samples]
    return bool(np.ptp(values) or (cohort.times and values.any()))


def _alone(source: Source, cohort: Dataset, tested: Mask) -> Dataset:
    dataset = _transformed(source, among(cohort, np.flatnonzero(tested), source.kinship != "none"))
    return with_kinship(dataset, source.kinship) if _varies(cohort, tested) else dataset


def _transformed(source: Source, dataset: Dataset) -> Dataset:
    applies = is_rank_normal(source.result) and phenotype_of(dataset).quantitative
    return transformed(dataset, "rank-normal" if applies else None)


def _is_own_file(source: Source, cohort: Dataset) -> bool:
    return source.result.roster is not None and roster.origin_of(cohort).cohort == source.result.roster.cohort


def _may_share_a_file(source: Source, cohort: Dataset) -> bool:
    """A pack does not hold the samples that it was made without. The discovery may be a filtered copy of those."""
    tally = cohort.account.samples
    has_room = tally.read - tally.analysed >= source.result.data.samples
    return _is_own_file(source, cohort) or bool(source.discovery and has_room and not source.has_lists)


def _with_discovery(source: Source, cohort: Dataset, found: Recognised) -> _Both:
    """Add the discovery samples that `--keep` or `--remove` left out to those that were `found`. Each counts once."""
    recognised = found.known & ~found.copies
    is_short = (source.discovery or _is_own_file(source, cohort)) and recognised.sum() < source.result.data.samples
    if is_short and (everyone := source.read_everyone()):
        wider = roster.origin_of(everyone)
        order = np.argsort(wider.places)
        rows = order[np.searchsorted(wider.places[order], roster.origin_of(cohort).places)]
        discovery, copies, _ = _discovery_among(source, everyone)
        discovery[rows] = found.known
        return _Both(everyone, rows, discovery & ~copies)
    return _Both(cohort, np.arange(len(recognised)), recognised)


def _discovery_among(source: Source, dataset: Dataset) -> Recognised:
    if source.discovery:
        return source.discovery.among(dataset)
    assert source.result.roster
    members = roster.are_members(roster.origin_of(dataset), source.result.roster.members)
    return Recognised(members, np.zeros_like(members))


def _with_twins(found: Recognised, both: _Both) -> Recognised:
    """Add those with the calls of a discovery sample of their own file. No mixed model can allow for them."""
    if found.by_calls or not both.discovery.any():
        return found
    twins = twins_in(both.dataset, both.cohort, both.dataset, np.flatnonzero(both.discovery))
    return found if twins is None else found._replace(known=found.known | (twins >= 0), by_calls=True)


def _check_grm(kinship: str, both: _Both) -> None:
    if kinship != "auto":
        rows = join(ids_of(both.dataset), read_grm_ids(find_grm(kinship)[1])).rows
        if lacking := int((rows[both.discovery] < 0).sum()):
            raise InputError(
                f"The GRM lacks {lacking:,} of the discovery samples, whose relatives would flatter the test. "
                "Make it of both cohorts, or give --kinship auto."
            )


def _with_values(both: _Both, cohort: Dataset, tested: Mask) -> Mask:
    """Tell which discovery samples have all that the tested ones have."""
    dataset = both.dataset
    # More samples can bring more values, and so another coding.
    if (
        dataset.phenotype
        and np.array_equal(dataset.phenotype.values[both.cohort[tested]], phenotype_of(cohort).values[tested])
        and _kinds(dataset) == _kinds(cohort)
    ):
        return comparable(dataset, both.discovery & complete(dataset))
    return np.zeros_like(both.discovery)


def _kinds(dataset: Dataset) -> list[object]:
    return [phenotype_of(dataset).quantitative, *((one.name, one.levels is None) for one in columns_of(dataset))]


def _related(kinship: str, both: _Both, unknown: Mask, tested: Mask) -> Mask:
    """Find the close relatives of the discovery samples whose values are `unknown`, and so cannot be allowed for."""
    related = np.zeros_like(tested)
    if unknown.any():
        dataset = among(both.dataset, np.r_[np.flatnonzero(unknown), both.cohort[tested]], kinship == "auto")
        related[tested] = related_to_first(dataset, int(unknown.sum()), kinship)
    if related.sum() > _MOST_LEFT_OUT * tested.sum():
        raise InputError(
            f"{related.sum():,} of the {tested.sum():,} samples have close relatives in the discovery, which would "
            "flatter the test. To allow for that, give the phenotype and covariates of the discovery samples too, "
            "in files with no faulty value for any sample."
        )
    return related


def _joint(source: Source, both: _Both, given: Mask, tested: Mask, cohort: Dataset) -> Dataset | None:
    """Return the mixed model of both cohorts, or None if they need none."""
    dataset = among(both.dataset, np.r_[np.flatnonzero(given), both.cohort[tested]], source.kinship != "none")
    is_given = (np.arange(len(dataset.sample_ids)) < given.sum()).astype(float)
    dataset = replace(
        dataset,
        account=cohort.account,
        covariates=[*dataset.covariates, Covariate("the cohort", is_given)],
        # A tested sample is never compared with a discovery sample of its set.
        sets=dataset.sets and replace(dataset.sets, values=2 * dataset.sets.values + is_given),
    )
    dataset = with_kinship(_transformed(source, dataset), source.kinship)
    return dataset if dataset.kinship else None
