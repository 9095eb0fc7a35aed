"""Draws cohorts. Genotypes are drawn given status, so a rare disease costs no more than a common one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.dataset import MISSING, Account, Covariate, Dataset, Factor, Phenotype, Tally, pack
from mdr_plugin.simulation.design import Design
from mdr_plugin.simulation.models import Cause, causes_of
from mdr_plugin.simulation.penetrance import Floats, Penetrance

POPULATION = "population"
BLOCK_CALLS = 1 << 22
_POPULATIONS = ("north", "south")
# No pair is its own complement, so the strand is never in doubt.
_ALLELES = (("A", "G"), ("G", "A"), ("C", "T"), ("T", "C"), ("A", "C"), ("C", "A"), ("G", "T"), ("T", "G"))


@dataclass(frozen=True)
class Simulated:
    dataset: Dataset
    loci: list[list[int]]
    """For each model, the indices of its factors, in the order of its table's axes."""
    frequencies: Floats
    """Of the counted allele: variants by the two populations."""

    def adjusted(self, covariate: bool = False, strata: bool = False) -> Dataset:
        """Return the dataset as `--covar-name population` and `--strata population` would read it."""
        second = np.array(self.dataset.columns[POPULATION]) == _POPULATIONS[1]
        column = Covariate(POPULATION, second.astype(float), _POPULATIONS)
        return replace(self.dataset, covariates=[column] if covariate else (), strata=column if strata else None)


class Simulator:
    """Holds a design's penetrance tables, and draws any number of cohorts from them."""

    def __init__(self, design: Design) -> None:
        self.design = design
        self.causes = causes_of(design)
        self._sample_ids = [f"S{number}" for number in range(1, design.sample_count + 1)]
        alleles = np.random.default_rng([design.model_seed, 1]).integers(len(_ALLELES), size=design.variants)
        self._factors = [_variant(number, *_ALLELES[pair]) for number, pair in enumerate(alleles.tolist(), 1)]

    def draw(self, seed: int | Sequence[int], new_variants: bool = False) -> Simulated:
        """Draw samples; with `new_variants`, also the causal loci's places and the other variants' frequencies."""
        design, random = self.design, np.random.default_rng(seed).spawn(1)[0]
        loci, frequencies = self._variants(random if new_variants else np.random.default_rng([design.model_seed, 2]))
        draw_people = self._trait if design.quantitative else self._status
        phenotype, second, genotypes = draw_people(random)
        causal = {
            locus: calls
            for cause, its_loci, cells in zip(self.causes, loci, genotypes, strict=True)
            for locus, calls in zip(its_loci, np.unravel_index(cells, cause.penetrance.table.shape), strict=True)
        }
        samples, variants = design.sample_count, design.variants
        dataset = Dataset(
            self._sample_ids,
            self._factors,
            _packed_calls(frequencies, second, causal, design.missing, random),
            Account(Tally(samples, {}, samples), Tally(variants, {}, variants)),
            phenotype,
            columns={POPULATION: np.take(_POPULATIONS, second).tolist()} if design.population_share else {},
        )
        return Simulated(dataset, loci, frequencies)

    def _variants(self, random: np.random.Generator) -> tuple[list[list[int]], Floats]:
        design = self.design
        ancestral = random.uniform(design.noise_range[0], design.noise_range[-1], (design.variants, 1))
        frequencies = ancestral.repeat(2, axis=1)
        # Ties go to the first factor, so causal loci in fixed places would bias a study.
        places = iter(random.permutation(design.variants)[: sum(c.penetrance.table.ndim for c in self.causes)].tolist())
        loci = [[next(places) for _ in cause.penetrance.frequencies] for cause in self.causes]
        fst = 0.1 if design.fst is None else design.fst
        if design.population_share and fst:
            # The Balding-Nichols model.
            frequencies = random.beta(frequencies * (1 / fst - 1), (1 - frequencies) * (1 / fst - 1))
        for cause, its_loci in zip(self.causes, loci, strict=True):
            frequencies[its_loci] = np.array(cause.penetrance.frequencies)[:, None]
        return loci, frequencies

    def _status(self, random: np.random.Generator) -> tuple[Phenotype, NDArray[np.bool_], list[NDArray[np.int64]]]:
        design = self.design
        case = random.permutation(design.sample_count) < design.case_count
        odds = design.population_share / (1 - design.population_share) * (design.population_odds_ratio or 1)
        second = random.random(len(case)) < np.where(case, odds / (1 + odds), design.population_share)
        genotypes = []
        for cause, under in zip(self.causes, _members(self.causes, len(case), random), strict=True):
            cells = _cells(cause.penetrance.genotype_shares, len(case), random)
            for status in (True, False):
                chosen = under & (case == status)
                cells[chosen] = _cells(cause.penetrance.shares_among(status), int(chosen.sum()), random)
            genotypes.append(cells)
        return Phenotype("status", case.astype(float), case="1"), second, genotypes

    def _trait(self, random: np.random.Generator) -> tuple[Phenotype, NDArray[np.bool_], list[NDArray[np.int64]]]:
        design, samples = self.design, self.design.sample_count
        second = random.random(samples) < design.population_share
        trait = random.normal(size=samples)
        genotypes = [_cells(cause.penetrance.genotype_shares, samples, random) for cause in self.causes]
        for cause, cells, under in zip(self.causes, genotypes, _members(self.causes, samples, random), strict=True):
            noise = np.sqrt(max(1 - cause.penetrance.heritability, 0))
            trait[under] = trait_means(cause.penetrance).ravel()[cells[under]] + noise * trait[under]
        trait[second] = (design.population_shift or 0) + (design.population_spread or 1) * trait[second]
        return Phenotype("trait", trait.round(6), quantitative=True), second, genotypes


