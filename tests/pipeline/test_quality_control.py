"""QC, pruning and failures, under the strict parser. One run has a row for each case."""

import json
from types import SimpleNamespace

import pandas as pd
import pytest

FILTERS = "--missing-var-code $unset; --maf 0.2 --mind 0.1"  # No shell may read them.
WINDOW = "10 1 0.01"
SUPPORT = {"DP": "Integer", "FT": "String"}
ROWS = {
    "vcf": "cohort.vcf.gz",
    "bcf": "cohort.bcf",
    "bed": "it's a bed.fam",
    "pgen": "packed",
    "split": "split/*",
    "sheep": "sheep.vcf",
    "unsaid": "sheep.vcf",
    "typo": "cohort.vcf.gz",
    "empty": "split/chr3.vcf",
    "columns": "columns.bgen",
    "masked": "no-calls.vcf",
}


@pytest.fixture(scope="module")
def run(nextflow, checkout, data, program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("qc")
    lines = program("bcftools", "view", "cohort.vcf.gz", cwd=data).stdout.splitlines(keepends=True)
    header = "".join(line for line in lines if line.startswith("#") and not line.startswith("##contig"))
    records = [line.split("\t") for line in lines if not line.startswith("#")]

    def write(name, chromosomes, some):
        rows = ("\t".join([chromosome, *row[1:]]) for chromosome, row in zip(chromosomes, some, strict=True))
        (data / name).write_text(header + "".join(rows))

    # A lone variant, an X with no sexes, and a file that QC empties, beside dosages whose hard calls are all missing.
    (data / "split").mkdir()
    write(
        "split/chr2.vcf", ["2"], [records[0][:2] + ["lone"] + records[0][3:9] + ["0/1", "0/0"] * 499 + ["1/1", "0/0\n"]]
    )
    write("split/chr3.vcf", ["3"], [records[0][:2] + ["rare"] + records[0][3:9] + ["0/0"] * 999 + ["0/1\n"]])
    write(
        "split/chrX.vcf", ["X"], [records[0][:2] + ["onX"] + records[0][3:9] + ["0/1", "0/0"] * 499 + ["1/1", "0/0\n"]]
    )
    dosages = {"0/0": "0.3", "0/1": "1.2", "1/1": "1.7", "./.": "."}
    blurred = ("\t".join([*row[:8], "DS", *(dosages[call.strip()] for call in row[9:])]) + "\n" for row in records)
    declared = header.replace("#CHROM", '##FORMAT=<ID=DS,Number=1,Type=Float,Description="Dosage">\n#CHROM')
    (folder / "dosages.vcf").write_text(declared + "".join(blurred))
    program("plink2", "--vcf", "dosages.vcf", "dosage=DS", "--make-pgen", "--out", data / "split/chr1", cwd=folder)
    # Every gap is written as 0/0, with no depth or a failed FT in turn.
    gaps = ("0/0:0:PASS", "0/0:9:low")
    filled = (
        "\t".join(
            [*row[:8], "GT:DP:FT", *(gaps[at % 2] if "." in call else f"{call.strip()}:9:PASS" for call in row[9:])]
        )
        for at, row in enumerate(records)
    )
    fields = "".join(f'##FORMAT=<ID={key},Number=1,Type={kind},Description="">\n' for key, kind in SUPPORT.items())
    (data / "no-calls.vcf").write_text(header.replace("#CHROM", fields + "#CHROM") + "\n".join(filled) + "\n")
    write("sheep.vcf", ["1"] * 8 + ["24"] * 8, records)

    pheno = data / "cohort.pheno.tsv"
    program("plink2", "--vcf", "cohort.vcf.gz", "--export", "bgen-1.2", "--out", "columns", cwd=data)
    people = pd.read_csv(pheno, sep="\t").assign(smoke=lambda table: table.index % 2)
    lines = (f"0 {one.IID} 0 {one.status} {one.smoke} {'MF'[one.smoke]}\n" for one in people.itertuples())
    (data / "columns.sample").write_text("ID_1 ID_2 missing ill smoke sex\n0 0 0 B D D\n" + "".join(lines))
    more = {
        "typo": "stauts",
        "columns": "ill\t--case 1 --covar-name smoke",
        "bcf": f"status\t\t{data / 'cohort.bcf'}\t{pheno}\t--pheno-name stauts",
        "sheep": "status\t--autosomes 26",
        "bed": f"status\t\t{data / 'split/chr2.vcf'}\t{pheno}",
    }
    rows = [
        f"{row}\t{data / name}\t{'' if row == 'columns' else pheno}\t{more.get(row, 'status')}"
        for row, name in ROWS.items()
    ]
    columns = "id\tgenotypes\tpheno\tpheno_name\tmdr_args\treplication\treplication_pheno\treplication_args"
    (folder / "sheet.tsv").write_text("\n".join([columns, *rows]))
    done = nextflow(
        checkout / "nextflow/main.nf",
        *("--input", "sheet.tsv", "--outdir", "out", "--part_cpus", 64, "--skip_multiqc"),
        *("--qc", f"--qc_args={FILTERS}", "--prune", f"--prune_args={WINDOW}", "--mdr_args=--permutations 20"),
        cwd=folder,
        parser="v2",
        check=False,
    )
    results = {path.stem: json.loads(path.read_text()) for row in ROWS for path in folder.glob(f"out/{row}/{row}.json")}
    return SimpleNamespace(done=done, folder=folder, out=folder / "out", results=results)


def test_every_format_gives_the_result_of_plink_and_one_run(run, data, program, assert_equals_mdr_run, tmp_path):
    program("plink2", "--vcf", data / "cohort.vcf.gz", *FILTERS.split(), "--make-pgen", "--out", "qc", cwd=tmp_path)
    plink = "plink2", "--pfile", "qc"
    program(*plink, "--indep-pairwise", *WINDOW.split(), "--write-snplist", "--out", "ld", cwd=tmp_path)
    program(*plink, "--extract", "ld.prune.in", "--make-pgen", "--out", "clean", cwd=tmp_path)
    pheno = "--pheno", data / "cohort.pheno.tsv", "--pheno-name", "status"
    assert_equals_mdr_run(run.out / "vcf/vcf.json", "clean.pgen", *pheno, "--permutations", 20, cwd=tmp_path)
    result = run.results["vcf"]
    assert all(run.results[row]["top"] == result["top"] for row in ("bcf", "bed", "pgen", "masked"))

    filtered, pruned = (len((tmp_path / name).read_text().split()) for name in ("ld.snplist", "ld.prune.in"))
    qc, pruning = result["account"]["steps"]
    assert result["data"]["factors"] == pruning["variants"]["analysed"] == pruned < filtered < 16
    assert qc["variants"]["left_out"] == {"allele frequency, --maf 0.2": 16 - filtered}
    assert qc["samples"]["left_out"] == {"missing calls, --mind 0.1": 1000 - result["data"]["samples"]}
    assert (run.out / "vcf/vcf.snplist").read_text() == (tmp_path / "ld.prune.in").read_text()
    assert "--indep-pairwise" in (run.out / "bed/bed.prune.log").read_text()
    assert not run.done.tasks_of("MULTIQC")


def test_samples_are_judged_by_all_files_and_dosages_lose_no_call(run, assert_reproduces):
    # Two missing calls are over a tenth of 16 and of 19 alike, so the same samples fail.
    split, whole = (run.results[row]["account"] for row in ("split", "vcf"))
    assert split["steps"][0]["samples"] == whole["steps"][0]["samples"]
    assert split["steps"][0]["variants"]["read"] == 19
    kept = (run.out / "split/split.snplist").read_text().split()
    assert kept[-2:] == ["lone", "onX"] and split["imputation"]["set_missing"] == 0
    assert split["variants"]["left_out"] == {"on X, Y or MT": 1}
    assert_reproduces(run.out / "split/split.html")


def test_columns_are_not_taken_from_plink_which_recodes_them(run):
    own, plain = (run.results[row]["data"] for row in ("columns", "vcf"))
    assert (own["cases"], own["controls"], own["covariates"]) == (plain["cases"], plain["controls"], ["smoke"])
    assert own["cases"] != own["controls"]


def test_a_sheep_keeps_its_chromosomes(run):
    assert {chromosome["name"] for chromosome in run.results["sheep"]["chromosomes"]} == {"1", "24"}
    assert "unsaid" not in run.results and "number of autosomes with --autosomes" in run.done.output


def test_a_misspelt_column_shows_before_anything_else_starts(run):
    assert run.done.output.index("has no column 'stauts'") < run.done.output.index("PLINK2")
    assert [task["status"] for task in run.done.tasks if task["tag"] == "typo"] == ["FAILED"]
    assert not (run.out / "typo").exists()


def test_failures_are_listed_and_fail_the_run_but_no_other_row(run):
    table = pd.read_csv(run.out / "summary.tsv", sep="\t", index_col=0)
    assert set(table.index) == set(ROWS) and set(table.index[table.verdict == "failed"]) == {"typo", "unsaid", "empty"}
    for row in ("bed", "bcf"):
        assert table.replication[row] == "failed" and (run.out / row / f"{row}.html").exists()
    assert "QC left no variant of chr3.vcf" in run.done.output and "Too few permutations in" in run.done.output
    assert run.done.status == 1 and "These rows failed: unsaid, typo, empty." in run.done.output
