"""Holds readers to their contract."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.dataset import MISSING
from mdr_plugin.core.errors import PluginError
from mdr_plugin.plugins.reader import DOSAGE_SLACK, Block, Dosages, Samples, Variant
from mdr_plugin.readers.tables.columns import TextTable


def check_samples(samples: Samples, reader: str) -> None:
    families = samples.ids if samples.family_ids is None else samples.family_ids
    if not all(isinstance(one, str) for ids in (samples.ids, families) for one in ids):
        raise PluginError(f"The reader {reader} gave a sample ID that is not a string.")
    # A TextTable's columns are made on demand, and are of one length.
    columns = () if isinstance(samples.columns, TextTable) else samples.columns.values()
    if any(len(cells) != len(samples.ids) for cells in (families, *columns)):
        raise PluginError(f"The reader {reader} gave family IDs or a column without one value for each sample.")


def checked_calls(block: Block, width: int, reader: str) -> NDArray[np.uint8]:
    """Return the calls of a block that should be `width` samples wide."""
    calls = np.asarray(block[1])
    if calls.shape != (len(block[0]), width):
        raise PluginError(
            f"The reader {reader} gave calls of shape {calls.shape} for {len(block[0])} variants and {width} samples."
        )
    if calls.dtype == np.uint8:
        # Adding one wraps MISSING round to 0.
        valid = not calls.size or (calls + np.uint8(1)).max() <= 3
    else:
        valid = bool(np.isin(calls, (0, 1, 2, MISSING)).all())
    if not valid:
        raise PluginError(f"The reader {reader} gave a call that is not 0, 1, 2 or MISSING ({MISSING}).")
    return calls.astype(np.uint8, copy=False)


def checked_dosages(variants: Sequence[Variant], dosages: Dosages, width: int, reader: str) -> Dosages:
    values = np.asarray(dosages.values, np.float32)
    haploid = None if dosages.haploid is None else np.asarray(dosages.haploid, bool)
    if values.shape != (len(variants), width) or (haploid is not None and haploid.shape != values.shape):
        raise PluginError(
            f"The reader {reader} gave dosages, or marks of haploid ones, that are not of the shape "
            f"{len(variants), width}: its variants by its samples."
        )
    highest = np.fmax.reduce(values if haploid is None else values + haploid, axis=None, initial=0)
    if highest > 2 + 2 * DOSAGE_SLACK or np.fmin.reduce(values, axis=None, initial=0) < -2 * DOSAGE_SLACK:
        raise PluginError(f"The reader {reader} gave a dosage that is not NaN or from 0 to 2, or to 1 if haploid.")
    called = None if dosages.called is None else checked_calls(Block(variants, dosages.called), width, reader)
    return Dosages(values, haploid, called)
