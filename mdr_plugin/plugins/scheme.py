"""The contract of a validation scheme: it plans a search, and concludes from what the search found.

Arrays given to and returned by `conclude` have a leading axis of replicates (the observed phenotype, or
permutations of it). Replicates are independent: treat every row alike.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.contingency import Tables
from mdr_plugin.plugins.measure import Floats
from mdr_plugin.plugins.plugin import Plugin

Integers = NDArray[np.int64]

Groups = Sequence[int] | Integers

MAX_GROUPS = 100
"""The most folds. A plan may have more groups."""


@dataclass(frozen=True)
class Cohort:
    """What a scheme may know when it plans. It sees no genotypes."""

    classes: Integers
    """For each sample, a code for its status and stratum. Groups should hold equal shares of each class."""
    factor_count: int
    random: np.random.Generator
    """Seeded by `--seed`; the only source of chance that a scheme may use."""
    column: Callable[[str], Sequence[str]]
    """Gives each sample's value in a named column of the phenotype's file."""
    column_from: Callable[[Path], Sequence[str]]
    """Gives each sample's value in a file with a header, sample IDs and one more column."""
    units: Integers | None = None
    """For each sample, a code for its matched set or family, if there are any. A group should hold each one whole."""

    def split(self, shares: Sequence[float]) -> Integers:
        """Deal the samples at random into groups of these relative sizes, each class in proportion and units whole."""
        if self.units is None:
            return self._dealt(self.classes, shares)
        sizes = np.bincount(self.units)
        kinds = np.unique([sizes, np.bincount(self.units, self.classes)], axis=1, return_inverse=True)[1]
        return self._dealt(kinds.ravel(), shares)[self.units]

    def _dealt(self, classes: Integers, shares: Sequence[float]) -> Integers:
        shuffled = self.random.permutation(len(classes))
        queue = shuffled[np.argsort(classes[shuffled], kind="stable")]
        # Each group takes its turns evenly along the queue, so every stretch of it is split in proportion.
        turns = [np.arange(0.5, len(queue) * share / sum(shares) + 1) / share for share in shares]
        takers = np.repeat(np.arange(len(shares)), [len(group_turns) for group_turns in turns])
        groups = np.empty(len(queue), np.int64)
        groups[queue] = takers[np.argsort(np.concatenate(turns), kind="stable")][: len(queue)]
        return groups


@dataclass(frozen=True)
class TrainingSet:
    """The groups to search on, the groups that its leaders will be tested on, and how many leaders to keep."""

    train: Groups
    test: Groups
    leaders: int = 1


@dataclass(frozen=True)
class Plan:
    groups: Integers
    """Each sample's group, from 0 and with none empty."""
    training_sets: Sequence[TrainingSet] = ()
    shuffle_within: bool | None = None
    """Whether permutations shuffle the phenotype within groups. If not, each sample's group moves with its phenotype.

    By default they do, unless chance alone made over `MAX_GROUPS` groups, which would leave little to shuffle.
    """


@dataclass(frozen=True)
class Leaders:
    """The best models of one order on one training set, best first; fewer than asked for if there are fewer."""

    models: Integers
    """Factor indices: replicates by leaders by order."""
    scores: Floats
    """Training scores: replicates by leaders."""


class Judge(Protocol):
    """Fits and scores any models (replicates by models by order) on any groups."""

    def test(self, models: Integers, train: Groups, test: Groups) -> Tables:
        """Label cells on `train` and count on `test`, which must not overlap."""

    def fit(self, models: Integers, groups: Groups) -> Tables:
        """Label cells and count on the same groups, which is optimistic."""

    def score(self, tables: Tables) -> Floats:
        """Apply the run's measure and its rule for the unclassified, rounded for comparison."""

    def merit(self, scores: Floats) -> Floats:
        """Round scores for comparison, and turn them so that higher is better."""


@dataclass(frozen=True)
class Choice:
    """An order's model (replicates by order) and its figures (one per replicate)."""

    model: Integers
    train: Floats
    test: Tables
    """The held-out table; its score is the order's `test`."""
    cvc: Integers | None = None


@dataclass(frozen=True)
class Conclusion:
    choices: Mapping[int, Choice]
    """By order."""
    best_order: Integers


class Scheme(Plugin, ABC):
    """If the subclass is a dataclass, its fields are its options."""

    @abstractmethod
    def plan(self, cohort: Cohort) -> Plan:
        """Put the samples in groups, and name the training sets."""

    @abstractmethod
    def conclude(self, plan: Plan, leaders: Mapping[int, Sequence[Leaders]], judge: Judge) -> Conclusion | None:
        """Choose from `leaders[order][training set]`, or return None if nothing is held out."""
