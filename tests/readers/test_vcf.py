import gzip
import itertools
import os
import shutil
import subprocess
import sys

import pysam
import pytest
from readers.cohort_files import genotypes, names, record, refusal, run, shown, vcf, write

from mdr_plugin.core.errors import InputError

GOOD = record("0/0 0/1 1/1 0/0", id="good")
QUALITY = '##FORMAT=<ID=GQ,Number=1,Type=Integer,Description="">\n'


@pytest.fixture(params=["vcf", "bcf"])
def read_records(request, tmp_path):
    def read(*records, **options):
        write(tmp_path / "a.vcf", vcf(*records).replace("#CHROM", QUALITY + "#CHROM"))
        if request.param == "bcf":
            run(tmp_path, "bcftools view a.vcf -Ob -o a.bcf")
        return genotypes(tmp_path / f"a.{request.param}", **options)

    return read


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ("0/0 1|0 0|1 1/1", ["AA", "AG", "AG", "GG"]),
        ("0/. ./1 0/0 1/1", [None, None, "AA", "GG"]),
        ("./. .|. 0/1 1/1", [None, None, "AG", "GG"]),
        ("0 1 . 0/1", ["AA", "GG", None, "AG"]),
        ("0 1 1 .", ["AA", "GG", "GG", None]),
    ],
)
@pytest.mark.parametrize("dosage", ["", ":0.5"])
def test_half_calls_are_missing_and_haploid_calls_homozygous(read_records, calls, expected, dosage):
    cells = " ".join(call + dosage for call in calls.split())
    assert shown(read_records(record(cells, id="v", format="GT:DS" if dosage else "GT")), "v") == expected


def test_what_cannot_be_analysed_is_counted_by_reason(read_records):
    dataset = read_records(
        GOOD,
        record("0/0 0/1 1/1 0/0", id="passed", filter="PASS"),
        record("0/0 0/1 1/1 0/0", filter="low"),
        record("0/0 0/1 1/2 0/0", alt="G,T"),
        record("0 1 2 50", format="GQ"),
        record("0/0 0/1 1/1/0 0/0"),
        record("0/1 0/1 ./. 0/1"),
        record("0/0 0/0 0/0 0/0", alt="."),
        record("./. ./. ./. ./."),
        record("0 1 1/1 0/1", chrom="X"),
    )
    assert names(dataset) == ["good", "passed"]
    assert dataset.account.variants.read == 10
    reasons = ["failed FILTER", "more than two alleles", "no GT field", "ploidy over 2", "no calls", "on X, Y or MT"]
    assert dataset.account.variants.left_out == dict.fromkeys(reasons, 1) | {"one genotype": 2}


def test_absent_and_repeated_ids_become_unique_names(read_records):
    places = [(".", 5, "G"), ("rs1", 6, "G"), ("rs1", 7, "GT"), ("rs2", 8, "G"), (".", 5, "G")]
    dataset = read_records(*(record("0/0 0/1 1/1 0/0", id=id, pos=pos, alt=alt) for id, pos, alt in places))
    assert names(dataset) == ["1:5:A:G", "1:6:A:G", "1:7:A:GT", "rs2", "1:5:A:G_2"]
    assert dataset.factors[2].levels == ("A/A", "A/GT", "GT/GT")


@pytest.mark.parametrize(
    ("only", "advice"),
    [(record("0/0 0/1 1/2 0/0", alt="G,T"), "bcftools norm"), (record("0 1 2 1", format="GQ"), "GT, DS or GP")],
)
def test_a_file_with_nothing_left_says_how_to_mend_it(tmp_path, only, advice):
    assert advice in refusal(write(tmp_path / "a.vcf", vcf(only)), need_phenotype=False)


