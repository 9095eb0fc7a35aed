import ctypes
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from mdr_plugin.analysis import whole as analysis

OUTPUTS = {"r.json", "r.orders.tsv", "r.top.tsv", "r.effects.tsv", "r.log", "r.html", "r_mqc.json"}
QUICK = "--permutations 99"
MDR = [sys.executable, "-m", "mdr_plugin"]


def saved(prefix):
    return json.loads(Path(f"{prefix}.json").read_text())


def new_files():
    return set(os.listdir()) - {"cohort.csv"}


def test_a_run_writes_its_files_a_summary_and_a_log(mdr, frame):
    status, out, err = mdr(f"run cohort.csv {QUICK} --out r")
    assert status == 0
    assert new_files() == OUTPUTS
    assert saved("r")["best"]["factors"] == ["v3", "v6"]
    assert saved("r")["best"]["p_value"] == 0.01
    assert "v3, v6" in out
    assert "Searching" not in out
    log = Path("r.log").read_text()
    for text in (err, log):
        assert f"status = 1 marks a case: {frame.status.sum()} cases" in text
        assert "Searching 36 models of 8 factors in 300 samples, with 99 permutations: about" in text
    assert log.startswith(f"mdr run cohort.csv {QUICK} --out r\n")
    assert "\n  --measure nmi\n" in log
    assert "Samples: 300 read" in log
    assert log.endswith("s of CPU time.\n")


def test_a_prefix_keeps_its_dots_and_gets_its_folder(mdr):
    assert mdr("run cohort.csv --permutations 0 --out", "new folder/chr1.v2").status == 0
    assert set(os.listdir("new folder")) == {f"chr1.v2{name[1:]}" for name in OUTPUTS}


def test_warnings_of_the_adjustment_reach_the_user(mdr, frame):
    frame.assign(age=range(300), months=range(0, 3600, 12)).to_csv("cohort.csv")
    err = mdr("run cohort.csv --covar-name age,months --permutations 0 --out r").err
    assert err.count("Warning: The covariates are collinear") == 1
    assert "collinear" in Path("r.log").read_text()


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("run absent.csv --out r", 1, "absent.csv"),
        ("run cohort.csv --pheno absent.tsv --out r", 1, "absent.tsv"),
        ("run cohort.csv --pheno-name weight --out r", 1, "weight"),
        ("run cohort.csv --fold-file absent.tsv --out r", 1, "absent.tsv"),
        ("run cohort.csv --condition cohort.csv --out r", 1, "cohort.csv"),
        ("run cohort.csv --out cohort.csv/r", 1, "cannot write there"),
        (f"run cohort.csv --out {'r' * 250}", 1, "cannot write there"),
        ("merge cohort.csv --out r", 1, "not a file that `mdr run --part` wrote"),
        ("merge absent.part --out r", 1, "absent.part: No such file"),
        ("run cohort.csv", 2, "--out"),
        ("run --out r", 2, "GENOTYPES"),
        ("run cohort.csv --out results/", 2, "results/cohort"),
        ("run cohort.csv --order 3-1 --out r", 2, "--order"),
        ("run cohort.csv --tie even --out r", 2, "one of high, low"),
        ("run cohort.csv --permutation 5 --out r", 2, "--permutations"),
        ("run cohort.csv --part 0/4 --out r", 2, "K from 1 to N"),
        ("run cohort.csv --remove a.txt --remove b.txt --out r", 2, "--remove is given twice"),
        ("run cohort.csv --out r\udce9", 1, "is not UTF-8"),
        ("run cohort.csv --part 2 --out r", 2, "such as 3/8"),
        ("pack cohort.csv --measure none --out r", 2, "no such measure"),
        ("search", 2, "No such command"),
    ],
)
def test_a_fault_gets_a_message_and_a_status_and_writes_nothing(mdr, line, status, message):
    outcome = mdr(line)
    assert (outcome.status, outcome.out) == (status, "")
    assert message in outcome.err
    assert "Traceback" not in outcome.err
    assert not new_files()


