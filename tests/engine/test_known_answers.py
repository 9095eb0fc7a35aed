"""What other programs printed for public data, and what was planted."""

import csv

import numpy as np
import pytest
from cohorts import dataset_of, method_of, random_calls

import mdr_plugin as mdr
from mdr_plugin.analysis.whole import analyse

AS_OTHERS_DO = {"measure": "balanced-accuracy", "unclassified": "drop", "permutations": 0}


def test_the_guide_of_java_mdr(reference_data):
    folder = reference_data / "java-guide"
    result = mdr.run(mdr.read(folder / "sample.tsv"), order="1-4", fold_file=folder / "folds.tsv", **AS_OTHERS_DO)
    assert [
        (" ".join(model.factors), f"{model.train:.4f}", f"{model.test:.4f}", model.cvc) for model in result.orders
    ] == [
        ("X1", "0.5539", "0.5175", 9),
        ("X1 X8", "0.6083", "0.5650", 8),
        ("X1 X6 X8", "0.8725", "0.8702", 10),
        ("X1 X2 X6 X8", "0.8756", "0.8489", 9),
    ]
    assert result.best.order == 3


@pytest.mark.parametrize(
    ("data", "answers", "phenotype", "options"),
    [
        ("r-mdr/mdr1.txt", "r-mdr/mdr1.top5.tsv", None, {"order": "1-3"}),
        ("asthma/asthma.csv", "asthma/r-mdr.top5.tsv", "casecontrol", {"threshold": "340/1238"}),
    ],
)
def test_the_output_of_r_mdr(reference_data, data, answers, phenotype, options):
    result = mdr.run(mdr.read(reference_data / data, pheno_name=phenotype), top=5, **options, **AS_OTHERS_DO)
    rows = csv.DictReader((reference_data / answers).read_text().splitlines(), delimiter="\t")
    expected = [(row["factors"], pytest.approx(float(row["balanced_accuracy"]), abs=1e-10)) for row in rows]
    assert [(",".join(model.factors), model.score) for model in result.top] == expected


@pytest.mark.parametrize(("file", "pair"), [("two-way.tsv", ["P1", "P2"]), ("two-way-missing.tsv", ["M0P0", "M0P1"])])
def test_the_true_loci_of_gametes_come_first(reference_data, file, pair):
    result = mdr.run(mdr.read(reference_data / "gametes" / file))
    head = result.leaders()[1]
    assert result.best.factors == head.factors == pair
    assert (result.best.p_value, head.p_adjusted) == (1 / 1001, 2 / 1001)


def test_all_pairs_of_penncath(reference_data):
    folder = reference_data / "penncath"
    dataset = mdr.read(folder / "penncath_lite.bed", pheno=folder / "penncath_clinical.csv", pheno_name="CAD")
    first, second = mdr.run(dataset, order="2", permutations=0, top=2).top
    called = [1401 - model.table.unclassified_cases - model.table.unclassified_controls for model in (first, second)]
    assert (first.factors, round(first.score, 4), called[0]) == (["rs887701", "rs7969382"], 0.0184, 833)
    assert (second.factors, round(second.score, 4), called[1]) == (["rs853010", "rs6970119"], 0.0181, 1353)


def test_the_verdict_names_a_planted_pair_without_passengers():
    named = []
    for seed in range(20):
        random = np.random.default_rng(seed)
        calls = random_calls(random, 8, 800, rarest=0.45)
        status = random.random(800) < 0.35 + 0.3 * ((calls[2] == 1) ^ (calls[5] == 1))
        named.append(analyse(dataset_of(calls, status), method_of(order="1-4", permutations=99)).verdict.factors)
    assert named.count(["F2", "F5"]) >= 18
