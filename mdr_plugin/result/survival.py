"""How a model's high and low groups fare over time, as plain data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Curve:
    """A Kaplan-Meier curve, at the first of its `Survival`'s times. It stops where fewer than five are at risk."""

    event_free: list[float]
    """The share with no event up to and including each time."""
    lower: list[float]
    upper: list[float]
    """These two are its pointwise 95% band."""
    at_risk: list[int]


@dataclass(frozen=True)
class Survival:
    """The groups were chosen on these same samples, so all of this is optimistic, and there is no p-value."""

    times: list[float]
    """Round and evenly spaced from 0, so that none is a person's own."""
    high: Curve | None
    low: Curve | None
    """None for a group of fewer than five. Neither is adjusted for anything."""
    hazard_ratio: float | None = None
    """Of high against low, beside the covariates."""
    interval: tuple[float, float] | None = None
    """Of 95%."""

    def __post_init__(self) -> None:
        """Refuse what only a damaged file could hold."""
        for curve in filter(None, (self.high, self.low)):
            lengths = {len(values) for values in vars(curve).values()}
            if len(lengths) > 1 or not 0 < len(curve.at_risk) <= len(self.times):
                raise ValueError("a survival curve is at odds with its times")
        if self.hazard_ratio is None or self.interval is None:
            is_sound = self.hazard_ratio is None and self.interval is None
        else:
            is_sound = 0 < self.interval[0] <= self.hazard_ratio <= self.interval[1]
        if not is_sound:
            raise ValueError("a hazard ratio is at odds with its interval")
