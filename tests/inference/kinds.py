"""Cohorts whose samples cannot be shuffled freely. Run as a script, it prints the rates in docs/cohorts.md.

Each maker takes a seed and whether to plant an XOR, and returns a dataset and the planted pair's names. Fifty variants
are searched, and the others are the background.
"""

import os
import sys
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

import mdr_plugin
from mdr_plugin.core.dataset import Background, Covariate, Phenotype, pack, unpack
from mdr_plugin.simulation.cohort import Simulator
from mdr_plugin.simulation.design import Design

SEARCHED = 50


def searching(dataset, chosen):
    """As `--extract` would read it."""
    is_chosen = np.isin(np.arange(len(dataset.factors)), chosen)
    own, rest = ([dataset.factors[index] for index in np.flatnonzero(side)] for side in (is_chosen, ~is_chosen))
    background = Background(rest, dataset.packed[~is_chosen])
    return replace(dataset, factors=own, packed=dataset.packed[is_chosen], background=background)


def simulated(seed, planted, matched=False, **design):
    effect = {"model": "xor", "odds_ratio": design.pop("odds_ratio", 2.5)}
    design = {"variants": 1000, "allele_frequency": "0.5"} | design | (effect if planted else {"model": "null"})
    cohort = Simulator(Design(**design)).draw(seed, new_variants=True)
    dataset = cohort.adjusted(matched=True) if matched else cohort.dataset
    pair = sorted(cohort.loci[0]) if planted else []
    chosen = list(dict.fromkeys([*pair, *(cohort.censoring_loci or ()), *range(SEARCHED)]))[:SEARCHED]
    return searching(dataset, chosen), [dataset.factors[index].name for index in pair]


def with_age(seed, planted, make):
    """Age goes with the phenotype, and so is a real covariate."""
    dataset, pair = make(seed, planted)
    values = dataset.phenotype.values
    age = np.random.default_rng([seed, 7]).normal(size=len(values)) + (values - values.mean()) / values.std() / 2
    return replace(dataset, covariates=[Covariate("age", age)]), pair


def doubled(seed, planted, variants=1000):
    dataset, pair = simulated(seed, planted, cases=300, variants=variants, odds_ratio=4)
    size = len(dataset.sample_ids)

    def twice(packed):
        return pack(np.tile(unpack(packed, size), 2))

    return replace(
        dataset,
        sample_ids=[f"{copy}{name}" for copy in "ab" for name in dataset.sample_ids],
        packed=twice(dataset.packed),
        background=replace(dataset.background, packed=twice(dataset.background.packed)),
        phenotype=replace(dataset.phenotype, values=np.tile(dataset.phenotype.values, 2)),
    ), pair


@cache
def _mice():
    folder = Path(os.environ["MDR_REFERENCE_DATA"], "mice")
    dataset = mdr_plugin.read(folder / "mice_chr1-4.bed", pheno=folder / "mice.pheno.tsv", pheno_name="sex", case="M")
    calls = unpack(dataset.packed, len(dataset.sample_ids)).astype(float)
    calls[calls > 2] = np.nan
    means = np.nanmean(calls, 1, keepdims=True)
    return dataset, np.nan_to_num((calls - means) / np.nanstd(calls, 1, keepdims=True)), calls, means[:, 0]


def mice(seed, planted, quantitative):
    """Three hundred variants of chromosomes 2 to 4 give half of the variance. Those of chromosome 1 are searched."""
    (dataset, scores, calls, means), rng = _mice(), np.random.default_rng(seed)
    is_first = np.array([factor.chromosome == "1" for factor in dataset.factors])
    polygenic = rng.normal(size=300) @ scores[rng.choice(np.flatnonzero(~is_first), 300, replace=False)]
    values = polygenic / polygenic.std() + rng.normal(size=len(polygenic))
    chosen, pair = np.sort(rng.choice(np.flatnonzero(is_first & (means > 0.2)), SEARCHED, replace=False)), []
    if planted:
        pair = [half[np.argmax(means[half])] for half in (chosen[:15], chosen[-15:])]
        values += 0.6 * ((calls[pair[0]] == 1) != (calls[pair[1]] == 1))
    phenotype = Phenotype("y", values if quantitative else (values > np.median(values)) * 1.0, quantitative)
    return searching(replace(dataset, phenotype=phenotype), chosen), [dataset.factors[index].name for index in pair]


