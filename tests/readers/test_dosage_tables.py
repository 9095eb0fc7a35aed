"""Which columns of a table are dosages."""

import numpy as np
import openpyxl
import pytest
from readers.cohort_files import lines, names, read, refusal, shown, write

import mdr_plugin
from mdr_plugin.core.errors import InputError

RANDOM = np.random.default_rng(2)
CALLS = RANDOM.binomial(2, 0.4, (4, 200))
DOSAGES = (2 - np.abs(2 - np.abs(CALLS + RANDOM.normal(0, 0.08, CALLS.shape)))).round(3)
RATIO, STATUS = RANDOM.normal(0.95, 0.2, 200).round(3), RANDOM.integers(0, 2, 200)
RARE = np.abs(RANDOM.binomial(2, 0.04, (4, 200)) + RANDOM.normal(0, 0.08, (4, 200))).clip(0, 2).round(3)
RISK = RANDOM.beta(0.5, 2, 200).round(3)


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
    others = {"whr": RATIO, "Q1": DOSAGES[0].clip(0, 1), "risk": RISK}
    others |= dict.fromkeys(["20:5n3", "14:0", "1:1", "X1.12345", "X9"], RATIO)
    dataset = read(table(**calls, **others, status=STATUS))
    assert (names(dataset), dataset.account.imputation) == (list(calls), None)
    assert read(table(**calls, whr=RATIO)).phenotype.name == "whr"
    assert "'packs' could hold dosages" in refusal(table(**calls, packs=DOSAGES[3], status=STATUS))


@pytest.mark.parametrize("beside", [CALLS, DOSAGES])
@pytest.mark.parametrize("name", ["snp50_score", "rs1_weighted", "rs2_BAF", "1:752566"])
def test_a_variants_name_does_not_make_a_measurement_one(table, beside, name):
    assert repr(name) in refusal(table(rs1=beside[0], rs2=beside[1], **{name: RATIO}, status=STATUS))


@pytest.mark.parametrize("beside", [CALLS, DOSAGES])
@pytest.mark.parametrize("values", [DOSAGES[3], RARE[0], RARE[0].clip(0, 1), 2 - RARE[0], 0.2 + 0.7 * DOSAGES[3]])
def test_dosages_under_another_name_are_refused_until_the_user_decides(table, tmp_path, beside, values):
    others = {"rs1": beside[0], "rs2": beside[1], "status": STATUS}
    path = table(**others, HLA_B27=values)
    assert "'HLA_B27' could hold dosages" in refusal(path)
    assert names(read(path, exclude=write(tmp_path / "out.txt", "HLA_B27"))) == ["rs1", "rs2"]
    assert names(read(table(**others, HLA_B27_DS=values))) == ["rs1", "rs2", "HLA_B27_DS"]


def test_an_excluded_column_does_not_decide_the_coding(table, tmp_path):
    path = table(a=CALLS[0] + 1, b=CALLS[1] + 1, packs=DOSAGES[3], status=STATUS)
    assert names(read(path, exclude=write(tmp_path / "out.txt", "packs"))) == ["a", "b"]


@pytest.mark.parametrize("columns", [[*CALLS[:3], DOSAGES[3]], RARE, [*DOSAGES, 0.4 + 0.4 * DOSAGES[0]]])
def test_a_series_is_read_whole(table, columns):
    named = {f"v{at}": column for at, column in enumerate(columns)}
    dataset, wrapped = read(table(**named, whr=RATIO, status=STATUS)), mdr_plugin.wrap(np.transpose(columns), STATUS)
    assert names(dataset) == list(named)
    assert all(np.array_equal(dataset.calls(at), wrapped.calls(at)) for at in range(len(named)))


def test_a_series_that_stops_at_one_may_hold_proportions(table):
    shares = {f"Q{at}": column.clip(0, 1) for at, column in enumerate(RARE)}
    assert "'Q3' could hold dosages" in refusal(table(rs1=CALLS[0], **shares, status=STATUS))


def test_a_flat_column_in_an_array_of_dosages_is_refused():
    with pytest.raises(InputError, match="'X5' could hold dosages"):
        mdr_plugin.wrap(np.transpose([*DOSAGES, 0.5 + 0.4 * RATIO]), STATUS)


def test_an_array_has_the_missing_codes_and_strays_of_a_file():
    assert shown(mdr_plugin.wrap(np.transpose([changed(DOSAGES[0], -9), DOSAGES[1]]), STATUS), "X1")[3] is None
    with pytest.raises(InputError, match=r"row 3 .* '2\.7' is not a dosage"):
        mdr_plugin.wrap(np.transpose([changed(DOSAGES[0], 2.7), DOSAGES[1]]), STATUS)


@pytest.mark.parametrize("lead", ["2 rs{0}", "2 id{0} rs{0}", "--- rs{0}"])
def test_an_oxford_gen_is_named_with_its_conversion(tmp_path, lead):
    text = "".join(f"{lead.format(at)} 100{at} G A 0 0.469 0.531 1 0 0 0 0 0 0 1 0\n" for at in range(3))
    message = refusal(write(tmp_path / "a.gen", text))
    assert "a.gen ref-first --sample FILE.sample --make-pgen" in message
    assert ("--oxford-single-chr" in message) == lead.startswith("-")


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
    path = table(**{"1:752566": changed(DOSAGES[0], stray)}, rs2=DOSAGES[1], status=STATUS)
    assert f"line 5, column '1:752566': '{stray}' is not a dosage" in refusal(path)
    assert shown(read(path, missing_code=stray), "1:752566")[3] is None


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
