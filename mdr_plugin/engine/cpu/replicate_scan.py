"""The scan for permutations, with replicates in the lanes: who is in which cell is found once for all of them."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.engine.cpu import bit_rows
from mdr_plugin.engine.cpu.bit_rows import COLUMNS, LONGEST_RUN, TALLY_BYTES, first_tally, tally
from mdr_plugin.engine.cpu.calls import KernelCalls, decode
from mdr_plugin.engine.cpu.compiler import Kernel, Pointer, scratch, step, vector_scratch
from mdr_plugin.engine.cpu.lanes import (
    LOOK_AHEAD,
    ROW_BYTES,
    STRIDE,
    count_bits,
    keep_loops_rolled,
    lane_bits,
    lowest_bit,
    splat,
    store,
    width,
)
from mdr_plugin.engine.cpu.layout import Layout, Worker, has_digit
from mdr_plugin.engine.cpu.ledgers import Ledgers, Place, StatusTallies, WeightTallies, sum_runs, sum_sets
from mdr_plugin.engine.cpu.prefixes import (
    EVERYONE,
    LARGEST,
    RANK,
    SLOT,
    SLOTS,
    STOP,
    TILE,
    UNCALLED,
    Batch,
    Entries,
    entries_of,
    has_uncalled,
    is_wanted,
    new_batch,
    next_batch,
    prefix_cells,
    run_count,
)
from mdr_plugin.engine.cpu.sifting import Sieve, Survivors, sift

_PREFIXES = 8
_ROOM = LONGEST_RUN + STRIDE
_FIELD = 16
_PLANES_PER_PASS = 3
_UNCOUNTED = _PLANES_PER_PASS * _FIELD
_LIST_STARTS = sum(number * _ROOM << number * _FIELD for number in range(_PLANES_PER_PASS + 1))


class Shuffles(NamedTuple):
    replicates: int
    matrix_count: int
    matrices: Pointer
    group_totals: Pointer


class LastFactor(NamedTuple):
    counted: Pointer
    """For each factor, a bit for each code that needs a plane: those that occur, but for the commonest level."""
    codes: Pointer
    shifts: Pointer
    """By pass and sample: where the sample's plane has its field in a word of list ends; `_UNCOUNTED` for none."""
    rows: Pointer
    """A run split by plane, in lists of `_ROOM`."""


