"""The options of a simulated cohort."""

import os
import re
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.errors import UsageError
from mdr_plugin.plugins.options import flag_of, option
from mdr_plugin.simulation.sets import case_control_sets, trait_sets

MAX_LOCI = 5
MAX_CHROMOSOMES = 22
MAX_CALLS = 4_000_000_000
_MOST_SAMPLES = 10_000_000
_WIDEST_EXPONENT = 5
_RARE = 1e-6
_RANGES: dict[str, tuple[float, float]] = {
    "loci": (1, MAX_LOCI),
    "second_loci": (1, MAX_LOCI),
    "odds_ratio": (0.001, 1000),
    "second_odds_ratio": (0.001, 1000),
    "heritability": (1e-9, 1),
    "second_heritability": (1e-9, 1),
    "prevalence": (_RARE, 1 - _RARE),
    "baseline": (0, 1 - _RARE),
    "second_share": (0.001, 0.999),
    "cases": (1, 5_000_000),
    "controls": (1, 5_000_000),
    "samples": (2, _MOST_SAMPLES),
    "variants": (1, 5_000_000),
    "chromosomes": (1, MAX_CHROMOSOMES),
    "missing": (0, 0.99),
    "population_share": (0, 0.99),
    "population_odds_ratio": (0.001, 1000),
    "population_shift": (-100, 100),
    "population_spread": (0.01, 100),
    "fst": (0, 0.9),
    "sibship_size": (2, 100),
    "family_share": (0, 1),
    "set_share": (0, 0.99),
    "censored": (0, 0.99),
    "censoring_ratio": (0.1, 10),
    "censoring_variants": (1, 10),
    "skew": (0.01, 3),
    "model_seed": (0, 2**63 - 1),
}


