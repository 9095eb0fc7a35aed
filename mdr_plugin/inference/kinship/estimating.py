"""Tests and effects among relatives: one step of generalised estimating equations from the ordinary fit.

For a trait that is generalised least squares.
"""

import numpy as np

from mdr_plugin.core.contingency import Floats, ratio
from mdr_plugin.inference.kinship.covariance import Covariance
from mdr_plugin.inference.likelihoods.newton import Local, equations_of
from mdr_plugin.inference.regression import Equations

_LEAST_INFORMATION = 1e-4
"""As a share of what unrelated samples would give."""


def related_equations(columns: Floats, local: Local, covariance: Covariance) -> tuple[Equations, Floats]:
    """Return the slopes' information, and their scores along its known directions."""
    plain, spreads = equations_of(columns, local), np.sqrt(local.variances)
    basis = plain.known / np.sqrt(plain.sizes)
    terms, standard = local.centred(basis.T @ columns), ratio(local.residuals, spreads)
    weighed = covariance.inverse(terms * spreads) / ((covariance.unit(standard) if standard.any() else 0) or 1)
    information = weighed @ ratio(local.curvature(terms), spreads).T
    sizes, turns = np.linalg.eigh((information + information.T) / 2)
    return plain._replace(sizes=np.maximum(sizes, _LEAST_INFORMATION), known=basis @ turns), weighed @ standard @ turns


def related_score(columns: Floats, local: Local, covariance: Covariance) -> float:
    equations, scores = related_equations(columns, local, covariance)
    return float(scores**2 @ (1 / equations.sizes))