class ReplicateScan:
    models_per_step = 1

    def __init__(self, layout: Layout, replicates: range) -> None:
        self.layout, self.replicates = layout, len(replicates)
        self._digits = layout.question.digits[:1] if layout.question.is_status else layout.question.digits
        everyone = np.ones((1, layout.calls.samples), bool)
        self._entries = entries_of(everyone, layout.pair(np.array([0]), np.array([1])), layout.question.counted_groups)
        count = bit_rows.matrices_for(-(-self.replicates // COLUMNS) * len(self._digits))
        matrices = bit_rows.empty_matrices(count, layout.calls.samples)
        bit_rows.fill(matrices, self._slices(replicates))
        self._counted = Pointer(_counted_codes(layout))
        self._shuffles = Shuffles(
            replicates=self.replicates,
            matrix_count=count,
            matrices=Pointer(matrices),
            group_totals=Pointer(layout.pair(*layout.question.group_totals)),
        )

    def _slices(self, replicates: range) -> Iterator[NDArray[np.bool_]]:
        for start in replicates[::COLUMNS]:
            block = self.layout.question.responses(start, min(replicates.stop, start + COLUMNS))
            for digit in self._digits.tolist():
                yield has_digit(block, digit)

    def workers(self, order: int) -> Callable[[], Worker]:
        return partial(self._new_worker, order)

    def _new_worker(self, order: int) -> Worker:
        layout, calls, sets = self.layout, self.layout.calls, len(self.layout.question.training_sets)
        lanes, planes = -(-self.replicates // COLUMNS) * COLUMNS, int(calls.levels.array.max())
        slot_bytes = prefix_cells(layout.question.factors, order - 1) * sets * lanes * layout.pair_type.itemsize
        prefixes = min(_PREFIXES, max(1, 2**23 // slot_bytes))
        batch = new_batch(layout.question.factors, self._entries, order=order, suffix_size=1, most_prefixes=prefixes)
        plane_bytes = self._shuffles.matrix_count * TALLY_BYTES
        run_bytes = planes * plane_bytes + COLUMNS  # Not a power of two, or runs would share cache sets.
        tallies = (StatusTallies if layout.question.is_status else WeightTallies)(
            counts=vector_scratch(batch.runs * run_bytes, np.uint8),
            run_bytes=run_bytes,
            lanes=lanes,
            plane_bytes=plane_bytes,
            sizes=scratch(batch.runs * planes, layout.pair_type),
            most_planes=planes,
            totals=vector_scratch(lanes * batch.slots * batch.most_cells * sets, layout.pair_type),
            digits=len(self._digits),
            digit_pairs=Pointer(layout.digit_pairs),
        )
        last = LastFactor(
            counted=self._counted,
            codes=scratch(calls.samples + 4, np.uint8),
            shifts=scratch(-(-planes // _PLANES_PER_PASS) * (calls.samples + 1), np.uint8),
            rows=scratch((_PLANES_PER_PASS + 1) * _ROOM + LOOK_AHEAD, np.int32),
        )
        ledgers = layout.new_ledgers(order - 1, planes, lanes * planes)
        return Worker(batch.cursor, _scan.bound(calls, self._entries, self._shuffles, batch, tallies, last, ledgers))


def _counted_codes(layout: Layout) -> NDArray[np.int64]:
    counts = layout.question.factors.level_counts
    codes = np.arange(counts.shape[1])
    commonest = np.where(codes < layout.calls.levels.array[:, None], counts, -1).argmax(1)
    return ((counts > 0) << codes).sum(1) & ~(1 << commonest)


@step
def _assign_planes(samples: int, last: LastFactor, counted: int) -> None:
    """Give the counted codes their planes, in order."""
    keep_loops_rolled()
    for plane in range(count_bits(counted)):
        start, shift = plane // _PLANES_PER_PASS * (samples + 1), plane % _PLANES_PER_PASS * _FIELD
        if shift == 0:
            for sample in range(samples + 1):
                last.shifts[start + sample] = _UNCOUNTED
        _mark(last.codes, code=lowest_bit(counted), samples=samples, shifts=last.shifts, start=start, shift=shift)
        counted &= counted - 1


@step
def _mark(codes: Pointer, code: int, samples: int, shifts: Pointer, start: int, shift: int) -> None:
    for sample in range(samples):
        shifts[start + sample] = np.uint8(shift) if codes[sample] == np.uint8(code) else shifts[start + sample]


@step
def _split(rows: Pointer, start: int, stop: int, shifts: Pointer, first_shift: int, lists: Pointer) -> int:
    """Deal rows into lists, and return the lists' ends. One register holds them all; memory would be far slower.

    `ends` has a field of 16 bits for each list. A sample's shift, such as 16 for the second plane, both finds its
    list's end (`ends >> shift`) and moves it on (`1 << shift`).
    """
    ends = _LIST_STARTS
    for index in range(start, stop, STRIDE):
        for row in (
            rows[index], rows[index + 1], rows[index + 2], rows[index + 3],
            rows[index + 4], rows[index + 5], rows[index + 6], rows[index + 7],
        ):  # fmt: skip
            shift = shifts[first_shift + (row >> 6)] & 63
            lists[ends >> shift & 0xFFFF] = row
            ends += 1 << shift
    return ends


@step
def _tally_runs(
    samples: int,
    entries: Entries,
    shuffles: Shuffles,
    batch: Batch,
    tallies: StatusTallies,
    last: LastFactor,
    slot: int,
    planes: int,
) -> None:
    """Split each of a prefix's runs by the last factor's plane, and add up the shuffled responses of each share."""
    keep_loops_rolled()
    rows, ends = last.rows, 0
    for run in range(run_count(batch, slot)):
        field = 0
        for plane in range(planes):
            if field == 0:
                first, end = batch.run_start[slot * batch.runs + run], batch.run_start[slot * batch.runs + run + 1]
                first_shift = plane // _PLANES_PER_PASS * (samples + 1)
                ends = _split(batch.rows, first, end, shifts=last.shifts, first_shift=first_shift, lists=rows)
            start, stop = field * _ROOM, ends >> field * _FIELD & 0xFFFF
            for padding in range(STRIDE):
                rows[stop + padding] = samples * ROW_BYTES
            tallies.sizes[run * tallies.most_planes + plane] = (stop - start) * entries.pairs[0]
            for matrix in range(shuffles.matrix_count):
                to = run * tallies.run_bytes + plane * tallies.plane_bytes + matrix * TALLY_BYTES
                offset = matrix * (samples + 1) * ROW_BYTES
                tally(shuffles.matrices, offset, rows, start=start, stop=stop, tallies=tallies.counts, at=to)
            field = field + 1 if field + 1 < _PLANES_PER_PASS else 0


@step
def _sum_prefix_cells(shuffles: Shuffles, batch: Batch, tallies: StatusTallies, ledgers: Ledgers, slot: int) -> None:
    """From the tallies of whole runs, write a prefix's `totals`. The ledgers serve as scratch space."""
    keep_loops_rolled()
    pairs, lanes, cells = ledgers.pairs, width(ledgers.pairs), batch.cell_count[slot]
    for lane in range(0, shuffles.replicates, lanes):
        at = first_tally(lane, tallies.digits)
        for group in range(ledgers.groups):
            called, ledger = splat(pairs, shuffles.group_totals[group]), group * ledgers.size
            for cell in range(cells):
                total = sum_runs(tallies, batch, slot, slot * batch.keys + cell * ledgers.groups + group, 0, at)
                called -= total if cell == UNCALLED else splat(pairs, 0)
                store(pairs, ledger + cell * lanes, total if cell > LARGEST else called)
        to = (slot * tallies.lanes * (batch.most_cells - 1) + lane * (cells - 1)) * ledgers.sets
        for cell in range(LARGEST, cells):
            sum_sets(ledgers, cell * lanes, tallies.totals, to + (cell - LARGEST) * lanes, (cells - 1) * lanes)


@Kernel
def _scan(
    calls: KernelCalls,
    entries: Entries,
    shuffles: Shuffles,
    batch: Batch,
    tallies: StatusTallies,
    last: LastFactor,
    ledgers: Ledgers,
    sieve: Sieve,
    survivors: Survivors,
    budget: int,
) -> int:
    """Scan until the cursor's end, `budget` models or enough survivors. Return the models scanned."""
    keep_loops_rolled()
    cursor, lanes, scanned = batch.cursor, width(ledgers.pairs), 0
    while cursor[SLOTS] or cursor[RANK] < cursor[STOP]:
        if not cursor[SLOTS]:
            next_batch(calls, entries, batch)
            for sample in range(calls.samples + 1):  # One plane, for whole runs.
                last.shifts[sample] = 0 if sample < calls.samples else _UNCOUNTED
            for slot in range(1, cursor[SLOTS]):
                _tally_runs(calls.samples, entries, shuffles, batch, tallies, last, slot=slot, planes=np.intp(1))
                _sum_prefix_cells(shuffles, batch, tallies, ledgers, slot)
        for factor in range(cursor[TILE], calls.factors):
            counted = last.counted[factor]
            planes = count_bits(counted)
            # The commonest level has no plane, and missing calls have one but are no level.
            levels = planes if counted >> calls.levels[factor] else planes + 1
            # EVERYONE comes first, and leaves the factor's planes and margins for the other slots.
            for slot in range(cursor[SLOTS]):
                if not is_wanted(batch, slot, factor, factor + 1):
                    continue
                if slot == EVERYONE:
                    decode(calls, factor, last.codes)
                    _assign_planes(calls.samples, last, counted)
                elif scanned >= budget or survivors.size[0] >= survivors.enough:
                    cursor[TILE], cursor[SLOT] = factor, slot
                    return scanned
                else:
                    scanned += 1
                _tally_runs(calls.samples, entries, shuffles, batch, tallies, last, slot=slot, planes=planes)
                cells, uncalled = batch.cell_count[slot], has_uncalled(batch, slot)
                rank = batch.first_rank[slot] + factor - batch.first_suffix[slot]
                for lane in range(0, shuffles.replicates, lanes):
                    place = Place(
                        slot=slot,
                        cells=cells,
                        has_uncalled=uncalled,
                        levels=levels,
                        planes=planes,
                        tallies=first_tally(lane, tallies.digits),
                        margins=lane * ledgers.sets * planes,
                        replicate=lane,
                        rank=rank,
                        rank_step=0,
                        in_use=lane_bits(0, shuffles.replicates - lane),
                    )
                    sift(tallies, batch, ledgers, sieve, survivors, place)
            cursor[SLOT] = EVERYONE + 1
        cursor[SLOTS] = 0
    return scanned
