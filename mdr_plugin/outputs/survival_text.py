"""A model's high group against its low one over time, in words that the summary and the report share."""

from math import floor, log10

from mdr_plugin.outputs.wording import allowances, mean_text
from mdr_plugin.result import FittedModel, Result


def hazard_sentences(result: Result, model: FittedModel) -> list[str]:
    """Empty without times."""
    survival = model.survival
    if survival is None:
        return []
    if survival.hazard_ratio is None or survival.interval is None:
        reason = "these data do not determine it, as when a group has no events"
        if not (survival.high and survival.low):
            reason = "a group has fewer than five samples"
        return [f"There is no hazard ratio of high against low risk, since {reason}."]
    low, high = survival.interval
    decimals = max(2, 1 - floor(log10(min(low, high - low) or 1)))
    ratio, lower, upper = (mean_text(value, decimals) for value in (survival.hazard_ratio, low, high))
    adjusted = f", adjusted for {allowances(result)}" if allowances(result) else ""
    return [
        f"Hazard ratio of high against low risk {ratio} (95% interval {lower} to {upper}){adjusted}.",
        "The groups were chosen on these same samples, so it is optimistic.",
    ]
