"""The way from genotype files to a dataset."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mdr_plugin.core.dataset import Account, Dataset, Factor, Origin, Tally
from mdr_plugin.core.errors import InputError, MdrError, PluginError, UsageError
from mdr_plugin.plugins.reader import Reader, Samples
from mdr_plugin.readers.checks import check_samples
from mdr_plugin.readers.formats.bgen import BgenReader, without_companions
from mdr_plugin.readers.formats.genotype_table import TableReader
from mdr_plugin.readers.formats.pack_file import is_pack, read_pack
from mdr_plugin.readers.formats.vcf import MULTIALLELIC, NO_GENOTYPES
from mdr_plugin.readers.journal import Journal, log
from mdr_plugin.readers.options import ReadOptions
from mdr_plugin.readers.samples.ids import Ids, examples, join, unused_rows
from mdr_plugin.readers.samples.own_columns import with_columns_of
from mdr_plugin.readers.samples.people import People, gather_people
from mdr_plugin.readers.samples.roles import Fitted
from mdr_plugin.readers.samples.sample_tables import find_column
from mdr_plugin.readers.tables.columns import Rows, listing
from mdr_plugin.readers.variants.collect import Collector, with_exposures
from mdr_plugin.readers.variants.hard_calls import report_imputation
from mdr_plugin.readers.variants.regions import reveals_sex
from mdr_plugin.readers.variants.selection import ON_SEX_CHROMOSOMES, OUTSIDE_REGIONS, Selection

_MORE_THAN_ANY = 1000
_ON_RELATIVES = "--kinship looks for relatives in the genotypes, and cannot where there are too few variants."
_ADVICE = {
    MULTIALLELIC: "Split them first: bcftools norm -m-any.",
    NO_GENOTYPES: "Give a file whose FORMAT has GT, DS or GP.",
    OUTSIDE_REGIONS: "Check the regions' chromosomes and genome build.",
    ON_SEX_CHROMOSOMES: "Give --keep-sex-chromosomes to analyse those.",
}


class GenotypeFile(NamedTuple):
    path: Path
    reader: Reader


def read_dataset(
    paths: Sequence[Path],
    options: ReadOptions,
    readers: Sequence[Reader],
    need_phenotype: bool = True,
    fitted: Fitted | None = None,
    background: bool = True,
    samples_only: bool = False,
) -> Dataset:
    """Read one cohort from one or more genotype files.

    Without `need_phenotype` no sample is left out for a missing value, which is NaN. With `fitted`, just the variants
    that have the name or place of one of its factors are read, even if they are on X or have one genotype.
    With `background`, some of the variants that are not selected are kept apart, to tell relatives by.
    With `samples_only`, every file and column is joined as usual, but no variant is read.
    """
    paths = [Path(path) for path in paths]
    if not paths:
        raise UsageError("No genotype file is given.")
    if any(map(is_pack, paths)):
        if len(paths) > 1:
            raise UsageError("A .mdrpack is a whole cohort; give it alone, or pack the original files together.")
        dataset = read_pack(paths[0], [replace(options, factor=()) if fitted else options, *readers])
        pointed = options.pheno or options.pheno_name
        if (
            fitted
            and dataset.phenotype
            and not pointed
            and not fitted.is_its_phenotype(dataset.phenotype.name, dataset.account)
        ):
            log.info("%s", fitted.doubt(dataset.phenotype.name, str(paths[0])))
            return replace(dataset, phenotype=None)
        return dataset
    journal = Journal()
    paths, sample = without_companions(paths, options.sample)
    options = replace(options, sample=sample)
    files = _genotype_files(paths, options, readers, journal)
    return assemble(files, options, journal, need_phenotype, fitted, background, samples_only)


def read_ids(path: Path, options: ReadOptions, readers: Sequence[Reader]) -> Ids:
    return _samples(_genotype_file(path, options, readers), options)[1]


def _genotype_file(path: Path, options: ReadOptions, readers: Sequence[Reader]) -> GenotypeFile:
    reader = _reader_for(path, options.format, readers)
    return GenotypeFile(path, BgenReader(options.sample) if isinstance(reader, BgenReader) else reader)


def _genotype_files(
    paths: list[Path], options: ReadOptions, readers: Sequence[Reader], journal: Journal
) -> list[GenotypeFile]:
    """Pair each path with its reader. A pattern such as `cohort.*` names a fileset thrice, and indexes too."""
    found: dict[Path, GenotypeFile] = {}
    for path in [path for path in paths if path.suffix not in (".tbi", ".csi")] or paths:
        named = _genotype_file(path, options, readers)
        files = named.reader.files(path)
        if files[0].resolve() not in found:
            found[files[0].resolve()] = named
            for file in [files[0], *(file for file in files[1:] if file != options.sample)]:
                if not journal.reads("genotypes", file).is_file():
                    raise InputError(f"{file} is a folder or a pipe; give the genotypes as a regular file.")
    if options.sample and not journal.reads("samples", options.sample).is_file():
        raise InputError(f"{options.sample} is a folder or a pipe; give --sample a regular file.")
    if options.sample_columns:
        journal.reads("sample columns", options.sample_columns)
    return list(found.values())


def _reader_for(path: Path, name: str | None, readers: Sequence[Reader]) -> Reader:
    by_name = {reader.name: reader for reader in readers}
    if name is not None:
        if name not in by_name:
            raise UsageError(f"--format is {name!r}; choose from {', '.join(by_name)}.")
        return by_name[name]
    # Any text may be a table, so that reader takes what the others leave.
    claims = [reader for reader in readers if reader.name != TableReader.name and _recognises(reader, path)]
    if len(claims) > 1:
        names = " or ".join(reader.name for reader in claims)
        raise InputError(f"{path} could be read as {names}; give the file's full name, or choose with --format.")
    if not claims and TableReader.name not in by_name:
        raise InputError(f"No reader recognises {path}; choose one with --format.")
    return claims[0] if claims else by_name[TableReader.name]


def _recognises(reader: Reader, path: Path) -> bool:
    """One broken reader must not stop the runs that do not use it."""
    try:
        return reader.recognises(path)
    except Exception as error:
        log.warning("The reader %s failed while looking at %s: %r", reader.name, path, error)
        return False


@contextmanager
def _blaming(file: GenotypeFile) -> Iterator[None]:
    try:
        yield
    except (MdrError, MemoryError):
        raise
    except OSError as error:
        raise InputError(f"{file.path} cannot be read: {error}.") from error
    except Exception as error:
        raise PluginError(f"The reader {file.reader.name} failed on {file.path}: {error!r}") from error


def assemble(
    files: Sequence[GenotypeFile],
    options: ReadOptions,
    journal: Journal,
    need_phenotype: bool,
    fitted: Fitted | None,
    background: bool = True,
    samples_only: bool = False,
) -> Dataset:
    if options.sample and not any(isinstance(file.reader, BgenReader) for file in files):
        raise UsageError("--sample names the samples of a BGEN, but none is given. To choose samples, give --keep.")
    if fitted and "hard_call_threshold" in fitted.options.keys() - options.given().keys():
        # With other calls than the model's, its own samples would not be recognised, and would seem to replicate it.
        options = replace(options, hard_call_threshold=fitted.options["hard_call_threshold"])
    samples, ids = _samples(files[0], options)
    try:
        people = gather_people(samples, ids, options, need_phenotype, fitted, journal)
    except InputError:
        # With cases in one file and controls in another, that is the cause to name.
        for file in files[1:]:
            _places(ids, _samples(file, options)[1])
        raise
    reserved = [*people.used, *filter(None, [options.id_name])]
    selection = Selection(options, reserved, fitted.factors if fitted else None, journal)

    def collected(autosomes: int | None) -> Collector | None:
        selection.start(autosomes)
        if background:
            selection.start_draw(len(files), len(people.kept), people.sex, fitted.sought if fitted else ())
        collector = Collector(selection, options, len(people.kept), people.sex, keep_uniform=bool(fitted))
        starts = []
        for file in files:
            own, own_ids = (samples, ids) if file is files[0] else _samples(file, options)
            columns = people.kept if file is files[0] else _places(ids, own_ids)[people.kept]
            starts.append(len(collector.variants))
            selection.start_file(str(file.path))
            selection.males = people.sex.males_at(columns, len(own.ids)) if people.sex else None
            if selection.draw:
                selection.draw.start_file(columns, len(own.ids), file.reader.name)
            with _blaming(file):
                for block in () if samples_only else file.reader.blocks(file.path, own, selection):
                    collector.add(block, columns, len(own.ids), file.reader.name)
            if selection.numbers_are_autosomes and not collector.heterozygosity.shows_one_copy:
                return None
        selection.refuse_other_species()
        collector.heterozygosity.refuse_autosomes()
        _refuse_overlap(files, starts, collector, selection)
        return collector

    collector = collected(options.autosomes or samples.autosomes) or collected(_MORE_THAN_ANY)
    assert collector
    variants = collector.factors()
    tally = Tally(len(variants) + selection.left_out.total(), dict(sorted(selection.left_out.items())), len(variants))
    if not samples_only:
        if not variants and not fitted and (tally.read or not people.exposures):
            raise _no_variants(files, tally)
        selection.report()
    _report_sex(variants, people, options, journal)
    if imputation := collector.imputation():
        report_imputation(imputation, len(variants), journal)
    account = replace(_account(files, people.tally, tally, samples, options, journal), imputation=imputation)
    factors, packed, exposures = with_exposures(variants, collector.packed(), people.exposures, list(samples.columns))
    return Dataset(
        _of_kept(ids.labels(), people),
        factors,
        packed,
        account,
        people.phenotype,
        exposures,
        people.covariates,
        people.strata,
        None if ids.families is None else _of_kept(ids.families, people),
        people.other_columns({factor.name for factor in variants}),
        Origin.of(ids.labels(), people.kept),
        people.sets,
        people.times,
        selection.draw.background() if selection.draw else None,
    )


def _report_sex(variants: Sequence[Factor], people: People, options: ReadOptions, journal: Journal) -> None:
    unknown = people.sex is None and options.keep_sex_chromosomes
    if unknown and any(reveals_sex(name) for name in {variant.chromosome for variant in variants} if name):
        journal.warnings.append(
            "X, Y or MT is analysed, but no column gives the samples' sex. Unless a covariate or the strata stand "
            "for it, an effect of sex can pass for a variant's."
        )


def _account(
    files: Sequence[GenotypeFile],
    people: Tally,
    variants: Tally,
    samples: Samples,
    options: ReadOptions,
    journal: Journal,
) -> Account:
    if samples.repeats:
        journal.warnings.append(
            f"{samples.repeats:,} samples share their person with another, and are named IID_SID. {_ON_RELATIVES}"
        )
    if samples.with_parents:
        journal.warnings.append(f"Parents are named for {samples.with_parents:,} of the samples. {_ON_RELATIVES}")
    reader = ", ".join(dict.fromkeys(file.reader.name for file in files))
    return Account(people, variants, reader=reader, options=options.given(), **vars(journal))


def _of_kept(values: Sequence[str], people: People) -> list[str]:
    return [values[sample] for sample in people.kept.tolist()]


def _samples(file: GenotypeFile, options: ReadOptions) -> tuple[Samples, Ids]:
    source = str(file.path)
    with _blaming(file):
        samples = file.reader.samples(file.path)
        check_samples(samples, file.reader.name)
    if options.sample_columns:
        samples = with_columns_of(options.sample_columns, samples, source)
    if options.id_name and (name := find_column(source, samples.columns, options.id_name)):
        phenotypes = [other for other in samples.phenotypes or samples.columns if other != name]
        samples = replace(samples, ids=list(samples.columns[name]), family_ids=None, phenotypes=phenotypes)
    if not len(samples.ids):
        raise InputError(f"{source} holds no samples; give a file with their genotypes.")
    if "" in samples.ids:
        raise InputError(f"{source}: sample number {list(samples.ids).index('') + 1:,} has no ID; give it one.")
    ids = Ids(source, samples.ids, samples.family_ids)
    ids.refuse_repeats()
    return samples, ids


def _places(first: Ids, other: Ids) -> Rows:
    """Find the first file's samples in another file of the cohort, which may order them differently."""
    rows = join(first, other).rows
    lacking, extra = np.flatnonzero(rows < 0), unused_rows(other, rows)
    if len(lacking) or len(extra):
        owner, which = (first, lacking) if len(lacking) else (other, extra)
        raise InputError(
            f"{first.source} and {other.source} hold different samples: only {owner.source} has "
            f"{examples(owner, which)}. The files of one cohort have the same samples and different variants."
        )
    return rows


