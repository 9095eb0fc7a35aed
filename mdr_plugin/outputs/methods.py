"""A methods paragraph for a paper, true to the options of the run."""

from collections.abc import Iterator

from mdr_plugin.core.p_values import ALPHA
from mdr_plugin.outputs import imputation_methods, references, regression_methods
from mdr_plugin.outputs.paragraph import Methods
from mdr_plugin.outputs.wording import (
    capital,
    cohort,
    counted,
    covariate_names,
    is_estimated,
    is_quantitative,
    kinship_allowed_for,
    labeller_name,
    listed,
    measure_name,
    models_searched,
    order_span,
    permutation_count,
    reach_text,
    restriction,
    sampled_models,
    scheme_name,
)
from mdr_plugin.result import InteractionSearch, Result


def methods(result: Result) -> Methods:
    text = Methods()
    for topic in (
        _steps,
        _search,
        regression_methods.weights,
        _labels,
        _scores,
        _validation,
        _kept_together,
        _permutations,
        _beyond_association,
        _interactions,
        regression_methods.effects,
    ):
        topic(result, text)
    return text


def _steps(result: Result, text: Methods) -> None:
    for step in result.account.steps:
        tallies = {"sample": step.samples, "variant": step.variants}
        kept = " and ".join(f"{one.analysed:,} of {counted(one.read, noun)}" for noun, one in tallies.items())
        source = f" {text.cite(step.citation)}" if step.citation else ""
        text.say(f"{capital(step.name)} with {step.program}{source} ({step.options}) kept {kept}.")
        if left_out := [
            f"{counted(count, noun)} ({reason})"
            for noun, one in tallies.items()
            for reason, count in one.left_out.items()
            if count
        ]:
            text.say(f"It left out {listed(left_out)}.")


def _search(result: Result, text: Methods) -> None:
    among = f", among {restriction(result)}" if result.searched else ""
    software = f"mdr-plugin {result.versions.get('mdr-plugin', '')}".strip()
    samples = (
        f"{counted(result.data.samples, 'sample')}, with {cohort(result)}," if result.data.time else cohort(result)
    )
    text.say(
        f"We analysed {counted(result.data.factors, 'factor')} in {samples} by multifactor dimensionality "
        f"reduction (MDR) {text.cite(references.RITCHIE)}, using {software}.",
        f"The search was exhaustive over {order_span(result)}{among} ({counted(models_searched(result), 'model')}).",
    )
    for reader, credit in result.account.credits.items():
        text.credit(credit, f"Genotypes were read as {reader}.")
    imputation_methods.hard_calls(result, text)


def _origin(result: Result, role: str) -> str:
    """Such as ` (from the plugin mine 1.0)`; empty for a built-in."""
    provider = result.versions.get(role, "mdr-plugin ")
    return "" if provider.startswith("mdr-plugin ") else f" (from the plugin {provider})"


def high_rule(result: Result) -> str:
    """When a cell is labelled high, as a clause."""
    if name := labeller_name(result):
        return f"the labeller {name} called it so"
    threshold = result.options.get("threshold")
    relation = "greater than" if result.options.get("tie") == "low" else "at least"
    ratio = "summed positive to summed negative residuals" if result.data.weighted else "cases to controls"
    return f"its ratio of {ratio} was {relation} {threshold or 'that of all samples called at every factor'}"


def _labels(result: Result, text: Methods) -> None:
    if not (name := labeller_name(result)):
        text.say(f"A cell was labelled {'high' if is_quantitative(result) else 'high risk'} if {high_rule(result)}.")
        return
    if result.data.weighted:
        text.say(
            "In labelling a cell, its summed positive and negative residuals stood for cases and controls, scaled to "
            "vary by chance as counts do."
        )
    _chosen(text, f"Cells were labelled by the rule {name}{_origin(result, f'labeller {name}')}.", result, "labeller")


def _chosen(text: Methods, plain: str, result: Result, selector: str) -> None:
    """Name a plugin, and then let it speak."""
    credit = result.credits.get(selector)
    if credit and credit.sentence:
        text.say(plain)
    text.credit(credit, plain)


def _scores(result: Result, text: Methods) -> None:
    name = measure_name(result).replace("NMI", "normalised mutual information (NMI)")
    paper = references.VELEZ if result.options.get("measure") == "balanced-accuracy" else references.BUSH
    source = _origin(result, f"measure {result.options.get('measure')}") or f" {text.cite(paper)}"
    direction = "" if result.higher_is_better else ", for which lower is better"
    _chosen(text, f"Models were scored by {name}{source}{direction}.", result, "measure")
    if result.options.get("unclassified") == "drop":
        text.say("Samples with a missing call or in an unlabelled cell were left out of a model's score.")
    else:
        text.say(
            "Where samples had a missing call or fell in an unlabelled cell, the two-way table was rescaled to all "
            "samples, keeping its high-risk share and its chi-square."
        )


def _validation(result: Result, text: Methods) -> None:
    options = result.options
    match options.get("validation"):
        case "cv":
            rule = "the highest consistency, then the best testing score"
            if options.get("select") == "parsimony":
                rule = f"the lower order where consistency and testing score disagreed {text.cite(references.GORY)}"
            text.say(
                f"Under {scheme_name(result)}, each order's model was the one with the best training score in most "
                f"folds (its cross-validation consistency, CVC), and the final model was chosen by {rule}."
            )
            if options.get("repeats", 1) != 1:
                text.say("Held-out counts were averaged over the repeats.")
        case "three-way":
            labels = "relabelled within each part" if options.get("refit") else "never labelled by the samples scored"
            text.say(
                f"Samples were split {options.get('split')} into training, testing and validation parts "
                f"{text.cite(references.GORY)}, which in turn shortlisted models, chose one of each order, and "
                f"chose the order; cells were {labels}."
            )
        case "none":
            text.say("No samples were held out.")
        case _:
            source = _origin(result, f"scheme {options.get('validation')}")
            _chosen(text, f"Models were chosen by {scheme_name(result)}{source}.", result, "validation")


