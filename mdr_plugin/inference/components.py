"""The genotypes' leading principal components, as covariates for ancestry: `--pcs`."""

from dataclasses import replace

import numpy as np

from mdr_plugin.core.contingency import Floats
from mdr_plugin.core.dataset import Covariate, Dataset
from mdr_plugin.core.errors import InputError, UsageError
from mdr_plugin.inference.kinship.matrices import OfGenotypes
from mdr_plugin.inference.kinship.panel import Indices, Panel
from mdr_plugin.inference.kinship.reduction import first_few, orthonormal

_SAMPLES_EACH = 10
_LEAST_VARIANTS, _VARIANTS_EACH = 200, 25
"""K components of M independent variants take at least K/M of each one's variance."""
_MEGABASE, _LEAST_MEGABASES = 1_000_000, 100
_KEPT_WITHOUT_LD = 0.75
_SAME_AXIS = 0.99
"""A squared correlation."""
_DECIMALS = 3
"""Of a standard deviation. Machines differ from about the twelfth, and must get the same checksum."""
_ELSEWHERE = "give components that were computed from a whole genome with --covar"


def component_names(count: int) -> list[str]:
    return [f"PC{number}" for number in range(1, count + 1)]


def with_components(dataset: Dataset, count: int) -> Dataset:
    """Add `count` components of the dataset's samples to its covariates, and say so in its account."""
    names, samples = component_names(count), len(dataset.sample_ids)
    _refuse_namesakes(dataset, names)
    if samples < _SAMPLES_EACH * count:
        raise InputError(
            f"--pcs {count} needs {_SAMPLES_EACH * count:,} samples, {_SAMPLES_EACH} for each component, but there "
            f"are {samples:,}. Ask for fewer, or leave --pcs out."
        )
    panel = Panel(dataset)
    variants = panel.thinned(panel.everything)
    _refuse_too_few(panel, variants, count)
    matrix = OfGenotypes(panel, variants)
    sizes, axes = first_few(matrix, count)
    shares = ", ".join(f"{name} {size / samples:.2%}" for name, size in zip(names, sizes, strict=True))
    note = (
        f"Added {count} principal component{'s' * (count > 1)} of {len(variants):,} variants to the covariates. "
        f"Share of those variants' variance: {shares}."
    )
    local = [name for name, is_wide in zip(names, matrix.is_genome_wide(axes), strict=True) if not is_wide]
    warning = (
        f"Some principal components draw unevenly on the genome: {', '.join(local)}. They may follow a long stretch "
        "in LD and not ancestry, and hide the effects of its variants. Ask for fewer with --pcs."
    )
    account = dataset.account
    return replace(
        dataset,
        covariates=[*dataset.covariates, *map(Covariate, names, map(_settled, axes))],
        account=replace(account, notes=[*account.notes, note], warnings=account.warnings + [warning] * bool(local)),
    )


def beyond_components(axes: Floats, dataset: Dataset) -> Floats:
    """Leave out of the kinship's axes what `--pcs` has made a covariate already.

    The two differ by the variants that thinning dropped, so together they would take up those variants' effects.
    """
    names = component_names(int(str(dataset.account.options.get("pcs", 0))))
    held = np.array([covariate.values for covariate in dataset.covariates if covariate.name in names])
    if not (len(held) and len(axes)):
        return axes
    shared = axes @ orthonormal(held.T - held.mean(1))[1]
    squares, turns = np.linalg.eigh(shared @ shared.T)
    return turns[:, squares < _SAME_AXIS].T @ axes


def _settled(axis: Floats) -> Floats:
    """Scale to variance 1 and round, with the farthest sample on the positive side."""
    values = (axis * np.sqrt(len(axis))).round(_DECIMALS)
    # Adding 0 turns -0.0, which has other bytes, into 0.0.
    return np.asarray(values * np.sign(values[np.abs(values).argmax()]) + 0.0)


def _refuse_namesakes(dataset: Dataset, names: list[str]) -> None:
    columns = dataset.phenotype, *dataset.covariates, dataset.strata, dataset.sets, dataset.times
    for column in (*filter(None, columns), *(dataset.factors[index] for index in dataset.exposures)):
        if column.name.upper() in names:
            raise UsageError(
                f"--pcs {len(names)} adds a covariate named {column.name.upper()}, but your column {column.name} is "
                "in use too. Leave out --pcs, choose the other covariates with --covar-name, or rename the column."
            )


def _refuse_too_few(panel: Panel, variants: Indices, count: int) -> None:
    """The components of a few genes are those genes, which are searched, and say nothing of ancestry."""
    if len(variants) < (needed := max(_LEAST_VARIANTS, _VARIANTS_EACH * count)):
        fewer = f"ask for up to {len(variants) // _VARIANTS_EACH}, " * (len(variants) >= _LEAST_VARIANTS)
        raise InputError(
            f"--pcs {count} needs {needed:,} common autosomal variants that are not in LD, but there are "
            f"{len(variants):,}. Components of so few would take up the searched variants' own effects. Give the whole "
            f"genotype file and choose variants with --extract or --region, {fewer}or {_ELSEWHERE}. "
            "To go without, give --pcs 0."
        )
    places = zip(panel.chromosomes.tolist(), (panel.positions // _MEGABASE).tolist(), strict=True)
    megabases = len(set(places))
    # Thinning leaves weak LD, so a few dense regions can pass for many variants.
    if panel.positions.any() and megabases < _LEAST_MEGABASES and len(variants) < _KEPT_WITHOUT_LD * len(panel):
        raise InputError(
            f"--pcs needs variants from across the genome, but these lie in only {megabases} of its megabases, and "
            "many are in LD. Their components would follow that LD and not ancestry. Give the files of all chromosomes "
            f"and choose variants with --extract or --region, or {_ELSEWHERE}."
        )
