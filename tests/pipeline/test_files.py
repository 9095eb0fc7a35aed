"""Files that must agree with each other and with the package."""

import json
import re
import tomllib

import pytest
import yaml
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
    assert set(re.findall(r"(?:mdr-plugin:|version = '|version==)(\d[\d.]*\d)", text)) == {project["version"]}


def test_the_modules_share_one_environment(checkout):
    assert len({path.read_text() for path in checkout.glob("modules/*/mdr/*/environment.yml")}) == 1


def section(script, label):
    """The lines under a label such as `input:`, without their comments."""
    body = re.search(rf"^    {label}:\n(.*?)^(?:    \w+:$|}})", script, re.MULTILINE | re.DOTALL)[1]
    return [code for line in body.splitlines() if (code := line.partition("//")[0].strip())]


def names_in(line):
    return [name or pattern for name, pattern in re.findall(r'\b(?:val|path)[( ](?:(\w+)|"(.*?)")', line)]


def described(entries):
    return [name for entry in entries for name in (described(entry) if isinstance(entry, list) else entry)]


def test_each_meta_yml_describes_its_script(checkout):
    for path in [*checkout.glob("modules/*/*/*/main.nf"), *checkout.glob("subworkflows/*/*/main.nf")]:
        script, meta = path.read_text(), yaml.safe_load(path.with_name("meta.yml").read_text())
        if "components" in meta:
            included = re.findall(r"from '(?:.*/modules/\w+|\.\.)/(.+)/main'", script)
            assert set(meta["components"]) == set(included), path
            assert described(meta["input"]) == section(script, "take"), path
            assert described(meta["output"]) == section(script, "emit"), path
        else:
            outputs = {re.search(r"emit: (\w+)", line)[1]: names_in(line) for line in section(script, "output")}
            assert [described([entry]) for entry in meta["input"]] == [*map(names_in, section(script, "input"))], path
            assert {name: described(entries) for name, entries in meta["output"].items()} == outputs, path
