import json
from pathlib import Path

import pytest

from mdr_plugin.host.host import Host

WEIGHTED = """
    @dataclass
    class Weighted(Measure):
        name = "weighted"
        monotone = True
        case_weight: float = option(0.5, "The weight of sensitivity.")

        def score(self, tp, fp, fn, tn):
            return self.case_weight * ratio(tp, tp + fn) + (1 - self.case_weight) * ratio(tn, tn + fp)
"""
RUN = "run cohort.csv --permutations 0 --out r --plugin mine.py"


def saved(prefix="r"):
    return json.loads(Path(f"{prefix}.json").read_text())


def measure_of(body, attributes=""):
    return f"class Mine(Measure):\n name = 'mine'\n {attributes}\n def score(self, tp, fp, fn, tn):\n  {body}"


def test_a_file_plugin_runs_with_its_option_and_is_credited(mdr, plugin_file):
    plugin_file(WEIGHTED, measures="Weighted")
    assert mdr(f"{RUN} --measure weighted --case-weight 1").status == 0
    head = saved()["top"][0]
    assert head["score"] == pytest.approx(head["table"]["tp"] / saved()["data"]["cases"])
    assert saved()["options"]["case_weight"] == 1
    assert saved()["versions"]["measure weighted"].startswith("mine.py sha256:")
    assert saved()["versions"]["reader table"].startswith("mdr-plugin ")


def test_help_and_the_list_show_a_plugin(mdr, plugin_file):
    plugin_file(WEIGHTED, measures="Weighted")
    text = " ".join(mdr("run --help --plugin=mine.py").out.split())
    assert "Options of --measure weighted: --case-weight X The weight of sensitivity. [default: 0.5]" in text
    rows = [line.split() for line in mdr("plugins --plugin mine.py").out.splitlines()]
    assert [row[2::2] for row in rows if row[:2] == ["measure", "weighted"]] == [["mine.py", "--case-weight"]]
    assert {tuple(row[:3]) for row in rows} > {("scheme", "cv", "mdr-plugin"), ("reader", "vcf", "mdr-plugin")}
    assert "weighted" not in mdr("plugins").out


def test_a_file_given_twice_is_one_plugin(plugin_file):
    path = plugin_file(WEIGHTED, measures="Weighted")
    assert Host([path, path]).method(measure="weighted").measure.case_weight == 0.5


def test_plugins_in_use_together_cannot_share_an_option(mdr, plugin_file):
    plugin_file("@dataclass\n" + measure_of("return tp - fp", "cell_p: float = 1.0"), measures="Mine")
    assert mdr(f"{RUN} --measure mine").status == 0
    status, _, err = mdr(f"{RUN} --measure mine --labeller mb-mdr")
    assert status == 1
    assert "have --cell-p; rename one" in err


def test_a_missing_plugin_file_is_bad_input(mdr):
    status, _, err = mdr(RUN)
    assert status == 1
    assert "mine.py: there is no such file" in err


def test_schemes_share_a_flag_and_keep_their_defaults(mdr, plugin_file):
    plugin_file(
        "@dataclass(frozen=True)\nclass Mine(CrossValidation):\n name = 'mine'\n folds: int = 3", schemes="Mine"
    )
    for extra, folds in (("", 5), ("--validation mine", 3), ("--validation mine --folds 4", 4)):
        assert mdr(f"{RUN} {extra}").status == 0
        assert saved()["best"]["cvc"] == folds


def test_an_option_without_a_default_is_asked_for(mdr, plugin_file):
    plugin_file("@dataclass\n" + measure_of("return tp - self.cost * fp", "cost: float"), measures="Mine")
    status, _, err = mdr(f"{RUN} --measure mine")
    assert (status, err) == (2, "Error: mine needs --cost.\n")
    assert mdr(f"{RUN} --measure mine --cost 1").status == 0


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--measure nmj", "Did you mean nmi? The choices are error, balanced-accuracy"),
        ("--validation loo", "The choices are cv, three-way, none"),
        ("--labeller mbmdr", "Did you mean mb-mdr? The choices are ratio, best-split, mb-mdr"),
        ("--labeller best-split --tie low", "--tie is an option of --labeller ratio, which is not in use"),
        ("--labeller mb-mdr --threshold 1", "--threshold is an option of --labeller ratio, which is not in use"),
        ("--cell-p 0.2", "--cell-p is an option of --labeller mb-mdr"),
        ("--labeller mb-mdr --cell-p 1", "give a level between 0 and 1"),
        ("--labeller mb-mdr --cell-size 0", "give at least 1"),
        ("--format hapmap", "The choices are vcf, bed"),
        ("--validation none --folds 5", "--folds is an option of --validation cv, which is not in use"),
        ("--refit", "--refit is an option of --validation three-way"),
        ("--case-weight 1", "--case-weight is an option of --measure weighted"),
        ("--measure weighted --case-weight heavy", "--case-weight is 'heavy'; give a number"),
    ],
)
def test_bad_usage_says_what_is_on_offer(mdr, plugin_file, flags, message):
    plugin_file(WEIGHTED, measures="Weighted")
    status, _, err = mdr(f"{RUN} {flags}")
    assert status == 2
    assert message in err


