"""Measures every speed and memory target beside its peer. Run: python -m benchmarks [SECTION...] [--rounds N]"""

import argparse
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

os.environ |= dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "NUMBA_NUM_THREADS"], "1")

from benchmarks import commands, forecast, interactions, labellers, permutations, reading, relatives, search_alone
from benchmarks.bench import Bench, Row

SECTIONS = {
    "pairs": commands.pairs,
    "missing": commands.missing,
    "avx2": commands.avx2,
    "triples": commands.triples,
    "weighted": commands.weighted,
    "orders": search_alone.high_orders,
    "measures": commands.measures,
    "permutations": permutations.exact,
    "permutations-avx2": permutations.exact_on_avx2,
    "beside": permutations.beside_the_search,
    "default": permutations.default_run,
    "interactions": interactions.beside_the_default,
    "exposure": interactions.one_exposure,
    "labellers": labellers.beside_the_default,
    "kinship": relatives.the_check,
    "growth": relatives.growth,
    "forecast": forecast.forecasts,
    "paper": commands.first_paper,
    "threads": search_alone.threads,
    "samples": commands.samples,
    "start": commands.start_up,
    "parts": commands.parts,
    "reading": lambda bench: (Row(*row) for row in reading.measure(bench.folder)),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"of: {', '.join(SECTIONS)}; by default, all")
    parser.add_argument("--rounds", type=int, default=3, help="turns with the peer, of which the median is shown")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"unknown sections: {', '.join(unknown)}")
    if not shutil.which("plink1.9"):
        sys.exit("The benchmark needs PLINK 1.9 on PATH as plink1.9, such as Debian's package of that name.")
    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(f"{cpu[1] if cpu else 'Unknown CPU'}; medians of {arguments.rounds}\n")
    print("| Work | Measured | Target | Detail |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), arguments.rounds)
        for name in arguments.sections or SECTIONS:
            for row in SECTIONS[name](bench):
                print(f"| {row.work} | {row.ratio:.3g} | {row.target} | {row.detail} |", flush=True)


main()
