import logging
import shutil

import bgen
import numpy as np
import pytest
from readers.cohort_files import genotypes, names, read, refusal, run, shown, write
from readers.imputed_files import PLINK

from mdr_plugin.core.errors import UsageError

CALLS = np.eye(3)[[0, 1, 2, 0]]
SAMPLE = "ID_1 ID_2 missing\n0 0 0\nf a 0\nf b 0\ng c 0\ng d 0\n"


def written(path, ids=(), name="rs1", **options):
    with bgen.BgenWriter(path, 4, list(ids), **options) as writer:
        writer.add_variant("", name, "1", 5, ["A", "G"], CALLS)
    return path


@pytest.mark.parametrize("name", ["v11.bgen", "v12", "v13.sample"])
def test_the_sample_file_gives_the_phenotype_and_covariates(imputed_forms, imputed, name):
    dataset, expected = (read(imputed_forms / file, strata="sex") for file in (name, "two.pgen"))
    assert (dataset.sample_ids, dataset.phenotype.values.tolist()) == (imputed.ids, imputed.status.tolist())
    assert dataset.checksum() == expected.checksum()
    assert [file.path.rpartition(".")[2] for file in dataset.account.files] == ["bgen", "sample"]


def test_one_sample_file_serves_every_chromosome(tmp_path):
    files = [written(tmp_path / f"chr{number}.bgen", name=f"rs{number}") for number in (1, 2)]
    sample = write(tmp_path / "cohort_s4.sample", SAMPLE)
    assert "--sample" in refusal(*files)
    for dataset in (genotypes(*files, sample=sample), genotypes(*sorted(tmp_path.iterdir()))):
        assert (names(dataset), dataset.sample_ids) == (["rs1", "rs2"], list("abcd"))
        assert dataset.account.options["sample"] == str(sample)
    own = [write(file.with_suffix(".sample"), SAMPLE) for file in files]
    assert "sample" not in genotypes(*files, *own).account.options
    assert "prefix of no BGEN" in refusal(*files, sample)


def test_sample_is_refused_without_a_bgen(imputed_forms):
    with pytest.raises(UsageError, match="give --keep"):
        read(imputed_forms / "two.pgen", sample=imputed_forms / "v12.sample")


@pytest.mark.parametrize(
    ("ids", "fault"),
    [
        ("a b c d", None),
        ("f_a f_b g_c g_d", None),
        (" ".join(f"(anonymous_sample_{number})" for number in range(4)), None),
        ("a c b d", "number 2 is 'c'"),
        ("f_a f_b g_d g_c", "number 3 is 'g_d'"),
        ("0_b 0_a 0_c 0_d", "number 1 is '0_b'"),
    ],
)
def test_embedded_ids_must_agree_with_the_sample_file(tmp_path, ids, fault):
    path, sample = written(tmp_path / "a.bgen", ids.split()), write(tmp_path / "a.sample", SAMPLE)
    for options in ({}, {"sample": sample}):
        if fault:
            assert fault in refusal(path, **options)
        else:
            assert genotypes(path, **options).sample_ids == list("abcd")


def test_other_faults_of_a_sample_file(tmp_path):
    path = written(tmp_path / "a.bgen", ["0_w", "0_x", "0_y", "0_z"])
    assert genotypes(path).sample_ids == list("wxyz")
    sample = write(tmp_path / "a.sample", SAMPLE)
    assert "If it renames them" in refusal(path)
    assert genotypes(path, sample=sample).sample_ids == list("abcd")
    assert "holds 4 samples, but" in refusal(path, sample=write(sample, SAMPLE[:-6]))
    assert "no Oxford .sample" in refusal(path, sample=write(sample, SAMPLE.replace("0 0 0\n", "")))