def _refuse_overlap(
    files: Sequence[GenotypeFile], starts: list[int], collector: Collector, selection: Selection
) -> None:
    """One cohort in two formats would put every variant in the search twice."""
    holder: dict[object, Path] = {}
    for file, start, end in zip(files, starts, [*starts[1:], None], strict=True) if len(files) > 1 else ():
        for variant in collector.variants[start:end]:
            place = selection.chromosome(variant.chromosome or ""), variant.position
            mark = variant.id, place, frozenset(variant.alleles or ())
            if holder.setdefault(mark, file.path) != file.path:
                name = selection.name_by_place(variant) if variant.id == "." else variant.id
                raise InputError(f"{holder[mark]} and {file.path} both hold {name}; give each variant in one file.")


def _no_variants(files: Sequence[GenotypeFile], tally: Tally) -> InputError:
    source = str(files[0].path) if len(files) == 1 else listing(file.path.name for file in files)
    if not tally.read:
        hint = "a row for each sample, and columns of 0/1/2, of pairs of alleles, or of dosages named like rs123"
        if files[0].reader.name == TableReader.name:
            return InputError(f"{source} has no column of genotypes; give {hint}.")
        return InputError(f"{source} holds no variants; give a file of genotypes.")
    reasons = "; ".join(f"{reason}: {count:,}" for reason, count in tally.left_out.items())
    advice = "".join(f" {_ADVICE[reason]}" for reason in tally.left_out if reason in _ADVICE)
    return InputError(f"None of the {tally.read:,} variants in {source} is left to analyse ({reasons}).{advice}")
