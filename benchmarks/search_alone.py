"""Sections that time the search alone: packing and scanning, without start-up, reading or outputs."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from math import comb

import numpy as np

import mdr_plugin as mdr
from benchmarks.bench import Bench, Row
from mdr_plugin.core.dataset import Dataset
from mdr_plugin.host.host import Host
from mdr_plugin.inference.adjustment import response
from mdr_plugin.jobs.conclusion import permuted_outcomes
from mdr_plugin.jobs.job import Job
from mdr_plugin.jobs.searching import search


def _search(
    dataset: Dataset, clock: Callable[[], float] = time.process_time, parts: int = 1, **options: object
) -> float:
    """Return the seconds of the observed search, or with permutations, of all the work that they add."""
    method = Host().method(**{"permutations": 0, "threads": 1, "order": "2", **options})
    job = Job(dataset, method, response(dataset), 1, parts)
    start = clock()
    search(job, job.permuted_stages or job.observed_stages)
    list(permuted_outcomes(job))
    return clock() - start


def _rate(dataset: Dataset, order: int, parts: int = 1) -> float:
    return comb(len(dataset.factors), order) / parts / _search(dataset, parts=parts, order=str(order))


def _peer_rate(dataset: Dataset, order: int, variants: int = 22) -> float:
    from fast_select import MDR

    calls = np.array([dataset.calls(factor) for factor in range(variants)]).T
    start = time.process_time()
    MDR(k=order, cv=5, backend="cpu").fit(calls, (response(dataset).weights > 0).astype(int))
    return comb(variants, order) / (time.process_time() - start)


def high_orders(bench: Bench) -> Iterator[Row]:
    few = mdr.read(bench.cohort(20))
    _rate(few, 4), _peer_rate(few, 4, 6)
    dataset = mdr.read(bench.cohort(200))
    for order, parts in ((4, 1), (5, 64)):
        ratio, ours, peer = bench.in_turns(partial(_rate, dataset, order, parts), partial(_peer_rate, dataset, order))
        work = f"order {order} of 200 variants, search alone, over fast-select's rate"
        yield Row(work, ratio, "100", f"{ours / 1e6:.1f} M/s against {peer:,.0f}/s")


def permutations(bench: Bench) -> Iterator[Row]:
    for missing, label in ((0, "2,000 variants"), (0.01, "the same with 1% missing")):
        dataset = mdr.read(bench.cohort(2000, missing=missing))
        _search(dataset), _search(mdr.read(bench.cohort(20)), permutations=1000)
        ratio, one, search = bench.in_turns(
            lambda dataset=dataset: _search(dataset, permutations=1000) / 1000, partial(_search, dataset)
        )
        detail = (
            f"{one * 1000:.1f} ms against {search * 1000:.0f} ms; {comb(2000, 2) / one / 1e6:.0f} M permuted pairs/s"
        )
        yield Row(f"one of 1,000 permutations over one search alone, {label}", ratio, "at most 0.5; aim 0.125", detail)


def threads(bench: Bench) -> Iterator[Row]:
    dataset = mdr.read(bench.cohort(30_000))
    _search(mdr.read(bench.cohort(20)))
    ratio, one, two = bench.in_turns(*(partial(_search, dataset, time.perf_counter, threads=count) for count in (1, 2)))
    yield Row("two threads over one, search alone", ratio, "1.7; aim 1.95", f"{two:.1f} s against {one:.1f} s elapsed")
