import shutil
from pathlib import Path

import pytest
from readers.cohort_files import lines, names, read, refusal, write

import mdr_plugin
from mdr_plugin.core.errors import MdrError, UsageError
from mdr_plugin.readers.formats.pack_file import write_pack
from mdr_plugin.readers.options import ReadOptions

OPTIONS = {"pheno_name": "ill", "covar_name": "age,site", "strata": "site", "factor": "site", "maf": 0.2}
STORED = Path(__file__).with_name("version-1.mdrpack")
"""Never regenerate it: it stands for the packs that users have already made."""


@pytest.fixture
def packed(formats, cohort, tmp_path):
    rows = [(own, cohort.status[at], at / 7, "abc"[at % 3]) for at, own in enumerate(cohort.ids)]
    pheno = write(tmp_path / "pheno.csv", lines([("id", "ill", "age", "site"), *rows[2:]]))
    dataset = read(formats / "one.bed", pheno=pheno, **OPTIONS)
    write_pack(dataset, tmp_path / "a.mdrpack", [ReadOptions(pheno=pheno)], ["age", "site"])
    pheno.rename(tmp_path / "staged.csv")
    return dataset, tmp_path / "a.mdrpack"


def test_a_pack_gives_back_the_dataset_without_the_files(packed):
    original, path = packed
    dataset = read(path)
    assert dataset.checksum() == original.checksum()
    for name in ("sample_ids", "family_ids", "factors", "account", "columns"):
        assert getattr(dataset, name) == getattr(original, name)
    assert [one.levels for one in (*dataset.covariates, dataset.strata)] == [None, ("a", "b", "c"), ("a", "b", "c")]
    assert (dataset.phenotype.name, dataset.phenotype.case) == ("ill", "1")


def test_only_the_options_that_it_was_packed_with_are_accepted(packed, tmp_path):
    original, path = packed
    assert read(path, pheno=tmp_path / "staged.csv", **OPTIONS).checksum() == original.checksum()
    for other in ({"maf": 0.3}, {"geno": 0.1}, {"remove": tmp_path / "staged.csv"}):
        with pytest.raises(UsageError, match=f"--{next(iter(other))}"):
            read(path, **other)


def test_a_file_of_the_same_name_must_have_the_same_content(packed, tmp_path):
    with pytest.raises(MdrError, match=r"--pheno .*pheno.csv is no file"):
        read(packed[1], pheno=tmp_path / "pheno.csv")
    changed = (tmp_path / "staged.csv").read_text().replace(",1,", ",0,", 1)
    with pytest.raises(UsageError, match="--pheno, but with a file that differs"):
        read(packed[1], pheno=write(tmp_path / "pheno.csv", changed))


def test_a_pack_of_the_first_release_opens_whole(tmp_path):
    dataset = read(STORED)
    assert dataset.checksum() == "2bbcc52ba9e80dbb8c92ccea5cf49b7c4fa3d09c5e2c3f8fa4670f3df6d5b66a"
    assert names(dataset) == ["snp14", "snp15", "snp38", "snp39", "smoke"]
    assert (len(dataset.sample_ids), sorted(dataset.columns)) == (200, ["age", "site", "smoke", "ward"])
    result = mdr_plugin.run(STORED, permutations=99)
    assert (result.best.factors, min(model.p_adjusted for model in result.top)) == (["snp15", "snp39"], 0.08)
    with pytest.raises(UsageError, match="no checksum of --pheno"):
        read(STORED, pheno=shutil.copy(__file__, tmp_path / "people.csv"))


def test_another_kind_of_file_is_refused(formats, tmp_path):
    assert "no pack" in refusal(write(tmp_path / "a.mdrpack", (formats / "table.xlsx").read_bytes()))