SIBLINGS = {"sibship_size": 6, "family_share": 0.9}
POPULATIONS = {"population_share": 0.5}
CENSORED = {"survival": True, "censored": 0.5, "censoring_ratio": 4, "censoring_variants": 2}
KINDS = {
    "mice, status": partial(mice, quantitative=False),
    "mice, trait": partial(mice, quantitative=True),
    "sibships, status": partial(simulated, **SIBLINGS, cases=600),
    "sibships, a tenth cases": partial(simulated, **SIBLINGS, cases=180, controls=1620, odds_ratio=4),
    "sibships, trait": partial(simulated, **SIBLINGS, quantitative=True, samples=1200),
    "sibships, survival": partial(simulated, **SIBLINGS, **CENSORED, samples=1200),
    "sibships and age": partial(with_age, make=partial(simulated, **SIBLINGS, cases=600)),
    "everyone twice": doubled,
    "two populations, status": partial(simulated, **POPULATIONS, population_odds_ratio=4, cases=600),
    "two populations, trait": partial(
        simulated, **POPULATIONS, quantitative=True, population_shift=1, population_spread=2, odds_ratio=4
    ),
    "matched sets": partial(simulated, matched=True, set_sizes="1:4,2:1,1:1", cases=600, fst=0.2, variants=SEARCHED),
    "matched sets and age": partial(
        with_age, make=partial(simulated, matched=True, set_sizes="1:4,2:1,1:1", cases=600, fst=0.2, variants=SEARCHED)
    ),
    "matched sets, trait": partial(simulated, matched=True, quantitative=True, set_sizes="2,6", variants=SEARCHED),
    "censoring": partial(simulated, **CENSORED, variants=SEARCHED, odds_ratio=2),
    "censoring, a tenth events": partial(
        simulated, **CENSORED | {"censored": 0.9}, samples=3000, variants=SEARCHED, odds_ratio=2.5
    ),
    "censoring and age": partial(with_age, make=partial(simulated, **CENSORED, variants=SEARCHED, odds_ratio=2)),
}


def unallowed(dataset):
    """What a run that knew none of this would make of it: a status, or a trait."""
    return replace(dataset, sets=None, times=None)


def outcomes(make, seeds, planted=False, plain=False, **options):
    """Return, for each cohort, its result and whether the verdict names the planted pair."""
    options = {"permutations": 119, "threads": 1, "top": 1} | options | ({"kinship": "none"} if plain else {})
    for seed in seeds:
        dataset, pair = make(seed, planted)
        result = mdr_plugin.run(unallowed(dataset) if plain else dataset, seed=seed, **options)
        yield result, result.verdict.significant and result.verdict.factors == pair


def _row(name, cohorts):
    make, few = KINDS[name], range(cohorts // 5)
    plain = [result.verdict.significant for result, _ in outcomes(make, few, plain=True)]
    nulls = [result for result, _ in outcomes(make, range(cohorts), interactions=True)]
    rates = (
        plain,
        [result.verdict.significant for result in nulls],
        [result.best.p_value <= 0.05 for result in nulls],
        [result.verdict.interaction is not None for result in nulls],
        [result.orders[-1].test_balanced_accuracy for result in nulls],
        [found for _, found in outcomes(make, few, planted=True)],
    )
    return f"| {name} | {' | '.join(f'{100 * np.mean(rate):.1f}' for rate in rates)} |"


if __name__ == "__main__":
    print("| Cohorts | Plain | Verdict | Held-out test | Interaction | Held-out accuracy | Planted pair |")
    for kind in sys.argv[2:] or KINDS:
        print(_row(kind, int(sys.argv[1])), flush=True)
