from dataclasses import replace

import numpy as np
import pysam
import pytest
from readers.cohort_files import genotypes, lines, names, read, record, refusal, run, shown, vcf, write

from mdr_plugin.core.errors import UsageError

PLACED = ["plain.vcf", "bgzip.vcf.gz", "binary.bcf", "two.vcf.gz", "one.bed", "zst.pgen", "ped.ped"]


@pytest.mark.parametrize("name", PLACED)
@pytest.mark.parametrize(
    ("region", "expected"),
    [
        ("chr1:2000-4000", [1, 2, 3]),
        ("2:11,000-", [22, 23]),
        (["2:1000", "1:3000-5000", "1:4000-6000"], [2, 3, 4, 5, 12]),
        ("1:12000,2", range(11, 24)),
    ],
)
def test_regions_select_alike_with_or_without_an_index(formats, name, region, expected, caplog):
    with caplog.at_level("INFO", "mdr_plugin"):
        dataset = genotypes(formats / name, region=region)
    assert names(dataset) == [f"rs{at}" for at in expected]
    assert dataset.account.variants.left_out == {"outside the regions": 24 - len(expected)}
    assert "out of date" not in caplog.text


@pytest.mark.parametrize("name", PLACED)
def test_a_regions_file_counts_from_zero_and_an_empty_region_is_an_error(formats, tmp_path, name):
    regions = write(tmp_path / "genes.bed", "track name=genes\nchr1\t1e+03\t3,000\tgene one\n2\t999\t1000\ttwo\n")
    assert names(genotypes(formats / name, regions_file=regions)) == ["rs1", "rs2", "rs12"]
    assert "outside the regions: 24" in refusal(formats / name, need_phenotype=False, region="3")
    assert "2:5-9 holds no variant" in refusal(formats / name, need_phenotype=False, region="1,2:5-9")


def test_bad_regions_are_refused(formats, tmp_path):
    for region in ("1:500-100", "1:a-b", ""):
        with pytest.raises(UsageError, match="--region"):
            read(formats / "one.bed", region=region)
    assert "line 2" in refusal(formats / "one.bed", regions_file=write(tmp_path / "a.bed", "1 5 10\n1 20\n"))
    assert "no positions" in refusal(formats / "table.csv", region="1")


@pytest.mark.parametrize("name", ["one.bed", "pgen.pgen", "binary.bcf", "table.csv", "two.raw"])
def test_lists_and_thresholds_select_what_plink_does(formats, cohort, tmp_path, name):
    lists = {
        "keep": lines(((own, own) for own in cohort.ids[:50]), " "),
        "remove": "s3 s3\ns55 s55\n",
        "extract": lines([name] for name in cohort.names[2:]),
        "exclude": "rs5\nrs404\n",
    }
    paths = {option: write(tmp_path / option, text) for option, text in lists.items()}
    flags = " ".join(f"--{option} {option}" for option in lists)
    run(tmp_path, f"plink1.9 --memory 256 --bfile {formats}/one {flags} --maf 0.25 --geno 0.05 --make-bed --out a")
    dataset = read(formats / name, pheno=formats / "pheno.txt", maf=0.25, geno=0.05, **paths)
    assert dataset.checksum() == read(tmp_path / "a.bed").checksum()
    assert dataset.account.samples.left_out == {"not in --keep": 11, "in --remove": 1}
    variants = dataset.account.variants
    assert (variants.read, len(variants.left_out), variants.left_out["not in --extract"]) == (24, 4, 2)


@pytest.mark.parametrize(
    "text",
    [
        "s1\ns2\ns9\ns2\n",
        '\ufeffID\r\n"S1"\r\n\r\n s2 \r\ns9',
        "#FID\tIID\ns1\ts1\ns2 s2\ns9\ts9\n",
        "s1 s1 0 0 1 2\ns2 s2 0 0 1 2\ns9 s9 0 0 1 2\n",
        "Samples that passed QC\nage;sample\n30;s1\n40;s2\n50;s9\n",
        '"","x"\n"1","s1"\n"2","s2"\n"3","s9"\n',
        '"id"\n"1" "s1"\n"2" "s2"\n"3" "s9"\n',
        "s1, s2, s9\n",
        "s1\ns2\ns9\n".encode("utf-16"),
    ],
)
@pytest.mark.parametrize("name", ["one.bed", "plain.vcf"])
def test_sample_lists_as_people_save_them(formats, tmp_path, name, text):
    assert genotypes(formats / name, keep=write(tmp_path / "keep.txt", text)).sample_ids == ["s1", "s2", "s9"]


