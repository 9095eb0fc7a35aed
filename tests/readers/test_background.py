"""The variants that are not selected, of which a few are kept to tell relatives by."""

import os

import numpy as np
import pytest
from readers.cohort_files import genotypes, lines, read, record, run, vcf, write

import mdr_plugin
from mdr_plugin import api
from mdr_plugin.core.background import lot
from mdr_plugin.core.dataset import unpack
from mdr_plugin.host.host import Host
from mdr_plugin.plugins.reader import Request
from mdr_plugin.readers import BUILT_IN, read_dataset
from mdr_plugin.readers.formats import plink_variants, vcf_probes
from mdr_plugin.readers.formats.bed import BedReader
from mdr_plugin.readers.formats.pack_file import write_pack
from mdr_plugin.readers.options import ReadOptions
from mdr_plugin.readers.variants import draw, selection

COMMON = "0/0 0/1 1/1 0/1"


def drawn(dataset):
    return [factor.name for factor in dataset.background.factors]


def indexed(folder, text, name="a.vcf.gz"):
    write(folder / "a.vcf", text)
    run(folder, "bcftools view a.vcf -Ob -o a.bcf" if name == "a.bcf" else "bgzip -k a.vcf")
    run(folder, "bcftools index a.bcf" if name == "a.bcf" else "tabix a.vcf.gz")
    os.utime(folder / name, (0, 0))
    return folder / name


@pytest.mark.parametrize(
    "name",
    ["plain.vcf", "bgzip.vcf.gz", "binary.bcf", "bare.bcf", "one.bed", "pgen.pgen", "ped.ped", "two.raw", "table.csv"],
)
def test_every_format_keeps_the_lowest_lots_in_file_order(formats, cohort, tmp_path, monkeypatch, name):
    monkeypatch.setattr(draw, "MOST_VARIANTS", 5)
    monkeypatch.setattr(draw, "_MOST_WAITING", 2)
    options = {"remove": write(tmp_path / "remove", "s3\ns9\n"), "exclude": write(tmp_path / "exclude", "rs20\n")}
    whole = genotypes(formats / name, **options)
    assert whole.background is None
    if name in ("two.raw", "table.csv"):
        options["extract"] = write(tmp_path / "extract", "\n".join(cohort.names[:12]))
    else:
        options["region"] = "1"
    dataset = genotypes(formats / name, **options)
    rows = sorted(sorted(range(12, 23), key=lambda row: lot(whole.factors[row].name))[:5])
    assert dataset.background.factors == [whole.factors[row] for row in rows]
    np.testing.assert_equal(dataset.background.packed, whole.packed[rows])
    readers = [reader() for reader in BUILT_IN]
    without = read_dataset([formats / name], ReadOptions(**options), readers, False, background=False)
    assert (without.background, without.account, without.checksum()) == (None, dataset.account, dataset.checksum())


def test_files_may_order_their_samples_differently(formats, tmp_path):
    extract = write(tmp_path / "extract", "rs1\n")
    two, one = (
        genotypes(*(formats / name for name in files), extract=extract).background
        for files in (["chr1.vcf.gz", "chr2.bcf"], ["plain.vcf"])
    )
    assert two.factors == one.factors and (two.packed == one.packed).all()


@pytest.mark.parametrize("with_index", [False, True])
def test_what_is_unusable_or_tells_nothing_is_passed_over_in_silence(tmp_path, with_index):
    text = vcf(
        record(COMMON, "1", 1, "wanted"),
        record("0/0 0/1 0/2 1/1", "2", 1, "multiallelic", alt="G,T"),
        record("0/0 0/1 0/7 1/1", "2", 2, "malformed"),
        record(COMMON, "2", 3, "failed", filter="low"),
        record("0/1 0/1 0/1 0/1", "2", 4, "uniform"),
        record("0/0 ./. ./. 1/1", "2", 5, "uncalled"),
        record(COMMON, "2", 6),
        record("0/0:0 0/1:9 1/1:9 0/1:9", "2", 7, "unread", format="GT:DP"),
        record(COMMON, "X", 1, "x"),
    )
    dataset = genotypes(indexed(tmp_path, text) if with_index else write(tmp_path / "a.vcf", text), region="1")
    assert drawn(dataset) == ["2:6:A:G"]
    assert (dataset.account.variants.left_out, dataset.account.notes) == ({"outside the regions": 8}, [])


