import numpy as np
import pandas as pd
import pytest
from readers.cohort_files import names, read, shown

from mdr_plugin.core.errors import InputError
from mdr_plugin.readers import dataset_from_table
from mdr_plugin.readers.options import ReadOptions

CALLS = np.array([[0, 1], [1, 2], [2, np.nan], [0, 0], [1, -1]])
STATUS = [1, 0, 1, 0, 0]


def test_a_frame_is_read_as_its_file_is(formats):
    frame, expected = pd.read_csv(formats / "table.csv"), read(formats / "table.csv")
    for dataset in (dataset_from_table(frame), dataset_from_table(frame.set_index("id").convert_dtypes(), "status")):
        assert (dataset.checksum(), dataset.sample_ids) == (expected.checksum(), expected.sample_ids)


@pytest.mark.parametrize("table", [CALLS, CALLS.tolist(), np.ma.masked_array(np.nan_to_num(CALLS), np.isnan(CALLS))])
def test_an_array_with_values_beside_it(table):
    dataset = dataset_from_table(table, np.array(STATUS, bool), covariates={"age": [30, 41.5, 50, 60, 1.25]})
    assert (names(dataset), shown(dataset, "X2")) == (["X1", "X2"], ["1", "2", None, "0", None])
    assert dataset.phenotype.values.tolist() == STATUS
    assert dataset.covariates[0].values.tolist() == [30, 41.5, 50, 60, 1.25]


def test_pandas_objects_are_joined_by_index():
    frame = pd.DataFrame(CALLS, list("abcde"), ["one", "two"])
    status = pd.Series(STATUS, list("abcde"))[::-1]
    sites = pd.DataFrame({"site": pd.Categorical([7, 7, 3, 3])}, list("edcb"))
    dataset = dataset_from_table(frame, status, covariates=sites)
    assert (dataset.sample_ids, dataset.phenotype.values.tolist()) == (list("bcde"), STATUS[1:])
    assert (dataset.covariates[0].levels, dataset.covariates[0].values.tolist()) == (("3", "7"), [0, 0, 1, 1])
    with pytest.raises(InputError, match="shares none"):
        dataset_from_table(frame, pd.Series(STATUS))


def test_numbers_in_memory_are_never_ambiguous():
    dataset = dataset_from_table(CALLS, [1.125, 2.375, 3, 4.625, 980], ReadOptions(quantitative=True))
    assert dataset.phenotype.values.tolist() == [1.125, 2.375, 3, 4.625, 980]


@pytest.mark.parametrize(
    ("table", "status", "cause"),
    [(CALLS, STATUS[1:], "5 rows"), (CALLS[0], STATUS, "shape"), (np.where(CALLS == 2, 7, CALLS), STATUS, "row 2")],
)
def test_what_does_not_fit_is_refused(table, status, cause):
    with pytest.raises(InputError, match=cause):
        dataset_from_table(table, status)
