"""A trial's reports, summed so that one more takes constant time."""

from __future__ import annotations

from collections.abc import Iterable
from math import inf
from typing import NamedTuple

from n4m_pure.history import Reported
from n4m_pure.rules.paired_racing.baseline import Baseline

_PRIME = 2**61 - 1


class Tally(NamedTuple):
    baseline: Baseline | None
    folds: int = 0
    # Names the set of folds, whatever their order: the sum of 3 ** step, each modulo a prime.
    fold_set: int = 0
    total: float = 0.0
    diverged: bool = False
    shared: int = 0  # The folds that the baseline has too. `gaps` and `luck` are summed over them.
    gaps: float = 0.0
    luck: float = 0.0

    def add(self, report: Reported) -> Tally:
        baseline, folds, fold_set, total, diverged, shared, gaps, luck = self
        step, loss = report.step, report.loss
        if baseline and (fold := baseline.folds.get(step)):
            shared, gaps, luck = shared + 1, gaps + (loss - fold.loss), luck + fold.luck
        fold_set += pow(3, step, _PRIME)
        diverged = diverged or loss == inf
        return Tally(baseline, folds + 1, fold_set, total + loss, diverged, shared, gaps, luck)

    def against(self, baseline: Baseline | None, reports: Iterable[Reported]) -> Tally:
        """The tally of the same `reports` against another baseline. It rounds as `add` does."""
        folds = baseline.folds if baseline else {}
        shared, gaps, luck = 0, 0.0, 0.0
        for report in reports:
            if fold := folds.get(report.step):
                shared, gaps, luck = shared + 1, gaps + (report.loss - fold.loss), luck + fold.luck
        return self._replace(baseline=baseline, shared=shared, gaps=gaps, luck=luck)
