import shutil

import numpy as np
import pytest
from readers.cohort_files import lines, read, run, write
from scipy.sparse import csr_array

from mdr_plugin.cli import main
from mdr_plugin.core.errors import InputError, UsageError
from mdr_plugin.host.host import Host
from mdr_plugin.readers import read_grm
from mdr_plugin.readers.grm import matrix

WRITTEN = {
    "bin.grm.bin": "--make-grm-bin",
    "headed.grm.bin": "--make-grm-bin id-header",
    "list.grm": "--make-grm-list",
    "zst.grm.zst": "--make-grm-list zs",
    "triangle.rel": "--make-rel",
    "square.rel.zst": "--make-rel square zs",
    "square0.rel": "--make-rel square0",
    "square8.rel.bin": "--make-rel bin square",
    "square4.rel.bin": "--make-rel bin4 square0",
    "triangle8.rel.bin": "--make-rel bin triangle",
    "triangle4.rel.bin": "--make-rel bin4 triangle",
}
OLD = {"old.grm.gz": "--make-grm-gz", "older.rel.gz": "--make-rel gz"}
SOUND = [[1, 0.5, 0], [0.5, 1.25, 0], [0, 0, 1]]


@pytest.fixture(scope="module")
def grms(formats, tmp_path_factory):
    folder = tmp_path_factory.mktemp("grms")
    for suffix in (".bed", ".bim", ".fam"):
        shutil.copy(formats / f"two{suffix}", folder)
    for program, files in (("plink2 --memory 1024", WRITTEN), ("plink1.9 --memory 256", OLD)):
        for name, flags in files.items():
            run(folder, f"{program} --threads 1 --bfile two {flags} --out {name.split('.')[0]}")
    return folder


@pytest.fixture(scope="module")
def shuffled(cohort, tmp_path_factory):
    """Most of the cohort in another order, and the relationships that PLINK defines."""
    order = np.random.default_rng(1).permutation(61)[:50]
    header, *rows = cohort.table()
    dataset = read(write(tmp_path_factory.mktemp("shuffled") / "a.csv", lines([header, *(rows[at] for at in order)])))
    calls = np.where(cohort.calls == 3, np.nan, cohort.calls)
    mean, called = np.nanmean(calls, 1, keepdims=True), (cohort.calls != 3).astype(float)
    scores = np.nan_to_num((calls - mean) / np.sqrt(mean * (1 - mean / 2)))
    return dataset, (scores.T @ scores / (called.T @ called))[np.ix_(order, order)]


@pytest.fixture
def trio(tmp_path):
    for kind in ("grm", "rel"):
        write(tmp_path / f"g.{kind}.id", "a\nb\nc\n")
    return read(write(tmp_path / "trio.csv", "id,status,rs1\na,1,0\nb,0,1\nc,1,2\n"))


def refusal(path, dataset):
    with pytest.raises(InputError) as caught:
        read_grm(path, dataset)
    return str(caught.value)


@pytest.mark.parametrize("name", [*WRITTEN, *OLD, "bin", "bin.grm", "bin.grm.id", "square.rel.id"])
def test_what_plink_writes_is_read_in_the_datasets_order(grms, shuffled, monkeypatch, name):
    monkeypatch.setattr(matrix, "_TILE", 16)
    found = read_grm(grms / name, shuffled[0])
    assert found.dtype == np.float32 and (found == found.T).all()
    np.testing.assert_allclose(found, shuffled[1], atol=2e-5)


@pytest.mark.parametrize("more", ["", "1 3 0.5\n"])
def test_a_sparse_file_gives_a_sparse_matrix(trio, tmp_path, more):
    write(tmp_path / "g.grm.id", "#IID\nc\nb\nother\na\n")
    write(tmp_path / "g.grm.sp", "0\t0\t1\n1\t1\t1.25\n2\t1\tnan\n2\t2\t1\n3\t1\t0.5\n3\t3\t1\n" + more)
    found = read_grm(tmp_path / "g", trio)
    assert isinstance(found, csr_array) and found.toarray().tolist() == SOUND


