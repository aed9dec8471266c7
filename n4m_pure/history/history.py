"""The history of a study, and the one place that says which events are legal.

- A trial starts once, reports while it runs, and finishes once.
- It has one score at each step. Steps may arrive in any order.
- An exact repeat of a report or of an ending changes nothing.
- A refused event raises before anything is built, and no history ever changes.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import inf, isfinite
from reprlib import repr as brief
from typing import Any

import attrs

from n4m_pure.errors import (
    ConflictingReportError,
    DuplicateTrialError,
    EventError,
    FinishedTrialError,
    SettingError,
)
from n4m_pure.history import inputs
from n4m_pure.history.checkpoints import Checkpoints, State, View
from n4m_pure.history.events import Direction, Event, Finished, Reported, Score, Started, TrialId
from n4m_pure.history.log import EMPTY_LOG, Log
from n4m_pure.history.table import EMPTY_TABLE, Table
from n4m_pure.history.trial import Trial, Trials, advanced, unknown_trial

# These skip constructors written in Python, which would take a fifth of the time of a report.
_new_event = tuple.__new__
_new_object = object.__new__


class History:
    """Everything that has happened in a study, as an immutable value.

    >>> history = History().start("a").report("a", 0, 0.93)
    >>> history.trials["a"].scores
    {0: 0.93}
    >>> history.at(1).trials["a"].scores
    {}
    """

    __slots__ = ("__weakref__", "_checkpoints", "_direction", "_log", "_size", "_started", "_trials")

    def __init__(self, direction: str | Sequence[str] = "minimize") -> None:
        self._direction = inputs.as_direction(direction)
        self._log: Log[Event] = EMPTY_LOG
        self._size = 0
        self._trials: Table[TrialId, Trial] = EMPTY_TABLE
        self._started = 0
        self._checkpoints = Checkpoints()

    @classmethod
    def from_events(cls, events: Iterable[Event], *, direction: str | Sequence[str]) -> History:
        """Replays `events`, checking each. They may be any legal selection from other histories."""
        return _replayed(direction, map(_arguments_of, events))

    @property
    def direction(self) -> Direction | tuple[Direction, ...]:
        return self._direction

    @property
    def events(self) -> Log[Event]:
        return self._log

    @property
    def trials(self) -> Trials:
        return Trials(self._trials, self._started)

    def start(self, trial: TrialId) -> History:
        if type(trial) is not int:
            trial = inputs.as_trial_id(trial)
        if self._trials.get(trial) is not None:
            raise DuplicateTrialError(f"trial {trial!r} has already started: give each its own id")
        return self._after(_new_event(Started, (trial, self._started, self._size)), None)

    def report(self, trial: TrialId, step: int, score: Score) -> History:
        return self._record(self.preview(trial, step, score))

    def finish(
        self, trial: TrialId, status: str, score: Score | None = None, *, error: str | None = None
    ) -> History:
        """Ends `trial` as "completed", "pruned", "failed" or "cancelled"."""
        own = self._trial(trial)
        trial, number, _ = own._started
        status, loss = inputs.as_ending(status, trial), None
        if score is not None:
            score, loss = inputs.as_score_and_loss(score, self._direction, trial, None)
        if error is not None and not isinstance(error, str):
            raise EventError(f"trial {trial!r}: the error must be a string, not {brief(error)}")
        if (ended := own._finished) is not None:
            if (ended.status, ended.score, ended.error) == (status, score, error):
                return self
            raise FinishedTrialError(
                f"trial {trial!r} has already ended as {ended.status}"
                + ("" if ended.score is None else f" with the score {ended.score}")
                + ", and cannot end in another way"
            )
        fields = (trial, number, self._size, status, score, loss, error, own._reports)
        return self._after(_new_event(Finished, fields), own)

    def preview(self, trial: TrialId, step: int, score: Score) -> Reported:
        """The report as it was recorded, or as it would be. Refuses what `report` refuses."""
        own = self._trial(trial)
        trial, number, _ = own._started
        if type(step) is not int or step < 0:
            step = inputs.as_step(step, trial)
        direction = self._direction
        if type(score) is float and isfinite(score) and type(direction) is str:
            best = loss = score if direction == "minimize" else -score
        else:
            score, loss = inputs.as_score_and_loss(score, direction, trial, step)
            best = loss if type(direction) is str else inf
        earlier, highest = 0, -1
        if tail := own._reports._tail:
            _, _, _, last_step, _, _, earlier, highest, best_before = tail[-1]
            earlier += 1
            if last_step > highest:
                highest = last_step
            if best_before < best:
                best = best_before
            if step <= highest and (recorded := own.report_at(step)):
                return _same_or_conflict(recorded, score)
        if own._finished is not None:
            raise FinishedTrialError(
                f"trial {trial!r} has ended as {own.status}, and cannot report step {step}"
            )
        fields = (trial, number, self._size, step, score, loss, earlier, highest, best)
        return _new_event(Reported, fields)

    def holds(self, report: Reported) -> bool:
        """Whether a report that came from this history's `preview` is already recorded."""
        return report.position < self._size

    def score_of(self, loss: float) -> float:
        """A loss in the user's sign."""
        return loss + 0.0 if self._direction == "minimize" else 0.0 - loss

    def view(self, view: View[State]) -> State:
        """The state of `view` after all events. Only the events that are new to it are folded."""
        return self._checkpoints.state(view, self._log, self._size)

    def at(self, events: int) -> History:
        """The history after its first `events` events."""
        size = inputs.plain_int(events)
        if size is None or not 0 <= size <= self._size:
            raise SettingError(
                f"at() takes a number of events from 0 to {self._size}, not {brief(events)}"
            )
        if size == self._size:
            return self
        past = History(self._direction)
        past._log, past._size, past._checkpoints = self._log.prefix(size), size, self._checkpoints
        past._trials, past._started = past.view(_TrialTable())
        return past

    def _trial(self, trial: TrialId) -> Trial:
        if type(trial) is not int and type(trial) is not str:
            trial = inputs.as_trial_id(trial)
        own = self._trials.get(trial)
        if own is None:
            raise unknown_trial(trial)
        return own

    def _record(self, report: Reported) -> History:
        """`report` must come from this history's own `preview`: checkpoints rely on that."""
        if report.position < self._size:
            return self
        return self._after(report, self._trials.get(report.trial))

    def _after(self, event: Event, own: Trial | None) -> History:
        after = _new_object(History)
        after._direction = self._direction
        after._log = self._log.append(event)
        after._size = self._size + 1
        after._trials = self._trials.set(event[0], advanced(own, event))
        after._started = self._started + 1 if own is None else self._started
        after._checkpoints = self._checkpoints
        return after

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, History):
            return NotImplemented
        return self is other or (self._direction == other._direction and self._log == other._log)

    def __hash__(self) -> int:
        return hash((self._direction, self._log[-1:]))

    def __reduce__(self) -> tuple[Any, ...]:
        return _replayed, (self._direction, list(map(_arguments_of, self._log)))

    def __repr__(self) -> str:
        return f"<History {self._direction!r}: {self._started} trials, {self._size} events>"


