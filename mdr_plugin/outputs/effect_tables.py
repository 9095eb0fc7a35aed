"""A model's effects in tables and words, which the summary, the report and the figures share."""

from collections import Counter
from dataclasses import replace
from math import floor, log10
from typing import NamedTuple

from mdr_plugin.outputs.design import regression_of
from mdr_plugin.outputs.tables import Listing, TextColumn
from mdr_plugin.outputs.wording import (
    ABSENT,
    allowances,
    capital,
    counted,
    is_quantitative,
    mean_text,
    model_name,
    p_text,
    terms,
    unit,
    unit_in_full,
)
from mdr_plugin.result import FittedModel, Result
from mdr_plugin.result.effect_rows import is_flattered
from mdr_plugin.result.effects import Effect, Effects

_HEADLINE_ROWS = 16
_END = 11
"""The letters that are kept at each end of a long name."""
_SUBJECTS = {"product": "Product term", "reri": "RERI", "reri_recoded": "RERI, recoded"}


class Line(NamedTuple):
    """An effect in words, such as `rs1`, `per G allele`, `smoke = 1`, `1.52`, `1.20 to 1.93`."""

    effect: Effect
    subject: str
    comparison: str
    where: str
    estimate: str
    interval: str


def lines_of(result: Result, model: FittedModel, chosen: list[Effect], brief: bool = False) -> list[Line]:
    """If `brief`, long names are cut."""
    effects = model.effects or Effects()
    names = {*model.factors, *(name for effect in effects.estimates for name in (*effect.levels, *effect.reference))}
    shown = _abbreviated(names) if brief else {name: name for name in names}
    widths = [effect.interval[1] - effect.interval[0] for effect in effects.estimates if effect.interval]
    lines = []
    for effect in chosen:
        estimate, interval = ABSENT, ABSENT
        if effect.estimate is not None and effect.interval:
            estimate, low, high = (
                _number(value, effects, effect, widths) for value in (effect.estimate, *effect.interval)
            )
            interval = f"{low} to {high}"
        worded = replace(effect, note=effects.note_on(effect))
        lines.append(Line(worded, *_described(result, model, effect, shown), estimate, interval))
    return lines


def _number(value: float, effects: Effects, effect: Effect, widths: list[float]) -> str:
    """With two digits of the interval's width at least. A trait's differences all get as many decimals."""
    low, high = effect.interval or (0, 0)
    if effects.scale == "difference":
        return mean_text(value, max(0, _decimals_for(min(widths))))
    decimals = _decimals_for(min(high - low, value) if effects.is_ratio(effect) else high - low)
    return mean_text(value, max(2 if abs(value) < 100 else 0, decimals))


def _decimals_for(size: float) -> int:
    return 1 - floor(log10(size or 1))


def _abbreviated(names: set[str]) -> dict[str, str]:
    """Keep both ends of each, and the whole of any two that would then read alike."""
    cut = {name: f"{name[:_END]}...{name[-_END:]}" if len(name) > 2 * _END + 4 else name for name in names}
    uses = Counter(cut.values())
    return {name: short if uses[short] == 1 else name for name, short in cut.items()}


def _described(result: Result, model: FittedModel, effect: Effect, shown: dict[str, str]) -> tuple[str, str, str]:
    factors, levels, references = (
        [shown[name] for name in names] for names in (model.factors, effect.levels, effect.reference)
    )
    if effect.kind == "carriers":
        group = " and ".join(f"{name} = {level}" for name, level in zip(factors, levels, strict=False))
        return estimate_title(result), f"{group}, against {' and '.join(references)}", ""
    if effect.kind == "cell":
        return model_name(factors), f"{', '.join(levels)} against {', '.join(references)}", ""
    changed, steps, held = [], [], []
    kinds = [result.factor(name).kind for name in model.factors]
    for name, kind, level, reference in zip(factors, kinds, levels, references, strict=False):
        if level == reference:
            held.append(f"{name} = {level}")
        else:
            is_per_allele = effect.kind in ("allele", "product") and kind == "variant"
            steps.append(f"per {level} allele" if is_per_allele else f"{level} against {reference}")
            changed.append(name)
    comparison = steps[0] if len(steps) == 1 else " x ".join(f"({step})" for step in steps)
    return _SUBJECTS.get(effect.kind, model_name(changed)), comparison, ", ".join(held)


def leading_effects(model: FittedModel, most: int) -> tuple[list[Effect], int]:
    """Return the effects that tell a model's story, and how many more of them there is no room for.

    A variant's are per allele where that describes the cells, and otherwise by genotype.
    """
    effects = model.effects or Effects()
    if len(model.factors) != 2:
        blocks = [effects.of_kind("allele"), effects.of_kind("cell")]
        by_need = blocks
    else:
        blocks, are_variants = [], []
        for place in (0, 1):
            own = [effect for effect in effects.of_kind("allele", "level") if effect.changed == [place]]
            per_allele = [effect for effect in own if effect.kind == "allele"]
            blocks.append(per_allele if per_allele and effects.per_allele_fits else own[len(per_allele) :])
            are_variants.append(bool(per_allele))
        blocks.append(effects.of_kind("product"))
        first = int(are_variants == [False, True])
        by_need = [blocks[first], blocks[2], blocks[1 - first]]
    kept: list[Effect] = []
    for block in by_need:
        if not kept or len(kept) + len(block) <= most:
            kept += block[:most]
    return [effect for block in blocks for effect in block if effect in kept], sum(map(len, blocks)) - len(kept)


