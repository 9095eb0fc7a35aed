"""The exhaustive search. It knows no file format, validation scheme or plugin host.

The files here hold what is the same on every machine: the question, its models, their division into units, and
the leaderboards.
A folder below them, such as `cpu`, is a `Backend`: how one kind of machine counts.
docs/architecture.md has the glossary.
"""

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.engine.backend import Backend, Sweep
from mdr_plugin.engine.division import Units, replicate_ranges, units_of
from mdr_plugin.engine.factors import Factors
from mdr_plugin.engine.leaders import Leaderboard, Standing
from mdr_plugin.engine.question import Question
from mdr_plugin.engine.ranks import models_at
from mdr_plugin.engine.space import Route, Space

__all__ = [
    "Backend",
    "Factors",
    "Leaderboard",
    "Question",
    "Route",
    "Space",
    "Standing",
    "Sweep",
    "Units",
    "backend_for",
    "models_at",
    "nearest_earlier",
    "replicate_ranges",
    "units_of",
]


def backend_for(question: Question, threads: int) -> Backend:
    """numba is imported only here, since that takes longer than most commands do."""
    from mdr_plugin.engine.cpu.backend import CpuBackend

    return CpuBackend(question, threads)


def nearest_earlier(bits: NDArray[np.bool_], kept: int) -> NDArray[np.int64]:
    """For each sample, find so many of those before it whose first 1,024 bits differ least from its own; or -1."""
    from mdr_plugin.engine.cpu import neighbours

    rows = np.zeros((len(bits), neighbours.ROW_BITS // 8), np.uint8)
    packed = np.packbits(bits[:, : neighbours.ROW_BITS], axis=1)
    rows[:, : packed.shape[1]] = packed
    return neighbours.nearest_earlier(rows, kept)