@pytest.mark.parametrize("compression", [None, "zlib", "zstd"])
def test_kinds_of_variant(tmp_path, compression):
    nan, mixed = np.nan, np.array([1, 2, 2, 1], np.uint8)
    with bgen.BgenWriter(tmp_path / "a.bgen", 4, list("abcd"), compression) as writer:
        phased = np.array([[0.2, 0.8, nan, nan], [1, 0, 0.1, 0.9], [nan] * 4, [0.7, 0.3, nan, nan]])
        writer.add_variant("phased", ".", "01", 1, ["A", "G"], phased, ploidy=mixed, phased=True)
        writer.add_variant("", ".", "1", 2, ["G", "A"], CALLS)
        writer.add_variant("", "three", "1", 3, ["A", "G", "T"], np.eye(6)[:4])
        writer.add_variant("", "triploid", "1", 4, ["A", "G"], np.eye(4), ploidy=3)
    dataset = genotypes(tmp_path / "a.bgen")
    assert (shown(dataset, "phased"), shown(dataset, "1:2:A:G")) == (["GG", "AG", None, "AA"], ["GG", "AG", "AA", "GG"])
    assert dataset.account.variants.left_out == {"more than two alleles": 1, "ploidy over 2": 1}


def test_the_probabilities_of_version_1_1_need_not_add_up(tmp_path):
    with bgen.BgenWriter(tmp_path / "a.bgen", 4, compression="zlib", layout=1) as writer:
        writer.add_variant("", "v", "1", 1, ["A", "G"], np.array([[0.6, 0, 0], [0, 0.6, 0], [0, 0, 0.6], [0, 0, 0]]))
    write(tmp_path / "a.sample", SAMPLE)
    assert shown(genotypes(tmp_path / "a.bgen"), "v") == ["AA", "AG", "GG", None]


@pytest.mark.parametrize("name", ["v11", "v12", "v13"])
def test_a_cut_or_lengthened_file_is_refused_whatever_is_wanted(imputed_forms, tmp_path, name):
    data = (imputed_forms / f"{name}.bgen").read_bytes()
    shutil.copy(imputed_forms / f"{name}.sample", tmp_path / "a.sample")
    last = list(bgen.BgenReader(imputed_forms / f"{name}.bgen"))[-1].fileoffset
    for changed in [*(data[:size] for size in (0, 10, 30, len(data) // 2, last, -1)), data + data[last:]]:
        assert "cut short or damaged" in refusal(write(tmp_path / "a.bgen", changed), region="1")


@pytest.mark.parametrize("name", ["v11", "v12"])
def test_a_changed_byte_fails_zlibs_checksum(imputed_forms, tmp_path, name):
    data = (imputed_forms / f"{name}.bgen").read_bytes()
    shutil.copy(imputed_forms / f"{name}.sample", tmp_path / "a.sample")
    end = next(bgen.BgenReader(imputed_forms / f"{name}.bgen")).next_variant_offset
    for at in range(end - 100, end, 11):
        changed = write(tmp_path / "a.bgen", data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :])
        assert "damaged at variant 1 of 16" in refusal(changed)


def test_the_library_prints_nothing_and_writes_nothing(tmp_path, capfd, monkeypatch):
    path = written(tmp_path / "a.bgen", "abcd", compression=None)
    shutil.move(f"{written(tmp_path / 'b.bgen', 'abcd', name='stale')}.bgi", f"{path}.bgi")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    monkeypatch.setattr(logging.getLogger(), "handlers", [])
    assert names(genotypes(path, region="1")) == ["rs1"]
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before
    assert "add up to more than 1" in refusal(write(path, before[path][:-2] + b"\xff\xff"), need_phenotype=False)
    assert (logging.getLogger().handlers, capfd.readouterr()) == ([], ("", ""))


def test_a_variant_with_no_id_has_the_name_that_it_has_in_plink(imputed_forms, tmp_path):
    for suffix in ("pgen", "psam"):
        shutil.copy(imputed_forms / f"two.{suffix}", tmp_path)
    write(tmp_path / "two.pvar", (imputed_forms / "two.pvar").read_text().replace("rs2\t", ".\t"))
    run(tmp_path, f"{PLINK} --pfile two --export bgen-1.2 --out two")
    assert read(tmp_path / "two.bgen").factors == read(tmp_path / "two.pgen").factors