GOOD = measure_of("return tp - fp")


@pytest.mark.parametrize(
    ("source", "offered", "message"),
    [
        ("import not_installed", {}, "ModuleNotFoundError: No module named 'not_installed'"),
        ("def (", {}, "SyntaxError"),
        ("raise SystemExit(3)", {}, "SystemExit"),
        (GOOD, {"measure": "Mine"}, "unknown hook 'mdr_measure'"),
        (GOOD, {}, "offers nothing"),
        (GOOD + "\ndef mdr_measures(): return [Mine]", {}, "Mark it @hookimpl"),
        (GOOD + "\n@hookimpl\ndef mdr_measures(register): pass", {}, "take no arguments"),
        (GOOD + "\n@hookimpl\ndef mdr_measures(): return Mine", {}, "must return a list"),
        (GOOD, {"measures": "Mine()"}, "is an instance"),
        (GOOD, {"schemes": "Mine"}, "not a subclass of mdr_plugin.Scheme"),
        (GOOD, {"labellers": "Mine"}, "not a subclass of mdr_plugin.Labeller"),
        ("class Mine(Labeller): name = 'mine'", {"labellers": "Mine"}, "does not define label"),
        ("@dataclass\n" + measure_of("pass", "labeller: int = 1"), {"measures": "Mine"}, "--labeller, which mdr has"),
        ("@dataclass\n" + measure_of("pass", "citation: str = 'A'"), {"measures": "Mine"}, "write citation ="),
        (GOOD.replace("name = 'mine'", ""), {"measures": "Mine"}, "Mine needs a name"),
        (GOOD.replace("def score", "def scores"), {"measures": "Mine"}, "does not define score"),
        (measure_of("pass", "beta: float = option(1, '')"), {"measures": "Mine"}, "the class is a @dataclass"),
        ("@dataclass\n" + measure_of("pass", "top: int = 1"), {"measures": "Mine"}, "--top, which mdr has itself"),
        ("@dataclass\n" + measure_of("pass", "costs: dict = None"), {"measures": "Mine"}, "has the type"),
        ("@dataclass\n" + measure_of("pass", "monotone: bool = True"), {"measures": "Mine"}, "write monotone ="),
        ("@dataclass\n" + measure_of("pass", "folds: bool = False"), {"measures": "Mine"}, "--folds takes no value"),
        (
            "@dataclass\nclass Mine(VcfReader):\n name = 'mine'\n folds: int = 1",
            {"readers": "Mine"},
            "--folds takes one value for reading",
        ),
    ],
)
def test_a_broken_plugin_is_named_and_stops_only_its_own_runs(mdr, plugin_file, source, offered, message):
    plugin_file(source, **offered)
    status, _, err = mdr(f"{RUN} --measure mine")
    error = err[err.index("Error: --measure") :]
    assert status == 2
    assert "The plugin mine.py" in error
    assert message in error
    status, _, err = mdr(RUN)
    assert status == 0
    assert "Warning: The plugin mine.py" in err


@pytest.fixture
def install(tmp_path, monkeypatch):
    def as_stale(module):
        metadata = tmp_path / "stale-2.0.dist-info"
        metadata.mkdir()
        (metadata / "METADATA").write_text("Name: stale\nVersion: 2.0\n")
        (metadata / "entry_points.txt").write_text(f"[mdr_plugin]\nstale = {module}\n")
        monkeypatch.syspath_prepend(tmp_path)

    return as_stale


