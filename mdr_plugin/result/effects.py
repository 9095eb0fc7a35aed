"""The sizes of a model's effects, as plain data."""

from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["cell", "allele", "level", "product", "carriers", "reri", "reri_recoded"]
"""
- `cell`: a cell against the reference cell.
- `allele`: one more copy of a variant's effect allele, at one level of its partner.
- `level`: one level of a factor against its reference level, at one level of its partner.
- `product`: how much one factor's effect changes with the other.
- `carriers`: as `cell`, once the two genotypes with the effect allele are joined.
- `reri`: the relative excess risk due to interaction, from the odds or hazard ratios of four such groups.
- `reri_recoded`: the same against the one of the four with the lowest odds, where that is not the reference.
"""
RERI_KINDS = ("reri", "reri_recoded")
Scale = Literal["odds ratio", "hazard ratio", "difference"]


@dataclass(frozen=True)
class Effect:
    """One comparison: an odds ratio for a status, a hazard ratio for an event, a difference for a trait, or a RERI."""

    kind: Kind
    levels: list[str]
    reference: list[str]
    """Both have an entry for each factor of the model. In an effect per allele, a variant's entry is an allele."""
    samples: int = 0
    """In the groups that it compares."""
    estimate: float | None = None
    interval: tuple[float, float] | None = None
    """Of 95%."""
    standard_error: float | None = None
    """For a ratio, that of its logarithm."""
    p_value: float | None = None
    """Neither this nor the interval is corrected for any search. A RERI has none."""
    note: str | None = None
    """Why there is no estimate, or why to read it with care."""

    @property
    def changed(self) -> list[int]:
        """The places, among the model's factors, of those whose levels it compares."""
        return [place for place, level in enumerate(self.levels) if level != self.reference[place]]


@dataclass(frozen=True)
class Effects:
    """Adjusted for the covariates and strata, in the samples that are called at every factor."""

    scale: Scale = "odds ratio"
    samples: int = 0
    reference: list[str] = field(default_factory=list)
    """The levels of the reference cell."""
    estimates: list[Effect] = field(default_factory=list)
    per_allele_fits: bool = True
    """False if the cells depart from what the effects per allele and their product describe."""
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        """Refuse what only a damaged file could hold."""
        for effect in self.estimates:
            if not len(effect.levels) == len(effect.reference) == len(self.reference) or not effect.changed:
                raise ValueError("an effect does not compare levels of its model's factors")
            low, high = effect.interval or (None, None)
            if low is None or high is None or effect.estimate is None:
                is_sound = effect.interval is None and effect.estimate is None
            else:
                is_sound = low <= effect.estimate <= high and (low > 0 or not self.is_ratio(effect))
            if not is_sound:
                raise ValueError("an effect is at odds with its interval")

    def is_ratio(self, effect: Effect) -> bool:
        return self.scale != "difference" and effect.kind not in RERI_KINDS

    def note_on(self, effect: Effect) -> str | None:
        """Its note, in the words of its scale."""
        if effect.note and self.scale == "hazard ratio":
            return effect.note.replace("cases", "events").replace("controls", "censored")
        return effect.note

    def of_kind(self, *kinds: Kind) -> list[Effect]:
        return [effect for effect in self.estimates if effect.kind in kinds]
