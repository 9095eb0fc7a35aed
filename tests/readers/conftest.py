import gzip

import openpyxl
import pytest
from readers.cohort_files import Cohort, lines, read, run, write
from readers.imputed_files import Imputed

from mdr_plugin.readers.formats.pack_file import write_pack


@pytest.fixture(scope="session")
def cohort():
    return Cohort()


@pytest.fixture(scope="session")
def formats(cohort, tmp_path_factory):
    """A folder with one cohort as PLINK 1.9, PLINK 2 and bcftools write it. Tests must not change it."""
    folder = tmp_path_factory.mktemp("formats")
    write(folder / "plain.vcf", cohort.vcf())
    write(folder / "gzip.vcf.gz", gzip.compress(cohort.vcf().encode(), mtime=0))
    write(folder / "pheno.txt", lines(zip(cohort.ids, cohort.ids, cohort.status + 1, strict=True), " "))
    write(folder / "table.csv", lines(cohort.table()))
    write(folder / "table.tsv.gz", gzip.compress(lines(cohort.table(), "\t").encode(), mtime=0))
    workbook = openpyxl.Workbook()
    for row in cohort.table():
        workbook.active.append(row)
    workbook.save(folder / "table.xlsx")
    one, two = "plink1.9 --memory 256 --threads 1 --allow-no-sex", "plink2 --memory 1024 --threads 1"
    for command in (
        "bcftools view plain.vcf -Oz -o bgzip.vcf.gz",
        "bcftools view plain.vcf -Ob -o binary.bcf",
        "bcftools view plain.vcf -Ou -o bare.bcf",
        "bcftools index -t bgzip.vcf.gz",
        "bcftools index binary.bcf",
        "bcftools view bgzip.vcf.gz -r 1 -Oz -o chr1.vcf.gz",
        f"bcftools view bgzip.vcf.gz -r 2 -s {','.join(reversed(cohort.ids))} -Ob -o chr2.bcf",
        f"{one} --vcf plain.vcf --pheno pheno.txt --make-bed --out one",
        f"{one} --bfile one --recode --out ped",
        f"{one} --bfile one --recode compound-genotypes --out compound",
        f"{one} --bfile one --recode tab --out tab",
        f"{one} --bfile one --recode vcf --out one",
        f"{one} --bfile one --recode AD include-alt --out one",
        f"{two} --vcf plain.vcf --double-id --pheno pheno.txt --make-bed --out two",
        f"{two} --bfile two --make-pgen --out pgen",
        f"{two} --vcf plain.vcf --make-pgen vzs --out zst",
        f"{two} --bfile two --export A include-alt --out two",
        f"{two} --bfile two --export A --out counted",
        f"{two} --bfile two --export ped --out twoped",
        f"{two} --bfile two --output-chr chrM --export vcf bgz --out two",
    ):
        run(folder, command)
    write_pack(read(folder / "one.bed"), folder / "one.mdrpack")
    return folder


@pytest.fixture(scope="session")
def imputed():
    return Imputed()


@pytest.fixture(scope="session")
def imputed_forms(imputed, tmp_path_factory):
    """A folder with one imputed cohort as PLINK 2 writes it. Tests must not change it."""
    imputed.write(folder := tmp_path_factory.mktemp("imputed"))
    return folder
