import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from mdr_plugin.core.contingency import Tables
from mdr_plugin.core.errors import UsageError
from mdr_plugin.plugins.options import option
from mdr_plugin.plugins.scheme import Choice, Cohort, Conclusion, Integers, Judge, Leaders, Plan, Scheme, TrainingSet

_TRAINING, _TESTING, _VALIDATION = range(3)
_LONGEST_DEFAULT_SHORTLIST = 1000


@dataclass(frozen=True)
class ThreeWay(Scheme):
    """A training part shortlists models, a testing part picks one per order, a validation part picks the order."""

    name = "three-way"

    split: str = option("2:2:1", "The relative sizes of the training, testing and validation parts.", "A:B:C")
    shortlist: int | None = option(
        None,
        "Models of each order that go on to the testing part; "
        f"by default as many as there are factors, at most {_LONGEST_DEFAULT_SHORTLIST:,}.",
    )
    refit: bool = option(False, "Label cells anew within each part, as R's MDR does. It favours large models.")

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\d{0,9}\.?\d{1,9}(:\d{0,9}\.?\d{1,9}){2}", self.split) or not all(self._shares):
            raise UsageError(f"--split is {self.split!r}; give three positive numbers, such as 2:2:1.")
        if self.shortlist is not None and self.shortlist < 1:
            raise UsageError(f"--shortlist is {self.shortlist}; give at least 1.")

    @property
    def _shares(self) -> list[float]:
        return [float(share) for share in self.split.split(":")]

    def plan(self, cohort: Cohort) -> Plan:
        shortlist = self.shortlist or min(cohort.factor_count, _LONGEST_DEFAULT_SHORTLIST)
        return Plan(cohort.split(self._shares), [TrainingSet([_TRAINING], [_TESTING, _VALIDATION], shortlist)])

    def conclude(self, plan: Plan, leaders: Mapping[int, Sequence[Leaders]], judge: Judge) -> Conclusion:
        choices = {order: self._choose(shortlist, judge) for order, (shortlist,) in leaders.items()}
        merits = np.stack([judge.merit(judge.score(choice.test)) for choice in choices.values()], 1)
        return Conclusion(choices, np.array(list(choices))[merits.argmax(1)])

    def _choose(self, shortlist: Leaders, judge: Judge) -> Choice:
        merit = judge.merit(judge.score(self._count(judge, shortlist.models, _TESTING)))
        chosen = np.arange(len(merit)), np.lexsort((*shortlist.models.transpose(2, 0, 1)[::-1], -merit))[:, 0]
        model = shortlist.models[chosen]
        return Choice(model, shortlist.scores[chosen], self._count(judge, model[:, None], _VALIDATION)[:, 0])

    def _count(self, judge: Judge, models: Integers, part: int) -> Tables:
        return judge.fit(models, [part]) if self.refit else judge.test(models, range(part), [part])
