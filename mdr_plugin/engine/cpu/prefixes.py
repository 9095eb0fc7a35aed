"""Walks through the models in batches of prefixes, and sorts the samples by each prefix's cell.

An *entry* is a sample in a *strand*: a share of one group whose entries all add the same pair to their cell.
A *run* is up to `LONGEST_RUN` entries of one cell and strand. A prefix's cells are numbered afresh: `UNCALLED`,
then `LARGEST`, which has no runs because subtraction gives it, then the others that are not empty.

Say that six samples have the prefix's calls 0, 1, 0, missing, 2 and 0, and share a strand. Then `UNCALLED` has the run
[3], `LARGEST` is the call 0, and cells 2 and 3 have the runs [1] and [4]. Only those three rows are ever added up.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.engine.cpu.bit_rows import LONGEST_RUN
from mdr_plugin.engine.cpu.calls import KernelCalls, assign_cells
from mdr_plugin.engine.cpu.compiler import Pointer, inline, scratch, step
from mdr_plugin.engine.cpu.lanes import LOOK_AHEAD, ROW_BYTES, STRIDE, keep_loops_rolled
from mdr_plugin.engine.factors import Factors

UNCALLED, LARGEST = 0, 1
EVERYONE = 0
"""The slot of a batch whose `UNCALLED` cell has all the samples, to count a suffix by itself."""

# The fields of a cursor, which lets a scan return early and go on where it was.
RANK = 0
STOP = 1
"""The models from `RANK` to `STOP` are in no batch yet."""
SLOTS = 2
"""How many of the batch's slots are filled; 0 once it is scanned."""
TILE = 3
SLOT = 4
"""The first tile (or last factor) and slot of the batch that are still to be scanned."""
MODEL = 5
"""From here on, the factors of the model at `RANK`."""


class Entries(NamedTuple):
    size: int
    samples: Pointer
    strands: Pointer
    groups: int
    strands_per_group: int
    pairs: Pointer
    """What an entry adds, by its strand within the group."""


class Batch(NamedTuple):
    """The prefixes at hand, each in a slot, and space to sort them in."""

    order: int
    suffix_size: int
    slots: int
    cursor: Pointer
    first_suffix: Pointer
    stop_suffix: Pointer
    """A slot's models have the suffixes of these ranks, as a range."""
    first_rank: Pointer
    most_cells: int
    cell_count: Pointer
    groups: int
    keys: int
    first_run: Pointer
    totals: Pointer
    """Both are by slot, cell and group, with `keys` items in a slot. A key's runs end where the next one's begin."""
    runs: int
    run_start: Pointer
    run_pair: Pointer
    """Both are by slot and run, with `runs` items in a slot."""
    room: int
    rows: Pointer
    """Offsets of the entries' rows of bits, with `room` items in a slot."""
    codes: Pointer
    cells: Pointer
    bins: Pointer
    offsets: Pointer


def entries_of(members: NDArray[np.bool_], pairs: NDArray[np.integer], groups: NDArray[np.int64]) -> Entries:
    """Make entries of `members`, which is strands of a group by samples."""
    samples, strands = (index.astype(np.int32) for index in np.nonzero(members.T))
    strands += (groups[samples] * len(pairs)).astype(np.int32)
    return Entries(
        size=len(samples),
        samples=Pointer(samples),
        strands=Pointer(strands),
        groups=int(groups.max()) + 1,
        strands_per_group=len(pairs),
        pairs=Pointer(pairs),
    )


def prefix_cells(factors: Factors, size: int) -> int:
    """Return the most cells that a prefix can have, `UNCALLED` included."""
    return 1 + min(factors.most_cells(size), factors.samples)