def trait_means(penetrance: Penetrance) -> Floats:
    """Return the table, rescaled to explain its heritability in a trait of mean 0 and variance 1."""
    prevalence = penetrance.prevalence
    return (penetrance.table - prevalence) / np.sqrt(prevalence * (1 - prevalence))


def _variant(number: int, other: str, counted: str) -> Factor:
    levels = (other * 2, "".join(sorted(other + counted)), counted * 2)
    return Factor(f"snp{number}", levels, chromosome="1", position=100 * number, alleles=(other, counted))


def _members(causes: Sequence[Cause], samples: int, random: np.random.Generator) -> list[NDArray[np.bool_]]:
    if not causes:
        return []
    chosen = _cells(np.array([cause.share for cause in causes]), samples, random)
    return [chosen == index for index in range(len(causes))]


def _cells(shares: Floats, samples: int, random: np.random.Generator) -> NDArray[np.int64]:
    return random.choice(shares.size, samples, p=shares.ravel())


def _packed_calls(
    frequencies: Floats,
    second: NDArray[np.bool_],
    causal: dict[int, NDArray[np.int64]],
    missing: float,
    random: np.random.Generator,
) -> NDArray[np.uint8]:
    packed = np.empty((len(frequencies), -(-len(second) // 4)), np.uint8)
    step = max(1, BLOCK_CALLS // len(second))
    for start in range(0, len(frequencies), step):
        block = frequencies[start : start + step].astype(np.float32)
        frequency = np.where(second, block[:, 1:], block[:, :1]) if second.any() else block[:, :1]
        chance = random.random((len(block), len(second)), np.float32)
        calls = (chance < frequency * (2 - frequency)).view(np.uint8) + (chance < frequency**2)
        for locus, its_calls in causal.items():
            if start <= locus < start + step:
                calls[locus - start] = its_calls
        if missing:
            calls[random.random(calls.shape, np.float32) < missing] = MISSING
        packed[start : start + step] = pack(calls)
    return packed
