"""The subworkflow inside other people's pipelines."""

import html
import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from mdr_plugin.plugins.hooks import PROJECT

HOST = """
include { MDR } from './subworkflows/mdrplugin/mdr'

workflow {
    def pheno = file('data/cohort.pheno.tsv')
    def meta = [id: 'my cohort', mdr_args: '--pheno-name status --exclude last.txt', mdr_files: [file('last.txt')]]
    MDR(channel.of([meta, files('{a,b}.{bcf,prune.in}').sort(), pheno, []]), 3, channel.empty())
    MDR.out.result.mix(MDR.out.report, MDR.out.multiqc).subscribe { _meta, path -> path.copyTo("out/${path.name}") }
    MDR.out.versions.collectFile(name: 'versions.yml', storeDir: 'out')
}
"""
CONFIG = """
process {
    publishDir = [path: { "published" }, mode: 'copy', saveAs: { name -> name == 'versions.yml' ? null : name }]
    withName: 'MDR_.*' { ext.prefix = "it's named" }
}
env { HOME = '/nonexistent'; XDG_CACHE_HOME = '/nonexistent/.cache' }
"""
# Notes which cache a search is given, and then spares the test a compilation.
WATCHED = """#!/bin/sh
case "$1" in run | merge) echo "$XDG_CACHE_HOME" >> '{folder}/caches' ;; esac
HOME='{home}' XDG_CACHE_HOME='{cache}' PYTHONPATH='{folder}/site' exec '{mdr}' "$@"
"""


@pytest.mark.parametrize(("parser", "formats"), [("v1", ["vcf", "pgen"]), ("v2", ["bed"])])
def test_the_example_pipeline(parser, formats, nextflow, checkout, data, program, assert_equals_mdr_run, tmp_path):
    (tmp_path / "in").mkdir()
    plink = "plink2", "--vcf", data / "cohort.vcf.gz"
    outputs = {"vcf": ["--export", "vcf", "bgz"], "bed": ["--make-bed"], "pgen": ["--make-pgen"]}
    for name in formats:
        program(*plink, *outputs[name], "--out", f"in/{name}", cwd=tmp_path)
    program(*plink, "--maf", 0.05, "--make-pgen", "--out", "common", cwd=tmp_path)
    pheno = data / "cohort.pheno.tsv"

    genotypes = "in/*.{vcf.gz,bed,bim,fam,pgen,pvar,psam}"
    script = checkout / "examples/pipeline/main.nf"
    nextflow(script, "--genotypes", genotypes, "--pheno", pheno, cwd=tmp_path, parser=parser)

    for name in formats:
        options = "--pheno", pheno, "--order", "1-3", "--permutations", 200
        assert_equals_mdr_run(tmp_path / f"results/{name}.json", "common.pgen", *options, cwd=tmp_path)
        assert (tmp_path / f"results/{name}.html").exists()


def test_installed_folders_need_nothing_else(nextflow, checkout, data, program, assert_equals_mdr_run, tmp_path):
    for folder in ("modules", "subworkflows"):
        shutil.copytree(checkout / folder, tmp_path / folder)
    (tmp_path / "data").symlink_to(data)
    for name, positions, kept in (("a", "1:1-800", range(1, 5)), ("b", "1:801-", range(9, 14))):
        program("bcftools", "view", "--targets", positions, "-Ob", "-o", f"{name}.bcf", "data/cohort.bcf", cwd=tmp_path)
        (tmp_path / f"{name}.prune.in").write_text("\n".join(f"snp{number}" for number in kept))
    (tmp_path / "last.txt").write_text("snp13\n")
    (tmp_path / "main.nf").write_text(HOST)
    (tmp_path / "nextflow.config").write_text(CONFIG)
    plugin = install_a_plugin(tmp_path)

    first = nextflow("main.nf", cwd=tmp_path)

    endings = ".json", ".html", "_mqc.json"
    expected = {"versions.yml", *(f"it's named{ending}" for ending in endings)}
    assert {path.name for path in (tmp_path / "out").iterdir()} == expected
    assert (tmp_path / "out/versions.yml").read_text().count("mdr-plugin: ") == 4
    result = tmp_path / "out/it's named.json"
    assert json.loads(result.read_text())["data"]["factors"] == 8
    (tmp_path / "all.prune.in").write_text("\n".join(f"snp{number}" for number in (*range(1, 5), *range(9, 14))))
    options = "--pheno", "data/cohort.pheno.tsv", "--extract", "all.prune.in", "--exclude", "last.txt"
    assert_equals_mdr_run(result, "a.bcf", "b.bcf", *options, cwd=tmp_path)

    recipe = f"awk 1 '{tmp_path}/a.prune.in' '{tmp_path}/b.prune.in' > all.prune.in\nmdr run {tmp_path}/a.bcf"
    assert recipe in html.unescape(result.with_suffix(".html").read_text()).replace(" \\\n   ", "")

    published = {path.suffix for path in (tmp_path / "published").iterdir()}
    assert ".html" in published and ".mdrpack" not in published
    caches = (tmp_path / "caches").read_text().splitlines()
    assert len(caches) == 4 and len(set(caches)) == 1 and Path(caches[0]).parent == tmp_path / "work/mdr"

    plugin.write_text("EDITED = True\n")
    again = nextflow("main.nf", "-resume", cwd=tmp_path)
    assert [task["status"] for task in again.tasks] == ["COMPLETED"] * len(first.tasks)


def install_a_plugin(folder):
    """It is installed only for the `mdr` that tasks find."""
    files = {
        "bin/mdr": WATCHED.format(
            folder=folder,
            home=Path.home(),
            cache=os.environ.get("XDG_CACHE_HOME", ""),
            mdr=Path(sys.executable).with_name("mdr"),
        ),
        "site/mine-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: mine\nVersion: 1\n",
        "site/mine-1.dist-info/entry_points.txt": f"[{PROJECT}]\nmine = mine\n",
        "site/mine.py": "",
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    (folder / "bin/mdr").chmod(0o755)
    return folder / "site/mine.py"
