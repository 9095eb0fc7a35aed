"""What the pipeline accepts and refuses before any task starts. One Nextflow run tries every case."""

import json
import shutil

import pytest

HARNESS = """
include { checkedParams } from './nextflow/checks/params'
include { readSamplesheet } from './nextflow/checks/samplesheet'
include { checked ; partCount } from './subworkflows/mdrplugin/mdr/checks'

def messageOf(fault) {
    fault.cause ? messageOf(fault.cause) : fault.message
}

def attempt(trial) {
    try {
        def given = trial.subMap('mdr_args', 'qc') + (trial.params ?: [:])
        def settings = checkedParams([input: 'sheet.csv', outdir: 'out'] + given)
        partCount(trial.get('parts', 1))
        checked(trial.cohort ?: [[id: 'a'], [], [], []])
        def sheet = file('data/sheet.csv')
        sheet.setText(trial.sheet ?: 'id,genotypes\\na,a.vcf', trial.encoding ?: 'UTF-8')
        def rows = readSamplesheet(sheet, settings).rows
        def row = rows.first()
        return [
            args: row.meta.mdr_args,
            files: row.meta.mdr_files*.name,
            genotypes: row.genotypes*.name,
            replication: row.replication?.mdr_args,
            checks: [row.check, row.replication_check].findAll().collect { check -> check[4] },
            cleaned: rows*.for_plink.toSet().size(),
            for_plink: row.for_plink?.sources?.flatten()*.name,
        ]
    }
    catch (Exception fault) {
        return messageOf(fault)
    }
}

workflow {
    def trials = new groovy.json.JsonSlurper().parseText(file('trials.json').text)
    file('outcomes.json').text = groovy.json.JsonOutput.toJson(trials.collect { trial -> attempt(trial) })
}
"""
FILES = (
    "a.vcf b.vcf.gz b.vcf.gz.csi t.csv set.bed set.bim set.fam set.pgen set.pvar set.psam half.bed half.fam "
    "x.tped x.tfam a$b.vcf keep.txt ../keep.txt ../sites.tsv ../status ../p.py mix.pgen mix.bim mix.fam "
    "g.grm.bin g.grm.id two.rel two.rel.bin two.rel.id lone.grm.sp "
    "c1.bgen c1.sample c1.bgen.bgi c1.log c2.bgen c2.sample c10.bgen c10.sample u1.bgen u2.bgen all.sample ../a.vcf"
)


def rows(*lines, header="id,genotypes", **more):
    return {"sheet": "\n".join([header, *lines]), **more}


def replicated(own, second="", covar="", **more):
    header = "id,genotypes,mdr_args,replication,replication_args,replication_covar"
    return rows(f"a,a.vcf,{own},b.vcf.gz,{second},{covar}", header=header, **more)


