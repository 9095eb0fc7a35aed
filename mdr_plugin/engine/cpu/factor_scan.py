"""The scan for one response, with suffixes in the lanes."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from math import comb
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.dataset import MISSING
from mdr_plugin.engine.cpu import bit_rows
from mdr_plugin.engine.cpu.bit_rows import COLUMNS, SLICES, TALLY_BYTES, first_tally, tally
from mdr_plugin.engine.cpu.calls import KernelCalls
from mdr_plugin.engine.cpu.compiler import Kernel, Pointer, scratch, step, vector_scratch
from mdr_plugin.engine.cpu.lanes import ROW_BYTES, keep_loops_rolled, lane_bits, width
from mdr_plugin.engine.cpu.layout import Layout, Worker, has_digit
from mdr_plugin.engine.cpu.ledgers import FactorTallies, Ledgers, Place
from mdr_plugin.engine.cpu.prefixes import (
    EVERYONE,
    LARGEST,
    RANK,
    SLOT,
    SLOTS,
    STOP,
    TILE,
    Batch,
    Entries,
    entries_of,
    has_uncalled,
    is_wanted,
    new_batch,
    next_batch,
    run_count,
)
from mdr_plugin.engine.cpu.sifting import Sieve, Survivors, sift
from mdr_plugin.engine.factors import Factors
from mdr_plugin.engine.ranks import models_at

_TILE_COLUMNS = 1024
_PREFIXES = 64
_TWO_FACTOR_BYTES = 2**27


class Tiles(NamedTuple):
    """Stretches of suffixes with equally many levels, small enough to stay in cache for a batch of prefixes."""

    size: int
    first_suffix: Pointer
    levels: Pointer
    planes: Pointer
    first_matrix: Pointer
    matrices: Pointer


def suffix_size(factors: Factors, order: int) -> int:
    """High orders mean few factors, too few to fill the lanes; then pairs of factors do, if they fit in memory."""
    two_fit = comb(factors.count, 2) * factors.samples <= _TWO_FACTOR_BYTES and factors.most_cells(1) == 3
    return 2 if order >= 4 and two_fit else 1


class FactorScan:
    replicates = 1
    models_per_step = _TILE_COLUMNS // 2

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        members = np.array([has_digit(layout.question.weights, digit) for digit in layout.question.digits])
        self._entries = entries_of(members, layout.digit_pairs, layout.question.counted_groups)
        self._tiles: dict[int, Tiles] = {}

    def workers(self, order: int) -> Callable[[], Worker]:
        size = suffix_size(self.layout.question.factors, order)
        if size not in self._tiles:
            self._tiles = {size: _tiles_of(self.layout, size)}
        return partial(self._new_worker, order, size, self._tiles[size])

    def _new_worker(self, order: int, size: int, tiles: Tiles) -> Worker:
        layout, calls, entries = self.layout, self.layout.calls, self._entries
        batch = new_batch(layout.question.factors, entries, order=order, suffix_size=size, most_prefixes=_PREFIXES)
        run_bytes = int(np.diff(tiles.first_matrix.array).max()) * TALLY_BYTES
        ledgers = layout.new_ledgers(order - size, int(tiles.planes.array.max()), run_bytes)
        totals = scratch(batch.slots * batch.most_cells * ledgers.sets, layout.pair_type)
        tallies = FactorTallies(vector_scratch(batch.runs * run_bytes, np.uint8), run_bytes, totals)
        return Worker(batch.cursor, _scan.bound(calls, entries, tiles, batch, tallies, ledgers))


def _tiles_of(layout: Layout, size: int) -> Tiles:
    calls = layout.calls
    suffixes = models_at(np.arange(comb(calls.factors, size)), calls.factors, size)
    levels, missing = calls.levels.array[suffixes].prod(1), layout.question.factors.missing[suffixes].any(1)
    firsts: list[int] = []
    for start, stop in pairwise([0, *(np.flatnonzero(np.diff(levels)) + 1), len(suffixes)]):
        firsts += range(start, stop, _TILE_COLUMNS // (levels[start] - 1) & -COLUMNS)
    edges = np.array([*firsts, len(suffixes)])
    planes = levels[firsts] - 1 + np.logical_or.reduceat(missing, firsts)
    first_matrix = np.cumsum([0, *map(bit_rows.matrices_for, -(-np.diff(edges) // COLUMNS) * planes)])
    matrices = bit_rows.empty_matrices(first_matrix[-1], calls.samples)
    for tile, (start, stop) in enumerate(pairwise(edges)):
        slices = _slices(layout.question.factors, suffixes[start:stop], int(levels[start]), planes[tile])
        bit_rows.fill(matrices[first_matrix[tile] : first_matrix[tile + 1]], slices)
    return Tiles(
        size=len(firsts),
        first_suffix=Pointer(edges),
        levels=Pointer(levels[firsts]),
        planes=Pointer(planes),
        first_matrix=Pointer(first_matrix),
        matrices=Pointer(matrices),
    )


def _slices(factors: Factors, suffixes: NDArray[np.int64], levels: int, planes: int) -> Iterator[NDArray[np.bool_]]:
    for start in range(0, len(suffixes), COLUMNS):
        codes, *second = (factors.unpacked(column) for column in suffixes[start : start + COLUMNS].T)
        if second:
            codes = np.where((codes | second[0]) == MISSING, MISSING, codes * 3 + second[0])
        for level in range(1, planes + 1):
            yield codes == (level if level < levels else MISSING)


@step
def _sum_prefix_cells(batch: Batch, ledgers: Ledgers, totals: Pointer) -> None:
    keep_loops_rolled()
    for slot in range(1, batch.cursor[SLOTS]):
        cells = batch.cell_count[slot]
        for training_set in range(ledgers.sets):
            to, called = slot * (batch.most_cells - 1) * ledgers.sets + training_set * (cells - 1) - LARGEST, 0
            for cell in range(LARGEST, cells):
                total = 0
                for member in range(ledgers.first_member[training_set], ledgers.first_member[training_set + 1]):
                    total += batch.totals[slot * batch.keys + cell * ledgers.groups + ledgers.members[member]]
                totals[to + cell], called = total, called + total
            totals[to + LARGEST] = called


@step
def _tally_runs(
    samples: int,
    tiles: Tiles,
    batch: Batch,
    tallies: FactorTallies,
    tile: int,
    slot: int,
    start: int,
    stop: int,
) -> None:
    """Add up a prefix's runs in the matrices that hold the tile's suffixes from `start` to `stop`."""
    keep_loops_rolled()
    planes, starts = tiles.planes[tile], slot * batch.runs
    last_slice = (stop + COLUMNS - 1) // COLUMNS * planes - 1
    for matrix in range(start // COLUMNS * planes // SLICES, last_slice // SLICES + 1):
        offset = (tiles.first_matrix[tile] + matrix) * (samples + 1) * ROW_BYTES
        for run in range(run_count(batch, slot)):
            rows_from, rows_to = batch.run_start[starts + run], batch.run_start[starts + run + 1]
            to = run * tallies.run_bytes + matrix * TALLY_BYTES
            tally(tiles.matrices, offset, batch.rows, start=rows_from, stop=rows_to, tallies=tallies.counts, at=to)


@Kernel
def _scan(
    calls: KernelCalls,
    entries: Entries,
    tiles: Tiles,
    batch: Batch,
    tallies: FactorTallies,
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
            _sum_prefix_cells(batch, ledgers, tallies.totals)
        for tile in range(cursor[TILE], tiles.size):
            first, end, planes = tiles.first_suffix[tile], tiles.first_suffix[tile + 1], tiles.planes[tile]
            # EVERYONE comes first, and leaves the tile's margins for the other slots.
            for slot in range(cursor[SLOTS]):
                if not is_wanted(batch, slot, first, end):
                    continue
                start, stop = 0, end - first
                if slot != EVERYONE:
                    if scanned >= budget or survivors.size[0] >= survivors.enough:
                        cursor[TILE], cursor[SLOT] = tile, slot
                        return scanned
                    start, stop = max(0, batch.first_suffix[slot] - first), min(end, batch.stop_suffix[slot]) - first
                    scanned += stop - start
                _tally_runs(calls.samples, tiles, batch, tallies, tile=tile, slot=slot, start=start, stop=stop)
                cells, uncalled, levels = batch.cell_count[slot], has_uncalled(batch, slot), tiles.levels[tile]
                first_rank = batch.first_rank[slot] + first - batch.first_suffix[slot]
                for lane in range(start & -lanes, stop, lanes):
                    place = Place(
                        slot=slot,
                        cells=cells,
                        has_uncalled=uncalled,
                        levels=levels,
                        planes=planes,
                        tallies=first_tally(lane, planes),
                        margins=lane * ledgers.sets * planes,
                        replicate=0,
                        rank=first_rank + lane,
                        rank_step=1,
                        in_use=lane_bits(start - lane, stop - lane),
                    )
                    sift(tallies, batch, ledgers, sieve, survivors, place)
            cursor[SLOT] = EVERYONE + 1
        cursor[SLOTS] = 0
    return scanned
