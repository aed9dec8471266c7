"""The views that the shell reads."""

from __future__ import annotations

from math import inf
from operator import attrgetter

import attrs

from n4m_pure.containers import EMPTY_TABLE, Table
from n4m_pure.history import Event, Finished, Started


@attrs.frozen
class BestFinal:
    """The completed trial with the best finite final score, the earlier started on a tie."""

    def empty(self) -> Finished | None:
        return None

    def fold(self, best: Finished | None, event: Event) -> Finished | None:
        if not isinstance(event, Finished) or event.status != "completed":
            return best
        if event.loss in (None, inf):
            return best
        return min(event, best or event, key=attrgetter("loss", "number"))


@attrs.frozen
class Running:
    """The starts of the trials that have not ended, by number."""

    def empty(self) -> Table[int, Started]:
        return EMPTY_TABLE

    def fold(self, running: Table[int, Started], event: Event) -> Table[int, Started]:
        if isinstance(event, Started):
            return running.set(event.number, event)
        return running.without(event.number) if isinstance(event, Finished) else running
