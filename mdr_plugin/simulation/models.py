"""From a design's options to its penetrance tables."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mdr_plugin.core.errors import UsageError
from mdr_plugin.simulation.design import Design
from mdr_plugin.simulation.epistasis import purely_epistatic
from mdr_plugin.simulation.own_table import own_table
from mdr_plugin.simulation.penetrance import PATTERNS, Penetrance, by_heritability, by_odds_ratio

NAMED = ("epistatic", *PATTERNS)


@dataclass(frozen=True)
class Cause:
    """A model, and the share of the samples that are drawn under it."""

    penetrance: Penetrance
    share: float


def causes_of(design: Design) -> list[Cause]:
    """Return no model, one, or the two of a mixture."""
    _refuse_unused(design)
    if design.model == "null":
        _refuse_too_few_variants(design, 0)
        return []
    parts, shares = [design], [1.0]
    if design.second_share is not None:
        parts, shares = [design, _second(design)], [1 - design.second_share, design.second_share]
    frequencies = _frequencies(design, [_locus_count(part) for part in parts])
    return [
        Cause(_penetrance(part, frequencies[index], np.random.default_rng([design.model_seed, 0, index])), share)
        for index, (part, share) in enumerate(zip(parts, shares, strict=True))
    ]


def _refuse_unused(design: Design) -> None:
    kinds = {design.model, design.second_model or design.model}
    if design.model == "null":
        design.refuse("to the null model", "second_share")
    if design.second_model == "null":
        raise UsageError("--second-model is null; give a model with an effect, or leave out --second-share.")
    if design.model not in NAMED:
        design.refuse("to the null model or a table of your own", "loci", "heritability", "odds_ratio")
    if (design.second_model or design.model) not in NAMED:
        design.refuse("to a table of your own", "second_loci", "second_heritability", "second_odds_ratio")
    if kinds.isdisjoint(NAMED):
        design.refuse("to the null model or a table of your own", "prevalence", "baseline")
    if kinds.isdisjoint(PATTERNS):
        design.refuse("to the epistatic model, which takes --prevalence", "baseline")


def _second(design: Design) -> Design:
    model = design.second_model or design.model
    second = replace(design, model=model, loci=design.second_loci or (design.loci if model == design.model else None))
    if design.second_heritability or design.second_odds_ratio:
        return replace(second, heritability=design.second_heritability, odds_ratio=design.second_odds_ratio)
    return second


def _locus_count(design: Design) -> int:
    if design.model not in NAMED:
        return own_table(design.model).ndim
    least = 2 if design.model in ("epistatic", "recessive-dominant", "xor") else 1
    if design.loci is not None and design.loci < least:
        raise UsageError(f"The {design.model} model cannot have one locus; the feasible range is 2 to 5.")
    return design.loci or least


def _refuse_too_few_variants(design: Design, causal: int) -> None:
    if (least := causal + design.censoring_count) > design.variants:
        roles = "are causal or change censoring" if design.censoring_count else "are causal"
        raise UsageError(f"--variants is {design.variants}, but {least} {roles}; give at least {least}.")


def _frequencies(design: Design, counts: Sequence[int]) -> list[list[float]]:
    given, loci = design.causal_frequencies, sum(counts)
    _refuse_too_few_variants(design, loci)
    if len(given) not in (1, loci):
        raise UsageError(f"--allele-frequency has {len(given)} values for {loci} causal loci; give one, or one each.")
    every = given * (loci // len(given))
    return [every[: counts[0]], every[counts[0] :]]


def _penetrance(design: Design, frequencies: Sequence[float], random: np.random.Generator) -> Penetrance:
    if design.model not in NAMED:
        return Penetrance(own_table(design.model), tuple(frequencies))
    heritability = design.heritability or 0.05
    if design.model == "epistatic":
        design.refuse("to the epistatic model, which takes a heritability", "odds_ratio")
        return purely_epistatic(frequencies, heritability, design.prevalence or 0.1, random)
    baseline = 0.05 if design.baseline is None else design.baseline
    if baseline == 0 and design.odds_ratio is not None:
        raise UsageError("--baseline is 0, against which there is no odds ratio; give a heritability instead.")
    if design.odds_ratio is not None:
        return by_odds_ratio(design.model, frequencies, design.odds_ratio, baseline, design.prevalence)
    return by_heritability(design.model, frequencies, heritability, baseline, design.prevalence)
