"""Writing small cohorts, and reading them as a user would."""

import shutil
import subprocess

import numpy as np
import pytest

from mdr_plugin.core.dataset import MISSING
from mdr_plugin.core.errors import InputError
from mdr_plugin.readers import BUILT_IN, read_dataset
from mdr_plugin.readers.options import ReadOptions
from mdr_plugin.readers.samples.roles import Fitted

VCF_HEADER = (
    "##fileformat=VCFv4.2\n##contig=<ID=1>\n##contig=<ID=2>\n##contig=<ID=X>\n"
    '##FILTER=<ID=low,Description="">\n##FORMAT=<ID=GT,Number=1,Type=String,Description="">\n'
    '##FORMAT=<ID=DS,Number=1,Type=Float,Description="">\n'
    "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT"
)


def read(*paths, need_phenotype=True, only=None, **options):
    fitted = only and Fitted(only, "status", None, [], None, {})
    return read_dataset(paths, ReadOptions(**options), [reader() for reader in BUILT_IN], need_phenotype, fitted)


def genotypes(*paths, **options):
    return read(*paths, need_phenotype=False, **options)


def refusal(*paths, **options):
    with pytest.raises(InputError) as caught:
        read(*paths, **options)
    return str(caught.value)


def names(dataset):
    return [factor.name for factor in dataset.factors]


def shown(dataset, name):
    """Each sample's level of a factor, as a report would show it."""
    index = names(dataset).index(name)
    return [None if call == MISSING else dataset.factors[index].levels[call] for call in dataset.calls(index)]


def write(path, text):
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def lines(rows, delimiter=",", end="\n"):
    return "".join(delimiter.join(map(str, row)) + end for row in rows)


def record(calls, chrom="1", pos=1, id=".", ref="A", alt="G", filter=".", format="GT"):
    return "\t".join([chrom, str(pos), id, ref, alt, ".", filter, ".", format, *calls.split()]) + "\n"


def vcf(*records, samples="a b c d"):
    return "\t".join([VCF_HEADER, *samples.split()]) + "\n" + "".join(records)


def run(folder, command):
    program = command.split()[0]
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)


class Cohort:
    """61 samples and 24 variants on chromosomes 1 and 2; ALT is often the commoner allele, and once as common."""

    def __init__(self):
        random = np.random.default_rng(5)
        self.ids = [f"s{number}" for number in range(61)]
        self.status = random.integers(0, 2, 61)
        self.calls = random.binomial(2, random.uniform(0.15, 0.85, (24, 1)), (24, 61))
        self.calls[random.random(self.calls.shape) < 0.04] = 3
        self.calls[3] = [2, 0] * 15 + [1] * 31
        self.alleles = [tuple(random.permutation(list("ACGT"))[:2]) for _ in range(24)]
        self.names = [f"rs{number}" for number in range(24)]

    def vcf(self):
        text = np.array(["0/0", "0/1", "1/1", "./."])[self.calls]
        records = [
            record(" ".join(text[at]), str(1 + at // 12), 1000 * (1 + at % 12), self.names[at], *self.alleles[at])
            for at in range(24)
        ]
        return vcf(*records, samples=" ".join(self.ids))

    def pairs(self, at):
        ref, alt = self.alleles[at]
        return [[ref * 2, "".join(sorted(ref + alt)), alt * 2, None][call] for call in self.calls[at]]

    def table(self):
        columns = [self.ids, self.status.tolist(), *([pair or "NA" for pair in self.pairs(at)] for at in range(24))]
        return [["id", "status", *self.names], *map(list, zip(*columns, strict=True))]
