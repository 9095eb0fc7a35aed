import logging

import numpy as np
import pytest
from readers.cohort_files import lines, names, read, refusal, shown, write

from mdr_plugin.core.errors import InputError, UsageError
from mdr_plugin.readers import read_sample_column

COUNT = 12
STATUS = [0, 0, 1, 0, 1, 1, 0, 1, 0, 0, 1, 0]
OWN, FAMILIES = [f"i_{row}" for row in range(COUNT)], [f"f_{row}" for row in range(COUNT)]
JOINED = [f"{family}_{own}" for family, own in zip(FAMILIES, OWN, strict=True)]


@pytest.fixture
def files(tmp_path):
    """Write genotypes with some IDs, and a phenotype file whose rows come in the opposite order."""

    def make(ids, columns, header=True, delimiter="\t"):
        rows = zip(*ids.values(), [row % 3 for row in range(COUNT)], strict=True)
        pheno = [columns] * header + list(zip(*columns.values(), strict=True))[::-1]
        return write(tmp_path / "g.csv", lines([[*ids, "snp"], *rows])), write(
            tmp_path / "p.txt", lines(pheno, delimiter)
        )

    return make


@pytest.fixture
def read_columns(files):
    def reader(columns, **options):
        genotypes, pheno = files({"id": OWN}, {"id": OWN} | columns)
        return read(genotypes, pheno=pheno, **options)

    return reader


BOTH = {"FID": FAMILIES, "IID": OWN}


@pytest.mark.parametrize(
    ("ids", "keys", "header"),
    [
        (BOTH, BOTH, True),
        (BOTH, BOTH, False),
        (BOTH, {"IID": OWN, "FID": FAMILIES}, True),
        (BOTH, {"#IID": OWN}, True),
        (BOTH, {"mouse": OWN}, True),
        (BOTH, {"id": OWN}, False),
        (BOTH, {"FamID": FAMILIES}, True),
        (BOTH, {"sample": JOINED}, True),
        (BOTH, {"#FID": [0] * COUNT, "IID": OWN}, True),
        (BOTH, {"": range(COUNT, 0, -1), "mouse": OWN}, True),
        (BOTH, {"Sample ID": [own.upper() for own in OWN]}, True),
        ({"FID": FAMILIES, "IID": [1] * COUNT}, {"id": FAMILIES}, True),
        (
            {"FID": [1, 2] * 6, "IID": sorted([*range(6)] * 2)},
            {"FID": [1, 2] * 6, "IID": sorted([*range(6)] * 2)},
            False,
        ),
        ({"id": OWN}, BOTH, False),
        ({"id": JOINED}, BOTH, True),
        ({"id": FAMILIES}, BOTH, True),
    ],
)
def test_rows_are_joined_by_id(files, ids, keys, header):
    genotypes, pheno = files(ids, keys | {"ill": STATUS}, header)
    assert read(genotypes, pheno=pheno).phenotype.values.tolist() == STATUS


@pytest.mark.parametrize(
    "text",
    [
        "FID IID\till\r\n" + "".join(f"f_{row} i_{row}\t{STATUS[row]}\r\n" for row in range(COUNT)),
        "FID IID ill\n" + "".join(f"f_{row}\ti_{row}\t{STATUS[row]}\n" for row in range(COUNT)),
        "".join(f"f_{row}{' ' if row % 2 else chr(9)}i_{row}  {STATUS[row]} \n" for row in range(COUNT)),
        "Asthma study 2\nFID IID ill\n" + "".join(f"f_{row} i_{row} {STATUS[row]}\n" for row in range(COUNT)),
    ],
)
def test_tabs_may_be_mixed_with_spaces(files, text):
    genotypes, pheno = files(BOTH, {"id": OWN})
    assert read(genotypes, pheno=write(pheno, text)).phenotype.values.tolist() == STATUS


@pytest.mark.parametrize(
    ("ids", "keys", "cause"),
    [
        (BOTH, {"id": [*OWN[:-1], OWN[0]]}, "repeats the sample ID 'i_0'"),
        (BOTH, {"id": range(COUNT)}, "The first has the IDs 'f_0 i_0'"),
        ({"FID": range(COUNT), "IID": [*range(1, COUNT), 0]}, {"id": range(COUNT)}, "pair them differently"),
        ({"FID": [1, 2] * 6, "IID": sorted([*range(6)] * 2)}, {"id": range(COUNT)}, "only by IID"),
        ({"FID": ["a", "b"] * 6, "IID": OWN}, {"id": "abcdefghijkl"}, "only by FID"),
        ({"id": [f"{row:02}" for row in range(COUNT)]}, {"id": range(COUNT)}, "taken the IDs for numbers"),
    ],
)
def test_an_unsafe_join_is_refused(files, ids, keys, cause):
    genotypes, pheno = files(ids, keys | {"ill": STATUS})
    assert cause in refusal(genotypes, pheno=pheno)


