"""The calls or dosages of a record that htslib has parsed."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.dataset import MISSING
from mdr_plugin.core.errors import InputError
from mdr_plugin.plugins.reader import UNKNOWN_ALLELE, Dosages, Request, Variant
from mdr_plugin.readers.formats.vcf_dosages import NoDosage, beside_calls, dosages_of
from mdr_plugin.readers.formats.vcf_support import Fields, Support
from mdr_plugin.readers.variants.regions import HUMAN_AUTOSOMES, chromosome_name, reveals_sex

POLYPLOID = "ploidy over 2"
_NO_ALT = "calls of an ALT that is not given"

Called = tuple[Variant, NDArray[np.uint8] | Dosages]


def _call_of(first: int, second: int) -> int:
    """htslib gives -1 for a missing allele, and -2 for one that a haploid call lacks."""
    second = first if second == -2 else second
    return MISSING if min(first, second) < 0 else first + second


_CALLS = np.array([_call_of(first, second) for first in range(-2, 2) for second in range(-2, 2)], np.uint8)


def called_from_genotypes(
    where: str, variant: Variant, fields: Fields, samples: list[str], request: Request, support: Support
) -> Iterator[Called]:
    """Yield the variant with its calls, unless they show that it must be left out."""
    genotypes = fields.record.genotype
    # A column for each allele of the sample that has most, and then one for phase.
    alleles = genotypes.array()
    if alleles.shape[1] > 3 and (alleles[:, 2:-1] != -2).any():
        request.leave_out(POLYPLOID)
    elif alleles.max() > 1 or alleles.min() < -2:
        sample = samples[int(np.argmax(((alleles > 1) | (alleles < -2)).any(axis=1)))]
        raise InputError(f"{where}: sample {sample!r} has an allele that ALT does not list; correct or remove it.")
    elif not has_alt(variant) and (alleles[:, :-1] == 1).any():
        request.leave_out(_NO_ALT)
    else:
        calls = _CALLS.take(4 * alleles[:, 0] + alleles[:, min(1, alleles.shape[1] - 2)] + 10)
        dosages = None
        if has_alt(variant) and ("DS" in fields.keys or "GP" in fields.keys):
            try:
                single = alleles[:, 1] == -2 if alleles.shape[1] > 2 else np.ones(len(calls), bool)
                dosages = beside_calls(fields, calls, single, _may_be_haploid(variant.chromosome))
            except NoDosage:
                support.without_dosages += 1
        support.mask(calls, fields, dosages.values if dosages else None)
        yield variant, dosages or calls


def called_from_dosages(
    where: str, variant: Variant, fields: Fields, samples: list[str], request: Request, support: Support
) -> Iterator[Called]:
    """Yield a variant that has no GT."""
    try:
        dosages = dosages_of(fields)
    except NoDosage as fault:
        raise InputError(f"{where}: sample {samples[fault.sample]!r} has {fault}.") from None
    if not has_alt(variant) and (dosages.values > 0).any():
        request.leave_out(_NO_ALT)
    else:
        support.without_ploidy += "DS" in fields.keys and _may_be_haploid(variant.chromosome)
        support.mask(np.full(len(samples), MISSING, np.uint8), fields, dosages.values)
        yield variant, dosages


@lru_cache(maxsize=256)
def _may_be_haploid(chromosome: str | None) -> bool:
    return reveals_sex(chromosome_name(chromosome or "", HUMAN_AUTOSOMES))


def has_alt(variant: Variant) -> bool:
    return variant.alleles is not None and variant.alleles[1] != UNKNOWN_ALLELE