def test_bad_input_leaves_an_earlier_result_as_it_was(mdr):
    mdr("run cohort.csv --permutations 0 --out r")
    before = {name: Path(name).read_bytes() for name in new_files()}
    assert mdr("run cohort.csv --pheno-name weight --out r").status == 1
    assert {name: Path(name).read_bytes() for name in new_files()} == before


@pytest.mark.parametrize(
    ("victim", "line"),
    [
        ("r.top.tsv", "run r.top.tsv --out r"),
        ("r.log", "run cohort.csv --pheno r.log --out ./sub/../r"),
        ("r.orders.tsv", "run cohort.csv --fold-file r.orders.tsv --out r"),
        ("r.json", "run cohort.csv --condition r.json --out r"),
        ("r.checkpoint", "run r.checkpoint --out r"),
        ("r.part", "run r.part --part 1/2 --out r"),
        ("r.mdrpack", "pack r.mdrpack --out r"),
    ],
)
def test_an_output_never_overwrites_an_input(mdr, victim, line):
    shutil.copy("cohort.csv", victim)
    status, _, err = mdr(line)
    assert status == 2
    assert "would overwrite the input" in err
    assert Path(victim).read_bytes() == Path("cohort.csv").read_bytes()


@pytest.mark.parametrize("line", ["--debug run cohort.csv --out r", "run cohort.csv --out r --debug"])
def test_only_debug_shows_a_traceback(mdr, monkeypatch, line):
    monkeypatch.setattr(analysis, "analyse", lambda *_: {}["surprise"])
    assert "Traceback" in mdr(line).err
    status, _, err = mdr(line.replace("--debug", ""))
    assert status == 1
    assert "Traceback" not in err
    assert "unexpected KeyError" in err


def run_parts(mdr, arguments, parts=3):
    for part in range(1, parts + 1):
        assert mdr(f"run {arguments} --part {part}/{parts} --out p{part}").status == 0
    return " ".join(f"p{part}.part" for part in range(parts, 0, -1))


@pytest.fixture
def side_files(mdr, frame):
    frame[["status"]].to_csv("status.csv")
    frame[["site"]].to_csv("folds.csv")
    frame.drop(columns="status").to_csv("cohort.csv")
    return f"--pheno status.csv --fold-file folds.csv {QUICK}"


def test_merged_parts_equal_one_run_from_any_folder(mdr, side_files, monkeypatch):
    mdr(f"run cohort.csv {side_files} --out whole")
    parts = [f"../{name}" for name in run_parts(mdr, f"cohort.csv {side_files}").split()]
    os.mkdir("elsewhere")
    monkeypatch.chdir("elsewhere")
    assert mdr("merge --out r", *parts).status == 0
    assert new_files() == OUTPUTS
    assert saved("r") == saved("../whole")


def test_merge_finds_moved_files_when_told_and_checks_them(mdr, frame, side_files):
    mdr(f"run cohort.csv {side_files} --out whole")
    parts = run_parts(mdr, f"cohort.csv {side_files}")
    for name in ("cohort.csv", "status.csv", "folds.csv"):
        os.rename(name, f"moved-{name}")
    assert "name them with --data" in mdr(f"merge {parts} --out r").err
    line = f"merge {parts} --data moved-cohort.csv --pheno moved-status.csv --fold-file moved-folds.csv --out r"
    assert mdr(line).status == 0
    assert [saved("r")[key] for key in ("orders", "top")] == [saved("whole")[key] for key in ("orders", "top")]
    (1 - frame[["status"]]).to_csv("moved-status.csv")
    assert "checksums differ" in mdr(line).err


def test_a_pack_serves_runs_and_merges_without_the_original_files(mdr, side_files):
    mdr(f"run cohort.csv {side_files} --out whole")
    assert mdr(f"pack cohort.csv {side_files} --out c").status == 0
    os.remove("cohort.csv")
    assert mdr(f"run c.mdrpack {side_files} --out r").status == 0
    os.remove("status.csv")
    side_files = side_files.replace("--pheno status.csv", "")
    assert mdr(f"merge {run_parts(mdr, f'c.mdrpack {side_files}')} --data c.mdrpack --out m").status == 0
    assert saved("r") == saved("m") == saved("whole")


