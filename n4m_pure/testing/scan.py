"""Helps to write a rule a second time, naively, as a reference for the first."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from math import inf, isfinite
from typing import Any

import attrs

from n4m_pure.errors import RuleError
from n4m_pure.history import History, Reported, Score, Started, TrialId
from n4m_pure.history.inputs import unboxed
from n4m_pure.rules import Verdict


class NoAnswerError(Exception):
    """A reference raises it where its definition gives no answer. That report is not compared."""


class Scan:
    """One report and its study in plain dicts and lists, for writing a rule the simple way.

    It uses no view, and nothing that the history derives. Its figures are losses: lower is better,
    and a diverged score is `inf`. With several objectives, `objective` is the index of one.

    >>> history = History("maximize").start("a").report("a", 0, 0.8).start("x")
    >>> scan = Scan(history, "x", 0, 0.3)
    >>> scan.loss, scan.peers(), scan.curves
    (-0.3, [-0.8], {'a': {0: -0.8}})
    """

    loss: float
    """The loss of the report. `history`, `trial`, `step` and `score` are as they were given."""
    sign: int
    """1 or -1. A loss times this is a score."""
    own: dict[int, float]
    """The trial's loss at each step, in order of arrival, ending with this report."""
    curves: dict[TrialId, dict[int, float]]
    """The same for each other trial, in full."""
    completed: list[TrialId]
    """The other trials that have completed."""
    completed_at_start: list[TrialId]
    """Those of them that had completed when this one started."""
    finals: dict[TrialId, float]
    """The final loss of each of those that has one."""
    numbers: dict[TrialId, int]
    """Each trial's place in the start order."""
    evidence: dict[str, Any]
    """Empty, for your definition to fill in."""

    def __init__(
        self,
        history: History,
        trial: TrialId,
        step: int,
        score: Score,
        objective: int | None = None,
    ) -> None:
        direction = history.direction if objective is None else history.direction[objective]
        if not isinstance(direction, str):
            raise RuleError("a scan reads one objective: give its index as objective=")
        self.history, self.trial, self.step, self.objective = history, trial, step, objective
        self.sign = 1 if direction == "minimize" else -1
        self.given = score
        self.score: float = score if objective is None else score[objective]
        self.loss = self._loss_of(score)
        self.evidence = {}

        self.curves, self.finals, self.completed, self.completed_at_start = {}, {}, [], []
        self._read_events()

        self.numbers = {name: number for number, name in enumerate(self.curves)}
        recorded = self.curves.pop(trial)
        steps = list(recorded)
        self.earlier_steps = steps[: steps.index(step)] if step in recorded else steps
        # The trial's own curve ends with this report, whatever came after it.
        self.own = {at: recorded[at] for at in self.earlier_steps} | {step: self.loss}

    def _read_events(self) -> None:
        for event in self.history.events:
            if isinstance(event, Reported):
                self.curves[event.trial][event.step] = self._loss_of(event.score)
            elif isinstance(event, Started):
                self.curves[event.trial] = {}
                if event.trial == self.trial:
                    self.completed_at_start = list(self.completed)
            elif event.status == "completed" and event.trial != self.trial:
                self.completed.append(event.trial)
                if event.score is not None:
                    self.finals[event.trial] = self._loss_of(event.score)

    def _loss_of(self, score: Score) -> float:
        value: float = score if self.objective is None else score[self.objective]
        return self.sign * value if isfinite(value) else inf

    def peers(self, trials: Iterable[TrialId] | None = None) -> list[float]:
        """The finite losses at this step of these other trials, or of all, best first."""
        chosen = self.curves if trials is None else trials
        losses = (self.curves[trial].get(self.step, inf) for trial in chosen)
        return sorted(loss for loss in losses if loss < inf)


@attrs.frozen
class Naive:
    """Makes a rule of a plain function, to serve as the `reference` for a faster rule.

    `definition` takes a `Scan`. It gives True to prune, False to keep, and None where it has too
    little to go on. With several objectives, `objective` is the index of the one to judge.
    """

    definition: Callable[[Scan], bool | None]
    objective: int | None = None

    def __attrs_post_init__(self) -> None:
        if not callable(self.definition):
            raise RuleError(f"Naive takes a function of a Scan, not {self.definition!r}")

    def decide(self, history: History, trial: TrialId, step: int, score: Score) -> Verdict:
        """As in `Rule`."""
        scan = Scan(history, trial, step, score, self.objective)
        answer = unboxed(self.definition(scan))
        if answer is not None and not isinstance(answer, bool):
            raise RuleError(f"a naive definition must give True, False or None, not {answer!r}")
        reason = (
            "its definition has too little to go on" if answer is None else "its definition says so"
        )
        return Verdict(bool(answer), reason, self, answer is not None, scan.evidence)
