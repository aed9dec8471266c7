"""Warns once where a running study's steps miss every rung."""

from __future__ import annotations

import warnings

from n4m_pure.errors import MissedRungsWarning
from n4m_pure.history import History, Reported
from n4m_pure.rules import Hyperband, Rule
from n4m_pure.rules.rungs import can_judge, halving_rules, missed_rungs_advice


class RungWatch:
    """Callers may stop calling once `unproven` is empty."""

    def __init__(self, rule: Rule, past: History) -> None:
        self.unproven = [
            halving
            for halving in halving_rules(rule)
            if not any(
                type(event) is Reported and can_judge(halving, event.step) for event in past.events
            )
        ]
        self._first_step: int | None = None

    def reported(self, step: int) -> None:
        self._first_step = step if self._first_step is None else min(step, self._first_step)
        self.unproven = [rule for rule in self.unproven if not can_judge(rule, step)]
        if any(isinstance(rule, Hyperband) and step >= rule.max_resource for rule in self.unproven):
            self.completed()

    def completed(self) -> None:
        if self.unproven and self._first_step is not None:
            advice = missed_rungs_advice(self.unproven[0], self._first_step)
            self.unproven = []
            warnings.warn(advice, MissedRungsWarning, stacklevel=4)
