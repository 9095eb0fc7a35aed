"""What a study's design makes of the words: the regression and its ratio, and what is said of relatives."""

from dataclasses import dataclass, replace
from pathlib import PurePath

from mdr_plugin.outputs.wording import counted, is_adjusted, kinship_allowed_for
from mdr_plugin.result import Data, Result


@dataclass(frozen=True)
class Regression:
    """The one behind the weights, the interaction tests and the effects."""

    model: str
    """As in `a logistic model`."""
    fit: str
    """As in `effects came from logistic regression`."""
    effect: str
    level: str
    """What an effect compares, as in `the group of lowest odds`."""
    test: str = "likelihood-ratio"
    """As in `a likelihood-ratio test`."""
    statistic: str = "likelihood ratio"


def regression_of(data: Data) -> Regression:
    if data.cases is None:
        own = Regression("linear", "least squares", "difference", "mean")
    elif data.time:
        own = Regression("Cox", "Cox regression", "hazard ratio", "hazard")
    elif data.matched:
        own = Regression("conditional logistic", "conditional logistic regression", "odds ratio", "odds")
    else:
        own = Regression("logistic", "logistic regression", "odds ratio", "odds")
    if not kinship_allowed_for(data):
        return own
    fit = "generalised least squares" if data.cases is None else "generalised estimating equations"
    return replace(own, fit=fit, test="score", statistic="score statistic")


def kinship_file(result: Result) -> str | None:
    """The name of the GRM, if one was given."""
    option = str(result.options.get("kinship", "auto"))
    return None if option in ("auto", "none") else PurePath(option).name


def kinship_source(result: Result) -> str:
    """Such as `4,096 variants drawn from the whole genotype file`."""
    variants = result.data.relatedness.variants if result.data.relatedness else 0
    sources = [f"the relationship matrix in {name}" for name in [kinship_file(result)] if name]
    return " and ".join(
        sources + [f"{counted(variants, 'variant')} drawn from the whole genotype file"] * bool(variants)
    )


def assumption(result: Result) -> list[str]:
    """The sentence that says what is taken on trust about relatives, if anything is."""
    match result.data.relatedness and result.data.relatedness.finding:
        case "too few variants":
            # Covariates, strata and sets may well stand for ancestry.
            ancestry = "" if is_adjusted(result) else " and of one ancestry"
            return [f"With too few variants to tell, the samples are assumed to be unrelated{ancestry}."]
        case "not checked":
            return ["With --kinship none, the samples are assumed to be unrelated."]
    return []
