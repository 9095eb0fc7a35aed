"""The parts of a result, as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import comb
from typing import Literal

from mdr_plugin.core.dataset import FEWEST_SHOWN, Account, Credit, Factor
from mdr_plugin.core.errors import UsageError
from mdr_plugin.core.kinship import Relatedness
from mdr_plugin.result.effects import Effects
from mdr_plugin.result.survival import Survival


@dataclass(frozen=True)
class Table:
    """Counts of samples. For a quantitative trait, cases are the samples above their fitted value."""

    tp: int
    fp: int
    fn: int
    tn: int
    unclassified_cases: int
    unclassified_controls: int


@dataclass(frozen=True)
class OrderModel:
    """The model that the validation scheme chose for one order; without validation, the head of its top list."""

    order: int
    factors: list[str]
    cvc: int | None
    train: float
    test: float | None
    p_value: float | None
    test_balanced_accuracy: float | None
    test_table: Table | None
    """Held-out counts; summed weights in a weighted analysis. Under `--repeats`, their rounded means."""


@dataclass(frozen=True)
class TopModel:
    """A model labelled and scored on all samples."""

    order: int
    factors: list[str]
    score: float
    p_adjusted: float | None
    balanced_accuracy: float
    table: Table
    p_interval: tuple[float, float] | None = None
    """A 95% interval for the exact `p_adjusted`, where that is estimated."""
    finding: int | None = None
    """The rank, within its order, of the first model that is one finding with it through LD; maybe its own."""


@dataclass(frozen=True)
class Cell:
    """A combination of levels that at least one sample has."""

    levels: list[str]
    cases: int
    controls: int
    risk: Literal["high", "low"] | None
    """None if the labeller gave none, or all of its samples have weight 0."""
    weights: list[int] | None = None
    """In a weighted analysis, the summed positive and negative weights that gave the label."""
    mean: float | None = None
    """Of a quantitative trait. A cell of fewer than five has neither this nor weights, which would tell as much."""

    @property
    def shown_mean(self) -> float | None:
        """A result of the first release has a mean for every cell."""
        return self.mean if self.cases + self.controls >= FEWEST_SHOWN else None


@dataclass(frozen=True)
class Linkage:
    factors: list[str]
    r_squared: float


@dataclass(frozen=True)
class Interaction:
    """Whether a model is more than its main effects. Not corrected for the search."""

    information_gain: float | None
    """In bits, on full genotypes: what the factors tell together beyond every smaller set of them."""
    statistic: float | None
    degrees_of_freedom: int
    p_value: float | None
    main_effects_explain: bool
    strong_ld: list[Linkage]
    note: str | None = None
    """Why a figure is absent or should be read with care."""
    cautious_p: float | None = None
    """At least `p_value`, and not flattered by small cells, outliers, unequal spread or a strong third factor."""
    linked: bool | None = None
    """Whether two of its variants could tag one untyped variant. None in a result of the first release."""

    @property
    def may_tag_one_variant(self) -> bool:
        """A result of the first release knows only of strong LD."""
        return bool(self.linked or self.strong_ld)


@dataclass(frozen=True)
class FittedModel:
    """A reported model, fitted on all samples."""

    factors: list[str]
    score: float
    balanced_accuracy: float
    table: Table
    cells: list[Cell]
    interaction: Interaction | None = None
    weighed: Table | None = None
    """In a weighted analysis, the summed weights that the score comes from."""
    effects: Effects | None = None
    """Only for the result's `models`."""
    survival: Survival | None = None
    """The same, and only with times."""


@dataclass(frozen=True)
class Gain:
    """A node (one factor) or an edge (two) of the interaction graph, as a share of the phenotype's entropy."""

    factors: list[str]
    share: float


@dataclass(frozen=True)
class Signal:
    factors: list[str]
    p_adjusted: float


@dataclass(frozen=True)
class NullDistribution:
    """What each permutation scored."""

    test: list[float] | None
    """The `test` of its chosen model."""
    top: dict[str, list[float]]
    """Its best all-sample score, by order. A sampled order has as many quantiles of its estimated distribution."""


@dataclass(frozen=True)
class Sampled:
    """An order of which the permutations searched only the models of some factors."""

    order: int
    factors: int
    models: int


@dataclass(frozen=True)
class InteractingPair:
    """A pair in the list of `--interactions`."""

    factors: list[str]
    p_value: float
    """The larger of the search's own and its test's `cautious_p`. It is not corrected for the search."""
    p_adjusted: float | None
    linked: bool
    p_interval: tuple[float, float] | None = None
    finding: int | None = None
    """These two are as in the top list."""


@dataclass(frozen=True)
class InteractionSearch:
    pairs: int
    null: list[float] | None = None
    """The smallest p-value of each permutation, or as many quantiles of its estimate. None while untested."""
    sampled: Sampled | None = None
    """Only where its p-values are estimated."""


@dataclass(frozen=True)
class Site:
    """A factor of some listed model, and what a paper says of it."""

    factor: Factor
    frequency: float | None
    """Of the allele that a call counts, among the analysed samples. None for an exposure."""
    genes: list[str]


@dataclass(frozen=True)
class Chromosome:
    """The stretch of one in which the searched variants lie."""

    name: str
    first: int
    last: int


@dataclass(frozen=True)
class Reach:
    """Variants that are closer than this count as linked."""

    distance: int
    unit: Literal["bases", "columns"]


