import numpy as np
import pandas as pd
import pytest
from readers.cohort_files import lines, names, read, record, refusal, vcf, write

import mdr_plugin
from mdr_plugin.core.errors import InputError, UsageError
from mdr_plugin.readers import BUILT_IN, read_dataset
from mdr_plugin.readers.formats.pack_file import write_pack
from mdr_plugin.readers.options import ReadOptions
from mdr_plugin.readers.samples.roles import Fitted


@pytest.fixture
def table(tmp_path):
    def make(status, **columns):
        rows = [(f"s{at}", at % 3, *cells) for at, cells in enumerate(zip(status, *columns.values(), strict=True))]
        return write(tmp_path / "cohort.csv", lines([("id", "rs1", "status", *columns), *rows]))

    return make


def test_sets_that_compare_nothing_are_left_out_after_all_other_exclusions(table, tmp_path):
    status, age = [1, 0, 1, 1, 1, 0, 0, 1, 0, 0], [30, 31, 32, 33, 34, "NA", 36, 37, 38, 39]
    path = table(status, pair=["s0", "s0", "s2", "s2", "s4", "s4", "", "s7", "s7", "s7"], age=age)
    dataset = read(path, matched="Pair", covar=path, covar_name="age")
    assert dataset.sample_ids == ["s0", "s1", "s7", "s8", "s9"]
    assert (dataset.sets.values.tolist(), dataset.sets.levels) == ([0, 0, 1, 1, 1], ("s0", "s7"))
    left_out = {"no age": 1, "no pair": 1, "in a matched set with no case or no control": 3}
    assert dataset.account.samples.left_out == left_out
    assert "Matched sets in pair: 2, of 2 to 3 samples each." in dataset.account.notes
    assert "s7" not in repr(dataset.account)


def test_a_trait_needs_two_samples_in_a_set(table):
    dataset = read(table([1.5, 1.5, 2, 3, 4], pair="aabcc"), matched="pair", quantitative=True)
    assert dataset.account.samples.left_out == {"alone in a matched set": 1}


@pytest.mark.parametrize(("column", "message"), [("id", "a value of its own"), ("pair", "none has")])
def test_some_set_must_be_left(table, column, message):
    assert message in refusal(table([1, 1, 0, 0], pair="aabb"), matched=column)


