"""Draws one scenario's cohorts, and applies every method to each."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from mdr_plugin.core.errors import MdrError
from mdr_plugin.host.host import Host
from mdr_plugin.plugins.options import build
from mdr_plugin.simulation.arm import Arm
from mdr_plugin.simulation.cohort import Simulated, Simulator
from mdr_plugin.simulation.design import Design
from mdr_plugin.simulation.record import NullShare, Trial
from mdr_plugin.simulation.study import Study

_PERMUTATIONS_PER_COHORT = 250
"""A shared null distribution is pooled from several cohorts, so that no one cohort's quirks decide it."""


class Assignment(NamedTuple):
    scenario: int
    cohort: int
    null_of: int | None = None
    """The method whose null distribution the cohort is permuted for; None for a replicate."""


class Scenario:
    def __init__(self, study: Study, index: int, host: Host) -> None:
        entry = study.scenarios[index]
        self._index, self._protocol = index, study.protocol
        self._place = f"In the scenario {entry.label}: " if len(study.scenarios) > 1 else ""
        with self._named_in_errors():
            self.simulator = Simulator(design := build(Design, entry.options))
            self.arms = [Arm(entry.options | method.options, design, study.protocol, host) for method in study.methods]

    def assignments(self) -> Iterator[Assignment]:
        for replicate in range(self._protocol.replicates):
            yield Assignment(self._index, replicate)
        for method, arm in enumerate(self.arms):
            for cohort in range(-(-arm.shared_permutations // _PERMUTATIONS_PER_COHORT)):
                yield Assignment(self._index, cohort, method)

    def perform(self, assignment: Assignment) -> Trial | NullShare:
        cohort, seed = self.cohort(assignment.cohort, for_null=assignment.null_of is not None)
        with self._named_in_errors():
            if assignment.null_of is None:
                return Trial(
                    self._index, assignment.cohort, cohort.loci, [arm.finding(cohort, seed) for arm in self.arms]
                )
            arm = self.arms[assignment.null_of]
            count = min(
                _PERMUTATIONS_PER_COHORT, arm.shared_permutations - assignment.cohort * _PERMUTATIONS_PER_COHORT
            )
            return NullShare(self._index, assignment.null_of, assignment.cohort, arm.null(cohort, seed, count))

    def cohort(self, number: int, for_null: bool = False) -> tuple[Simulated, int]:
        """Return a cohort and the seed of its analysis, which all methods share so that they are paired.

        Neither depends on the study's other scenarios, its methods or its number of replicates.
        """
        key = repr((self._protocol.seed, sorted(self.simulator.design.given().items()), for_null, number))
        seed = int.from_bytes(hashlib.sha256(key.encode()).digest()[:7])
        return self.simulator.draw(seed, new_variants=True), seed + 1

    def seconds(self) -> float:
        """Estimate the searches' time on one thread."""
        cohort, seed = self.cohort(0)
        with self._named_in_errors():
            return sum(arm.seconds(cohort, seed, self._protocol.replicates) for arm in self.arms)

    @contextmanager
    def _named_in_errors(self) -> Iterator[None]:
        try:
            yield
        except MdrError as error:
            raise type(error)(f"{self._place}{error}") from error