def test_with_no_header_a_status_is_not_taken_for_an_iid(files):
    genotypes, pheno = files({"id": OWN}, {"id": OWN, "ill": STATUS, "sex": [1, 2] * 6}, header=False)
    assert "add a header" in refusal(genotypes, pheno=pheno)


def test_an_unusual_column_of_ids_can_be_named(files):
    genotypes, pheno = files({"id": OWN}, {"ill": STATUS, "barcode": OWN})
    assert "--id-name" in refusal(genotypes, pheno=pheno)
    assert read(genotypes, pheno=pheno, id_name="barcode").phenotype.values.tolist() == STATUS


def test_unmatched_samples_are_counted_in_the_account_and_named_only_in_the_log(files, caplog):
    genotypes, pheno = files({"id": OWN}, {"id": ["stranger", *OWN[1:]], "ill": [*STATUS[:-1], "NA"]})
    with caplog.at_level(logging.INFO, "mdr_plugin"):
        account = read(genotypes, pheno=pheno).account
    assert account.samples.left_out == {"not in the phenotype file": 1, "no phenotype": 1}
    assert account.warnings[0].startswith("11 of 12 samples have a row")
    assert "'i_0'" in caplog.text
    assert "'stranger'" in caplog.text
    assert "i_0" not in repr(account)
    assert "stranger" not in repr(account)


def coded(control, case):
    return [case if status else control for status in STATUS]


@pytest.mark.parametrize(
    ("control", "case"),
    [(0, 1), (1, 2), ("0.0", "1.0"), ("Control", "CASE"), ("unaffected", "affected"), ("no", "Yes"), ("FALSE", "TRUE")],
)
def test_usual_codings_need_no_option_and_are_reported(read_columns, control, case):
    dataset = read_columns({"ill": coded(control, case)})
    assert dataset.phenotype.values.tolist() == STATUS
    assert f"ill = {str(case).removesuffix('.0')} marks a case: 5 cases and 7 controls." in dataset.account.notes


def test_other_codings_need_case(read_columns):
    with pytest.raises(InputError, match=r"'well' \(7\), 'sick' \(5\).*--case"):
        read_columns({"ill": coded("well", "sick")})
    assert read_columns({"ill": coded("well", "sick")}, case="Sick").phenotype.values.tolist() == STATUS
    assert read_columns({"ill": coded(2, 1)}, case=1).phenotype.values.tolist() == STATUS
    with pytest.raises(InputError, match="but not '3'"):
        read_columns({"ill": STATUS}, case=3)


@pytest.mark.parametrize("stray", [2, 9, 0.5, -1, "unknown"])
@pytest.mark.parametrize("options", [{}, {"case": 1}])
def test_a_third_value_in_a_status_is_an_error(read_columns, stray, options):
    columns = {"ill": [*STATUS[:-1], stray]}
    with pytest.raises(InputError, match="line 2, column 'ill'"):
        read_columns(columns, **options)
    assert read_columns(columns, missing_pheno=stray, **options).phenotype.values.tolist() == STATUS[:-1]
    assert read_columns(columns, case=1, control=0).phenotype.values.tolist() == STATUS[:-1]


def test_many_strays_do_not_make_a_status_a_trait(tmp_path):
    values = [0, 1] * 100 + list(range(3, 15))
    path = write(
        tmp_path / "a.csv", lines([["snp", "status"], *((row % 3, value) for row, value in enumerate(values))])
    )
    assert "a status has two values" in refusal(path)
    assert read(path, quantitative=True).phenotype.values.tolist() == values


def test_one_category_against_the_rest_brings_a_warning(read_columns):
    dataset = read_columns({"coat": ["black", "brown", "white"] * 4}, case="black")
    assert dataset.phenotype.values.tolist() == [1, 0, 0] * 4
    assert "other values of coat count as controls" in dataset.account.warnings[0]


def test_the_phenotype_is_the_only_candidate_or_the_only_usual_name(read_columns):
    assert read_columns({"age": range(COUNT), "Status": STATUS}).phenotype.name == "Status"
    assert read_columns({"bmi": range(COUNT), "ill": STATUS}, covar_name="bmi").phenotype.name == "ill"
    assert read_columns({"bmi": range(COUNT), "ill": STATUS}, pheno_name="ILL").phenotype.name == "ill"
    for columns in ({"bmi": range(COUNT), "ill": STATUS}, {"class": STATUS, "status": STATUS}, {"sex": STATUS}):
        with pytest.raises(InputError, match=f"candidates are '{next(iter(columns))}'"):
            read_columns(columns)


