"""Real Nextflow, a small cohort in every format, and `mdr run` as the yardstick."""

import csv
import html
import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

# `mdr` is beside the running Python, whose folder need not be on PATH.
PATH = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
TRACE = """
trace.enabled = true
trace.file = 'trace.tsv'
trace.fields = 'process,tag,status,exit,memory'

// The strict parser of Nextflow 25.04.0 knows only the profiles of the last file that it reads.
profiles { test {} }
"""


@dataclass
class Run:
    status: int
    output: str
    tasks: list[dict[str, str]]

    def tasks_of(self, process):
        return [task for task in self.tasks if task["process"].endswith(process)]


def require(program):
    return shutil.which(program, path=PATH) or pytest.skip(f"{program} is not installed")


def execute(*command, cwd, check=True, **variables):
    done = subprocess.run(
        [require(command[0]), *map(str, command[1:])],
        cwd=cwd,
        env=os.environ | {"PATH": PATH} | variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0 or not check, done.stdout
    return done


@pytest.fixture(scope="session")
def checkout():
    return Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def program():
    """Run a program, or skip the test if it is not installed."""
    return execute


@pytest.fixture(scope="session")
def launcher():
    require("java")
    if shutil.which("nextflow", path=PATH):
        return "nextflow"
    require("mvn")
    return str(Path(__file__).parent / "launcher" / "nextflow")


@pytest.fixture(scope="session")
def traced():
    """Give the tasks of the last run in a folder."""

    def read(folder):
        trace = folder / "trace.tsv"
        return list(csv.DictReader(trace.read_text().splitlines() if trace.exists() else [], delimiter="\t"))

    return read


@pytest.fixture(scope="session")
def nextflow(launcher, traced):
    """Run a script. Programs in the `bin` of the working folder come first on PATH."""

    def run(script, *arguments, cwd, parser="v1", check=True):
        (cwd / "trace.config").write_text(TRACE)
        (cwd / "trace.tsv").unlink(missing_ok=True)
        command = launcher, "run", script, "-ansi-log", "false", "-c", "trace.config", *arguments
        variables = {"NXF_SYNTAX_PARSER": parser, "PATH": f"{cwd / 'bin'}:{PATH}"}
        done = execute(*command, cwd=cwd, check=check, **variables)
        return Run(done.returncode, done.stdout, traced(cwd))

    return run


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """One cohort as a VCF, a BCF and two filesets, in a folder with an awkward name."""
    folder = tmp_path_factory.mktemp("data") / "O'Brien's data (1)"
    folder.mkdir()
    design = "--variants", 16, "--heritability", 0.1, "--missing", 0.01, "--population-share", 0.5
    execute("mdr", "simulate", *design, "--format", "vcf", "--out", "cohort", cwd=folder)
    execute("bcftools", "view", "--output-type", "b", "--output", "cohort.bcf", "cohort.vcf.gz", cwd=folder)
    execute("plink2", "--vcf", "cohort.vcf.gz", "--make-bed", "--out", "it's a bed", cwd=folder)
    execute("plink2", "--vcf", "cohort.vcf.gz", "--make-pgen", "vzs", "--out", "packed", cwd=folder)
    return folder


@pytest.fixture(scope="session")
def assert_equals_mdr_run(tmp_path_factory):
    """Compare a result with that of one `mdr run`, in all but the files that were read and their past."""

    def comparable(path):
        record = json.loads(path.read_text())
        for name in ("files", "options", "steps"):
            record["account"].pop(name)
        for name in ("fold_file", "require_file", "between", "genes", "kinship"):
            record["options"].pop(name)
        return record

    def check(result, *arguments, cwd):
        prefix = tmp_path_factory.mktemp("direct") / "direct"
        execute("mdr", "run", *arguments, "--out", prefix, cwd=cwd)
        assert comparable(result) == comparable(prefix.with_suffix(".json"))
        return prefix

    return check


@pytest.fixture(scope="session")
def assert_reproduces(tmp_path_factory):
    """Run the commands that a report prints, in an empty folder, and compare their tables with its own."""

    def check(report):
        commands = html.unescape(re.search('(?s)<pre id="command">(.*?)</pre>', report.read_text())[1])
        assert not re.search(r"work/(mdr|[0-9a-f]{2})/[0-9a-f]{30}", commands)
        folder = tmp_path_factory.mktemp("rerun")
        execute("bash", "-e", "-c", commands, cwd=folder)
        for ending in (".orders.tsv", ".top.tsv", ".effects.tsv"):
            assert (folder / f"rerun{ending}").read_text() == report.with_suffix(ending).read_text()

    return check
