"""Decides a result's verdict again, as one of several analyses. The correction is Bonferroni's."""

from math import comb
from typing import NamedTuple

from mdr_plugin.core.p_values import bonferroni, is_significant, least_p, least_permutations
from mdr_plugin.result.records import Record
from mdr_plugin.result.verdict import has_its_own_test, rivals_of_a_claim


class Corrected(NamedTuple):
    p_adjusted: float | None
    """Family-wise within its own analysis."""
    p_across: float | None
    permutations_needed: int | None = None
    """None if the analysis had enough to reach significance across all."""
    needs_exact: bool = False
    """No number of permutations would do while they search only a sample of the models."""

    @property
    def status(self) -> str:
        if self.p_across is None:
            return "not tested"
        if is_significant(self.p_across):
            return "significant"
        return "too few permutations" if self.permutations_needed else "not significant"


def association_across(result: Record, analyses: int) -> Corrected:
    if result.null is None:
        return Corrected(None, None)
    return _of_top_list(result, result.verdict.p_adjusted, analyses)


def interaction_across(result: Record, analyses: int) -> Corrected | None:
    """None if no interaction is claimed. It is untested if the result lacks the p-value behind its claim."""
    factors, search = result.verdict.interaction, result.interaction_search
    if factors is None:
        return None
    if search and search.null and result.verdict.interaction_from == "interactions":
        pair = next(pair for pair in result.interactions if pair.factors == factors)
        return _corrected(pair.p_adjusted, analyses, 1, len(search.null), search.sampled is not None)
    test = result.test_of(factors)
    if test is None or test.cautious_p is None:
        return Corrected(None, None)
    # The claim needs both of its tests, so it holds at every level down to the larger of their p-values.
    beyond_main_effects = min(1.0, test.cautious_p * _rivals(result, factors))
    return _of_top_list(result, max(_association_p(result, factors), beyond_main_effects), analyses)


def _association_p(result: Record, factors: list[str]) -> float:
    if result.verdict.interaction_from == "top":
        return next(model.p_adjusted or 1.0 for model in result.top if model.factors == factors)
    # A signal is looked for only if all before it are significant.
    rounds = [signal.factors for signal in result.signals].index(factors) + 1
    return max(signal.p_adjusted for signal in result.signals[:rounds])


def _rivals(result: Record, factors: list[str]) -> int:
    """How many models the claim's own rule allows for."""
    if has_its_own_test(result, factors, result.verdict.factors):
        return min(result.models_searched(len(factors)), comb(result.data.factors - 1, len(factors) - 1))
    return rivals_of_a_claim(result)


def _of_top_list(result: Record, p_adjusted: float | None, analyses: int) -> Corrected:
    assert result.null
    permutations = len(result.null.top[str(result.top[0].order)])
    return _corrected(p_adjusted, analyses, len(result.leaders()), permutations, result.p_values == "estimated")


def _corrected(p_adjusted: float | None, analyses: int, orders: int, permutations: int, sampled: bool) -> Corrected:
    tests, p_across = analyses * orders, bonferroni(p_adjusted, analyses)
    if is_significant(tests * least_p(permutations, sampled)):
        return Corrected(p_adjusted, p_across)
    needed = least_permutations(tests)
    return Corrected(p_adjusted, p_across, needed, not is_significant(tests * least_p(needed, sampled)))
