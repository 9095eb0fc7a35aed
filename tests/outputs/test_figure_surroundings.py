"""Figures neither depend on their surroundings nor change them."""

import os
import subprocess
import sys
import warnings
from dataclasses import replace

import matplotlib
from outputs.made_up import made_up, variants

from mdr_plugin.outputs.figures import graph
from mdr_plugin.outputs.report import render_report

REPORT = ["-m", "mdr_plugin", "report", "a.json", "--figures", "svg,pdf,png", "--out"]


def quietly(folder, *arguments, **variables):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("MPL", "XDG_C"))}
    command = [sys.executable, *arguments]
    done = subprocess.run(command, cwd=folder, env=inherited | variables, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_any_script_gives_the_same_bytes_in_silence_whatever_the_date_and_the_users_settings(tmp_path):
    made_up(variants("基因型", "जीन \N{DNA DOUBLE HELIX}")).save(tmp_path / "a.json")
    quietly(tmp_path, *REPORT, "one/r", PYTHONHASHSEED="1")
    (tmp_path / "matplotlibrc").write_text("text.usetex: True\nfont.size: 30\nsavefig.bbox: tight\nno.such.key: 1\n")
    quietly(tmp_path, *REPORT, "two/r", PYTHONHASHSEED="2", SOURCE_DATE_EPOCH="0", MPLBACKEND="not-installed")
    one, two = ({path.name: path.read_bytes() for path in (tmp_path / name).iterdir()} for name in ("one", "two"))
    assert len(one) == 13 and one == two
    assert ">基因型<" in one["r.graph.svg"].decode()


def test_a_home_that_cannot_be_written_is_not_mentioned(tmp_path):
    made_up().save(tmp_path / "a.json")
    quietly(tmp_path, *REPORT, "r", HOME=str(tmp_path / "a.json" / "home"))


def test_a_notebook_keeps_its_backend_and_its_logging(tmp_path):
    script = (
        "import mdr_plugin.outputs.figures, logging, matplotlib, os; "
        "print(matplotlib.get_backend(), os.environ['MPLBACKEND'], logging.getLogger('matplotlib').level)"
    )
    assert quietly(tmp_path, "-c", script, MPLBACKEND="pdf").split() == ["pdf", "pdf", "0"]


def test_drawing_leaves_settings_and_warning_filters_as_they_were():
    with matplotlib.rc_context({"font.size": 30}):
        before = matplotlib.rcParams.copy(), list(warnings.filters)
        render_report(made_up(variants("drawn", "afresh")))
        assert (matplotlib.rcParams.copy(), warnings.filters) == before


def test_a_second_report_draws_only_the_figures_that_changed(monkeypatch):
    drawings, draw = [], graph.draw_graph
    monkeypatch.setattr(graph, "draw_graph", lambda *shown: drawings.append(shown) or draw(*shown))
    render_report(replace(made_up(), null=None))
    render_report(result := made_up())
    assert len(drawings) == 1
    assert "12.3%" in render_report(replace(result, graph=[replace(gain, share=0.123) for gain in result.graph]))
