"""Writes a simulated cohort as a table, PLINK files, a VCF or BGEN files."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.dataset import Dataset, unpack
from mdr_plugin.simulation.cohort import BLOCK_CALLS, phenotype_texts
from mdr_plugin.simulation.imputed import write_chromosomes

PHENOTYPES = ".pheno.tsv"
_VCF_CALLS = np.array([b"\t0/0", b"\t0/1", b"\t1/1", b"\t./."])


@dataclass(frozen=True)
class Format:
    suffixes: tuple[str, ...]
    write: Callable[..., None]
    """Takes the dataset, and a path for each suffix."""
    of_chromosome: tuple[str, ...] = ()
    of_indexes: tuple[str, ...] = ()
    """What other programs put beside a chromosome's files."""

    def all_suffixes(self, chromosomes: int, with_indexes: bool = False) -> list[str]:
        endings = self.of_chromosome + self.of_indexes * with_indexes
        return [*(f".chr{number}{end}" for number in range(1, chromosomes + 1) for end in endings), *self.suffixes]


def _write_table(dataset: Dataset, path: Path, letters: bool) -> None:
    words = np.array([[*(factor.levels if letters else "012"), "NA"] for factor in dataset.factors], object)
    header, *people = _people(dataset)
    rows = (",".join([*person, *row]) for person, row in zip(people, _sample_rows(dataset, words), strict=True))
    _write_lines(path, [",".join([*header, *(factor.name for factor in dataset.factors)])], rows)


def _sample_rows(dataset: Dataset, words: NDArray) -> Iterator[list[str]]:
    samples, variants = len(dataset.sample_ids), np.arange(len(dataset.factors))
    step = max(1, BLOCK_CALLS // len(variants) // 4)
    for start in range(0, dataset.packed.shape[1], step):
        calls = unpack(dataset.packed[:, start : start + step], samples - 4 * start)
        yield from words[variants, calls.T & 3].tolist()


def _write_plink(dataset: Dataset, bed: Path, bim: Path, fam: Path, pheno: Path) -> None:
    from bed_reader import create_bed

    assert dataset.phenotype is not None
    others, counted = zip(*(factor.alleles or () for factor in dataset.factors), strict=True)
    properties = {
        "fid": dataset.family_ids or dataset.sample_ids,
        "iid": dataset.sample_ids,
        "pheno": _phenotype_texts(dataset, control=1),
        "chromosome": [factor.chromosome for factor in dataset.factors],
        "sid": [factor.name for factor in dataset.factors],
        "bp_position": [factor.position for factor in dataset.factors],
        "allele_1": counted,
        "allele_2": others,
    }
    with create_bed(bed, len(dataset.sample_ids), len(others), properties, fam_location=fam, bim_location=bim) as file:
        for index in range(len(others)):
            calls = dataset.calls(index).view(np.int8)
            file.write(np.where(calls < 0, np.int8(-127), calls))
    _write_phenotypes(dataset, pheno)


def _write_vcf(dataset: Dataset, vcf: Path, index: Path, pheno: Path) -> None:
    import pysam

    header = pysam.VariantHeader()
    for chromosome in dict.fromkeys(factor.chromosome for factor in dataset.factors):
        header.contigs.add(str(chromosome))
    header.formats.add("GT", 1, "String", "Genotype")
    header.add_samples(dataset.sample_ids)
    with pysam.BGZFile(str(vcf), "wb", None) as file:
        file.write(str(header).encode())
        # A line at a time, because pysam's records take their genotypes one sample at a time.
        for number, factor in enumerate(dataset.factors):
            site = (factor.chromosome, factor.position, factor.name, *(factor.alleles or ()), ".", "PASS", ".", "GT")
            file.write("\t".join(map(str, site)).encode() + _VCF_CALLS[dataset.calls(number) & 3].tobytes() + b"\n")
    pysam.tabix_index(str(vcf), preset="vcf", index=str(index), force=True)
    _write_phenotypes(dataset, pheno)


def _write_bgen(dataset: Dataset, *paths: Path) -> None:
    bgens, sample_files, pheno = paths[:-1:2], paths[1::2], paths[-1]
    write_chromosomes(dataset, bgens)
    ids = zip(dataset.family_ids or dataset.sample_ids, dataset.sample_ids, strict=True)
    lines = ["ID_1 ID_2 missing", "0 0 0", *(f"{family} {sample} 0" for family, sample in ids)]
    for path in sample_files:
        _write_lines(path, lines)
    _write_phenotypes(dataset, pheno)


def _write_phenotypes(dataset: Dataset, path: Path) -> None:
    _write_lines(path, map("\t".join, _people(dataset, "IID")))


def _people(dataset: Dataset, id_column: str = "id") -> list[Sequence[str]]:
    """Return a header, and each sample's ID, phenotype and other columns."""
    assert dataset.phenotype is not None
    columns = zip(dataset.sample_ids, _phenotype_texts(dataset, control=0), *dataset.columns.values(), strict=True)
    return [(id_column, dataset.phenotype.name, *dataset.columns), *columns]


def _phenotype_texts(dataset: Dataset, control: int) -> list[str]:
    assert dataset.phenotype is not None
    return phenotype_texts(dataset.phenotype.values, dataset.phenotype.quantitative, control)


def _write_lines(path: Path, *stretches: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for lines in stretches:
            file.writelines(line + "\n" for line in lines)


FORMATS = {
    "table": Format((".csv",), partial(_write_table, letters=True)),
    "counts": Format((".csv",), partial(_write_table, letters=False)),
    "plink": Format((".bed", ".bim", ".fam", PHENOTYPES), _write_plink),
    "vcf": Format((".vcf.gz", ".vcf.gz.tbi", PHENOTYPES), _write_vcf),
    "bgen": Format((PHENOTYPES,), _write_bgen, (".bgen", ".sample"), (".bgen.bgi",)),
}
