"""Runs one trial of a user's objective, through a study's public calls."""

from __future__ import annotations

import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count
from typing import TYPE_CHECKING, Any, TypeAlias

from n4m_pure.errors import EventError, FinishedTrialError, JournalError, Pruned
from n4m_pure.history import Score, statistics
from n4m_pure.search import Params

if TYPE_CHECKING:
    from n4m_pure.shell.optimizer import Optimizer

Objective: TypeAlias = Callable[[Any], Any]


class TrialParams(dict[str, Any]):
    """The dict of parameters that `Optimizer.optimize` hands to your objective."""

    id: int
    """The trial's id."""
    params: Params
    """The same parameters, in a plain dict."""

    def __init__(self, trial_id: int, params: Params, report: Callable[[int, Score], None]) -> None:
        super().__init__(params)
        self.id, self.params = trial_id, params
        self._report: Callable[[int, Score], None] | None = report

    def report(self, step: int, score: Score) -> None:
        """Records a score. Where the trial should stop, it raises `Pruned`: let that pass."""
        if self._report is None:
            raise EventError("a copy of params cannot report: use the one that the objective got")
        self._report(step, score)

    def __getstate__(self) -> dict[str, Any]:
        # Frameworks copy and pickle their parameters, and must not take the study along.
        return vars(self) | {"_report": None}


def _is_a_prune(error: BaseException | None) -> bool:
    """A framework may wrap what its callback raised."""
    while error is not None and not isinstance(error, Pruned):
        error = error.__cause__
    return error is not None


class Attempt:
    """`is_stopping` tells that another worker has met an error, or Ctrl-C."""

    def __init__(
        self, study: Optimizer, trial: int, is_stopping: Callable[[], bool], *, on_folds: bool
    ) -> None:
        self._study, self._trial = study, trial
        self._is_stopping, self._on_folds = is_stopping, on_folds

    def run(self, objective: Objective, params: Params) -> None:
        """The trial has ended afterwards. An exception of the objective is raised again."""
        study, trial = self._study, self._trial
        try:
            result = objective(TrialParams(trial, params, self._report))
            if isinstance(result, Iterator):
                result = self._follow(result)
            if not self._has_ended():
                study.tell(trial, self._final_score() if result is None else result)
        except BaseException as error:
            # Neither Ctrl-C nor a full disk is the trial's fault.
            if isinstance(error, JournalError) or not isinstance(error, Exception):
                with suppress(JournalError):  # The next run takes it up.
                    study.requeue(trial)
                raise
            pruned = _is_a_prune(error)
            if not self._has_ended():
                text = None if pruned else "".join(traceback.format_exception_only(error)).strip()
                study.tell_result(trial, "pruned" if pruned else "failed", error=text)
            if not pruned:
                raise

    def _has_ended(self) -> bool:
        return self._study.history.trials[self._trial].finished is not None

    def _report(self, step: int, score: Score) -> None:
        try:
            verdict = self._study.tell_intermediate(self._trial, step, score)
        except FinishedTrialError:  # Something caught the first one.
            raise Pruned(f"trial {self._trial} has already ended") from None
        if verdict.prune:
            raise Pruned(verdict)
        if self._is_stopping():
            self._study.requeue(self._trial)
            raise Pruned("the study is stopping, and will run these parameters again")

    def _follow(self, scores: Iterator[Score]) -> Score | None:
        try:
            for step in count():
                self._report(step, next(scores))
        except StopIteration as end:
            return end.value
        finally:
            if hasattr(scores, "close"):
                scores.close()
        return None

    def _final_score(self) -> Score:
        """Of a trial whose objective returned none."""
        scores = [report.score for report in self._study.history.trials[self._trial].reports]
        if not scores:
            raise EventError(f"trial {self._trial}: the objective gave no score")
        if not self._on_folds:
            return scores[-1]
        if isinstance(scores[0], tuple):
            return tuple(map(statistics.mean_score, zip(*scores, strict=True)))
        return statistics.mean_score(scores)
