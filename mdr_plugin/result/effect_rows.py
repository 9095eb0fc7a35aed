"""The effects of a result's models as a flat table, which the TSV file and the DataFrame share."""

from mdr_plugin.result.effects import RERI_KINDS, Effect, Effects
from mdr_plugin.result.naming import is_rank_normal
from mdr_plugin.result.records import FittedModel, Record
from mdr_plugin.result.rows import Flat

_COLUMNS = {
    "order": "int64",
    **dict.fromkeys(("factors", "kind", "effect_of", "levels", "reference"), "object"),
    "samples": "int64",
    "scale": "object",
    **dict.fromkeys(("estimate", "low", "high", "standard_error", "p_value"), "float64"),
    "flattered": "boolean",
    "note": "object",
}


def effects(result: Record) -> Flat:
    return Flat(
        _COLUMNS,
        [
            (
                len(model.factors),
                tuple(model.factors),
                effect.kind,
                tuple(name for place, name in enumerate(model.factors) if place in effect.changed),
                tuple(effect.levels),
                tuple(effect.reference),
                effect.samples,
                _scale(model.effects, effect) + " in SD" * is_rank_normal(result),
                effect.estimate,
                *(effect.interval or (None, None)),
                effect.standard_error,
                effect.p_value,
                is_flattered(result, model),
                model.effects.note_on(effect),
            )
            for model in result.models
            if model.effects
            for effect in model.effects.estimates
        ],
    )


def is_flattered(result: Record, model: FittedModel) -> bool | None:
    """Whether a search chose the model from several. Where there was no search, only the user knows."""
    return result.models_searched(len(model.factors)) > 1 if result.top else None


def _scale(effects: Effects, effect: Effect) -> str:
    if effect.kind in RERI_KINDS:
        return f"excess {effects.scale}"
    if effect.kind == "product":
        return f"ratio of {effects.scale}s" if effects.is_ratio(effect) else "difference of differences"
    return effects.scale
