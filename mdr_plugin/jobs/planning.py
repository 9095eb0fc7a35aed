"""Has the validation scheme put a cohort's samples in groups."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mdr_plugin import readers
from mdr_plugin.core.dataset import Dataset
from mdr_plugin.core.errors import InputError, MdrError
from mdr_plugin.inference.adjustment import adjusted_for, null_model, response
from mdr_plugin.inference.cells import crossed, representatives
from mdr_plugin.inference.response import Response
from mdr_plugin.plugins import guards
from mdr_plugin.plugins.scheme import MAX_GROUPS, Cohort, Groups, Integers, Plan, Scheme
from mdr_plugin.plugins.settings import Method


def plan_groups(
    dataset: Dataset, response: Response, scheme: Scheme, seed: int, asked: list[str] | None = None
) -> Plan:
    """The names of the columns that the scheme asks for are added to `asked`."""
    cases, asked, files = response.weights > 0, [] if asked is None else asked, list[Path]()

    def column_from(path: Path) -> Sequence[str]:
        files.append(path)
        return readers.read_sample_column(path, dataset)

    strata, units = response.strata.astype(np.int64) * (dataset.sets is None), _units(dataset)
    cohort = Cohort(
        classes=cases * (strata.max() + 1) + strata,
        factor_count=len(dataset.factors),
        random=np.random.default_rng([seed, 0]),
        column=partial(_column, dataset, asked),
        column_from=column_from,
        units=units,
    )
    with guards.blamed_on(scheme):
        plan = scheme.plan(cohort)
        _check_units(scheme, plan, dataset)
        guards.check_plan(scheme, plan, len(cases))
    if plan.shuffle_within is None:
        # Groups from a column may be sites or families, and shuffling across those would find their differences.
        plan = replace(plan, shuffle_within=bool(asked or files or plan.groups.max() < MAX_GROUPS))
    if dataset.sets and (parted := _parted(dataset, plan)):
        raise InputError(
            f"The groups of --validation {scheme.name} part {parted:,} of the matched sets of {dataset.sets.name}. "
            "Put each set in one fold, or leave the folds to chance."
        )
    _check_classes(scheme, plan, response)
    return plan


def _units(dataset: Dataset) -> Integers | None:
    if dataset.sets:
        return null_model(dataset).sets
    return dataset.kinship.families if dataset.kinship and dataset.kinship.blocks else None


def _check_units(scheme: Scheme, plan: Plan, dataset: Dataset) -> None:
    """With fewer units than groups, some are empty through no fault of the scheme."""
    named = (guards.as_array(training.test).max(initial=0) for training in getattr(plan, "training_sets", ()))
    if (units := _units(dataset)) is not None and max(named, default=0) >= len(np.unique(plan.groups)):
        kind, advice = ("matched sets", ", or give such large sets with --strata") if dataset.sets else ("families", "")
        raise InputError(
            f"There are {units.max() + 1:,} {kind}, too few for the groups of --validation {scheme.name} to keep each "
            f"whole. Use fewer groups or --validation none{advice}."
        )


def _parted(dataset: Dataset, plan: Plan) -> int:
    """Count the units that lie in several groups."""
    if (units := _units(dataset)) is None:
        return 0
    owners = units[representatives(crossed([units, plan.groups], len(units)))]
    return int((np.bincount(owners) > 1).sum())


def parted_families(dataset: Dataset, plan: Plan) -> list[str]:
    if parted := _parted(dataset, plan):
        return [
            f"The given groups part {parted:,} families of close relatives. The p-values allow for that, but "
            "duplicates or twins in two groups would flatter the held-out scores."
        ]
    return []


def content_of(plan: Plan) -> bytes:
    """Digest a plan, whatever types its numbers have."""
    digest = hashlib.sha256(np.append(plan.groups, bool(plan.shuffle_within)).astype(np.int64).tobytes())
    for training in plan.training_sets:
        numbers = guards.as_array(training.train), [-1], guards.as_array(training.test), [-training.leaders]
        digest.update(np.concatenate(numbers).astype(np.int64).tobytes())
    return digest.digest()


def members_of(groups: Groups, of_samples: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Tell which samples are in these groups."""
    is_named = np.zeros(int(of_samples.max()) + 1, bool)
    is_named[guards.as_array(groups).astype(np.intp)] = True
    return is_named[of_samples]


def columns_needed(dataset: Dataset, method: Method) -> list[str]:
    """Return those of the dataset's other columns that are in the analysis, or that the scheme groups by."""
    asked = [factor.name for factor in map(dataset.factors.__getitem__, dataset.exposures)]
    asked += [covariate.name for covariate in adjusted_for(dataset)]
    # The run will say what is wrong with the plan, and may be given other options.
    with suppress(MdrError, OSError):
        plan_groups(dataset, response(dataset), method.scheme, method.settings.seed, asked)
    return [name for name in dataset.columns if name in asked]


def _column(dataset: Dataset, asked: list[str], name: str) -> Sequence[str]:
    asked.append(name)
    if name not in dataset.columns:
        choices = ", ".join(list(dataset.columns)[:20]) or "none"
        raise InputError(
            f"The phenotype's file has no column {name!r} to group samples by. Its others are: {choices}. "
            "If this is a pack, make it with the options of the run: it keeps only the columns that they use."
        )
    values = [value for value in dataset.columns[name] if value is not None]
    if missing := len(dataset.sample_ids) - len(values):
        raise InputError(f"The column {name!r} is empty for {missing:,} samples. Fill it in, or --remove them.")
    return values


def _check_classes(scheme: Scheme, plan: Plan, response: Response) -> None:
    groups = len(np.unique(plan.groups))
    names = ("positive residuals", "negative residuals") if response.weighted else ("cases", "controls")
    for name, members in zip(names, (response.weights > 0, response.weights < 0), strict=True):
        sizes = np.bincount(plan.groups, members)
        if plan.shuffle_within and sizes.sum() < groups:
            raise InputError(
                f"There are {int(sizes.sum())} {name}, too few for the {groups} groups of --validation {scheme.name}. "
                "Use fewer groups, or --validation none."
                + " A scheme's plan may have so many with shuffle_within=False."
                * (groups > MAX_GROUPS)
            )
        if not all(sizes[members_of(training.train, np.arange(groups))].any() for training in plan.training_sets):
            raise InputError(
                f"A training set of --validation {scheme.name} has no {name}. Spread them over more of the groups."
            )
