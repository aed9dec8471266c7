"""The view of the best completed trials."""

from __future__ import annotations

from math import inf
from operator import attrgetter

import attrs

from n4m_pure.history.events import Event, Finished


@attrs.frozen
class BestFinal:
    """The completed trial with the best finite final score, the earlier started on a tie."""

    def empty(self) -> Finished | None:
        return None

    def fold(self, best: Finished | None, event: Event) -> Finished | None:
        if type(event) is not Finished or event.status != "completed" or event.loss in (None, inf):
            return best
        return min(event, best or event, key=attrgetter("loss", "number"))
