"""Views of the sorted losses at each step. A diverged score enters none of them."""

from __future__ import annotations

from collections.abc import Iterator
from math import inf
from typing import NamedTuple, TypeAlias

import attrs

from n4m_pure.history.column import EMPTY_COLUMN, Column
from n4m_pure.history.events import (
    NUMBER,
    REPORT_FIELDS,
    STEP,
    Event,
    Finished,
    Reported,
    Started,
    completions,
    starts_and_endings,
)
from n4m_pure.history.history import History
from n4m_pure.history.log import Chunk, Record
from n4m_pure.history.statistics import Moments
from n4m_pure.history.table import EMPTY_TABLE, Table


@attrs.frozen(cache_hash=True)
class LossesByStep:
    """The losses of all trials, whatever became of them, at each step of each bracket.

    Trials are dealt into `brackets` in start order. A `schedule` gives the steps at which each
    bracket will be asked about; the other steps need not be kept.
    """

    brackets: int = 1
    schedule: tuple[tuple[int, ...], ...] | None = None

    def empty(self) -> Table[int, Column]:
        return EMPTY_TABLE

    def _select(self, records: Chunk) -> Iterator[Record]:
        schedule, brackets = self.schedule, self.brackets
        for record in records:
            if len(record) == REPORT_FIELDS and (
                schedule is None or record[STEP] in schedule[record[NUMBER] % brackets]
            ):
                yield record

    def fold(self, columns: Table[int, Column], event: Event) -> Table[int, Column]:
        if type(event) is not Reported or event.loss == inf:
            return columns
        key = event.step * self.brackets + event.number % self.brackets
        column = columns.get(key)
        return columns.set(key, (EMPTY_COLUMN if column is None else column).add(event.loss))

    def peers(self, history: History, report: Reported) -> Column:
        """The other trials' losses at the step, and in the bracket, of `report`."""
        key = report.step * self.brackets + report.number % self.brackets
        column = history.view(self).get(key)
        if column is None:
            return EMPTY_COLUMN
        if history.holds(report) and report.loss != inf:
            return column.without(report.loss)
        return column


class Finishers(NamedTuple):
    """The trials that had completed at some moment."""

    completed: int
    columns: Table[int, Column]
    moments: Table[int, Moments]


# The finishers now, and those that each running trial saw when it started, by trial number.
_CompletedState: TypeAlias = tuple[Finishers, Table[int, Finishers | None]]


@attrs.frozen(cache_hash=True)
class CompletedLosses:
    """The losses of the completed trials at each step, and their moments on request.

    With `at_start`, a trial's peers are those that had completed when it started.
    """

    at_start: bool = False
    with_moments: bool = False

    def empty(self) -> _CompletedState:
        return Finishers(0, EMPTY_TABLE, EMPTY_TABLE), EMPTY_TABLE

    def _select(self, records: Chunk) -> Iterator[Record]:
        return starts_and_endings(records) if self.at_start else completions(records)

    def fold(self, state: _CompletedState, event: Event) -> _CompletedState:
        finishers, seen_at_start = state
        if type(event) is Started and self.at_start:
            return finishers, seen_at_start.set(event.number, finishers)
        if type(event) is not Finished:
            return state
        if event.status == "completed":
            finishers = self._joined(finishers, event)
        return finishers, seen_at_start.without(event.number)

    def _joined(self, finishers: Finishers, ending: Finished) -> Finishers:
        completed, columns, moments = finishers
        for report in ending.reports:
            step, loss = report.step, report.loss
            if loss != inf:
                columns = columns.set(step, (columns.get(step) or EMPTY_COLUMN).add(loss))
                if self.with_moments:
                    moments = moments.set(step, (moments.get(step) or _NO_MOMENTS).add(loss))
        return Finishers(completed + 1, columns, moments)

    def completed_by_now(self, history: History) -> int:
        return history.view(self)[0].completed

    def peers(self, history: History, report: Reported) -> tuple[int, Column, Moments]:
        """How many other trials count as completed, and their losses at the step of `report`."""
        finishers, seen_at_start = history.view(self)
        among_them = False
        if not self.at_start:
            among_them = (
                history.holds(report) and history.trials[report.trial].status == "completed"
            )
        elif seen := seen_at_start.get(report.number):
            finishers = seen
        else:  # The trial has ended.
            finishers, _ = history.at(history.trials[report.trial].started.position).view(self)
        completed, columns, every_moments = finishers
        losses = columns.get(report.step) or EMPTY_COLUMN
        moments = every_moments.get(report.step) or _NO_MOMENTS
        if among_them and report.loss != inf:
            losses, moments = losses.without(report.loss), moments.add(report.loss, -1)
        return completed - among_them, losses, moments


_NO_MOMENTS = Moments()
