"""Names the samples of a BGEN, from a .sample file or from the IDs that it holds itself."""

import re
from collections.abc import Sequence
from pathlib import Path

from mdr_plugin.core.errors import InputError
from mdr_plugin.plugins.reader import Samples
from mdr_plugin.readers.journal import log
from mdr_plugin.readers.samples.oxford_samples import read_oxford_samples

_ANONYMOUS = re.compile(r"\(?anonymous_sample_\d+\)?")


def named_samples(bgen: Path, count: int, embedded: Sequence[str], sample: Path | None, is_chosen: bool) -> Samples:
    """`is_chosen` says that the user named the .sample, which was not just found."""
    embedded = [] if all(map(_ANONYMOUS.fullmatch, embedded)) else embedded
    if sample is None:
        return _from_embedded(bgen, embedded)
    samples = read_oxford_samples(sample)
    if len(samples.ids) != count:
        raise InputError(
            f"{bgen} holds {count:,} samples, but {sample} lists {len(samples.ids):,}. Give the .sample that was "
            "written with it, whole, and leave samples out with --remove."
        )
    listed = list(zip(samples.family_ids or ["0"] * count, samples.ids, strict=True))
    wrong = next((row for row, own in enumerate(embedded) if not _is_spelling(own, *listed[row])), None)
    if wrong is None:
        return samples
    spellings = {spelling for family, own in listed for spelling in (own, f"{family}_{own}")}
    is_renamed = spellings.isdisjoint(embedded) and spellings.isdisjoint(own.partition("_")[2] for own in embedded)
    if is_renamed and is_chosen:
        log.warning("%s shares no ID with %s, so their order cannot be checked.", sample, bgen)
        return samples
    advice = " If it renames them in the same order, give it with --sample." if is_renamed else ""
    raise InputError(
        f"Sample number {wrong + 1:,} is {embedded[wrong]!r} in {bgen}, but {samples.ids[wrong]!r} in {sample}. "
        f"A .sample must list the BGEN's samples in the BGEN's order.{advice}"
    )


def _is_spelling(embedded: str, family: str, own: str) -> bool:
    """PLINK joins the two IDs with any one character, and QCTOOL takes the first."""
    is_joined = len(embedded) == len(family) + 1 + len(own) and embedded.startswith(family) and embedded.endswith(own)
    return is_joined or embedded in (own, family)


def _from_embedded(bgen: Path, embedded: Sequence[str]) -> Samples:
    if not embedded:
        raise InputError(
            f"{bgen} holds no sample IDs, and there is no {bgen.with_suffix('.sample').name} beside it. "
            "Name its .sample file with --sample."
        )
    if all(own.startswith("0_") for own in embedded):
        return Samples([own.removeprefix("0_") for own in embedded], ["0"] * len(embedded))
    return Samples(embedded)
