"""The result's verdict in words."""

from itertools import combinations
from typing import NamedTuple

from mdr_plugin.core.p_values import ALPHA, FINEST_ESTIMATE, is_significant, least_p, least_permutations
from mdr_plugin.outputs.design import assumption, regression_of
from mdr_plugin.outputs.wording import (
    KINSHIP_ALLOWED_FOR,
    adjustment,
    counted,
    interval_text,
    is_estimated,
    kinship_allowed_for,
    length_text,
    listed,
    model_name,
    p_clause,
    p_text,
    permutation_count,
    sampled_models,
)
from mdr_plugin.result import FittedModel, InteractingPair, Result, TopModel

_CLOSE_BASES = 1_000_000


class Statement(NamedTuple):
    headline: str
    details: list[str]


def smallest_possible_p(result: Result) -> float:
    return min(1.0, len(result.leaders()) * least_p(permutation_count(result), is_estimated(result)))


def in_words(result: Result) -> Statement:
    if result.verdict.factors is None:
        return _untested(result)
    headline, details = _tested(result, next(model for model in result.top if model.factors == result.verdict.factors))
    relatives = [KINSHIP_ALLOWED_FOR] if kinship_allowed_for(result.data) else assumption(result)
    return Statement(headline, [*details, *relatives])


def _tested(result: Result, model: TopModel) -> Statement:
    verdict = result.verdict
    if verdict.significant:
        return _significant(result, model)
    smallest = f"The smallest adjusted p-value is {p_text(verdict.p_adjusted)}, for {model_name(model.factors)}."
    if verdict.interaction:
        alone = ["No model is significant by association alone.", smallest]
        if verdict.status == "too few permutations":
            alone = ["There were too few permutations for the top list.", *_too_few(result)]
        return Statement(f"Interaction: {_claim(result)}.", [*interaction_sentences(result), *alone])
    if verdict.status == "too few permutations":
        return Statement("Too few permutations to reach significance.", [smallest, *_too_few(result)])
    caution = "MDR returns a best model even from noise, so the models shown are not findings."
    pairs = interaction_sentences(result) if result.interaction_search else []
    return Statement("Nothing significant was found.", [smallest, *_uncertainty(model), caution, *pairs])


def _uncertainty(model: TopModel | InteractingPair) -> list[str]:
    if model.p_interval is None:
        return []
    low, high = model.p_interval
    if low == high:
        return ["That p-value is estimated."]
    sentences = [f"That p-value is estimated, with a 95% interval of {interval_text(model.p_interval)}."]
    if is_significant(low) and not is_significant(high):
        sentences.append(f"The exact one could lie on either side of {ALPHA}; --p-values exact would tell.")
    return sentences


def _untested(result: Result) -> Statement:
    if result.options.get("permutations"):
        reason = "This result was saved before its permutations finished; give the same command again to finish them."
    else:
        reason = "Run with --permutations 1000 for p-values."
    caution = "MDR returns a best model even from noise, so the models shown are not findings until they are tested."
    return Statement("Nothing was tested for significance.", [caution, reason])


def _too_few(result: Result) -> list[str]:
    orders = len(result.leaders())
    return [
        f"With {counted(permutation_count(result), 'permutation')} and {counted(orders, 'order')}, no adjusted p-value "
        f"can be below {p_text(smallest_possible_p(result))}, however strong the model.",
        f"Run with --permutations 1000; {least_permutations(orders)} is the least that can reach {ALPHA}.",
    ]


