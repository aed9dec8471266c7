"""The history of a study, and the one place that says which events are legal.

- A trial starts once, reports while it runs, and finishes once.
- It has one score at each step. Steps may arrive in any order.
- An exact repeat of a report or of an ending changes nothing.
- A refused event raises before anything is built, and no history ever changes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce
from math import inf, isfinite
from reprlib import repr as brief

import attrs

from n4m_pure.containers import EMPTY_LOG, EMPTY_TABLE, Log, Table
from n4m_pure.errors import (
    ConflictingReportError,
    DuplicateTrialError,
    EventError,
    FinishedTrialError,
    SettingError,
)
from n4m_pure.history import inputs
from n4m_pure.history.checkpoints import Branch, Checkpoints, State, View
from n4m_pure.history.events import Direction, Event, Finished, Reported, Score, Started, TrialId
from n4m_pure.history.trial import Trials, TrialState, unknown_trial


@attrs.frozen
class _Root:
    """What all histories that grew from one empty history share."""

    direction: Direction | tuple[Direction, ...]
    last_step: int | None
    checkpoints: Checkpoints = attrs.field(factory=Checkpoints, eq=False)


class History:
    """Everything that has happened in a study. No call changes it: each gives a new one.

    `direction` is "minimize", "maximize", or a tuple of those for several objectives. `last_step`
    is the step at which trials end, if you know it. No rule prunes there.

    Histories share most of their memory, so keeping an old one is cheap. They can be compared,
    hashed, pickled and shared between threads.

    >>> history = History().start("a").report("a", 0, 0.93)
    >>> history.trials["a"].scores
    {0: 0.93}
    >>> history.at(1).trials["a"].scores
    {}
    """

    __slots__ = ("__weakref__", "_branch", "_events", "_root", "_size", "_trials")

    def __init__(
        self, direction: str | Sequence[str] = "minimize", *, last_step: int | None = None
    ) -> None:
        self._root = _Root(inputs.as_direction(direction), inputs.as_last_step(last_step))
        self._events: Log[Event] = EMPTY_LOG
        self._trials: Table[TrialId, TrialState] = EMPTY_TABLE
        self._size = 0  # Of `_events`.
        self._branch = Branch()

    @staticmethod
    def from_events(
        events: Iterable[Event], *, direction: str | Sequence[str], last_step: int | None = None
    ) -> History:
        """The history of `events`, each of which is checked. They may come from other histories."""
        return reduce(_replayed, events, History(direction, last_step=last_step))

    @property
    def direction(self) -> Direction | tuple[Direction, ...]:
        """Whether lower or higher scores are better."""
        return self._root.direction

    @property
    def last_step(self) -> int | None:
        """The step at which trials end, or None if that is unknown."""
        return self._root.last_step

    @property
    def events(self) -> Log[Event]:
        """Every start, report and ending, in order of arrival."""
        return self._events

    @property
    def trials(self) -> Trials:
        """A mapping from each trial's id to its `Trial`, in the order in which they started."""
        return Trials(self._trials)

    def start(self, trial: TrialId) -> History:
        """This history with a new trial in it."""
        if type(trial) is not int:
            trial = inputs.as_trial_id(trial)
        if self._trials.get(trial) is not None:
            raise DuplicateTrialError(f"trial {trial!r} has already started: give each its own id")
        return self._with_start(Started(trial, len(self._trials), self._size))

    def report(self, trial: TrialId, step: int, score: Score) -> History:
        """This history with one more score of a running trial.

        Steps may come in any order. An exact repeat changes nothing, and a second, different score
        at one step raises `ConflictingReportError`.
        """
        return self.record(self.preview(trial, step, score))

    def finish(
        self, trial: TrialId, status: str, score: Score | None = None, *, error: str | None = None
    ) -> History:
        """This history with `trial` ended as "completed", "pruned", "failed" or "cancelled".

        `score` is its final score, and `error` says what went wrong. An exact repeat changes
        nothing.
        """
        own = self._trial(trial)
        trial, number = own.started.trial, own.started.number
        status, loss = inputs.as_ending(status, trial), None
        if score is not None:
            score, loss = inputs.as_score_and_loss(score, self._root.direction, trial, None)
        if error is not None and not isinstance(error, str):
            raise EventError(f"trial {trial!r}: the error must be a string, not {brief(error)}")
        if ended := own.finished:
            if (ended.status, ended.score, ended.error) == (status, score, error):
                return self
            raise FinishedTrialError(
                f"trial {trial!r} has already ended as {ended.status}"
                + ("" if ended.score is None else f" with the score {ended.score}")
                + ", and cannot end in another way"
            )
        ending = Finished(trial, number, self._size, status, score, loss, error, own.reports)
        return self._with_ending(own, ending)

    def preview(self, trial: TrialId, step: int, score: Score) -> Reported:
        """The event that `report` would record, or has recorded. It raises as `report` does."""
        own, direction = self._trial(trial), self._root.direction
        trial, number = own.started.trial, own.started.number
        if type(step) is not int or step < 0:
            step = inputs.as_step(step, trial)
        if type(score) is float and isfinite(score) and type(direction) is str:
            best = loss = score if direction == "minimize" else -score
        else:
            score, loss = inputs.as_score_and_loss(score, direction, trial, step)
            best = loss if type(direction) is str else inf
        earlier, highest = 0, -1
        if previous := own.reports.last():
            earlier, highest = previous.earlier_reports + 1, previous.highest_earlier_step
            if previous.step > highest:
                highest = previous.step
            if previous.best_loss < best:
                best = previous.best_loss
            if step <= highest and (recorded := own.report_at(step)):
                return _same_or_conflict(recorded, score)
        if own.finished:
            raise FinishedTrialError(
                f"trial {trial!r} has ended as {own.finished.status}, and cannot report step {step}"
            )
        return Reported(trial, number, self._size, step, score, loss, earlier, highest, best)

    def record(self, report: Reported) -> History:
        """As `report`, for an event from `preview`, which then need not be checked again."""
        own = self._trials.get(report.trial)
        if own is None or own.finished or report.position != self._size:
            checked = self.preview(report.trial, report.step, report.score)
            return self if self.holds(checked) else self.record(checked)
        late = own.late_reports
        if report.step < report.highest_earlier_step:
            late = late.set(report.step, report)
        return self._after(report, TrialState(own.started, own.reports.append(report), late, None))

    def holds(self, report: Reported) -> bool:
        """Whether `report`, which came from this history's `preview`, is already recorded.

        A rule may be asked before or after its report is recorded. Only after does a view have that
        report in it, and the rule must then leave it out of the peers.

        >>> before = History().start("a")
        >>> after = before.report("a", 0, 0.5)
        >>> [history.holds(history.preview("a", 0, 0.5)) for history in (before, after)]
        [False, True]
        """
        return report.position < self._size

    def earlier_report(self, report: Reported, back: int) -> Reported:
        """The report of the same trial that arrived `back` reports before `report`.

        `back` may run from 1 to `report.earlier_reports`.

        >>> history = History().start("a").report("a", 0, 0.9)
        >>> history.earlier_report(history.preview("a", 1, 0.5), 1)
        Reported(trial='a', step=0, score=0.9)
        """
        if not 0 < back <= report.earlier_reports:
            raise SettingError(
                f"trial {report.trial!r} has no report {back} before step {report.step}"
            )
        return self._trial(report.trial).reports[report.earlier_reports - back]

    def score_of(self, loss: float) -> float:
        """A loss turned back into a score, as evidence should be given."""
        return loss + 0.0 if self._root.direction == "minimize" else 0.0 - loss

    def view(self, view: View[State]) -> State:
        """The state of `view` after all events. Only the events that are new to it are folded."""
        trail = self._root.checkpoints.trail(view)
        state, self._branch = trail.state(self._events, self._size, self._branch)
        return state

    def at(self, events: int) -> History:
        """The history after its first `events` events."""
        size, whole = inputs.plain_int(events), self._size
        if size is None or not 0 <= size <= whole:
            raise SettingError(
                f"at() takes a number of events from 0 to {whole}, not {brief(events)}"
            )
        if size == whole:
            return self
        past, _ = self._root.checkpoints.trail(_Past()).state(self._events, size, self._branch)
        return _Grown(self._root, past._events, size, past._trials, Branch())

    def _trial(self, trial: TrialId) -> TrialState:
        if type(trial) is not int and type(trial) is not str:
            trial = inputs.as_trial_id(trial)
        own = self._trials.get(trial)
        if own is None:
            raise unknown_trial(trial)
        return own

    def _with_start(self, start: Started) -> History:
        return self._after(start, TrialState(start, EMPTY_LOG, EMPTY_TABLE, None))

    def _with_ending(self, own: TrialState, ending: Finished) -> History:
        return self._after(ending, TrialState(own.started, own.reports, own.late_reports, ending))

    def _after(self, event: Event, own: TrialState) -> History:
        events, trials = self._events.append(event), self._trials.set(event.trial, own)
        return _Grown(self._root, events, self._size + 1, trials, self._branch)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, History):
            return NotImplemented
        return self._root == other._root and self._events == other._events

    def __hash__(self) -> int:
        return hash((self._root, self._events.last()))

    def __reduce__(self) -> tuple[Callable[..., History], tuple[list[Event]]]:
        rebuild = partial(History.from_events, direction=self.direction, last_step=self.last_step)
        return rebuild, (list(self._events),)

    def __repr__(self) -> str:
        last = "" if self.last_step is None else f" to step {self.last_step}"
        sizes = f"{len(self._trials)} trials, {self._size} events"
        return f"<History {self.direction!r}{last}: {sizes}>"


