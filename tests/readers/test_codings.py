"""Codes that mean one thing in one table and another in the next, and layouts that are not ours."""

import numpy as np
import pytest
from readers.cohort_files import lines, names, read, refusal, shown, write

COUNT = 120
CALLS = np.random.default_rng(3).binomial(2, 0.45, (4, COUNT))


def spelt(words, row=0):
    return [words[call] for call in CALLS[row]]


@pytest.fixture
def table(tmp_path):
    def make(**columns):
        columns = {"id": [f"p{row}" for row in range(COUNT)], "status": [0, 1] * (COUNT // 2)} | columns
        return write(tmp_path / "a.csv", lines([columns, *zip(*columns.values(), strict=True)]))

    return make


@pytest.mark.parametrize("other", [[1, 2] * 60, [0, 1, 2] * 40])
def test_minus_one_is_a_genotype_whatever_one_other_column_holds(table, other):
    dataset = read(table(a=CALLS[0] - 1, b=CALLS[1] - 1, c=CALLS[2] - 1, smoke=other))
    assert names(dataset) == ["a", "b", "c"]
    assert (dataset.calls(1).tolist(), dataset.factors[1].levels) == (CALLS[1].tolist(), ("-1", "0", "1"))


def test_minus_one_is_missing_among_rare_variants_and_refused_where_it_is_unclear(table):
    rare = [-1] * 3 + [1] * 7 + [0] * 110
    assert shown(read(table(a=rare, b=rare[::-1], c=CALLS[0])), "a")[:4] == [None, None, None, "1"]
    unclear = [-1] * 30 + [0] * 25 + [1] * 65
    assert "use -1, 0 and 1" in refusal(path := table(a=unclear, b=unclear[::-1], sex=[1, 2] * 60))
    assert shown(read(path, missing_code=-1), "a")[0] is None
    backcross = [-1] * 12 + [0] * 54 + [1] * 54
    assert "use -1, 0 and 1" in refusal(table(a=backcross, b=backcross[::-1]))


@pytest.mark.parametrize("words", [("A/A", "A/-", "-/-"), ("TT", "-T", "--"), ("AT/AT", "AT/-", "-/-")])
def test_a_dash_beside_one_allele_is_a_deletion(table, words):
    dataset = read(table(indel=spelt(words), snp=spelt(("AA", "AG", "GG"), 1)))
    assert dataset.calls(0).tolist() == CALLS[0].tolist()
    assert dataset.factors[0].alleles[1] == "-"


def test_dashes_cannot_be_both_a_deletion_and_a_missing_call(table):
    path = table(indel=spelt(("TT", "T-", "--")), snp=["--", *spelt(("AA", "AG", "GG"))[1:]])
    assert "seems to hold a deletion here, but to mean missing in 'snp'" in refusal(path)
    assert names(read(path, missing_code="--")) == ["snp"]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("GSTM1", ("null", "one", "two")),
        ("GSTT1", ("NULL", "1", "2")),
        ("gene", ("null", "het", "present")),
        ("hp", "-+-"),
    ],
)
def test_a_word_for_missing_may_be_a_category(table, name, words):
    path = table(snp=spelt(("AA", "AG", "GG"), 1), **{name: spelt(words)})
    assert shown(read(path, factor=name), name) == spelt(words)
    assert len(read(path, covar_name=name, categorical=name).sample_ids) == COUNT


def test_plus_and_minus_are_a_status(table):
    assert read(table(status=list("-+" * 60), snp=CALLS[0])).phenotype.values.tolist() == [0, 1] * 60


@pytest.mark.parametrize("words", [("NA", "EU", "AS"), ("-", "low", "high"), ("null", "slow", "fast")])
def test_a_common_word_that_could_be_either_is_refused(table, words):
    path = table(snp=CALLS[1], group=spelt(words))
    assert f"cells hold '{words[0]}'" in refusal(path, strata="group")
    assert len(read(path, strata="group", missing_covar=words[0]).sample_ids) == np.count_nonzero(CALLS[0])


@pytest.mark.parametrize("words", [("NA", "M", "F"), ("-", "yes", "no"), ("NULL", "low", "high"), ("NA", "AA", "AG")])
def test_a_plain_gap_is_missing(table, words):
    dataset = read(table(snp=CALLS[1], group=spelt(words)), strata="group")
    assert len(dataset.sample_ids) == np.count_nonzero(CALLS[0])


def test_a_gene_s_null_allele_is_no_missing_call(table):
    assert "--factor 'GSTM1'" in refusal(table(snp=CALLS[1], GSTM1=spelt(("null", 1, 2))))


@pytest.mark.parametrize("sides", [("_1", "_2"), (".a1", ".a2"), ("a", "b"), ("", ".1"), ("_mat", "_pat")])
@pytest.mark.parametrize("alleles", ["12", "01", "AG"])
def test_a_column_for_each_allele_is_refused(table, sides, alleles):
    columns = {
        f"rs{row}{side}": [alleles[int(call > at)] for call in CALLS[row]]
        for row in range(3)
        for at, side in enumerate(sides)
    }
    assert "a column for each allele" in refusal(table(**columns))


def test_numbered_variants_of_a_gene_are_no_alleles(table):
    columns = {name: CALLS[row] for row, name in enumerate(["IL4_1", "IL4_2", "TNF_1", "TNF_2"])}
    assert names(read(table(**columns))) == list(columns)
    assert names(read(table(snp1=CALLS[0] % 2, snp2=CALLS[1] % 2))) == ["snp1", "snp2"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("rs#\talleles\tchrom\tpos\tp1\tp2\nrs1\tA/G\t1\t5\tAA\tAG\nrs2\tC/T\t1\t9\tCC\tTT\n", "HapMap"),
        ("[Header]\nGSGT Version,2.0\n[Data]\n,p1,p2\nrs1,AA,AG\nrs2,CC,CT\n", "Illumina"),
        ("SNP Name,Sample ID,Allele1 - Top,Allele2 - Top\nrs1,p1,A,G\nrs1,p2,A,A\n", "Illumina"),
        ("marker,p1,p2,p3\nm_a,0,1,2\nm_b,1,1,0\nm_c,2,0,1\n", "variants as rows"),
        ("id,p1,p2,p3\nrs101,0,1,2\nrs102,1,1,0\nrs103,2,0,1\n", "variants as rows"),
        ("CHR SNP (C)M POS COUNTED ALT p1 p2\n1 a 0 5 A G 0 1\n1 b 0 9 C T 2 1\n", "variants as rows"),
    ],
)
def test_other_layouts_are_named(tmp_path, text, cause):
    assert cause in refusal(write(tmp_path / "a.txt", text))
