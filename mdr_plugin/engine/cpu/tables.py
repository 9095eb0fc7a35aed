"""The two-way tables of given models, each under its own replicate's response."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.contingency import Tables
from mdr_plugin.engine.cpu.calls import KernelCalls, assign_cells
from mdr_plugin.engine.cpu.compiler import Kernel, Pointer, inline, scratch
from mdr_plugin.engine.cpu.layout import Layout
from mdr_plugin.engine.factors import Integers

# A sample's role is a set of bits: it may train, test, do both or do neither.
_TRAINS, _TESTS, _BOTH, _ROLES = 1, 2, 3, 4
# Where each label's cases, and then its controls, stand in a table.
_HIGH, _LOW, _UNCLASSIFIED, _COUNTS = 0, 2, 4, 6


class Candidates(NamedTuple):
    order: int
    per_replicate: int
    models: Pointer
    responses: Pointer
    tables: Pointer


class Rule(NamedTuple):
    tied_cases: int
    tied_controls: int
    """A fixed threshold, or 0 and 0 for the ratio among the samples that train."""
    tie: int
    """A cell is high if its excess of cases is above this: -1 or 0."""
    roles: Pointer


class Workspace(NamedTuple):
    codes: Pointer
    cells: Pointer
    sums: Pointer
    """By cell and role: the cases, then the controls."""


def count_tables(
    layout: Layout,
    responses: NDArray[np.integer],
    models: Integers,
    *,
    train: Sequence[int],
    test: Sequence[int],
    threads: int,
) -> Tables:
    question, samples = layout.question, layout.calls.samples
    replicates, count, order = models.shape
    roles = np.zeros(int(question.groups.max()) + 1, np.uint8)
    roles[list(train)] |= _TRAINS
    roles[list(test)] |= _TESTS
    threshold = question.labelling.threshold
    rule = Rule(
        tied_cases=threshold.numerator if threshold else 0,
        tied_controls=threshold.denominator if threshold else 0,
        tie=-1 if question.labelling.tie == "high" else 0,
        roles=Pointer(roles[question.groups]),
    )
    candidates = Candidates(
        order=order,
        per_replicate=count,
        models=Pointer(models.astype(np.int64, copy=False)),
        responses=Pointer(responses.astype(np.int32, copy=False)),
        tables=Pointer(np.zeros((replicates, count, _COUNTS), np.int64)),
    )
    sums = (question.factors.most_cells(order) + 1) * _ROLES * 2
    starts = range(0, replicates * count, max(1, 2**23 // (samples * order + sums)))

    def count_from(start: int) -> None:
        space = Workspace(scratch(samples + 4, np.uint8), scratch(samples, np.int32), scratch(sums, np.int64))
        _count(layout.calls, candidates, rule, space, start, min(start + starts.step, starts.stop))

    if len(starts) > 1 and threads > 1:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(count_from, starts))
    else:
        list(map(count_from, starts))
    return Tables(*np.moveaxis(candidates.tables.array, -1, 0))


@inline
def _in_role(sums: Pointer, cell: int, role: int) -> tuple[int, int]:
    """Return a cell's cases and controls among the samples that train, or among those that test."""
    only, both = (cell * _ROLES + role) * 2, (cell * _ROLES + _BOTH) * 2
    return sums[only] + sums[both], sums[only + 1] + sums[both + 1]


@Kernel
def _count(calls: KernelCalls, candidates: Candidates, rule: Rule, space: Workspace, start: int, stop: int) -> None:
    order, sums = candidates.order, space.sums
    for model in range(start, stop):
        first = model * order
        last_cell = assign_cells(calls, candidates.models, first, first + order, codes=space.codes, cells=space.cells)
        for index in range((last_cell + 1) * _ROLES * 2):
            sums[index] = 0
        response = model // candidates.per_replicate * calls.samples
        for sample in range(calls.samples):
            weight = candidates.responses[response + sample]
            side = 1 if weight < 0 else 0
            sums[(space.cells[sample] * _ROLES + rule.roles[sample]) * 2 + side] += abs(weight)

        tied_cases, tied_controls = rule.tied_cases, rule.tied_controls
        if not rule.tied_controls:
            # Cell 0 holds the samples with a missing call.
            for cell in range(1, last_cell + 1):
                cases, controls = _in_role(sums, cell, np.intp(_TRAINS))
                tied_cases, tied_controls = tied_cases + cases, tied_controls + controls
        for cell in range(last_cell + 1):
            cases, controls = _in_role(sums, cell, np.intp(_TRAINS))
            if cell == 0 or cases + controls == 0:
                label = _UNCLASSIFIED
            elif cases * tied_controls - controls * tied_cases > rule.tie:
                label = _HIGH
            else:
                label = _LOW
            cases, controls = _in_role(sums, cell, np.intp(_TESTS))
            candidates.tables[model * _COUNTS + label] += cases
            candidates.tables[model * _COUNTS + label + 1] += controls
