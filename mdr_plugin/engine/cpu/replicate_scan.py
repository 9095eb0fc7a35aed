"""The scan for permutations, with replicates in the lanes: who is in which cell is found once for all of them."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.engine.cpu import bit_rows
from mdr_plugin.engine.cpu.bit_rows import COLUMNS, LONGEST_RUN, TALLY_BYTES, tally
from mdr_plugin.engine.cpu.calls import Calls, decode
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
from mdr_plugin.engine.cpu.layout import Task, Worker, has_digit
from mdr_plugin.engine.cpu.ledgers import Place, Sheets, StatusTallies, WeightTallies, sum_runs, sum_sets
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
    new_batch,
    next_batch,
    prefix_cells,
)
from mdr_plugin.engine.cpu.sifting import Sieve, Survivors, sift

PREFIXES = 8
_MOST_REPLICATES = 1024
_BYTES = 2**26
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


def replicates_per_scan(task: Task, order: int) -> int:
    """Return how many replicates fit a bounded memory. It does not depend on the machine."""
    digits = 1 if task.is_status else len(task.digits)
    keys = prefix_cells(task.calls, order - 1) * task.membership.shape[1]
    per_replicate = task.calls.samples * digits / 8 + keys * (16 + digits * int(task.calls.levels.array.max()))
    return min(_MOST_REPLICATES, max(1, int(_BYTES / per_replicate) // COLUMNS) * COLUMNS)


class ReplicateScan:
    models_per_step = 1

    def __init__(self, task: Task, replicates: range, responses: Callable[[int, int], NDArray[np.integer]]) -> None:
        """`responses(start, stop)` gives those shuffles of the task's weights, replicates by samples."""
        self.task, self.replicates = task, len(replicates)
        self._digits = task.digits[:1] if task.is_status else task.digits
        everyone = np.ones((1, task.calls.samples), bool)
        self._entries = entries_of(everyone, task.pair(np.array([0]), np.array([1])), task.counted_groups)
        count = bit_rows.matrices_for(-(-self.replicates // COLUMNS) * len(self._digits))
        matrices = bit_rows.empty_matrices(count, task.calls.samples)
        bit_rows.fill(matrices, self._slices(replicates, responses))
        self._counted = Pointer(_counted_codes(task))
        self._shuffles = Shuffles(self.replicates, count, Pointer(matrices), Pointer(task.pair(*task.group_totals)))

    def _slices(
        self, replicates: range, responses: Callable[[int, int], NDArray[np.integer]]
    ) -> Iterator[NDArray[np.bool_]]:
        for start in replicates[::COLUMNS]:
            block = responses(start, min(replicates.stop, start + COLUMNS))
            for digit in self._digits.tolist():
                yield has_digit(block, digit)

    def workers(self, order: int) -> Callable[[], Worker]:
        return partial(self._new_worker, order)

    def _new_worker(self, order: int) -> Worker:
        task, calls, sets = self.task, self.task.calls, len(self.task.training_sets)
        lanes, planes = -(-self.replicates // COLUMNS) * COLUMNS, int(calls.levels.array.max())
        slot_bytes = prefix_cells(calls, order - 1) * sets * lanes * task.pair_type.itemsize
        batch = new_batch(calls, self._entries, order, 1, min(PREFIXES, max(1, 2**23 // slot_bytes)))
        plane_bytes = self._shuffles.matrix_count * TALLY_BYTES
        run_bytes = planes * plane_bytes + COLUMNS  # Not a power of two, or runs would share cache sets.
        tallies = (StatusTallies if task.is_status else WeightTallies)(
            counts=vector_scratch(batch.runs * run_bytes, np.uint8),
            run_bytes=run_bytes,
            lanes=lanes,
            plane_bytes=plane_bytes,
            sizes=scratch(batch.runs * planes, task.pair_type),
            most_planes=planes,
            totals=vector_scratch(lanes * batch.slots * batch.most_cells * sets, task.pair_type),
            digits=len(self._digits),
            digit_pairs=Pointer(task.digit_pairs),
        )
        last = LastFactor(
            counted=self._counted,
            codes=scratch(calls.samples + 4, np.uint8),
            shifts=scratch(-(-planes // _PLANES_PER_PASS) * (calls.samples + 1), np.uint8),
            rows=scratch((_PLANES_PER_PASS + 1) * _ROOM + LOOK_AHEAD, np.int32),
        )
        sheets = task.new_sheets(order - 1, planes, lanes * planes)
        return Worker(batch.cursor, _scan.bound(calls, self._entries, self._shuffles, batch, tallies, last, sheets))


def _counted_codes(task: Task) -> NDArray[np.int64]:
    counts = task.level_counts
    codes = np.arange(counts.shape[1])
    commonest = np.where(codes < task.calls.levels.array[:, None], counts, -1).argmax(1)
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
        _mark(last.codes, lowest_bit(counted), samples, last.shifts, start, shift)
        counted &= counted - 1


@step
def _mark(codes: Pointer, code: int, samples: int, shifts: Pointer, start: int, shift: int) -> None:
    for sample in range(samples):
        shifts[start + sample] = np.uint8(shift) if codes[sample] == np.uint8(code) else shifts[start + sample]


@step
def _split(rows: Pointer, start: int, stop: int, shifts: Pointer, first_shift: int, lists: Pointer) -> int:
    """Deal rows into lists, and return the lists' ends. One register holds them all; memory would be far slower."""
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
    for run in range(batch.first_run[slot * batch.keys + batch.cell_count[slot] * entries.groups]):
        field = 0
        for plane in range(planes):
            if field == 0:
                first, end = batch.run_start[slot * batch.runs + run], batch.run_start[slot * batch.runs + run + 1]
                ends = _split(batch.rows, first, end, last.shifts, plane // _PLANES_PER_PASS * (samples + 1), rows)
            start, stop = field * _ROOM, ends >> field * _FIELD & 0xFFFF
            for padding in range(STRIDE):
                rows[stop + padding] = samples * ROW_BYTES
            tallies.sizes[run * tallies.most_planes + plane] = (stop - start) * entries.pairs[0]
            for matrix in range(shuffles.matrix_count):
                to = run * tallies.run_bytes + plane * tallies.plane_bytes + matrix * TALLY_BYTES
                tally(shuffles.matrices, matrix * (samples + 1) * ROW_BYTES, rows, start, stop, tallies.counts, to)
            field = field + 1 if field + 1 < _PLANES_PER_PASS else 0


@step
def _sum_prefix_cells(shuffles: Shuffles, batch: Batch, tallies: StatusTallies, sheets: Sheets, slot: int) -> None:
    """From the tallies of whole runs, write a prefix's `totals`. The sheets serve as scratch space."""
    keep_loops_rolled()
    pairs, lanes, cells = sheets.pairs, width(sheets.pairs), batch.cell_count[slot]
    for lane in range(0, shuffles.replicates, lanes):
        at = (lane & -COLUMNS) * tallies.digits + (lane & COLUMNS - 1)
        for group in range(sheets.groups):
            called, sheet = splat(pairs, shuffles.group_totals[group]), group * sheets.size
            for cell in range(cells):
                total = sum_runs(tallies, batch, slot, slot * batch.keys + cell * sheets.groups + group, 0, at)
                called -= total if cell == UNCALLED else splat(pairs, 0)
                store(pairs, sheet + cell * lanes, total if cell > LARGEST else called)
        to = (slot * tallies.lanes * (batch.most_cells - 1) + lane * (cells - 1)) * sheets.sets
        for cell in range(LARGEST, cells):
            sum_sets(sheets, cell * lanes, tallies.totals, to + (cell - LARGEST) * lanes, (cells - 1) * lanes)


@Kernel
def _scan(
    calls: Calls,
    entries: Entries,
    shuffles: Shuffles,
    batch: Batch,
    tallies: StatusTallies,
    last: LastFactor,
    sheets: Sheets,
    sieve: Sieve,
    survivors: Survivors,
    budget: int,
) -> int:
    """Scan until the cursor's end, `budget` models or enough survivors. Return the models scanned."""
    keep_loops_rolled()
    cursor, lanes, scanned = batch.cursor, width(sheets.pairs), 0
    while cursor[SLOTS] or cursor[RANK] < cursor[STOP]:
        if not cursor[SLOTS]:
            next_batch(calls, entries, batch)
            for sample in range(calls.samples + 1):  # One plane, for whole runs.
                last.shifts[sample] = 0 if sample < calls.samples else _UNCOUNTED
            for slot in range(1, cursor[SLOTS]):
                _tally_runs(calls.samples, entries, shuffles, batch, tallies, last, slot, np.intp(1))
                _sum_prefix_cells(shuffles, batch, tallies, sheets, slot)
        for factor in range(cursor[TILE], calls.factors):
            slot, counted, has_margins = cursor[SLOT], last.counted[factor], False
            planes = count_bits(counted)
            levels = planes + 1 - (counted >> calls.levels[factor])
            while slot < cursor[SLOTS]:
                if not batch.first_suffix[slot] <= factor < batch.stop_suffix[slot]:
                    slot += 1
                    continue
                if scanned >= budget or survivors.size[0] >= survivors.enough:
                    cursor[TILE], cursor[SLOT] = factor, slot
                    return scanned
                if not has_margins:
                    decode(calls, factor, last.codes)
                    _assign_planes(calls.samples, last, counted)
                turn = slot if has_margins else EVERYONE
                _tally_runs(calls.samples, entries, shuffles, batch, tallies, last, turn, planes)
                cells, has_uncalled = batch.cell_count[turn], batch.first_run[turn * batch.keys + entries.groups] > 0
                rank = batch.first_rank[slot] + factor - batch.first_suffix[slot]
                for lane in range(0, shuffles.replicates, lanes):
                    at, margins = (lane & -COLUMNS) * tallies.digits + (lane & COLUMNS - 1), lane * sheets.sets * planes
                    in_use = lane_bits(0, shuffles.replicates - lane)
                    place = Place(turn, cells, has_uncalled, levels, planes, at, margins, lane, rank, 0, in_use)
                    sift(tallies, batch, sheets, sieve, survivors, place)
                scanned, slot, has_margins = scanned + has_margins, slot + has_margins, True
            cursor[SLOT] = 1
        cursor[SLOTS] = 0
    return scanned
