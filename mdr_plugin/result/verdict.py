"""Decides the verdict. Everything else reads it from the result."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from mdr_plugin.core.p_values import is_significant, least_permutations
from mdr_plugin.result.records import Record, TopModel, Verdict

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
        verdict = replace(verdict, status="significant", significant=True)
    elif len(nulls[0]) < least_permutations(len(leaders)):
        verdict = replace(verdict, status="too few permutations")
    if claim := next(supported_interactions(record, model), None):
        verdict = replace(verdict, interaction=claim.factors, interaction_from=claim.source)
    return replace(record, verdict=verdict)


class Claim(NamedTuple):
    factors: list[str]
    source: Literal["top", "signals", "interactions"]


def has_its_own_test(record: Record, factors: list[str], lead: list[str] | None) -> bool:
    """Does `main_effects_explain` decide this claim? Any other must stand out among `rivals_of_a_claim`."""
    return factors == lead and not record.interaction_search


def rivals_of_a_claim(record: Record) -> int:
    return sum(record.models_searched(model.order) for model in record.leaders() if model.order > 1)


def supported_interactions(record: Record, lead: TopModel) -> Iterator[Claim]:
    """Yield the interactions that the run supports, the best first. None holds two variants that are linked."""
    for pair in record.interactions:
        if is_significant(pair.p_adjusted) and not pair.linked:
            yield Claim(pair.factors, "interactions")
    found = [Claim(signal.factors, "signals") for signal in record.signals]
    found += [Claim(model.factors, "top") for model in record.top if is_significant(model.p_adjusted)]
    rivals, claims = rivals_of_a_claim(record), []
    for claim in found:
        test = record.test_of(claim.factors)
        if test is None or test.p_value is None or test.may_tag_one_variant:
            continue
        # Once all pairs have had the test that is made for the purpose, that decides for them.
        if record.interaction_search and len(claim.factors) == 2:
            continue
        if has_its_own_test(record, claim.factors, lead.factors):
            is_supported = not test.main_effects_explain
        else:
            is_supported = test.cautious_p is not None and is_significant(test.cautious_p * rivals)
        if is_supported:
            claims.append((len(claim.factors), test.p_value, claim.source != "top", claim))
    # A true pair makes every larger model that holds it pass too.
    yield from (entry[-1] for entry in sorted(claims))
