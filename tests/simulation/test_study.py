import itertools

import pytest

from mdr_plugin.core.errors import MdrError
from mdr_plugin.host.host import Host
from mdr_plugin.simulation.power import PowerRun
from mdr_plugin.simulation.study import READY, load_study


def study_of(tmp_path, text, **overrides):
    (tmp_path / "study.toml").write_text(text)
    return load_study(tmp_path / "study.toml", overrides, Host())


def labels(entries):
    return [entry.label for entry in entries]


@pytest.mark.parametrize("name", READY)
def test_ready_studies_can_be_built(name):
    study = load_study(READY[name], {}, Host())
    assert study.protocol.replicates >= 100
    assert len(PowerRun(study, Host()).scenarios) == len(study.scenarios) > 1


def test_the_first_papers_design():
    study = load_study(READY["measures"], {}, Host())
    found = [tuple(map(each.options.get, ("loci", "allele_frequency", "heritability"))) for each in study.scenarios]
    assert sorted(found) == list(itertools.product((2, 3, 4, 5), (0.2, 0.4), (0.005, 0.01, 0.015, 0.02, 0.03)))
    assert len(study.methods) == 11
    assert len(study.pools()["all loci=3"]) == 10


def test_the_second_papers_design():
    study = load_study(READY["validation"], {}, Host())
    names = "model", "second_share", "odds_ratio", "second_odds_ratio"
    mixtures = [
        (0.75, 1.5, 1.5),
        (0.75, 2, 2),
        (0.75, 1.5, 2),
        (0.75, 2, 1.5),
        (0.5, 1.5, 1.5),
        (0.5, 2, 2),
        (0.5, 1.5, 2),
    ]
    expected = [(model, *mixture) for model in ("additive", "recessive", "xor") for mixture in mixtures]
    assert sorted(tuple(map(each.options.get, names)) for each in study.scenarios) == sorted(expected)


def test_lists_are_crossed_and_named_by_what_differs(tmp_path):
    study = study_of(tmp_path, 'cases = [10, 20]\nvariants = 5\nmodel = ["xor", "null"]\nmeasure = ["psi", "nmi"]')
    assert labels(study.scenarios) == ["xor cases=10", "null cases=10", "xor cases=20", "null cases=20"]
    assert labels(study.methods) == ["psi", "nmi"]
    assert study.pools()["all null"] == [1, 3]


def test_blocks_that_share_a_name_are_told_apart_and_pooled(tmp_path):
    blocks = ('name = "a"\ncases = 5', 'name = "a"\ncases = 6', 'name = "b"\ncases = 6')
    study = study_of(tmp_path, "".join(f"[[scenario]]\n{block}\n" for block in blocks))
    assert labels(study.scenarios) == ["a cases=5", "a cases=6", "b"]
    assert study.pools()["all a"] == [0, 1]


def test_a_plugins_option_reaches_only_its_methods(tmp_path):
    study = study_of(tmp_path, 'validation = ["cv", "three-way"]\nfolds = [3, 5]')
    assert labels(study.methods) == ["cv folds=3", "cv folds=5", "three-way"]


def test_the_command_line_beats_a_block_which_beats_the_top(tmp_path):
    text = 'order = "1"\ncases = 5\n[[scenario]]\norder = "2"\ncases = 6\n[[scenario]]\nvariants = 9\n'

    def effective(study):
        merged = [scenario.options | study.methods[0].options for scenario in study.scenarios]
        return [(options["order"], options["cases"]) for options in merged]

    assert effective(study_of(tmp_path, text)) == [("2", 6), ("1", 5)]
    assert effective(study_of(tmp_path, text, order="3", cases=7)) == [("3", 7), ("3", 7)]


@pytest.mark.parametrize(
    ("text", "column", "expected"),
    [
        ('set-sizes = "1:2"\nmatched = ["none", "set"]', "sets", [None, "set"]),
        ('survival = true\ntime = ["none", "time"]', "times", [None, "time"]),
    ],
)
def test_a_method_may_use_or_ignore_sets_and_times(tmp_path, text, column, expected):
    [scenario] = PowerRun(study_of(tmp_path, text), Host()).scenarios
    cohort, _ = scenario.cohort(0)
    found = [getattr(arm._dataset(cohort), column) for arm in scenario.arms]
    assert [one and one.name for one in found] == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cases = ", "not a study in TOML"),
        ("[scenario]\ncases = 5", "double brackets"),
        ("[[method]]\ncases = 5", "cases cannot be set for a method"),
        ("[[scenario]]\nreplicates = 5", "replicates cannot be set for a scenario"),
        ("heritabilty = 0.1", "Did you mean heritability"),
        ("[[scenario]]\nheritabilty = 0.1", "Did you mean heritability"),
        ("cases = []", "list of values"),
        ("refit = true", "three-way"),
        ('measure = "nim"', "Did you mean nmi"),
        ('criteria = ["powr"]', "the choices are"),
        ("replicates = 1000000000", "Ask for fewer"),
        ("permutations = 10", "at least 39"),
        ('strata = "population"', "needs two populations"),
        ('matched = "set"', "needs matched sets"),
        ('kinship = "cohort.grm.bin"', "give auto or none"),
        ('[[scenario]]\nname = "a"\ncases = [5, 6]\n[[scenario]]\nname = "a cases=5"', "its own name"),
        ("heritability = [0.01, 0.9]", "In the scenario heritability=0.9: .* feasible range"),
        ('validation = "none"\npermutations = 0', "nothing to count"),
    ],
)
def test_faulty_studies_are_refused_before_any_work(tmp_path, text, message):
    with pytest.raises(MdrError, match=message):
        PowerRun(study_of(tmp_path, text), Host())