def test_a_pgen_may_hold_multiallelic_variants(tmp_path):
    records = record("0/0 0/1 0/2 1/2", "2", 1, "three", alt="G,T"), record("0/0 0/1 1/1 0/0", "2", 2, "two")
    write(tmp_path / "a.vcf", vcf(record(COMMON, id="wanted"), *records))
    run(tmp_path, "plink2 --memory 1024 --threads 1 --vcf a.vcf --make-pgen --out a")
    dataset = genotypes(tmp_path / "a.pgen", region="1")
    assert (drawn(dataset), unpack(dataset.background.packed, 4).tolist()) == (["two"], [[0, 1, 2, 0]])


def test_a_table_gives_no_column_that_is_sex_linked_or_in_another_coding(tmp_path):
    rows = [
        (f"s{at}", "MF"[at % 2], at % 3, at // 2 % 3, at // 2 % 3 if at % 2 else at % 4, at % 3 + 1)
        for at in range(200)
    ]
    path = write(tmp_path / "a.csv", lines([("id", "sex", "rs1", "rs2", "rs3", "rs4"), *rows]))
    assert drawn(genotypes(path, extract=write(tmp_path / "extract", "rs1\n"))) == ["rs2"]


def test_a_reader_that_ignores_the_request_gives_the_same(formats):
    class Deaf(BedReader):
        def blocks(self, path, samples, request):
            return super().blocks(path, samples, Request())

    dataset = read_dataset([formats / "one.bed"], ReadOptions(region="1"), [Deaf()])
    assert drawn(dataset) == drawn(read(formats / "one.bed", region="1"))


def test_a_model_leaves_the_other_variants_for_the_background(formats, cohort):
    model = read(formats / "one.bed").factors[:2]
    assert drawn(genotypes(formats / "one.bed", only=model)) == cohort.names[2:]


def test_few_variants_of_a_long_file_are_decoded(tmp_path, monkeypatch):
    monkeypatch.setattr(draw, "MOST_VARIANTS", 50)
    monkeypatch.setattr(draw, "_MOST_WAITING", 10)
    monkeypatch.setattr(plink_variants, "_MOST_DRAWN", 10)
    offered, offer = [], draw.Draw.offer
    monkeypatch.setattr(draw.Draw, "offer", lambda *args: offered.append(offer(*args)))
    write(tmp_path / "a.fam", lines([(own, own, 0, 0, 0, -9) for own in "abcd"], " "))
    write(tmp_path / "a.bim", lines([(1, f"rs{at}", 0, at + 1, "A", "G") for at in range(10_000)], " "))
    write(tmp_path / "a.bed", b"\x6c\x1b\x01" + bytes([0b11101000]) * 10_000)
    expected = sorted((f"rs{at}" for at in range(1, 10_000)), key=lot)[:50]
    assert set(drawn(genotypes(tmp_path / "a.bed", region="1:1"))) == set(expected)
    assert len(offered) < 500


@pytest.mark.parametrize("name", ["a.vcf.gz", "a.bcf"])
def test_a_large_indexed_file_is_probed_all_over(tmp_path, monkeypatch, name):
    monkeypatch.setattr(selection, "MOST_VARIANTS", 40)
    monkeypatch.setattr(vcf_probes, "_SMALL_BYTES", 0)
    records = [
        record("0/0 0/0 0/0 0/0" if at % 3 else COMMON, chromosome, 50_000_000 + 10_000 * at)
        for chromosome in "12"
        for at in range(600)
    ]
    dataset = genotypes(indexed(tmp_path, vcf(*records), name), region="1:50000000")
    places = [(factor.chromosome, factor.position // 1_000_000) for factor in dataset.background.factors]
    assert 30 <= len(places) <= 42 and places == sorted(places)
    assert set(places) == {(chromosome, million) for chromosome in "12" for million in range(50, 56)}


def test_it_is_drawn_only_where_relatives_are_looked_for(formats):
    assert mdr_plugin.read(formats / "one.bed", region="1").background
    assert not api.read_for(Host().method(kinship="none"), Host(), [formats / "one.bed"], {"region": "1"}).background


def test_a_pack_holds_it(formats, tmp_path):
    original = read(formats / "one.bed", region="1")
    write_pack(original, tmp_path / "a.mdrpack")
    background = read(tmp_path / "a.mdrpack").background
    assert background.factors == original.background.factors
    np.testing.assert_equal(background.packed, original.background.packed)
