"""The stateful shell: a lock and the current history. Every decision is the kernel's."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

from n4m_pure.history import History, Score
from n4m_pure.rules import Median, Rule, Verdict
from n4m_pure.rules.protocol import as_rule, judge_of
from n4m_pure.rung_watch import RungWatch


class Asked(NamedTuple):
    """A trial to run."""

    id: int
    params: dict[str, Any]


class Best(NamedTuple):
    trial: Asked
    score: float

    @property
    def id(self) -> int:
        return self.trial.id

    @property
    def params(self) -> dict[str, Any]:
        return self.trial.params


class Optimizer:
    """A study that many threads may share. A refused call changes nothing."""

    def __init__(
        self,
        *,
        pruner: Rule = Median(),
        direction: str | Sequence[str] = "minimize",  # noqa: B008
    ) -> None:
        self._rule = as_rule(pruner, "pruner")
        self._judge = judge_of(self._rule)
        self._history = History(direction)
        self._lock = threading.Lock()
        self._rungs = RungWatch(self._rule)

    @property
    def history(self) -> History:
        return self._history

    def ask(self) -> Asked:
        with self._lock:
            trial = self._history._started
            self._history = self._history.start(trial)
        return tuple.__new__(Asked, (trial, {}))

    def tell_intermediate(self, trial_id: int, step: int, score: Score) -> Verdict:
        with self._lock:
            history = self._history
            report = history.preview(trial_id, step, score)
            if report.position < history._size:
                return self._judge(history.at(report.position), report)
            verdict = self._judge(history, report)
            if self._rungs.unproven:
                self._rungs.reported(report.step)
            history = history._record(report)
            if verdict._prune:
                history = history.finish(trial_id, "pruned")
            self._history = history
            return verdict

    def tell(self, trial_id: int, score: Score) -> None:
        self.tell_result(trial_id, "completed", score)

    def tell_result(self, trial_id, status, score=None, error=None) -> None:
        with self._lock:
            self._history = self._history.finish(trial_id, status, score, error=error)
