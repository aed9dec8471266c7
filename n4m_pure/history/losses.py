"""The view of the sorted losses at each step."""

from __future__ import annotations

from math import inf

import attrs

from n4m_pure.containers import EMPTY_COLUMN, EMPTY_TABLE, Column, Table
from n4m_pure.history.events import Event, Reported
from n4m_pure.history.history import History


@attrs.frozen(cache_hash=True)
class LossesByStep:
    """The view of every trial's finite losses at each step, whatever became of the trial.

    With several `brackets`, trials are dealt into that many groups in start order, and are peers
    only within their group. A `schedule` lists, for each bracket, the only steps that need be kept.

    >>> history = History().start("a").report("a", 0, 0.4).start("x")
    >>> LossesByStep().peers(history, history.preview("x", 0, 0.9))
    Column([0.4])
    """

    brackets: int = 1
    schedule: tuple[tuple[int, ...], ...] | None = None

    def empty(self) -> Table[int, Column]:
        """As in `View`."""
        return EMPTY_TABLE

    def fold(self, columns: Table[int, Column], event: Event) -> Table[int, Column]:
        """As in `View`."""
        if not isinstance(event, Reported):
            return columns
        step, bracket = event.step, event.number % self.brackets
        if (self.schedule and step not in self.schedule[bracket]) or event.loss == inf:
            return columns
        key = step * self.brackets + bracket
        return columns.set(key, columns.get(key, EMPTY_COLUMN).add(event.loss))

    def peers(self, history: History, report: Reported) -> Column:
        """The other trials' losses at the step, and in the bracket, of `report`."""
        key = report.step * self.brackets + report.number % self.brackets
        return without_own(history.view(self).get(key, EMPTY_COLUMN), history, report)


def without_own(losses: Column, history: History, report: Reported) -> Column:
    """`losses` less that of `report`, which a view holds only once the report is recorded."""
    if history.holds(report) and report.loss != inf and losses:
        return losses.without(report.loss)
    return losses
