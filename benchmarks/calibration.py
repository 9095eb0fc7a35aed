"""Holds estimated p-values against exact ones: `python -m benchmarks.calibration [WORD...]`.

Each case is permuted in full once, to find the scores whose exact p-values are 0.05 and 0.005. Then each draw, which is
another `--seed`, estimates the p-values of those scores. Words choose the cases whose names hold one of them.
docs/estimated-p-values.md explains the columns.
MDR_REFERENCE_DATA names a folder with `mice/` and `penncath/`.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from benchmarks.cohorts import (
    designed,
    first,
    long_genome,
    mice,
    penncath,
    simulated,
    weighed_mice,
    with_cases,
    with_covariate,
    with_exposure,
    with_trait,
)
from mdr_plugin.core.dataset import Dataset
from mdr_plugin.host.host import Host
from mdr_plugin.inference.adjustment import response
from mdr_plugin.inference.missingness import evenly_called
from mdr_plugin.inference.permutations import p_values
from mdr_plugin.jobs.assurance import doubts
from mdr_plugin.jobs.conclusion import Chance, chance_of, chance_of_interactions
from mdr_plugin.jobs.job import Job
from mdr_plugin.jobs.searching import search

_LEVELS = np.array([0.05, 0.005])
_BOUNDS = 0.025, 0.125
_ALPHAS = np.array([0.05, 0.001])
_HEADER = "Cohort", "Factors", "Sample", "Median", "5% to 95%", "In bounds", "Covered", "At 0.005", "False", "`auto`"


@dataclass(frozen=True)
class Case:
    cohort: Callable[[], Dataset]
    options: dict[str, object] = field(default_factory=dict)
    """With a `validation`, it is the held-out score whose p-value is checked."""
    exact_permutations: int = 4096
    draws: int = 30


def _rare() -> Dataset:
    return simulated(maf=(0.005, 0.05))


_INTERACTIONS: dict[str, object] = {"interactions": True}
_REQUIRED: dict[str, object] = {"require": [f"X{number}" for number in range(1000, 50_000, 2000)]}
_ACCURACY, _CHI_SQUARE = {"measure": "balanced-accuracy"}, {"measure": "chi-square"}
_BEST_SPLIT, _MB_MDR = {"labeller": "best-split"}, {"labeller": "mb-mdr"}
CASES = {
    "mice": Case(mice),
    "penncath": Case(penncath),
    "mice, `balanced-accuracy`": Case(lambda: first(mice(), 2000), _ACCURACY),
    "mice, `chi-square`": Case(lambda: first(mice(), 2000), _CHI_SQUARE),
    "penncath, `balanced-accuracy`": Case(lambda: first(penncath(), 2000), _ACCURACY),
    "penncath, `chi-square`": Case(lambda: first(penncath(), 2000), _CHI_SQUARE),
    "penncath, `likelihood-ratio`": Case(lambda: first(penncath(), 2000), {"measure": "likelihood-ratio"}),
    "mice, a tenth cases": Case(lambda: with_cases(first(mice(), 2000), 0.1)),
    "a twentieth cases": Case(lambda: with_cases(simulated(), 0.05)),
    "a tenth cases, `balanced-accuracy`": Case(lambda: with_cases(simulated(), 0.1), _ACCURACY),
    "rare variants": Case(_rare),
    "rare variants, a tenth cases": Case(lambda: with_cases(_rare(), 0.1)),
    "rare variants, `balanced-accuracy`": Case(lambda: first(_rare(), 1500), _ACCURACY),
    "a tenth of calls missing": Case(lambda: simulated(missing=0.1)),
    "50 cases and 50 controls": Case(lambda: simulated(samples=100)),
    "500 permutations": Case(simulated, {"permutations": 500}),
    "an exposure of 4 levels": Case(lambda: with_exposure(simulated(), 4)),
    "triples": Case(lambda: simulated(250), {"order": 3}),
    "mice, triples": Case(lambda: first(mice(), 400), {"order": 3}, 2048, 20),
    "penncath, covariates": Case(lambda: first(penncath(covar_name=["age", "sex"]), 1500)),
    "a covariate, a twentieth cases": Case(lambda: with_covariate(with_cases(simulated(1500), 0.05))),
    "a covariate, a tenth cases, rare variants, `chi-square`": Case(
        lambda: with_covariate(with_cases(first(_rare(), 1500), 0.1)), _CHI_SQUARE
    ),
    "penncath, skewed trait (triglycerides)": Case(lambda: first(penncath("tg", keep_outliers="tg"), 1500)),
    "skewed trait (log-normal)": Case(lambda: with_trait(simulated(1500), 1)),
    "mice, weight, mixed model": Case(lambda: first(weighed_mice(), 1500), {}, 2048, 20),
    "sibships, mixed model": Case(lambda: designed(sibship_size=4, family_share=0.9), {}, 2048, 20),
    "matched sets": Case(lambda: designed(set_sizes="1:1,1:3"), {}, 2048, 20),
    "times, half censored": Case(lambda: designed(survival=True, censored=0.5, censoring_ratio=2), {}, 2048, 20),
    "long genome, unlinked": Case(lambda: simulated(50_000, 300, maf=(0.05, 0.5)), {}, 1024, 20),
    "long genome of mice": Case(lambda: long_genome(mice(), 25_000, 300), {}, 1024, 20),
    "mice, `--interactions`": Case(lambda: first(mice(), 1500), _INTERACTIONS, 2048, 20),
    "penncath, `--interactions`": Case(lambda: first(penncath(), 1500), _INTERACTIONS, 2048, 20),
    "a tenth cases, `--interactions`": Case(lambda: with_cases(simulated(1500), 0.1), _INTERACTIONS, 2048, 20),
    "skewed trait, `--interactions`": Case(lambda: with_trait(simulated(1500), 1), _INTERACTIONS, 2048, 20),
    "mice, 25 variants required": Case(lambda: long_genome(mice(), 50_000, 300), _REQUIRED, 2048, 20),
    "the same, `--interactions`": Case(lambda: long_genome(mice(), 50_000, 300), _REQUIRED | _INTERACTIONS, 2048, 20),
    "mice, `best-split`": Case(lambda: first(mice(), 1500), _BEST_SPLIT, 2048, 20),
    "penncath, `best-split`": Case(lambda: first(penncath(), 1500), _BEST_SPLIT, 2048, 20),
    "a tenth cases, `best-split`": Case(lambda: with_cases(simulated(1500), 0.1), _BEST_SPLIT, 2048, 20),
    "rare variants, `best-split`, `chi-square`": Case(
        lambda: first(_rare(), 1500), _BEST_SPLIT | _CHI_SQUARE, 2048, 20
    ),
    "skewed trait, `best-split`": Case(lambda: with_trait(simulated(1500), 1), _BEST_SPLIT, 2048, 20),
    "skewed trait, `best-split`, `chi-square`": Case(
        lambda: with_trait(simulated(1500), 1), _BEST_SPLIT | _CHI_SQUARE, 2048, 20
    ),
    "triples, `best-split`": Case(lambda: simulated(200), _BEST_SPLIT | {"order": 3}, 2048, 10),
    "mice, `mb-mdr`": Case(lambda: first(mice(), 1500), _MB_MDR, 2048, 20),
    "a tenth cases, `mb-mdr`": Case(lambda: with_cases(simulated(1500), 0.1), _MB_MDR, 2048, 20),
    "rare variants, `mb-mdr`, `balanced-accuracy`": Case(lambda: first(_rare(), 1500), _MB_MDR | _ACCURACY, 2048, 20),
    "mice, held-out score, `cv`": Case(lambda: first(mice(), 1500), {"order": "1-2", "validation": "cv"}),
    "held-out score, `cv`": Case(lambda: simulated(1500), {"order": "1-2", "validation": "cv"}),
    "held-out score, `three-way`": Case(
        lambda: simulated(1500), {"order": "1-2", "validation": "three-way", "shortlist": 20}
    ),
    "rare variants, a tenth cases, `chi-square`": Case(lambda: with_cases(_rare(), 0.1), _CHI_SQUARE),
    "an exposure of 16 levels": Case(lambda: with_exposure(simulated(1500), 16), {}, 2048, 20),
    "very skewed trait": Case(lambda: with_trait(simulated(800), 3), {}, 2048, 20),
    "order 4": Case(lambda: simulated(90), {"order": 4}, 2048, 20),
}


def searched(job: Job) -> Chance:
    interactions = job.method.settings.interactions
    search(job, [stage for stage in job.permuted_stages if stage.interactions == interactions])
    return chance_of_interactions(job) if interactions else chance_of(job)


def row(name: str, case: Case) -> tuple[str, ...]:
    dataset, held_out = evenly_called(case.cohort()), "validation" in case.options

    def job_of(**options: object) -> Job:
        method = Host().method(**{"order": 2, "validation": "none", **case.options, **options})
        return Job(dataset, method, response(dataset))

    def null_of(chance: Chance) -> np.ndarray:
        return chance.test if held_out else chance.top[order]

    exact = job_of(p_values="exact", permutations=case.exact_permutations, seed=0)
    order = exact.orders[-1]
    null = null_of(searched(exact))
    # Where scores tie, none has just the p-value that is wanted. We take the nearest, and scale its estimates.
    scores = null[np.abs(np.log(p_values(null, null)[:, None] / _LEVELS)).argmin(0)]
    truths, estimates, covered, false = p_values(scores, null), [], [], []
    for seed in range(1, case.draws + 1):
        chance = searched(job := job_of(p_values="estimated", seed=seed))
        estimates.append(p_values(scores, null_of(chance)) * _LEVELS / truths)
        false.append((p_values(null, null_of(chance))[:, None] <= _ALPHAS).mean(0))
        low, high = chance.extrapolations[order].interval(scores)[0]
        covered.append(low <= truths[0] <= high)
    usual, small = np.transpose(estimates)
    return (
        name,
        f"{len(dataset.factors):,}",
        f"1/{1 / job.sampling.samples[order].share:.0f}",
        f"{np.median(usual):.3f}",
        "{:.3f} to {:.3f}".format(*np.quantile(usual, [0.05, 0.95])),
        f"{((usual >= _BOUNDS[0]) & (usual <= _BOUNDS[1])).sum()} of {case.draws}",
        "-" if held_out else str(sum(covered)),
        f"{np.median(small):.4f}",
        "{:.1%}, {:.2%}".format(*np.mean(false, 0)),
        "no"
        if any(
            doubts(
                job.pair_question if "interactions" in case.options else job.question,
                job.space,
                job.method.settings,
                job.orders,
            )
        )
        else "yes",
    )


def main(words: list[str]) -> None:
    print(f"| {' | '.join(_HEADER)} |\n{'|---' * len(_HEADER)}|")
    for name, case in CASES.items():
        if not words or any(word in name for word in words):
            print(f"| {' | '.join(row(name, case))} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
