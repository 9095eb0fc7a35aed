"""With the discovery's calls at hand, a sample is the discovery's if it has both its ID and its calls."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from cohorts import dataset_of
from prediction.test_discovery import fitted, noise

import mdr_plugin
from mdr_plugin import InputError, predict
from mdr_plugin.cli import main
from mdr_plugin.prediction.namesakes import are_same_people

RAW = noise(1, 600)


@pytest.fixture(scope="module")
def packed(tmp_path_factory):
    """As in a pipeline: a copy with fewer samples and variants is packed, and is then gone."""
    folder = tmp_path_factory.mktemp("packed")
    RAW[:600:2].drop(columns=["rs0", "rs1"]).to_csv(copy := folder / "copy.csv", index=False)
    main(["pack", copy, "--out", folder / "copy"])
    copy.rename(folder / "moved.csv")
    return fitted(folder / "copy.mdrpack"), folder / "copy.mdrpack"


def miscalled(table):
    calls = table.filter(like="rs")
    return table.assign(**calls.mask(np.random.default_rng(1).random(calls.shape) < 0.02, "AG"))


@pytest.mark.parametrize("name", ["copy.mdrpack", "moved.csv"])
@pytest.mark.parametrize(
    ("cohort", "shared"),
    [
        (noise(2).assign(id=lambda table: "other" + table.id), 0),
        (miscalled(RAW[400:]).sample(frac=1, random_state=1), 100),
        (noise(3, 60), 0),
        (noise(4, 900), 0),
        (pd.concat([RAW[:6], noise(5)[6:]]), 3),
    ],
)
def test_discovery_samples_are_left_out_and_namesakes_are_not(packed, name, cohort, shared):
    result, pack = packed
    replication = predict(result, cohort, discovery=pack.with_name(name), kinship="none").replication
    assert (replication.discovery_samples, replication.is_training_cohort) == (shared, False)
    assert replication.samples == len(cohort) - shared


def test_the_raw_file_with_a_list_loses_just_the_discovery_samples(packed, tmp_path):
    result, pack = packed
    RAW.to_csv(raw := tmp_path / "raw.csv", index=False)
    RAW.id[:200].to_csv(keep := tmp_path / "keep.txt", index=False)
    found, clean = predict(result, raw, keep=keep, discovery=pack), predict(result, RAW[1:200:2])
    assert found.replication == replace(clean.replication, discovery_samples=100)


def test_another_result_s_pack_or_file_is_refused_even_with_no_phenotype(packed, tmp_path):
    result, _ = packed
    same = RAW[:600:2].drop(columns=["rs0", "rs1"])
    for name, table in {"trait": same.assign(status=1 - same.status), "calls": noise(7, 600)[::2], "ids": RAW}.items():
        table.to_csv(path := tmp_path / f"{name}.csv", index=False)
        main(["pack", path, "--out", tmp_path / name])
        for discovery in [path.with_suffix(".mdrpack"), *[path] * (name != "trait")]:
            with pytest.raises(InputError, match="is not this result's"):
                predict(result, noise(2).drop(columns="status"), discovery=discovery)


def test_the_pack_of_a_ranked_trait_is_its_result_s(tmp_path):
    RAW[:200].assign(status=np.random.default_rng(1).exponential(size=200)).to_csv(tmp_path / "a.csv", index=False)
    main(["pack", tmp_path / "a.csv", "--out", tmp_path / "a"])
    result = fitted(tmp_path / "a.mdrpack", transform="rank-normal")
    assert predict(result, RAW, discovery=tmp_path / "a.mdrpack").replication.discovery_samples == 200


def test_a_smaller_cohort_of_namesakes_is_tested_while_the_file_is_where_it_was(tmp_path):
    RAW.to_csv(tmp_path / "first.csv", index=False)
    result = fitted(tmp_path / "first.csv")
    assert predict(result, noise(8, 100)).replication.samples == 100
    assert predict(result, RAW[:100]).replication.is_training_cohort


def test_ids_that_cannot_be_paired_have_a_warning_that_names_nobody(packed):
    result, pack = packed
    cohort = mdr_plugin.wrap(noise(2, 50).assign(id=[f"person{row}.0" for row in range(50)]))
    (warning,) = predict(result, cohort, discovery=pack).warnings
    assert "cannot be paired" in warning
    assert "person" not in warning


@pytest.mark.parametrize(("variants", "copies"), [(1, 1), (2, 1), (2, 40), (100, 1)])
def test_few_or_linked_variants_still_tell_one_cohort_from_another(variants, copies):
    random, rows = np.random.default_rng(1), np.arange(200)
    for _ in range(10):
        first, second = (random.binomial(2, 0.3, (variants, 200)).repeat(copies, axis=0) for _ in "12")
        discovery, flipped, strangers = (dataset_of(calls, np.zeros(200)) for calls in (first, 2 - first, second))
        assert are_same_people(flipped, rows, discovery, rows).all()
        assert not are_same_people(strangers, rows, discovery, rows).any()
