"""What a history knows of each trial."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import ItemsView, Iterator, Mapping, ValuesView
from operator import attrgetter
from typing import TypeAlias

import attrs

from n4m_pure.errors import UnknownTrialError
from n4m_pure.history.events import (
    HIGHEST_EARLIER_STEP,
    STEP,
    Events,
    Finished,
    Reported,
    Score,
    Started,
    Status,
    TrialId,
    event_of,
)
from n4m_pure.history.inputs import plain_int
from n4m_pure.history.log import Log, Record, length, record_at
from n4m_pure.history.table import Table

# The record of its start; the log of its reports; those of them that came after a higher step (the
# others are found by bisection); and the record of its ending. Plain tuples, as `log` explains.
TrialState: TypeAlias = tuple[Record, Log, Table[int, Record] | None, Record | None]


@attrs.frozen(eq=False, repr=False)
class Trial:
    """One trial at one moment."""

    _state: TrialState

    @property
    def started(self) -> Started:
        started: Started = event_of(self._state[0])
        return started

    @property
    def reports(self) -> Events[Reported]:
        """Its reports, in order of arrival."""
        return Events(self._state[1])

    @property
    def finished(self) -> Finished | None:
        ending = self._state[3]
        return None if ending is None else event_of(ending)

    @property
    def id(self) -> TrialId:
        return self.started.trial

    @property
    def number(self) -> int:
        """Its place in the start order, from 0."""
        return self.started.number

    @property
    def status(self) -> Status:
        return ending.status if (ending := self.finished) else "running"

    @property
    def scores(self) -> Mapping[int, Score]:
        """Its score at each step, in order of arrival."""
        return _Scores(self)

    @property
    def score(self) -> Score | None:
        """The final score, if it ended with one."""
        return ending.score if (ending := self.finished) else None

    @property
    def error(self) -> str | None:
        return ending.error if (ending := self.finished) else None

    def report_at(self, step: int) -> Reported | None:
        _, reports, late, _ = self._state
        size = length(reports)
        # Most trials report every step, in order.
        record = record_at(reports, step) if 0 <= step < size else None
        if size and (record is None or record[STEP] != step):
            reached = bisect_left(
                range(size), step, 1, key=lambda at: record_at(reports, at)[HIGHEST_EARLIER_STEP]
            )
            record = record_at(reports, reached - 1)
            if record[STEP] != step:
                record = None if late is None else late.get(step)
        return None if record is None else event_of(record)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Trial):
            return NotImplemented
        ours = self.started, self.reports, self.finished
        return ours == (other.started, other.reports, other.finished)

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


@attrs.frozen(eq=False, repr=False)
class Trials(Mapping[TrialId, Trial]):
    """The trials of a history by id, in start order."""

    _table: Table[TrialId, TrialState]
    _count: int

    def __getitem__(self, trial: TrialId) -> Trial:
        found = self._table.get(trial)
        if found is None:
            raise unknown_trial(trial)
        return Trial(found)

    def __iter__(self) -> Iterator[TrialId]:
        return iter(self._table.to_dict())

    def __len__(self) -> int:
        return self._count

    def items(self) -> ItemsView[TrialId, Trial]:
        return {trial: Trial(state) for trial, state in self._table.to_dict().items()}.items()

    def values(self) -> ValuesView[Trial]:
        return dict(self.items()).values()

    def __repr__(self) -> str:
        return repr(dict(self.items()))


def unknown_trial(trial: TrialId) -> UnknownTrialError:
    return UnknownTrialError(f"trial {trial!r} is unknown: it was never started")
