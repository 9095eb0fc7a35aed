"""The pipeline under real Nextflow. A run is costly, so each serves many tests."""

import json
import shlex
import shutil
from collections import Counter
from importlib.metadata import version

import pytest

PLUGIN = """
import numpy as np
from mdr_plugin import Measure, hookimpl, ratio

class Staged(Measure):
    name = "staged"
    monotone = True

    def score(self, tp, fp, fn, tn):
        return ratio(tp * tn - fp * fn, np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)))

@hookimpl
def mdr_measures():
    return [Staged]
"""
SHARED = ["--permutations", "100", "--top", "5", "--plugin", "my plugin.py", "--measure", "staged"]
KILLED_ONCE = """#!/bin/sh
case "$*" in *"--part 2/2"*"--out bed.2") mkdir {marker} 2>/dev/null && kill -KILL $$ ;; esac
exec {mdr} "$@"
"""
PHENO = "--pheno cohort.pheno.tsv --pheno-name status"
RESTRICTED = "--interactions --between 'lists/first half' lists/rest.bed --genes lists/genes.gtf"
REQUIRED = "--require snp1,snp2 --require-file lists/rest.bed"
# As a spreadsheet saves it: a byte order mark, CRLF, doubled quotes and an empty last row.
SHEET = f"""\ufeffid,genotypes,pheno,pheno_name,covar,mdr_args
vcf,cohort.vcf.gz,cohort.pheno.tsv,status,,{RESTRICTED}
bed,it's a bed,cohort.pheno.tsv,status,,"--keep ""lists/some people.txt"" --fold-file=lists/folds.tsv {REQUIRED}"
pgen.1,packed.pvar.zst,cohort.pheno.tsv,status,cohort.pheno.tsv,--covar-name population --strata population
two,two.csv,,,,--signals 4
,,,,,
""".replace("\n", "\r\n")
DIRECT = {
    "vcf": f"cohort.vcf.gz {PHENO} {RESTRICTED}",
    "bed": f"\"it's a bed.bed\" {PHENO} --keep 'lists/some people.txt' --fold-file lists/folds.tsv {REQUIRED}",
    "pgen.1": f"packed.pgen {PHENO} --covar cohort.pheno.tsv --covar-name population --strata population",
    "two": "two.csv --signals 4",
}


@pytest.fixture(scope="module")
def sheet(data, program):
    program("mdr", "simulate", "--model", "xor", "--heritability", 0.3, "--second-share", 0.5, "--out", "two", cwd=data)
    samples = [line.split()[1] for line in (data / "it's a bed.fam").read_text().splitlines()]
    (data / "lists").mkdir()
    (data / "lists" / "some people.txt").write_text("\n".join(samples[100:]))
    folds = [f"{sample}\t{number % 4 + 1}" for number, sample in enumerate(samples)]
    (data / "lists" / "folds.tsv").write_text("\n".join(["id\tfold", *folds]))
    (data / "lists" / "first half").write_text("".join(f"snp{number}\n" for number in range(1, 9)))
    (data / "lists" / "rest.bed").write_text("chr1\t800\t1600\n")
    (data / "lists" / "genes.gtf").write_text('1\tmine\tgene\t1\t1000\t.\t+\t.\tgene_id "NEAR";\n')
    (data / "sheet.csv").write_text(SHEET, newline="")
    return data / "sheet.csv"


@pytest.fixture(scope="module")
def home(tmp_path_factory, data, program):
    """Where the pipeline is launched, with an `mdr` that is killed in one part's first attempt."""
    folder = tmp_path_factory.mktemp("home")
    program("multiqc", "--version", cwd=folder)
    mdr = program("sh", "-c", "command -v mdr", cwd=folder).stdout.strip()
    wrapper = folder / "bin" / "mdr"
    wrapper.parent.mkdir()
    wrapper.write_text(KILLED_ONCE.format(marker=shlex.quote(str(folder / "killed")), mdr=shlex.quote(mdr)))
    wrapper.chmod(0o755)
    for place in (folder, data):
        (place / "my plugin.py").write_text(PLUGIN)
    return folder


@pytest.fixture(scope="module")
def launch(nextflow, checkout, sheet, home):
    arguments = "--input", sheet, "--outdir", "the results", "--parts", 2, f"--mdr_args={shlex.join(SHARED)}"
    small = "--part_cpus", 1, "--part_memory", "1 GB"
    return lambda *more: nextflow(checkout / "nextflow/main.nf", *arguments, *small, *more, cwd=home)


@pytest.fixture(scope="module")
def first(launch):
    return launch()


@pytest.fixture(scope="module")
def results(first, home):
    return home / "the results"