def test_rounds_of_signals_can_be_run_one_by_one_and_in_parts(mdr):
    arguments = f"cohort.csv {QUICK} --signals 3"
    mdr(f"run {arguments} --out whole")
    assert [signal["factors"] for signal in saved("whole")["signals"]] == [["v3", "v6"]]
    assert "--condition first.json" in mdr(f"merge {run_parts(mdr, arguments)} --out first").err
    assert not saved("first")["signals_exhausted"]
    assert mdr(f"merge {run_parts(mdr, f'{arguments} --condition first.json')} --out second").status == 0
    assert mdr(f"run {arguments} --condition first.json --out direct").status == 0
    assert saved("second") == saved("direct") == saved("whole")


PRESSES_CTRL_C = """
    import os, signal
    from mdr_plugin.measures import Nmi

    class Impatient(Nmi):
        name = "impatient"

        def score(self, *counts):
            if os.path.exists("r.log") and os.environ.pop("PRESS_CTRL_C", None):
                os.kill(os.getpid(), signal.SIGINT)
            return super().score(*counts)

    if "PRESS_CTRL_C" in os.environ:
        signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background jobs ignore it.
"""


def test_ctrl_c_leaves_the_untested_result_and_the_same_command_goes_on(mdr, plugin_file):
    plugin_file(PRESSES_CTRL_C, measures="Impatient")
    line = "run cohort.csv --plugin mine.py --measure impatient --threads 1 --out r"
    Path("r.html").write_text("an older report")
    process = subprocess.run(
        [*MDR, *line.split()], capture_output=True, text=True, env=os.environ | {"PRESS_CTRL_C": "1"}
    )
    assert (process.returncode, process.stdout) == (130, "")
    assert process.stderr.endswith("Interrupted. Give the same command again to go on from r.checkpoint.\n")
    assert saved("r")["best"]["p_value"] is None
    assert "an older report" not in Path("r.html").read_text()
    assert "Interrupted" in Path("r.log").read_text()
    assert "Resuming from r.checkpoint" in mdr(line).err
    assert not Path("r.checkpoint").exists()
    mdr(line.replace("--out r", "--out whole"))
    assert saved("r") == saved("whole")


def test_a_ctrl_c_that_lands_in_a_callback_is_not_lost(mdr, monkeypatch):
    def compile_for_long(*_):
        ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGINT))()
        for _ in range(3000):
            time.sleep(0.01)

    monkeypatch.setattr(analysis, "analyse", compile_for_long)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    status, _, err = mdr("run cohort.csv --out r")
    signal.signal(signal.SIGINT, previous)
    assert status == 130
    assert "Traceback" not in err


def after_main(line, expression):
    code = f"import sys; from mdr_plugin.cli import main; assert not main({line.split()}); print({expression})"
    return subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True).stdout.splitlines()[
        -1
    ]


@pytest.mark.parametrize(("line", "light"), [("--help", "numpy"), ("run --help", "numba"), ("merge --help", "numba")])
def test_help_loads_no_heavy_library(line, light):
    assert after_main(line, f"{{'{light}', 'numba', 'pandas', 'scipy', 'matplotlib'}} & set(sys.modules)") == "set()"


def test_linear_algebra_starts_no_threads_of_its_own(mdr, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "8")
    pools = "{pool['num_threads'] for pool in __import__('threadpoolctl').threadpool_info()}"
    assert after_main("run cohort.csv --strata site --permutations 0 --threads 1 --out r", pools) == "{1}"


def test_every_listed_command_loads(mdr):
    commands = [line.split()[0] for line in mdr("--help").out.split("Commands:\n")[1].splitlines()]
    analysing = {"run", "check", "inspect", "pack", "merge", "gather", "predict", "report"}
    assert set(commands) == analysing | {"simulate", "power", "plugins"}
    for command in commands:
        assert "--debug" in mdr(f"{command} --help").out
