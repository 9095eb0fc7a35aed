"""Runs a power study. An assignment depends only on the seed and its scenario, so threads and parts change nothing."""

import hashlib
import logging
from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path

from mdr_plugin.core.errors import UsageError
from mdr_plugin.host.host import Host
from mdr_plugin.outputs.wording import counted
from mdr_plugin.simulation.record import NullShare, StudyRecord, Trial
from mdr_plugin.simulation.scenario import Assignment, Scenario
from mdr_plugin.simulation.study import Study
from mdr_plugin.simulation.workers import performed

_logger = logging.getLogger(__name__)


class PowerRun:
    """A study, or one part of it. Every scenario and method is checked before any is run."""

    def __init__(self, study: Study, host: Host, part: int = 1, parts: int = 1) -> None:
        self._study, self._plugin_files, self._part, self._parts = study, host.plugin_files, part, parts
        self.scenarios = [Scenario(study, index, host) for index in range(len(study.scenarios))]

    def carry_out(self, threads: int = 1, advanced: Callable[[float], None] = lambda share_done: None) -> StudyRecord:
        self._announce(threads)
        assignments = [assignment for scenario in self.scenarios for assignment in scenario.assignments()][
            self._part - 1 :: self._parts
        ]
        record = self.empty_record()
        remake = partial(_performer, self._study, self._plugin_files)
        advanced(0)
        for count, done in enumerate(performed(assignments, self.perform, remake, threads), 1):
            if isinstance(done, Trial):
                record.trials.append(done)
            else:
                record.nulls.append(done)
            advanced(count / len(assignments))
        return record

    def empty_record(self) -> StudyRecord:
        return StudyRecord("mdr-power", 1, self._study, self._sources(), self._part, self._parts, [], [])

    def perform(self, assignment: Assignment) -> Trial | NullShare:
        return self.scenarios[assignment.scenario].perform(assignment)

    def _announce(self, threads: int) -> None:
        study = self._study
        days = sum(scenario.seconds() for scenario in self.scenarios) / self._parts / threads / 86_400
        if days > 1 and not self.scenarios[0].arms[0].method.settings.allow_long:
            raise UsageError(
                f"This study would take about {counted(round(days), 'day')}. Lower --replicates, --variants, --order "
                "or --permutations, split it with --part K/N, or run it as it is with --allow-long."
            )
        sizes = {"scenario": len(study.scenarios), "method": len(study.methods), "cohort": study.protocol.replicates}
        _logger.info("Running %s.", " by ".join(counted(size, noun) for noun, size in sizes.items()))

    def _sources(self) -> dict[str, str]:
        sources, digest = {package: version(package) for package in ("mdr-plugin", "numpy")}, hashlib.sha256()
        for scenario in self.scenarios:
            for arm in scenario.arms:
                sources |= arm.method.providers
                digest.update("".join(arm.method.digests.values()).encode())
            for cause in scenario.simulator.causes:
                digest.update((cause.penetrance.table.round(9) + 0.0).tobytes())
        return sources | {"penetrance": digest.hexdigest()}


def _performer(study: Study, plugin_files: Sequence[Path]) -> Callable[[Assignment], Trial | NullShare]:
    return PowerRun(study, Host(plugin_files)).perform
