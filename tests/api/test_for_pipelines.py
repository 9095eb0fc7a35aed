"""`mdr check`, and what `mdr pack` does for a pipeline."""

import json
from pathlib import Path

import pytest

from mdr_plugin.jobs.forecast import parts_for

STEP = {
    "name": "quality control",
    "program": "Sieve 1",
    "options": "--strict <b>",
    "samples": {"read": 310, "left_out": {"missing calls": 10}, "analysed": 300},
    "variants": {"read": 9, "left_out": {"rare": 1}, "analysed": 8},
    "commands": ["sieve /data/raw.csv > cohort.csv"],
}


def test_check_gives_the_errors_of_a_run_and_writes_nothing(mdr):
    assert mdr("check cohort.csv --strata site --order 1-3").out == "300 samples can be analysed for status.\n"
    columns = "--pheno-name stauts", "--strata sight", "--covar-name age", "--factor smoke"
    others = (
        "--measure best",
        "--region 1:9-2",
        "--extract absent",
        "--transform rank-normal",
        "--strata site --threshold 1",
    )
    for wrong in (*columns, *others):
        checked, run = mdr(f"check cohort.csv {wrong}"), mdr(f"run cohort.csv {wrong} --out elsewhere/run")
        assert checked.status == run.status != 0 and checked.err.splitlines()[-1] == run.err.splitlines()[-1]
    assert "no file absent" in mdr("check cohort.csv --fold-file absent --out run").err
    assert [path.name for path in Path().iterdir() if path.is_file()] == ["cohort.csv"]


@pytest.mark.parametrize(("hours", "parts"), [(0, 1), (0.3, 1), (1, 3), (100, 200), (1000, 250), (1e6, 10_000)])
def test_parts_grow_with_the_job(hours, parts):
    assert parts_for(3600 * hours) == parts


def test_a_forecast_grows_with_the_permutations(mdr):
    def forecast(permutations):
        options = f"--order 1-6 --permutations {permutations} --p-values exact"
        assert mdr(f"pack cohort.csv {options} --forecast --out cohort").status == 0
        return json.loads(Path("cohort.forecast.json").read_text())

    small, large = forecast(100), forecast(100_000)
    assert small["models"] == large["models"] == 2**8 - 1 - 8 - 1
    assert small["parts"] == 1 and large["seconds"] > small["seconds"]


def reported(mdr, page_text, history, options=""):
    Path("history.json").write_text(json.dumps(history))
    packed = mdr(f"pack cohort.csv --history history.json {options} --out cohort")
    if packed.status:
        return packed.err
    assert mdr(f"run cohort.mdrpack --permutations 0 {options} --out result").status == 0
    return page_text("result.html")


def test_a_history_leads_the_account_the_methods_and_the_command(mdr, page_text):
    Path("set.txt").write_text("v3\n")
    history = {"origins": {"set.txt": "/data/my set.txt"}, "steps": [STEP]}
    text = reported(mdr, page_text, history, "--require-file set.txt")
    assert "Read310 Left out by quality control: missing calls10 Analysed300" in text
    assert "Quality control with Sieve 1 (--strict <b>) kept 300 of 310 samples and 8 of 9 variants." in text
    assert "It left out 10 samples (missing calls) and 1 variant (rare)." in text
    assert "sieve /data/raw.csv > cohort.csv mdr run cohort.csv" in text and "--require-file '/data/my set.txt'" in text


def test_a_file_with_no_origin_is_to_be_fetched(mdr, page_text):
    assert "earlier steps of the pipeline made: cohort.csv" in reported(mdr, page_text, {})


def test_a_history_of_other_files_is_refused(mdr, page_text):
    step = STEP | {"variants": {"read": 9, "left_out": {}, "analysed": 9}}
    assert "kept 9, and the next step read 8" in reported(mdr, page_text, {"steps": [step]})
    assert "is not a history" in reported(mdr, page_text, {"step": []})


def test_sample_columns_stand_in_by_id(mdr, frame):
    rows = [f"{name} {one.status} {number % 2}\n" for number, (name, one) in enumerate(frame.iterrows())]
    frame.drop(columns=["status", "site"]).iloc[50:].to_csv("cleaned.csv")
    Path("all.psam").write_text("".join(["#IID status smoke\n", *rows[::-1]]))
    options = "--sample-columns all.psam --pheno-name status --covar-name smoke"
    assert mdr(f"check cleaned.csv {options}").out.startswith("250 samples")
    Path("all.psam").write_text("".join(["#IID status smoke\n", *rows[:-1]]))
    assert "lacks 's299'" in mdr(f"check cleaned.csv {options}").err
