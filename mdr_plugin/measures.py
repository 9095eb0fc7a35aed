"""The twelve built-in fitness measures."""

import numpy as np

from mdr_plugin.core.contingency import ratio
from mdr_plugin.plugins.measure import Floats, Measure


class _Monotone(Measure):
    monotone = True


class Error(_Monotone):
    """The share of samples that are misclassified."""

    name = "error"
    higher_is_better = False

    def score(self, tp: Floats, fp: Floats, fn: Floats, tn: Floats) -> Floats:
        return ratio(fp + fn, tp + fp + fn + tn)


class BalancedAccuracy(_Monotone):
    """The mean of sensitivity and specificity."""

    name = "balanced-accuracy"

    def score(self, tp: Floats, fp: Floats, fn: Floats, tn: Floats) -> Floats:
        return (ratio(tp, tp + fn) + ratio(tn, tn + fp)) / 2


class GMean1(_Monotone):
    """The geometric mean of sensitivity and positive predictive value."""

    name = "g-mean-1"

    def score(self, tp: Floats, fp: Floats, fn: Floats, tn: Floats) -> Floats:
        return np.sqrt(ratio(tp * tp, (tp + fn) * (tp + fp)))


class FMeasure(_Monotone):
    """The harmonic mean of sensitivity and positive predictive value."""

    name = "f-measure"

    def score(self, tp: Floats, fp: Floats, fn: Floats, tn: Floats) -> Floats:
        return ratio(2 * tp, 2 * tp + fn + fp)


class GMean2(_Monotone):
    """The geometric mean of sensitivity and specificity."""

    name = "g-mean-2"

    def score(self, tp: Floats, fp: Floats, fn: Floats, tn: Floats) -> Floats:
        return np.sqrt(ratio(tp * tn, (tp + fn) * (tn + fp)))


class Euclidean(_Monotone):
    """The distance from perfect sensitivity and specificity."""

    name = "euclidean"
    higher_is_better = False

    def score(self, tp: Floats, fp: Floats, fn: Floats, tn: Floats) -> Floats:
        return np.sqrt((1 - ratio(tp, tp + fn)) ** 2 + (1 - ratio(tn, tn + fp)) ** 2)


class Youden(_Monotone):
    """Sensitivity plus specificity, less one."""

    name = "youden"

    def score(self, tp: Floats, fp: Floats, fn: Floats, tn: Floats) -> Floats:
        # As one fraction, chance is exactly 0.
        margins = (tp + fn) * (tn + fp)
        one_class = ratio(tp, tp + fn) + ratio(tn, tn + fp) - 1
        return np.where(margins > 0, ratio(_excess(tp, fp, fn, tn), margins), one_class)


class Psi(_Monotone):
    """The predictive summary index: the two predictive values, less one."""

    name = "psi"

    def score(self, tp: Floats, fp: Floats, fn: Floats, tn: Floats) -> Floats:
        return ratio(_excess(tp, fp, fn, tn), (tp + fp) * (tn + fn))


class ChiSquare(_Monotone):
    """Pearson's statistic, negative for a model that predicts backwards."""

    name = "chi-square"

    def score(self, tp: Floats, fp: Floats, fn: Floats, tn: Floats) -> Floats:
        excess = _excess(tp, fp, fn, tn)
        return ratio((tp + fp + fn + tn) * excess * np.abs(excess), ((tp + fp) * (fn + tn)) * ((tp + fn) * (fp + tn)))


class LikelihoodRatio(_Monotone):
    """The G statistic, negative for a model that predicts backwards."""

    name = "likelihood-ratio"

    def score(self, tp: Floats, fp: Floats, fn: Floats, tn: Floats) -> Floats:
        return 2 * _signed_information(tp, fp, fn, tn)


class Nmi(_Monotone):
    """Mutual information over the entropy of status, negative for a model that predicts backwards."""

    name = "nmi"

    def score(self, tp: Floats, fp: Floats, fn: Floats, tn: Floats) -> Floats:
        return ratio(_signed_information(tp, fp, fn, tn), _entropy(tp + fn, fp + tn))


class NmiTranspose(_Monotone):
    """Mutual information over the entropy of the prediction, negative for a model that predicts backwards."""

    name = "nmi-transpose"

    def score(self, tp: Floats, fp: Floats, fn: Floats, tn: Floats) -> Floats:
        return ratio(_signed_information(tp, fp, fn, tn), _entropy(tp + fp, fn + tn))


def _excess(tp: Floats, fp: Floats, fn: Floats, tn: Floats) -> Floats:
    """Return TP TN - FP FN, as exactly 0 for a rescaled table at chance, which no rounding of the score would give."""
    agree, disagree = tp * tn, fp * fn
    return (agree - disagree) * (np.abs(agree - disagree) > 1e-12 * agree)


def _signed_information(tp: Floats, fp: Floats, fn: Floats, tn: Floats) -> Floats:
    """Return the sum of O ln(O/E), in a form that is accurate near independence and equal for mirror images."""
    excess, cases, controls, high, low = _excess(tp, fp, fn, tn), tp + fn, fp + tn, tp + fp, fn + tn
    agree = _term(tp, excess, cases * high) + _term(tn, excess, controls * low)
    disagree = _term(fp, -excess, controls * high) + _term(fn, -excess, cases * low)
    return np.sign(excess) * np.abs(agree + disagree)


def _term(observed: Floats, excess: Floats, margins: Floats) -> Floats:
    return observed * np.log1p(np.maximum(ratio(excess, margins), -1 + 1e-16))


def _entropy(first: Floats, second: Floats) -> Floats:
    """Return the entropy of two counts, times their sum."""
    return first * np.log1p(ratio(second, first)) + second * np.log1p(ratio(first, second))


BUILT_IN: tuple[type[Measure], ...] = (
    Error,
    BalancedAccuracy,
    GMean1,
    FMeasure,
    GMean2,
    Euclidean,
    Youden,
    Psi,
    ChiSquare,
    LikelihoodRatio,
    Nmi,
    NmiTranspose,
)
