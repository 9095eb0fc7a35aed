"""Decides the verdict. Everything else reads it from the result."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from mdr_plugin.core.p_values import is_significant, least_permutations
from mdr_plugin.result.records import Record, Verdict

R = TypeVar("R", bound=Record)


class Contender(NamedTuple):
    """The best model of one order."""

    p_adjusted: float
    is_first_signal: bool
    merit: float
    null: ArrayLike
    """The best merit of that order in each permutation."""


def strongest(contenders: Sequence[Contender]) -> int:
    """Return the index of the one that a verdict names.

    Strong models tie at the least possible p-value. Then it is the first signal, or else the one that is the most
    standard deviations beyond its own order's permutations.
    """

    def rank(index: int) -> tuple[float, bool, float]:
        p_adjusted, is_first_signal, merit, null = contenders[index]
        merits = np.asarray(null, float)
        return p_adjusted, not is_first_signal, float((merits.mean() - merit) / (merits.std() or 1))

    return min(range(len(contenders)), key=rank)


def decided(record: R) -> R:
    """Return the record with the verdict that its tests give."""
    if record.null is None:
        return replace(record, verdict=Verdict())
    leaders, sign = record.leaders(), 1 if record.higher_is_better else -1
    first_signal = record.signals[0].factors if record.signals else None
    nulls = [sign * np.array(record.null.top[str(model.order)]) for model in leaders]
    contenders = [
        Contender(model.p_adjusted or 0.0, model.factors == first_signal, sign * model.score, null)
        for model, null in zip(leaders, nulls, strict=True)
    ]
    model = leaders[strongest(contenders)]
    verdict = Verdict("not significant", factors=model.factors, p_adjusted=model.p_adjusted)
    if is_significant(model.p_adjusted):
        test = record.model(model.factors).interaction
        interacts = test is not None and test.p_value is not None and not test.main_effects_explain
        verdict = replace(
            verdict, status="significant", significant=True, interaction=model.factors if interacts else None
        )
    elif len(nulls[0]) < least_permutations(len(leaders)):
        verdict = replace(verdict, status="too few permutations")
    return replace(record, verdict=verdict)