def headline_effects(result: Result, model: FittedModel) -> Listing:
    """A few rows for a terminal. Empty for a model with no effects, or of more than two factors."""
    chosen, more = leading_effects(model, _HEADLINE_ROWS) if len(model.factors) <= 2 else ([], 0)
    listing = _listing(lines_of(result, model, chosen, brief=True), estimate_title(result))
    if not more:
        return listing
    last = [f"and {more:,} more", *[""] * len(listing.columns)]
    return Listing([replace(one, texts=[*one.texts, text]) for one, text in zip(listing.columns, last, strict=False)])


def factor_effects(result: Result, model: FittedModel) -> Listing:
    """Each factor's effects at each level of its partner, and the product terms."""
    chosen = (model.effects or Effects()).of_kind("allele", "level", "product")
    return _listing(lines_of(result, model, chosen), estimate_title(result))


def excess_risks(result: Result, model: FittedModel) -> Listing:
    """RERI, after the ratios that it is made of."""
    lines = lines_of(result, model, (model.effects or Effects()).of_kind("carriers", "reri", "reri_recoded"))
    return _listing(lines, "Estimate", "Measure")


def cell_effects(result: Result, model: FittedModel) -> Listing:
    effects, names = model.effects or Effects(), terms(result)
    found = {tuple(line.effect.levels): line for line in lines_of(result, model, effects.of_kind("cell"))}
    if not found:
        return Listing([])
    reference = Line(Effect("cell", [], [], note="reference"), "", "", "", "0" if is_quantitative(result) else "1", "")
    found[tuple(effects.reference)] = reference
    cells = [cell for cell in model.cells if tuple(cell.levels) in found]
    counts = {names.cases: [cell.cases for cell in cells], names.controls: [cell.controls for cell in cells]}
    if is_quantitative(result):
        counts = {"Samples": [cell.cases + cell.controls for cell in cells]}
    levels = [_words(name, [cell.levels[place] for cell in cells]) for place, name in enumerate(model.factors)]
    figures = Listing.of(
        *(TextColumn(title, [f"{count:,}" for count in side]) for title, side in counts.items()),
        *_figures([found[tuple(cell.levels)] for cell in cells], estimate_title(result)),
    )
    return Listing([*levels, *figures.columns])


def estimate_title(result: Result) -> str:
    return capital(regression_of(result.data).effect) + unit(result)


def _listing(lines: list[Line], title: str, subject: str = "Effect of") -> Listing:
    return Listing.of(
        _words(subject, [line.subject for line in lines]),
        _words("Comparison", [line.comparison for line in lines]),
        _words("Where", [line.where for line in lines]),
        *_figures(lines, title),
    )


def _figures(lines: list[Line], title: str) -> list[TextColumn]:
    return [
        TextColumn(title, [line.estimate for line in lines]),
        TextColumn("95% interval", [line.interval for line in lines]),
        TextColumn("Uncorrected p", [p_text(line.effect.p_value) for line in lines]),
        _words("Note", [line.effect.note or "" for line in lines]),
    ]


def _words(title: str, texts: list[str]) -> TextColumn:
    return TextColumn(title, texts, numeric=False)


def basis(result: Result, model: FittedModel) -> str:
    """What the figures are, and whom they rest on."""
    regression, subject = regression_of(result.data), ""
    if is_quantitative(result):
        subject = f" in {result.data.phenotype}{unit_in_full(result)}{',' * bool(unit(result))}"
    figures = f"{capital(regression.effect)}s{subject} from {regression.fit}"
    adjusted = f", adjusted for {allowances(result)}," if allowances(result) else ""
    return f"{figures}{adjusted} in {counted((model.effects or Effects()).samples, 'sample')} called at every factor."


def selection_caution(result: Result, model: FittedModel) -> str:
    """Which effects are flattered by the choice of the model. Empty if none is."""
    flattered = is_flattered(result, model)
    if flattered is None:
        return "If this model was chosen on these same data, all its effects are flattered."
    if not flattered:
        return ""
    rivals = counted(result.models_searched(len(model.factors)), "model")
    by_interaction = model.factors == result.verdict.interaction or any(
        pair.factors == model.factors for pair in result.interactions
    )
    most = ", and most of all the interaction itself" if by_interaction else ""
    return (
        f"The search chose this from {rivals} on these same samples, so all its effects are flattered{most}. "
        "The intervals and p-values do not allow for that; a fair estimate needs another cohort."
    )