REFUSED = [
    (rows(), "a header but no rows"),
    (rows("a;a.vcf", header="id;genotypes"), "commas between the columns"),
    (rows("a,a.vcf", encoding="UTF-16"), "UTF-8"),
    (rows("a,a.vcf,t.csv", header="id,genotypes,phenotype"), "may have pheno, pheno_name"),
    (rows("a,a.vcf,a.vcf", header="id,genotypes,genotypes"), "each once"),
    (rows("a,a.vcf,t.csv"), "line 2: there are more values"),
    (rows("a,a.vcf,t.csv,t.csv", header="id,genotypes,,pheno"), "has the columns"),
    (rows("a,a.vcf,t.csv", header="id,genotypes,"), "line 2: there are more values"),
    (rows("a,a.vcf", "", "A,a.vcf"), "line 4: the id 'A' is also on line 2"),
    (rows(",a.vcf"), "the id is ''"),
    (rows("my cohort,a.vcf"), "the id is 'my cohort'"),
    (rows("it's,a.vcf"), "the id is 'it's'"),
    (rows("../up,a.vcf"), "the id is '../up'"),
    (rows("multiqc,a.vcf"), "the pipeline's own outputs"),
    (rows("a,"), "line 2, genotypes: the value is empty"),
    (rows("a,absent.vcf"), "line 2, genotypes: there is no file"),
    (rows("a,a.vcf,absent.tsv", header="id,genotypes,covar"), "line 2, covar: there is no file"),
    (rows("a,half.bed"), "half.bed needs half.bim"),
    (rows("a,set"), "fits set.bed and set.pgen"),
    (rows("a,a$b.vcf"), "holds the character $"),
    (rows("a,t.csv", qc=True), "--qc and --prune need VCF"),
    (rows("a,c*.bgen", qc=True, params={"qc_args": "--king-cutoff 0.1"}), "would keep other samples"),
    (rows("a,a.vcf", qc=True, mdr_args="--autosomes many"), "--autosomes is 'many'"),
    (rows("a,c{1..3}.bgen"), "c3.bgen. Relative paths"),
    (rows("a,set.bed", qc=True, params={"qc_args": "--update-sex x"}), "which reads set.fam"),
    (rows("a,chr*.bgen"), "no file matches"),
    (rows("a,a.vcf;../a.vcf"), "have one name"),
    (rows("a,all.sample"), "must come with BGEN files"),
    (rows("a,a.vcf,t.csv", header="id,genotypes,replication_pheno"), "the replication column is empty"),
    (rows("a,a.vcf,absent.vcf", header="id,genotypes,replication"), "line 2, replication: there is no file"),
    (replicated("--case 1"), "Give --case in replication_args too"),
    (rows("a,a.vcf,--plugin ../p.py", header="id,genotypes,mdr_args"), "name them in --mdr_args"),
    (rows("a,a.vcf,--remove keep.txt", header="id,genotypes,mdr_args", mdr_args="--keep keep.txt"), "rename one"),
    ({"mdr_args": "--keep absent.txt"}, "--mdr_args, --keep: there is no file"),
    ({"mdr_args": "--between keep.txt absent"}, "--mdr_args, --between: there is no file"),
    ({"mdr_args": "--genes absent.gtf"}, "--mdr_args, --genes: there is no file"),
    ({"mdr_args": "--between keep.txt data/keep.txt"}, "A task holds them in one folder"),
    ({"mdr_args": "--kinship non"}, "Give auto, none, or a file"),
    ({"mdr_args": "--kinship data/two"}, "fits data/two.rel and data/two.rel.bin"),
    ({"mdr_args": "--kinship data/lone.grm.sp"}, "lone.grm.id"),
    ({"mdr_args": "--out=x"}, "Use --outdir"),
    ({"mdr_args": "--pheno keep.txt"}, "the samplesheet's pheno column"),
    ({"mdr_args": "--case 'ill"}, "never closed"),
    ({"mdr_args": "--signals 11"}, "at most 10"),
    ({"params": {"order": 3}}, "--order is not a parameter"),
    ({"params": {"outdir": None}}, "--outdir is missing"),
    ({"params": {"mdr_args": True}}, "write --mdr_args='VALUE'"),
    ({"params": {"parts": "0"}}, "from 1 to 10000"),
    ({"params": {"qc": "yes"}}, "true or false"),
    ({"params": {"part_memory": "4"}}, "such as '4 GB'"),
    ({"parts": 2.5}, "The number of parts is '2.5'"),
    ({"cohort": [{"id": "a"}, "a.bed", "a.bim", "a.fam", [], []]}, "Give [meta, [genotype files]"),
    ({"cohort": [{"id": "a"}, [], [], [], {"replicate": {}}]}, "among replication, steps"),
    ({"cohort": [{"id": "a"}, [], [], [], {"replication": ["b.vcf"]}]}, "among genotypes, pheno"),
    ({"cohort": [{"id": 'say "a"'}, [], [], []]}, "It names files"),
    ({"cohort": [{"name": "a"}, [], [], []]}, "meta.id is 'null'"),
    ({"cohort": [{"id": "a"}, ["a`b.vcf"], [], []]}, "holds the character `"),
]
ACCEPTED = [
    (rows("a,c*"), {"genotypes": ["c1.bgen", "c1.sample", "c2.bgen", "c2.sample", "c10.bgen", "c10.sample"]}),
    (rows("a,c{1..2}"), {"genotypes": ["c1.bgen", "c1.sample", "c2.bgen", "c2.sample"]}),
    (rows("a,u?.bgen;all.sample"), {"genotypes": ["u1.bgen", "u2.bgen"], "args": "--sample all.sample"}),
    (
        rows("a,u?.bgen;all.sample", qc=True),
        {
            "args": "--sample-columns all.sample",
            "checks": ["--sample all.sample"],
            "for_plink": ["u1.bgen", "all.sample", "u2.bgen", "all.sample"],
        },
    ),
    (rows("a,c{1..2}.bgen", "b,./c1.sample;c2", qc=True), {"cleaned": 1}),
    (rows("a,a.vcf,", "b,a.vcf,--autosomes 26", header="id,genotypes,mdr_args", qc=True), {"cleaned": 2}),
    (rows("a,a.vcf", qc=True, params={"qc_args": "--id-delim"}), {"checks": []}),
    ({"params": {"pcs": 3, "parts": "auto"}, "parts": "auto"}, {"args": "--pcs 3"}),
    (
        replicated("--case ill --maf 0.1 --covar-name age --kinship none", params={"pcs": 2}),
        {"replication": "--pcs 2 --case ill --kinship none"},
    ),
    (replicated("--covar-name age --strata site", covar="t.csv"), {"replication": "--covar-name age"}),
    (
        replicated("--case 1 --control 2 --pcs 2", "--case 2 --pcs 0 --signal 2"),
        {"replication": "--case 2 --pcs 0 --signal 2", "checks": ["--case 1 --control 2 --pcs 2", "--case 2 --pcs 0"]},
    ),
    (rows("a,mix.fam"), {"genotypes": ["mix.pgen", "mix.bim", "mix.fam"]}),
    (rows(" a , set.psam "), {"genotypes": ["set.pgen", "set.pvar", "set.psam"]}),
    (rows('"a","x",', header='"id","genotypes",'), {"genotypes": ["x.tped", "x.tfam"]}),
    (rows("a,b.vcf.gz; a.vcf"), {"genotypes": ["b.vcf.gz", "b.vcf.gz.csi", "a.vcf"]}),
    ({"mdr_args": "--extract data/keep.txt"}, {"args": "--extract keep.txt", "files": ["keep.txt"]}),
    (
        {"mdr_args": "--between=data/t.csv status --require status"},
        {"args": "--between t.csv status --require status", "files": ["t.csv", "status"]},
    ),
    ({"mdr_args": "--between data/t.csv data/t.csv"}, {"args": "--between t.csv t.csv", "files": ["t.csv"]}),
    *(
        ({"mdr_args": f"--kinship data/{name}"}, {"args": "--kinship g.grm.bin", "files": ["g.grm.bin", "g.grm.id"]})
        for name in ("g", "g.grm.bin", "g.grm.id")
    ),
    ({"mdr_args": "--kinship=data/two.rel"}, {"args": "--kinship two.rel", "files": ["two.rel", "two.rel.id"]}),
    *(
        ({"mdr_args": words}, {"args": words, "files": []})
        for words in ("--kinship auto --time status", "--kinship none --matched pair.id --transform rank-normal")
    ),
    ({"mdr_args": "--sites=./sites.tsv"}, {"args": "--sites sites.tsv", "files": ["sites.tsv"]}),
    ({"mdr_args": "--factor status --threshold 3/4"}, {"args": "--factor status --threshold 3/4", "files": []}),
    ({"mdr_args": "--top 3 --plugin p.py --refit"}, {"args": "--top 3 --refit", "files": []}),
    ({"mdr_args": "--case \"it's $HOME\" --missing-code ''"}, {"args": r"--case 'it'\''s $HOME' --missing-code ''"}),
    (rows("a,a.vcf,BMI > 30", header="id,genotypes,pheno_name"), {"args": "--pheno-name 'BMI > 30'"}),
]


