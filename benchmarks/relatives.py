"""Sections that time `--kinship`."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.bench import Bench, Row

_PERMUTED = "--permutations", 1000


def the_check(bench: Bench) -> Iterator[Row]:
    """Unrelated cohorts. Both times are less that of a tiny run, which has the start-up and the outputs."""
    for work, variants, samples, options in [
        ("1,000 variants", 1000, 2000, ()),
        ("1,000 of 300,000 variants", 300_000, 2000, ("--region", "1:1-1000")),
        ("500 variants and five covariates", 500, 2000, bench.covariates(5)),
        ("300 of 5,000 variants in 50,000 samples", 5000, 50_000, ("--region", "1:1-300")),
    ]:
        cohort = bench.cohort(variants, samples)
        bench.mdr_run(cohort, *options, *_PERMUTED)

        def seconds(kinship: str, cohort: Path = cohort, options: tuple[object, ...] = options) -> float:
            whole = bench.mdr_run(cohort, *options, *_PERMUTED, "--kinship", kinship)
            return whole.seconds - bench.mdr_run(bench.cohort(20)).seconds

        ratio, ours, plain = bench.in_turns(partial(seconds, "auto"), partial(seconds, "none"))
        yield Row(f"`--kinship auto` over `none`: {work}", ratio, "at most 1.1", f"{ours:.2f} s against {plain:.2f} s")


def growth(bench: Bench) -> Iterator[Row]:
    """Each figure is less a tiny run's. Fifty of 4,200 variants are searched, so that the search hides nothing."""
    for work, design, size, options in [
        ("sibships", ("--sibship-size", 4, "--family-share", 0.8), ("--cases", 2), ()),
        ("matched sets", ("--set-sizes", "1:1"), ("--cases", 2), ("--matched", "set")),
        ("times", ("--survival",), ("--samples", 1), ("--time", "time")),
    ]:
        runs = [partial(bench.mdr_run, bench.cohort(20))]
        for samples in (5000, 50_000):
            prefix = bench.folder / f"related-{samples}"
            shape = "--model", "null", "--variants", 4200, "--missing", 0.005, size[0], samples // size[1]
            bench.mdr("simulate", *shape, *design, "--format", "plink", "--out", prefix)
            chosen = "--pheno", prefix.with_suffix(".pheno.tsv"), "--region", "1:1-5000"
            runs.append(partial(bench.mdr_run, prefix.with_suffix(".bed"), *chosen, *options, *_PERMUTED))
        # The first turn compiles.
        turns = [[run()[:2] for run in runs] for _ in range(1 + bench.rounds)][1:]
        seconds, peaks = np.median(turns, axis=0).T
        for what, unit, (tiny, few, many) in [("time", "s", seconds), ("memory", "MB", peaks / 1e6)]:
            ratio, detail = (many - tiny) / (few - tiny), f"{many:.1f} {unit} against {few:.1f}; a tiny run, {tiny:.1f}"
            yield Row(f"{what} of 50,000 samples over 5,000: {work}", ratio, "at most 10", detail)
