import dataclasses
import itertools
import subprocess

import numpy as np
import pytest

from mdr_plugin import (
    InputError,
    Labeller,
    Measure,
    PluginError,
    UsageError,
    labellers,
    measures,
    readers,
    testing,
    validation,
)
from mdr_plugin.cli import main
from mdr_plugin.plugins.labeller import Cut
from mdr_plugin.plugins.reader import Block, Reader, Samples, Variant
from mdr_plugin.plugins.scheme import Plan, TrainingSet
from mdr_plugin.validation import CrossValidation, ThreeWay


@testing.parametrize(*map(testing.checks, (*measures.BUILT_IN, *labellers.BUILT_IN, *validation.BUILT_IN)))
def test_built_in_measures_labellers_and_schemes(check):
    check()


def test_built_ins_with_options():
    for plugin in (labellers.Ratio("low", "3/2"), labellers.MbMdr(0.01, 1), CrossValidation(folds=3, repeats=2)):
        testing.check(plugin)


@pytest.fixture(scope="module")
def samples_of_formats(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("formats") / "c"
    for form in ([], ["--format", "plink"], ["--format", "vcf"]):
        assert main(["simulate", "--variants", "6", *form, "--out", prefix]) == 0
    return prefix


@pytest.mark.parametrize("reader", readers.BUILT_IN, ids=lambda reader: reader.name)
def test_built_in_readers(reader, samples_of_formats):
    made_by_plink = {"pgen": ["--make-pgen"], "ped": ["--export", "ped"], "raw": ["--export", "A"]}
    made_by_plink["bgen"] = ["--export", "bgen-1.2"]
    if reader.name in made_by_plink:
        command = ["plink2", "--bfile", samples_of_formats, *made_by_plink[reader.name], "--out", samples_of_formats]
        try:
            subprocess.run(command, check=True, capture_output=True)
        except FileNotFoundError:
            pytest.skip("plink2 is not installed")
    suffix = {"vcf": "vcf.gz", "table": "csv"}.get(reader.name, reader.name)
    testing.check(reader, path=f"{samples_of_formats}.{suffix}")


def faulty(base, **members):
    return type("Faulty", (base,), {"name": "faulty"} | members)


def measure(formula, **members):
    return faulty(Measure, score=lambda self, *counts: formula(*counts), **members)


def labeller(is_high, **members):
    return faulty(Labeller, label=lambda self, *counts: np.where(is_high(*counts), 1, -1), **members)


class Leaky(CrossValidation):
    """The classic leak: the model that all folds chose is then scored on every fold."""

    name = "faulty"

    def conclude(self, plan, leaders, judge):
        honest = super().conclude(plan, leaders, judge)
        choices = {}
        for order, choice in honest.choices.items():
            first, *rest = (judge.test(choice.model[:, None], one.train, one.test) for one in plan.training_sets)
            choices[order] = dataclasses.replace(choice, test=sum(rest, first)[:, 0])
        return dataclasses.replace(honest, choices=choices)


def concluding(change):
    def conclude(self, *arguments):
        honest = CrossValidation.conclude(self, *arguments)
        return dataclasses.replace(honest, best_order=change(honest.best_order))

    return faulty(CrossValidation, conclude=conclude)


class Digits(Reader):
    """A line of digits for each variant."""

    name = "digits"

    def recognises(self, path):
        return path.suffix == ".digits"

    def samples(self, path):
        return Samples([f"s{number}" for number in range(len(path.read_text().split()[0]))])

    def blocks(self, path, samples, request):
        yield Block([Variant("a"), Variant("b")], self.calls(path))

    def calls(self, path):
        if not all(line.isdigit() for line in path.read_text().split()):
            raise InputError(f"{path} holds more than digits.")
        return self.unchecked_calls(path)

    def unchecked_calls(self, path):
        return np.array([list(map(int, line)) for line in path.read_text().split()], np.uint8)


_turns = itertools.count()
FAULTS = [
    ("is_well_formed", measure(lambda tp, fp, fn, tn: tp, name="two words")),
    ("scores_ordinary_tables", measure(lambda tp, fp, fn, tn: tp.sum())),
    ("scores_tables_with_zeros", measure(lambda tp, fp, fn, tn: tp / (tp + fp))),
    ("scores_each_table_by_itself", measure(lambda tp, fp, fn, tn: (tp - fp) / (1 + tp.max()))),
    ("prefers_a_perfect_table", measure(lambda tp, fp, fn, tn: fp + fn)),
    ("is_monotone_if_it_says_so", measure(lambda tp, fp, fn, tn: (tp * tn - fp * fn) ** 2, monotone=True)),
    ("is_monotone_if_it_says_so", measure(lambda tp, fp, fn, tn: (tp - fp) * (fp > 0), monotone=True)),
    ("labels_ordinary_models", faulty(Labeller, label=lambda _, cases, controls: cases - controls)),
    ("labels_ordinary_models", faulty(Labeller, label=lambda _, cases, controls: (cases > controls) * 1)),
    ("labels_ordinary_models", labeller(np.greater, citation=2011)),
    (
        "labels_models_with_one_class",
        faulty(Labeller, label=lambda _, cases, controls: np.sign(cases / cases.sum() - controls / controls.sum())),
    ),
    ("goes_by_the_counts_alone", labeller(lambda cases, controls: cases * controls.sum() > controls * cases.sum())),
    ("goes_by_the_counts_alone", labeller(lambda cases, controls: cases.cumsum(-1) > controls.cumsum(-1))),
    ("calls_many_cases_high", labeller(np.less)),
    ("follows_its_cut_if_it_has_one", labeller(np.greater, cut=Cut())),
    (
        "plans_disjoint_sets",
        faulty(CrossValidation, plan=lambda _, cohort: Plan(cohort.split([1, 1]), [TrainingSet([0, 1], [1])])),
    ),
    (
        "plans_by_the_seed_alone",
        faulty(CrossValidation, plan=lambda _, cohort: Plan(np.roll(cohort.split([1, 1]), next(_turns)))),
    ),
    ("finds_a_planted_pair", concluding(np.ones_like)),
    ("finds_a_planted_pair", concluding(lambda best: best[0])),
    ("treats_replicates_alike", concluding(lambda best: np.full_like(best, best[0]))),
    ("scores_noise_at_chance", Leaky),
    ("scores_noise_at_chance", faulty(ThreeWay)(refit=True)),
    ("recognises_its_file", faulty(Digits, recognises=lambda _, path: False)),
    ("leaves_other_files_alone", faulty(Digits, recognises=lambda _, path: True)),
    ("leaves_other_files_alone", faulty(Digits, recognises=lambda _, path: path.read_text()[0].isdigit())),
    ("gives_valid_samples_and_calls", faulty(Digits, calls=lambda self, path: self.unchecked_calls(path).T)),
    ("gives_valid_samples_and_calls", faulty(Digits, calls=lambda self, path: self.unchecked_calls(path) + 1)),
    ("gives_valid_samples_and_calls", faulty(Digits, samples=lambda _, path: Samples(["same"] * 6))),
    ("reads_alike_twice", faulty(Digits, calls=lambda self, path: np.roll(self.unchecked_calls(path), next(_turns)))),
    ("names_all_its_files", faulty(Digits, calls=lambda self, path: self.unchecked_calls(path.with_suffix(".more")))),
    ("refuses_a_bad_file", faulty(Digits, calls=Digits.unchecked_calls)),
]


@pytest.fixture
def digits(tmp_path):
    for name in ("c.digits", "c.more"):
        (tmp_path / name).write_text("001012\n210010\n")
    return tmp_path / "c.digits"


@pytest.mark.parametrize(("name", "plugin"), FAULTS, ids=[name for name, _ in FAULTS])
def test_a_faulty_plugin_fails_its_check(name, plugin, digits):
    (check,) = (check for check in testing.checks(plugin, path=digits) if check.name == name)
    with pytest.raises(PluginError, match=r"(?i)faulty"):
        check()


def test_every_check_has_a_faulty_plugin(digits):
    sound = (measures.BUILT_IN[0], labellers.Ratio, CrossValidation, Digits)
    names = {check.name for plugin in sound for check in testing.checks(plugin, path=digits)}
    assert names == {name for name, _ in FAULTS}


def test_the_reader_behind_the_faulty_ones_is_sound(digits):
    testing.check(Digits, path=digits)


def test_a_plain_call_lists_every_failure():
    with pytest.raises(PluginError, match=r"scores_tables_with_zeros: .*NaN.*\nprefers_a_perfect_table: "):
        testing.check(measure(lambda tp, fp, fn, tn: fp / (tp + fp)))


def test_a_reader_needs_a_file():
    with pytest.raises(UsageError, match="give the path"):
        testing.check(Digits)
