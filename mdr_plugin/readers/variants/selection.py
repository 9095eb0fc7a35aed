"""Chooses variants by name and place, before their calls are decoded."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

from numpy.typing import ArrayLike

from mdr_plugin.core.background import MOST_VARIANTS
from mdr_plugin.core.dataset import Factor
from mdr_plugin.core.errors import InputError
from mdr_plugin.plugins.reader import Dosages, Region, Request, Variant
from mdr_plugin.readers.journal import Journal
from mdr_plugin.readers.options import ReadOptions
from mdr_plugin.readers.pulse import have_read
from mdr_plugin.readers.samples.sex import Sex
from mdr_plugin.readers.tables.columns import clean, listing
from mdr_plugin.readers.variants.draw import Draw
from mdr_plugin.readers.variants.regions import (
    HUMAN_AUTOSOMES,
    chromosome_name,
    holder_of,
    merge_regions,
    number_of,
    parse_regions,
    read_regions,
    reveals_sex,
    rows_of,
)

OUTSIDE_REGIONS = "outside the regions"
ON_SEX_CHROMOSOMES = "on X, Y or MT"
NOT_EXTRACTED = "not in --extract"
EXCLUDED = "in --exclude"
NOT_IN_MODEL = "not in the model"


def words_in(text: str) -> list[str]:
    return [clean(word) for word in re.split(r"[\s,;]+", text)]


class VariantList:
    """The IDs in a file, one or several to a line, in any letter case."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.ids: set[str] = set()
        self.found: set[str] = set()
        for _, row in rows_of(path):
            cells = [clean(cell).casefold() for cell in row]
            # The whole line may be one name, of a table's column.
            self.ids.update(cells, words_in(" ".join(cells)), [" ".join(cells)])
        self.ids -= {"", "."}

    def has(self, names: Sequence[str]) -> bool:
        listed = self.ids.intersection(names)
        self.found |= listed
        return bool(listed)


