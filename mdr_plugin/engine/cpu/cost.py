"""How long a search takes, and its division into units of work."""

from dataclasses import dataclass
from math import comb

import numpy as np

from mdr_plugin.engine.cpu.compiler import register_bytes
from mdr_plugin.engine.cpu.factor_scan import suffix_size
from mdr_plugin.engine.cpu.layout import Task
from mdr_plugin.engine.cpu.replicate_scan import PREFIXES

_SCORING_SECONDS = 1.2e-7
"""For the measure to score one table."""


def slowdown() -> float:
    """Return how much longer than with AVX-512 a search takes on this machine."""
    return {64: 1.0, 32: 2.0, 16: 4.0}[register_bytes()]


def seconds_per_model(task: Task, order: int, replicates: int | None, sieved: bool) -> float:
    """Estimate one thread's time with AVX-512, for one response (None) or a scan of that many replicates."""
    calls, sets, groups = task.calls, len(task.training_sets), task.membership.shape[1]
    levels = float(np.mean(calls.levels.array))
    planes = levels - 1 + float(np.mean(task.missing))
    prefix_cells = min(levels ** (order - 1), calls.samples / 2)
    counted = calls.samples * (1 - 0.55 ** (order - 1))
    suffix = suffix_size(calls, order) if replicates is None else 1
    suffixes = comb(calls.factors, suffix) / comb(order, suffix)
    scoring = task.half_bits / 16 * 3.8e-11 * (sets + groups) * (prefix_cells * levels + 2)
    if replicates is None:
        rows = counted * (1 if task.is_status else 3) + 25 * prefix_cells * groups * len(task.digits)
        in_lanes = (scoring + 1.7e-12 * planes * rows) * (1.2 if suffix == 2 else 1)
        seconds = in_lanes * (1 + 64 / suffixes) + (2e-9 * calls.samples + 2e-10 * rows) / suffixes
    else:
        digits = 1 if task.is_status else len(task.digits)
        rows = 0.45 * counted + 25 * prefix_cells * groups * planes
        seconds = (replicates + 32) * (scoring + 3e-12 * digits * rows) + 4e-10 * planes * counted
    return seconds + (0 if sieved else _SCORING_SECONDS * sets * (replicates or 1))


@dataclass(frozen=True)
class Units:
    """One part's share of the ranks: every `parts`-th of many equal stretches, so that parts are of equal work."""

    models: int
    size: int
    part: int
    parts: int

    def stretch(self, unit: int) -> tuple[int, int]:
        # Parts take their turns forward, then backward, which cancels any trend in the cost of a model.
        index = unit * self.parts + (self.part - 1 if unit % 2 == 0 else self.parts - self.part)
        total = self.size * self.parts
        return index * self.models // total, (index + 1) * self.models // total


def units_of(task: Task, order: int, model_seconds: float, part: int, parts: int) -> Units:
    """Divide the models the same way on every machine."""
    models = comb(task.calls.factors, order)
    # Long enough to fill batches of prefixes, short enough to keep many threads busy.
    ample = max(0.2 / model_seconds, 2 * PREFIXES * task.calls.factors)
    length = max(0.004 / model_seconds, min(ample, models / parts / 256))
    return Units(models, max(1, round(models / parts / length)), part, parts)
