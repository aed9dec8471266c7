"""Decides which candidate runs which fold next. It fits nothing itself."""

from __future__ import annotations

import math
from collections.abc import Iterator

import attrs
import numpy as np

from n4m_pure.adapters.sklearn.folds import Fold
from n4m_pure.history import History
from n4m_pure.history.statistics import mean_score
from n4m_pure.rules import AllOf, OnObjective, Rule, Verdict
from n4m_pure.shell import Tracker

# With more candidates than workers in a round, one slow fit leaves fewer of them idle.
CANDIDATES_PER_WORKER = 2
# A round costs joblib some milliseconds. So rounds grow to this share of the candidates that have
# ended, since by then a newcomer has little to learn from those that race beside it.
ROUND_PER_ENDED = 0.5


@attrs.define
class Entrant:
    """One candidate's folds so far."""

    folds: list[Fold] = attrs.field(factory=list)
    status: str = "running"
    reason: str | None = None  # Why it did not run all folds.


class Race:
    """Trial ids are the candidates' indexes, and scikit-learn's scores are always maximized."""

    def __init__(
        self, rule: Rule, candidates: int, folds: int, metric: str | None, error_score: float
    ) -> None:
        self.entrants = [Entrant() for _ in range(candidates)]
        self._rule, self._folds, self._metric, self._error_score = rule, folds, metric, error_score
        self._names: list[str] = []
        self._tracker: Tracker | None = None  # It waits for a fit that tells what the metrics are.

    @property
    def history(self) -> History:
        return History("maximize") if self._tracker is None else self._tracker.history

    def rounds(self, workers: int) -> Iterator[list[tuple[int, int]]]:
        """The candidates and folds to run next, once `take` has had those of the last round.

        Rounds make the result independent of which fit happens to end first.
        """
        # A grid runs from one extreme to the other, and may meet its good candidates only late.
        waiting = np.random.RandomState(0).permutation(len(self.entrants)).tolist()
        running: list[int] = []
        while running or waiting:
            ended = len(self.entrants) - len(waiting) - len(running)
            at_once = max(CANDIDATES_PER_WORKER * workers, int(ROUND_PER_ENDED * ended))
            while waiting and len(running) < (at_once if workers > 1 else 1):
                running.append(waiting.pop())
            yield [(index, len(self.entrants[index].folds)) for index in running]
            running = [index for index in running if self.entrants[index].status == "running"]

    def take(self, index: int, fold: Fold) -> None:
        entrant = self.entrants[index]
        entrant.folds.append(fold)
        if self._tracker is None and not fold.error:
            self._tracker = self._tracker_for(fold)
        step = len(entrant.folds) - 1
        if fold.error and math.isnan(self._error_score):
            self._end(index, "failed", f"a fit failed: {fold.error.strip().splitlines()[-1]}")
        elif self._tracker and (
            verdict := self._tracker.report(index, step, _score(self._scores_on(fold)))
        ):
            self._end(index, "pruned", self._reason_of(verdict))
        elif step + 1 == self._folds:
            rows = map(self._scores_on, entrant.folds)
            self._end(index, "completed", None, [*map(mean_score, zip(*rows, strict=True))])

    def _reason_of(self, verdict: Verdict) -> str:
        if len(self._names) == 1:
            return verdict.reason
        return "; and ".join(
            f"in {name.removeprefix('test_')}, {on_metric.parts[0].reason}"
            for name, on_metric in zip(self._names, verdict.parts, strict=True)
        )

    def _scores_on(self, fold: Fold) -> list[float]:
        return [fold.figures.get(name, self._error_score) for name in self._names]

    def _end(
        self, index: int, status: str, reason: str | None, means: list[float] | None = None
    ) -> None:
        self.entrants[index].status, self.entrants[index].reason = status, reason
        if self._tracker:
            self._tracker.finish(index, status, means and _score(means))

    def _tracker_for(self, fold: Fold) -> Tracker:
        """Where `refit` names no metric among several, a candidate must be behind on all."""
        self._names = [name for name in fold.figures if name.startswith("test_")]
        if fold.multimetric and self._metric is not None:
            if f"test_{self._metric}" not in self._names:
                known = [name.removeprefix("test_") for name in self._names]
                raise ValueError(
                    f"For multi-metric scoring, refit must be False, a callable or one of {known}"
                )
            self._names = [f"test_{self._metric}"]
        count, rule = len(self._names), self._rule
        if count > 1:
            rule = AllOf(*(OnObjective(rule, index) for index in range(count)))
        return Tracker(rule, ["maximize"] * count, last_step=self._folds - 1)


def _score(of_metrics: list[float]) -> float | list[float]:
    return of_metrics if len(of_metrics) > 1 else of_metrics[0]
