"""What a search is asked for, and the layout in lanes that follows from it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.contingency import Labelling
from mdr_plugin.engine.cpu.calls import Calls, count_levels
from mdr_plugin.engine.cpu.compiler import Pointer, vector_scratch
from mdr_plugin.engine.cpu.lanes import lane_count
from mdr_plugin.engine.cpu.ledgers import SUMS, Sheets
from mdr_plugin.engine.cpu.prefixes import prefix_cells
from mdr_plugin.engine.cpu.sifting import Sieve, Survivors

Integers = NDArray[np.int64]


class Worker(NamedTuple):
    """One thread's share of a scan."""

    cursor: Pointer
    scan: Callable[[Sieve, Survivors, int], int]
    """Goes on from the cursor to its end, a budget of models or enough survivors, and returns the models scanned."""


@dataclass(frozen=True, eq=False)
class Task:
    """A search of training sets, each a union of groups, for any order and any shuffles within the groups."""

    calls: Calls
    weights: Integers
    """Positive for a sample that counts as cases, negative for one that counts as controls."""
    groups: Integers
    training_sets: Sequence[Sequence[int]]
    labelling: Labelling

    @cached_property
    def level_counts(self) -> Integers:
        return count_levels(self.calls)

    @cached_property
    def missing(self) -> NDArray[np.bool_]:
        """Whether each factor has a missing call."""
        return self.level_counts[np.arange(self.calls.factors), self.calls.levels.array] > 0

    @cached_property
    def _atoms(self) -> tuple[NDArray[np.bool_], Integers]:
        belongs = np.zeros((int(self.groups.max()) + 1, len(self.training_sets)), bool)
        for column, groups in enumerate(self.training_sets):
            belongs[list(groups), column] = True
        numbers: dict[bytes, int] = {}
        atoms = np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in belongs])
        return belongs[np.unique(atoms, return_index=True)[1]].T, atoms[self.groups]

    @property
    def membership(self) -> NDArray[np.bool_]:
        """Training sets by counted groups."""
        return self._atoms[0]

    @property
    def counted_groups(self) -> Integers:
        """Each sample's group, once groups that no training set tells apart are joined."""
        return self._atoms[1]

    @cached_property
    def group_totals(self) -> Integers:
        """The cases and the controls of each counted group."""
        sides = np.maximum(self.weights, 0), np.maximum(-self.weights, 0)
        return np.array([np.bincount(self.counted_groups, side, self.membership.shape[1]) for side in sides], np.int64)

    @cached_property
    def set_totals(self) -> Integers:
        """The cases and the controls of each training set."""
        return self.group_totals @ self.membership.T

    @cached_property
    def half_bits(self) -> int:
        """The bits of each count in a pair: the fewest that cannot overflow."""
        largest = max(int(self.group_totals.sum()), sum((self.labelling.threshold or 0).as_integer_ratio()))
        if largest >= 2**31:
            raise OverflowError("The weights must sum to less than 2**31.")
        return 16 if largest < 2**15 else 32

    @property
    def pair_type(self) -> np.dtype:
        return np.dtype(f"i{self.half_bits // 4}")

    @property
    def lanes(self) -> int:
        return lane_count(self.pair_type.itemsize)

    def pair(self, cases: Integers, controls: Integers) -> NDArray[np.integer]:
        return np.asarray(cases + ((cases + controls) << self.half_bits), self.pair_type)

    def unpair(self, pairs: NDArray[np.integer]) -> tuple[Integers, Integers]:
        cases = (pairs & (1 << self.half_bits) - 1).astype(np.int64)
        return cases, (pairs >> self.half_bits) - cases

    @cached_property
    def digits(self) -> Integers:
        """The signed powers of two that the weights are sums of: 1 and -1 for plain status."""
        sides = np.maximum(self.weights, 0), np.maximum(-self.weights, 0)
        used = [int(np.bitwise_or.reduce(side)) | 1 for side in sides]
        return np.array(
            [sign << bit for sign, bits in zip((1, -1), used, strict=True) for bit in range(31) if bits >> bit & 1]
        )

    @property
    def digit_pairs(self) -> NDArray[np.integer]:
        return self.pair(np.maximum(self.digits, 0), np.maximum(-self.digits, 0))

    @cached_property
    def is_status(self) -> bool:
        return bool((np.abs(self.weights) == 1).all())

    def new_sheets(self, prefix_size: int, planes: int, margin_lanes: int) -> Sheets:
        """Make room for a prefix of so many factors, and for the margins of so many lanes and planes in all."""
        (sets, groups), members = self.membership.shape, self.membership.sum(1)
        total, zeros, own = groups, groups + 1, groups + 2 + np.arange(sets)
        minuends = np.where(members >= groups - 1, total, np.where(members == 1, self.membership.argmax(1), own))
        # An odd number of vectors, so that the sheets do not compete for the same cache sets.
        has_unions, size = (minuends > total).any(), (planes * prefix_cells(self.calls, prefix_size) | 1) * self.lanes
        return Sheets(
            groups=groups,
            size=size,
            pairs=vector_scratch((groups + 2 + has_unions * sets) * size, self.pair_type),
            sets=sets,
            first_member=Pointer(np.cumsum([0, *members])),
            members=Pointer(np.nonzero(self.membership)[1]),
            minuends=Pointer(size * minuends),
            subtrahends=Pointer(size * np.where(members == groups - 1, self.membership.argmin(1), zeros)),
            has_unions=int(has_unions),
            running=vector_scratch(sets * (SUMS + planes) * self.lanes, self.pair_type),
            margins=vector_scratch(sets * margin_lanes, self.pair_type),
        )


def has_digit(weights: NDArray[np.integer], digit: int) -> NDArray[np.bool_]:
    return np.maximum(weights if digit > 0 else -weights, 0) & abs(digit) != 0
