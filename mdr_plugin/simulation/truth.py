"""What a simulated cohort was drawn from."""

from importlib.metadata import version
from shlex import join
from typing import Any

from mdr_plugin.plugins.options import flag_of
from mdr_plugin.simulation.cohort import Simulated, Simulator
from mdr_plugin.simulation.design import Design
from mdr_plugin.simulation.scales import hazard_ratios, trait_means


def truth(simulator: Simulator, cohort: Simulated, seed: int, file_format: str) -> dict[str, Any]:
    """Return the record as JSON values. A table's axes follow `factors`, and count copies of `counted_alleles`."""
    factors, design = cohort.dataset.factors, simulator.design
    models = [
        {
            "factors": [factors[locus].name for locus in loci],
            "counted_alleles": [factors[locus].levels[2][0] for locus in loci],
            "allele_frequencies": cause.penetrance.frequencies,
            "share": cause.share,
            "heritability": round(cause.penetrance.heritability, 12),
            "prevalence": round(cause.penetrance.prevalence, 12),
            "penetrance": cause.penetrance.table.round(12).tolist(),
            "trait_means": trait_means(cause.penetrance).round(12).tolist() if design.quantitative else None,
            **({"hazard_ratios": hazard_ratios(cause.penetrance).round(9).tolist()} if design.survival else {}),
        }
        for cause, loci in zip(simulator.causes, cohort.loci, strict=True)
    ]
    frequencies = (cohort.frequencies if design.has_ancestries else cohort.frequencies[:, 0]).round(6).tolist()
    return {
        "format": "mdr-truth",
        "version": 1,
        "command": join(["mdr", "simulate", *_flags(design), "--format", file_format, "--seed", str(seed)]),
        "versions": {package: version(package) for package in ("mdr-plugin", "numpy")},
        "models": models,
        **_structure(design, [factors[locus].name for locus in cohort.censoring_loci]),
        "allele_frequencies": {factor.name: row for factor, row in zip(factors, frequencies, strict=True)},
    }


def _structure(design: Design, censoring_factors: list[str]) -> dict[str, Any]:
    """Describe what a plain cohort lacks, with the defaults that the command leaves out."""
    record: dict[str, Any] = {}
    if design.sibship_size:
        families = len(design.group_sizes)
        record["sibships"] = {"count": families, "size": design.sibship_size, "family_share": design.background_share}
    if design.has_sets:
        record["sets"] = {
            "count": len(design.group_sizes),
            "sizes": design.set_sizes,
            "fst": design.divergence,
            "set_share": design.background_share if design.quantitative else None,
        }
    if design.survival:
        ratio = design.censoring_ratio
        record["censoring"] = {"share": design.censored_share, "factors": censoring_factors, "hazard_ratio": ratio}
    if design.skew:
        record["skew"] = design.skew
    return record


def _flags(design: Design) -> list[str]:
    words = []
    for name, value in design.given().items():
        words += [flag_of(name)] if value is True else [flag_of(name), str(value)]
    return words
