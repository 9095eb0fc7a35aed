"""A replication is of other people than the model was fitted on, and of the same question."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mdr_plugin
from mdr_plugin import predict
from mdr_plugin.prediction.outputs import summarise

STORED = Path(__file__).parents[1] / "outputs/version-1-trait.json"


def noise(seed, size=400):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(np.take(["AA", "AG", "GG"], random.binomial(2, 0.4, (size, 40)))).add_prefix("rs")
    return table.assign(id=[f"person{row}" for row in range(size)], status=random.integers(0, 2, size))


def fitted(path, **options):
    return mdr_plugin.run(path, permutations=0, order=2, **options)


@pytest.mark.parametrize("packed", [False, True])
def test_the_discovery_samples_of_the_same_file_are_left_out_of_the_test(tmp_path, packed):
    from mdr_plugin.cli import main

    table = noise(1)
    table.to_csv(path := tmp_path / "all.csv", index=False)
    table.id[:300].to_csv(first := tmp_path / "first.txt", index=False)
    main(["pack", path, "--keep", first, "--out", tmp_path / "first"])
    result = fitted(tmp_path / "first.mdrpack") if packed else fitted(path, keep=first)
    prediction, clean = predict(result, path), predict(result, path, remove=first).replication
    assert (prediction.replication.table, prediction.replication.p_value) == (clean.table, clean.p_value)
    assert (prediction.replication.discovery_samples, clean.discovery_samples, len(prediction.ids)) == (300, 0, 400)
    assert "does not replicate" in summarise(prediction)
    result.save(tmp_path / "r.json")
    assert "person" not in (tmp_path / "r.json").read_text()

    table.id[:200].to_csv(some := tmp_path / "some.txt", index=False)
    within = predict(result, path, keep=some).replication
    assert (within.is_training_cohort, within.p_value) == (True, None)


def test_discovery_samples_are_noticed_in_another_file_but_namesakes_are_not():
    for seed in range(20):
        table = noise(seed, 600)
        result = fitted(mdr_plugin.wrap(table[:400]))
        prediction = predict(result, table.sample(frac=1, random_state=1))
        assert (prediction.replication.is_training_cohort, prediction.replication.p_value) == (True, None)
        assert "replicates" not in summarise(prediction)
        for strangers in (table[400:], noise(100 + seed, 400), noise(100 + seed, 600)):
            replication = predict(result, strangers).replication
            assert (replication.is_training_cohort, replication.discovery_samples) == (False, 0)


def test_a_result_of_the_first_release_is_not_replicated_on_its_own_file(tmp_path):
    cohort = STORED.with_suffix(".csv")
    pd.read_csv(cohort).id[:70].to_csv(tmp_path / "some.txt", index=False)
    replication = predict(STORED, cohort, keep=tmp_path / "some.txt").replication
    assert (replication.is_training_cohort, replication.p_value) == (True, None)
    assert json.loads(STORED.read_text()).keys().isdisjoint({"roster", "digests"})


@pytest.fixture
def files(draw, tmp_path):
    """Two cohorts, each of genotypes with a status of some other disease, and of phenotypes."""
    for seed in (1, 2):
        people = draw(seed).assign(id=lambda table, seed=seed: f"c{seed}" + table.id)
        people[["id", "rs1", "rs2"]].assign(status=people.index % 2).to_csv(tmp_path / f"g{seed}.csv", index=False)
        clinical = people[["id", "level", "status", "age", "site"]].rename(columns={"status": "asthma"})
        clinical.to_csv(tmp_path / f"p{seed}.csv", index=False)
    people[["id"]].assign(PC1=np.linspace(-1, 1, len(people))).to_csv(tmp_path / "pcs.csv", index=False)
    options = {"pheno_name": "asthma", "covar_name": "age", "strata": "site"}
    return fitted(tmp_path / "g1.csv", pheno=tmp_path / "p1.csv", **options), tmp_path / "g2.csv", tmp_path / "p2.csv"


def test_the_model_s_phenotype_and_covariates_are_used_beside_new_ones(files, tmp_path):
    result, calls, pheno = files
    replication = predict(result, calls, pheno=pheno).replication
    assert (replication.phenotype, replication.adjusted_for) == ("asthma", ["age", "site"])
    for more in ({}, {"covar_name": "PC1"}):
        replication = predict(result, calls, pheno=pheno, covar=tmp_path / "pcs.csv", **more).replication
        assert replication.adjusted_for == ["PC1", "age", "site"]


def test_each_covariate_that_the_cohort_lacks_is_named(files):
    result, calls, pheno = files
    pd.read_csv(pheno).drop(columns="age").to_csv(pheno, index=False)
    prediction = predict(result, calls, pheno=pheno)
    assert prediction.replication.adjusted_for == ["site"]
    assert "adjusted for age, but" in prediction.warnings[0]


def test_a_file_s_own_phenotype_is_tested_only_if_it_is_the_model_s(files):
    result, calls, _ = files
    assert predict(result, calls).replication is None
    assert predict(result, calls, pheno_name="status").replication.phenotype == "status"


def test_two_cohorts_that_are_sorted_by_genotype_are_not_taken_for_one(draw, fit):
    first, second = (draw(seed, size).sort_values(["rs1", "rs2"]) for seed, size in ((1, 600), (2, 900)))
    assert predict(fit(first), second).replication.p_value < 1e-10


def test_a_random_share_in_a_file_of_its_own_is_left_out(tmp_path):
    table = noise(2, 600)
    table.sample(360, random_state=1).to_csv(tmp_path / "first.csv", index=False)
    result = fitted(tmp_path / "first.csv")
    assert predict(result, table).replication.discovery_samples == 360
    assert predict(result, noise(3, 600)).replication.discovery_samples == 0


def test_a_fault_in_a_covariate_that_was_asked_for_is_an_error(files, tmp_path):
    result, calls, pheno = files
    pcs = pd.read_csv(tmp_path / "pcs.csv")
    pcs.assign(PC1=pcs.PC1.where(pcs.index > 2, 99)).to_csv(tmp_path / "pcs.csv", index=False)
    with pytest.raises(mdr_plugin.InputError, match="--missing-covar=99"):
        predict(result, calls, pheno=pheno, covar=tmp_path / "pcs.csv", covar_name="PC1")
