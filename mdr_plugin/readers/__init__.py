"""From files to a dataset."""

from mdr_plugin.plugins.reader import Reader
from mdr_plugin.readers.assemble import read_dataset
from mdr_plugin.readers.formats.bed import BedReader
from mdr_plugin.readers.formats.bgen import BgenReader
from mdr_plugin.readers.formats.genotype_table import TableReader
from mdr_plugin.readers.formats.ped import PedReader, RawReader
from mdr_plugin.readers.formats.pgen import PgenReader
from mdr_plugin.readers.formats.vcf import VcfReader
from mdr_plugin.readers.frames import dataset_from_table
from mdr_plugin.readers.grm.files import find_grm
from mdr_plugin.readers.grm.matrix import read_grm
from mdr_plugin.readers.samples.sample_tables import read_sample_column

BUILT_IN: tuple[type[Reader], ...] = (VcfReader, BedReader, PgenReader, BgenReader, PedReader, RawReader, TableReader)

__all__ = ["BUILT_IN", "dataset_from_table", "find_grm", "read_dataset", "read_grm", "read_sample_column"]
