"""One imputed cohort gives one dataset and one result, in every form."""

import numpy as np
import pandas as pd
import pgenlib
import pytest
from readers.cohort_files import genotypes, names, read, record, refusal, run, shown, write
from readers.imputed_files import PLINK, imputed_vcf

import mdr_plugin
from mdr_plugin.core.dataset import Imputation
from mdr_plugin.core.errors import UsageError
from mdr_plugin.outputs.command import arguments
from mdr_plugin.outputs.methods import methods
from mdr_plugin.readers import read_dataset
from mdr_plugin.readers.formats.bgen import BgenReader
from mdr_plugin.readers.formats.pack_file import write_pack
from mdr_plugin.readers.formats.pgen_header import with_dosages
from mdr_plugin.readers.options import ReadOptions
from mdr_plugin.readers.samples.roles import Fitted

WITH_X = [
    *("source.vcf", "two.pgen", "mixed.pgen", "v11.bgen", "v12.bgen", "v13.bgen", "first.bgen"),
    *("ds.vcf", "gp.vcf.gz", "hds.vcf", "force.vcf", "binary.bcf"),
]
FORMS = [*WITH_X, "only.vcf", "counts.raw"]


def plain_account(imputed, threshold, variants, samples=slice(None)):
    calls, distance = (part[:variants, samples] for part in imputed.calls(threshold))
    dosages = (imputed.dosages * (1 + imputed.haploid))[:variants, samples] / 1000
    frequency = np.nanmean(dosages, 1) / 2
    r2 = np.nanvar(dosages, 1) / (2 * frequency * (1 - frequency) * (1 + imputed.haploid[:variants, samples].mean(1)))
    known = ~np.isnan(distance)
    mean, poor = round(np.nanmean(distance) / 1000, 3), (r2 < 0.8) & (np.nansum(distance, 1) > 0)
    return Imputation(threshold, known.sum(), (distance > 100).sum(), mean, (known & (calls < 0)).sum(), poor.sum())


@pytest.mark.parametrize("threshold", [0.5, 0.1])
@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_calls_of_the_true_dosages(imputed_forms, imputed, name, threshold):
    options = {"pheno": imputed_forms / "people.psam", "hard_call_threshold": threshold}
    dataset, expected = (read(imputed_forms / file, **options) for file in (name, "source.vcf"))
    assert [shown(dataset, name) for name in names(dataset)] == imputed.pairs(threshold)[:15]
    assert dataset.checksum() == expected.checksum()
    assert name == "counts.raw" or dataset.factors == expected.factors
    assert dataset.account.imputation == plain_account(imputed, threshold, 15)


@pytest.mark.parametrize("threshold", [0.5, 0.1])
@pytest.mark.parametrize("name", WITH_X)
def test_a_males_x_is_homozygous(imputed_forms, imputed, name, threshold):
    dataset = genotypes(imputed_forms / name, keep_sex_chromosomes=True, hard_call_threshold=threshold)
    assert shown(dataset, "rs15") == imputed.pairs(threshold)[15]
    assert dataset.account.imputation == plain_account(imputed, threshold, 16)


def test_males_may_be_named_in_the_phenotypes_file(imputed_forms, imputed, tmp_path):
    for ending in (".pgen", ".pvar"):
        (tmp_path / f"sexless{ending}").symlink_to(imputed_forms / f"two{ending}")
    people = pd.read_csv(imputed_forms / "two.psam", sep="\t", dtype=str)
    people.drop(columns="SEX").to_csv(tmp_path / "sexless.psam", sep="\t", index=False)
    dataset = read(tmp_path / "sexless.pgen", pheno=imputed_forms / "people.psam", keep_sex_chromosomes=True)
    assert shown(dataset, "rs15") == imputed.pairs(0.5)[15]


def test_eight_bits_differ_only_at_an_edge(imputed_forms, imputed):
    dataset, clear = read(imputed_forms / "bits8.bgen"), imputed.calls(0.5)[1][:15] < 496
    found = np.array([shown(dataset, name) for name in names(dataset)])
    assert (found == np.array(imputed.pairs(0.5)[:15]))[clear].all()


