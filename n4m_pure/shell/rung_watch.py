"""Warns once where a running study's steps miss every rung."""

from __future__ import annotations

import warnings

from n4m_pure.errors import MissedRungsWarning
from n4m_pure.history import History, Reported
from n4m_pure.rules import Rule
from n4m_pure.rules.nesting import rungs_within
from n4m_pure.rules.rungs import missed_rungs_advice


class RungWatch:
    """Callers may stop calling once `unproven` is empty."""

    def __init__(self, rule: Rule, past: History) -> None:
        every = rungs_within(rule)
        self.any = bool(every)
        self.unproven = [
            (part, rungs)
            for part, rungs in every
            if not any(
                isinstance(event, Reported) and rungs.can_judge(event.step) for event in past.events
            )
        ]
        self._first_step: int | None = None

    def reported(self, step: int) -> None:
        self._first_step = step if self._first_step is None else min(step, self._first_step)
        self.unproven = [
            (part, rungs) for part, rungs in self.unproven if not rungs.can_judge(step)
        ]
        if any(rungs.are_behind(step) for _, rungs in self.unproven):
            self.completed()

    def completed(self) -> None:
        if self.unproven and self._first_step is not None:
            advice = missed_rungs_advice(*self.unproven[0], self._first_step)
            self.unproven = []
            warnings.warn(advice, MissedRungsWarning, stacklevel=4)