@pytest.mark.parametrize(
    "text", ["rs1 rs2\nrs9", 'SNP\r\n"RS1"\r\nrs2\r\n\r\nrs9 \r\n', "rs1,rs2,rs9", "rs1\nrs2\nrs9".encode("utf-16")]
)
def test_variant_lists_as_people_save_them(formats, tmp_path, text):
    assert names(read(formats / "one.bed", extract=write(tmp_path / "a.txt", text))) == ["rs1", "rs2", "rs9"]


def test_lists_that_match_nothing(formats, tmp_path):
    strangers, empty = write(tmp_path / "a.txt", "nobody\n"), write(tmp_path / "empty.txt", "")
    assert "names no sample" in refusal(formats / "one.bed", keep=strangers)
    assert "not in --extract: 24" in refusal(formats / "one.bed", extract=strangers)
    assert len(read(formats / "one.bed", remove=strangers, exclude=strangers).account.warnings) == 2
    assert read(formats / "one.bed", remove=empty, exclude=empty).checksum() == read(formats / "one.bed").checksum()


def on_chromosomes(folder, *chromosomes):
    return write(folder / "a.vcf", vcf(*(record("0/0 0/1 1/1 0/0", chrom=name, id=name) for name in chromosomes)))


def test_sex_chromosomes_are_left_out_unless_asked_for(tmp_path):
    path = on_chromosomes(
        tmp_path, "22", "X", "chrX", "23", "chrY", "24", "MT", "chrM", "26", "NC_000023.11", "XY", "25"
    )
    assert names(genotypes(path)) == ["22", "XY", "25"]
    assert len(genotypes(path, keep_sex_chromosomes=True).factors) == 12


def test_other_species_need_their_number_of_autosomes(tmp_path):
    path = on_chromosomes(tmp_path, "22", "23", "29", "30")
    assert "--autosomes" in refusal(path, need_phenotype=False)
    assert names(genotypes(path, autosomes=29)) == ["22", "23", "29"]


def test_a_models_factors_are_fetched_by_name_or_place_whatever_their_calls(tmp_path):
    records = [record("0/0 0/1 1/1 0/0", chrom, pos, f"rs{pos}") for chrom, pos in (("1", 1), ("1", 2), ("X", 3))]
    model = genotypes(write(tmp_path / "a.vcf", vcf(*records)), keep_sex_chromosomes=True).factors
    others = [
        record("1/1 1/1 1/1 1/1", "chr1", 900, "rs1"),
        record("0/0 0/1 1/1 0/0", "chr1", 5, "unwanted"),
        record("0/0 0/1 1/1 0/0", "chrX", 3, "renamed"),
    ]
    pheno = write(tmp_path / "p.csv", "id,smoke,status\na,yes,1\nb,yes,NA\nc,yes,0\n")
    dataset = genotypes(write(tmp_path / "b.vcf", vcf(*others)), only=model, pheno=pheno, factor="smoke")
    assert names(dataset) == ["rs1", "renamed", "smoke"]
    assert (shown(dataset, "rs1"), shown(dataset, "smoke")) == (["GG"] * 4, ["yes", "yes", "yes", None])
    assert np.array_equal(dataset.phenotype.values, [1, np.nan, 0, np.nan], equal_nan=True)
    assert genotypes(tmp_path / "b.vcf", only=[replace(model[1], position=77)]).factors == []


def test_a_feature_of_no_length_holds_no_variant(formats, tmp_path):
    regions = write(tmp_path / "a.bed", "1\t1000\t1000\n1\t1999\t2000\n")
    assert names(genotypes(formats / "one.bed", regions_file=regions)) == ["rs1"]


@pytest.mark.parametrize("region", ["1", "1:5-", "1:3000000000-3000000005"])
def test_regions_reach_past_two_billion(tmp_path, region):
    path = write(tmp_path / "a.vcf", vcf(record("0/0 0/1 1/1 0/0", pos=3_000_000_001, id="far")))
    assert names(genotypes(path, region=region)) == ["far"]
    pysam.tabix_index(str(path), preset="vcf", csi=True)
    assert names(genotypes(f"{path}.gz", region=region)) == ["far"]


@pytest.mark.parametrize(("name", "kind"), [("a.bcf", "b"), ("a.vcf.gz", "z")])
def test_an_index_does_not_lose_position_zero(tmp_path, name, kind):
    records = [record("0/0 0/1 1/1 0/0", chrom, pos, f"v{pos}") for chrom, pos in (("1", 0), ("1", 7), ("2", 9))]
    write(tmp_path / "a.vcf", vcf(*records))
    run(tmp_path, f"bcftools view a.vcf -O{kind} -o {name}")
    run(tmp_path, f"bcftools index {name}")
    assert names(genotypes(tmp_path / name, region="1")) == ["v0", "v7"]
