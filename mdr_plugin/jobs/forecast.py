"""How many parts a job should be split into."""

from dataclasses import dataclass
from math import ceil

from mdr_plugin.jobs.estimate import stage_seconds
from mdr_plugin.jobs.job import Job

_SHORT_PART = 20 * 60
"""Seconds on one thread. Beside that, a part's start and its wait in a queue cost little."""
_LONG_PART = 4 * 3600
_SIDE_BY_SIDE = 200
"""A cluster seldom runs more of one user's jobs at once, so beyond this the parts grow longer first."""
_MOST_PARTS = 10_000


@dataclass(frozen=True)
class Forecast:
    models: int
    seconds: int
    """Of the search, on one thread of this machine."""
    parts: int


def forecast_of(job: Job) -> Forecast:
    seconds = sum(stage_seconds(job, stage) for stage in job.stages)
    return Forecast(sum(map(job.models, job.orders)), ceil(seconds), parts_for(seconds))


def parts_for(seconds: float) -> int:
    short = min(ceil(seconds / _SHORT_PART), _SIDE_BY_SIDE)
    return min(max(1, short, ceil(seconds / _LONG_PART)), _MOST_PARTS)
