"""One search of one response with its permutations: planned, carried out in stages, and concluded."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import groupby, pairwise
from math import comb

import numpy as np

from mdr_plugin.core.dataset import Dataset
from mdr_plugin.engine.cpu.calls import calls_of
from mdr_plugin.engine.cpu.cost import Units, seconds_per_model, slowdown, units_of
from mdr_plugin.engine.cpu.factor_scan import FactorScan
from mdr_plugin.engine.cpu.layout import Task
from mdr_plugin.engine.cpu.replicate_scan import ReplicateScan, replicates_per_scan
from mdr_plugin.engine.cpu.search import Search, Standing
from mdr_plugin.engine.leaders import Leaderboard
from mdr_plugin.engine.ranks import models_at
from mdr_plugin.inference.adjustment import Response
from mdr_plugin.inference.permutations import Shuffler
from mdr_plugin.jobs.limits import JobSize, check_limits, usable_cpus
from mdr_plugin.jobs.planning import plan_groups
from mdr_plugin.jobs.scoring import ReplicateJudge, Scorer
from mdr_plugin.plugins import guards
from mdr_plugin.plugins.measure import Floats
from mdr_plugin.plugins.scheme import Conclusion, Integers, Leaders
from mdr_plugin.plugins.settings import Method

_SECONDS_PER_SHUFFLED_SAMPLE = 1e-7
_SECONDS_PER_JUDGED_SAMPLE = 1.5e-9
_SECONDS_PER_LEADER = 4e-6


@dataclass(frozen=True)
class Stage:
    """The search of one order for some replicates: the observed one (0) alone, or a batch of permutations."""

    order: int
    replicates: range


@dataclass(frozen=True)
class Outcome:
    """What some replicates found. Merits are rounded scores, turned so that higher is better."""

    top_models: dict[int, Integers]
    top_merits: dict[int, Floats]
    """By order: replicates by the best models on all samples. A permutation keeps only its first."""
    conclusion: Conclusion | None
    chosen_test: Floats | None
    """Each replicate's merit on held-out samples, of the order that it chose."""


