"""Labels the cells of every training set in vector lanes, and keeps the few tables that pass the sieve."""

from typing import Any, NamedTuple

import numpy as np

from mdr_plugin.engine.cpu.compiler import Pointer, Vector, inline, step
from mdr_plugin.engine.cpu.lanes import (
    add_if_high,
    dot,
    floats,
    halves,
    keep_loops_rolled,
    load,
    load_difference,
    lowest_bit,
    normal,
    reaches,
    splat,
    store,
    width,
)
from mdr_plugin.engine.cpu.ledgers import SUMS, Ledgers, Place, fill_cell, prefix_total
from mdr_plugin.engine.cpu.prefixes import EVERYONE, LARGEST, UNCALLED, Batch


class Sieve(NamedTuple):
    """A table survives if chi-square >= `base + slope * high * low`, in its numbers at high and low risk."""

    threshold: int
    """The pair at which a cell is tied, or 0 to use each table's own totals."""
    tie: int
    """A cell is high if its excess of cases is above this: -1 or 0."""
    lanes: int
    base: Pointer
    """By training set and lane; the other two are by training set."""
    slope: Pointer
    bar: Pointer
    """A trace above 0 stops the tables with one label, whose chi-square is 0 over 0."""


class Survivors(NamedTuple):
    enough: int
    size: Pointer
    ranks: Pointer
    boards: Pointer
    """The training set times the sieve's lanes, plus the replicate."""
    high: Pointer
    classified: Pointer


@inline
def sift(tallies: Any, batch: Batch, ledgers: Ledgers, sieve: Sieve, survivors: Survivors, place: Place) -> None:
    """Count and label the place's cells. For `EVERYONE`, only write the margins that the other slots need."""
    keep_loops_rolled()
    lanes, is_variant = width(ledgers.pairs), place.levels == 3
    for cell in range(place.cells):
        if cell > LARGEST or (cell == UNCALLED and place.has_uncalled):
            fill_cell(tallies, batch, ledgers, place, cell=cell, to=cell * place.planes * lanes if is_variant else 0)
        if place.slot == EVERYONE:
            return
        # With many levels the ledgers would outgrow the cache, so each cell is labelled as soon as it is counted.
        if not is_variant and cell == UNCALLED:
            _start_sums(tallies, batch, ledgers, place)
        elif not is_variant and cell > LARGEST:
            _label_cell(tallies, batch, ledgers, sieve, place, cell)

    tie = splat(ledgers.pairs, sieve.tie)
    for training_set in range(ledgers.sets):
        sums = training_set * (SUMS + place.planes) * lanes
        if is_variant:
            classified = _classified(tallies, batch, ledgers, place, training_set)
        else:
            classified = load(ledgers.running, sums)
        balance = normal(classified)
        boundary = normal(splat(ledgers.pairs, sieve.threshold)) if sieve.threshold else balance
        if is_variant:
            high, rest = _label_variant(tallies, batch, ledgers, place, training_set, classified, boundary, tie)
        else:
            high, rest = load(ledgers.running, sums + lanes), load(ledgers.running, sums + 2 * lanes)
            for plane in range(place.levels - 1):
                pair = load(ledgers.running, sums + (SUMS + plane) * lanes)
                high, rest = add_if_high(high, pair, boundary, tie), rest - pair
        high = add_if_high(high, rest, boundary, tie)

        hits = place.in_use & _passing(high, classified, balance, sieve, training_set, place.replicate)
        if hits:
            store(survivors.high, survivors.size[0], high)
            store(survivors.classified, survivors.size[0], classified)
            board = training_set * sieve.lanes + place.replicate
            _keep(survivors, hits, rank=place.rank, rank_step=place.rank_step, board=board)


@inline
def _classified(tallies: Any, batch: Batch, ledgers: Ledgers, place: Place, training_set: int) -> Vector:
    """Return the samples of a training set that are called at every factor."""
    called = prefix_total(tallies, batch, ledgers.sets, place, training_set * (place.cells - 1))
    if place.planes < place.levels:
        return called
    return called - _margin(ledgers, place, training_set, place.planes - 1)


@inline
def _margin(ledgers: Ledgers, place: Place, training_set: int, plane: int) -> Vector:
    """Return a plane of the suffix, among the samples that are called at the prefix."""
    lanes = width(ledgers.pairs)
    margin = load(ledgers.margins, place.margins + (training_set * place.planes + plane) * lanes)
    if not place.has_uncalled:
        return margin
    plus, minus = ledgers.minuends[training_set], ledgers.subtrahends[training_set]
    return margin - load_difference(ledgers.pairs, plus, minus, plane * lanes)