@pytest.mark.parametrize("option", ["matched", "time"])
def test_the_column_has_no_other_role_by_default(table, tmp_path, option):
    path = table([1, 0] * 3, own=[0, 0, 1, 1, 2, 2])
    covar = write(tmp_path / "covar.csv", lines([("id", "own", "age"), *((f"s{at}", at // 2, at) for at in range(6))]))
    dataset = read(path, covar=covar, **{option: "own"})
    assert (names(dataset), [one.name for one in dataset.covariates]) == (["rs1"], ["age"])
    for other in ("strata", "covar_name", "pheno_name"):
        with pytest.raises(UsageError, match="as well"):
            read(path, **{option: "own", other: "own"})


def test_sets_that_are_named_after_their_cases_are_not_taken_for_the_ids(tmp_path):
    genotypes = write(tmp_path / "a.vcf", vcf(record("0/0 0/1 1/1 0/0")))
    rows = [("case_id", "sample", "ill"), ("a", "a", 1), ("a", "b", 0), ("c", "c", 1), ("c", "d", 0)]
    dataset = read(genotypes, pheno=write(tmp_path / "p.csv", lines(rows)), matched="case_id")
    assert (dataset.phenotype.name, dataset.sets.values.tolist()) == ("ill", [0, 0, 1, 1])


def test_times_are_read_and_a_sample_without_one_is_counted(table):
    dataset = read(table([1, 0, 1, 0, 1], days=[0, 2.5, "NA", 7, -1]), time="days", missing_covar="-1")
    assert (dataset.times.values.tolist(), dataset.account.samples.left_out) == ([0, 2.5, 7], {"no days": 2})


@pytest.mark.parametrize(
    ("days", "message"),
    [
        ([3, -2, 5, 8], "line 3, column 'days': the time -2 is negative"),
        (["2020-01-31"] * 4, "line 2, column 'days': '2020-01-31' is a date"),
        ([3, "31/01/2020", 5, 8], "is a date"),
        ([20200131, 20211201, 20190505, 20200131], "is a date"),
        ([3, 4, ">60", 8], "line 4, column 'days': '>60' is not a number"),
        ([3, 4, 999, 8], "--missing-covar=999; for real values, --keep-outliers 'days'"),
    ],
)
def test_what_is_no_time_is_refused(table, days, message):
    assert message in refusal(table([1, 0, 1, 0], days=days), time="days")


@pytest.mark.parametrize(("last", "censored"), [(3650, 160), (3650, 12), (999, 160)])
def test_follow_up_may_end_long_after_the_events(table, last, censored):
    path = table([1] * 60 + [0] * censored, days=[*range(1, 61), *[last] * censored])
    assert read(path, time="days").times.values.max() == last


def test_a_code_may_be_declared_real(table):
    assert read(table([1, 0, 1, 0], days=[3, 4, 999, 8]), time="days", keep_outliers="days").times.values[2] == 999


def test_everybody_may_have_had_the_event_but_somebody_must(table):
    assert read(table([1] * 4, days=[1, 2, 3, 4]), time="days").phenotype.values.tolist() == [1] * 4
    assert read(table(["dead"] * 4, days=[1, 2, 3, 4]), time="days", case="dead").phenotype.case == "dead"
    assert "no cases" in refusal(table([0] * 4, days=[1, 2, 3, 4]), time="days")
    assert "nothing to compare" in refusal(table([1, 0, 0, 0], days=["NA", 2, 3, 4]), time="days")
    assert "nothing to compare" in refusal(table([1] * 4, days=[2] * 4), time="days")


def test_times_go_with_neither_a_trait_nor_sets(table):
    assert "needs a status" in refusal(table(np.arange(12) / 2, days=range(12)), time="days")
    for other, advice in (({"matched": "pair"}, "--strata"), ({"quantitative": True}, "needs a status")):
        with pytest.raises(UsageError, match=advice):
            ReadOptions(time="days", **other)


def test_wrap_takes_a_name_or_values():
    frame = pd.DataFrame({"rs1": [0, 1, 2, 1], "status": [1, 0, 0, 1]})
    assert mdr_plugin.wrap(frame, matched=["b", "a", "b", "a"]).sets.values.tolist() == [1, 0, 1, 0]
    spans = pd.to_timedelta([1, 2, 3, 4], "D")
    assert mdr_plugin.wrap(frame.assign(days=spans), time="days").times.values.tolist() == [1, 2, 3, 4]
    with pytest.raises(InputError, match="'2020-01-02' is a date"):
        mdr_plugin.wrap(frame, time=np.datetime64("2020-01-01", "ns") + spans.to_numpy())


@pytest.mark.parametrize(("option", "field"), [("matched", "sets"), ("time", "times")])
def test_a_pack_holds_them(table, tmp_path, option, field):
    original = read(table([1, 0, 1, 0], own=[5, 5, 6, 6]), **{option: "own"})
    write_pack(original, tmp_path / "a.mdrpack")
    dataset = read(tmp_path / "a.mdrpack", **{option: "own"})
    assert dataset.checksum() == original.checksum()
    assert getattr(dataset, field).levels == getattr(original, field).levels


@pytest.mark.parametrize(("option", "field"), [("matched", "sets"), ("time", "times")])
def test_a_saved_model_finds_its_column_and_nobody_is_left_out(table, option, field):
    path = table([1, 0, 1, 0], own=[0, 0, 1, "NA"])

    def found(column):
        fitted = Fitted(read(path).factors[:1], "status", "1", [], None, {}, **{option: column})
        return getattr(read_dataset([path], ReadOptions(), [one() for one in BUILT_IN], False, fitted), field)

    np.testing.assert_equal(found("OWN").values, [0, 0, 1, np.nan])
    assert found("absent") is None
