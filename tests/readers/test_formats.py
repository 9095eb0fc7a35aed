import numpy as np
import pytest
from bed_reader import open_bed
from readers.cohort_files import genotypes, names, read, refusal, shown, write

from mdr_plugin.core.errors import InputError

WITH_PLACES = [
    *("plain.vcf", "gzip.vcf.gz", "bgzip.vcf.gz", "binary.bcf", "bare.bcf", "one.vcf", "two.vcf.gz"),
    *("one.bed", "two.bed", "one.fam", "two", "pgen.pgen", "pgen", "zst.pvar.zst", "zst"),
    *("ped.ped", "ped.map", "compound", "tab.ped", "twoped.ped"),
]
WITHOUT_PLACES = ["one.raw", "two.raw", "table.csv", "table.tsv.gz", "table.xlsx"]


@pytest.mark.parametrize("name", WITH_PLACES + WITHOUT_PLACES)
def test_every_format_gives_one_dataset(formats, cohort, name):
    dataset, expected = (read(formats / file, pheno=formats / "pheno.txt") for file in (name, "plain.vcf"))
    assert [shown(dataset, name) for name in cohort.names] == [cohort.pairs(at) for at in range(24)]
    assert dataset.phenotype.values.tolist() == cohort.status.tolist()
    assert dataset.checksum() == expected.checksum()
    assert [(f.levels, f.alleles) for f in dataset.factors] == [(f.levels, f.alleles) for f in expected.factors]
    assert name in WITHOUT_PLACES or dataset.factors == expected.factors


@pytest.mark.parametrize("name", ["two.bed", "pgen.pgen", "ped.ped", "one.raw", "counted.raw", "table.csv"])
def test_own_phenotype_is_used(formats, name):
    assert read(formats / name).checksum() == read(formats / "plain.vcf", pheno=formats / "pheno.txt").checksum()


def test_raw_shows_the_allele_that_it_lacks_as_unknown(formats, cohort):
    dataset = read(formats / "counted.raw")
    assert [set(factor.alleles) for factor in dataset.factors] == [{ref, "?"} for ref, _ in cohort.alleles]


def test_a_file_per_chromosome_is_one_cohort_whatever_the_order_of_samples(formats):
    parts, whole = genotypes(formats / "chr1.vcf.gz", formats / "chr2.bcf"), genotypes(formats / "plain.vcf")
    assert (parts.checksum(), parts.factors) == (whole.checksum(), whole.factors)


def test_files_of_different_samples_or_the_same_variants_are_refused(formats, cohort, tmp_path):
    other = write(tmp_path / "other.vcf", cohort.vcf().replace("\ts60\n", "\tstranger\n"))
    assert "different samples" in refusal(formats / "one.bed", other)
    assert "both hold rs0" in refusal(formats / "one.bed", formats / "plain.vcf")


def test_all_members_of_a_fileset_may_be_named(formats):
    dataset = read(*(formats / f"one.{suffix}" for suffix in ("bed", "bim", "fam")))
    assert len(dataset.factors) == 24
    assert [file.path for file in dataset.account.files] == [f"{formats}/one.{end}" for end in ("bed", "bim", "fam")]
    assert len(genotypes(formats / "bgzip.vcf.gz", formats / "bgzip.vcf.gz.tbi").factors) == 24


def test_absent_files_and_folders_are_named(tmp_path):
    assert "nothing.vcf" in refusal(tmp_path / "nothing.vcf")
    assert "lone.bim" in refusal(write(tmp_path / "lone.bed", b"\x6c\x1b\x01"))
    assert "folder" in refusal(tmp_path)


def test_both_forms_of_lct_are_one_dataset(reference_data):
    bed, vcf = (genotypes(reference_data / "lct" / name) for name in ("LCT.bed", "LCT.vcf.gz"))
    assert len(bed.factors) == 607
    assert (bed.checksum(), bed.factors, bed.sample_ids) == (vcf.checksum(), vcf.factors, vcf.sample_ids)


def test_penncath_is_joined_by_its_quoted_family_ids_and_decoded_as_bed_reader_does(reference_data):
    folder = reference_data / "penncath"
    dataset = read(folder / "penncath_lite.bed", pheno=folder / "penncath_clinical.csv", pheno_name="CAD")
    assert (dataset.phenotype.values.sum(), len(dataset.sample_ids), dataset.sample_ids[0]) == (933, 1401, "10002")
    with open_bed(folder / "penncath_lite.bed") as bed:
        calls, first_alleles = bed.read().T, bed.allele_1
        varied = np.array([len(np.unique(row[~np.isnan(row)])) > 1 for row in calls])
        assert names(dataset) == bed.sid[varied].tolist()
    for index, (row, allele) in enumerate(zip(calls[varied], first_alleles[varied], strict=True)):
        expected = row if dataset.factors[index].alleles[1] == allele else 2 - row
        assert np.array_equal(dataset.calls(index), np.nan_to_num(expected, nan=255))


@pytest.mark.parametrize(
    ("name", "samples", "factors", "cases"),
    [
        ("asthma/asthma.csv", 1578, 51, 340),
        ("java-guide/sample.tsv", 400, 20, 200),
        ("r-mdr/mdr1.txt", 250, 25, 125),
        ("gametes/two-way-missing.tsv", 1600, 20, 800),
        ("gametes/heterogeneity-50.tsv", 1600, 20, 800),
    ],
)
def test_other_programs_tables_are_read_as_they_are(reference_data, name, samples, factors, cases):
    dataset = read(reference_data / name)
    assert (len(dataset.sample_ids), len(dataset.factors), dataset.phenotype.values.sum()) == (samples, factors, cases)


def test_every_conforming_vcf_is_read_or_has_nothing_to_analyse(reference_data):
    refused, paths = {}, list((reference_data / "vcf-spec").glob("*/*.vcf"))
    for path in paths:
        try:
            records = sum(not line.startswith("#") for line in path.read_text().splitlines() if line)
            assert genotypes(path).account.variants.read == records
        except InputError as error:
            refused[path.name] = str(error)
    assert len(paths) == 16
    assert refused.keys() == {"passed_fileformat_header_002.vcf", "zero_length_LAA.vcf"}
    assert "one genotype: 1" in refused["passed_fileformat_header_002.vcf"]
    assert "no GT field: 6" in refused["zero_length_LAA.vcf"]
