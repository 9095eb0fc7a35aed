"""How a question's counts lie in this CPU's vectors."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.engine.cpu.calls import kernel_calls
from mdr_plugin.engine.cpu.compiler import Pointer, vector_scratch
from mdr_plugin.engine.cpu.lanes import lane_count
from mdr_plugin.engine.cpu.ledgers import SUMS, Ledgers
from mdr_plugin.engine.cpu.prefixes import prefix_cells
from mdr_plugin.engine.cpu.sifting import Sieve, Survivors
from mdr_plugin.engine.factors import Integers
from mdr_plugin.engine.question import Question


class Worker(NamedTuple):
    """One thread's share of a scan."""

    cursor: Pointer
    scan: Callable[[Sieve, Survivors, int], int]
    """Goes on from the cursor to its end, a budget of models or enough survivors, and returns the models scanned."""


class Layout:
    def __init__(self, question: Question) -> None:
        self.question, self.calls = question, kernel_calls(question.factors)

    @cached_property
    def half_bits(self) -> int:
        """The bits of each count in a pair: the fewest that cannot overflow."""
        largest = max(
            int(self.question.group_totals.sum()), sum((self.question.labelling.threshold or 0).as_integer_ratio())
        )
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

    @property
    def digit_pairs(self) -> NDArray[np.integer]:
        return self.pair(np.maximum(self.question.digits, 0), np.maximum(-self.question.digits, 0))

    def new_ledgers(self, prefix_size: int, planes: int, margin_lanes: int) -> Ledgers:
        """Make room for a prefix of so many factors, and for the margins of so many lanes and planes in all."""
        membership = self.question.membership
        (sets, groups), members = membership.shape, membership.sum(1)
        # The ledgers are numbered: the groups' own, their total, zeros, and one for each training set.
        total, zeros, own = groups, groups + 1, groups + 2 + np.arange(sets)
        minuends = np.where(members >= groups - 1, total, np.where(members == 1, membership.argmax(1), own))
        has_unions = bool((minuends > total).any())
        ledgers = groups + 2 + (sets if has_unions else 0)
        # An odd number of vectors, so that the ledgers do not compete for the same cache sets.
        size = (planes * prefix_cells(self.question.factors, prefix_size) | 1) * self.lanes
        return Ledgers(
            groups=groups,
            size=size,
            pairs=vector_scratch(ledgers * size, self.pair_type),
            sets=sets,
            first_member=Pointer(np.cumsum([0, *members])),
            members=Pointer(np.nonzero(membership)[1]),
            minuends=Pointer(size * minuends),
            subtrahends=Pointer(size * np.where(members == groups - 1, membership.argmin(1), zeros)),
            has_unions=int(has_unions),
            running=vector_scratch(sets * (SUMS + planes) * self.lanes, self.pair_type),
            margins=vector_scratch(sets * margin_lanes, self.pair_type),
        )


def has_digit(weights: NDArray[np.integer], digit: int) -> NDArray[np.bool_]:
    return np.maximum(weights if digit > 0 else -weights, 0) & abs(digit) != 0