def _significant(result: Result, model: TopModel) -> Statement:
    name = model.factors[0] if model.order == 1 else f"the model {model_name(model.factors)}"
    headline = (
        f"Significant: {name} is associated with {result.data.phenotype} (adjusted {p_clause(model.p_adjusted)})."
    )
    details = [*_uncertainty(model), *_nature(result, model)]
    if adjustment(result):
        details.append(f"The association is adjusted for {adjustment(result)}.")
    if p_text(model.p_adjusted) == p_text(smallest_possible_p(result)):
        count = permutation_count(result)
        limit = "An estimate" if is_estimated(result) and count >= FINEST_ESTIMATE else counted(count, "permutation")
        details.append(f"{limit} cannot give a smaller adjusted p-value.")
    if result.best is not None and result.best.factors != model.factors:
        details.append(f"Validation chose another model as its best: {model_name(result.best.factors)}.")
    details += _others(result, model)
    if result.verdict.interaction not in (None, model.factors):
        turn = [f"The rest is about {name}."] * bool(details)
        return Statement(f"{headline} Also, {_claim(result)}.", [*interaction_sentences(result), *turn, *details])
    is_settled = result.verdict.interaction == model.factors and not result.interaction_search
    return Statement(headline, details if is_settled else details + interaction_sentences(result))


def _nature(result: Result, model: TopModel) -> list[str]:
    """Say whether the verdict's own model is an interaction."""
    test, is_claimed = result.test_of(model.factors), result.verdict.interaction == model.factors
    interacting = [pair.factors for pair in result.interactions if is_significant(pair.p_adjusted) and not pair.linked]
    if test is None:
        return ["It is a main effect of one factor."]
    if model.factors in interacting:
        return []
    notes = interaction_notes(result.model(model.factors))
    if test.p_value is None:
        return ["Its interaction test could not be made, and association alone does not show an interaction.", *notes]
    kind = regression_of(result.data).test
    evidence = f"{kind} test of interaction, {p_clause(test.p_value)}, not corrected for the search"
    if is_claimed:
        among = " among some or all of its factors" if model.order > 2 else ""
        claim = f"It is more than its main effects, which points to an interaction{among} ({evidence})."
        return [claim, *notes, *_closeness(result, model.factors)]
    if test.may_tag_one_variant and not test.main_effects_explain:
        return [*notes, f"So do not report it as an interaction ({evidence})."]
    if result.verdict.interaction and set(result.verdict.interaction) < set(model.factors):
        return [
            "It holds that smaller interaction. Whether its other factors add a further one was not tested.",
            *notes,
        ]
    if result.interaction_search and model.order == 2 and not test.main_effects_explain:
        return [f"It is not among the listed pairs that interact significantly ({evidence}).", *notes]
    explain = "may explain" if is_significant(test.p_value) else "explain"
    return [f"Main effects {explain} it, so do not report it as an interaction ({evidence}).", *notes]


def _claim(result: Result) -> str:
    """Such as `A and B interact (adjusted p = 0.01)`."""
    factors = result.verdict.interaction or []
    pair = next((pair for pair in result.interactions if pair.factors == factors), None)
    among = "some or all of " * (len(factors) > 2)
    return f"{among}{listed(factors)} interact" + (f" (adjusted {p_clause(pair.p_adjusted)})" if pair else "")


def interaction_sentences(result: Result) -> list[str]:
    """Say what the run shows of interactions, and what it did not look for."""
    factors, sentences = result.verdict.interaction, _of_all_pairs(result)
    test = result.test_of(factors or [])
    if factors and test and result.verdict.interaction_from != "interactions":
        source = "signal" if result.verdict.interaction_from == "signals" else "listed model"
        claim = (
            f"The {source} {model_name(factors)} is more than its main effects, which points to an interaction "
            f"({regression_of(result.data).test} test, {p_clause(test.p_value)}, which stays significant when "
            "corrected for the search)."
        )
        sentences = [claim, *_closeness(result, factors), *sentences]
    elif not result.interaction_search and result.data.factors > 1:
        sentences = [
            "Models were ranked by association, which can hide an interaction; --interactions tests every pair."
        ]
    return sentences