class _Grown(History):
    """A history that is made from its parts, where users make an empty one."""

    __slots__ = ()

    def __init__(
        self,
        root: _Root,
        events: Log[Event],
        size: int,
        trials: Table[TrialId, TrialState],
        branch: Branch,
    ) -> None:
        self._root = root
        self._events = events
        self._size = size
        self._trials = trials
        self._branch = branch


@attrs.frozen
class _Past:
    """The view from which `at` takes an earlier moment. It holds the very same events."""

    def empty(self) -> History:
        return History()

    def fold(self, past: History, event: Event) -> History:
        if isinstance(event, Reported):
            return past.record(event)
        if isinstance(event, Started):
            return past._with_start(event)
        return past._with_ending(past._trial(event.trial), event)


def _same_or_conflict(recorded: Reported, score: Score) -> Reported:
    if recorded.score is score or recorded.score == score:
        return recorded
    raise ConflictingReportError(
        f"trial {recorded.trial!r} already reported {recorded.score} at step {recorded.step}, "
        f"and now reports {score}; if each cross-validation fold restarts its steps, report one "
        "score for each fold, with the fold as the step"
    )


def _replayed(history: History, event: Event) -> History:
    """Takes what the caller gave, and not what another history derived from it."""
    if isinstance(event, Reported):
        return history.report(event.trial, event.step, event.score)
    if isinstance(event, Started):
        return history.start(event.trial)
    if isinstance(event, Finished):
        return history.finish(event.trial, event.status, event.score, error=event.error)
    raise EventError(f"{brief(event)} is not an event of a history")
