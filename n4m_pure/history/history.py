"""The history of a study, and the one place that says which events are legal.

- A trial starts once, reports while it runs, and finishes once.
- It has one score at each step. Steps may arrive in any order.
- An exact repeat of a report or of an ending changes nothing.
- A refused event raises before anything is built, and no history ever changes.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce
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
from n4m_pure.history.events import (
    Direction,
    Event,
    Events,
    Finished,
    Reported,
    Score,
    Started,
    TrialId,
    new_event,
)
from n4m_pure.history.log import EMPTY_LOG, Log, Record, appended, prefix, record_at
from n4m_pure.history.table import EMPTY_TABLE, Table
from n4m_pure.history.trial import Trial, Trials, TrialState, unknown_trial

_new_object = object.__new__


class History:
    """Everything that has happened in a study, as an immutable value.

    >>> history = History().start("a").report("a", 0, 0.93)
    >>> history.trials["a"].scores
    {0: 0.93}
    >>> history.at(1).trials["a"].scores
    {}
    """

    __slots__ = (
        "__weakref__",
        "_active",
        "_active_id",
        "_checkpoints",
        "_direction",
        "_log",
        "_size",
        "_started",
        "_trials",
    )

    def __init__(self, direction: str | Sequence[str] = "minimize") -> None:
        self._direction = inputs.as_direction(direction)
        self._log: Log = EMPTY_LOG
        self._size = 0
        self._trials: Table[TrialId, TrialState] = EMPTY_TABLE
        # The trial of the latest event. It enters `_trials` when another takes over.
        self._active_id: TrialId | None = None
        self._active: Any = None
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
    def events(self) -> Events[Event]:
        return Events(self._log)

    @property
    def trials(self) -> Trials:
        table = self._trials
        if self._active_id is not None:
            table = table.set(self._active_id, self._active)
        return Trials(table, self._started)

    def start(self, trial: TrialId) -> History:
        if type(trial) is not int:
            trial = inputs.as_trial_id(trial)
        if trial == self._active_id or self._trials.get(trial) is not None:
            raise DuplicateTrialError(f"trial {trial!r} has already started: give each its own id")
        record = trial, self._started, self._size
        after = self._after(record, trial, (record, EMPTY_LOG, None, None))
        after._started += 1
        return after

    def report(self, trial: TrialId, step: int, score: Score) -> History:
        return self._record(self.preview(trial, step, score))

    def finish(
        self, trial: TrialId, status: str, score: Score | None = None, *, error: str | None = None
    ) -> History:
        """Ends `trial` as "completed", "pruned", "failed" or "cancelled"."""
        started, reports, late, ending = self._trial(trial)
        trial, number, _ = started
        status, loss = inputs.as_ending(status, trial), None
        if score is not None:
            score, loss = inputs.as_score_and_loss(score, self._direction, trial, None)
        if error is not None and not isinstance(error, str):
            raise EventError(f"trial {trial!r}: the error must be a string, not {brief(error)}")
        if ending is not None:
            ended = Finished(*ending)
            if (ended.status, ended.score, ended.error) == (status, score, error):
                return self
            raise FinishedTrialError(
                f"trial {trial!r} has already ended as {ended.status}"
                + ("" if ended.score is None else f" with the score {ended.score}")
                + ", and cannot end in another way"
            )
        ending = trial, number, self._size, status, score, loss, error, reports
        return self._after(ending, trial, (started, reports, late, ending))

    def preview(self, trial: TrialId, step: int, score: Score) -> Reported:
        """The report as it was recorded, or as it would be. Refuses what `report` refuses."""
        own = self._active if trial is self._active_id is not None else self._trial(trial)
        (trial, number, _), (_, _, latest_reports), _, ending = own
        if type(step) is not int or step < 0:
            step = inputs.as_step(step, trial)
        direction = self._direction
        if type(score) is float and isfinite(score) and type(direction) is str:
            best = loss = score if direction == "minimize" else -score
        else:
            score, loss = inputs.as_score_and_loss(score, direction, trial, step)
            best = loss if type(direction) is str else inf
        earlier, highest = 0, -1
        if latest_reports:
            _, _, _, last_step, _, _, earlier, highest, best_before = latest_reports[-1]
            earlier += 1
            if last_step > highest:
                highest = last_step
            if best_before < best:
                best = best_before
            if step <= highest and (recorded := Trial(own).report_at(step)):
                return _same_or_conflict(recorded, score)
        if ending is not None:
            raise FinishedTrialError(
                f"trial {trial!r} has ended as {Trial(own).status}, and cannot report step {step}"
            )
        fields = (trial, number, self._size, step, score, loss, earlier, highest, best)
        report: Reported = new_event(Reported, fields)
        return report

    def holds(self, report: Reported) -> bool:
        """Whether a report that came from this history's `preview` is already recorded."""
        return report.position < self._size

    def earlier_report(self, report: Reported, back: int) -> Reported:
        """The report of the same trial that arrived `back` reports before `report`."""
        if not 0 < back <= report.earlier_reports:
            raise SettingError(
                f"trial {report.trial!r} has no report {back} before step {report.step}"
            )
        _, reports, _, _ = self._trial(report.trial)
        earlier: Reported = new_event(Reported, record_at(reports, report.earlier_reports - back))
        return earlier

    def score_of(self, loss: float) -> float:
        """A loss in the user's sign."""
        return loss + 0.0 if self._direction == "minimize" else 0.0 - loss

    def view(self, view: View[State]) -> State:
        """The state of `view` after all events. Only the events that are new to it are folded."""
        state: State = self._checkpoints.state(view, self._log, self._size)
        return state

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
        past._log, past._size, past._checkpoints = prefix(self._log, size), size, self._checkpoints
        replica = past.view(_Replica(self._direction))
        past._trials, past._started = replica.trials._table, replica._started
        return past

    def _trial(self, trial: TrialId) -> TrialState:
        if type(trial) is not int and type(trial) is not str:
            trial = inputs.as_trial_id(trial)
        own = self._active if trial == self._active_id else self._trials.get(trial)
        if own is None:
            raise unknown_trial(trial)
        return own

    def _record(self, report: Reported) -> History:
        """`report` must come from this history's own `preview`."""
        trial, _, position, step, _, _, _, highest_earlier_step, _ = record = report[:]
        if position < self._size:
            return self
        started, reports, late, _ = self._active if trial == self._active_id else self._trial(trial)
        if step < highest_earlier_step:
            late = (late or EMPTY_TABLE).set(step, record)
        return self._after(record, trial, (started, appended(reports, record), late, None))

    def _after(self, record: Record, trial: TrialId, state: TrialState) -> History:
        after = _new_object(History)
        after._direction = self._direction
        after._checkpoints = self._checkpoints
        after._log = appended(self._log, record)
        after._size = self._size + 1
        after._started = self._started
        after._active_id = trial
        after._active = state
        if trial == self._active_id or self._active_id is None:
            after._trials = self._trials
        else:
            after._trials = self._trials.set(self._active_id, self._active)
        return after

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, History):
            return NotImplemented
        return self is other or (
            self._direction == other._direction and self.events == other.events
        )

    def __hash__(self) -> int:
        return hash((self._direction, self.events[-1:]))

    def __reduce__(self) -> tuple[Any, ...]:
        return _replayed, (self._direction, list(map(_arguments_of, self.events)))

    def __repr__(self) -> str:
        return f"<History {self._direction!r}: {self._started} trials, {self._size} events>"


@attrs.frozen
class _Replica:
    """The view from which `at` takes the trials of an earlier moment."""

    direction: Direction | tuple[Direction, ...]

    def empty(self) -> History:
        return History(self.direction)

    def fold(self, history: History, event: Event) -> History:
        if isinstance(event, Reported):
            return history._record(event)
        return _applied(history, _arguments_of(event))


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


def _applied(history: History, arguments: tuple[Any, ...]) -> History:
    match arguments:
        case trial, step, score:
            return history.report(trial, step, score)
        case trial, status, score, error:
            return history.finish(trial, status, score, error=error)
    return history.start(*arguments)


def _replayed(direction: str | Sequence[str], calls: Iterable[tuple[Any, ...]]) -> History:
    return reduce(_applied, calls, History(direction))