def _has_families(result: Result) -> bool:
    found = result.data.relatedness
    return bool(found and found.families and kinship_allowed_for(result.data))


def _kept_together(result: Result, text: Methods) -> None:
    if result.best and result.data.matched:
        text.say("The validation groups kept the matched sets whole.")
    if result.best and _has_families(result) and not result.options.get("fold_file"):
        text.say("Validation groups that were made by chance kept the families whole.")


def _permutations(result: Result, text: Methods) -> None:
    if result.null is None:
        text.say("No permutation test was made.")
        return
    orders = len(result.leaders())
    multiplied = f", and multiplied the p-value by the {orders} orders searched" if orders > 1 else ""
    # Only a result of the first release has no finding on relatives, which is told with the weights.
    assumed = "" if result.data.relatedness else ", which assumes unrelated samples"
    search = "search" if is_estimated(result) else "whole search"
    text.say(
        f"The {search} was repeated on {counted(permutation_count(result), 'permutation')} of {_shuffled(result)} "
        f"(seed {result.options.get('seed')}){assumed}.",
        *_how_shuffled(result),
    )
    if is_estimated(result):
        text.say(
            f"P-values were estimated: the permutations searched {sampled_models(result)}, and the distribution of "
            "the best score of all models was extrapolated from a Gumbel fit to their best scores, in the manner of "
            f"gammaMAXT {text.cite(references.VAN_LISHOUT)}."
        )
    text.say(
        "To control the family-wise error, we compared each model's score on all samples with each permutation's best "
        f"score of the same order{multiplied}; adjusted p-values of at most {ALPHA} were called significant.",
    )
    if covariate_names(result):
        text.say("With adjustment this test is approximate.")
    elif result.data.time or kinship_allowed_for(result.data):
        text.say("This test is approximate.")


def _shuffled(result: Result) -> str:
    """What was shuffled, and within what."""
    if kinship_allowed_for(result.data):
        return "the whitened residuals"
    if result.data.time:
        return "residuals"
    if result.data.matched:
        return "residuals within the matched sets"
    shuffled = "residuals" if result.data.weighted else "status"
    limits = ["the validation groups"] if result.best and result.shuffled_within_groups else []
    if result.data.covariates:
        fitted = "spread" if is_quantitative(result) else "risk"
        limits.append(f"sets of samples alike in their covariates or fitted {fitted}")
    elif result.data.strata:
        limits.append("the strata")
    return f"{shuffled} within {' and '.join(limits)}" if limits else shuffled


def _how_shuffled(result: Result) -> Iterator[str]:
    if result.data.time:
        yield (
            "Each permutation dealt the weights out again so that each sample's had mean 0 and a variance that matched "
            "its own follow-up, which allows censoring to differ by genotype."
        )
    if _has_families(result):
        yield "The permutations kept close relatives as alike as observed."


def _beyond_association(result: Result, text: Methods) -> None:
    if result.signals_exhausted is not None:
        trend = "; single variants also had a trend test" if result.top[0].order == 1 else ""
        text.say(
            "Independent signals were sought by searching, without validation, the residuals from the signals already "
            f"found and from those variants in LD with them that added to them{trend}."
        )


def _interactions(result: Result, text: Methods) -> None:
    if not any(model.interaction for model in result.models):
        return
    text.say(f"{regression_methods.interaction_test(result)}; those p-values are not corrected for the search.")
    robust = f"that test and one that is robust to small cells both stayed at or below {ALPHA} when multiplied by"
    if search := result.interaction_search:
        _all_pairs(result, search, text)
        if result.top[-1].order > 2:
            text.say(f"A larger significant model was called an interaction only if {robust} the number of models.")
    else:
        text.say(
            f"The most significant model was called an interaction only if {robust} the number of ways to choose a "
            "factor's partners; for any other significant model, by the number of models."
        )
    if any(model.interaction and model.interaction.linked is not None for model in result.models):
        near = ""
        if result.reach:
            near = f", or within {reach_text(result.reach)} (twice the distance at which r2 fell to its background),"
        text.say(
            f"Variants with a common proxy (r2 of at least 0.2){near} were taken as linked. Such variants can jointly "
            f"tag one untyped variant {text.cite(references.DE_LOS_CAMPOS)}, so no interaction was claimed between "
            "them."
        )


def _all_pairs(result: Result, search: InteractionSearch, text: Methods) -> None:
    source = "summed residuals, less any strong main effects," if result.data.weighted else "counts"
    text.say(
        f"All {counted(search.pairs, 'pair')} were also ranked by a test of their cells' {source} against their "
        "two main effects, taking the lesser of the likelihood-ratio and score statistics; the leading pairs were then "
        "tested by regression, and given the largest of those p-values."
    )
    if search.null is not None:
        how = ""
        if search.sampled:
            how = f", extrapolated {text.cite(references.VAN_LISHOUT)} from {sampled_models(result, [search.sampled])}"
        permutations = counted(len(search.null), "permutation")
        text.say(f"Their family-wise p-values came from the best pair of each of {permutations}{how}.")
