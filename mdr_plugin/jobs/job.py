"""One search of one response with its permutations: what is asked, in which stages, and how far each has come."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from mdr_plugin import engine
from mdr_plugin.core.dataset import Dataset
from mdr_plugin.core.p_values import least_p
from mdr_plugin.engine.factors import Integers
from mdr_plugin.engine.space import Mask
from mdr_plugin.inference.linkage import linkage_of
from mdr_plugin.inference.main_effects import beyond_main_effects
from mdr_plugin.inference.pair_statistic import PairStatistic
from mdr_plugin.inference.response import Response
from mdr_plugin.jobs.assurance import sampling_for
from mdr_plugin.jobs.limits import MOST_DESCRIBED, check_limits, check_threshold, usable_cpus
from mdr_plugin.jobs.planning import members_of, parted_families, plan_groups
from mdr_plugin.jobs.restriction import space_of
from mdr_plugin.jobs.scoring import Scorer
from mdr_plugin.plugins.settings import Method

OBSERVED = range(1)
PAIRS = range(2, 3)


@dataclass(frozen=True)
class Stage:
    """The search of one order for some replicates: the observed one alone, or a range of permutations."""

    order: int
    replicates: range
    interactions: bool = False
    """Whether it ranks pairs by their interaction, and not models by the measure."""
    training_set: int | None = None
    """The one that it searches, where the groups move with the phenotype and so cannot share their counts."""


@dataclass(frozen=True, eq=False)
class Scope:
    """A question about just the factors of a route, and the back end that answers it."""

    question: engine.Question
    backend: engine.Backend


class Job:
    """`searching` carries it out, `estimate` sizes it, `identity` names it and `conclusion` reads its boards."""

    def __init__(
        self,
        dataset: Dataset,
        method: Method,
        response: Response,
        part: int = 1,
        parts: int = 1,
        space: engine.Space | None = None,
    ) -> None:
        self.dataset, self.method, self.response, self.part, self.parts = dataset, method, response, part, parts
        settings = method.settings
        self.orders, self.threads = settings.orders, settings.threads or usable_cpus()
        self.space = space or space_of(dataset, settings)
        check_threshold(dataset, method)
        self.scorer = Scorer(method.measure, method.labelling)
        self.plan = plan = plan_groups(dataset, response, method.scheme, settings.seed)
        groups = plan.groups.astype(np.int64) * bool(plan.shuffle_within)
        trained = [[int(group) for group in training.train] for training in plan.training_sets if plan.shuffle_within]
        self._replicates = response.replicates(groups, settings.seed)
        self.question = engine.Question(
            factors=engine.Factors.of(dataset),
            weights=response.weights,
            responses=self._replicates.responses,
            groups=groups,
            # The last is all samples, for the top list.
            training_sets=[*trained, range(groups.max() + 1)],
            labelling=method.labelling.for_weights(response.weights),
            merit=self.scorer.merit_of_counts,
            monotone=method.measure.monotone,
        )
        check_limits(self.question, self.space, settings, plan)
        self.backend = engine.backend_for(self.question, self.threads)
        self.sampling = sampling_for(self.question, self.space, settings, self.orders)
        self._searches = [*range(len(plan.training_sets) - len(trained)), None]
        """The training sets that are searched by themselves, and then all that are left."""
        self.permuted = engine.replicate_ranges(
            self._question_of(self._searches[0]), self.orders[-1], settings.permutations
        )
        self.observed_stages, self.permuted_stages = self._stages([OBSERVED]), self._stages(self.permuted)
        if settings.interactions:
            self.pair_sampling = sampling_for(self.pair_question, self.space, settings, PAIRS)
            permuted = engine.replicate_ranges(self.pair_question, 2, settings.permutations)
            self.observed_stages.append(Stage(2, OBSERVED, interactions=True))
            self.permuted_stages += [Stage(2, replicates, interactions=True) for replicates in permuted]
        self.stages = self.observed_stages + self.permuted_stages
        self.standings: dict[Stage, engine.Standing] = {}
        self._routes: dict[tuple[int, bool, bool], engine.Route] = {}
        self._arranged: dict[bytes, engine.Factors] = {}
        self._scopes: dict[object, Scope] = {}

    def _stages(self, ranges: list[range]) -> list[Stage]:
        return [
            Stage(order, replicates, training_set=alone)
            for replicates in ranges
            for alone in self._searches
            for order in self.orders
        ]

    def _question_of(self, training_set: int | None) -> engine.Question:
        """Samples outside the set get no weight."""
        if training_set is None:
            return self.question
        members = members_of(self.plan.training_sets[training_set].train, self.plan.groups)
        weights = self.response.weights * members
        return replace(self.question, weights=weights, responses=self._replicates.of_members(members))

    def groups(self, replicates: range) -> NDArray[np.integer]:
        """Return each sample's group: a row for each replicate, or one for all."""
        groups = self.plan.groups.astype(np.int64)
        return groups[None] if self.plan.shuffle_within else self._replicates.carried(groups, replicates)

    @cached_property
    def pair_question(self) -> engine.Question:
        """What `--interactions` asks. No samples are held out, so shuffles keep to no groups."""
        response, groups = beyond_main_effects(self.dataset), np.zeros_like(self.question.groups)
        return replace(
            self.question,
            weights=response.weights,
            responses=response.replicates(groups, self.method.settings.seed).responses,
            groups=groups,
            training_sets=[[0]],
            pair_merit=PairStatistic.of(response.weights),
        )

    @property
    def p_values(self) -> Literal["exact", "estimated"]:
        return "estimated" if self.sampling.samples else "exact"

    @property
    def least_p(self) -> float:
        """The same for every order, so that one that is searched whole does not win the verdict by that alone."""
        return least_p(self.method.settings.permutations, bool(self.sampling.samples))

    @property
    def warnings(self) -> list[str]:
        of_pairs = self.pair_sampling.notes if self.method.settings.interactions else ()
        return list(
            dict.fromkeys(
                [*self.response.notes, *parted_families(self.dataset, self.plan), *self.sampling.notes, *of_pairs]
            )
        )

    def models(self, order: int) -> int:
        return self.space.models(order)

    def sampled_models(self) -> int:
        """Return how many models each permutation searches if the p-values are estimated, or else 0."""
        samples = self.sampling.samples
        each = (samples[order].models if order in samples else self.models(order) for order in self.orders)
        return sum(each) if samples else 0

    def route(self, stage: Stage) -> engine.Route:
        key = stage.order, stage.replicates == OBSERVED, stage.interactions
        if key not in self._routes:
            samples = (self.pair_sampling if stage.interactions else self.sampling).samples
            sample = None if stage.replicates == OBSERVED else samples.get(stage.order)
            route = self.space.route(stage.order, sample.factors if sample else None)
            self._routes[key] = replace(route, first_board_admits=self._unlinked(stage))
        return self._routes[key]

    def _unlinked(self, stage: Stage) -> Callable[[Integers], Mask] | None:
        """One strong locus can make thousands of linked pairs seem to interact, so the others get their own board."""
        if stage.interactions and stage.replicates == OBSERVED and (linkage := linkage_of(self.dataset)).reach:
            return lambda pairs: ~linkage.are_near(pairs[:, 0], pairs[:, 1])
        return None

    def scope(self, stage: Stage) -> Scope:
        """Stages with the same factors share one, and so the back end's preparations."""
        route = self.route(stage)
        key = stage.interactions, stage.training_set, route.factors.tobytes(), route.first_board_admits
        if key not in self._scopes:
            question = self.pair_question if stage.interactions else self._question_of(stage.training_set)
            if not route.is_direct:
                question = replace(question, factors=self._factors_of(route))
            if route.first_board_admits:
                question = replace(question, training_sets=[[0], [0]])
            backend = self.backend if question is self.question else engine.backend_for(question, self.threads)
            self._scopes[key] = Scope(question, backend)
        return self._scopes[key]

    def _factors_of(self, route: engine.Route) -> engine.Factors:
        """They are a copy of the calls, which may be large."""
        if (key := route.factors.tobytes()) not in self._arranged:
            self._arranged[key] = self.question.factors.only(route.factors)
        return self._arranged[key]

    def units(self, stage: Stage) -> engine.Units:
        question = self.scope(stage).question
        return engine.units_of(question, self.route(stage), len(stage.replicates), self.part, self.parts)

    def places(self, stage: Stage) -> list[int]:
        """Return the length of each training set's board."""
        top = self.method.settings.top if stage.replicates == OBSERVED else 1
        if stage.interactions:
            # The pairs are tested again, one by one, which may change their order a little.
            top = 2 * min(top, MOST_DESCRIBED) + 20 if stage.replicates == OBSERVED else 1
            return [min(top, self.route(stage).models)] * len(self.scope(stage).question.training_sets)
        wanted = [*(training.leaders for training in self.plan.training_sets), top]
        if not self.plan.shuffle_within:
            wanted = [wanted[-1 if stage.training_set is None else stage.training_set]]
        return [min(size, self.route(stage).models) for size in wanted]

    def standing(self, stage: Stage) -> engine.Standing:
        if stage not in self.standings:
            boards = [engine.Leaderboard.empty(len(stage.replicates), size) for size in self.places(stage)]
            self.standings[stage] = engine.Standing(boards)
        return self.standings[stage]

    def boards(self, order: int, replicates: range) -> list[engine.Leaderboard]:
        """Return each training set's, and last that of all samples."""
        stages = (Stage(order, replicates, training_set=alone) for alone in self._searches)
        return [board for stage in stages for board in self.standing(stage).boards]

    def models_at(self, ranks: Integers, order: int) -> Integers:
        return engine.models_at(ranks, len(self.dataset.factors), order)