def test_relatives_may_share_their_iid(tmp_path):
    dataset = read(write(tmp_path / "a.csv", "FID,IID,status,rs1\nf,1,1,0\nf,2,0,1\ng,1,1,2\n"))
    write(tmp_path / "g.rel.id", "g 1\r\nf 1\r\nf 2\r\n")
    assert read_grm(write(tmp_path / "g.rel", "1\r\n0 1\r\n0 0.5 1.25\r\n"), dataset).tolist() == SOUND


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("g.rel", "1\nnan 1\n0 0 1\n", "has nan for the pair 'a', 'b'"),
        ("g.rel", "1\n0 1\n0 0 -nan\n", "has nan for 'c'"),
        ("g.rel", "1\n0 1\n", "has 2 rows, but its ID file has 3"),
        ("g.rel", "1\n0 1\n0 0\n", "line 3: there are 2 values"),
        ("g.rel", "a b c\n1 0 0\n", "line 1: 'a b c' is not a row of numbers"),
        ("g.rel", "0\n0.2 0\n0.3 0.2 0\n", "its diagonal runs from 0 to 0"),
        ("g.rel", "900\n900 900\n900 900 900\n", "its diagonal runs from 900"),
        ("g.rel", "1\n7 1\n0 0 1\n", "has 7, far more than"),
        ("g.rel", "1 0.5 0\n0.1 1 0\n0 0 1\n", "has 0.5, and also 0.1"),
        ("g.grm.bin", bytes(20), "has 20 bytes, but the 3 samples of its ID file need 24."),
        ("g.rel.bin", bytes(20), "need 24 or 36 or 48 or 72"),
        ("g.grm", "1 1 9 1\n2 1 9 0\n", "has 2 pairs"),
        ("g.grm", "1 1 9 1\n2 1 9\n", "line 2: '2 1 9' is not 4 numbers"),
        ("g.grm.sp", "1 1 1\n2 2 1\n3 3 1\n", "line 3: '3 3' are not two samples"),
        ("g.grm.sp", "", "a diagonal for 0 of"),
        ("g.grm.sp", "0 0 1\n1 0 nan\n1 1 1\n2 2 1\n", "has nan for the pair"),
        ("g.grm.N.bin", bytes(24), "Give the .grm.bin"),
        ("g.kin0", "", "KING"),
        ("g.king.bin", "", "KING"),
        ("g.txt", "", "is not named as a GRM is"),
        ("g.grm.id", "a\n", "no matrix beside it"),
        ("other.rel", "1\n", "needs other.rel.id"),
    ],
)
def test_a_bad_file_is_refused(trio, tmp_path, name, content, message):
    assert message in refusal(write(tmp_path / name, content), trio)


def test_every_analysed_sample_must_be_in_it(trio, tmp_path):
    write(tmp_path / "g.rel.id", "a\nc\n")
    message = refusal(write(tmp_path / "g.rel", "1\n0 1\n"), trio)
    assert "lacks 1 of the 3 analysed samples: 'b'" in message and "--remove" in message


def test_a_name_must_fit_one_matrix(trio, tmp_path):
    assert "give auto or none" in refusal("non", trio)
    for name in ("g.rel", "g.grm.sp"):
        write(tmp_path / name, "")
    assert "fits 'g.grm.sp', 'g.rel'" in refusal(tmp_path / "g", trio)


def test_a_dense_matrix_of_too_many_is_refused_unread(trio, tmp_path, monkeypatch):
    monkeypatch.setattr(matrix, "MOST_DENSE", 2)
    assert "Give a sparse one" in refusal(write(tmp_path / "g.grm.bin", b""), trio)


def test_the_option_is_known_by_the_content_of_both_files(grms, tmp_path):
    def digests(kinship):
        return Host().method(kinship=kinship).digests

    for suffix in (".grm.bin", ".grm.id"):
        shutil.copy(grms / f"bin{suffix}", tmp_path / f"moved{suffix}")
    original = digests(grms / "bin.grm.bin")
    assert list(original) == ["kinship"] and digests(str(tmp_path / "moved")) == original
    write(tmp_path / "moved.grm.id", "another\n")
    assert digests(tmp_path / "moved.grm.bin") != original
    assert digests("auto") == digests("none") == {}
    with pytest.raises(UsageError, match="give 'auto', 'none' or a path"):
        digests(None)


@pytest.fixture
def mdr(grms, tmp_path, monkeypatch, capsys):
    """Run a command beside a cohort and its GRM, and return its status and messages."""
    for name in ("two.bed", "two.bim", "two.fam", "bin.grm.bin", "bin.grm.id"):
        shutil.copy(grms / name, tmp_path)
    monkeypatch.chdir(tmp_path)
    return lambda line: (main(line.split()), capsys.readouterr().err)


def test_a_bad_one_is_refused_before_any_search(mdr, tmp_path):
    status, messages = mdr("run absent.bed --kinship non --out a")
    assert status == 1 and "give auto or none" in messages
    (tmp_path / "a.mdrpack").symlink_to("bin.grm.id")
    assert "would overwrite the input" in mdr("pack two.bed --kinship bin --out a")[1]
    write(tmp_path / "bin.grm.bin", bytes(8))
    assert "has 8 bytes" in mdr("pack two.bed --kinship bin --out b")[1]
    assert not (tmp_path / "b.mdrpack").exists()


def test_a_merge_takes_one_that_has_moved(mdr, tmp_path):
    assert mdr("run two.bed --kinship bin --order 1 --permutations 0 --part 1/1 --out one")[0] == 0
    for suffix in (".grm.bin", ".grm.id"):
        (tmp_path / f"bin{suffix}").rename(tmp_path / f"moved{suffix}")
    status, messages = mdr("merge one.part --out a")
    assert status == 1 and "--kinship bin is" in messages
    assert mdr("merge one.part --kinship moved.grm.id --out a")[0] == 0
