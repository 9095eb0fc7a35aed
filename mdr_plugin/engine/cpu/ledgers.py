"""From the tallies of runs to the counts of cells, a vector of models or replicates at a time.

A suffix is counted in *planes*: one for each level but one, then one for missing calls if it has any. Its remaining
level, and the prefix's largest cell, follow later by subtraction. The counted cells are laid out in *ledgers*: one for
each group, one for their total, one of zeros, and one for each training set if some are other unions. Every
training set is one ledger less another, so all folds come from one count: with five folds, the second
training set is the total less the second group's ledger.
"""

from typing import Any, NamedTuple

from numba.extending import overload

from mdr_plugin.engine.cpu.bit_rows import COLUMNS
from mdr_plugin.engine.cpu.compiler import INLINE_OPTIONS, Pointer, Vector, inline, step
from mdr_plugin.engine.cpu.lanes import keep_loops_rolled, load, splat, store, widen, width
from mdr_plugin.engine.cpu.prefixes import EVERYONE, Batch

SUMS = 3


class Ledgers(NamedTuple):
    groups: int
    size: int
    pairs: Pointer
    """By ledger, with `size` items in each; then by the prefix's cell, plane and lane."""
    sets: int
    first_member: Pointer
    members: Pointer
    """The groups of each training set. A set's members end where the next one's begin."""
    minuends: Pointer
    subtrahends: Pointer
    """Where each training set's two ledgers start."""
    has_unions: int
    margins: Pointer
    """The suffix's own cells, by vector of lanes, training set and plane."""
    running: Pointer
    """For each training set, `SUMS` vectors and one for each plane."""


class Place(NamedTuple):
    """Which vector of which models is at hand."""

    slot: int
    cells: int
    has_uncalled: bool
    """The prefix's slot and cells, and whether any sample lacks one of its calls."""
    levels: int
    planes: int
    """The suffix's levels, and the planes in which they are counted."""
    tallies: int
    margins: int
    """Where the first lane is in a run's tallies, and in the margins."""
    replicate: int
    rank: int
    """Both are the first lane's."""
    rank_step: int
    """1 if the lanes are successive models, 0 if they are successive replicates."""
    in_use: int
    """A bit for each lane that is in use."""


class FactorTallies(NamedTuple):
    """Suffixes in the lanes: a run's tallies are slices, by block of suffixes and plane."""

    counts: Pointer
    run_bytes: int
    totals: Pointer
    """The prefixes' own cells, by slot, training set and cell from `LARGEST`, in whose place is their sum."""


class StatusTallies(NamedTuple):
    """Shuffled status in the lanes: a run's tallies are by plane, then replicate."""

    counts: Pointer
    run_bytes: int
    totals: Pointer
    """As for one response, but in vectors, and by vector of replicates after slot."""
    lanes: int
    plane_bytes: int
    sizes: Pointer
    """By run and plane, with `most_planes` items for a run: the samples, as a pair without cases."""
    most_planes: int
    digits: int
    digit_pairs: Pointer


class WeightTallies(StatusTallies):
    """As for status, but a block of replicates has a slice for each binary digit of the weights."""


def sum_runs(tallies: Any, batch: Batch, slot: int, key: int, plane: int, at: int) -> Vector:
    """Return the pairs of one plane in the runs of one cell and group."""
    raise NotImplementedError("only kernels call this")


def prefix_total(tallies: Any, batch: Batch, sets: int, place: Place, index: int) -> Vector:
    """Return an item of the place's `totals`."""
    raise NotImplementedError("only kernels call this")


