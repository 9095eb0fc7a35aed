"""Filters, orients, names and packs the calls that readers give."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.background import genotype_counts
from mdr_plugin.core.dataset import Factor, Imputation, pack
from mdr_plugin.core.errors import InputError
from mdr_plugin.plugins.reader import Block, Dosages, Variant
from mdr_plugin.readers.checks import checked_calls, checked_dosages
from mdr_plugin.readers.options import ReadOptions
from mdr_plugin.readers.samples.covariates import Exposure
from mdr_plugin.readers.samples.sex import Sex, sex_linked_rows
from mdr_plugin.readers.tables.columns import Rows
from mdr_plugin.readers.tables.spellings import Calls
from mdr_plugin.readers.variants.hard_calls import Doubts, imputation_of, rounded
from mdr_plugin.readers.variants.orientation import as_factor, orient
from mdr_plugin.readers.variants.regions import may_be_x
from mdr_plugin.readers.variants.selection import ON_SEX_CHROMOSOMES, Selection
from mdr_plugin.readers.variants.species import Heterozygosity


class Collector:
    """Holds a quarter of a byte for each call that is kept, and nothing of the others."""

    def __init__(
        self, selection: Selection, options: ReadOptions, samples: int, sex: Sex | None, keep_uniform: bool
    ) -> None:
        self._selection, self._options, self._samples, self._keep_uniform = selection, options, samples, keep_uniform
        self.variants: list[Variant] = []
        self._swapped: list[bool] = []
        self._packed = bytearray()
        self._called, self._doubts = 0, np.zeros(4, np.int64)
        self._sex = sex if sex and sex.is_mixed and selection.bars_sex_chromosomes else None
        self._may_be_x = cache(lambda name: may_be_x(name and selection.chromosome(name)))
        self.heterozygosity = Heterozygosity(sex, samples)

    def add(self, block: Block, columns: Rows, width: int, reader: str) -> None:
        """Take the samples at `columns` from a block that is `width` samples wide."""
        variants, given = block[0], block[1]
        if isinstance(given, Dosages):
            given = checked_dosages(variants, given, width, reader)
        else:
            given = checked_calls(block, width, reader)
        wanted = list(map(self._selection.wants, variants))
        if not all(wanted):
            for row, variant in enumerate(variants):
                if not wanted[row] and self._selection.draws(variant):
                    self._selection.offer(variant, given[row])
            variants, given = list(compress(variants, wanted)), given[wanted]
        calls, doubts = self._calls(given, columns if len(columns) != width or (np.diff(columns) != 1).any() else None)
        if (barred := self._reveal_sex(variants, calls)).any():
            self._selection.leave_out(ON_SEX_CHROMOSOMES, int(barred.sum()))
            variants, calls, doubts = list(compress(variants, ~barred)), calls[~barred], doubts[~barred]
        packed = pack(calls)
        counts = genotype_counts(packed, self._samples)
        swap = orient(variants, calls, packed, counts)
        passed = self._passes(counts)
        self._packed += packed[passed].tobytes()
        self.variants += compress(variants, passed.tolist())
        self._swapped += swap[passed].tolist()
        self._called += int(counts.sum(axis=0) @ passed)
        self._doubts += passed @ doubts
        self._selection.took(int(passed.sum()))

    def _calls(self, given: Calls | Dosages, columns: Rows | None) -> tuple[Calls, Doubts]:
        if not isinstance(given, Dosages):
            return given if columns is None else given.take(columns, axis=1), np.zeros((len(given), 4), np.int64)
        # Indexing both axes keeps each variant's values together in memory.
        chosen = given if columns is None else given[np.arange(len(given.values))[:, None], columns]
        made = rounded(chosen, self._options.furthest_dosage)
        return made.calls, made.doubts()

    def imputation(self) -> Imputation | None:
        return imputation_of(self._doubts, self._called, self._options.furthest_dosage)

    def _reveal_sex(self, variants: Sequence[Variant], calls: Calls) -> NDArray[np.bool_]:
        """Find the variants on X, Y or MT that their chromosome's name alone has not ruled out."""
        barred = np.zeros(len(variants), bool)
        if doubtful := self._selection.doubtful:
            barred[:] = [variant.chromosome in doubtful for variant in variants]
        self.heterozygosity.add(variants, calls, barred)
        if self._sex and any(unsure := [self._may_be_x(variant.chromosome) for variant in variants]):
            barred[unsure] = sex_linked_rows(pack(calls[unsure]), self._sex)
        return barred

    def _passes(self, counts: NDArray[np.int64]) -> NDArray[np.bool_]:
        called, copies = counts.sum(axis=0), counts[1] + 2 * counts[2]
        failures = {}
        if self._options.geno is not None:
            failures["more missing calls than --geno"] = (self._samples - called) / self._samples > self._options.geno
        if self._options.maf is not None:
            frequency = np.minimum(copies, 2 * called - copies) / np.maximum(2 * called, 1)
            failures["rarer than --maf"] = frequency < self._options.maf
        if not self._keep_uniform:
            failures["no calls"] = called == 0
            failures["one genotype"] = counts.max(axis=0) == called
        passed = np.ones(len(called), bool)
        for reason, failed in failures.items():
            self._selection.leave_out(reason, int(np.count_nonzero(failed & passed)))
            passed &= ~failed
        return passed

    def packed(self) -> Calls:
        return np.frombuffer(self._packed, np.uint8).reshape(len(self.variants), -(-self._samples // 4))

    def factors(self) -> list[Factor]:
        chromosome, factors = self._selection.chromosome, []
        for name, variant, swapped in zip(self._names(), self.variants, self._swapped, strict=True):
            factors.append(as_factor(name, variant, variant.chromosome and chromosome(variant.chromosome), swapped))
        return factors

    def _names(self) -> list[str]:
        """Name the variants whose ID is absent or repeated by their place and alleles."""
        names = [variant.id for variant in self.variants]
        used = set(names)
        if len(used) == len(names) and used.isdisjoint((".", "")):
            return names
        counts = Counter(names)
        used = {name for name in used if counts[name] == 1} - {".", ""}
        repeats: Counter[str] = Counter()
        renamed = [index for index, name in enumerate(names) if name not in used]
        for index in renamed:
            name = stem = self._selection.name_by_place(self.variants[index]) or names[index].strip(".") or "variant"
            while name in used:
                repeats[stem] += 1
                name = f"{stem}_{repeats[stem] + 1}"
            used.add(name)
            names[index] = name
        self._selection.note(f"{len(renamed):,} variants with no ID or a repeated one were given unique names.")
        return names


def with_exposures(
    factors: list[Factor], packed: Calls, exposures: Sequence[Exposure], columns: Sequence[str]
) -> tuple[list[Factor], Calls, dict[int, Calls]]:
    """Put exposures among the variants if they are `columns` of one table, and otherwise after them."""
    if not exposures:
        return factors, packed, {}
    if clash := {factor.name for factor in factors} & {exposure.factor.name for exposure in exposures}:
        raise InputError(f"--factor {min(clash)} has the name of a variant; rename the column.")
    position = {name: at for at, name in enumerate(columns)}
    every = factors + [exposure.factor for exposure in exposures]
    order = list(range(len(every)))
    if all(factor.name in position for factor in factors):
        order.sort(key=lambda index: position.get(every[index].name, len(position)))
    placed = {at: exposures[index - len(factors)].calls for at, index in enumerate(order) if index >= len(factors)}
    whole = np.insert(packed, [at - earlier for earlier, at in enumerate(placed)], 0, axis=0)
    return [every[index] for index in order], whole, placed