def test_a_phenotype_must_vary_among_the_analysed(read_columns):
    with pytest.raises(InputError, match="0 cases and 7 controls"):
        read_columns({"ill": STATUS, "age": coded(40, "NA")}, covar_name="age")


TRAIT = [20.5 + row for row in range(COUNT)]


def test_a_quantitative_trait(read_columns):
    dataset = read_columns({"weight": [*(str(value).replace(".", ",") for value in TRAIT[:-2]), "-9", "NA"]})
    assert (dataset.phenotype.quantitative, dataset.phenotype.values.tolist()) == (True, TRAIT[:-2])


def test_minus_nine_is_a_value_among_values_like_it(read_columns):
    assert read_columns({"change": range(-10, 2)}).phenotype.values.tolist() == list(range(-10, 2))


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ([*TRAIT[:-1], "<5"], "line 2, column 'weight': '<5' is not a number"),
        ([*TRAIT[:-1], "inf"], "not a number"),
        ([*TRAIT[:-1], -999], "--missing-pheno=-999"),
        ([*TRAIT[:-1], "3,5"], "decimal comma"),
        ([f"{row + 1},250" for row in range(COUNT)], "thousands separator"),
        ([*(f"{row + 1}.250" for row in range(COUNT - 1)), 980], "thousands separator"),
    ],
)
def test_a_doubtful_number_is_refused(read_columns, values, cause):
    with pytest.raises(InputError, match=cause):
        read_columns({"weight": values})


def test_the_rest_of_the_file_settles_a_thousands_separator(read_columns):
    columns = {"income": [f"{row + 1}.250" for row in range(COUNT)], "bmi": ["21,5"] * COUNT}
    assert read_columns(columns, pheno_name="income").phenotype.values[0] == 1250


def test_covariates_and_strata_leave_out_samples_that_lack_them(read_columns):
    columns = {
        "ill": STATUS,
        "age": ["NA", *TRAIT[1:]],
        "sex": ["F", "", *"MfmF", *"MF" * 3],
        "site": [10, 2, 7, *[10, 2] * 4, 10],
        "batch": ["x", "x", "-9", *"xy" * 4, "y"],
    }
    dataset = read_columns(columns, covar_name="age,sex", categorical="site", strata="batch")
    assert dataset.account.samples.left_out == {"no age": 1, "no sex": 1, "no batch": 1}
    age, sex, site = dataset.covariates
    assert (age.levels, age.values.tolist()) == (None, TRAIT[3:])
    assert (sex.levels, sex.values.tolist()) == (("F", "M"), [0, 1, 0, 1, 0, 1, 0, 1, 0])
    assert (site.levels, site.values.tolist()) == (("2", "10"), [1, 0] * 4 + [1])
    assert (dataset.strata.levels, dataset.strata.values.tolist()) == (("x", "y"), [0, 1] * 4 + [1])
    assert dataset.columns["site"] == ["10", "2"] * 4 + ["10"]


def test_a_covariate_file_gives_all_its_columns_or_a_range(read_columns, tmp_path):
    rows = [["#FID", "IID", "PC1", "PC2", "PC3", "ill"], *([0, OWN[row], row, -row / 2, 7, 1] for row in range(COUNT))]
    covar = write(tmp_path / "pcs.eigenvec", lines(rows, " "))
    assert [one.name for one in read_columns({"ill": STATUS}, covar=covar).covariates] == ["PC1", "PC2", "PC3"]
    first, second = read_columns({"ill": STATUS}, covar=covar, covar_name="PC1-PC2").covariates
    assert (first.values.tolist(), second.values[3]) == (list(range(COUNT)), -1.5)


def test_columns_with_no_header_are_named_as_plink_2_names_them(files, tmp_path):
    genotypes, pheno = files(BOTH, BOTH | {"ill": STATUS}, header=False)
    covar = write(tmp_path / "covar.txt", lines(zip(FAMILIES, OWN, TRAIT, range(COUNT), strict=True), " "))
    dataset = read(genotypes, pheno=pheno, covar=covar)
    assert [one.name for one in (dataset.phenotype, *dataset.covariates)] == ["PHENO1", "COVAR1", "COVAR2"]


def test_a_covariate_of_a_few_whole_numbers_brings_a_warning(read_columns):
    columns = {"ill": STATUS, "site": [1, 2, 3] * 4, "sex": [1, 2] * 6}
    (warning,) = read_columns(columns, covar_name="site,sex").account.warnings
    assert "--categorical site" in warning
    assert not read_columns(columns, covar_name="site,sex", categorical="site").account.warnings