@dataclass(frozen=True)
class Design:
    model: str = option(
        "epistatic",
        "epistatic (random, with no lower-order effect), additive, dominant, recessive, recessive-dominant, xor, "
        "null, a file with a penetrance table, or its 3, 9, 27... values.",
        "NAME|TABLE",
    )
    loci: int | None = option(
        None, "Loci of the model; by default 2 for epistatic, recessive-dominant and xor, else 1."
    )
    allele_frequency: str = option("0.3", "Of the causal loci: one value, or one for each locus.", "P[,P...]")
    heritability: float | None = option(None, "Share of variance that the model explains; by default 0.05.")
    odds_ratio: float | None = option(None, "Of a named model's full risk to its baseline, in place of heritability.")
    prevalence: float | None = option(None, "Share of the population affected; by default 0.1 for epistatic.")
    baseline: float | None = option(None, "A named model's base penetrance, in place of prevalence; by default 0.05.")
    second_share: float | None = option(None, "Share of the samples drawn under a second model, at other loci.")
    second_model: str | None = option(None, "The second model; by default, of the first's kind.", "NAME|TABLE")
    second_loci: int | None = option(None, "Loci of the second model, if they differ.")
    second_heritability: float | None = option(None, "Heritability of the second model, if it differs.")
    second_odds_ratio: float | None = option(None, "Odds ratio of the second model, if it differs.")
    cases: int | None = option(None, "Cases; by default 500.")
    controls: int | None = option(None, "Controls; by default, as many as cases.")
    quantitative: bool = option(False, "Draw a quantitative trait whose means follow the model's table.")
    samples: int | None = option(None, "Samples with a quantitative trait or survival; by default 1000.")
    variants: int = option(20, "Variants, the causal ones included.")
    chromosomes: int = option(1, "Spread the variants evenly over this many chromosomes, in order.")
    noise_frequency: str = option("0.05,0.5", "Allele frequency of the other variants, or its range.", "P[,P]")
    missing: float = option(0.0, "Share of calls that are missing, at random.")
    population_share: float = option(0.0, "Share of a second population among controls, or else among all.")
    population_odds_ratio: float | None = option(None, "The second population's odds, or hazard, over the first's.")
    population_shift: float | None = option(None, "A trait's mean in the second population; 0 in the first.")
    population_spread: float | None = option(None, "A trait's standard deviation in the second; 1 in the first.")
    fst: float | None = option(None, "How far the populations' allele frequencies differ; by default 0.1.")
    sibship_size: int | None = option(None, "Draw families of this many full siblings.")
    family_share: float | None = option(None, "Polygenic share of siblings' trait or liability; by default 0.5.")
    set_sizes: str | None = option(
        None, "Draw matched sets of these cases:controls in turn, or for a trait of these sizes.", "A:B[,A:B...]"
    )
    set_share: float | None = option(None, "Share of a trait's variance that lies between sets; by default 0.5.")
    survival: bool = option(False, "Draw times to an event, whose hazards follow the odds of the model's table.")
    censored: float | None = option(None, "Share of the samples whose event is not seen; by default 0.3.")
    censoring_ratio: float | None = option(None, "Hazard ratio of censoring, per allele of some non-causal variants.")
    censoring_variants: int | None = option(None, "How many variants have --censoring-ratio; by default 2.")
    skew: float | None = option(None, "Replace a trait by exp(S * trait).", "S")
    null_phenotype: bool = option(False, "Add the column noise: the phenotype, shuffled within each population.")
    id_prefix: str = option("S", "The start of the samples' IDs.", "TEXT")
    model_seed: int = option(1, "Seed of a random table, and of the variants' places, alleles and frequencies.")

    def __post_init__(self) -> None:
        for name, (least, most) in _RANGES.items():
            value = getattr(self, name)
            if value is not None and not least <= value <= most:
                raise UsageError(f"{flag_of(name)} is {value}; the feasible range is {least:,} to {most:,}.")
        self._refuse_idle_options()
        if self.sample_count > _MOST_SAMPLES:
            raise UsageError(f"The sets hold {self.sample_count:,} samples; ask for up to {_MOST_SAMPLES:,}.")
        if (self.skew or 0) * (abs(self.population_shift or 0) + (self.population_spread or 1)) > _WIDEST_EXPONENT:
            raise UsageError(
                f"--skew times the second population's shift and spread is over {_WIDEST_EXPONENT}, which gives values "
                "too extreme to write; ask for less."
            )
        if self.sample_count * self.variants > MAX_CALLS:
            raise UsageError(
                f"{self.sample_count:,} samples by {self.variants:,} variants is more than {MAX_CALLS:,} calls; "
                "ask for fewer."
            )
        if len(self.noise_range) > 2:
            raise UsageError(f"--noise-frequency is {self.noise_frequency!r}; give one value, or two such as 0.05,0.5.")
        if self.chromosomes > self.variants:
            raise UsageError(
                f"--chromosomes is {self.chromosomes}, but --variants only {self.variants}; ask for fewer."
            )
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,29}", self.id_prefix):
            raise UsageError(
                f"--id-prefix is {self.id_prefix!r}; give up to 30 letters, digits, - or _, starting with a letter."
            )
        _ = self.causal_frequencies

    @property
    def case_count(self) -> int:
        return self.cases or 500

    @property
    def sample_count(self) -> int:
        if self.quantitative or self.survival:
            return self.samples or 1000
        if self.has_sets:
            return int(self.group_sizes.sum())
        return self.case_count + (self.controls or self.case_count)

    @property
    def has_sets(self) -> bool:
        return self.set_sizes is not None

    @property
    def group_sizes(self) -> NDArray[np.int64]:
        """Of the sibships or the sets, whose members are neighbours. Without either, everyone is alone."""
        if self.has_sets and self.quantitative:
            return trait_sets(str(self.set_sizes), self.sample_count)
        if self.has_sets:
            return np.asarray(case_control_sets(str(self.set_sizes), self.case_count).sum(1))
        return np.bincount(np.arange(self.sample_count) // (self.sibship_size or 1))

    @property
    def background_share(self) -> float:
        """Of the variance: what is polygenic in sibships, or lies between sets."""
        if not (self.sibship_size or self.has_sets):
            return 0.0
        share = self.family_share if self.sibship_size else self.set_share
        return 0.5 if share is None else share

    @property
    def has_ancestries(self) -> bool:
        return bool(self.population_share) or self.has_sets

    @property
    def divergence(self) -> float:
        """The Fst of the two ancestries."""
        return (0.1 if self.fst is None else self.fst) if self.has_ancestries else 0.0

    @property
    def censored_share(self) -> float:
        return 0.3 if self.censored is None else self.censored

    @property
    def censoring_count(self) -> int:
        return (self.censoring_variants or 2) if self.censoring_ratio else 0

    @property
    def files(self) -> list[Path]:
        """The tables that are read."""
        return [Path(model) for model in (self.model, self.second_model) if model and os.path.isfile(model)]

    @property
    def causal_frequencies(self) -> list[float]:
        return self._frequencies("allele_frequency")

    @property
    def noise_range(self) -> list[float]:
        return sorted(self._frequencies("noise_frequency"))

    def given(self) -> dict[str, object]:
        """Return the options that differ from their defaults."""
        defaults = {entry.name: entry.default for entry in fields(self)}
        return {name: value for name, value in vars(self).items() if value != defaults[name]}

    def _frequencies(self, name: str) -> list[float]:
        text = str(getattr(self, name))
        try:
            values = [float(word) for word in text.split(",")]
        except ValueError:
            values = []
        if not values or not all(0.001 <= value <= 0.999 for value in values):
            raise UsageError(f"{flag_of(name)} is {text!r}; give numbers from 0.001 to 0.999, separated by commas.")
        return values

    def _refuse_idle_options(self) -> None:
        if self.quantitative:
            self.refuse("to a quantitative trait", "cases", "controls", "population_odds_ratio", "survival")
        else:
            self.refuse("without --quantitative", "population_shift", "population_spread", "skew", "set_share")
        if self.survival:
            self.refuse("to survival", "cases", "controls", "set_sizes")
            self.refuse("to survival, whose times the variants affect", "null_phenotype")
        else:
            self.refuse("without --survival", "censored", "censoring_ratio")
        if not (self.quantitative or self.survival):
            self.refuse("without --quantitative or --survival", "samples")
        if not self.censored_share:
            self.refuse("if nobody is censored", "censoring_ratio")
        if self.censoring_ratio is None:
            self.refuse("without --censoring-ratio", "censoring_variants")
        if not self.sibship_size:
            self.refuse("without --sibship-size", "family_share")
        if self.has_sets:
            self.refuse("beside --set-sizes, which decides it", "controls")
            self.refuse("to matched sets, each of which has its own ancestry", "population_share", "sibship_size")
        else:
            self.refuse("without --set-sizes", "set_share")
        if not self.population_share:
            self.refuse("without --population-share", "population_odds_ratio", "population_shift", "population_spread")
        if not self.has_ancestries:
            self.refuse("without --population-share or --set-sizes", "fst")
        if self.second_share is None:
            second = "second_model", "second_loci", "second_heritability", "second_odds_ratio"
            self.refuse("without --second-share", *second)
        for one, other in (
            ("heritability", "odds_ratio"),
            ("second_heritability", "second_odds_ratio"),
            ("prevalence", "baseline"),
        ):
            if getattr(self, one) is not None:
                self.refuse(f"beside {flag_of(one)}, which decides it", other)

    def refuse(self, where: str, *names: str) -> None:
        for name in names:
            if name in self.given():
                raise UsageError(f"{flag_of(name)} does not apply {where}; leave it out.")
