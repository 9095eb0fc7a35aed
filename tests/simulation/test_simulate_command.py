import json
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import mdr_plugin
from mdr_plugin.cli import main
from mdr_plugin.core.dataset import MISSING
from mdr_plugin.simulation import writers
from mdr_plugin.simulation.cohort import Simulator
from mdr_plugin.simulation.design import Design

EXAMPLES = Path(__file__).parents[2] / "examples"
SMALL = ["--cases", "51", "--controls", "80", "--variants", "7", "--missing", "0.1"]


def genotypes(dataset):
    return {
        factor.name: [None if call == MISSING else factor.levels[call] for call in dataset.calls(index)]
        for index, factor in enumerate(dataset.factors)
    }


def small_cohort():
    return Simulator(Design(cases=51, controls=80, variants=7, missing=0.1)).draw(1).dataset


@pytest.mark.parametrize(("name", "suffix"), [("table", ".csv"), ("plink", ".bed"), ("vcf", ".vcf.gz")])
def test_every_format_holds_the_cohort(tmp_path, monkeypatch, name, suffix):
    monkeypatch.setattr(writers, "BLOCK_CALLS", 100)
    assert main(["simulate", *SMALL, "--format", name, "--out", tmp_path / "c"]) == 0
    read = mdr_plugin.read(tmp_path / f"c{suffix}", **({"pheno": tmp_path / "c.pheno.tsv"} if name == "vcf" else {}))
    assert genotypes(read) == genotypes(small_cohort())
    assert read.phenotype.values.tolist() == small_cohort().phenotype.values.tolist()
    assert not list(tmp_path.glob(".*"))


def test_counts_are_of_the_counted_allele(tmp_path):
    assert main(["simulate", *SMALL, "--format", "counts", "--out", tmp_path / "c"]) == 0
    counts = np.genfromtxt(tmp_path / "c.csv", delimiter=",", skip_header=1, filling_values=MISSING)[:, 2:]
    assert counts.T.tolist() == [small_cohort().calls(index).tolist() for index in range(7)]


@pytest.mark.skipif(not (shutil.which("plink2") and shutil.which("bcftools")), reason="needs plink2 and bcftools")
def test_other_programs_read_the_same_calls(tmp_path):
    for name in ("plink", "vcf"):
        assert main(["simulate", *SMALL, "--format", name, "--out", tmp_path / "c"]) == 0
    export = ["plink2", "--bfile", "c", "--export", "vcf", "--memory", "700", "--out", "exported"]
    subprocess.run(export, cwd=tmp_path, check=True, capture_output=True)
    query = ["bcftools", "query", "-f", r"%ID %REF %ALT[ %GT]\n"]
    indexed = subprocess.check_output([*query, "-r", "1", "c.vcf.gz"], cwd=tmp_path)
    assert indexed.count(b"\n") == 7
    assert indexed == subprocess.check_output([*query, "exported.vcf"], cwd=tmp_path)


def test_the_truth_describes_the_file_by_its_alleles(tmp_path):
    assert main(["simulate", "--model", "0,0,0,0,0,0,1,1,0", "--out", tmp_path / "c"]) == 0
    [model] = json.loads((tmp_path / "c.truth.json").read_text())["models"]
    dataset = mdr_plugin.read(tmp_path / "c.csv")
    copies = [
        [genotype.count(allele) for genotype in genotypes(dataset)[factor]]
        for factor, allele in zip(model["factors"], model["counted_alleles"], strict=True)
    ]
    assert np.array(model["penetrance"])[tuple(copies)].tolist() == dataset.phenotype.values.tolist()


def test_a_trait_and_its_populations_can_be_analysed(tmp_path):
    options = ["--quantitative", "--population-share", "0.4", "--population-shift", "2", "--heritability", "0.1"]
    assert main(["simulate", *options, "--out", tmp_path / "c"]) == 0
    result = mdr_plugin.run(tmp_path / "c.csv", covar_name="population", permutations=0)
    [model] = json.loads((tmp_path / "c.truth.json").read_text())["models"]
    assert set(result.best.factors) == set(model["factors"])
    assert (result.data.cases, result.data.covariates) == (None, ["population"])


def test_the_example_comes_from_its_recorded_command_and_is_found(tmp_path):
    truth = json.loads((EXAMPLES / "cohort.truth.json").read_text())
    assert main([*shlex.split(truth["command"])[1:], "--out", tmp_path / "cohort"]) == 0
    assert (tmp_path / "cohort.csv").read_bytes() == (EXAMPLES / "cohort.csv").read_bytes()
    best = mdr_plugin.run(EXAMPLES / "cohort.csv").best
    assert (set(best.factors), best.p_value) == (set(truth["models"][0]["factors"]), pytest.approx(1 / 1001))


def test_only_an_earlier_simulation_is_replaced(tmp_path, capsys):
    (tmp_path / "real.csv").write_text("precious")
    assert main(["simulate", "--out", tmp_path / "real"]) == 2
    assert "real data" in capsys.readouterr().err
    assert (tmp_path / "real.csv").read_text() == "precious"
    assert [main(["simulate", *SMALL, "--out", tmp_path / "c"]) for _ in range(2)] == [0, 0]


def test_real_data_of_another_format_are_not_marked_as_simulated(tmp_path):
    (tmp_path / "real.bed").write_text("precious")
    assert [main(["simulate", "--format", name, "--out", tmp_path / "real"]) for name in ("table", "plink")] == [2, 2]
    assert (tmp_path / "real.bed").read_text() == "precious"


def test_the_table_is_not_overwritten(tmp_path, capsys):
    (tmp_path / "c.csv").write_text("a,p\n0,0.1\n1,0.2\n2,0.3\n")
    assert main(["simulate", "--model", tmp_path / "c.csv", "--out", tmp_path / "c"]) == 2
    assert "overwrite the input" in capsys.readouterr().err
