"""When a p-value is significant, and how many permutations it takes to get one that is."""

import math

ALPHA = 0.05


def is_significant(p_value: float | None, alpha: float = ALPHA) -> bool:
    return p_value is not None and round(p_value, 12) <= alpha


def least_permutations(tests: int, alpha: float = ALPHA) -> int:
    """With fewer, no p-value that is corrected for so many tests could be significant."""
    return math.ceil(round(tests / alpha, 6)) - 1