def test_an_installed_namesake_of_the_defaults_stops_no_default_run(mdr, plugin_file, install):
    source = GOOD.replace("'mine'", "'nmi'") + "\nclass Youden(Mine): name = 'youden'"
    source += "\nclass Cv(CrossValidation): pass\nclass Table(TableReader): pass"
    source += "\nclass Ratio(Labeller):\n name = 'ratio'\n def label(self, cases, controls): 1/0"
    plugin_file(source, "namesakes.py", measures="Mine, Youden", labellers="Ratio", schemes="Cv", readers="Table")
    install("namesakes")
    status, _, err = mdr("run cohort.csv --permutations 0 --out r")
    assert status == 0
    assert "Left out the measure nmi of stale 2.0: its name is a duplicate" in err
    assert "stale" not in str(saved()["versions"])
    assert mdr("run cohort.csv --measure youden --out r").status == 1


def test_a_broken_distribution_is_named_and_stops_nothing_else(mdr, install):
    install("module_that_was_removed")
    status, _, err = mdr("run cohort.csv --permutations 0 --out r")
    assert status == 0
    assert "The plugin stale 2.0 failed to load: ModuleNotFoundError" in err


def test_a_duplicate_name_cannot_be_used_but_others_can(mdr, plugin_file):
    plugin_file(GOOD.replace("'mine'", "'youden'"), measures="Mine")
    status, _, err = mdr(f"{RUN} --measure youden")
    assert status == 1
    assert "Error: The measure name 'youden' is a duplicate: it is offered by mdr-plugin" in err
    assert "and by mine.py" in err
    assert mdr(RUN).status == 0


def test_a_reader_cannot_take_a_built_in_name(mdr, plugin_file):
    plugin_file("class Mine(TableReader): pass", readers="Mine")
    status, _, err = mdr(RUN)
    assert status == 1
    assert "Error: The reader name 'table' is a duplicate" in err


@pytest.mark.parametrize("broken", ["__init__", "recognises"])
def test_a_reader_that_raises_stops_no_run_on_another_format(mdr, plugin_file, broken):
    source = f"class Mine(VcfReader):\n name = 'mine'\n def {broken}(*_): 1/0"
    plugin_file(source, readers="Mine")
    status, _, err = mdr(RUN)
    assert status == 0
    assert "reader mine" in err
    assert "ZeroDivisionError" in err


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (measure_of("return np.log(tp - fp - 50)"), "returned NaN"),
        (measure_of("return 1.0"), "returned the shape ()"),
        (measure_of("return np.stack([tp, fp])"), "returned the shape (2,"),
        (measure_of("raise KeyError('oops')"), "failed with KeyError"),
        (measure_of("return abs(tp - fp)", "monotone = True"), "claims to be monotone"),
        (measure_of("return fp + fn", "monotone = True"), "claims to be monotone"),
    ],
)
def test_a_faulty_measure_is_named_and_gives_no_result(mdr, plugin_file, source, message):
    plugin_file(source, measures="Mine")
    status, _, err = mdr(f"{RUN} --measure mine")
    assert status == 1
    assert "The measure 'mine'" in err
    assert message in err
    assert not list(Path().glob("r[._]*"))


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("plan(self, cohort): return Plan(cohort.split([1, 1]), [TrainingSet([0, 1], [1])])", "its own test samples"),
        ("conclude(self, plan, leaders, judge): judge.test(leaders[1][0].models, [0], [0])", "its own test samples"),
        ("plan(self, cohort): return Plan(np.zeros(3, int))", "one per sample"),
        ("conclude(self, plan, leaders, judge): return {}", "must return None, or a Conclusion"),
    ],
)
def test_a_faulty_scheme_is_named_and_gives_no_result(mdr, plugin_file, method, message):
    plugin_file(f"class Mine(CrossValidation):\n name = 'mine'\n def {method}", schemes="Mine")
    status, _, err = mdr(f"{RUN} --validation mine")
    assert status == 1
    assert "scheme 'mine'" in err
    assert message in err
    assert not list(Path().glob("r[._]*"))


def test_parts_of_an_edited_plugin_do_not_merge(mdr, plugin_file):
    plugin_file(GOOD, measures="Mine")
    assert mdr(f"{RUN} --measure mine --part 1/1").status == 0
    assert "no such measure" in mdr("merge r.part --out r").err
    assert mdr("merge r.part --out r --plugin mine.py").status == 0
    plugin_file(GOOD.replace("tp - fp", "tp + tn"), measures="Mine")
    status, _, err = mdr("merge r.part --out edited --plugin mine.py")
    assert status == 1
    assert "plugins" in err
