"""What a history knows of each trial."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import ItemsView, Iterator, Mapping, ValuesView
from operator import attrgetter

import attrs

from n4m_pure.containers import Log, Table
from n4m_pure.errors import UnknownTrialError
from n4m_pure.history.events import Finished, Reported, Score, Started, Status, TrialId
from n4m_pure.history.inputs import plain_int


@attrs.define(weakref_slot=False)
class TrialState:
    """A history makes one for each event, so it is not frozen, which costs time. None changes."""

    started: Started
    reports: Log[Reported]  # In order of arrival.
    # By step, those that came after a higher step. The others rise, and are found by bisection.
    late_reports: Table[int, Reported] = attrs.field(eq=False)
    finished: Finished | None

    def report_at(self, step: int) -> Reported | None:
        reports = self.reports
        latest = reports.last()
        if latest is None or latest.step == step:
            return latest
        if step > max(latest.step, latest.highest_earlier_step):
            return None
        if 0 <= step < len(reports) and (usual := reports[step]).step == step:
            return usual
        after = bisect_left(reports, step, 1, key=attrgetter("highest_earlier_step"))
        rising = reports[after - 1]
        return rising if rising.step == step else self.late_reports.get(step)


@attrs.define(repr=False, weakref_slot=False)
class Trial:
    """One trial at one moment, as `history.trials` gives it."""

    _state: TrialState

    @property
    def started(self) -> Started:
        """The event with which it began."""
        return self._state.started

    @property
    def reports(self) -> Log[Reported]:
        """Its reports, in order of arrival."""
        return self._state.reports

    @property
    def finished(self) -> Finished | None:
        """The event with which it ended, or None while it runs."""
        return self._state.finished

    @property
    def id(self) -> TrialId:
        """The id that it was started with."""
        return self._state.started.trial

    @property
    def number(self) -> int:
        """Its place in the start order, from 0."""
        return self._state.started.number

    @property
    def status(self) -> Status:
        """Whether it still runs, or how it ended."""
        return ending.status if (ending := self._state.finished) else "running"

    @property
    def scores(self) -> Mapping[int, Score]:
        """Its score at each step, in order of arrival."""
        return _Scores(self)

    @property
    def score(self) -> Score | None:
        """The final score, if it ended with one."""
        return ending.score if (ending := self._state.finished) else None

    @property
    def error(self) -> str | None:
        """What went wrong, if it ended with that."""
        return ending.error if (ending := self._state.finished) else None

    def report_at(self, step: int) -> Reported | None:
        """Its report at `step`, if it made one."""
        return self._state.report_at(step)

    def __hash__(self) -> int:
        return hash(self.started)

    def __repr__(self) -> str:
        return f"<Trial {self.id!r}: {self.status}, {len(self.reports)} reports>"


@attrs.frozen(eq=False, repr=False)
class _Scores(Mapping[int, Score]):
    _trial: Trial

    def __getitem__(self, step: int) -> Score:
        plain = step if type(step) is int else plain_int(step)
        report = None if plain is None else self._trial.report_at(plain)
        if report is None:
            raise KeyError(step)
        return report.score

    def __iter__(self) -> Iterator[int]:
        return map(attrgetter("step"), self._trial.reports)

    def __len__(self) -> int:
        return len(self._trial.reports)

    def items(self) -> ItemsView[int, Score]:
        return {report.step: report.score for report in self._trial.reports}.items()

    def values(self) -> ValuesView[Score]:
        return dict(self.items()).values()

    def __repr__(self) -> str:
        return repr(dict(self.items()))


@attrs.define(eq=False, repr=False, weakref_slot=False)
class Trials(Mapping[TrialId, Trial]):
    """The trials of a history by id, in start order."""

    _table: Table[TrialId, TrialState]

    def __getitem__(self, trial: TrialId) -> Trial:
        found = self._table.get(trial)
        if found is None:
            raise unknown_trial(trial)
        return Trial(found)

    def __contains__(self, trial: object) -> bool:
        return trial in self._table

    def __iter__(self) -> Iterator[TrialId]:
        return iter(self._table)

    def __len__(self) -> int:
        return len(self._table)

    def items(self) -> ItemsView[TrialId, Trial]:
        return {trial: Trial(state) for trial, state in self._table.items()}.items()

    def values(self) -> ValuesView[Trial]:
        return dict(self.items()).values()

    def __repr__(self) -> str:
        return repr(dict(self.items()))


def unknown_trial(trial: TrialId) -> UnknownTrialError:
    return UnknownTrialError(f"trial {trial!r} is unknown: it was never started")
