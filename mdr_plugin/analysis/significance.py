"""The permutation test of a finished job."""

from dataclasses import replace
from itertools import chain

import numpy as np

from mdr_plugin.inference.permutations import p_values
from mdr_plugin.inference.signals import Findings
from mdr_plugin.jobs.conclusion import Outcome, permuted_outcomes
from mdr_plugin.jobs.job import Job
from mdr_plugin.result import NullDistribution, Result
from mdr_plugin.result.verdict import decided


class PermutationTest:
    def __init__(self, job: Job, observed: Outcome) -> None:
        self._job = job
        tests, bests = [], []
        for outcome in permuted_outcomes(job):
            tests += [] if outcome.chosen_test is None else [outcome.chosen_test]
            bests.append([outcome.top_merits[order][:, 0] for order in job.orders])
        self.null_test = np.concatenate(tests) if tests else None
        turned = job.scorer.turned
        self.tops = {
            order: Findings(
                models=[tuple(model) for model in observed.top_models[order][0].tolist()],
                scores=turned(observed.top_merits[order][0]),
                p_adjusted=p_values(observed.top_merits[order][0], null, len(job.orders)),
                null=turned(null),
            )
            for order, null in zip(job.orders, np.hstack(bests), strict=True)
        }

    def applied_to(self, result: Result) -> Result:
        """Add the p-values, the null distributions and the verdict to the job's untested result."""
        orders, null_test, turned = result.orders, self.null_test, self._job.scorer.turned
        if null_test is not None:
            tested = p_values(turned(np.array([model.test for model in orders])), null_test).tolist()
            orders = [replace(model, p_value=p_value) for model, p_value in zip(orders, tested, strict=True)]
        adjusted = chain.from_iterable(top.p_adjusted.tolist() for top in self.tops.values())
        tested_result = replace(
            result,
            best=result.best and orders[result.best.order - orders[0].order],
            orders=orders,
            top=[replace(model, p_adjusted=p_value) for model, p_value in zip(result.top, adjusted, strict=True)],
            null=NullDistribution(
                test=None if null_test is None else turned(null_test).tolist(),
                top={str(order): top.null.tolist() for order, top in self.tops.items()},
            ),
        )
        return decided(tested_result)
