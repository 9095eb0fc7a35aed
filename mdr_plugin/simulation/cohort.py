"""Draws cohorts: their variants, their people, and every call."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.dataset import MISSING, Account, Covariate, Dataset, Factor, Phenotype, Tally, pack
from mdr_plugin.simulation.design import Design
from mdr_plugin.simulation.follow_up import followed
from mdr_plugin.simulation.genotypes import draw_calls
from mdr_plugin.simulation.models import causes_of
from mdr_plugin.simulation.penetrance import Floats
from mdr_plugin.simulation.people import people_of

POPULATION, FAMILY, SET, TIME, NOISE = "population", "family", "set", "time", "noise"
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
    censoring_loci: list[int] = field(default_factory=list)
    """The indices of the factors that change the hazard of censoring."""

    def adjusted(self, covariate: bool = False, strata: bool = False, matched: bool = False) -> Dataset:
        """Return the dataset as `--covar-name population`, `--strata population` and `--matched set` would read it."""
        return replace(
            self.dataset,
            covariates=[self._categories(POPULATION, _POPULATIONS)] if covariate else (),
            strata=self._categories(POPULATION, _POPULATIONS) if strata else None,
            sets=self._categories(SET) if matched else None,
        )

    def _categories(self, name: str, levels: tuple[str, ...] = ()) -> Covariate:
        cells = list(map(str, self.dataset.columns[name]))
        codes = {level: code for code, level in enumerate(levels or dict.fromkeys(cells))}
        return Covariate(name, np.array([codes[cell] for cell in cells], float), tuple(codes))


class Simulator:
    """Holds a design's penetrance tables, and draws any number of cohorts from them."""

    def __init__(self, design: Design) -> None:
        self.design = design
        self.causes = causes_of(design)
        self._people = people_of(design, self.causes)
        self._groups = _group_column(design)
        self._sample_ids = [f"{design.id_prefix}{number}" for number in range(1, design.sample_count + 1)]
        self._factors = _factors_of(design)

    def draw(self, seed: int | Sequence[int], new_variants: bool = False) -> Simulated:
        """Draw samples; with `new_variants`, also the causal loci's places and the other variants' frequencies."""
        # The null phenotype has its own stream, so that asking for it changes nothing else.
        design, (random, for_noise) = self.design, np.random.default_rng(seed).spawn(2)
        loci, censoring, frequencies = self._variants(
            random if new_variants else np.random.default_rng([design.model_seed, 2])
        )
        people = self._people.draw(random)
        known: dict[int, NDArray[np.integer]] = {
            locus: calls
            for cause, its_loci, cells in zip(self.causes, loci, people.cells, strict=True)
            for locus, calls in zip(its_loci, np.unravel_index(cells, cause.penetrance.table.shape), strict=True)
        }
        values, times, columns = people.values, None, {}
        if design.survival:
            calls = draw_calls(frequencies[censoring], people.ancestry, design.sibship_size, random)
            known.update(zip(censoring, calls, strict=True))
            values, days = followed(design, values, calls.sum(0, np.int64), random)
            times, columns[TIME] = Covariate(TIME, days), [f"{day:.0f}" for day in days.tolist()]
        if design.null_phenotype:
            noise = _shuffled_within(people.ancestry, values, for_noise)
            columns[NOISE] = phenotype_texts(noise, design.quantitative)
        if design.population_share:
            columns[POPULATION] = np.take(_POPULATIONS, people.ancestry == 1).tolist()
        samples, variants = design.sample_count, design.variants
        dataset = Dataset(
            self._sample_ids,
            self._factors,
            _packed_calls(design, frequencies, people.ancestry, known, random),
            Account(Tally(samples, {}, samples), Tally(variants, {}, variants)),
            Phenotype("trait", values, True) if design.quantitative else Phenotype("status", values, case="1"),
            family_ids=self._groups.get(FAMILY),
            columns=columns | self._groups,
            times=times,
        )
        return Simulated(dataset, loci, frequencies, censoring)

    def _variants(self, random: np.random.Generator) -> tuple[list[list[int]], list[int], Floats]:
        design = self.design
        ancestral = random.uniform(design.noise_range[0], design.noise_range[-1], (design.variants, 1))
        frequencies = ancestral.repeat(2, axis=1)
        # Ties go to the first factor, so causal loci in fixed places would bias a study.
        places = map(int, random.permutation(design.variants))
        loci = [[next(places) for _ in cause.penetrance.frequencies] for cause in self.causes]
        censoring = [next(places) for _ in range(design.censoring_count)]
        if fst := design.divergence:
            # The Balding-Nichols model.
            frequencies = random.beta(frequencies * (1 / fst - 1), (1 - frequencies) * (1 / fst - 1))
        for cause, its_loci in zip(self.causes, loci, strict=True):
            frequencies[its_loci] = np.array(cause.penetrance.frequencies)[:, None]
        return loci, censoring, frequencies


def phenotype_texts(values: Floats, quantitative: bool, control: int = 0) -> list[str]:
    return [f"{value:.6f}" if quantitative else str(control + int(value)) for value in values]


def _shuffled_within(ancestry: Floats, values: Floats, random: np.random.Generator) -> Floats:
    """Each population, or matched set, keeps its values. So they go with ancestry, and beyond it with no variant."""
    shuffled = np.empty_like(values)
    shuffled[np.argsort(ancestry, kind="stable")] = values[np.lexsort((random.random(len(values)), ancestry))]
    return shuffled


def _factors_of(design: Design) -> list[Factor]:
    pairs = np.random.default_rng([design.model_seed, 1]).integers(len(_ALLELES), size=design.variants)
    factors = list[Factor]()
    for chromosome, its_pairs in enumerate(np.array_split(pairs, design.chromosomes), 1):
        for place, pair in enumerate(its_pairs.tolist(), 1):
            factors.append(_variant(len(factors) + 1, str(chromosome), 100 * place, *_ALLELES[pair]))
    return factors


def _variant(number: int, chromosome: str, position: int, other: str, counted: str) -> Factor:
    levels = (other * 2, "".join(sorted(other + counted)), counted * 2)
    return Factor(f"snp{number}", levels, chromosome=chromosome, position=position, alleles=(other, counted))


def _group_column(design: Design) -> dict[str, list[str]]:
    if not (design.sibship_size or design.has_sets):
        return {}
    name, stem = (FAMILY, "F") if design.sibship_size else (SET, "set")
    sizes = design.group_sizes.tolist()
    return {name: [f"{stem}{number}" for number, size in enumerate(sizes, 1) for _ in range(size)]}


def _packed_calls(
    design: Design,
    frequencies: Floats,
    ancestry: Floats,
    known: dict[int, NDArray[np.integer]],
    random: np.random.Generator,
) -> NDArray[np.uint8]:
    packed = np.empty((len(frequencies), -(-len(ancestry) // 4)), np.uint8)
    step = max(1, BLOCK_CALLS // len(ancestry))
    for start in range(0, len(frequencies), step):
        calls = draw_calls(frequencies[start : start + step], ancestry, design.sibship_size, random)
        for locus, its_calls in known.items():
            if start <= locus < start + step:
                calls[locus - start] = its_calls
        if design.missing:
            calls[random.random(calls.shape, np.float32) < design.missing] = MISSING
        packed[start : start + step] = pack(calls)
    return packed
