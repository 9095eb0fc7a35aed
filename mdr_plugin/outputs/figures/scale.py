"""The axis of effects: logarithmic for ratios, and plain for differences. No effect is at 0 on both."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil, exp, floor, log, log10

from matplotlib.ticker import MaxNLocator

_MOST_TICKS = 7
_MARGIN = 0.05
_LADDERS = (1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,)


@dataclass(frozen=True)
class Scale:
    is_ratio: bool
    low: float
    high: float

    @classmethod
    def holding(cls, values: Iterable[float], is_ratio: bool) -> "Scale":
        places = [0.0, *(log(value) if is_ratio else value for value in values)]
        margin = _MARGIN * (max(places) - min(places)) or 1
        return cls(is_ratio, min(places) - margin, max(places) + margin)

    def place(self, value: float) -> float:
        return log(value) if self.is_ratio else value

    def ticks(self) -> tuple[list[float], list[str]]:
        """Their places and labels."""
        values = self._round_ratios() if self.is_ratio and self.high - self.low > log(3) else self._even_steps()
        labels = [f"{value:z,.6g}".replace("-", "\N{MINUS SIGN}") for value in values]
        return list(map(self.place, values)), labels

    def _even_steps(self) -> list[float]:
        low, high = (exp(self.low), exp(self.high)) if self.is_ratio else (self.low, self.high)
        values = MaxNLocator(_MOST_TICKS - 2, steps=[1, 2, 5, 10]).tick_values(low, high)
        # A multiple of the step may miss 0 by rounding.
        return [value * (abs(value) > 1e-9 * (high - low)) for value in map(float, values) if low <= value <= high]

    def _round_ratios(self) -> list[float]:
        low, high = exp(self.low), exp(self.high)
        powers = range(floor(log10(low)), ceil(log10(high)) + 1)
        for ladder in _LADDERS:
            values = [value for power in powers for step in ladder if low <= (value := step * 10.0**power) <= high]
            if len(values) <= _MOST_TICKS - (ladder == (1,)):
                return values
        stride = ceil(len(values) / (_MOST_TICKS - 3))
        return [value for value in values if round(log10(value)) % stride == 0]
