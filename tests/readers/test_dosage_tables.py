"""Which columns of a table are dosages."""

import numpy as np
import openpyxl
import pytest
from readers.cohort_files import lines, names, read, refusal, shown, write

import mdr_plugin

RANDOM = np.random.default_rng(2)
CALLS = RANDOM.binomial(2, 0.4, (4, 200))
DOSAGES = (2 - np.abs(2 - np.abs(CALLS + RANDOM.normal(0, 0.08, CALLS.shape)))).round(3)
RATIO, STATUS = RANDOM.normal(0.95, 0.2, 200).round(3), RANDOM.integers(0, 2, 200)


@pytest.fixture
def table(tmp_path):
    def written(**columns):
        return write(tmp_path / "a.csv", lines([list(columns), *zip(*columns.values(), strict=True)]))

    return written


def changed(column, value):
    return [*column[:3], value, *column[4:]]


def test_text_workbooks_and_arrays_give_the_same_calls(imputed_forms, imputed, tmp_path):
    workbook, (header, *rows) = openpyxl.Workbook(), imputed.table()
    workbook.active.append(header)
    for own, status, *cells in rows:
        workbook.active.append([own, status, *(None if cell == "NA" else float(cell) for cell in cells)])
    workbook.save(tmp_path / "a.xlsx")
    commas = write(tmp_path / "a.csv", lines(imputed.table(), ";").replace(".", ","))
    datasets = [
        read(path, hard_call_threshold=0.1) for path in (imputed_forms / "table.csv", commas, tmp_path / "a.xlsx")
    ]
    array = (imputed.dosages[:15].T / 1000).astype(np.float32)
    datasets.append(mdr_plugin.wrap(array, imputed.status, hard_call_threshold=0.1))
    for dataset in datasets:
        assert np.array_equal([dataset.calls(at) for at in range(15)], imputed.calls(0.1)[0][:15].astype(np.uint8))
        assert dataset.account.imputation == read(imputed_forms / "v12", hard_call_threshold=0.1).account.imputation


@pytest.mark.parametrize("first", ["rs1_A", "1:752566:G:A", "chr1_752566", "X1.752566.G.A", "AX-11086525"])
def test_names_tell_dosages_from_a_ratio(table, first):
    dataset = read(table(**{first: DOSAGES[0]}, whr=RATIO, rs2=CALLS[1], rs3=DOSAGES[2], status=STATUS))
    assert names(dataset) == [first, "rs2", "rs3"]
    assert dataset.calls(0).tolist() == CALLS[0].tolist()
    assert "not taken for genotypes: 'whr'" in " ".join(dataset.account.notes)


def test_without_such_names_the_values_decide_or_the_user_does(table):
    path = table(APOE=DOSAGES[0], FTO=DOSAGES[1], whr=RATIO, status=STATUS)
    assert "'whr' could hold dosages, or measurements" in refusal(path)
    dataset = read(path, covar_name="whr")
    assert names(dataset) == ["APOE", "FTO"]
    assert "not named like variants: 'APOE', 'FTO'" in " ".join(dataset.account.notes)
    assert "'APOE' could hold dosages" in refusal(table(APOE=DOSAGES[0], rs2=DOSAGES[1], status=STATUS))


@pytest.mark.parametrize("stem", ["rs", "X", "gene"])
def test_measurements_beside_calls_are_no_variants(table, stem):
    calls = {f"{stem}{at}": CALLS[at] for at in range(3)}
    others = {"whr": RATIO, "packs": DOSAGES[3], "Q1": DOSAGES[0].clip(0, 1)}
    dataset = read(table(**calls, **others, status=STATUS))
    assert (names(dataset), dataset.account.imputation) == (list(calls), None)
    assert read(table(**calls, whr=RATIO)).phenotype.name == "whr"


@pytest.mark.parametrize("others", [{}, {"rs3": DOSAGES[2]}])
@pytest.mark.parametrize("typo", [1.5, 0.1])
def test_a_typing_error_among_calls_is_not_rounded(table, others, typo):
    path = table(rs1=changed(CALLS[0], typo), rs2=CALLS[1], **others, status=STATUS)
    assert f"line 5, column 'rs1': '{typo}' is not a genotype" in refusal(path)


def test_a_mean_in_place_of_missing_calls_is_not_rounded(table):
    assert "'0.81' is not a genotype" in refusal(table(rs1=[0.81] * 20 + list(CALLS[0, 20:]), status=STATUS))


def test_among_dosages_a_lone_fraction_is_named(table):
    dataset = read(table(rs1=changed(CALLS[0], 0.1), rs2=DOSAGES[1], status=STATUS))
    assert "one value that is not whole, taken for a dosage: 'rs1'" in " ".join(dataset.account.notes)


@pytest.mark.parametrize("stray", ["2.7", "9", "x"])
def test_a_stray_among_dosages_is_refused_with_its_cell(table, stray):
    path = table(**{"1:5": changed(DOSAGES[0], stray)}, rs2=DOSAGES[1], status=STATUS)
    assert f"line 5, column '1:5': '{stray}' is not a dosage" in refusal(path)
    assert shown(read(path, missing_code=stray), "1:5")[3] is None


def test_a_dosage_is_never_taken_for_the_phenotype(table):
    assert "holds no phenotype" in refusal(table(APOE=DOSAGES[0], FTO=DOSAGES[1]))
    path = table(rs1=DOSAGES[0], APOE=RATIO)
    assert "holds no phenotype" in refusal(path)
    assert names(read(path, pheno_name="APOE")) == names(read(table(rs1=DOSAGES[0], ill=STATUS))) == ["rs1"]


def test_probabilities_and_a_missing_header_are_refused(table, tmp_path):
    chances = (np.eye(3)[CALLS[0]] + RANDOM.uniform(0, 0.05, (200, 3))).T
    columns = dict(zip(["rs1_AA", "rs1_AB", "rs1_BB"], (chances / chances.sum(0)).round(3), strict=True))
    assert "add up to 1" in refusal(table(**columns, status=STATUS))
    path = write(tmp_path / "b.csv", lines(zip(*DOSAGES, STATUS, strict=True)))
    assert "no header" in refusal(path)
