"""Damage never crashes a reader, and is refused wherever the format can show it."""

import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from readers.cohort_files import genotypes

from mdr_plugin.core.errors import InputError

CHECKSUMMED = ["gzip.vcf.gz", "bgzip.vcf.gz", "binary.bcf", "table.tsv.gz", "table.xlsx", "one.mdrpack"]
SIZED = ["one.bed", "one.bim", "pgen.pgen", "pgen.pvar", "pgen.psam", "zst.pvar.zst", "ped.map"]
LINES = ["plain.vcf", "ped.ped", "one.raw", "table.csv", "one.fam"]
SHARES = st.integers(0, 9999).map(lambda number: number / 10_000)


@pytest.fixture(scope="module")
def outcome(formats, tmp_path_factory):
    """Read a changed copy of a file. Any exception but InputError fails the test."""
    folder = shutil.copytree(formats, tmp_path_factory.mktemp("damage") / "files")

    def read_changed(name, data):
        (folder / name).write_bytes(data)
        try:
            return genotypes(folder / name)
        except InputError:
            return None
        finally:
            shutil.copy(formats / name, folder)

    return read_changed


@pytest.mark.parametrize("name", CHECKSUMMED + SIZED + LINES)
@settings(max_examples=40)
@given(share=SHARES)
def test_a_cut_file_is_refused(formats, outcome, name, share):
    data = (formats / name).read_bytes()
    kept = int(share * len(data))
    if outcome(name, data[:kept]) is None:
        return
    # Plain text that is cut at the end of a line, or within its last field, is a valid shorter file.
    lost = data[kept:] if name not in LINES else data[kept - 1 :].partition(b"\n")[0][1:]
    assert name in LINES or name.endswith((".bim", ".pvar", ".psam", ".map"))
    assert len(lost.replace(b",", b" ").split()) <= 1


@pytest.mark.parametrize("name", CHECKSUMMED)
@settings(max_examples=40)
@given(share=SHARES, mask=st.integers(1, 255))
def test_a_changed_byte_is_refused_or_harmless(formats, outcome, name, share, mask):
    data = bytearray((formats / name).read_bytes())
    data[int(share * len(data))] ^= mask
    dataset = outcome(name, data)
    assert dataset is None or dataset.checksum() == genotypes(formats / name).checksum()


@pytest.mark.parametrize("name", [*SIZED, *LINES, "bare.bcf"])
@settings(max_examples=40)
@given(
    share=SHARES,
    removed=st.integers(0, 8),
    added=st.binary(max_size=8) | st.text('\t\n ,"./|012#', max_size=4).map(str.encode),
)
def test_any_edit_gives_an_error_or_a_consistent_dataset(formats, outcome, name, share, removed, added):
    data = (formats / name).read_bytes()
    at = int(share * len(data))
    if dataset := outcome(name, data[:at] + added + data[at + removed :]):
        tally = dataset.account.variants
        assert dataset.packed.shape == (tally.read - sum(tally.left_out.values()), -(-len(dataset.sample_ids) // 4))
        assert len(set(dataset.sample_ids)) == len(dataset.sample_ids)
