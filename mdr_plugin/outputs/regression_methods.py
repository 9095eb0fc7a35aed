"""The sentences of the methods that depend on the regression. A run and an inspection share them."""

from collections.abc import Iterator

from mdr_plugin.core.background import MOST_VARIANTS
from mdr_plugin.outputs import references
from mdr_plugin.outputs.design import assumption, kinship_source, regression_of
from mdr_plugin.outputs.paragraph import Methods
from mdr_plugin.outputs.wording import (
    adjustment,
    allowances,
    capital,
    counted,
    covariate_names,
    is_adjusted,
    is_quantitative,
    kinship_allowed_for,
    listed,
)
from mdr_plugin.result import Result
from mdr_plugin.result.naming import is_rank_normal


def inspection_methods(result: Result) -> Methods:
    text = Methods()
    weights(result, text)
    if any(model.interaction for model in result.models):
        text.say(f"{interaction_test(result)}.")
    effects(result, text)
    return text


def weights(result: Result, text: Methods) -> None:
    """From the phenotype to each sample's weight."""
    if is_rank_normal(result):
        text.say(
            f"Before anything else, {result.data.phenotype} was replaced by the normal scores of its ranks among the "
            "analysed samples, so means and effects are in standard deviations of those scores."
        )
    if pcs := result.account.options.get("pcs"):
        text.say(_components(int(str(pcs))))
    if result.data.weighted:
        manner = f"As in generalised MDR {text.cite(references.LOU)}"
        text.say(f"{manner}, each sample was weighted by its {_residual(result, text)}.")
    text.say(*_relatives(result))


def _components(count: int) -> str:
    subject = "PC1 was the first principal component"
    if count > 1:
        subject = f"PC1 {'and' if count == 2 else 'to'} PC{count} were the first {count} principal components"
    return (
        f"{subject} of the analysed samples' standardised genotypes, at up to {MOST_VARIANTS:,} common autosomal "
        "variants that were drawn from the whole genotype file and thinned for linkage disequilibrium."
    )


def _residual(result: Result, text: Methods) -> str:
    data, covariates = result.data, listed(covariate_names(result, with_strata=not result.data.time))
    regression = f"a {regression_of(data).model} regression"
    on = f" on {covariates}" if covariates else ""
    sets = f"matched set of {data.matched}"
    if data.time:
        residual, cox = f"martingale residual {text.cite(references.THERNEAU)}", text.cite(references.COX)
        baselines = f" and a baseline hazard for each stratum of {data.strata}" if data.strata else ""
        return f"{residual} from {regression} {cox}{on}, with Efron's method for ties{baselines}"
    if data.matched and is_quantitative(result):
        return f"residual from {regression}{on}, with a term for each {sets}"
    if data.matched:
        return f"residual from {regression}{on}, by the exact conditional likelihood within each {sets}"
    has_axes = data.relatedness and data.relatedness.axes
    return f"residual from {regression}{on}" if covariates or has_axes else "residual from the mean"


def _relatives(result: Result) -> Iterator[str]:
    found = result.data.relatedness
    yield from assumption(result)
    if found and found.finding == "harmless":
        beyond = ", beyond what was adjusted for" if is_adjusted(result) else ""
        yield f"{capital(kinship_source(result))} showed no relatives or ancestry that would inflate the test{beyond}."
    if found and found.finding == "allowed for":
        relatives = ""
        if found.families:
            families = "1 family" if found.families == 1 else f"{found.families:,} families"
            relatives = f", and showed close relatives: {counted(found.relatives, 'sample')} in {families}"
        yield f"Kinship came from {kinship_source(result)}{relatives}."
        if found.inflation is not None:
            yield f"Without allowance for it, the mean chi-square of single variants was {found.inflation:.2f}."
        if found.axes:
            yield f"We added {counted(found.axes, 'principal component')} of the kinship matrix as covariates."
        yield "The residuals were weighted by the inverse covariance of a linear mixed model."


def beside_main_effects(result: Result) -> str:
    """What else the interaction test allows for, to follow `its main effects`."""
    data = result.data
    covariates = " and the covariates" if covariate_names(result) else ""
    return (
        covariates
        + ", within the matched sets" * bool(data.matched)
        + ", allowing for kinship" * kinship_allowed_for(data)
    )


def interaction_test(result: Result) -> str:
    """A sentence without its full stop."""
    test = "an F test" if is_quantitative(result) else "the likelihood ratio"
    if kinship_allowed_for(result.data):
        test = "a score test"
    return (
        f"Interaction was tested by {test} against a {regression_of(result.data).model} model of the factors' "
        f"genotypic main effects{beside_main_effects(result)}"
    )


def effects(result: Result, text: Methods) -> None:
    regression = regression_of(result.data)
    kinds = {effect.kind for model in result.models if model.effects for effect in model.effects.estimates}
    if kinds:
        subject = "Effects were hazard ratios, which" if result.data.time else "Effects"
        fit = regression.fit + " with the mixed model's covariance" * kinship_allowed_for(result.data)
        intervals = "with t" if is_quantitative(result) and not kinship_allowed_for(result.data) else "with Wald"
        intervals = "in the cells of five or more, " * is_quantitative(result) + intervals
        adjusted = f", adjusted for {adjustment(result)}" if adjustment(result) else ""
        text.say(
            f"{subject} came from {fit}, {intervals} 95% intervals{adjusted}; they are not corrected for the models' "
            "selection."
        )
    if "reri" in kinds:
        recoded = ""
        if "reri_recoded" in kinds:
            recoded = f", and again against the group of lowest {regression.level} {text.cite(references.KNOL)}"
        text.say(
            f"The relative excess risk due to interaction (RERI) was computed from the {regression.effect}s of "
            f"carriers, with a delta-method interval{recoded}."
        )
    if any(model.survival for model in result.models):
        unadjusted = "unadjusted " * bool(allowances(result))
        text.say(
            f"A model's high-risk and low-risk groups were compared by {unadjusted}Kaplan-Meier curves, with pointwise "
            "95% log-log bands, and by their hazard ratio; both are optimistic, as the same samples chose the groups."
        )
