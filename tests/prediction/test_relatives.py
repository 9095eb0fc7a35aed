"""Relatives must not flatter a replication, whether they are among the tested or in the discovery."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from inference.kinds import doubled, simulated
from prediction.halves import split
from scipy import stats

import mdr_plugin
from mdr_plugin import InputError, predict
from mdr_plugin.cli import main
from mdr_plugin.core.dataset import unpack
from mdr_plugin.prediction.outputs import summarise
from mdr_plugin.prediction.subsets import among
from mdr_plugin.readers.formats.pack_file import write_pack
from mdr_plugin.simulation.cohort import Simulator
from mdr_plugin.simulation.design import Design
from mdr_plugin.simulation.writers import FORMATS

SIBLINGS = {"sibship_size": 4, "family_share": 0.8, "quantitative": True, "samples": 400, "variants": 600}


def files_of(folder, **design):
    """Write a cohort with an XOR, and find it in a random half."""
    cohort = Simulator(Design(model="xor", odds_ratio=10, allele_frequency="0.5", **design)).draw(1)
    dataset, searched = cohort.dataset, folder / "searched.txt"
    searched.write_text("\n".join(dataset.factors[index].name for index in {*cohort.loci[0], 0, 1, 2}))
    paths = [folder / f"all{suffix}" for suffix in FORMATS["plink"].suffixes]
    FORMATS["plink"].write(replace(dataset, family_ids=None, columns={}), *paths)
    people = pd.read_csv(paths[-1], sep="\t")
    first = people.sample(frac=0.5, random_state=1)
    first.IID.to_csv(folder / "first.txt", index=False, header=False)
    people.drop(first.index).to_csv(folder / "second.tsv", sep="\t", index=False)
    options = {"permutations": 0, "order": 2, "validation": "none", "kinship": "none", "interactions": True, "top": 2}
    result = mdr_plugin.run(paths[0], pheno=paths[-1], keep=folder / "first.txt", extract=searched, **options)
    return result, paths[0], {"pheno": paths[-1], "remove": folder / "first.txt"}, dataset


@pytest.fixture(scope="module")
def siblings(tmp_path_factory):
    return files_of(tmp_path_factory.mktemp("siblings"), **SIBLINGS)


def write_grm(prefix, dataset, rows):
    scores = stats.zscore(unpack(dataset.packed, len(dataset.sample_ids)), axis=1)[:, rows]
    (scores.T @ scores / len(scores))[np.tril_indices(len(rows))].astype("<f4").tofile(f"{prefix}.grm.bin")
    prefix.with_suffix(".grm.id").write_text("".join("{0}\t{0}\n".format(dataset.sample_ids[row]) for row in rows))
    return prefix


def test_noise_that_was_fitted_in_siblings_does_not_replicate():
    p_values = []
    for seed in range(24):
        dataset, _ = simulated(seed, False, **SIBLINGS | {"sibship_size": 10, "samples": 300, "variants": 400})
        whole, result, second = split(dataset, seed, kinship="none")
        tests = predict(result, second, kinship="none"), predict(result, whole)
        p_values.append([test.replication.p_value for test in tests])
    # By chance, the mean of 24 such scores is 0 with a standard error of 0.2.
    flattered, conditional = stats.norm.isf(p_values).mean(0)
    assert flattered > 1
    assert abs(conditional) < 0.6


def test_the_discovery_samples_are_allowed_for_even_if_they_are_removed(siblings):
    result, bed, reading, _ = siblings
    prediction, whole = predict(result, bed, **reading), predict(result, bed, pheno=reading["pheno"]).replication
    replication = prediction.replication
    assert (len(prediction.ids), replication.conditional_on, replication.test) == (200, 200, "score test")
    assert (replication.p_value, replication.table) == (pytest.approx(whole.p_value), whole.table)
    assert max(replication.p_value, replication.interaction_p) < 1e-4
    assert replication.relatedness.relatives > 350
    assert "relatives among the 200 discovery samples" in summarise(prediction)
    leaders = predict(result, bed, top=2, interactions=True, **reading)
    assert [model.replicates for model in leaders.models] == [True, False]
    assert "allowed for, by their kinship" in summarise(leaders)


def test_a_grm_must_hold_the_discovery_samples(siblings, tmp_path, capsys):
    result, bed, reading, dataset = siblings
    result.save(tmp_path / "result.json")
    flags = [word for name, path in reading.items() for word in (f"--{name}", path)]
    grm = write_grm(tmp_path / "all", dataset, np.arange(400))
    main(["predict", tmp_path / "result.json", bed, *flags, "--kinship", grm, "--out", tmp_path / "out"])
    assert "relatives among the 200 discovery samples" in capsys.readouterr().out
    tested = np.flatnonzero(~np.isin(dataset.sample_ids, reading["remove"].read_text().split()))
    prediction = predict(result, bed, kinship=write_grm(tmp_path / "half", dataset, tested), **reading)
    assert prediction.replication is None
    assert "The GRM lacks 200 of the discovery samples" in summarise(prediction)
    short = predict(result, mdr_plugin.read(bed, **reading), kinship=write_grm(tmp_path / "few", dataset, tested[1:]))
    assert "lacks 1 of the 200" in short.untestable
    assert f"'{dataset.sample_ids[tested[0]]}'" not in " ".join(short.warnings)
    with pytest.raises(InputError, match="neither a GRM"):
        predict(result, bed, kinship=tmp_path / "absent")


def test_relatives_of_discovery_samples_with_no_phenotype_are_not_tested(siblings, tmp_path):
    result, bed, reading, _ = siblings
    prediction = predict(result, bed, **reading | {"pheno": bed.with_name("second.tsv")})
    assert (prediction.replication, len(prediction.risks)) == (None, 200)
    assert "have close relatives in the discovery" in prediction.untestable

    people, first = pd.read_csv(reading["pheno"], sep="\t"), reading["remove"].read_text().split()
    unknown, sibship = people.IID.isin(first[:10]), siblings[3].family_ids
    people[~unknown].to_csv(tmp_path / "most.tsv", sep="\t", index=False)
    replication = predict(result, bed, **reading | {"pheno": tmp_path / "most.tsv"}).replication
    relatives = np.isin(sibship, np.array(sibship)[unknown]) & ~people.IID.isin(first)
    assert (replication.conditional_on, replication.discovery_relatives) == (190, relatives.sum())


def test_a_half_that_came_without_the_discovery_has_a_warning(siblings):
    result, bed, reading, _ = siblings
    prediction = predict(result, mdr_plugin.read(bed, **reading))
    assert (prediction.replication.allows_for_kinship, prediction.replication.conditional_on) == (True, 0)
    assert any("give that whole file" in warning for warning in prediction.warnings)


def test_relatives_are_allowed_for_where_the_discovery_was_a_filtered_copy(siblings, tmp_path):
    own, bed, reading, dataset = siblings
    rows = np.flatnonzero(np.isin(dataset.sample_ids, reading["remove"].read_text().split()))
    model, read = own.leaders()[0].factors, mdr_plugin.read(bed, pheno=reading["pheno"])
    write_pack(copy := among(read, rows, True), pack := tmp_path / "copy.mdrpack")
    result = mdr_plugin.run(copy, permutations=0, order=2, require=model[0], validation="none", kinship="none", top=1)
    replication, expected = predict(result, bed, discovery=pack, **reading), predict(own, bed, **reading).replication
    assert replication.replication.conditional_on == 200
    assert replication.replication.p_value == pytest.approx(expected.p_value, rel=1e-6, abs=0)
    alone = predict(result, mdr_plugin.read(bed, **reading), discovery=pack)
    assert any("give that whole file" in warning for warning in alone.warnings)


def test_unrelated_samples_are_tested_as_if_nothing_were_checked(tmp_path):
    result, bed, reading, _ = files_of(tmp_path, cases=200, variants=400)
    unchecked = predict(result, bed, kinship="none", **reading).replication
    assert unchecked.assumption == "With --kinship none, the samples are assumed to be unrelated."
    faulty = pd.read_csv(reading["pheno"], sep="\t", dtype=str)
    faulty.iloc[faulty.IID.isin(reading["remove"].read_text().split()[:3]).to_numpy(), 1] = "unsure"
    faulty.to_csv(tmp_path / "faulty.tsv", sep="\t", index=False)
    for pheno in (reading["pheno"], tmp_path / "second.tsv", tmp_path / "faulty.tsv"):
        checked = predict(result, bed, **reading | {"pheno": pheno}).replication
        assert (checked.relatedness.finding, checked.assumption) == ("harmless", None)
        assert replace(checked, relatedness=unchecked.relatedness, assumption=unchecked.assumption) == unchecked


def test_duplicates_stop_the_test_but_not_the_predictions():
    dataset, _ = doubled(1, False, variants=60)
    other = replace(dataset, sample_ids=[f"other{name}" for name in dataset.sample_ids])
    discovery = among(dataset, np.random.default_rng(0).permutation(600)[:200], True)
    result = mdr_plugin.run(discovery, permutations=0, order=2, validation="none", top=1)
    prediction = predict(result, other)
    assert (prediction.replication, len(prediction.risks)) == (None, 1200)
    assert "100% of the samples have the same calls" in summarise(prediction)
    with pytest.raises(InputError, match="have the same calls"):
        predict(result, other, top=1)
