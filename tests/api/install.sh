#!/usr/bin/env bash
# Installs the wheel, the sdist and the git URL, each into a fresh environment outside the checkout, and runs an
# analysis there. The git URL gives the last commit. Then it runs every command, and reads every format, with the
# wheel. It needs a package index, plink2, bcftools, and Python with the tests' packages.
# Usage: tests/api/install.sh [PYTHON]
set -euo pipefail

python=$(realpath --no-symlinks "$(command -v "${1:-python3}")")
checkout=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset PYTHONPATH
"$python" -m build --outdir "$scratch/dist" "$checkout" >"$scratch/build.log" 2>&1 || { cat "$scratch/build.log"; exit 1; }
cp "$checkout/examples/cohort.csv" "$scratch"

# Into the environment that is the working folder. A pip of its own would take seconds to set up.
add() { "$python" -m pip --python bin/python install --quiet --disable-pip-version-check --no-compile "$1"; }

try() (
    name=$1 source=$2
    "$python" -m venv --without-pip "$scratch/$name"
    cd "$scratch/$name"
    add "$source"
    bin/mdr run ../cohort.csv --permutations 100 --out cohort >summary.txt
    bin/python - <<'PYTHON'
import sys
from pathlib import Path

import mdr_plugin

package = Path(mdr_plugin.__file__).parent
assert package.is_relative_to(sys.prefix), package
assert (package / "py.typed").is_file()
assert mdr_plugin.load("cohort.json").best.factors == ["snp15", "snp39"]
assert "snp15" in Path("cohort.html").read_text(encoding="utf-8")
PYTHON
    echo "The $name installs and runs."
)

try wheel "$scratch"/dist/*.whl
try sdist "$scratch"/dist/*.tar.gz
try repository "git+file://$checkout"

cd "$scratch/wheel"
mdr() { bin/mdr "$@" >output.txt 2>&1 || { echo "mdr $* failed:"; cat output.txt; exit 1; }; }
quick=(--permutations 19)
for format in table counts plink vcf; do
    mdr simulate --format "$format" --variants 8 --out "$format"
done
tool() { "$@" >output.txt 2>&1 || { cat output.txt; exit 1; }; }
tool plink2 --memory 1024 --bfile plink --make-pgen vzs --out pgen
tool plink2 --memory 1024 --bfile plink --export ped --out ped
tool plink2 --memory 1024 --bfile plink --export A --out raw
tool bcftools view vcf.vcf.gz -Ob -o bcf.bcf
tool "$python" -c "import pandas; pandas.read_csv('table.csv').to_excel('table.xlsx', index=False)"
gzip --keep counts.csv
for genotypes in table.csv counts.csv.gz table.xlsx plink.bed pgen.pgen ped.ped raw.raw; do
    mdr run "$genotypes" "${quick[@]}" --out result
done
mdr run bcf.bcf --pheno vcf.pheno.tsv "${quick[@]}" --out result
mdr run vcf.vcf.gz --pheno vcf.pheno.tsv --region 1 "${quick[@]}" --out result
mdr pack plink.bed --out packed
mdr run packed.mdrpack "${quick[@]}" --part 1/1 --out packed
mdr merge packed.part --out merged
mdr report merged.json --figures svg,pdf,png --out drawn
mdr predict merged.json plink.bed --out predicted
mdr power --replicates 2 --variants 5 --permutations 0 --threads 1 --out study
mdr plugins
echo "Every command and format works with the wheel's own dependencies."

add "$checkout/examples/plugin"
bin/mdr run ../cohort.csv --measure matthews --labeller well-filled --permutations 100 --out plugin >summary.txt
grep --quiet '"mdr-example-plugin 1.0.0"' plugin.json
echo "The example plugin installs beside the wheel and runs."