@pytest.fixture(scope="module")
def outcome(nextflow, checkout, tmp_path_factory):
    folder = tmp_path_factory.mktemp("checks")
    for name in ("nextflow", "subworkflows"):
        shutil.copytree(checkout / name, folder / name)
    shutil.copy(checkout / "nextflow/nextflow_schema.json", folder)
    (folder / "data").mkdir()
    for name in FILES.split():
        (folder / "data" / name).touch()
    trials = [trial for trial, _ in REFUSED + ACCEPTED]
    (folder / "trials.json").write_text(json.dumps(trials))
    (folder / "main.nf").write_text(HARNESS)
    nextflow("main.nf", cwd=folder, parser="v2")
    outcomes = json.loads((folder / "outcomes.json").read_text())
    return lambda trial: outcomes[trials.index(trial)]


@pytest.mark.parametrize(("trial", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_refused(trial, message, outcome):
    assert message in outcome(trial)


@pytest.mark.parametrize(("trial", "expected"), ACCEPTED)
def test_accepted(trial, expected, outcome):
    assert {key: outcome(trial)[key] for key in expected} == expected


def test_a_bad_last_row_stops_the_first_from_starting(nextflow, checkout, tmp_path):
    (tmp_path / "sheet.csv").write_text(f"id,genotypes\na,{checkout / 'examples/cohort.csv'}\nb,absent.vcf\n")
    run = nextflow(checkout / "nextflow/main.nf", "--input", "sheet.csv", "--outdir", "out", cwd=tmp_path, check=False)
    assert run.status != 0 and not run.tasks
    assert "sheet.csv, line 3, genotypes: there is no file" in run.output
