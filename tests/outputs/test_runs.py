"""The outputs of real runs."""

import html
import re
import shlex
from pathlib import Path

import pytest
from scipy.stats.contingency import odds_ratio

from mdr_plugin.cli import main
from mdr_plugin.outputs.accuracy import accuracy_table
from mdr_plugin.outputs.exhibits import exhibits
from mdr_plugin.result import Result

COHORT = Path(__file__).parents[2] / "examples" / "cohort.csv"
PLUGIN = """
from dataclasses import dataclass

from mdr_plugin import Measure, hookimpl


@dataclass(frozen=True)
class Cost(Measure):
    name = "cost"
    higher_is_better = False

    per_sample: bool = True
    prices: tuple[float, ...] = (1.0, 1.0)

    def score(self, tp, fp, fn, tn):
        return (self.prices[0] * fn + self.prices[1] * fp) / (1 + (tp + fp + fn + tn) * self.per_sample)


@hookimpl
def mdr_measures():
    return [Cost]
"""


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    assert main(["run", *arguments, "--permutations", "200", "--out", "first"]) == 0
    return Result.load("first.json")


def simulated(options):
    assert main(["simulate", *options.split(), "--variants", "10", "--out", "it's a $cohort"]) == 0
    return "it's a $cohort.csv"


def page_text():
    body = re.sub(r"<(style|script)>.*?</\1>|<[^>]*>", " ", Path("first.html").read_text("utf-8"), flags=re.DOTALL)
    return " ".join(html.unescape(body).split())


def rerun():
    command = html.unescape(re.search(r'<pre id="command">(.*?)</pre>', Path("first.html").read_text("utf-8"), re.S)[1])
    assert main(shlex.split(command.replace("\\\n", ""))[1:]) == 0
    return Result.load("rerun.json")


def test_the_example_is_an_interaction_and_the_json_alone_gives_the_same_page(capsys):
    run(COHORT)
    for text in (" ".join(capsys.readouterr().out.split()), page_text()):
        assert "Significant: the model snp15, snp39 is associated with status" in text
        assert "points to an interaction" in text
    assert main(["report", "first.json", "--out", "again"]) == 0
    assert Path("again.html").read_bytes() == Path("first.html").read_bytes()


@pytest.mark.parametrize("seed", range(1, 6))
def test_a_strong_variant_is_named_alone_as_a_main_effect(seed):
    finding = run(simulated(f"--model dominant --heritability 0.1 --seed {seed}")).verdict
    assert (finding.significant, len(finding.factors), finding.interaction) == (True, 1, None)
    assert "main effect" in page_text()
    assert "points to an interaction" not in page_text()


def test_the_figures_beside_the_two_way_table_agree_with_scipy():
    result = run(COHORT, "--unclassified", "drop")
    exhibit = exhibits(result)[0]
    _, *columns = accuracy_table(result, exhibit).columns
    for column, table in zip(columns, (exhibit.model.table, result.best.test_table), strict=True):
        odds = odds_ratio([[table.tp, table.fp], [table.fn, table.tn]], kind="sample")
        rates = table.tp / (table.tp + table.fn), table.tn / (table.tn + table.fp)
        interval = "{:.2f} to {:.2f}".format(*odds.confidence_interval())
        assert column.texts == [*(f"{x:.4f}" for x in (sum(rates) / 2, *rates)), f"{odds.statistic:.2f}", interval]


def test_an_adjusted_run_says_so_and_its_weighted_rates_add_up():
    result = run(simulated("--population-share 0.5 --population-odds-ratio 3"), "--covar-name", "population")
    _, *columns = accuracy_table(result, exhibits(result)[0]).columns
    accuracy, sensitivity, specificity = map(float, columns[0].texts[:3])
    assert accuracy == pytest.approx((sensitivity + specificity) / 2, abs=1e-4)
    assert "Unadjusted odds ratio" in page_text()
    assert "residual from a logistic regression on population" in page_text()
    assert "within the validation groups and sets of samples alike in their covariates" in page_text()
    assert "multiplied by the number of ways to choose a factor's partners" in page_text()


def test_a_quantitative_trait_is_not_described_as_cases_or_risk():
    run(simulated("--quantitative"), "--pheno-name", "trait", "--validation", "none")
    assert "Above mean" in page_text()
    assert "by an F test against a linear model" in page_text()
    assert not re.search(r"\bcases\b|high risk", page_text(), re.IGNORECASE)


@pytest.mark.parametrize(
    "options",
    [
        "--case 0 --folds 4 --select parsimony --tie low --seed 7 --maf 0.2",
        "--validation three-way --refit --split 3:2:1 --measure error --threshold 9/10",
        "--validation none --strata population --signals 2",
        "--plugin cost.py --measure cost --no-per-sample --prices 2 --prices 1.5 --order 1",
    ],
)
def test_the_reports_command_reproduces_the_result(options):
    Path("cost.py").write_text(PLUGIN)
    assert run(simulated("--population-share 0.5"), *options.split()) == rerun()


@pytest.mark.parametrize(("kind", "ending"), [("plink", ".fam"), ("vcf", ".vcf.gz")])
def test_the_command_reproduces_a_run_on_a_fileset_or_its_pack(kind, ending):
    assert main(["simulate", "--variants", "10", "--format", kind, "--out", "a"]) == 0
    assert main(["pack", f"a{ending}", "--pheno", "a.pheno.tsv", "--out", "packed"]) == 0
    assert run("packed.mdrpack").top == rerun().top


def test_the_cvc_is_out_of_the_folds_of_a_fold_file(capsys):
    ids = [line.partition(",")[0] for line in COHORT.read_text().splitlines()[1:]]
    Path("folds.csv").write_text("id,fold\n" + "".join(f"{name},{row % 3}\n" for row, name in enumerate(ids)))
    assert run(COHORT, "--fold-file", "folds.csv", "--order", "2").folds == 3
    for text in (" ".join(capsys.readouterr().out.split()), page_text()):
        assert "snp15, snp39 3/3" in text
        assert "3-fold cross-validation on the given folds" in text
        assert "whichever model that was" not in text