def test_misnamed_or_misused_columns_are_refused(read_columns):
    with pytest.raises(InputError, match=r"--strata names the column 'site'.*'id', 'ill'"):
        read_columns({"ill": STATUS}, strata="site")
    with pytest.raises(UsageError, match="is the phenotype"):
        read_columns({"ill": STATUS}, pheno_name="ill", factor="ill")
    with pytest.raises(InputError, match=r"'old' is not a number.*--missing-covar"):
        read_columns({"ill": STATUS, "age": [*TRAIT[1:], "old"]}, covar_name="age")


def test_exposures_follow_the_variants_in_their_files_order(read_columns):
    columns = {"ill": STATUS, "diet": ["none", "b10", "b9", "NA"] * 3, "smoke": [1, "1.0", 0] * 4}
    dataset = read_columns(columns, factor="smoke,diet")
    assert names(dataset) == ["snp", "diet", "smoke"]
    assert [factor.levels for factor in dataset.factors[1:]] == [("b9", "b10", "none"), ("0", "1")]
    assert shown(dataset, "diet") == ["none", "b10", "b9", None] * 3


@pytest.mark.parametrize("levels", [1, 16, 17])
def test_an_exposure_has_two_to_sixteen_levels(tmp_path, levels):
    rows = [["snp", "town", "class"], *([row % 3, f"t{row % levels}", row % 2] for row in range(40))]
    path = write(tmp_path / "a.csv", lines(rows))
    if levels == 16:
        assert np.array_equal(read(path, factor="town").calls(1), np.arange(40) % 16)
    else:
        assert f"has {levels} level" in refusal(path, factor="town")


def test_a_fold_file_is_joined_by_id_and_must_cover_the_samples(read_columns, tmp_path):
    dataset = read_columns({"ill": STATUS})
    rows = [(own, at % 3) for at, own in enumerate(OWN)][::-1]
    folds = write(tmp_path / "folds.csv", lines([("id", "fold"), ("stranger", 1), *rows]))
    assert read_sample_column(folds, dataset) == ["0", "1", "2"] * 4
    with pytest.raises(InputError, match="no 'fold' for 1 of the analysed samples: 'i_11'"):
        read_sample_column(write(folds, lines([("id", "fold"), *rows[1:]])), dataset)


SHUFFLED = [3, 1, 7, 12, 2, 11, 4, 9, 5, 10, 6, 8]
NUMBERS = range(1, COUNT + 1)


@pytest.mark.parametrize(("other", "own"), [("patient_id", "sample_id"), ("id", "gwas_id"), ("", "mouse")])
def test_of_two_columns_of_ids_the_one_that_matches_is_taken(files, other, own):
    genotypes, pheno = files({"id": OWN}, {other: SHUFFLED, own: OWN, "ill": STATUS})
    assert read(genotypes, pheno=pheno).phenotype.values.tolist() == STATUS
    genotypes, pheno = files({"id": NUMBERS}, {other: SHUFFLED, own: NUMBERS, "ill": STATUS})
    assert "in different rows" in refusal(genotypes, pheno=pheno)
    assert read(genotypes, pheno=pheno, id_name=own).phenotype.values.tolist() == STATUS


def test_unrecognised_ids_of_a_genotype_table_are_not_joined_as_row_numbers(files):
    genotypes, pheno = files({"sex": [1, 2] * 6, "mouse": SHUFFLED}, {"mouse": SHUFFLED, "ill": STATUS})
    assert "--id-name 'mouse'" in refusal(genotypes, pheno=pheno)
    assert read(genotypes, pheno=pheno, id_name="mouse").phenotype.values.tolist() == STATUS


@pytest.mark.parametrize(("top", "delimiter"), [('"","ill"', ","), ('"ill"', " "), ("stranger,", ",")])
def test_one_cell_above_ids_and_a_value(files, top, delimiter):
    genotypes, pheno = files({"id": OWN}, {"id": OWN})
    write(pheno, top + "\n" + lines(zip(OWN, STATUS, strict=True), delimiter))
    assert read(genotypes, pheno=pheno).phenotype.values.tolist() == STATUS


def test_rows_of_people_with_no_sample_are_no_repeats(files):
    genotypes, pheno = files({"id": OWN}, {"id": [*OWN, "NA", "NA", "", ""], "ill": [*STATUS, 0, 1, 0, 1]})
    assert read(genotypes, pheno=pheno).phenotype.values.tolist() == STATUS
    genotypes, pheno = files({"id": ["NA", *OWN[1:]]}, {"id": ["NA", *OWN[1:], "NA"], "ill": [*STATUS, 1]})
    assert "repeats the sample ID 'NA'" in refusal(genotypes, pheno=pheno)


def test_ids_with_spaces_between_tabs(files):
    ids = [f"S {row}" for row in range(COUNT)]
    genotypes, pheno = files({"id": ids}, {"Sample Name": ids, "ill": STATUS})
    assert read(genotypes, pheno=pheno).phenotype.values.tolist() == STATUS
