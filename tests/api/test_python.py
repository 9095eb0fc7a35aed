import os
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

import mdr_plugin
from mdr_plugin import InputError, Measure, UsageError
from mdr_plugin.core.errors import PluginError
from mdr_plugin.plugins.scheme import Plan, TrainingSet
from mdr_plugin.validation import CrossValidation


def test_python_and_the_command_line_give_one_result(mdr):
    mdr("run cohort.csv --order 2-3 --folds 3 --maf 0.1 --permutations 50 --out r")
    options = {"order": "2-3", "folds": 3, "permutations": 50}
    result = mdr_plugin.run("cohort.csv", maf=0.1, **options)
    assert (
        result == mdr_plugin.run(mdr_plugin.read([Path("cohort.csv")], maf=0.1), **options) == mdr_plugin.load("r.json")
    )
    mdr_plugin.write_outputs(result, "python/r")
    assert Path("python/r.top.tsv").read_text() == Path("r.top.tsv").read_text()


def test_a_frame_and_an_array_give_the_file_s_result(mdr, frame):
    names = list(frame.columns[:8])
    cohorts = [
        "cohort.csv",
        mdr_plugin.wrap(frame, "status"),
        mdr_plugin.wrap(frame[names], frame.status[::-1]),
        mdr_plugin.wrap(frame[names].to_numpy(), frame.status.to_numpy(), names=names),
    ]
    first, *others = (mdr_plugin.run(cohort, order=2, permutations=20) for cohort in cohorts)
    assert first.top_frame().shape[0] == 20
    assert all((other.orders, other.top) == (first.orders, first.top) for other in others)


def test_a_result_is_saved_and_loaded_whole(frame, tmp_path):
    result = mdr_plugin.run(mdr_plugin.wrap(frame, "status", strata="site"), permutations=99, signals=2)
    result.save(tmp_path / "r.json")
    assert mdr_plugin.load(tmp_path / "r.json") == result


@dataclass
class NearTo(Measure):
    """Far from monotone: it wants the share at high risk to be near a target."""

    name = "near-to"
    target: float = 0.5

    def score(self, tp, fp, fn, tn):
        return -np.abs(mdr_plugin.ratio(tp + fp, tp + fp + fn + tn) - self.target)


@pytest.mark.parametrize("threads", [1, 2])
def test_a_measure_that_is_not_monotone_gets_exact_results(frame, threads):
    def score(names):
        cells = frame.groupby(list(names)).status
        high = cells.transform("sum") * len(frame) >= cells.transform("size") * frame.status.sum()
        return round(-abs(high.mean() - 0.301), 10)

    cohort = mdr_plugin.wrap(frame, "status")
    result = mdr_plugin.run(cohort, measure=NearTo(0.301), order=3, top=5, permutations=0, threads=threads)
    expected = sorted(combinations(frame.columns[:8], 3), key=score, reverse=True)[:5]
    assert [tuple(model.factors) for model in result.top] == expected
    assert [model.score for model in result.top] == pytest.approx([score(names) for names in expected])


def test_classes_and_instances_need_no_registration(frame):
    cohort = mdr_plugin.wrap(frame, "status")
    by_class = mdr_plugin.run(cohort, measure=NearTo, target=0.2, folds=3, permutations=0)
    by_instance = mdr_plugin.run(cohort, measure=NearTo(0.2), validation=CrossValidation(folds=3), permutations=0)
    assert by_class == by_instance
    assert "NearTo" in by_class.versions["measure near-to"]
    with pytest.raises(UsageError, match="is an instance"):
        mdr_plugin.run(cohort, measure=NearTo(0.2), target=0.3)


def test_a_checkpoint_is_removed_and_progress_goes_to_standard_error(mdr, capsys):
    mdr_plugin.run("cohort.csv", checkpoint="r.checkpoint", progress=True, permutations=20)
    assert os.listdir() == ["cohort.csv"]
    assert capsys.readouterr().out == ""


