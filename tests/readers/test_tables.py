import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from readers.cohort_files import lines, names, read, refusal, shown, write

from mdr_plugin.readers.tables.text import text_lines

SITES = ["Zürich", "São Paulo", "Malmö"]
CLEAN = [["id", "site", "bmi", "status", "snpA", "snpB"]] + [
    [f"{row:03}", SITES[row % 3], 20.25 + row, row % 2, ["AA", "AG", "GG"][row // 4], ["CC", "CT", "NA"][row % 5 % 3]]
    for row in range(12)
]
OPTIONS = {"factor": "site", "covar_name": "bmi"}


def each_cell(change, rows=CLEAN):
    return [[change(str(cell)) for cell in row] for row in rows]


QUOTED = each_cell(lambda cell: f'"{cell}"')
SAVED = {
    "tabs": lines(CLEAN, "\t"),
    "semicolons and decimal commas": lines(each_cell(lambda cell: cell.replace(".", ",")), ";"),
    "quoted decimal commas": lines(each_cell(lambda cell: cell.replace(".", ","), QUOTED)),
    "spaces": lines(QUOTED, "  "),
    "CRLF": lines(CLEAN, end="\r\n"),
    "CR": lines(CLEAN, end="\r"),
    "no last line end": lines(CLEAN).rstrip(),
    **{name: lines(CLEAN).encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252")},
    "stray spaces": lines(each_cell(lambda cell: f" {cell}\xa0")),
    "empty rows": "\n" + lines([*CLEAN[:4], [""] * 6, [], *CLEAN[4:], [""] * 6]),
    "title": "Asthma study, wave 2\nExported by the core lab\n\n" + lines(CLEAN),
    "padded title": lines([["Asthma study", *[""] * 5], *CLEAN]),
    "comments": "# one, two, three, four, five, six\n" + lines(CLEAN) + "# end\n",
    "Excel's hint": "sep=;\n" + lines(CLEAN, ";"),
    "trailing commas": lines(CLEAN, end=",\n"),
    "trailing commas on rows": lines(CLEAN[:1]) + lines(CLEAN[1:], end=",\n"),
    "trailing comma on header": lines(CLEAN[:1], end=",\n") + lines(CLEAN[1:]),
    "empty first column": lines([["", *row] for row in CLEAN]),
    "write.table": lines([QUOTED[0], *([f'"{at}"', *row] for at, row in enumerate(QUOTED[1:], 1))], " "),
    "write.csv": lines([[at or "", *row] for at, row in enumerate(CLEAN)]),
    "IDs as row names": lines([CLEAN[0][1:], *CLEAN[1:]], "\t"),
    "lower-case calls": lines([CLEAN[0], *([*row[:4], row[4].lower(), row[5].lower()] for row in CLEAN[1:])]),
    "other pairs": lines(CLEAN, "\t").replace("AG", "G/A").replace("CT", "T C").replace("GG", "G|G"),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_as_people_save_it_gives_the_clean_result(tmp_path, form):
    dataset = read(write(tmp_path / "saved.csv", SAVED[form]), **OPTIONS)
    expected = read(write(tmp_path / "clean.csv", lines(CLEAN)), **OPTIONS)
    assert dataset.sample_ids == [row[0] for row in CLEAN[1:]]
    assert shown(dataset, "site") == [row[1] for row in CLEAN[1:]]
    assert shown(dataset, "snpA") == [row[4] for row in CLEAN[1:]]
    assert (dataset.checksum(), dataset.factors) == (expected.checksum(), expected.factors)


@given(
    st.sampled_from(
        [
            *((encoding, "aZéñßЖиз横附윕念😀") for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-32")),
            ("cp1252", "aZéñüøŠ"),
        ]
    ).flatmap(lambda pair: st.tuples(st.just(pair[0]), st.lists(st.text(pair[1], min_size=1), min_size=1)))
)
def test_any_names_survive_their_encoding(tmp_path_factory, case):
    encoding, words = case
    text = lines((word, 1, 0) for word in words)
    assert "".join(text_lines(write(tmp_path_factory.getbasetemp() / "names.csv", text.encode(encoding)))) == text


def test_a_workbook_with_a_title_and_a_sheet_of_notes(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Read me"])
    sheet = workbook.create_sheet("data")
    for row in [["Asthma study"], [], *([None, *row] for row in CLEAN)]:
        sheet.append(row)
    workbook.save(tmp_path / "a.xlsx")
    expected = read(write(tmp_path / "clean.csv", lines(CLEAN)), **OPTIONS)
    assert read(tmp_path / "a.xlsx", **OPTIONS).checksum() == expected.checksum()
    workbook.copy_worksheet(sheet)
    workbook.save(tmp_path / "a.xlsx")
    assert "'data', 'data Copy'" in refusal(tmp_path / "a.xlsx")


@pytest.fixture
def table(tmp_path):
    """Write columns of six values, beside a status."""

    def make(**columns):
        cells = {name: values.split(",") for name, values in ({"class": "0,1,0,1,0,1"} | columns).items()}
        return write(tmp_path / "a.csv", lines([cells, *zip(*cells.values(), strict=True)]))

    return make


@pytest.mark.parametrize(
    ("calls", "levels"),
    [
        ("0,1,2,2,1,0", "012"),
        ("1,2,3,3,2,1", "123"),
        ("0.0,1.0,2.0,2e0,1.000e+00,0", "012"),
        ("0/0,0|1,1/1,1|1,1/0,0/0", "012"),
    ],
)
def test_counts_are_kept_as_coded(table, calls, levels):
    dataset = read(table(a=calls))
    assert (dataset.calls(0).tolist(), dataset.factors[0].levels) == ([0, 1, 2, 2, 1, 0], tuple(levels))
    assert dataset.sample_ids == list("123456")


@pytest.mark.parametrize(
    "code", ["", "NA", "n/a", "NaN", ".", "./.", "-9", "-9.0", "-1", "--", "NN", "00", "?", "#N/A"]
)
def test_missing_codes(table, code):
    assert shown(read(table(a=f"0,1,2,{code},1,0")), "a") == ["0", "1", "2", None, "1", "0"]
    assert shown(read(table(a=f"AA,AG,GG,{code},GA,AA")), "a") == ["AA", "AG", "GG", None, "AG", "AA"]


@pytest.mark.parametrize("code", ["0", "0 0", "0/0", "A/.", "A0", "N/N"])
def test_missing_codes_of_pairs(table, code):
    assert shown(read(table(a=f"AA,AG,GG,{code},GA,AA")), "a")[3] is None


def test_all_four_counts_are_ambiguous_until_one_is_called_missing(table):
    path = table(a="0,1,2,2,1,0", b="0,1,2,3,1,0")
    assert "the 3 at" in refusal(path)
    assert "line 5, column 'b'" in refusal(path)
    assert shown(read(path, missing_code=3), "b") == ["0", "1", "2", None, "1", "0"]
    assert shown(read(path, missing_code=0), "b") == [None, "1", "2", "3", "1", None]


def test_minus_one_zero_one_is_not_taken_for_missing_calls(table):
    assert "use -1, 0 and 1" in refusal(table(a="-1,0,1,1,0,-1"))


@pytest.mark.parametrize(
    ("calls", "stray"),
    [("0,1,2,{},1,0", value) for value in ("9", "4", "x", "0.5", "AG")]
    + [("AA,AG,GG,{},AG,AA", value) for value in ("A", "AX", "2", "failed")],
)
def test_a_stray_value_is_refused_with_its_cell(table, calls, stray):
    path = table(a=calls.format(stray), b=calls.format(calls.split(",")[0]))
    assert f"line 5, column 'a': '{stray}'" in refusal(path)
    assert shown(read(path, missing_code=stray), "a")[3] is None


def test_other_columns_of_a_numeric_table(table):
    path = table(a="0,1,2,2,1,0", sex="1,2,1,1,2,2", age="31,2,45,45,60,18", kids="0,1,2,3,4,1", town="x,y,z,x,y,z")
    dataset = read(path)
    assert names(dataset) == ["a", "sex"]
    assert "Columns not taken for genotypes: 'age', 'kids', 'town'." in " ".join(dataset.account.notes)
    assert "two levels are searched as variants: 'sex'" in " ".join(dataset.account.notes)
    assert dataset.columns.keys() == {"age", "kids", "town"}
    assert names(read(path, covar_name="sex")) == names(read(path, strata="SEX")) == ["a"]


def test_beside_pairs_other_columns_are_searched_only_on_request(table):
    path = table(smoke="0,1,2,0,1,0", a="AA,AG,GG,AA,AG,AA", sex="m,f,M,F,m,", b="CC,CT,CT,CC,TT,CC")
    assert names(read(path)) == ["a", "b"]
    dataset = read(path, factor=["sex", "smoke"])
    assert names(dataset) == ["smoke", "a", "sex", "b"]
    assert [level and level.lower() for level in shown(dataset, "sex")] == ["m", "f", "m", "f", "m", None]
    assert shown(dataset, "b") == ["CC", "CT", "CT", "CC", "TT", "CC"]
    assert shown(dataset, "a") == ["AA", "AG", "GG", "AA", "AG", "AA"]


def test_a_tables_own_status_is_never_searched(table, tmp_path):
    pheno = write(tmp_path / "p.csv", "id,ill\n" + lines((row, row % 2) for row in range(1, 7)))
    assert names(read(table(a="0,1,2,2,1,0", Ill="1,0,1,0,1,0"), pheno=pheno)) == ["a"]


def test_a_third_allele_leaves_a_column_out_and_names_it(table):
    dataset = read(table(a="AA,AG,GG,AA,AG,AA", b="AA,AG,GG,AT,TT,AA"))
    assert (names(dataset), dataset.account.variants.left_out) == (["a"], {"more than two alleles": 1})


def test_a_measurement_that_is_mostly_zero_is_no_variant(tmp_path):
    rows = [(row % 3, row if row % 4 == 0 else 0, row % 2) for row in range(40)]
    assert names(read(write(tmp_path / "a.csv", lines([("snp", "cigarettes", "class"), *rows])))) == ["snp"]


def test_a_header_that_does_not_fit_is_not_taken_for_a_title(tmp_path):
    assert "line 1: there are 6 cells" in refusal(
        write(tmp_path / "a.txt", "snp a snp b case status\n0 1 1\n1 2 0\n2 0 1\n")
    )


def test_java_mdrs_file_with_no_header(tmp_path):
    dataset = read(write(tmp_path / "a.txt", "0\t1\t1\n1\t2\t0\n2\t0\t1\n"))
    assert (names(dataset), dataset.phenotype.values.tolist()) == (["X1", "X2"], [1, 0, 1])


def test_ids_stay_text(table):
    assert read(table(id="001,1,NA,1.0,1e3,0", a="0,1,2,2,1,0")).sample_ids == ["001", "1", "NA", "1.0", "1e3", "0"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,a,class\n0,1,1\n1,2,0\n", "repeats 'a'"),
        ("a,b,class\n0,1,1\n1,2\n2,1,0\n", "line 3: there are 2 cells"),
        ("a,b,class\n0,1,1\n1,2,0,1\n2,1,0\n", "line 3: there are 4 cells"),
        ('a,class,note\n0,1,"open\n1,0,x\n2,1,y\n', "line 2: a quote opens"),
        ("id,a,class\nx,0,1\nx,1,0\n", "repeats the sample ID 'x'"),
        ("id,a,class\nx,0,1\n,1,0\ny,2,0\n", "no ID"),
        ("a,b,class\n", "no rows"),
        ("id,a,class\n#1,0,1\n#2,1,0\n#3,2", "line 4: there are 2 cells"),
        ("rs1_A,rs2_G\n0,0\n1,1\n2,0\n", "Which column"),
        ("\n\n", "is empty"),
        ("a,b,class\n0.1,1.9,1\n1.2,0.3,0\n", "no column of genotypes"),
        ("x,0,1,1\ny,1,2,0\n", "no header"),
    ],
)
def test_a_malformed_table_is_refused_with_the_cause(tmp_path, text, cause):
    assert cause in refusal(write(tmp_path / "a.csv", text))


def test_lines_longer_than_the_csv_modules_limit(tmp_path):
    rows = [[*(f"snp{at}" for at in range(16_000)), "class"], *([call] * 16_000 + [call % 2] for call in range(3))]
    dataset = read(write(tmp_path / "a.tsv", lines(rows, "\t")))
    assert (len(dataset.factors), dataset.calls(15_999).tolist()) == (16_000, [0, 1, 2])


def test_an_ancestry_in_letters_does_not_displace_the_counts(table):
    assert names(read(table(race="AA,CA,CA,AA,CA,CA", a="0,1,2,2,1,0", b="0,1,2,0,1,2"))) == ["a", "b"]


def test_letter_case_tells_alleles_apart_only_where_nothing_else_does(table):
    dataset = read(table(a="AA,Aa,aa,aA,AA,AA", b="AA,Ag,gg,aG,Aa,aa", c="AA,aa,AA,aa,AA,AA"))
    assert names(dataset) == ["a", "b"]
    assert shown(dataset, "a") == ["AA", "Aa", "aa", "Aa", "AA", "AA"]
    assert shown(dataset, "b") == ["AA", "AG", "GG", "AG", "AA", "AA"]


@pytest.mark.parametrize(("word", "encoding"), [("Åsa", "mac_roman"), ("Šťastný", "cp1250"), ("Müller", "cp850")])
def test_another_code_page_in_an_unused_column_is_no_error(tmp_path, word, encoding):
    text = lines([["id", "name", "snp", "status"], *((row, word, row % 3, row % 2) for row in range(9))])
    assert read(write(tmp_path / "a.csv", text.encode(encoding))).phenotype.values.tolist() == [0, 1] * 4 + [0]
