"""Walks through the models in batches of prefixes, and sorts the samples by each prefix's cell.

An *entry* is a sample in a *strand*: a share of one group whose entries all add the same pair to their cell.
A *run* is up to `LONGEST_RUN` entries of one cell and strand. A prefix's cells are numbered afresh: `UNCALLED`,
then `LARGEST`, which has no runs because subtraction gives it, then the others that are not empty.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.engine.cpu.bit_rows import LONGEST_RUN
from mdr_plugin.engine.cpu.calls import Calls, assign_cells
from mdr_plugin.engine.cpu.compiler import Pointer, scratch, step
from mdr_plugin.engine.cpu.lanes import LOOK_AHEAD, ROW_BYTES, STRIDE, keep_loops_rolled

UNCALLED, LARGEST = 0, 1
EVERYONE = 0
"""The slot of a batch whose `UNCALLED` cell has all the samples, to count a suffix by itself."""

# The fields of a cursor, which lets a scan return early and go on where it was.
RANK, STOP, SLOTS, TILE, SLOT, MODEL = range(6)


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
    places: Pointer


def entries_of(members: NDArray[np.bool_], pairs: NDArray[np.integer], groups: NDArray[np.int64]) -> Entries:
    """Make entries of `members`, which is strands of a group by samples."""
    samples, strands = (index.astype(np.int32) for index in np.nonzero(members.T))
    strands += (groups[samples] * len(pairs)).astype(np.int32)
    return Entries(len(samples), Pointer(samples), Pointer(strands), int(groups.max()) + 1, len(pairs), Pointer(pairs))


def prefix_cells(calls: Calls, size: int) -> int:
    """Return the most cells that a prefix can have, `UNCALLED` included."""
    return 1 + min(calls.most_cells(size), calls.samples)


def new_batch(calls: Calls, entries: Entries, order: int, suffix_size: int, most_prefixes: int) -> Batch:
    strands, cells = entries.groups * entries.strands_per_group, prefix_cells(calls, order - suffix_size)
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
        keys=keys,
        first_run=scratch(slots * keys, np.int64),
        totals=scratch(slots * keys, entries.pairs.array.dtype),
        runs=runs,
        run_start=scratch(slots * runs, np.int64),
        run_pair=scratch(slots * runs, entries.pairs.array.dtype),
        room=room,
        rows=scratch(slots * room + LOOK_AHEAD, np.int32),
        codes=scratch(calls.samples + 4, np.uint8),
        cells=scratch(calls.samples, np.int32),
        bins=scratch(entries.size, np.uint32),
        places=scratch((1 + calls.most_cells(order - suffix_size)) * strands, np.int32),
    )


@step
def next_batch(calls: Calls, entries: Entries, batch: Batch) -> None:
    """Fill the slots with the prefixes from the cursor's model on, and move the cursor past them."""
    keep_loops_rolled()
    cursor, factors, end = batch.cursor, calls.factors, MODEL + batch.order
    suffix = end - batch.suffix_size
    slot = 0 if batch.cell_count[EVERYONE] == 0 else 1
    while slot < batch.slots and cursor[RANK] < cursor[STOP]:
        cells = assign_cells(calls, cursor, np.intp(MODEL), suffix if slot else MODEL, batch.codes, batch.cells)
        _sort_entries(calls.samples, entries, batch, slot, cells)
        if slot != EVERYONE:
            first, stop = cursor[suffix], factors
            if batch.suffix_size == 2:
                first = first * (2 * factors - first - 3) // 2 + cursor[suffix + 1] - 1
                stop = factors * (factors - 1) // 2
            batch.first_rank[slot], batch.first_suffix[slot] = cursor[RANK], first
            batch.stop_suffix[slot] = min(stop, first + cursor[STOP] - cursor[RANK])
            cursor[RANK] += batch.stop_suffix[slot] - first
            position = suffix - 1
            while position >= MODEL and cursor[position] == factors - (end - position):
                position -= 1
            if position >= MODEL:
                cursor[position] += 1
                for later in range(position + 1, end):
                    cursor[later] = cursor[later - 1] + 1
        slot += 1
    cursor[SLOTS], cursor[TILE], cursor[SLOT] = slot, 0, 1


@step
def _sort_entries(samples: int, entries: Entries, batch: Batch, slot: int, last_cell: int) -> None:
    """Counting sort: `places` holds each cell and strand's size, then where its next entry goes."""
    keep_loops_rolled()
    places, rows = batch.places, batch.rows
    strands = entries.groups * entries.strands_per_group
    for index in range((last_cell + 1) * strands):
        places[index] = 0
    _count_entries(entries, batch.cells, strands, batch.bins, places)
    largest, largest_size = 1, 0
    for cell in range(1, last_cell + 1):
        size = 0
        for strand in range(strands):
            size += places[cell * strands + strand]
        if size > largest_size:
            largest, largest_size = cell, size

    key, run, place, spare = slot * batch.keys, 0, slot * batch.room, (slot + 1) * batch.room
    for turn in range(last_cell + 1):
        # Cell 1 changes places with the largest; for EVERYONE, with the uncalled.
        other = largest if slot != EVERYONE else UNCALLED
        index = (other if turn == LARGEST else LARGEST if turn == other else turn) * strands
        first_run = run
        for _ in range(entries.groups):
            batch.first_run[key], batch.totals[key] = run, 0
            for strand in range(entries.strands_per_group):
                size = places[index]
                batch.totals[key] += size * entries.pairs[strand]
                if turn == LARGEST:
                    spare -= size
                    places[index] = spare
                elif size:
                    places[index], end = place, place + (size + STRIDE - 1 & -STRIDE)
                    for padding in range(STRIDE):
                        rows[end - STRIDE + padding] = samples * ROW_BYTES
                    while place < end:
                        batch.run_start[slot * batch.runs + run] = place
                        batch.run_pair[slot * batch.runs + run] = entries.pairs[strand]
                        run, place = run + 1, min(end, place + LONGEST_RUN)
                index += 1
            key += 1
        if turn > LARGEST and run == first_run:
            key -= entries.groups
    batch.first_run[key], batch.run_start[slot * batch.runs + run] = run, place
    batch.cell_count[slot] = (key - slot * batch.keys) // entries.groups
    _place_entries(entries, batch.bins, places, rows)


@step
def _count_entries(entries: Entries, cells: Pointer, strands: int, bins: Pointer, places: Pointer) -> None:
    for entry in range(entries.size):
        bins[entry] = index = cells[entries.samples[entry]] * strands + entries.strands[entry]
        places[index] += 1


@step
def _place_entries(entries: Entries, bins: Pointer, places: Pointer, rows: Pointer) -> None:
    for entry in range(entries.size):
        index, row = bins[entry], entries.samples[entry] * ROW_BYTES
        place = places[index]
        places[index], rows[place] = place + 1, row