def test_a_file_that_is_no_checkpoint_is_not_overwritten(mdr):
    before = Path("cohort.csv").read_bytes()
    with pytest.raises(UsageError, match=r"must end in \.checkpoint"):
        mdr_plugin.run("cohort.csv", checkpoint="cohort.csv")
    assert Path("cohort.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda frame: mdr_plugin.run(frame), UsageError, r"mdr_plugin.wrap\(\)"),
        (lambda frame: mdr_plugin.run("cohort.csv", permutation=5), UsageError, "Did you mean permutations"),
        (lambda frame: mdr_plugin.run(mdr_plugin.wrap(frame), maf=0.1), UsageError, r"give it to read\(\)"),
        (lambda frame: mdr_plugin.read("cohort.csv", order=2), UsageError, r"give it to run\(\)"),
        (lambda frame: mdr_plugin.wrap(frame, order=2), UsageError, r"give it to run\(\)"),
        (lambda frame: mdr_plugin.run("cohort.csv", measure=len), mdr_plugin.PluginError, "mdr_plugin.Measure"),
        (lambda frame: mdr_plugin.read("absent.csv"), InputError, "absent.csv"),
        (lambda frame: mdr_plugin.load("cohort.csv"), InputError, "cohort.csv"),
    ],
)
def test_a_mistake_is_explained(mdr, frame, call, error, message):
    with pytest.raises(error, match=message):
        call(frame)


def test_every_public_name_is_there_for_programs_and_type_checkers():
    source = Path(mdr_plugin.__file__).read_text()
    for name in mdr_plugin.__all__:
        assert getattr(mdr_plugin, name) is not None
        assert f"import {name} as {name}\n" in source
    assert not hasattr(mdr_plugin, "misspelt")


def test_a_condition_may_be_a_file_as_on_the_command_line(mdr):
    assert mdr("run cohort.csv --permutations 99 --signals 1 --out first").status == 0
    assert mdr_plugin.run("cohort.csv", permutations=99, condition="first.json").signals_exhausted


@pytest.mark.parametrize("prefix", ["results/", "."])
def test_a_folder_is_not_a_prefix(mdr, prefix):
    with pytest.raises(mdr_plugin.UsageError, match="names no file"):
        mdr_plugin.write_outputs(mdr_plugin.run("cohort.csv", permutations=0), prefix)


@pytest.mark.parametrize("options", [{}, {"strata": "site"}])
def test_a_phenotype_that_is_shuffled_in_place_is_analysed_afresh(frame, options):
    dataset = mdr_plugin.wrap(frame, "status", **options)
    assert mdr_plugin.run(dataset, permutations=99).best.p_value == 0.01
    np.random.default_rng(1).shuffle(dataset.phenotype.values)
    again = mdr_plugin.run(dataset, permutations=99)
    assert again.best.p_value > 0.05
    assert again.top == mdr_plugin.run(replace(dataset), permutations=99).top


@pytest.mark.parametrize(("train", "test"), [((0, 0, 1), (2,)), ((0, 1), (2, 2))])
def test_a_scheme_that_repeats_a_group_is_refused(frame, train, test):
    class Bootstrap(CrossValidation):
        name = "bootstrap"

        def plan(self, cohort):
            return Plan(super().plan(cohort).groups, [TrainingSet(train, test)])

    with pytest.raises(PluginError, match="repeats a group"):
        mdr_plugin.run(mdr_plugin.wrap(frame, "status"), validation=Bootstrap, permutations=0)


def test_a_dataset_and_a_prediction_show_as_one_line_with_no_id(frame):
    dataset = mdr_plugin.wrap(frame, "status")
    assert repr(dataset) == "<Dataset of 300 samples and 8 factors, with phenotype 'status'>"
    prediction = mdr_plugin.predict(mdr_plugin.run(dataset, permutations=0), frame.drop(columns="status"))
    assert repr(prediction) == "<Prediction of ['v3', 'v6'] for 300 samples; replication not tested>"