@overload(sum_runs, jit_options=INLINE_OPTIONS, strict=False)
def _choose_sum_runs(tallies: Any, batch: Any, slot: Any, key: Any, plane: Any, at: Any) -> Any:
    # Most cells have one run of each status in a group, and code with no loop for that is faster.
    def of_factors(tallies: FactorTallies, batch: Batch, slot: int, key: int, plane: int, at: int) -> Vector:
        keep_loops_rolled()
        like, counts, pairs = batch.totals, tallies.counts, slot * batch.runs
        first, stop, at = batch.first_run[key], batch.first_run[key + 1], at + plane * COLUMNS
        if stop == first + 2:
            at += first * tallies.run_bytes
            total = widen(like, counts, at) * splat(like, batch.run_pair[pairs + first])
            return total + widen(like, counts, at + tallies.run_bytes) * splat(like, batch.run_pair[pairs + first + 1])
        total = splat(like, 0)
        for run in range(first, stop):
            total += widen(like, counts, at + run * tallies.run_bytes) * splat(like, batch.run_pair[pairs + run])
        return total

    def of_status(tallies: StatusTallies, batch: Batch, slot: int, key: int, plane: int, at: int) -> Vector:
        keep_loops_rolled()
        like, counts, sizes = batch.totals, tallies.counts, tallies.sizes
        first, stop, at = batch.first_run[key], batch.first_run[key + 1], at + plane * tallies.plane_bytes
        if stop == first + 1:
            cases = widen(like, counts, at + first * tallies.run_bytes)
            return cases + splat(like, sizes[first * tallies.most_planes + plane])
        total = splat(like, 0)
        for run in range(first, stop):
            cases = widen(like, counts, at + run * tallies.run_bytes)
            total += cases + splat(like, sizes[run * tallies.most_planes + plane])
        return total

    def of_weights(tallies: WeightTallies, batch: Batch, slot: int, key: int, plane: int, at: int) -> Vector:
        keep_loops_rolled()
        total = splat(batch.totals, 0)
        for run in range(batch.first_run[key], batch.first_run[key + 1]):
            start = at + run * tallies.run_bytes + plane * tallies.plane_bytes
            for digit in range(tallies.digits):
                count = widen(batch.totals, tallies.counts, start + digit * COLUMNS)
                total += count * splat(batch.totals, tallies.digit_pairs[digit])
        return total

    return {FactorTallies: of_factors, StatusTallies: of_status, WeightTallies: of_weights}[tallies.instance_class]


@overload(prefix_total, jit_options=INLINE_OPTIONS, strict=False)
def _choose_prefix_total(tallies: Any, batch: Any, sets: Any, place: Any, index: Any) -> Any:
    def of_one_response(tallies: FactorTallies, batch: Batch, sets: int, place: Place, index: int) -> Vector:
        return splat(tallies.totals, tallies.totals[place.slot * (batch.most_cells - 1) * sets + index])

    def of_replicates(tallies: StatusTallies, batch: Batch, sets: int, place: Place, index: int) -> Vector:
        start = place.slot * tallies.lanes * (batch.most_cells - 1) + place.replicate * (place.cells - 1)
        return load(tallies.totals, start * sets + index * width(tallies.totals))

    return of_one_response if tallies.instance_class is FactorTallies else of_replicates


@step
def sum_sets(ledgers: Ledgers, item: int, sums: Pointer, to: int, stride: int) -> None:
    """Add up one item of the groups' ledgers over each training set."""
    keep_loops_rolled()
    for training_set in range(ledgers.sets):
        total = splat(sums, 0)
        for member in range(ledgers.first_member[training_set], ledgers.first_member[training_set + 1]):
            total += load(ledgers.pairs, ledgers.members[member] * ledgers.size + item)
        store(sums, to + training_set * stride, total)


@inline
def fill_cell(tallies: Any, batch: Batch, ledgers: Ledgers, place: Place, cell: int, to: int) -> None:
    """Write the planes of one of the prefix's cells at `to` in each ledger; for `EVERYONE`, the suffixes' margins."""
    keep_loops_rolled()
    pairs, lanes, groups = ledgers.pairs, width(ledgers.pairs), ledgers.groups
    key = place.slot * batch.keys + cell * groups
    for plane in range(place.planes):
        item, total = to + plane * lanes, splat(pairs, 0)
        for group in range(groups):
            pair = sum_runs(tallies, batch, place.slot, key + group, plane, place.tallies)
            store(pairs, group * ledgers.size + item, pair)
            total += pair
        store(pairs, groups * ledgers.size + item, total)
        if place.slot == EVERYONE:
            sum_sets(ledgers, item, ledgers.margins, place.margins + plane * lanes, place.planes * lanes)
        elif ledgers.has_unions:
            sum_sets(ledgers, item, pairs, (groups + 2) * ledgers.size + item, ledgers.size)
