import subprocess
import sys

import pytest
from readers.cohort_files import names, shown, write

from mdr_plugin.core.dataset import MISSING
from mdr_plugin.core.errors import PluginError
from mdr_plugin.plugins.reader import Dosages, Reader, Samples, Variant, in_blocks
from mdr_plugin.readers import BUILT_IN, read_dataset
from mdr_plugin.readers.options import ReadOptions


class Plain(Reader):
    """Ignores the request, as the simplest reader does."""

    name = "plain"
    calls = (2, 2, 1, MISSING)

    def recognises(self, path):
        return path.suffix == ".txt"

    def samples(self, path):
        return Samples(list("abcd"), columns={"ill": list("0101")})

    def blocks(self, path, samples, request):
        return in_blocks((Variant(f"on{name}", name, 5, ("C", "T")), self.calls) for name in ("1", "2", "X"))


def test_selection_and_orientation_are_done_for_a_reader(tmp_path):
    readers = [*(reader() for reader in BUILT_IN), Plain()]
    dataset = read_dataset([write(tmp_path / "a.txt", "")], ReadOptions(region="2,X"), readers)
    assert (names(dataset), shown(dataset, "on2")) == (["on2"], ["TT", "TT", "CT", None])
    assert dataset.factors[0].alleles == ("T", "C")
    assert dataset.account.variants.left_out == {"outside the regions": 1, "on X, Y or MT": 1}


def test_a_readers_dosages_become_calls(tmp_path):
    calls = Dosages.of_probabilities([[0.9, 0.1, 0], [0, 0.2, 0.8], [0, 0, 0], [0, 0.5, 0]])
    reader = type("Imputed", (Plain,), {"calls": calls})()
    dataset = read_dataset([write(tmp_path / "a.txt", "")], ReadOptions(hard_call_threshold=0.1, region="2"), [reader])
    assert shown(dataset, "on2") == ["CC", None, None, "CT"]
    assert (dataset.account.imputation.calls, dataset.account.imputation.set_missing) == (3, 1)


@pytest.mark.parametrize(
    "fault",
    [
        {"calls": (0, 1, 2)},
        {"calls": (0, 1, 2, -1)},
        {"calls": (0, 1, 2, 0.5)},
        {"calls": Dosages([0, 1, 2])},
        {"calls": Dosages([0, 1, 2, -9])},
        {"calls": Dosages([0, 1, 2, 1.5], haploid=[False, False, False, True])},
        {"samples": lambda self, path: Samples([1, 2, 3, 4])},
        {"samples": lambda self, path: Samples(list("abcd"), columns={"ill": ["1"]})},
        {"blocks": lambda *arguments: 1 / 0},
    ],
)
def test_a_faulty_reader_is_named(tmp_path, fault):
    with pytest.raises(PluginError, match="reader plain"):
        read_dataset([write(tmp_path / "a.txt", "")], ReadOptions(), [type("Faulty", (Plain,), fault)()])


def test_a_reader_that_cannot_recognise_does_not_stop_the_others(formats):
    broken = type("Broken", (Plain,), {"recognises": lambda self, path: 1 / 0})()
    assert (
        read_dataset([formats / "one.bed"], ReadOptions(), [broken, *(one() for one in BUILT_IN)]).account.reader
        == "bed"
    )


def test_filesets_and_tables_need_no_heavy_library(formats):
    script = (
        "import sys; from mdr_plugin.readers import *; from mdr_plugin.readers.options import ReadOptions\n"
        "for path in sys.argv[1:]: read_dataset([path], ReadOptions(), [reader() for reader in BUILT_IN])\n"
        "print(sorted({'pandas', 'scipy', 'numba', 'cyvcf2', 'pysam', 'bgen'} & set(sys.modules)))"
    )
    command = [sys.executable, "-c", script, formats / "one.bed", formats / "table.csv"]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "[]\n"
