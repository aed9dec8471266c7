"""The view of the best completed trials."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from math import inf
from operator import attrgetter
from typing import NamedTuple

import attrs

from n4m_pure.history import Event, Finished, History, TrialId


class Leader(NamedTuple):
    loss: float  # Its final one, or else its last.
    number: int
    trial: TrialId
    steps: Sequence[int]  # Rising.
    pace: Sequence[float]  # Its best loss by each of them, but never better than its last.
    scored_by_its_best: bool  # Its final score is that of an earlier, better step.


@attrs.frozen(cache_hash=True)
class Leaders:
    """The two best trials that completed on finite scores, so that either can be left out."""

    def empty(self) -> tuple[Leader, ...]:
        return ()

    def fold(self, leaders: tuple[Leader, ...], event: Event) -> tuple[Leader, ...]:
        if type(event) is not Finished or event.status != "completed" or not event.reports:
            return leaders
        reports = sorted(event.reports, key=attrgetter("step"))
        last = reports[-1].loss
        place = (last if event.loss is None else event.loss), event.number
        if inf in (last, place[0]) or (len(leaders) == 2 and place > leaders[-1][:2]):
            return leaders
        bests = accumulate((report.loss for report in reports), min)
        steps, pace = [report.step for report in reports], [max(best, last) for best in bests]
        by_its_best = place[0] == event.reports[-1].best_loss < last
        return tuple(sorted([*leaders, Leader(*place, event.trial, steps, pace, by_its_best)]))[:2]

    def best_other(self, history: History, number: int) -> Leader | None:
        for leader in history.view(self):
            if leader.number != number:
                return leader
        return None