@attrs.frozen
class _TrialTable:
    """The view from which `at` takes the trials of an earlier moment, and their count."""

    def empty(self) -> tuple[Table[TrialId, Trial], int]:
        return EMPTY_TABLE, 0

    def fold(
        self, state: tuple[Table[TrialId, Trial], int], event: Event
    ) -> tuple[Table[TrialId, Trial], int]:
        trials, started = state
        own = trials.get(event.trial)
        return trials.set(event.trial, advanced(own, event)), started + (own is None)


def _same_or_conflict(recorded: Reported, score: Score) -> Reported:
    if recorded.score is score or recorded.score == score:
        return recorded
    raise ConflictingReportError(
        f"trial {recorded.trial!r} already reported {recorded.score} at step {recorded.step}, "
        f"and now reports {score}; if each cross-validation fold restarts its steps, report one "
        "score for each fold, with the fold as the step"
    )


def _arguments_of(event: Event) -> tuple[Any, ...]:
    """What the caller gave, without what the history derived."""
    if isinstance(event, Reported):
        return event.trial, event.step, event.score
    if isinstance(event, Started):
        return (event.trial,)
    if isinstance(event, Finished):
        return event.trial, event.status, event.score, event.error
    raise EventError(f"{brief(event)} is not an event of a history")


def _replayed(direction: str | Sequence[str], calls: Iterable[tuple[Any, ...]]) -> History:
    history = History(direction)
    for arguments in calls:
        match arguments:
            case trial, step, score:
                history = history.report(trial, step, score)
            case (trial,):
                history = history.start(trial)
            case trial, status, score, error:
                history = history.finish(trial, status, score, error=error)
    return history
