"""The input of one decision."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from n4m_pure.history import Event, History, Reported, Score, Started, TrialId


class PendingReport(NamedTuple):
    """The input of one decision: `decide(rule, *pending)` judges it.

    `history` would accept the report that `trial` has `score` at `step`.
    """

    history: History
    trial: TrialId
    step: int
    score: Score

    def as_code(self) -> str:
        """Python that builds `history` and decides on the report, given `rule`."""
        calls = "".join(f"\n    .{_call(event)}" for event in self.history.events)
        last_step = self.history.last_step
        last = "" if last_step is None else f", last_step={last_step}"
        return (
            f"history = (\n    History({self.history.direction!r}{last}){calls}\n)\n"
            f"decide(rule, history, {self.trial!r}, {self.step}, {_literal(self.score)})"
        )


def reports_of(history: History) -> Iterator[PendingReport]:
    """Each report of `history`, as it stood just before it was recorded."""
    for event in history.events:
        if isinstance(event, Reported):
            yield PendingReport(history.at(event.position), event.trial, event.step, event.score)


def _literal(score: Score) -> str:
    return re.sub(r"-?inf|nan", r"float('\g<0>')", repr(score))


def _call(event: Event) -> str:
    if isinstance(event, Started):
        return f"start({event.trial!r})"
    if isinstance(event, Reported):
        return f"report({event.trial!r}, {event.step}, {_literal(event.score)})"
    score = "" if event.score is None else f", {_literal(event.score)}"
    return f"finish({event.trial!r}, {event.status!r}{score})"
