"""The size of a job, and the sizes that are refused."""

import math
import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from mdr_plugin.core.dataset import Dataset
from mdr_plugin.core.errors import InputError, UsageError
from mdr_plugin.engine import Question, Space
from mdr_plugin.inference.adjustment import response
from mdr_plugin.plugins.scheme import Plan
from mdr_plugin.plugins.settings import Method, Settings

MAX_SAMPLES = 10_000_000
MAX_CELLS = 700_000
"""Of the largest model, summed over the groups."""
MAX_LEADERS = 50_000_000
"""Over all training sets, orders and permutations."""
MAX_SEATS = 100_000_000
"""Samples times training sets, where each set is searched by itself."""
MOST_DESCRIBED = 1000
"""So many models of each list get their cells, their interaction test and their variants' details."""
_DAY = 86_400


@dataclass(frozen=True)
class JobSize:
    samples: int
    factors: int
    models: int
    permutations: int
    threads: int
    seconds: float
    """A rough estimate of the time to the end."""
    sampled: int = 0
    """The models that each permutation searches, if the p-values are estimated."""
    could_sample: bool = False

    def __str__(self) -> str:
        threads = "1 thread" if self.threads == 1 else f"{self.threads} threads"
        estimated = f" of {self.sampled:,} models for estimated p-values" if self.sampled else ""
        return (
            f"{self.models:,} models of {self.factors:,} factors in {self.samples:,} samples, "
            f"with {self.permutations:,} permutations{estimated}: about {_duration(self.seconds)} on {threads}"
        )


def _duration(seconds: float) -> str:
    for unit, length in (("years", 365 * _DAY), ("days", _DAY), ("hours", 3600), ("minutes", 60), ("seconds", 1)):
        if seconds >= 2 * length:
            return f"{float(f'{seconds / length:.2g}'):,.0f} {unit}"
    return "a second"


@cache
def usable_cpus() -> int:
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # A container may have a quota instead of fewer CPUs.
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        cpus = min(cpus, math.ceil(quota / period))
    return cpus


def check_threshold(dataset: Dataset, method: Method) -> None:
    if (cut := method.labelling.cut) and cut.threshold and response(dataset).weighted:
        name = "--threshold" if "threshold" in method.options else f"The cut of --labeller {method.labeller.name}"
        cause = "covariates, strata, matched sets, times or a quantitative trait"
        cause = "relatives or ancestry, which --kinship allows for here," if dataset.kinship else cause
        raise UsageError(
            f"{name} is a ratio of cases to controls, but with {cause} cells are labelled by their residuals. "
            "Leave it out. (--keep-sex-chromosomes adjusts for sex.)"
        )


def check_limits(question: Question, space: Space, settings: Settings, plan: Plan) -> None:
    leaders = [training.leaders for training in plan.training_sets]
    factors, order = question.factors, settings.orders[-1]
    models = [space.models(order) for order in settings.orders]
    if factors.samples > MAX_SAMPLES:
        raise InputError(f"There are {factors.samples:,} samples, and the most is {MAX_SAMPLES:,}. Use --keep.")
    if not plan.shuffle_within and factors.samples * len(leaders) > MAX_SEATS:
        raise UsageError(
            f"There are {len(leaders):,} training sets of {factors.samples:,} samples, and the most is {MAX_SEATS:,} "
            "in all. Lower --repeats or --folds."
        )
    if order > factors.count:
        raise InputError(
            f"--order {settings.order} needs {order} factors, but the data have {factors.count}. Lower --order."
        )
    if settings.interactions and not space.models(2):
        raise InputError("--interactions has no pair of factors to rank. Give more factors, or leave it out.")
    if 0 in models:
        raise InputError(
            f"No model of order {settings.orders[models.index(0)]} meets --between"
            f"{' and --require' * bool(settings.require or settings.require_file)}. Give sets with more factors."
        )
    if max(models) >= 2**53:
        raise UsageError(
            f"--order {settings.order} of {factors.count:,} factors is {max(models):.1e} models, which no cluster "
            "could search. Lower --order, or choose variants with --extract or --region."
        )
    if max(math.comb(factors.count, order) for order in settings.orders) >= 2**53:
        raise UsageError(
            f"--order {settings.order} of {factors.count:,} factors has more models than can be numbered, though only "
            "some would be searched. Lower --order, or choose variants with --extract or --region."
        )
    cells, groups = factors.most_cells(order), question.membership.shape[1]
    if cells * groups > MAX_CELLS:
        raise UsageError(
            f"A model of order {order} can have {cells:,} cells in each of {groups} groups, and the most is "
            f"{MAX_CELLS:,} in all. Lower --order, or merge the levels of the exposures."
        )
    kept = (settings.permutations + 1) * sum(min(size, count) for size in (*leaders, 1) for count in models)
    if kept > MAX_LEADERS:
        raise UsageError(
            f"The permutations would keep {kept:,} leading models, and the most is {MAX_LEADERS:,}. "
            "Lower --permutations, --shortlist, --repeats or --folds."
        )


def refuse_if_long(size: JobSize, settings: Settings) -> None:
    if size.seconds > _DAY and not settings.allow_long:
        estimate = "Estimate it: give --p-values estimated, and heed any warning.\n" if size.could_sample else ""
        raise UsageError(
            f"This job is {size}, which is more than a day.\n{estimate}"
            "Cut it: lower --order or --permutations, or choose variants with --extract, --region or --maf.\n"
            "Split it: use more --threads, or --part K/N on a cluster and then mdr merge.\n"
            "Or run it as it is with --allow-long."
        )
