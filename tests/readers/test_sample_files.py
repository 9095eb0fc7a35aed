"""Files with a row for each sample, as other programs write them."""

import os
import pickle
import threading
import zipfile

import numpy as np
import openpyxl
import pytest
from readers.cohort_files import genotypes, lines, read, record, refusal, shown, vcf, write

from mdr_plugin.readers.tables import columns

IDS = list("abcdefgh")
STATUS = [1, 0, 0, 1, 1, 0, 1, 0]


@pytest.fixture
def calls(tmp_path):
    return write(tmp_path / "g.vcf", vcf(record("0/0 0/1 1/1 0/1 " * 2, id="rs1"), samples=" ".join(IDS)))


def test_row_names_with_gaps_are_not_taken_for_ids(tmp_path):
    taxa = np.random.default_rng(1).permutation(40)[:30] + 1
    rows = [(row + 1 + row // 7, own, own % 3) for row, own in enumerate(taxa)]
    pheno = write(tmp_path / "p.txt", lines([("id", "status"), *((own, own % 2) for own in range(1, 41))]))
    dataset = read(write(tmp_path / "g.txt", lines([("taxa", "rs1"), *rows], "\t")), pheno=pheno)
    assert dataset.phenotype.values.tolist() == (taxa % 2).tolist()
    sorted_rows = write(tmp_path / "g.txt", lines([("taxa", "rs1"), *sorted(rows, key=lambda row: row[1])], "\t"))
    assert "--id-name 'taxa'" in refusal(sorted_rows, pheno=pheno)


def test_an_oxford_sample_file(calls, tmp_path):
    rows = [(own, own, 0.01, 1 + at % 3, 30.5 + at, STATUS[at]) for at, own in enumerate(IDS)]
    path = write(tmp_path / "a.sample", "ID_1 ID_2 missing site age ill\n0 0 0 D C B\n" + lines(rows, " "))
    dataset = read(calls, pheno=path, covar_name="site,age")
    assert dataset.phenotype.values.tolist() == STATUS
    assert [covariate.levels for covariate in dataset.covariates] == [("1", "2", "3"), None]


def test_rows_outside_the_cohort_decide_no_coding(calls, tmp_path):
    rows = [("id", "status", "age"), *zip(IDS, STATUS, range(30, 38), strict=True), ("blank", "control DNA", "none")]
    dataset = read(calls, pheno=write(tmp_path / "p.csv", lines(rows)), covar_name="age")
    assert (dataset.phenotype.values.tolist(), dataset.covariates[0].levels) == (STATUS, None)
    rows[1] = ("a", "withdrawn", "")
    removed = read(calls, pheno=write(tmp_path / "p.csv", lines(rows)), remove=write(tmp_path / "out.txt", "a\n"))
    assert removed.phenotype.values.tolist() == STATUS[1:]


def test_cases_and_controls_in_two_files_are_named_as_that(tmp_path):
    files = [write(tmp_path / f"{ids[0]}.vcf", vcf(record("0/0 0/1"), samples=ids)) for ids in ("a d", "b c")]
    pheno = write(tmp_path / "p.csv", lines([("id", "status"), *zip(IDS, STATUS, strict=True)]))
    assert "hold different samples" in refusal(*files, pheno=pheno)


def test_a_quoted_line_break_does_not_change_the_delimiter(calls, tmp_path):
    rows = [(own, '"seen by\nDr Lee\nin May\nand June"', STATUS[at]) for at, own in enumerate(IDS)]
    pheno = write(tmp_path / "p.csv", lines([("id", "note", "status"), *rows]))
    assert read(calls, pheno=pheno).phenotype.values.tolist() == STATUS


def test_a_long_file_may_come_through_a_pipe(calls, tmp_path):
    rows = [*((f"x{row}", 0, "é" * 50) for row in range(45_000)), *zip(IDS, STATUS, IDS, strict=True)]
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(target=write, args=(pipe, lines([("id", "status", "note"), *rows])), daemon=True)
    writer.start()
    assert read(calls, pheno=pipe).phenotype.values.tolist() == STATUS


def test_unused_columns_are_not_decoded_until_asked_for(calls, tmp_path, monkeypatch):
    rows = [(own, STATUS[at], *(f"{at}.{other}" for other in range(300))) for at, own in enumerate(IDS)]
    pheno = write(tmp_path / "p.csv", lines([("id", "status", *(f"f{other}" for other in range(300))), *rows]))
    decoded, decode = [], columns.Column.of
    monkeypatch.setattr(columns.Column, "of", lambda name, *rest: decoded.append(name) or decode(name, *rest))
    dataset = read(calls, pheno=pheno)
    assert set(decoded) <= {"id", "status"}
    assert dataset.columns["f200"] == [f"{at}.200" for at in range(8)]
    assert pickle.loads(pickle.dumps(dataset)).columns == dict(dataset.columns)


def workbook(path, merged=(), **more):
    book = openpyxl.Workbook()
    table = {"id": IDS, "status": STATUS} | more
    for row in [["Asthma study"], list(table), *zip(*table.values(), strict=True)]:
        book.active.append([None, *row])
    for cells in ("B1:D1", *merged):
        book.active.merge_cells(cells)
    book.save(path)
    return path


@pytest.mark.parametrize("cell", ["#REF!", "#DIV/0!", "=1-C3"])
def test_a_formula_with_no_value_is_refused_where_it_is_used(calls, tmp_path, cell):
    assert "row 10, column 'status'" in refusal(calls, pheno=workbook(tmp_path / "a.xlsx", status=[*STATUS[:-1], cell]))
    path = workbook(tmp_path / "b.xlsx", site=[*"xyxyxyx", cell])
    assert "row 10, column 'site'" in refusal(calls, pheno=path, strata="site")
    assert read(calls, pheno=path).phenotype.values.tolist() == STATUS


def test_merged_cells_hold_their_value_in_every_row(calls, tmp_path):
    path = workbook(tmp_path / "a.xlsx", ["D3:D6", "D7:D9"], site=["Lund", *[None] * 3, "Oslo", *[None] * 3])
    assert shown(read(calls, pheno=path, factor="site"), "site") == ["Lund"] * 4 + ["Oslo"] * 3 + [None]


@pytest.mark.parametrize("span", [1, 2])
def test_an_ods_is_read_unless_rows_are_merged(calls, tmp_path, span):
    cell = '<table:table-cell office:value-type="string" table:number-rows-spanned="%d">'
    cell += "<text:p>{}</text:p></table:table-cell>"
    rows = [("id", "status"), *zip(IDS, STATUS, strict=True)]
    body = "".join(f"<table:table-row>{(cell % span * 2).format(*row)}</table:table-row>" for row in rows)
    with zipfile.ZipFile(path := tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest></manifest:manifest>")
        archive.writestr("content.xml", f'<content><table:table table:name="a">{body}</table:table></content>')
    if span == 1:
        assert read(calls, pheno=path).phenotype.values.tolist() == STATUS
    else:
        assert "merged over several rows" in refusal(calls, pheno=path)


def test_a_typed_number_is_not_guessed_again(calls, tmp_path):
    ratios = [1.125, 2.375, 3, 2, 1.875, 4.625, 2.125, 3.375]
    for more in ({}, {"bmi": ["21,5"] * 8}):
        dataset = genotypes(calls, pheno=workbook(tmp_path / "a.xlsx", ratio=ratios, **more), covar_name="ratio")
        assert dataset.covariates[0].values.tolist() == ratios


def test_a_header_may_be_merged_over_two_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in [("id", "status", "rs1"), (), *zip(IDS, STATUS, [0, 1, 2, 1] * 2, strict=True)]:
        book.active.append(row)
    for column in "ABC":
        book.active.merge_cells(f"{column}1:{column}2")
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx").sample_ids == IDS


@pytest.mark.parametrize("heading", ["", "X"])
def test_row_numbers_of_a_phenotype_file_are_not_joined_when_another_column_fits_too(tmp_path, heading):
    calls = write(tmp_path / "g.csv", lines([("id", "rs1"), *((own, own % 3) for own in range(1, 13))]))
    rows = [(row + 1 + row // 5, row % 2, own) for row, own in enumerate([7, 3, 12, 1, 9, 5, 2, 11, 4, 8])]
    pheno = write(tmp_path / "p.csv", lines([(heading, "status", "eartag"), *rows]))
    assert "in different rows" in refusal(calls, pheno=pheno)
