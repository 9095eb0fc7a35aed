"""What is said of matched sets, times, normal scores and relatives."""

import html
from dataclasses import replace

import pytest
from outputs.designs import designed, with_survival
from outputs.made_up import made_up, variants, with_real_effects

from mdr_plugin.core.kinship import Relatedness
from mdr_plugin.outputs.accuracy import accuracy_table
from mdr_plugin.outputs.command import command
from mdr_plugin.outputs.effect_tables import basis
from mdr_plugin.outputs.exhibits import exhibits
from mdr_plugin.outputs.methods import methods
from mdr_plugin.outputs.report import render_report
from mdr_plugin.outputs.summary import summarise
from mdr_plugin.outputs.verdict import in_words
from mdr_plugin.outputs.wording import terms

ALLOWED = Relatedness("allowed for", 4096, 1.437, 3, 40, 130)
TOO_FEW = Relatedness("too few variants", 20)
SETS = {"matched": "pair", "sets": 600, "weighted": True}
UNRELATED = "With too few variants to tell, the samples are assumed to be unrelated"


def paragraph(result):
    return " ".join(methods(result).sentences)


def pair(quantitative=False):
    return with_real_effects(variants("rs1", "rs2"), quantitative)


def lacking(text, *phrases):
    return [phrase for phrase in phrases if phrase not in " ".join(text.split())]


@pytest.mark.parametrize("shape", [{}, {"p_adjusted": (0.4, 0.5)}, {"p_adjusted": (0.4, 0.5), "permutations": 9}])
@pytest.mark.parametrize(
    ("data", "sentence"),
    [
        ({"relatedness": TOO_FEW}, f"{UNRELATED} and of one ancestry."),
        ({"relatedness": TOO_FEW, "time": "years", "weighted": True}, f"{UNRELATED} and of one ancestry."),
        ({"relatedness": TOO_FEW, "covariates": ["age"]}, f"{UNRELATED}."),
        ({"relatedness": TOO_FEW, "strata": "site"}, f"{UNRELATED}."),
        ({"relatedness": TOO_FEW, **SETS}, f"{UNRELATED}."),
        ({"relatedness": Relatedness("not checked")}, "With --kinship none, the samples are assumed to be unrelated."),
    ],
)
def test_a_verdict_ends_with_what_is_assumed_and_the_methods_say_the_same(shape, data, sentence):
    result = designed(made_up(**shape), **data)
    assert in_words(result).details[-1] == sentence
    assert sentence in paragraph(result) and paragraph(result).count("unrelated") == 1
    assert "unrelated" not in summarise(designed(made_up(permutations=0), **data))


def test_harmless_kinship_is_only_in_the_methods_and_an_old_result_keeps_its_words():
    old, result = made_up(), designed(made_up(), relatedness=Relatedness("harmless", 4096, 1.0))
    assert summarise(result) == summarise(old) and "unrelated" not in summarise(old) + paragraph(result)
    assert "4,096 variants drawn from the whole genotype file showed no relatives or ancestry" in paragraph(result)
    assert "which assumes unrelated samples." in paragraph(old)


def test_kinship_with_no_covariates_is_not_taken_for_an_adjustment_or_a_trait():
    result = designed(pair(), {"kinship": "auto"}, relatedness=ALLOWED, weighted=True)
    summary, page = summarise(result), html.unescape(render_report(result))
    sentence = "Relatives and ancestry are allowed for, by their kinship."
    assert summary.split("\n\n")[0].endswith(sentence) and in_words(result).details[-1] == sentence
    assert "score test of interaction" in " ".join(in_words(result).details)
    assert not lacking(
        page,
        "Kinship came from 4,096 variants drawn from the whole genotype file",
        "130 samples in 40 families",
        "was 1.44",
        "3 principal components",
        "inverse covariance of a linear mixed model",
        "permutations of the whitened residuals",
        "close relatives as alike as observed",
        "kept the families whole",
        "a score test against a logistic model",
        "Odds ratios from generalised estimating equations, adjusted for kinship,",
        "Unadjusted odds ratio",
        ">Score statistic<",
    )
    for words in ("Adjusted for", "from the mean", "unrelated", "ikelihood ratio", "estimated"):
        assert words not in summary + page


def test_a_given_matrix_is_named_and_absent_figures_are_left_out():
    found = Relatedness("allowed for")
    result = designed(pair(quantitative=True), {"kinship": "in/<a>.grm"}, relatedness=found)
    text = paragraph(result)
    assert not lacking(text, "Kinship came from the relationship matrix in <a>.grm.", "generalised least squares")
    assert len(lacking(text, "families", "close relatives", "chi-square of single", "principal")) == 4
    assert terms(result).cases == "Above fit"


def test_a_matched_status_has_conditional_odds_ratios_and_none_from_plain_counts():
    result = designed(pair(), **SETS)
    assert not lacking(
        paragraph(result),
        "controls in 600 matched sets",
        "conditional logistic regression, by the exact conditional likelihood within each matched set of pair",
        "of residuals within the matched sets",
        "kept the matched sets whole",
        "against a conditional logistic model of the factors' genotypic main effects, within the matched sets;",
        "Effects came from conditional logistic regression",
    )
    assert basis(result, result.models[1]).startswith("Odds ratios from conditional logistic regression")
    assert "Adjusted for the matched sets of pair." in summarise(result) and "600 matched sets" in repr(result)
    table = accuracy_table(result, exhibits(result)[0])
    assert table.columns[0].texts == ["Balanced accuracy", "Sensitivity", "Specificity"]
    assert {len(column.texts) for column in table.columns} == {3}


def test_a_matched_trait_has_a_term_for_each_set():
    result = designed(pair(quantitative=True), covariates=["age"], **SETS)
    assert "a linear regression on age, with a term for each matched set of pair." in paragraph(result)


def test_the_methods_of_times_name_the_baselines_the_permutations_and_their_sources():
    result = designed(with_survival(), strata="site")
    assert not lacking(
        paragraph(result),
        "martingale residual [3] from a Cox regression [4] on age, with Efron's method for ties and a baseline hazard "
        "for each stratum of site.",
        "allows censoring to differ by genotype",
        "the likelihood ratio against a Cox model",
        "hazard ratios, which came from Cox regression, with Wald",
    )
    assert [paper.split()[0] for paper in methods(result).references[2:4]] == ["Therneau", "Cox"]


def test_a_sparse_hazard_ratio_is_marked_in_terms_of_events():
    effects = with_survival().models[1].effects
    assert effects.note_on(replace(effects.estimates[0], note="few cases or controls")) == "few events or censored"


def test_normal_scores_label_every_mean_and_difference():
    plain = pair(quantitative=True)
    result = designed(plain, {"transform": "rank-normal"})
    assert not lacking(summarise(result), "as the normal scores of its ranks", "Mean, in SD", "Difference, in SD")
    assert not lacking(
        render_report(result),
        "mean status, in standard deviations (SD) of its normal scores",
        "Difference in status, in SD",
        "status was replaced by the normal scores of its ranks among the analysed samples",
    )
    assert set(result.effects_frame().scale) == {"difference in SD", "difference of differences in SD"}
    assert "mean_in_sd" in result.cells_frame() and "SD" not in summarise(plain) + paragraph(plain)


def test_the_command_repeats_the_options_and_looks_for_no_relatives_where_the_result_did_not():
    assert "--kinship" not in command(made_up(kinship="auto", transform=None))
    assert "--kinship none" in command(made_up())
    assert not lacking(
        command(made_up(kinship="my grm", transform="rank-normal")), "--kinship 'my grm'", "--transform rank-normal"
    )
