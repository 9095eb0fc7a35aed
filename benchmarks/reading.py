"""Reading speed beside the bare libraries, and reading's memory. Run: python benchmarks/reading.py"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from mdr_plugin.readers import BUILT_IN, read_dataset
from mdr_plugin.readers.options import ReadOptions

SAMPLES = 2000
ROUNDS = 5
_PEAK = """
import re, sys
from mdr_plugin.readers import BUILT_IN, read_dataset
from mdr_plugin.readers.options import ReadOptions
options = ReadOptions(extract=sys.argv[2] or None)
read_dataset([sys.argv[1]], options, [reader() for reader in BUILT_IN], need_phenotype=False)
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def write_bed(prefix: Path, samples: int, variants: int) -> Path:
    """Write random calls, none missing, with either allele the commoner."""
    random = np.random.default_rng(1)
    pool = np.array([0, 2, 3], np.uint8)[random.binomial(2, random.uniform(0.05, 0.95, (1000, 1)), (1000, samples))]
    rows = (pool.reshape(1000, -1, 4) << np.array([0, 2, 4, 6], np.uint8)).sum(axis=2, dtype=np.uint8).tobytes()
    with prefix.with_suffix(".bed").open("wb") as bed:
        bed.writelines([b"\x6c\x1b\x01", *[rows] * (variants // 1000)])
    with prefix.with_suffix(".bim").open("w") as bim:
        bim.writelines(f"1\trs{number}\t0\t{number}\tA\tG\n" for number in range(1, variants + 1))
    prefix.with_suffix(".fam").write_text("".join(f"s{n} s{n} 0 0 1 {1 + n % 2}\n" for n in range(samples)))
    return prefix.with_suffix(".bed")


def write_vcf(path: Path, variants: int, with_depth: bool = False) -> Path:
    import pysam

    random = np.random.default_rng(1)
    calls = np.array(["0/0", "0/1", "1/1"])[random.binomial(2, random.uniform(0.05, 0.95, (500, 1)), (500, SAMPLES))]
    keys, depth = ("GT:DP", ":30") if with_depth else ("GT", "")
    rows = ["\t".join([keys, *(call + depth for call in row)]) for row in calls.tolist()]
    with path.open("w") as vcf:
        vcf.write('##fileformat=VCFv4.2\n##contig=<ID=1>\n##FORMAT=<ID=GT,Number=1,Type=String,Description="">\n')
        vcf.write('##FORMAT=<ID=DP,Number=1,Type=Integer,Description="">\n')
        vcf.write("#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t")
        vcf.write("\t".join(f"s{number}" for number in range(SAMPLES)) + "\n")
        vcf.writelines(f"1\t{n}\trs{n}\tG\tA\t.\t.\t.\t{rows[n % 500]}\n" for n in range(1, variants + 1))
    pysam.tabix_compress(str(path), f"{path}.gz", force=True)
    return Path(f"{path}.gz")


def write_table(path: Path, variants: int) -> Path:
    random = np.random.default_rng(1)
    with path.open("wb") as table:
        table.write(",".join(f"rs{number}" for number in range(variants)).encode() + b"\n")
        row = np.full(2 * variants, ord(","), np.uint8)
        row[-1] = ord("\n")
        for _ in range(SAMPLES):
            row[::2] = random.integers(ord("0"), ord("3"), variants)
            table.write(row.tobytes())
    return path


def write_bgen(prefix: Path, variants: int) -> Path:
    """Write imputed genotypes, a third of them uncertain."""
    design = ["--format", "bgen", "--model", "null", "--variants", variants, "--cases", SAMPLES // 2]
    command = [sys.executable, "-m", "mdr_plugin", "simulate", *design, "--controls", SAMPLES // 2, "--out", prefix]
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    return prefix.with_suffix(".chr1.bgen")


def read_with_mdr(path: Path) -> None:
    read_dataset([path], ReadOptions(), [reader() for reader in BUILT_IN], need_phenotype=False)


def read_with_bed_reader(path: Path) -> object:
    """What a search needs of a fileset: the calls, the variants and the samples."""
    from bed_reader import open_bed

    with open_bed(path, num_threads=1) as bed:
        return bed.read(dtype="int8"), bed.sid, bed.iid


def read_with_cyvcf2(path: Path) -> None:
    from cyvcf2 import VCF

    for record in VCF(str(path)):
        record.genotype.array()


def read_with_bgen(path: Path) -> object:
    from bgen import BgenReader

    with BgenReader(str(path), delay_parsing=True) as file:
        return [variant.alt_dosage.round().astype(np.uint8) for variant in file]


def time_ratio(ours: Callable[[Path], object], theirs: Callable[[Path], object], path: Path) -> float:
    """Return the median ratio of CPU times, taken in turns, after a round that pays for the imports."""

    def seconds(read: Callable[[Path], object]) -> float:
        start = time.process_time()
        read(path)
        return time.process_time() - start

    return statistics.median([seconds(ours) / seconds(theirs) for _ in range(ROUNDS + 1)][1:])


def peak_bytes(path: Path, extract: Path | None = None) -> int:
    command = [sys.executable, "-c", _PEAK, str(path), str(extract or "")]
    return 1024 * int(subprocess.run(command, check=True, capture_output=True, text=True).stdout)


def measure(folder: Path) -> list[tuple[str, float, str]]:
    """Return a label, a ratio and its target for each of reading's figures."""
    bed, vcf = write_bed(folder / "reading", SAMPLES, 50_000), write_vcf(folder / "reading.vcf", 10_000)
    deep = write_vcf(folder / "depths.vcf", 5000, with_depth=True)
    bgen = write_bgen(folder / "imputed", 10_000)
    table = write_table(folder / "reading.csv", 50_000)
    million, few = write_bed(folder / "million", 500, 1_000_000), write_bed(folder / "few", 500, 5000)
    extract = folder / "extract.txt"
    extract.write_text("".join(f"rs{number}\n" for number in range(200, 1_000_001, 200)))
    over = partial(time_ratio, read_with_mdr)

    def of_allowance(path: Path, calls: int) -> float:
        return peak_bytes(path) / (500e6 + calls)

    allowance = "peak memory over 500 MB plus 1 byte a call"
    return [
        ("reading .bed, over bed-reader's time", over(read_with_bed_reader, bed), "at most 2"),
        ("reading .vcf.gz, over a bare cyvcf2 loop's time", over(read_with_cyvcf2, vcf), "at most 1.5"),
        ("the same, with a depth beside each call", over(read_with_cyvcf2, deep), "at most 1.5"),
        ("reading BGEN, over a bare loop of the bgen library's time", over(read_with_bgen, bgen), "none"),
        (f"reading .bed, 2,000 x 50,000: {allowance}", of_allowance(bed, SAMPLES * 50_000), "at most 1"),
        (f"reading .bed, 500 x 1,000,000: {allowance}", of_allowance(million, 500 * 1_000_000), "at most 1"),
        (f"reading .vcf.gz, 2,000 x 10,000: {allowance}", of_allowance(vcf, SAMPLES * 10_000), "at most 1"),
        (f"reading BGEN, 2,000 x 10,000: {allowance}", of_allowance(bgen, SAMPLES * 10_000), "at most 1"),
        (f"reading .csv, 2,000 x 50,000: {allowance}", of_allowance(table, SAMPLES * 50_000), "at most 1"),
        (
            "taking 5,000 variants from a million, peak memory over a file of 5,000",
            peak_bytes(million, extract) / peak_bytes(few),
            "about 1",
        ),
    ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for label, ratio, target in measure(Path(scratch)):
            print(f"{ratio:6.2f}  {label} ({target})")