class Selection(Request):
    """Counts each variant that is left out under the first reason that applies."""

    def __init__(
        self, options: ReadOptions, reserved: Sequence[str], only: Sequence[Factor] | None, journal: Journal
    ) -> None:
        self.reserved = frozenset(reserved)
        self.missing_codes = options.missing_code
        self.bars_sex_chromosomes = not options.keep_sex_chromosomes and only is None
        self._journal, self._hard_call_threshold = journal, options.furthest_dosage
        self._typed = list(parse_regions(options.region))
        self._spans = list(self._typed)
        if options.regions_file:
            self._spans += read_regions(journal.reads("regions", options.regions_file))
        self._extract = VariantList(journal.reads("extract", options.extract)) if options.extract else None
        self._exclude = VariantList(journal.reads("exclude", options.exclude)) if options.exclude else None
        self._only = None if only is None else _marks(only)
        self._filters = any(
            rule is not None for rule in (self._spans or None, self._extract, self._exclude, self._only)
        )
        self._earlier_notes = len(journal.notes)
        self.start(options.autosomes)

    def start(self, autosomes: int | None) -> None:
        """Forget the variants that were seen. Without `autosomes`, the species is taken to be ours until shown not."""
        self._is_assumed = autosomes is None
        self._autosomes = autosomes or HUMAN_AUTOSOMES
        self.chromosome = cache(partial(chromosome_name, autosomes=self._autosomes))
        self.left_out: Counter[str] = Counter()
        self.doubtful: set[str | None] = set()
        """The numbers that would be left out as X, Y or MT. Their calls are wanted, as they may show otherwise."""
        self._regions = merge_regions(self._spans, self._autosomes) if self._spans else None
        self._occupied: set[tuple[str, Region]] = set()
        self._is_barred: dict[str | None, bool] = {None: False}
        self._source, self._in_file, self._taken = "", set[str | None](), 0
        self.draw: Draw | None = None
        del self._journal.notes[self._earlier_notes :]

    def start_draw(self, files: int, samples: int, sex: Sex | None, sought: Sequence[Factor] = ()) -> None:
        """Keep a background, if variants can be left out that the user has nothing against."""
        if self._spans or self._extract or self._only is not None:
            self.draw = Draw(self.chromosome, self._name, samples, sex, sought)
            self.background = -(-MOST_VARIANTS // files)

    def start_file(self, source: str) -> None:
        self._source, self._in_file = source, set()

    def took(self, count: int) -> None:
        self._taken += count
        have_read(self._source, self._taken + self.left_out.total(), "variants")

    @property
    def numbers_are_autosomes(self) -> bool:
        """Does this file have both a 23 and an X, or the like? Beside chrX, a 23 is a sign of two sources joined."""
        names = [name for name in self._in_file if name]
        if not self._is_assumed or len({name.lower().startswith("chr") for name in names if len(name) < 6}) > 1:
            return False
        lettered = {self.chromosome(name) for name in names if number_of(name) is None}
        return any(reveals_sex(own) and own in lettered for own in map(self.chromosome, filter(number_of, names)))

    def wants(self, variant: Variant) -> bool:
        self._in_file.add(variant.chromosome)
        reason = self._filter(variant) if self._filters else None
        if reason is None:
            barred = self._is_barred.get(variant.chromosome)
            if not (self._meet(variant.chromosome or "") if barred is None else barred):
                return True
        self.left_out[reason := reason or ON_SEX_CHROMOSOMES] += 1
        if not self.left_out[reason] % 1000:
            self.took(0)
        return False

    def draws(self, variant: Variant) -> bool:
        if self.draw is None or not self.draw.could_take(variant):
            return False
        is_excluded = self._exclude and not self._exclude.ids.isdisjoint(self._names(variant))
        return not is_excluded and self._filter(variant) is not None

    def offer(self, variant: Variant, calls: ArrayLike | Dosages) -> None:
        if self.draw:
            self.draw.offer(variant, calls, self._hard_call_threshold)

    def regions(self, chromosome: str) -> Sequence[Region] | None:
        return None if self._regions is None else self._regions.get(self.chromosome(chromosome), ())

    def leave_out(self, reason: str, count: int = 1) -> None:
        if count:
            self.left_out[reason] += count

    def note(self, text: str) -> None:
        self._journal.notes.append(text)

    def name_by_place(self, variant: Variant) -> str | None:
        if variant.chromosome is None or variant.position is None:
            return None
        return ":".join([self.chromosome(variant.chromosome), str(variant.position), *(variant.alleles or ())])

    def _name(self, variant: Variant) -> str:
        return variant.id if variant.id not in (".", "") else self.name_by_place(variant) or "variant"

    def _meet(self, chromosome: str) -> bool:
        """Say whether a chromosome is left out, and remember it."""
        barred = self.bars_sex_chromosomes and reveals_sex(self.chromosome(chromosome))
        if barred and self._is_assumed and number_of(chromosome):
            self.doubtful.add(chromosome)
        self._is_barred[chromosome] = barred and chromosome not in self.doubtful
        return self._is_barred[chromosome]

    def _filter(self, variant: Variant) -> str | None:
        if self._regions is not None and not self._in_regions(variant):
            return OUTSIDE_REGIONS
        names = self._names(variant)
        if self._extract and not self._extract.has(names):
            return NOT_EXTRACTED
        if self._exclude and self._exclude.has(names):
            return EXCLUDED
        if self._only is not None and self._only.isdisjoint(names):
            place = (self.chromosome(variant.chromosome or ""), variant.position)
            return None if place in self._only else NOT_IN_MODEL
        return None

    def _names(self, variant: Variant) -> list[str]:
        """A variant answers to each of its IDs, and to the name that its place and alleles give it."""
        own = variant.id.casefold()
        names = [own, *own.split(";")] if ";" in own else [own]
        if place := self.name_by_place(variant):
            names += [place.casefold(), "chr" + place.casefold()]
        return names

    def _in_regions(self, variant: Variant) -> bool:
        if variant.chromosome is None or variant.position is None:
            raise InputError("Regions are given, but these genotypes have no positions; choose by ID with --extract.")
        holder = self._holder(variant.chromosome, variant.position)
        if holder:
            self._occupied.add(holder)
        return holder is not None

    def _holder(self, chromosome: str, position: int) -> tuple[str, Region] | None:
        region = holder_of(position, self.regions(chromosome) or ())
        return (self.chromosome(chromosome), region) if region else None

    def report(self) -> None:
        """Say what the user may not have meant, once every variant has been seen."""
        for listed in (self._extract, self._exclude):
            if listed:
                text = f"IDs in {listed.path.name} that match a variant: {len(listed.found):,}."
                (self._journal.notes if listed.found else self._journal.warnings).append(text)
        self._report_regions()
        if count := self.left_out.get(ON_SEX_CHROMOSOMES):
            self.note(f"X, Y and MT reveal sex, so {count:,} variants were left out; see --keep-sex-chromosomes.")

    def _report_regions(self) -> None:
        for chromosome, region in self._typed:
            if self._holder(chromosome, region.start) not in self._occupied:
                place = f"{chromosome}:{region.start}-{region.end}" if region.start else chromosome
                raise InputError(f"The region {place} holds no variant. Check its chromosome and the genome build.")
        total = sum(map(len, (self._regions or {}).values()))
        if empty := total - len(self._occupied):
            self._journal.warnings.append(f"Regions that hold no variant: {empty:,} of {total:,}.")

    def refuse_other_species(self) -> None:
        numbered = {name: number for name in self._is_barred if name and (number := number_of(name))}
        beyond = [name for name, number in numbered.items() if number > self._autosomes + 4]
        if beyond and (barred := [name for name in numbered if self._is_barred[name] or name in self.doubtful]):
            raise InputError(
                f"There is a chromosome {beyond[0]}, so {listing(barred)} may not be X, Y or MT as in humans. "
                "Give the species' number of autosomes with --autosomes."
            )


def _marks(factors: Sequence[Factor]) -> set[object]:
    """Return the names and places by which a model's variants are known."""
    variants = [factor for factor in factors if factor.kind == "variant"]
    names = {name for factor in variants for name in (factor.name.casefold(), *factor.name.casefold().split(";"))}
    return {*names, *((factor.chromosome, factor.position) for factor in variants if factor.position)}
