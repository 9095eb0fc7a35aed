"""The best models so far. Leaders of any shares of the models merge, in any order, into those of the whole."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

_NOBODY = complex(np.inf, -1)


@dataclass(frozen=True)
class Leaderboard:
    """For each replicate, one training set's leaders, best first. An empty place has a merit of minus infinity."""

    merits: Floats
    ranks: Integers

    @classmethod
    def empty(cls, replicates: int, leaders: int) -> "Leaderboard":
        return cls(np.full((replicates, leaders), -np.inf), np.full((replicates, leaders), -1))

    def offer(self, replicates: Integers, merits: Floats, ranks: Integers) -> None:
        """Admit the candidates that lead. One that is on the board already counts once."""
        floor, floor_rank = self.merits[replicates, -1], self.ranks[replicates, -1]
        hopeful = np.flatnonzero((merits > floor) | ((merits == floor) & (ranks < floor_rank)))
        if not hopeful.size:
            return
        # Complex numbers sort by their real part, then their imaginary one; ranks are below 2**53.
        keys, replicates = ranks[hopeful] * 1j - merits[hopeful], replicates[hopeful]
        order = np.argsort(keys, kind="stable")
        order = order[np.argsort(replicates[order].astype(np.uint16), kind="stable")]
        rows, firsts, counts = np.unique(replicates[order], return_index=True, return_counts=True)
        places, turns = self.merits.shape[1], np.arange(len(order)) - firsts.repeat(counts)
        merged = np.full((len(rows), places + min(places, counts.max())), _NOBODY)
        merged[:, :places].real, merged[:, :places].imag = -self.merits[rows], self.ranks[rows]
        admitted = turns < places
        merged[np.arange(len(rows)).repeat(counts)[admitted], places + turns[admitted]] = keys[order[admitted]]
        merged.sort(kind="stable")  # Two sorted stretches, so it takes linear time.
        if (repeated := (merged[:, 1:] == merged[:, :-1]) & (merged[:, 1:] != _NOBODY)).any():
            merged[:, 1:][repeated] = _NOBODY
            merged.sort(kind="stable")
        self.merits[rows], self.ranks[rows] = 0.0 - merged[:, :places].real, merged[:, :places].imag

    def absorb(self, other: "Leaderboard") -> None:
        replicates = np.arange(len(other.merits)).repeat(other.merits.shape[1])
        self.offer(replicates, other.merits.ravel(), other.ranks.ravel())


@dataclass
class Standing:
    """How far the search of one order has come: its first `units_done` units are in the boards."""

    boards: list[Leaderboard]
    units_done: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)
    """Hold it to read the others while a search runs."""


def floors(boards: Sequence[Leaderboard]) -> tuple[Floats, Integers]:
    """Return the merit and rank of the last leader, by training set and replicate."""
    return np.array([board.merits[:, -1] for board in boards]), np.array([board.ranks[:, -1] for board in boards])
