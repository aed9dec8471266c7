"""The view of one objective among several."""

from __future__ import annotations

import attrs

from n4m_pure.errors import SettingError
from n4m_pure.history.events import Direction, Event, Reported, Started
from n4m_pure.history.history import History


@attrs.frozen
class Objective:
    """Its state is the history that the study would have, had it only this objective."""

    index: int
    direction: Direction
    last_step: int | None

    def empty(self) -> History:
        return History(self.direction, last_step=self.last_step)

    def fold(self, history: History, event: Event) -> History:
        if isinstance(event, Reported):
            return history.report(event.trial, event.step, event.score[self.index])
        if isinstance(event, Started):
            return history.start(event.trial)
        score = None if event.score is None else event.score[self.index]
        return history.finish(event.trial, event.status, score, error=event.error)


def only_objective(history: History, index: int) -> History:
    """`history` as it would be if the objective with this `index` were its only one."""
    direction = history.direction
    count = 1 if isinstance(direction, str) else len(direction)
    if index >= count:
        raise SettingError(f"there is no objective with the index {index}: the study has {count}")
    if isinstance(direction, str):
        return history
    return history.view(Objective(index, direction[index], history.last_step))
