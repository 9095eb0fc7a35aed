"""Runs the pages' examples, and follows their links."""

import re
import shutil
from pathlib import Path

import pytest
from pages import BLOCK, WALK_THROUGH, run_examples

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
        text = (checkout / page).read_text().partition(WALK_THROUGH)[0]
        run_examples(text, page, environment)
        return text

    return run_page


@pytest.mark.skipif(not shutil.which("plink2"), reason="plink2 is not installed")
def test_guide(follow, checkout):
    text = follow("docs/guide.md", examples=checkout / "examples")
    cells = mdr_plugin.load("demo/cohort.json").cells_frame()
    shown = [(int(a), int(b), bool(bold)) for bold, a, b in re.findall(r"\| (\*\*)?(\d+) : (\d+)", text)]
    assert shown == [(cell.cases, cell.controls, cell.risk == "high") for cell in cells.itertuples()]


def test_cohorts(follow):
    follow("docs/cohorts.md")
    assert mdr_plugin.load("demo/events.json").verdict.significant


def test_usage(follow, checkout):
    follow("docs/usage.md", examples=checkout / "examples")
    for name in ("cohort", "merged"):
        assert mdr_plugin.load(f"results/{name}.json").best.factors == ["snp15", "snp39"]


def test_usage_names_every_option_of_run(mdr, checkout):
    flags = set(re.findall(r"^  (--[\w-]+)", mdr("run --help").out, re.MULTILINE))
    assert flags - set(re.findall(r"`(--[\w-]+)", (checkout / "docs/usage.md").read_text())) == set()


def test_estimated_p_values(follow, checkout):
    follow("docs/estimated-p-values.md", examples=checkout / "examples")
    assert mdr_plugin.load("results/estimated.json").p_values == "estimated"


def test_interactions(follow, checkout):
    follow("docs/interactions.md", examples=checkout / "examples")
    assert Path("demo/pairs.interactions.tsv").exists()


def test_effects(follow, checkout):
    follow("docs/effects.md", examples=checkout / "examples")
    assert Path("demo/named.effects.tsv").exists()


def test_predict(follow, checkout):
    follow("docs/predict.md", examples=checkout / "examples")
    assert list(Path().rglob("*.replication.tsv"))


def test_python(follow, checkout):
    follow("docs/python.md", examples=checkout / "examples")
    assert Path("results/cohort.html").exists()


def test_tutorial(follow):
    follow("docs/plugin-tutorial.md")
    weighted, holdout, small = (mdr_plugin.load(f"{name}.json").best for name in ("weighted", "holdout", "small"))
    assert weighted.factors == holdout.factors
    assert max(weighted.p_value, holdout.p_value) < 0.01
    assert small.factors == ["a", "c"]
    assert mdr_plugin.load("raised.json").verdict.factors == weighted.factors
    assert "against the other cells was above 1.2." in Path("raised.html").read_text()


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


def prose(page):
    return BLOCK.sub("", page.read_text())


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_relative_links_and_anchors_resolve(checkout):
    pages = [checkout / "README.md", checkout / "CHANGELOG.md", *checkout.glob("docs/*.md")]
    links = [(page, link) for page in pages for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page))]
    assert links
    broken = []
    for page, link in links:
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{page.name}: {link}")
    assert broken == []


def test_architecture_s_search_is_right_and_its_paths_exist(follow, checkout):
    text = follow("docs/architecture.md")
    paths = re.findall(r"`((?:\w+/)+(?:\w+\.(?:py|sh))?|\w+\.py)`", text)
    roots = (checkout, checkout / "mdr_plugin", checkout / "mdr_plugin/engine")
    assert [path for path in paths if not any((root / path).exists() for root in roots)] == []
    assert {f"{path.parent.name}/" for path in checkout.glob("mdr_plugin/*/__init__.py")} <= set(paths)
