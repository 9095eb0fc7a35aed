"""Files that must agree with each other and with the package."""

import json
import re
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from mdr_plugin.plugins.options import flag_of, options_of
from mdr_plugin.plugins.settings import Settings
from mdr_plugin.readers.options import ReadOptions


@pytest.fixture(scope="module")
def project(checkout):
    return tomllib.loads((checkout / "pyproject.toml").read_text())["project"]


def test_nextflow_lint_passes(launcher, program, checkout, tmp_path):
    folders = [checkout / name for name in ("modules", "subworkflows", "nextflow", "examples/pipeline")]
    assert "had no errors" in program(launcher, "lint", *folders, cwd=tmp_path).stdout


def test_the_schema_has_the_defaults_of_the_config(launcher, program, checkout, tmp_path):
    lines = program(launcher, "config", "-flat", checkout / "nextflow", cwd=tmp_path).stdout
    configured = dict(re.findall(r"^params\.(\w+) = '?(.*?)'?$", lines, re.MULTILINE))
    groups = json.loads((checkout / "nextflow/nextflow_schema.json").read_text())["$defs"].values()
    declared = {
        name: str(rule.get("default", "false" if rule["type"] == "boolean" else "null"))
        for group in groups
        for name, rule in group["properties"].items()
    }
    assert configured == declared


def test_the_pipeline_knows_every_option_that_names_a_file(checkout):
    known = (checkout / "nextflow/checks/options.nf").read_text()
    options = *options_of(ReadOptions), *options_of(Settings)
    flags = [f"'{flag_of(entry.name)}'" for entry in options if entry.names_files]
    assert flags and [flag for flag in flags if flag not in known] == []


def test_the_image_pins_every_dependency(checkout, project):
    """If this fails, run the command at the top of containers/requirements.txt."""
    pins = dict(re.findall(r"^([\w.-]+)==(\S+)", (checkout / "containers/requirements.txt").read_text(), re.MULTILINE))
    for requirement in map(Requirement, project["dependencies"]):
        assert pins[canonicalize_name(requirement.name)] in requirement.specifier


def test_the_image_is_named_after_this_version(checkout, project):
    files = [path for name in ("modules", "nextflow", "containers") for path in (checkout / name).rglob("*.*")]
    text = "".join(path.read_text() for path in [*files, checkout / "docs/pipelines.md"] if path.is_file())
    assert set(re.findall(r"(?:mdr-plugin:|version = ')(\d[\d.]*\d)", text)) == {project["version"]}


def test_the_modules_share_one_environment(checkout):
    assert len({path.read_text() for path in checkout.glob("modules/*/mdr/*/environment.yml")}) == 1
