"""What a history knows of each trial."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import ItemsView, Iterator, Mapping, ValuesView
from operator import attrgetter

import attrs

from n4m_pure.errors import UnknownTrialError
from n4m_pure.history.events import Event, Finished, Reported, Score, Started, Status, TrialId
from n4m_pure.history.inputs import plain_int
from n4m_pure.history.log import EMPTY_LOG, Log
from n4m_pure.history.table import EMPTY_TABLE, Table


@attrs.define(repr=False, weakref_slot=False, unsafe_hash=True)
class Trial:
    """One trial at one moment. Immutable."""

    _started: Started
    _reports: Log[Reported]
    # Reports that came after a higher step. The others are found by bisection.
    _late: Table[int, Reported] = attrs.field(eq=False)
    _finished: Finished | None

    @property
    def id(self) -> TrialId:
        return self._started.trial

    @property
    def number(self) -> int:
        """Its place in the start order, from 0."""
        return self._started.number

    @property
    def status(self) -> Status:
        return "running" if self._finished is None else self._finished.status

    @property
    def scores(self) -> Mapping[int, Score]:
        """Its score at each step, in order of arrival."""
        return _Scores(self)

    @property
    def score(self) -> Score | None:
        """The final score, if it ended with one."""
        return None if self._finished is None else self._finished.score

    @property
    def error(self) -> str | None:
        return None if self._finished is None else self._finished.error

    @property
    def started(self) -> Started:
        return self._started

    @property
    def reports(self) -> Log[Reported]:
        """Its reports, in order of arrival."""
        return self._reports

    @property
    def finished(self) -> Finished | None:
        return self._finished

    def report_at(self, step: int) -> Reported | None:
        reports = self._reports
        reached = bisect_left(reports, step, key=attrgetter("highest_earlier_step"))
        if reached and (report := reports[reached - 1]).step == step:
            return report
        return self._late.get(step)

    def __repr__(self) -> str:
        return f"<Trial {self.id!r}: {self.status}, {len(self._reports)} reports>"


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


@attrs.frozen(eq=False, repr=False)
class Trials(Mapping[TrialId, Trial]):
    """The trials of a history by id, in start order."""

    _table: Table[TrialId, Trial]
    _count: int

    def __getitem__(self, trial: TrialId) -> Trial:
        found = self._table.get(trial)
        if found is None:
            raise unknown_trial(trial)
        return found

    def __iter__(self) -> Iterator[TrialId]:
        return iter(self._table.to_dict())

    def __len__(self) -> int:
        return self._count

    def items(self) -> ItemsView[TrialId, Trial]:
        return self._table.to_dict().items()

    def values(self) -> ValuesView[Trial]:
        return self._table.to_dict().values()

    def __repr__(self) -> str:
        return repr(self._table.to_dict())


def unknown_trial(trial: TrialId) -> UnknownTrialError:
    return UnknownTrialError(f"trial {trial!r} is unknown: it was never started")


def advanced(trial: Trial | None, event: Event) -> Trial:
    """`trial` after an event that the history has accepted; None stands for not yet started."""
    if trial is None:
        assert isinstance(event, Started)
        return Trial(event, EMPTY_LOG, EMPTY_TABLE, None)
    if type(event) is Reported:
        late = trial._late
        if event.step < event.highest_earlier_step:
            late = late.set(event.step, event)
        return Trial(trial._started, trial._reports.append(event), late, None)
    assert isinstance(event, Finished)
    return Trial(trial._started, trial._reports, trial._late, event)
