"""The kernels in other processes: other CPUs, and caches that are absent, damaged or out of date."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import llvmlite.binding
import pytest

import mdr_plugin

ANALYSIS = """
import gc, json, sys
gc.set_threshold(20_000)
import numpy as np
from cohorts import *
from mdr_plugin.analysis.whole import analyse
from mdr_plugin.engine.cpu.compiler import register_bytes

random, found = np.random.default_rng(1), []
calls = random_calls(random, 150, 700, missing=0.02)
phenotypes = [(random_status(random, 700, 300), False), (random.normal(size=700), True)]
for values, quantitative in phenotypes[: int(sys.argv[1])]:
    result = analyse(dataset_of(calls, values, quantitative=quantitative), method_of(permutations=int(sys.argv[2])))
    found.append(repr((result.orders, result.top, result.null)))
print(json.dumps([found, register_bytes()]))
"""


def analysed(phenotypes=1, permutations=0, package=None, **variables):
    path = os.pathsep.join(str(folder) for folder in (package, Path(__file__).parents[1]) if folder)
    environment = {**os.environ, "PYTHONPATH": path, **{name: str(value) for name, value in variables.items()}}
    command = [sys.executable, "-P", "-c", ANALYSIS, str(phenotypes), str(permutations)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


@pytest.mark.parametrize(("cpu", "features", "width"), [("haswell", "+avx2,+fma", 32), ("generic", "", 16)])
def test_narrower_vectors_give_the_same_result(cpu, features, width):
    if features and not llvmlite.binding.get_host_cpu_features().get("avx2"):
        pytest.skip("this CPU has no AVX2")
    assert analysed(2, 70, NUMBA_CPU_NAME=cpu, NUMBA_CPU_FEATURES=features) == [analysed(2, 70)[0], width]


def test_a_cache_holds_only_what_is_needed_and_never_changes_a_result(tmp_path):
    cache, package = tmp_path / "cache", tmp_path / "install"
    shutil.copytree(
        Path(mdr_plugin.__file__).parent, package / "mdr_plugin", ignore=shutil.ignore_patterns("__pycache__")
    )
    expected = analysed(package=package, NUMBA_CACHE_DIR=cache)
    code = list(cache.rglob("*.nbc"))
    assert sorted(file.name.partition(".")[0] for file in code) == ["factor_scan", "tables"]

    written = [file.stat().st_mtime_ns for file in code]
    assert analysed(package=package, NUMBA_CACHE_DIR=cache) == expected
    assert [file.stat().st_mtime_ns for file in cache.rglob("*.nbc")] == written

    for file in code:
        file.write_bytes(file.read_bytes()[:1000])
    assert analysed(package=package, NUMBA_CACHE_DIR=cache) == expected
    assert analysed(package=package, NUMBA_CACHE_DIR=cache) == expected

    # Damage that leaves the files readable would be run as machine code.
    for file in code:
        content = file.read_bytes()
        start = content.index(b"\x7fELF") + 64
        file.write_bytes(content[:start] + b"\xcc" * 2000 + content[start + 2000 :])
    assert analysed(package=package, NUMBA_CACHE_DIR=cache) == expected
    assert not any(b"\xcc" * 2000 in file.read_bytes() for file in code)

    # A change to a callee in another file is what numba's own check misses.
    callee = package / "mdr_plugin/engine/cpu/calls.py"
    callee.write_text(callee.read_text().replace("byte >> 4 & 3", "byte >> 4 & 1"))
    assert analysed(package=package, NUMBA_CACHE_DIR=cache) != expected
    assert not list(package.rglob("*.nb?"))


def test_nothing_need_be_writable(tmp_path):
    nowhere = tmp_path / "a-file"
    nowhere.touch()
    assert analysed(HOME=nowhere, XDG_CACHE_HOME="", NUMBA_CACHE_DIR="") == analysed()
