import json
import shutil
import subprocess

import numpy as np
import pytest
from bgen import BgenReader

import mdr_plugin
from mdr_plugin.cli import main
from mdr_plugin.core.dataset import MISSING, unpack
from mdr_plugin.simulation.cohort import Simulator
from mdr_plugin.simulation.design import Design

SMALL = ["--cases", "101", "--variants", "20", "--missing", "0.1", "--chromosomes", "3"]
COHORT = Simulator(Design(cases=101, variants=20, missing=0.1)).draw(1).dataset
CALLS = unpack(COHORT.packed, 202)


def simulate(prefix, *options):
    assert main(["simulate", *SMALL, "--format", "bgen", *options, "--out", prefix]) == 0


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_dosages_look_imputed_and_are_nearest_to_the_simulated_calls(tmp_path):
    simulate(tmp_path / "c")
    sites, chances = [], []
    for number in (1, 2, 3):
        with BgenReader(tmp_path / f"c.chr{number}.bgen") as file:
            assert list(file.samples) == COHORT.sample_ids
            for variant in file:
                sites.append((variant.rsid, tuple(variant.alleles), variant.chrom))
                chances.append(variant.probabilities.copy())
    chromosomes = "1" * 7 + "2" * 7 + "3" * 6
    assert sites == [(one.name, one.alleles, at) for one, at in zip(COHORT.factors, chromosomes, strict=True)]
    dosages, called = np.array(chances) @ [0, 1, 2], CALLS != MISSING
    assert np.array_equal(np.isnan(dosages), ~called)
    assert np.array_equal(np.argmax(chances, axis=2)[called], CALLS[called])
    distances = np.abs(dosages - CALLS)[called]
    assert distances.max() < 0.41
    assert (distances > 0.1).mean() == pytest.approx(1 / 3, abs=0.03)


@pytest.mark.skipif(not shutil.which("plink2"), reason="needs plink2")
def test_plink_reads_the_calls_of_the_other_formats(tmp_path):
    simulate(tmp_path / "c")
    convert = "plink2 --bgen c.chr2.bgen ref-first --sample c.chr2.sample --hard-call-threshold 0.49 --make-bed"
    subprocess.run([*convert.split(), "--memory", "700"], cwd=tmp_path, check=True, capture_output=True)
    cohorts = [mdr_plugin.read(tmp_path / "plink2.bed", pheno=tmp_path / "c.pheno.tsv")]
    for name, suffix in (("vcf", "vcf.gz"), ("plink", "bed")):
        simulate(tmp_path / name, "--format", name)
        cohorts.append(mdr_plugin.read(tmp_path / f"{name}.{suffix}", pheno=tmp_path / "c.pheno.tsv", region="2"))
    assert len({(one.checksum(), tuple(one.factors), tuple(one.sample_ids)) for one in cohorts}) == 1
    assert len(cohorts[0].factors) == 7


def test_a_simulation_leaves_its_own_files_only_and_the_same_bytes(tmp_path):
    simulate(tmp_path / "again" / "c", "--chromosomes", "5", "--seed", "2")
    (tmp_path / "again" / "c.chr1.bgen.bgi").write_text("of the earlier file")
    for folder in ("again", "once"):
        simulate(tmp_path / folder / "c")
    assert contents(tmp_path / "again") == contents(tmp_path / "once")
    chromosomes = {f"c.chr{number}.{end}" for number in (1, 2, 3) for end in ("bgen", "sample")}
    assert contents(tmp_path / "once").keys() == {"c.pheno.tsv", "c.truth.json", *chromosomes}


@pytest.mark.parametrize("name", ["real.chr22.bgen", "real.chr1.sample"])
def test_a_real_chromosome_is_spared(tmp_path, name):
    (tmp_path / name).write_text("precious")
    assert [main(["simulate", "--format", kind, "--out", tmp_path / "real"]) for kind in ("table", "bgen")] == [2, 2]
    assert contents(tmp_path) == {name: b"precious"}


def test_a_replication_cohort_differs_only_in_its_people(tmp_path):
    simulate(tmp_path / "a", "--format", "plink", "--population-share", "0.4")
    simulate(tmp_path / "b", "--format", "plink", "--population-share", "0.4", "--seed", "2", "--id-prefix", "R")
    first, second = (json.loads((tmp_path / f"{name}.truth.json").read_text()) for name in "ab")
    assert "--id-prefix R" in second["command"]
    assert first | {"command": ""} == second | {"command": ""}
    files = contents(tmp_path)
    assert files["a.bim"] == files["b.bim"]
    assert files["a.bed"] != files["b.bed"]
    assert mdr_plugin.read(tmp_path / "b.bed").sample_ids == [f"R{number}" for number in range(1, 203)]


@pytest.mark.parametrize("kind", [{"population_odds_ratio": 4}, {"quantitative": True, "population_shift": 1}])
def test_the_null_phenotype_follows_the_populations_and_no_variant(kind):
    options = {"model": "additive", "heritability": 0.1, "population_share": 0.4, **kind}
    cohort = Simulator(Design(null_phenotype=True, **options)).draw(1)
    dataset = cohort.dataset
    assert dataset.checksum() == Simulator(Design(**options)).draw(1).dataset.checksum()
    real, noise = dataset.phenotype.values, np.array(dataset.columns["noise"], float)
    is_south, causal = np.array(dataset.columns["population"]) == "south", dataset.calls(cohort.loci[0][0])
    assert noise[is_south].mean() - noise[~is_south].mean() > 0.25
    for members in (is_south, ~is_south):
        assert sorted(noise[members]) == sorted(real[members])
        assert np.corrcoef(causal[members], real[members])[0, 1] > 0.2
        assert abs(np.corrcoef(causal[members], noise[members])[0, 1]) < 0.12


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("simulate --chromosomes 23 --variants 50", "1 to 22"),
        ("simulate --chromosomes 5 --variants 4", "--variants only 4"),
        ("simulate --id-prefix a,b", "--id-prefix is 'a,b'"),
        ("simulate --null-phenotype", "needs a phenotype file"),
        ("simulate --null-phenotype --survival --format plink", "does not apply to survival"),
        ("power --null-phenotype", "--null-phenotype"),
        ("power --vary chromosomes=1,2", "no option chromosomes"),
    ],
)
def test_senseless_options_are_refused(tmp_path, capsys, words, message):
    assert main([*words.split(), "--out", tmp_path / "c"]) == 2
    assert message in capsys.readouterr().err