@dataclass(frozen=True)
class Data:
    cases: int | None
    controls: int | None
    """Both None for a quantitative trait."""
    factors: int
    samples: int
    phenotype: str
    case: str | None
    covariates: list[str]
    strata: str | None
    weighted: bool
    checksum: str
    time: str | None = None
    """The column of times. Cases are then the samples with the event."""
    matched: str | None = None
    sets: int | None = None
    """The column of matched sets, and how many were analysed."""
    relatedness: Relatedness | None = None
    """None in a result of the first release."""


@dataclass(frozen=True)
class Stretches:
    """Digests of a model's calls in `length` neighbouring samples, by which those are known in another file."""

    length: int
    digests: list[str]


@dataclass(frozen=True)
class Roster:
    """Lets a prediction recognise the analysed samples, though it holds no ID or genotype."""

    cohort: str
    """A digest of all the IDs in the genotype file."""
    members: str
    """A bit for each of those IDs, in sorted order: whether it was analysed. In hexadecimal."""
    stretches: list[Stretches]
    """For each of the result's `models`."""
    listed: list[Stretches] = field(default_factory=list)
    """The same for its `listed`."""


@dataclass(frozen=True)
class Verdict:
    """What the analysis found. Association rests on the smallest `p_adjusted` of the top list alone."""

    status: Literal["significant", "not significant", "too few permutations", "not tested"] = "not tested"
    significant: bool = False
    factors: list[str] | None = None
    """The model with the smallest `p_adjusted`, significant or not; None if nothing was tested."""
    p_adjusted: float | None = None
    interaction: list[str] | None = None
    """The factors of the interaction that the analysis claims, if it claims one."""
    interaction_from: Literal["top", "signals", "interactions"] | None = None
    """The list in which that was found."""


@dataclass(frozen=True, repr=False)
class Record:
    """All that is saved of an analysis.

    A field added in a later release needs a default, so that every saved result still opens.
    """

    data: Data
    best: OrderModel | None
    orders: list[OrderModel]
    top: list[TopModel]
    models: list[FittedModel]
    """Each order's model, the head of each order's top list, each signal, and the leading interactions."""
    factors: list[Factor]
    """Those of `models`."""
    null: NullDistribution | None
    """None while untested: no permutations were asked for, or they have not finished."""
    higher_is_better: bool
    options: dict[str, object]
    account: Account
    versions: dict[str, str]
    graph: list[Gain] = field(default_factory=list)
    signals: list[Signal] = field(default_factory=list)
    signals_exhausted: bool | None = None
    """True once a round found nothing significant; None if signals were not sought."""
    folds: int | None = None
    """What `cvc` is out of: the scheme's training sets. None without a `cvc`."""
    digests: dict[str, str] = field(default_factory=dict)
    """Of the content of each file that one of `options` names."""
    roster: Roster | None = None
    verdict: Verdict = Verdict()
    p_values: Literal["exact", "estimated"] = "exact"
    sampled: list[Sampled] = field(default_factory=list)
    """Empty unless the p-values are estimated."""
    searched: dict[str, int] = field(default_factory=dict)
    """By order, how many models were searched. Empty if that was all of them."""
    interactions: list[InteractingPair] = field(default_factory=list)
    interaction_search: InteractionSearch | None = None
    """None without `--interactions`."""
    listed: list[FittedModel] = field(default_factory=list)
    """The models of `top` and `interactions` that are not among `models`, down to the 1,000th of each list."""
    sites: list[Site] = field(default_factory=list)
    """The factors of `models` and of every list."""
    chromosomes: list[Chromosome] = field(default_factory=list)
    reach: Reach | None = None
    """Of LD. None if the variants show none."""
    credits: dict[str, Credit] = field(default_factory=dict)
    """The words that the measure, the labeller and the scheme gave for the methods, by the option that names each."""
    shuffled_within_groups: bool = True
    """False where each sample's group of the scheme moved with its phenotype."""

    def models_searched(self, order: int) -> int:
        return self.searched.get(str(order), comb(self.data.factors, order))

    @cached_property
    def fitted(self) -> dict[frozenset[str], FittedModel]:
        """Every model whose cells are held, by its factors."""
        return {frozenset(model.factors): model for model in (*self.listed, *self.models)}

    def model(self, factors: Sequence[str]) -> FittedModel:
        """Return the reported model of these factors, in whatever order they are named."""
        factors = [factors] if isinstance(factors, str) else factors
        if len(set(factors)) == len(factors) and (model := self.fitted.get(frozenset(factors))):
            return model
        reported = "; ".join(", ".join(model.factors) for model in self.models)
        more = ", or another of its lists" if self.listed else ""
        raise UsageError(f"The result holds no cells for {', '.join(factors)}. Choose one of: {reported}{more}.")

    @cached_property
    def sites_by_name(self) -> dict[str, Site]:
        """A result of the first release has only the factors of its `models`."""
        sites = *(Site(factor, None, []) for factor in self.factors), *self.sites
        return {site.factor.name: site for site in sites}

    def test_of(self, factors: Sequence[str]) -> Interaction | None:
        model = self.fitted.get(frozenset(factors))
        return model.interaction if model else None

    def factor(self, name: str) -> Factor:
        return self.sites_by_name[name].factor

    def leaders(self) -> list[TopModel]:
        """Return the head of each order's top list, lowest order first."""
        heads: dict[int, TopModel] = {}
        for model in self.top:
            heads.setdefault(model.order, model)
        return list(heads.values())
