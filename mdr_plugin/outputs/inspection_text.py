"""An inspection in words, for its page and for standard output."""

import shlex
import textwrap

from mdr_plugin.core.p_values import is_significant
from mdr_plugin.outputs import effect_tables, tables
from mdr_plugin.outputs.command import arguments
from mdr_plugin.outputs.summary import aligned
from mdr_plugin.outputs.survival_text import hazard_sentences
from mdr_plugin.outputs.tables import Listing, TextColumn
from mdr_plugin.outputs.wording import (
    ABSENT,
    adjustment_sentences,
    capital,
    cohort,
    labeller_name,
    listed,
    measure_name,
    model_name,
    number,
    p_clause,
    p_text,
    printable,
)
from mdr_plugin.result import FittedModel, Interaction, Result
from mdr_plugin.result.inspection import Inspection

CAUTION = (
    "Nothing was searched, and no p-value or interval here is corrected for any search or for the other models named. "
    "If a model was chosen on these same data, all its figures are flattered, and its p-values are too small."
)
_WIDTH = 100
_CELLS_SHOWN = 27


def summarise_inspection(inspection: Inspection) -> str:
    result = inspection.as_result
    blocks = [_wrapped(setting(result))]
    if any(site.genes for site in result.sites):
        blocks.append(aligned(site_list(result)))
    for model in result.models:
        cells = tables.fullest(model.cells, _CELLS_SHOWN)
        blocks.append([printable(f"Model: {model_name(model.factors)}")])
        blocks[-1] += aligned(tables.cell_list(result, model.factors, cells))
        if len(cells) < len(model.cells):
            blocks[-1].append(f"  These are the {len(cells)} fullest of {len(model.cells):,} cells.")
        if hazard := hazard_sentences(result, model):
            blocks.append(_wrapped(" ".join(hazard), "  "))
        blocks.append(_effects(result, model))
        remarks = [*(model.effects.notes if model.effects else ()), score(result, model), *finding(model)]
        blocks[-1] += _wrapped(" ".join(remarks), "  ")
    return "\n\n".join("\n".join(block) for block in [*blocks, _wrapped(CAUTION)])


def _effects(result: Result, model: FittedModel) -> list[str]:
    if len(model.factors) <= 2:
        return aligned(effect_tables.headline_effects(result, model))
    by_cell = effect_tables.cell_effects(result, model)
    return aligned(by_cell) if by_cell.length <= _CELLS_SHOWN else ["  The report has each cell's effect."]


def _wrapped(text: str, indent: str = "") -> list[str]:
    lines = textwrap.wrap(printable(text), _WIDTH - len(indent), break_long_words=False, break_on_hyphens=False)
    return [indent + line for line in lines]


def setting(result: Result) -> str:
    adjusted = "".join(f" {sentence}" for sentence in adjustment_sentences(result))
    return f"{cohort(result)}.{adjusted}" + (f" Labelled by {name}." if (name := labeller_name(result)) else "")


def score(result: Result, model: FittedModel) -> str:
    return f"{capital(measure_name(result))} {number(model.score)}, in-sample."


def finding(model: FittedModel) -> list[str]:
    test = model.interaction
    if test is None:
        return []
    return [*_evidence(test), *filter(None, [test.note]), *_linkage(test, len(model.factors))]


def _evidence(test: Interaction) -> list[str]:
    if test.p_value is None:
        return ["The interaction test could not be made."]
    evidence = (
        f"Interaction beyond main effects: {p_clause(test.p_value)} on {test.degrees_of_freedom} df, uncorrected."
    )
    if not is_significant(test.p_value):
        return [evidence, "Main effects explain the cells."]
    if test.main_effects_explain:
        steadier = f"A test that small cells and outliers do not flatter gives {p_text(test.cautious_p)}"
        return [evidence, f"{steadier}, so main effects may explain the cells."]
    return [evidence]


def _linkage(test: Interaction, order: int) -> list[str]:
    close = [f"{listed(pair.factors)} are in strong LD (r2 = {pair.r_squared:.2f})." for pair in test.strong_ld]
    if not (test.linked or close):
        return []
    which = "The two variants" if order == 2 else "Two of its variants"
    return [
        *close,
        f"{which} are linked: they may jointly tag one untyped variant, which looks like an interaction. "
        "Do not report it as one.",
    ]


def site_list(result: Result) -> Listing:
    sites, factors = result.sites, [site.factor for site in result.sites]
    alleles = [factor.alleles[1] if factor.alleles else "counted" for factor in factors]
    return Listing.of(
        TextColumn("Factor", [factor.name for factor in factors], numeric=False),
        TextColumn("Chromosome", [factor.chromosome or ABSENT for factor in factors], numeric=False),
        TextColumn("Position", [f"{factor.position:,}" if factor.position else ABSENT for factor in factors]),
        TextColumn("Genes", [", ".join(site.genes) or ABSENT for site in sites], numeric=False),
        TextColumn(
            "Allele frequency",
            [
                ABSENT if site.frequency is None else f"{allele} {site.frequency:.3g}"
                for site, allele in zip(sites, alleles, strict=True)
            ],
            numeric=False,
        ),
    )


def command(result: Result) -> str | None:
    """The one that reproduces it, if the data came from files."""
    groups = [shlex.join(words) for words in arguments(result) if words[0] != "--p-values"]
    return " \\\n    ".join(["mdr inspect", *groups]) if groups else None
