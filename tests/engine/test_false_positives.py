"""On cohorts with no association, each kind of p-value is below 5% no more than 5% of the time.

The other labellers and repeated folds get fewer cohorts here. For 300 of each design, run
`PYTHONPATH=tests python -m engine.test_false_positives REFERENCE_DATA`.
"""

import logging
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from cohorts import dataset_of, method_of, random_calls, random_status

import mdr_plugin as mdr
from mdr_plugin.analysis.preparing import prepared
from mdr_plugin.analysis.significance import PermutationTest
from mdr_plugin.core.dataset import MISSING, Covariate
from mdr_plugin.core.errors import InputError
from mdr_plugin.inference.adjustment import response
from mdr_plugin.inference.permutations import Shuffler, p_values
from mdr_plugin.jobs.conclusion import observed_outcome
from mdr_plugin.jobs.job import Job
from mdr_plugin.jobs.searching import search
from mdr_plugin.plugins.settings import Settings
from mdr_plugin.validation import CrossValidation, NoValidation, ThreeWay

COHORTS = 300
MOST_REJECTED = 24
"""Of 300 at a true rate of 5%, more are rejected about one time in a hundred."""
SCHEMES = {"cv": CrossValidation(), "three-way": ThreeWay(), "none": NoValidation()}
OTHER_LABELLERS = ["best-split", "mb-mdr"]
REPEATED = CrossValidation(repeats=3)
NULLS = {
    "unbalanced": (100, 0, 0),
    "missing calls": (500, 0.1, 0.1),
    "cases miss more": (500, 0.2, 0.01),
    "unbalanced, controls miss more": (100, 0, 0.2),
    "unbalanced, cases miss more": (100, 0.2, 0),
}


def null_cohort(random, cases, missing_in_cases, missing_in_controls):
    calls, status = random_calls(random, 12, 1000), random_status(random, 1000, cases)
    calls[random.random(calls.shape) < np.where(status, missing_in_cases, missing_in_controls)] = MISSING
    return dataset_of(calls, status)


def simulated_nulls(null, count=COHORTS, seed=1):
    random = np.random.default_rng(seed)
    return (null_cohort(random, *NULLS[null]) for _ in range(count))


def linked_nulls(reference_data, count=COHORTS):
    folder, random = reference_data / "mice", np.random.default_rng(2)
    mice = mdr.read(folder / "mice_chr1-4.bed", pheno=folder / "mice.pheno.tsv", pheno_name="sex", case="F")
    size, starts = len(mice.sample_ids), random.integers(len(mice.factors) - 20, size=count)
    windows = ([mice.calls(factor) for factor in range(start, start + 20)] for start in starts)
    return (dataset_of(calls, random_status(random, size, 600)) for calls in windows)


def rejections(cohorts, scheme, labeller="ratio"):
    """Count the cohorts whose best model's `p_value`, and whose smallest `p_adjusted`, are at most 5%."""
    counts = np.zeros(2, int)
    for seed, dataset in enumerate(cohorts):
        method = method_of(scheme=scheme, labeller=labeller, permutations=39, seed=seed, top=1, threads=1)
        job = Job(dataset, method, response(dataset))
        search(job, job.stages)
        observed = observed_outcome(job)
        test = PermutationTest(job, observed)
        counts[0] += bool(observed.conclusion) and p_values(observed.chosen_test, test.null_test)[0] <= 0.05
        counts[1] += min(top.p_adjusted[0] for top in test.tops.values()) <= 0.05
    print("rejected", counts)
    return counts


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("null", NULLS)
def test_simulated_nulls(null, scheme):
    assert rejections(simulated_nulls(null), SCHEMES[scheme]).max() <= MOST_REJECTED


@pytest.mark.parametrize("scheme", SCHEMES)
def test_random_status_on_real_linkage(reference_data, scheme):
    assert rejections(linked_nulls(reference_data), SCHEMES[scheme]).max() <= MOST_REJECTED


@pytest.mark.parametrize(
    ("labeller", "scheme", "each", "most_of_each", "most_of_all"),
    [
        *(pytest.param(labeller, SCHEMES["cv"], 40, 6, 18, id=labeller) for labeller in OTHER_LABELLERS),
        pytest.param("ratio", REPEATED, 20, 4, 11, id="repeated folds"),
    ],
)
def test_simulated_nulls_with_other_labellers_and_repeated_folds(labeller, scheme, each, most_of_each, most_of_all):
    """At a true rate of 5%, each bound is passed less than one time in a hundred."""
    designs = (simulated_nulls(null, each, seed) for seed, null in enumerate(NULLS))
    counts = np.array([rejections(cohorts, scheme, labeller) for cohorts in designs])
    assert counts.max() <= most_of_each
    assert counts.sum(0).max() <= most_of_all