def test_every_form_gives_one_result(imputed_forms):
    results = []
    for name in ("two.pgen", "v11.bgen", "first.bgen", "gp.vcf.gz", "only.vcf", "counts.raw"):
        cohort = mdr_plugin.read(imputed_forms / name, pheno=imputed_forms / "people.psam")
        results.append(mdr_plugin.run(cohort, order=2, permutations=0, kinship="none"))
    assert list(results[0].top[0].factors) == ["rs0", "rs1"]
    assert all(result.top == results[0].top for result in results)
    assert arguments(results[1])[0] == [str(imputed_forms / "v11.bgen")]
    assert "Imputed dosages were replaced by the nearest genotype" in " ".join(methods(results[1]).sentences)


def test_a_model_is_applied_with_its_own_threshold_to_either_order_of_alleles(imputed_forms):
    cohort = mdr_plugin.read(imputed_forms / "v12.bgen", hard_call_threshold=0.1)
    fitted = Fitted(cohort.factors, "status", "1", [], None, cohort.account.options)
    for given, used in ((None, 0.1), (0.3, 0.3), (0.5, 0.5)):
        options = ReadOptions(hard_call_threshold=given)
        again = read_dataset([imputed_forms / "first.bgen"], options, [BgenReader()], False, fitted)
        assert again.account.imputation.threshold == used
        assert np.array_equal(again.packed, cohort.packed) == (used == 0.1)


def test_the_account_is_of_the_analysed_samples_and_kept_variants(imputed_forms, imputed, tmp_path):
    keep = write(tmp_path / "keep.txt", "\n".join(imputed.ids[::2]))
    account = read(imputed_forms / "v12.bgen", keep=keep, region="1").account
    assert account.imputation == plain_account(imputed, 0.5, 8, slice(None, None, 2))
    assert f"Of {account.imputation.calls:,}, {account.imputation.uncertain:,} " in " ".join(account.notes)
    typed, poor = (read(imputed_forms / "v12.bgen", extract=write(keep, name)).account for name in ("rs3", "rs5"))
    assert (typed.imputation, typed.warnings) == (None, [])
    assert "very uncertain" in poor.warnings[0]
    assert read(imputed_forms / "v12.bgen", hard_call_threshold=0, geno=0.1).account.imputation is None


def test_a_pack_keeps_the_account_and_the_threshold(imputed_forms, tmp_path):
    write_pack(dataset := read(imputed_forms / "two.pgen", hard_call_threshold=0.2), tmp_path / "a.mdrpack")
    assert read(tmp_path / "a.mdrpack", hard_call_threshold=0.2).account == dataset.account
    with pytest.raises(UsageError, match="not packed with this --hard-call-threshold"):
        read(tmp_path / "a.mdrpack", hard_call_threshold=0.5)


@pytest.mark.parametrize("threshold", [-0.1, 0.51])
def test_a_threshold_out_of_range_is_refused(threshold):
    with pytest.raises(UsageError, match=r"--hard-call-threshold is .* from 0 to 0\.5"):
        read("any.bgen", hard_call_threshold=threshold)


@pytest.mark.parametrize("name", ["two.pgen", "v11.bgen", "v13.bgen", "ds.vcf", "binary.bcf", "counts.raw"])
def test_the_background_is_called_alike(imputed_forms, tmp_path, name):
    options = {"pheno": imputed_forms / "people.psam", "hard_call_threshold": 0.3}
    background = read(imputed_forms / name, extract=write(tmp_path / "ids", "rs0"), **options).background
    whole = read(imputed_forms / "source.vcf", **options)
    rows = [names(whole).index(name) for name in names(background)]
    assert len(rows) >= 13
    assert np.array_equal(background.packed, whole.packed[rows])


def test_a_pgen_with_dosages_may_have_more_alleles_and_unsplit_ends_of_x(tmp_path):
    records = [
        record("0/0 0/1 1/1 0/0", id="three", alt="T"),
        record("0/0:0.02 0/1:0.97 0/1:1.04 ./.:1.7", chrom="X", id="end", format="GT:DS"),
    ]
    write(tmp_path / "a.vcf", imputed_vcf(*records))
    write(tmp_path / "men.psam", "#IID\tSEX\na\t1\nb\t1\nc\t1\nd\t1\n")
    run(tmp_path, f"{PLINK} --vcf a.vcf dosage=DS --psam men.psam --make-pgen --out a")
    # This PLINK imports no third allele beside dosages.
    write(tmp_path / "a.pvar", (tmp_path / "a.pvar").read_text().replace("three\tA\tT", "three\tA\tG,T"))
    dataset = genotypes(tmp_path / "a.pgen", keep_sex_chromosomes=True)
    assert shown(dataset, "end") == ["AA", "AG", "AG", "GG"]
    assert dataset.account.variants.left_out == {"more than two alleles": 1}