@pytest.mark.parametrize("row", DIRECT)
def test_outputs_are_those_of_mdr_run(row, results, data, assert_equals_mdr_run):
    direct = assert_equals_mdr_run(results / row / f"{row}.json", *shlex.split(DIRECT[row]), *SHARED, cwd=data)
    endings = {path.name.removeprefix(direct.name) for path in direct.parent.iterdir()}
    assert {path.name for path in (results / row).iterdir()} == {row + ending for ending in endings}
    for ending in (ending for ending in endings if ending.endswith(".tsv")):
        assert (results / row / f"{row}{ending}").read_text() == direct.with_suffix(ending).read_text()


def test_each_round_of_signals_is_split(first, results):
    record = json.loads((results / "two/two.json").read_text())
    assert len(record["signals"]) == 2 and record["signals_exhausted"]
    searches = Counter(task["tag"] for task in first.tasks_of("MDR_SEARCH"))
    assert searches["two 1/2"] == searches["two 2/2"] == 3
    assert searches["vcf 1/2"] == 1


def test_the_files_of_restricted_searches_and_of_genes_reach_the_tasks(results):
    between, required = (json.loads((results / row / f"{row}.json").read_text()) for row in ("vcf", "bed"))
    assert between["searched"]["2"] == between["interaction_search"]["pairs"] == 8 * 8
    assert {gene for site in between["sites"] for gene in site["genes"]} == {"NEAR"}
    assert required["searched"]["1"] == 2 + 8


def test_genotypes_are_read_once(first):
    assert sorted(task["tag"] for task in first.tasks_of("MDR_PACK")) == sorted(DIRECT)


def test_a_killed_part_is_retried_with_more_memory(first):
    attempts = [(task["exit"], task["memory"]) for task in first.tasks if task["tag"] == "bed 2/2"]
    assert attempts == [("137", "1 GB"), ("0", "2 GB")]


def test_multiqc_has_a_row_for_each_cohort(results):
    (table,) = (results / "multiqc/multiqc_data").glob("multiqc_mdr*.txt")
    assert {line.split("\t")[0] for line in table.read_text().splitlines()[1:]} == set(DIRECT)
    assert (results / "multiqc/multiqc_report.html").exists()


def test_versions_are_recorded(results):
    versions = (results / "pipeline_info/versions.yml").read_text()
    assert f'MDR_SEARCH":\n    mdr-plugin: {version("mdr-plugin")}\n' in versions
    assert "multiqc: 1." in versions


def test_a_report_reproduces_from_the_users_own_files(results, assert_reproduces):
    assert_reproduces(results / "bed/bed.html")


def test_resume_redoes_nothing_and_restores_the_outputs(first, launch, results):
    before = (results / "two/two.json").read_text()
    shutil.copy(results / "vcf/vcf.json", results / "two/two.json")
    again = launch("-resume")
    assert [task["tag"] for task in again.tasks if task["status"] != "CACHED"] == ["mdr"]
    assert len(again.tasks) == len(first.tasks) - 1
    assert (results / "two/two.json").read_text() == before


def test_a_stub_run_makes_every_output_and_leaves_no_stale_one(nextflow, checkout, tmp_path):
    (tmp_path / "out/cohort").mkdir(parents=True)
    for ending in (".signals.tsv", ".interactions.tsv", ".qc.log", ".prune.log", ".snplist", ".replication.json"):
        (tmp_path / f"out/cohort/cohort{ending}").touch()
    arguments = "-stub-run", "-profile", "test", "--outdir", "out", "--parts", 3, "--qc", "false"
    run = nextflow(checkout / "nextflow/main.nf", *arguments, "--skip_multiqc", "false", cwd=tmp_path, parser="v2")
    assert len(run.tasks_of("MDR_SEARCH")) == 3 and not run.tasks_of("PLINK2_QC")
    endings = ".json", ".orders.tsv", ".top.tsv", ".effects.tsv", ".log", ".html", "_mqc.json"
    assert {path.name for path in (tmp_path / "out/cohort").iterdir()} == {f"cohort{ending}" for ending in endings}
    assert (tmp_path / "out/multiqc/multiqc_report.html").exists()


def test_every_task_takes_the_image_that_is_named(launcher, program, checkout, tmp_path):
    command = launcher, "inspect", checkout / "nextflow/main.nf", "-profile", "test,podman", "--outdir", "out"
    output = program(*command, "--image", "localhost/mine:1", cwd=tmp_path).stdout
    processes = json.loads(output[output.index("{") :])["processes"]
    assert {"MDR_SEARCH", "PLINK2_PROBE", "MULTIQC"} <= {process["name"] for process in processes}
    assert {process["container"] for process in processes} == {"localhost/mine:1"}


def test_apptainer_asks_for_an_image(nextflow, checkout, tmp_path):
    arguments = "-preview", "-profile", "test,apptainer", "--outdir", "out"
    run = nextflow(checkout / "nextflow/main.nf", *arguments, cwd=tmp_path, check=False)
    assert run.status != 0 and "No image is published" in run.output
