"""Runs the pages' examples in order: a block with a title is saved as that file, and any other is executed."""

import re
import subprocess
from pathlib import Path

import pytest

import mdr_plugin
from mdr_plugin import testing
from mdr_plugin.host.offers import KINDS


@pytest.fixture
def follow(checkout, tmp_path, monkeypatch, shell_environment):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    site = str(tmp_path / "site")
    environment = shell_environment | {"PIP_TARGET": site, "PYTHONPATH": site}

    def run_page(page, **links):
        for name, target in links.items():
            Path(name).symlink_to(target)
        text, names = (checkout / page).read_text(), {"__name__": "__main__"}
        blocks = re.findall(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', text, re.MULTILINE | re.DOTALL)
        assert blocks
        for language, title, code in blocks:
            if title:
                Path(title).write_text(code)
            elif language == "python":
                exec(compile(code, page, "exec"), names)
            else:
                assert language == "sh"
                subprocess.run(["bash", "-eo", "pipefail", "-c", code], check=True, env=environment)
        return text

    return run_page


def test_usage(follow, checkout):
    follow("docs/usage.md", examples=checkout / "examples")
    for name in ("cohort", "merged"):
        assert mdr_plugin.load(f"results/{name}.json").best.factors == ["snp15", "snp39"]


def test_usage_names_every_option_of_run(mdr, checkout):
    flags = set(re.findall(r"^  (--[\w-]+)", mdr("run --help").out, re.MULTILINE))
    assert flags - set(re.findall(r"`(--[\w-]+)", (checkout / "docs/usage.md").read_text())) == set()


def test_python(follow, checkout):
    follow("docs/python.md", examples=checkout / "examples")
    assert Path("results/cohort.html").exists()


def test_tutorial(follow):
    follow("docs/plugin-tutorial.md")
    weighted, holdout, small = (mdr_plugin.load(f"{name}.json").best for name in ("weighted", "holdout", "small"))
    assert weighted.factors == holdout.factors
    assert max(weighted.p_value, holdout.p_value) < 0.01
    assert small.factors == ["a", "c"]


def test_reference(follow):
    text = follow("docs/plugin-reference.md")
    names = {check.name for kind in KINDS for check in testing.checks(kind.contract, path="any")}
    assert set(re.findall(r"^\|[ \w]*\| `(\w+_\w+)` \|", text, re.MULTILINE)) == names


def test_example_plugin_s_readme(follow, checkout):
    follow("examples/plugin/README.md", examples=checkout / "examples")
    assert mdr_plugin.load("matthews.json").best.factors == ["snp15", "snp39"]


def test_switching(follow, reference_data):
    files = [*(reference_data / "java-guide").iterdir(), reference_data / "r-mdr/mdr1.txt"]
    text = follow("docs/switching.md", **{file.name: file for file in files})
    for model in mdr_plugin.load("java.json").orders:
        assert f"| {' '.join(model.factors)} | {model.train:.4f} | {model.test:.4f} | {model.cvc} |" in text
    from_r = [line.split("\t") for line in (reference_data / "r-mdr/mdr1.top5.tsv").read_text().splitlines()[1:]]
    scores = [model.score for model in mdr_plugin.load("r.json").top]
    assert scores == pytest.approx([float(row[2]) for row in from_r])