def _of_all_pairs(result: Result) -> list[str]:
    search = result.interaction_search
    if search is None or search.null is None:
        return []
    if not result.interactions:
        return ["No pair has enough filled cells for an interaction test."]
    significant = [pair for pair in result.interactions if is_significant(pair.p_adjusted)]
    linked, unlinked = ([pair for pair in significant if pair.linked is flag] for flag in (True, False))
    tested = f"Of {counted(search.pairs, 'pair')} tested for interaction"
    if unlinked:
        best, findings = unlinked[0], len({pair.finding for pair in unlinked})
        sentences = [
            f"{tested}, {model_name(best.factors)} is more than its main effects, which points to an interaction "
            f"(adjusted {p_clause(best.p_adjusted)}).",
            *_uncertainty(best),
            *_closeness(result, best.factors),
        ]
        if len(unlinked) > 1:
            grouped = f"; through LD they are {counted(findings, 'finding')}" * (findings < len(unlinked))
            sentences.append(f"{len(unlinked):,} listed pairs interact{grouped}.")
    elif len(search.null) < least_permutations(1):
        sentences = [f"{tested}, none could be significant with so few permutations."]
    else:
        best = next((pair for pair in result.interactions if not pair.linked), result.interactions[0])
        sentences = [f"{tested}, none {'that is unlinked ' * bool(linked)}is significant."]
        if best not in linked:
            nearest = f"{model_name(best.factors)} (adjusted {p_clause(best.p_adjusted)})"
            sentences += [f"The nearest{' of those' * bool(linked)} is {nearest}.", *_uncertainty(best)]
    if linked:
        some = (
            f"The pair {model_name(linked[0].factors)} passes"
            if len(linked) == 1
            else f"{len(linked):,} listed pairs pass"
        )
        sentences.append(f"{some} the test with variants that are linked, and so may tag one variant.")
    if search.sampled and not is_estimated(result):
        sentences.append(f"Those permutations searched {sampled_models(result, [search.sampled])}.")
    return sentences


def _closeness(result: Result, names: list[str]) -> list[str]:
    """LD that is real can be invisible in a few variants, or after pruning."""
    placed = [(one.name, one.chromosome, one.position) for one in map(result.factor, names) if one.position]
    return [
        f"{first} and {second} are only {length_text(abs(start - stop))} apart. These data show no LD that reaches so "
        "far, but check a reference panel."
        for (first, chromosome, start), (second, other, stop) in combinations(placed, 2)
        if start and stop and chromosome == other and abs(start - stop) < _CLOSE_BASES
    ]


def interaction_notes(model: FittedModel) -> list[str]:
    test = model.interaction
    if test is None:
        return []
    linked = [
        f"{listed(pair.factors)} are in strong LD (r2 = {pair.r_squared:.2f}), so they may tag one variant."
        for pair in test.strong_ld
    ]
    if test.linked and not linked:
        variants = listed(model.factors) if len(model.factors) == 2 else "Two of its variants"
        linked = [f"{variants} are linked, so they may tag one variant that was not typed."]
    if test.linked is None:
        linked.append("This result predates the check for linked variants; run it again to have that.")
    return [test.note, *linked] if test.note else linked


def _others(result: Result, model: TopModel) -> list[str]:
    others = [other for other in result.top if other is not model and is_significant(other.p_adjusted)]
    if not others:
        return []
    sharing = sum(not set(model.factors).isdisjoint(other.factors) for other in others)
    if len(others) == 1:
        return [f"One other listed model is significant: {model_name(others[0].factors)}."]
    share = {0: "none", len(others): "all"}.get(sharing, f"{sharing:,}")
    verb = "shares" if sharing == 1 else "share"
    sentences = [f"{len(others):,} other listed models are significant; {share} of them {verb} a factor with this one."]
    if alike := sum((other.order, other.finding) == (model.order, model.finding or 0) for other in others):
        sentences.append(f"Through LD, {alike:,} of them and this one are the same finding.")
    return sentences


def signals_in_words(result: Result) -> str | None:
    if result.signals_exhausted is None:
        return None
    if not result.signals:
        return "No independent signal was found."
    names = "; ".join(f"{model_name(signal.factors)} ({p_clause(signal.p_adjusted)})" for signal in result.signals)
    if result.signals_exhausted:
        ending = "The next round found nothing significant."
    elif len(result.signals) == result.options.get("signals"):
        ending = "The search stopped at the number asked for, so there may be more."
    else:
        ending = "The next round has not been searched, so there may be more; run it with --condition."
    return f"{counted(len(result.signals), 'independent signal')}: {names}. {ending}"