@inline
def _label_variant(
    tallies: Any,
    batch: Batch,
    ledgers: Ledgers,
    place: Place,
    training_set: int,
    classified: Vector,
    boundary: Vector,
    tie: Vector,
) -> tuple[Vector, Vector]:
    """Return the high cells' sum and the one cell left unlabelled, for a suffix of three levels.

    Only two planes were counted. In each of the prefix's cells the third level is its total less those two, and
    the largest cell is the suffix's margins less all the other cells.
    """
    keep_loops_rolled()
    pairs, lanes, totals = ledgers.pairs, width(ledgers.pairs), training_set * (place.cells - 1) - LARGEST
    plus, minus = ledgers.minuends[training_set], ledgers.subtrahends[training_set]
    first, second = _margin(ledgers, place, training_set, np.intp(0)), _margin(ledgers, place, training_set, np.intp(1))
    high, rest = splat(pairs, 0), classified
    for cell in range(LARGEST + 1, place.cells):
        item, others = cell * place.planes * lanes, prefix_total(tallies, batch, ledgers.sets, place, totals + cell)
        if place.planes == 3:
            others -= load_difference(pairs, plus, minus, item + 2 * lanes)
        rest -= others
        pair = load_difference(pairs, plus, minus, item)
        high, first, others = add_if_high(high, pair, boundary, tie), first - pair, others - pair
        pair = load_difference(pairs, plus, minus, item + lanes)
        high, second = add_if_high(high, pair, boundary, tie), second - pair
        high = add_if_high(high, others - pair, boundary, tie)
    return add_if_high(add_if_high(high, first, boundary, tie), second, boundary, tie), rest - first - second


@inline
def _start_sums(tallies: Any, batch: Batch, ledgers: Ledgers, place: Place) -> None:
    """A set's sums are the classified, the high, the rest not yet labelled, and that rest in each plane."""
    keep_loops_rolled()
    lanes = width(ledgers.pairs)
    for training_set in range(ledgers.sets):
        sums = training_set * (SUMS + place.planes) * lanes
        classified = _classified(tallies, batch, ledgers, place, training_set)
        store(ledgers.running, sums, classified)
        store(ledgers.running, sums + lanes, splat(ledgers.running, 0))
        store(ledgers.running, sums + 2 * lanes, classified)
        for plane in range(place.levels - 1):
            store(ledgers.running, sums + (SUMS + plane) * lanes, _margin(ledgers, place, training_set, plane))


@inline
def _label_cell(tallies: Any, batch: Batch, ledgers: Ledgers, sieve: Sieve, place: Place, cell: int) -> None:
    keep_loops_rolled()
    pairs, running, lanes, tie = ledgers.pairs, ledgers.running, width(ledgers.pairs), splat(ledgers.pairs, sieve.tie)
    for training_set in range(ledgers.sets):
        sums, end = training_set * (SUMS + place.planes) * lanes, (place.levels - 1) * lanes
        plus, minus = ledgers.minuends[training_set], ledgers.subtrahends[training_set]
        boundary = normal(splat(pairs, sieve.threshold) if sieve.threshold else load(running, sums))
        others = prefix_total(tallies, batch, ledgers.sets, place, training_set * (place.cells - 1) + cell - LARGEST)
        if place.planes == place.levels:
            others -= load_difference(pairs, plus, minus, end)
        store(running, sums + 2 * lanes, load(running, sums + 2 * lanes) - others)
        high = load(running, sums + lanes)
        for item in range(0, end, lanes):
            pair, rest = load_difference(pairs, plus, minus, item), sums + SUMS * lanes + item
            high, others = add_if_high(high, pair, boundary, tie), others - pair
            store(running, rest, load(running, rest) - pair)
        store(running, sums + lanes, add_if_high(high, others, boundary, tie))


@inline
def _passing(high: Vector, classified: Vector, balance: Vector, sieve: Sieve, training_set: int, replicate: int) -> int:
    """Return a bit for each lane whose chi-square reaches the sieve's line. Both sides are cleared of fractions."""
    excess = floats(dot(high, balance))
    cases, everyone = halves(classified)
    at_risk = halves(high)[1]
    split = at_risk * (everyone - at_risk)
    slope, bar = splat(sieve.slope, sieve.slope[training_set]), splat(sieve.bar, sieve.bar[training_set])
    line = load(sieve.base, training_set * sieve.lanes + replicate) + slope * split
    return reaches(excess * excess * everyone, cases * (everyone - cases) * split * line + bar)


@step
def _keep(survivors: Survivors, hits: int, rank: int, rank_step: int, board: int) -> None:
    """Close up the vector that was just stored, leaving the lanes that passed."""
    keep_loops_rolled()
    start = size = survivors.size[0]
    while hits:
        lane = lowest_bit(hits)
        if rank_step:
            survivors.ranks[size], survivors.boards[size] = rank + lane, board
        else:
            survivors.ranks[size], survivors.boards[size] = rank, board + lane
        survivors.high[size] = survivors.high[start + lane]
        survivors.classified[size] = survivors.classified[start + lane]
        size, hits = size + 1, hits & hits - 1
    survivors.size[0] = size
