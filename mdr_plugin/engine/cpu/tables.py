"""The two-way tables of given models, each under its own replicate's response."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.contingency import Tables
from mdr_plugin.engine.cpu.calls import Calls, assign_cells
from mdr_plugin.engine.cpu.compiler import Kernel, Pointer, scratch
from mdr_plugin.engine.cpu.layout import Integers, Task

_TRAINS, _TESTS, _ROLES = 1, 2, 4


def count_tables(
    task: Task,
    responses: NDArray[np.integer],
    models: Integers,
    train: Sequence[int],
    test: Sequence[int],
    threads: int = 1,
) -> Tables:
    """Label `models` (replicates by models by order) on the groups `train`, and count them on the groups `test`."""
    calls, labelling = task.calls, task.labelling
    replicates, count, order = models.shape
    roles = np.zeros(int(task.groups.max()) + 1, np.uint8)
    roles[list(train)] |= _TRAINS
    roles[list(test)] |= _TESTS
    tables = Pointer(np.zeros((replicates, count, 6), np.int64))
    numerator, denominator = labelling.threshold.as_integer_ratio() if labelling.threshold else (0, 0)
    rule = (
        Pointer(np.array([numerator, denominator, -1 if labelling.tie == "high" else 0])),
        Pointer(roles[task.groups]),
    )
    data = Pointer(responses.astype(np.int32, copy=False)), Pointer(models.astype(np.int64, copy=False))
    sums = (calls.most_cells(order) + 1) * _ROLES * 2
    starts = range(0, replicates * count, max(1, 2**23 // (calls.samples * order + sums)))

    def count_from(start: int) -> None:
        space = scratch(calls.samples + 4, np.uint8), scratch(calls.samples, np.int32), scratch(sums, np.int64)
        _count(calls, *data, count, order, start, min(start + starts.step, starts.stop), *rule, *space, tables)

    if len(starts) > 1 and threads > 1:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(count_from, starts))
    else:
        list(map(count_from, starts))
    return Tables(*np.moveaxis(tables.array, -1, 0))


@Kernel
def _count(
    calls: Calls,
    responses: Pointer,
    models: Pointer,
    count: int,
    order: int,
    start: int,
    stop: int,
    rule: Pointer,
    roles: Pointer,
    codes: Pointer,
    cells: Pointer,
    sums: Pointer,
    tables: Pointer,
) -> None:
    for model in range(start, stop):
        last_cell = assign_cells(calls, models, model * order, (model + 1) * order, codes, cells)
        for index in range((last_cell + 1) * _ROLES * 2):
            sums[index] = 0
        response = model // count * calls.samples
        for sample in range(calls.samples):
            weight = responses[response + sample]
            sums[(cells[sample] * _ROLES + roles[sample]) * 2 + (weight < 0)] += abs(weight)
        tied_cases, tied_controls = rule[0], rule[1]
        for cell in range(last_cell + 1):
            at = cell * _ROLES * 2
            for side in range(2):
                sums[at + _TRAINS * 2 + side] += sums[at + (_TRAINS | _TESTS) * 2 + side]
                sums[at + _TESTS * 2 + side] += sums[at + (_TRAINS | _TESTS) * 2 + side]
            if cell and not rule[1]:
                tied_cases += sums[at + _TRAINS * 2]
                tied_controls += sums[at + _TRAINS * 2 + 1]
        for cell in range(last_cell + 1):
            at = cell * _ROLES * 2
            cases, controls = sums[at + _TRAINS * 2], sums[at + _TRAINS * 2 + 1]
            high = cases * tied_controls - controls * tied_cases > rule[2]
            to = model * 6 + (4 if cell == 0 or cases + controls == 0 else 0 if high else 2)
            tables[to] += sums[at + _TESTS * 2]
            tables[to + 1] += sums[at + _TESTS * 2 + 1]