def test_blank_lines_windows_line_ends_and_odd_sample_names_are_read(tmp_path):
    text = vcf("\n", GOOD, "\n", samples="^a -b c,d e").replace("\n", " \r\n")
    path = write(tmp_path / "a.vcf", "\ufeff" + text)
    dataset = genotypes(path, keep=write(tmp_path / "keep.tsv", "id\tnote\nc,d\tx\n^a\ty\n-b\tz\n"))
    assert (dataset.sample_ids, shown(dataset, "good")) == (["^a", "-b", "c,d"], ["AA", "AG", "GG"])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (record("0/0 0/x 1/1 0/0", chrom="undeclared"), "sample 'b' has '0/x'"),
        (record("0/0 0/1 0/2 0/0"), "sample 'c' has an allele"),
        (record("0/0 0/1 1/1 0/0 0/1"), "14 columns"),
        (record("0/0 0/1 1/1"), "12 columns"),
        (record("0/0 0/1 1/1 0/0:7"), "sample 'd'"),
        (GOOD.replace("\t1\t", "\tten\t"), "POS"),
        (GOOD.replace("\t", " "), "1 columns"),
        (GOOD[:-3], "ends within a call"),
    ],
)
def test_a_malformed_line_is_refused_with_its_place(tmp_path, line, cause):
    message = refusal(write(tmp_path / "a.vcf", vcf(line)), need_phenotype=False)
    assert "a.vcf, line 9" in message
    assert cause in message


def test_bgzf_cut_between_blocks_is_refused(tmp_path):
    write(tmp_path / "a.vcf", vcf(*[GOOD] * 4000))
    pysam.tabix_compress(str(tmp_path / "a.vcf"), str(tmp_path / "a.vcf.gz"))
    data = (tmp_path / "a.vcf.gz").read_bytes()
    first_block = int.from_bytes(data[16:18], "little") + 1
    assert "end block" in refusal(write(tmp_path / "cut.vcf.gz", data[:first_block]), need_phenotype=False)


def test_a_repeated_sample_is_refused(tmp_path):
    assert "repeats the sample ID 'a'" in refusal(write(tmp_path / "a.vcf", vcf(GOOD, samples="a b a d")))


def indexed(folder, *records):
    write(folder / "a.vcf", vcf(*records))
    return folder / pysam.tabix_index(str(folder / "a.vcf"), preset="vcf", force=True)


def test_the_index_spares_reading_other_regions(tmp_path):
    path = indexed(tmp_path, GOOD, record("0/0 0/1", chrom="2"))
    dataset = genotypes(path, region="chr1")
    assert (names(dataset), dataset.account.variants.left_out) == (["good"], {"outside the regions": 1})
    assert "line 10" in refusal(path, need_phenotype=False)


def test_a_long_deletion_belongs_to_the_region_where_it_starts(tmp_path):
    deletion = record("0/0 0/1 1/1 0/0", pos=2, id="deletion", ref="A" * 50)
    path = indexed(tmp_path, GOOD, deletion, record("0/0 0/1 1/1 0/0", pos=30, id="inside"))
    assert names(genotypes(path, region="1:20-40")) == ["inside"]


@pytest.mark.parametrize("index_age", [100, -100])
def test_a_stale_index_is_not_used_whatever_its_date(tmp_path, index_age):
    path = indexed(tmp_path, GOOD)
    shutil.move(f"{path}.tbi", tmp_path / "old")
    indexed(tmp_path, GOOD, record("0/0 0/1 1/1 0/0", chrom="2", id="new"))
    shutil.move(tmp_path / "old", f"{path}.tbi")
    os.utime(f"{path}.tbi", (0, path.stat().st_mtime - index_age))
    assert names(genotypes(path, region="2")) == ["new"]


def test_plain_lines_give_what_htslib_gives(tmp_path):
    """Only a line with nothing but GT is decoded without htslib, so a second field sends the same calls there."""

    def outcome(cells, keys):
        try:
            dataset = genotypes(write(tmp_path / "a.vcf", vcf(GOOD, record(" ".join(cells), id="v", format=keys))))
        except InputError:
            return None
        return dataset.checksum(), dataset.account.variants

    calls = map("".join, itertools.product("01.2x", "/|-0", "01.2"))
    # The odd ones are as long as four diploid calls.
    rows = [
        *([call, "0/0", "0|1", "1/1"] for call in calls),
        ["0", "0/1/1", "0/0", "1/1"],
        ["1", "0", "1", "0/0000001"],
    ]
    for cells in rows:
        assert outcome(cells, "GT") == outcome([f"{cell}:1" for cell in cells], "GT:GQ"), cells


@pytest.mark.parametrize(("cell", "keys"), [("0/1:7", "GT:DP"), ("7:0/1", "DP:GT"), ("0/1", "GT")])
@pytest.mark.parametrize("verdict", ["PASS", "low"])
def test_a_last_line_needs_no_line_end_but_must_be_whole(tmp_path, cell, keys, verdict):
    text = vcf(GOOD, record(f"{cell} " * 4, format=keys, filter=verdict)).rstrip()
    assert genotypes(write(tmp_path / "a.vcf", text)).account.variants.read == 2
    for lost in range(1, len(cell) + 2):
        assert "cut short" in refusal(write(tmp_path / "a.vcf", text[:-lost]), need_phenotype=False)