class Job:
    def __init__(self, dataset: Dataset, method: Method, response: Response, part: int = 1, parts: int = 1) -> None:
        self.dataset, self.method, self.response, self.part, self.parts = dataset, method, response, part, parts
        settings = method.settings
        self.orders = settings.orders
        self.scorer = Scorer(method.measure, settings.labelling)
        self.plan = plan_groups(dataset, response, method.scheme, settings.seed)
        groups = self.plan.groups.astype(np.int64)
        searched = [*(training.train for training in self.plan.training_sets), range(groups.max() + 1)]
        self.task = Task(calls_of(dataset), response.weights, groups, searched, settings.labelling)
        check_limits(self.task, settings, [training.leaders for training in self.plan.training_sets])
        self.threads = settings.threads or usable_cpus()
        self.standings: dict[Stage, Standing] = {}
        self.observed_stages = [Stage(order, range(1)) for order in self.orders]
        batch, stop = replicates_per_scan(self.task, self.orders[-1]), settings.permutations + 1
        batches = [range(start, min(stop, start + batch)) for start in range(1, stop, batch)]
        self.permuted_stages = [Stage(order, replicates) for replicates in batches for order in self.orders]
        self.stages = self.observed_stages + self.permuted_stages
        self._sieved = method.measure.monotone and (settings.unclassified == "rescale" or not self.task.missing.any())

    @cached_property
    def shuffler(self) -> Shuffler:
        return Shuffler(self.response.weights, self.task.groups, self.response.strata, self.method.settings.seed)

    @property
    def size(self) -> JobSize:
        permutations, samples = self.method.settings.permutations, self.task.calls.samples
        leaders = [
            min(training.leaders, self._models(order)) for training in self.plan.training_sets for order in self.orders
        ]
        concluding = sum(leaders) * (permutations + 1) * (_SECONDS_PER_LEADER + samples * _SECONDS_PER_JUDGED_SAMPLE)
        searching = (sum(map(self._seconds, self.stages)) * slowdown() + concluding) / min(self.threads, usable_cpus())
        return JobSize(
            samples=samples,
            factors=self.task.calls.factors,
            models=sum(map(self._models, self.orders)) // self.parts,
            permutations=permutations,
            threads=self.threads,
            seconds=searching + _SECONDS_PER_SHUFFLED_SAMPLE * samples * permutations,
        )

    @cached_property
    def identity(self) -> str:
        """Digest all that the standings depend on, apart from which part this is."""
        options = self.method.options | self.method.digests | {"signals": None}
        layout = [(stage, self.units(stage).size) for stage in self.stages], self.parts, self.plan.training_sets
        digest = hashlib.sha256(repr((self.dataset.checksum(), options, self.method.providers, layout)).encode())
        for array in (self.task.groups, self.shuffler.responses(0, 2)):
            digest.update(array.tobytes())
        return digest.hexdigest()

    def units(self, stage: Stage) -> Units:
        return units_of(self.task, stage.order, self._model_seconds(stage), self.part, self.parts)

    def standing(self, stage: Stage) -> Standing:
        if stage not in self.standings:
            top = 1 if stage.replicates.start else self.method.settings.top
            places = [*(training.leaders for training in self.plan.training_sets), top]
            boards = [Leaderboard.empty(len(stage.replicates), min(size, self._models(stage.order))) for size in places]
            self.standings[stage] = Standing(boards)
        return self.standings[stage]

    def search(self, stages: Sequence[Stage], report: Callable[[float], None] = lambda _: None) -> None:
        """Search what is left of these stages, reporting now and then the share of the whole job that is done."""
        seconds = np.array([self._seconds(stage) for stage in self.stages])
        spans = dict(zip(self.stages, pairwise([0.0, *(seconds.cumsum() / seconds.sum()).tolist()]), strict=True))
        left = [stage for stage in stages if self.standing(stage).units_done < self.units(stage).size]
        for replicates, batch in groupby(left, lambda stage: stage.replicates):
            scan = self._scan(replicates)
            for stage in batch:
                report_stage = partial(_report_within, report, *spans[stage])
                merit, units, standing = self.scorer.merit_of_counts, self.units(stage), self.standing(stage)
                search = Search(scan, stage.order, merit, self._sieved, units, standing)
                search.run(self.threads, self._model_seconds(stage) * slowdown(), report_stage)

    def observed(self) -> Outcome:
        return self._conclude(range(1), range(1))

    def permuted(self) -> Iterator[Outcome]:
        """Conclude the permutations in order, a bounded number at a time."""
        for stage in self.permuted_stages[:: len(self.orders)]:
            boards = (board for order in self.orders for board in self.standing(Stage(order, stage.replicates)).boards)
            places = sum(board.ranks.shape[1] for board in boards)
            size = max(1, min(2**23 // self.task.calls.samples, 2**18 // places))
            for start in range(0, len(stage.replicates), size):
                yield self._conclude(stage.replicates, stage.replicates[start : start + size])

    def _conclude(self, batch: range, replicates: range) -> Outcome:
        scheme, factors = self.method.scheme, self.task.calls.factors
        rows = slice(replicates.start - batch.start, replicates.stop - batch.start)
        leaders, top_models, top_merits = {}, {}, {}
        for order in self.orders:
            *boards, top = self.standing(Stage(order, batch)).boards
            top_models[order], top_merits[order] = models_at(top.ranks[rows], factors, order), top.merits[rows]
            leaders[order] = [
                Leaders(models_at(board.ranks[rows], factors, order), self.scorer.turned(board.merits[rows].copy()))
                for board in boards
            ]
        responses = self.shuffler.responses(replicates.start, replicates.stop).astype(np.int32)
        judge = ReplicateJudge(self.method.measure, self.task.labelling, scheme, self.task, responses, self.threads)
        with guards.blamed_on(scheme):
            conclusion = scheme.conclude(self.plan, leaders, judge)
        if conclusion is None:
            return Outcome(top_models, top_merits, None, None)
        guards.check_conclusion(scheme, conclusion, self.orders, len(replicates), factors)
        tests = np.array([judge.merit(judge.score(conclusion.choices[order].test)) for order in self.orders])
        chosen_test = tests[conclusion.best_order - self.orders[0], np.arange(len(replicates))]
        return Outcome(top_models, top_merits, conclusion, chosen_test)

    def _scan(self, replicates: range) -> FactorScan | ReplicateScan:
        if replicates.start == 0:
            return FactorScan(self.task)
        return ReplicateScan(self.task, replicates, self.shuffler.responses)

    def _models(self, order: int) -> int:
        return comb(self.task.calls.factors, order)

    def _model_seconds(self, stage: Stage) -> float:
        replicates = len(stage.replicates) if stage.replicates.start else None
        return seconds_per_model(self.task, stage.order, replicates, self._sieved)

    def _seconds(self, stage: Stage) -> float:
        return self._models(stage.order) * self._model_seconds(stage) / self.parts


def _report_within(report: Callable[[float], None], start: float, stop: float, done: float) -> None:
    report(start + (stop - start) * done)
