"""The end of the guide, under real Nextflow: imputed chromosomes to a replicated finding."""

import json
import os
import re
import sys
from collections import Counter
from contextlib import chdir
from pathlib import Path

import pandas as pd
from pages import WALK_THROUGH, run_examples

TRACE = "trace { enabled = true; file = 'trace.tsv'; fields = 'process,tag' }"


def test_the_planted_pair_replicates_and_the_null_finds_nothing(
    launcher, program, checkout, traced, assert_reproduces, tmp_path
):
    for name in ("nextflow", "modules", "subworkflows"):
        (tmp_path / name).symlink_to(checkout / name)
    (tmp_path / "nextflow.config").write_text(TRACE)
    program("plink2", "--version", cwd=tmp_path)
    path = os.pathsep.join(map(str, [Path(sys.executable).parent, os.environ["PATH"], Path(launcher).parent]))
    with chdir(tmp_path):
        text = (checkout / "docs/guide.md").read_text().partition(WALK_THROUGH)[2]
        run_examples(text, "docs/guide.md", os.environ | {"PATH": path})

    results = tmp_path / "imputed/results"
    planted = json.loads((tmp_path / "imputed/first.truth.json").read_text())["models"][0]["factors"]
    (shown,) = (results / "multiqc/multiqc_data").glob("multiqc_mdr*.txt")
    table = pd.read_csv(shown, sep="\t", index_col=0)
    assert table.loc["disease", ["verdict", "replication"]].tolist() == ["significant", "replicates"]
    assert table.interaction["disease"] == "; ".join(planted)
    assert table.p_across["disease"] == 2 * table.p_adjusted["disease"]
    assert table.loc["noise", ["verdict", "replication"]].tolist() == ["not significant", "does not replicate"]

    tasks = Counter(task["process"].rpartition(":")[2] for task in traced(tmp_path))
    assert tasks["PLINK2_QC"] == tasks["PLINK2_PRUNE"] == 3
    assert tasks["MDR_SEARCH"] == tasks["MDR_PREDICT"] == 2

    record = json.loads((results / "disease/disease.json").read_text())
    qc, pruning = record["account"]["steps"]
    kept = (results / "disease/disease.snplist").read_text().split()
    assert qc["variants"]["read"] == 400 > pruning["variants"]["analysed"] == len(kept) == record["data"]["factors"]
    assert record["data"]["covariates"] == ["PC1", "PC2"] and record["account"]["imputation"]
    page = (results / "disease/disease.html").read_text()
    assert "the finding replicates" in page and "Left out by quality control: Hardy-Weinberg test, --hwe 1e-10" in page
    assert f"--maf 0.01 --hwe 1e-10) kept 1,000 of 1,000 samples and {qc['variants']['analysed']} of 400" in page
    assert_reproduces(results / "disease/disease.html")

    published = [path for path in results.rglob("*") if path.is_file() and "multiqc" not in path.parts]
    assert [path.name for path in published if re.search(r"\b[SR]\d{1,4}\b", path.read_text())] == []
