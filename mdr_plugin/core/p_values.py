"""When a p-value is significant, and how many permutations it takes to get one that is."""

import math

Z_95 = 1.959964
"""How many standard errors a 95% interval reaches to either side."""
ALPHA = 0.05
FINEST_ESTIMATE = 1000
"""An estimated p-value is never below the least that so many permutations give: no smaller one has been checked."""


def is_significant(p_value: float | None, alpha: float = ALPHA) -> bool:
    return p_value is not None and round(p_value, 12) <= alpha


def bonferroni(p_value: float | None, tests: int) -> float | None:
    """This correction holds however the tests depend on each other."""
    return None if p_value is None else min(1.0, p_value * tests)


def least_p(permutations: int, estimated: bool) -> float:
    """Before any correction for several tests."""
    return 1 / (1 + (min(permutations, FINEST_ESTIMATE) if estimated else permutations))


def least_permutations(tests: int, alpha: float = ALPHA) -> int:
    """With fewer, no p-value that is corrected for so many tests could be significant."""
    return math.ceil(round(tests / alpha, 6)) - 1
