"""Relatives, matched sets, times and the transform, through the command line."""

import shutil
import subprocess
from dataclasses import replace

import pytest

import mdr_plugin

PLANTED = "--model xor --allele-frequency 0.5 --odds-ratio 6 --format plink --out c"
READING = "c.bed --pheno c.pheno.tsv"
KINDS = {
    "relatives": ("--sibship-size 6 --family-share 0.9 --cases 240 --variants 500", "--extract few.txt"),
    "matched": ("--set-sizes 1:1,1:3 --cases 200 --variants 12", "--matched set"),
    "time": ("--survival --samples 400 --variants 12", "--time time"),
    "skewed": ("--quantitative --skew 1 --variants 12", "--transform rank-normal"),
}


def simulate(mdr, tmp_path, kind):
    design, options = KINDS[kind]
    causal = mdr(f"simulate {PLANTED} {design}").out.split("Causal: ")[1].split()[:2]
    (tmp_path / "few.txt").write_text("\n".join([*causal, *(f"snp{number}" for number in range(1, 11))]))
    return sorted(causal, key=lambda name: int(name[3:])), f"{options} --permutations 59"


def numbers(path):
    return replace(mdr_plugin.load(path), account=None, options=None, digests=None, roster=None)


@pytest.mark.parametrize("kind", KINDS)
def test_a_pack_and_its_parts_give_the_result_of_one_run(mdr, tmp_path, kind):
    causal, options = simulate(mdr, tmp_path, kind)
    options += " --interactions --signals 1"
    assert mdr(f"run {READING} {options} --out whole").status == 0
    assert mdr(f"pack {READING} {options} --out c").status == 0
    for part in (1, 2):
        assert mdr(f"run c.mdrpack {options} --part {part}/2 --out p{part}").status == 0
    assert mdr("merge p1.part p2.part --out merged").status == 0
    whole = numbers("whole.json")
    assert numbers("merged.json") == whole
    assert whole.verdict.interaction == whole.signals[0].factors == causal
    assert (whole.data.relatedness.finding == "allowed for") == (kind == "relatives")


@pytest.mark.skipif(not shutil.which("plink2"), reason="plink2 is not installed")
def test_a_grm_serves_where_the_variants_are_too_few(mdr, tmp_path):
    causal, _ = simulate(mdr, tmp_path, "relatives")
    for words in ("--make-grm-bin --out c", "--extract few.txt --make-bed --out few"):
        subprocess.run(["plink2", "--bfile", "c", *words.split()], check=True, capture_output=True)
    assert "assumed to be unrelated" in " ".join(mdr("run few.bed --permutations 59 --out blind").out.split())
    mdr("run c.bed --extract few.txt --permutations 59 --out auto")
    assert "allowed for" in mdr("run few.bed --kinship c.grm.bin --permutations 59 --out given").out
    auto, given = (mdr_plugin.load(f"{name}.json") for name in ("auto", "given"))
    assert given.verdict.factors == causal
    assert given.data.relatedness.relatives == pytest.approx(auto.data.relatedness.relatives, abs=5)
    assert given.model(causal).score == pytest.approx(auto.model(causal).score, rel=0.1)


def test_signals_are_added_only_under_the_same_null_model(mdr, tmp_path):
    options = simulate(mdr, tmp_path, "relatives")[1]
    mdr(f"run {READING} {options} --kinship none --out plain")
    refused = mdr(f"run {READING} {options} --condition plain.json --out more")
    assert refused.status == 1
    assert "was made with --kinship none" in refused.err


def test_folds_that_cannot_keep_the_sets_whole_are_refused(mdr, frame):
    few = mdr("run cohort.csv --matched site --out o")
    assert few.status == 1
    assert "There are 3 matched sets, too few for the groups of --validation cv" in few.err
    frame.assign(fold=[number % 2 for number in range(300)]).fold.to_csv("folds.csv")
    assert (
        "part 3 of the matched sets of site" in mdr("run cohort.csv --matched site --fold-file folds.csv --out o").err
    )


def test_pairs_given_as_strata_get_the_right_advice(mdr, frame):
    frame.assign(site=[number // 2 for number in range(300)]).to_csv("cohort.csv")
    assert "give them with --matched" in mdr("run cohort.csv --strata site --out o").err