def test_a_late_gt_that_every_sample_drops_is_no_gt(tmp_path):
    records = record("1 1 1 1", format="GQ:GT"), record("0:0/0 1:0/1 1 2:1/1", id="late", format="GQ:GT")
    dataset = genotypes(write(tmp_path / "a.vcf", vcf(*records)))
    assert (shown(dataset, "late"), dataset.account.variants.left_out) == (["AA", "AG", None, "GG"], {"no GT field": 1})


def test_htslib_says_why_it_stops_at_a_damaged_bcf(tmp_path):
    write(tmp_path / "a.vcf", vcf(GOOD))
    run(tmp_path, "bcftools view a.vcf -Ob -o a.bcf")
    data = bytearray(gzip.decompress((tmp_path / "a.bcf").read_bytes()))
    # The byte before the eight alleles gives their type.
    data[-9] = 0x27
    write(tmp_path / "a.bcf", bytes(data))
    write(tmp_path / "p.csv", "id,ill\na,0\nb,1\nc,0\nd,1\n")
    command = [sys.executable, "-c", "import mdr_plugin; mdr_plugin.read('a.bcf', pheno='p.csv')"]
    ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert ended.returncode == 1
    assert "Unexpected type 7 at 1:1" in ended.stderr


SUPPORT = "".join(
    f'##FORMAT=<ID={key},Number={number},Type={kind},Description="">\n'
    for key, number, kind in (("DP", 1, "Integer"), ("AD", "R", "Integer"), ("FT", 1, "String"))
)


@pytest.mark.parametrize("name", ["a.vcf", "a.bcf"])
@pytest.mark.parametrize(
    ("keys", "cells", "first"),
    [
        ("GT:DP", "0/0:0 0/1:9 1/1:. 0/0", None),
        ("GT:AD", "0/0:0,0 0/1:4,5 1/1:0,9 0/0:.", None),
        ("GT:AD:DP", "0/0:0,0:. 0/1:4,5:9 1/1:0,0:9 0/0:.:.", None),
        ("GT:DP:DS", "0/0:0:. 0/1:9:1 1/1:0:2 0/0:9:.", None),
        ("GT:DP:FT", "0/0:9:low 0/1:9:PASS 1/1:9:. 0/0:9", None),
        ("GT:DP:DS", "0/0:0:0.1 0/1:9:1 1/1:9:2 0/0:9:0", "AA"),
    ],
)
def test_a_call_with_no_reads_or_a_failed_filter_is_missing(tmp_path, name, keys, cells, first):
    write(tmp_path / "a.vcf", vcf(record(cells, id="rs1", format=keys)).replace("#CHROM", SUPPORT + "#CHROM"))
    run(tmp_path, "bcftools view a.vcf -Ob -o a.bcf")
    assert shown(genotypes(tmp_path / name), "rs1") == [first, "AG", "GG", "AA"]


def test_a_mark_of_phase_may_come_first(tmp_path):
    text = vcf(record("|0|0 /0/1 |1 |.", id="rs1")).replace("VCFv4.2", "VCFv4.4")
    assert shown(genotypes(write(tmp_path / "a.vcf", text)), "rs1") == ["AA", "AG", "GG", None]


@pytest.mark.parametrize("name", ["a.vcf", "a.pgen"])
def test_placeholder_alleles_are_left_out_but_structural_variants_are_not(tmp_path, name):
    alleles = ["G", "*", "<*>", "<NON_REF>", "<DEL>"]
    records = [record("0/0 0/1 1/1 0/0", pos=at + 1, id=f"v{at}", alt=alt) for at, alt in enumerate(alleles)]
    write(tmp_path / "a.vcf", vcf(*records))
    run(tmp_path, "plink2 --memory 1024 --threads 1 --vcf a.vcf --make-pgen --out a")
    assert names(genotypes(tmp_path / name)) == ["v0", "v4"]


def test_a_depth_that_is_no_number_is_no_error(tmp_path):
    text = vcf(record("0/0:0 0/1:NA 1/1:3.5 0/0:", id="rs1", format="GT:DP"))
    assert shown(genotypes(write(tmp_path / "a.vcf", text)), "rs1") == [None, "AG", "GG", "AA"]