@pytest.mark.parametrize("provisional", [False, None])
def test_dosages_are_found_in_every_block_of_a_pgens_header(tmp_path, provisional):
    total, dosed, path = 65_540, [3, 65_535, 65_538], tmp_path / "a.pgen"
    values = np.ones((total, 4), np.float32)
    values[dosed, 0] = 0.3
    with pgenlib.PgenWriter(bytes(path), 4, total, nonref_flags=provisional, dosage_present=True) as writer:
        writer.append_dosages_batch(values)
    assert np.flatnonzero(with_dosages(path, total)).tolist() == dosed


@pytest.fixture(params=["vcf", "bcf"])
def one_record(request, tmp_path):
    def written(keys, cells, chrom="1"):
        write(tmp_path / "a.vcf", imputed_vcf(record(cells, chrom, id="v", format=keys)))
        if request.param == "bcf":
            run(tmp_path, "bcftools view a.vcf -Ob -o a.bcf")
        return tmp_path / f"a.{request.param}"

    return written


@pytest.mark.parametrize(
    ("keys", "cells", "threshold", "expected"),
    [
        ("GT:DS", "0/0:0.8 ./.:0.8 0/1:0.5 0/.:1.9", 0.5, ["AA", "AG", "AG", "GG"]),
        ("GT:DS", "0/0:0.8 ./.:0.8 1/1 0/1:0.7", 0.2, [None, "AG", "GG", None]),
        ("GT:DS", "0/0:0 .:0.8 .:0.2 1/1:2", 0.5, ["AA", "AG", "AA", "GG"]),
        ("GT:DS", "0:0 .:0.8 .:0.5 0/1:1", 0.5, ["AA", "GG", None, "AG"]),
        ("GT:DS", "0:0.1 1:1.9 .:1.2 0/1:1", 0.5, ["AA", "GG", "GG", "AG"]),
        ("GT:DS:FT", "./.:0.1:low ./.:0.9:PASS 1/1:2:low 0/0:0:.", 0.5, [None, "AG", None, "AA"]),
        ("GT:GP", "0/0:0,30,90 ./.:0,0,1 0/1:40,0,40 1/1:90,30,0", 0.1, ["AA", None, "AG", "GG"]),
        ("GP", "0.4,0.2,0.4 0,0,0 0.2,0.8 0.98,0.01,0", 0.5, ["AG", None, "GG", "AA"]),
        ("DS", "0.1 . 2.001 1.5", 0.5, ["AA", None, "GG", None]),
    ],
)
def test_a_vcfs_call_stands_and_its_dosage_fills_in(one_record, keys, cells, threshold, expected):
    assert shown(genotypes(one_record(keys, cells), hard_call_threshold=threshold), "v") == expected


@pytest.mark.parametrize(
    ("keys", "cells", "cause"),
    [("GP", "0,0,1 0,30,90 40,0,40 .", "phred-scaled"), ("DS", "0 2.5 1 1", "not one number from 0 to 2")],
)
def test_what_is_no_dosage_is_refused_if_there_is_no_gt(one_record, keys, cells, cause):
    message = refusal(one_record(keys, cells), need_phenotype=False)
    assert "sample 'b'" in message
    assert cause in message


def test_odd_lines_of_dosages(tmp_path):
    def written(keys, cells):
        return write(tmp_path / "a.vcf", imputed_vcf(record(cells, id="v", format=keys)))

    for keys, cells in [("DS", "0.1 NA 1.2 2"), ("DS:GT", "0.1 . 1.2 2"), ("GT:DS", "0/0:0 ./.: 0/1 ./.:1.9")]:
        assert shown(genotypes(written(keys, cells)), "v") == ["AA", None, "AG", "GG"]
    assert "line 12: sample 'b'" in refusal(written("DS", "0.1 x 1.2 2"), need_phenotype=False)
    cut = imputed_vcf(record("0.1 1 2 0.95", format="DS"))[:-4]
    assert "cut short" in refusal(write(tmp_path / "a.vcf", cut), need_phenotype=False)