@pytest.mark.parametrize("labeller", OTHER_LABELLERS)
def test_real_linkage_with_other_labellers(reference_data, labeller):
    assert rejections(linked_nulls(reference_data, 40), SCHEMES["cv"], labeller).max() <= 6


def test_shuffles_stay_within_groups_and_strata_and_are_uniform():
    weights, groups, strata = np.arange(-6, 6) * 40, np.arange(12) % 2, np.arange(12) // 6
    shuffler = Shuffler(weights, groups, strata, seed=3)
    observed, *shuffled = shuffler.responses(0, 3001)
    origins = np.array(shuffled) // 40 + 6
    assert observed.tolist() == weights.tolist()
    assert (np.sort(origins) == np.arange(12)).all()
    assert (groups[origins] == groups).all() and (strata[origins] == strata).all()
    arrangements = np.unique(origins[:, [0, 2, 4]], axis=0, return_counts=True)[1]
    assert len(arrangements) == 6 and abs(arrangements - 500).max() < 70
    assert (shuffler.responses(1500, 1502) == shuffled[1499:1501]).all()


def typed_apart(random, missing, samples=400):
    """Half of the variants are missing in this share of the cases."""
    calls, status = random_calls(random, 20, samples), random_status(random, samples, samples // 2)
    calls[::2][(random.random((10, samples)) < missing) & status] = MISSING
    return calls, status


def false_verdicts(cohorts, labeller="ratio"):
    """The cohorts are prepared as for a run, which leaves out the unevenly called variants."""
    return rejections((prepared(dataset, Settings()) for dataset in cohorts), SCHEMES["none"], labeller)[1]


def nulls_typed_apart(missing):
    random = np.random.default_rng(3)
    return (dataset_of(*typed_apart(random, missing)) for _ in range(COHORTS))


@pytest.mark.parametrize("missing", [0.25, 0.5, 0.9])
def test_cases_and_controls_that_were_typed_apart(missing):
    assert false_verdicts(nulls_typed_apart(missing)) <= MOST_REJECTED


def test_unevenly_called_variants_are_counted_and_the_others_searched():
    random = np.random.default_rng(4)
    calls, status = typed_apart(random, 0.9)
    calls[3] = np.where(random.random(400) < 0.8, (calls[1] + status) % 2, calls[3])
    result = mdr.run(dataset_of(calls, status), permutations=0)
    assert (result.best.factors, result.data.factors) == (["F1", "F3"], 10)
    assert result.account.variants.left_out == {"call rate differs with the phenotype": 10}
    with pytest.raises(InputError, match="Nothing is left to search"):
        mdr.run(dataset_of(calls[::2], status))
    with pytest.raises(InputError, match="F0 is missing far more often"):
        mdr.run(dataset_of(calls, status, exposures={0: 3}))


def test_missingness_that_the_strata_explain_leaves_nothing_out():
    random = np.random.default_rng(5)
    batch = np.arange(600) % 2
    calls, status = random_calls(random, 6, 600), random.random(600) < 0.2 + 0.6 * batch
    calls[:3, batch == 1] = MISSING
    dataset = dataset_of(calls, status)
    assert mdr.run(dataset, permutations=0).data.factors == 3
    stratified = replace(dataset, strata=Covariate("batch", batch.astype(float), ("a", "b")))
    assert mdr.run(stratified, permutations=0).data.factors == 6


def nulls_typed_at_the_extremes():
    random = np.random.default_rng(6)
    for _ in range(COHORTS):
        calls, trait = random_calls(random, 20, 400), random.normal(size=400)
        calls[::2, np.abs(trait) < random.uniform(0.1, 1.2)] = MISSING
        yield dataset_of(calls, trait, quantitative=True)


def test_variants_that_were_typed_only_at_a_trait_s_extremes():
    assert false_verdicts(nulls_typed_at_the_extremes()) <= MOST_REJECTED


def print_every_count(reference_data):
    methods = [(labeller, *scheme) for labeller in OTHER_LABELLERS for scheme in SCHEMES.items()]
    for labeller, name, scheme in [("ratio", "repeated cv", REPEATED), *methods]:
        designs = {null: simulated_nulls(null) for null in NULLS} | {"linkage": linked_nulls(reference_data)}
        for null, cohorts in designs.items():
            print(f"{labeller}, {name}, {null}:", end=" ", flush=True)
            rejections(cohorts, scheme, labeller)
    for labeller in OTHER_LABELLERS:
        designs = {f"{missing:.0%} missing in cases": nulls_typed_apart(missing) for missing in (0.25, 0.5, 0.9)}
        for null, cohorts in (designs | {"typed at the extremes": nulls_typed_at_the_extremes()}).items():
            print(f"{labeller}, {null}:", end=" ", flush=True)
            false_verdicts(cohorts, labeller)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    print_every_count(Path(sys.argv[1]))