def new_batch(factors: Factors, entries: Entries, *, order: int, suffix_size: int, most_prefixes: int) -> Batch:
    strands, cells = entries.groups * entries.strands_per_group, prefix_cells(factors, order - suffix_size)
    runs = min(entries.size, cells * strands) + entries.size // LONGEST_RUN + 1
    room, keys = entries.size + STRIDE * runs, (cells + 1) * entries.groups
    slots = 1 + min(most_prefixes, max(4, 2**22 // room))
    return Batch(
        order=order,
        suffix_size=suffix_size,
        slots=slots,
        cursor=scratch(MODEL + order, np.int64),
        first_suffix=scratch(slots, np.int64),
        stop_suffix=scratch(slots, np.int64),
        first_rank=scratch(slots, np.int64),
        most_cells=cells,
        cell_count=scratch(slots, np.int64),
        groups=entries.groups,
        keys=keys,
        first_run=scratch(slots * keys, np.int64),
        totals=scratch(slots * keys, entries.pairs.array.dtype),
        runs=runs,
        run_start=scratch(slots * runs, np.int64),
        run_pair=scratch(slots * runs, entries.pairs.array.dtype),
        room=room,
        rows=scratch(slots * room + LOOK_AHEAD, np.int32),
        codes=scratch(factors.samples + 4, np.uint8),
        cells=scratch(factors.samples, np.int32),
        bins=scratch(entries.size, np.uint32),
        offsets=scratch((1 + factors.most_cells(order - suffix_size)) * strands, np.int32),
    )


@inline
def run_count(batch: Batch, slot: int) -> int:
    return batch.first_run[slot * batch.keys + batch.cell_count[slot] * batch.groups]


@inline
def has_uncalled(batch: Batch, slot: int) -> bool:
    return batch.first_run[slot * batch.keys + LARGEST * batch.groups] > 0


@inline
def is_wanted(batch: Batch, slot: int, first: int, stop: int) -> bool:
    """Say whether a slot has models left among these suffixes. EVERYONE is wanted if any other slot is."""
    keep_loops_rolled()
    last = batch.cursor[SLOTS] - 1 if slot == EVERYONE else slot
    for other in range(max(slot, batch.cursor[SLOT]), last + 1):
        if batch.first_suffix[other] < stop and first < batch.stop_suffix[other]:
            return True
    return False


@step
def next_batch(calls: KernelCalls, entries: Entries, batch: Batch) -> None:
    """Fill the slots with the prefixes from the cursor's model on, and move the cursor past them."""
    keep_loops_rolled()
    cursor, suffix = batch.cursor, MODEL + batch.order - batch.suffix_size
    slot = EVERYONE if batch.cell_count[EVERYONE] == 0 else EVERYONE + 1
    while slot < batch.slots and cursor[RANK] < cursor[STOP]:
        # EVERYONE has the empty prefix, and is sorted only once.
        end = MODEL if slot == EVERYONE else suffix
        last_cell = assign_cells(calls, cursor, start=np.intp(MODEL), stop=end, codes=batch.codes, cells=batch.cells)
        _sort_entries(calls.samples, entries, batch, slot, last_cell)
        if slot != EVERYONE:
            _take_suffixes(calls.factors, batch, slot)
            _next_prefix(calls.factors, batch)
        slot += 1
    cursor[SLOTS], cursor[TILE], cursor[SLOT] = slot, 0, EVERYONE + 1


@inline
def _take_suffixes(factors: int, batch: Batch, slot: int) -> None:
    """Give the slot the models that share the cursor's prefix, as far as the cursor's stop."""
    cursor, suffix = batch.cursor, MODEL + batch.order - batch.suffix_size
    first, stop = cursor[suffix], factors
    if batch.suffix_size == 2:
        # The rank of a pair among all pairs.
        first = first * (2 * factors - first - 3) // 2 + cursor[suffix + 1] - 1
        stop = factors * (factors - 1) // 2
    batch.first_rank[slot], batch.first_suffix[slot] = cursor[RANK], first
    batch.stop_suffix[slot] = min(stop, first + cursor[STOP] - cursor[RANK])
    cursor[RANK] += batch.stop_suffix[slot] - first


@inline
def _next_prefix(factors: int, batch: Batch) -> None:
    """Move the cursor to the first model of the next prefix: of 5 factors, from (0, 3, 4) to (1, 2, 3)."""
    keep_loops_rolled()
    cursor, end = batch.cursor, MODEL + batch.order
    position = end - batch.suffix_size - 1
    while position >= MODEL and cursor[position] == factors - (end - position):
        position -= 1
    if position >= MODEL:
        cursor[position] += 1
        for later in range(position + 1, end):
            cursor[later] = cursor[later - 1] + 1


@step
def _sort_entries(samples: int, entries: Entries, batch: Batch, slot: int, last_cell: int) -> None:
    """Counting sort: `offsets` holds each cell and strand's size, then where its next entry goes."""
    keep_loops_rolled()
    offsets, rows = batch.offsets, batch.rows
    strands = entries.groups * entries.strands_per_group
    for index in range((last_cell + 1) * strands):
        offsets[index] = 0
    _count_entries(entries, batch.cells, strands, batch.bins, offsets)
    largest, largest_size = 1, 0
    for cell in range(1, last_cell + 1):
        size = 0
        for strand in range(strands):
            size += offsets[cell * strands + strand]
        if size > largest_size:
            largest, largest_size = cell, size

    # The cell that gets no runs changes numbers with cell 1. EVERYONE's samples must all be counted.
    uncounted = UNCALLED if slot == EVERYONE else largest
    key, run, offset, spare = slot * batch.keys, 0, slot * batch.room, (slot + 1) * batch.room
    for turn in range(last_cell + 1):
        cell = turn
        if turn == LARGEST:
            cell = uncounted
        elif turn == uncounted:
            cell = LARGEST
        index, first_run = cell * strands, run
        for _ in range(entries.groups):
            batch.first_run[key], batch.totals[key] = run, 0
            for strand in range(entries.strands_per_group):
                size = offsets[index]
                batch.totals[key] += size * entries.pairs[strand]
                if turn == LARGEST:
                    # Placing these out of the way is quicker than testing for them.
                    spare -= size
                    offsets[index] = spare
                elif size:
                    # Runs are padded to whole strides with the row of zeros.
                    offsets[index], end = offset, offset + (size + STRIDE - 1 & -STRIDE)
                    for padding in range(STRIDE):
                        rows[end - STRIDE + padding] = samples * ROW_BYTES
                    while offset < end:
                        batch.run_start[slot * batch.runs + run] = offset
                        batch.run_pair[slot * batch.runs + run] = entries.pairs[strand]
                        run, offset = run + 1, min(end, offset + LONGEST_RUN)
                index += 1
            key += 1
        if turn > LARGEST and run == first_run:
            key -= entries.groups  # An empty cell gets no number.
    batch.first_run[key], batch.run_start[slot * batch.runs + run] = run, offset
    batch.cell_count[slot] = (key - slot * batch.keys) // entries.groups
    _deal_entries(entries, batch.bins, offsets, rows)


@step
def _count_entries(entries: Entries, cells: Pointer, strands: int, bins: Pointer, offsets: Pointer) -> None:
    for entry in range(entries.size):
        bins[entry] = index = cells[entries.samples[entry]] * strands + entries.strands[entry]
        offsets[index] += 1


@step
def _deal_entries(entries: Entries, bins: Pointer, offsets: Pointer, rows: Pointer) -> None:
    for entry in range(entries.size):
        index, row = bins[entry], entries.samples[entry] * ROW_BYTES
        offset = offsets[index]
        offsets[index], rows[offset] = offset + 1, row
