"""Views, and the cache that lets a history fold only the events that are new to a view.

This is the kernel's only mutable state. It cannot be seen from outside:

- A checkpoint is used only where its last event *is* the log's event at that position. An event
  object is only ever appended to the history that made it, so the two logs agree up to there.
- Checkpoints are immutable, and each write is one assignment. A lost race loses a checkpoint,
  which costs time and changes no result.
"""

from __future__ import annotations

from typing import Any, Protocol, TypeAlias, TypeVar

from n4m_pure.history.events import Event
from n4m_pure.history.log import Log

State = TypeVar("State")

MOST_VIEWS = 64
MOST_BRANCHES = 32
# Folding this many events costs about as much as searching for a nearer checkpoint.
SHORT_FOLD = 32


class View(Protocol[State]):
    """An index over a history: a frozen, hashable value that folds events into a state."""

    def empty(self) -> State: ...

    def fold(self, state: State, event: Any, /) -> State:
        """The state after `event`. It must leave `state` as it is."""

    def __hash__(self) -> int: ...


# How many events were folded, the last of them, and the state.
Checkpoint: TypeAlias = tuple[int, Event | None, Any]


class _Trail:
    """The checkpoints of one view."""

    __slots__ = ("latest", "milestones", "origin", "other_branches")

    def __init__(self, empty: object) -> None:
        self.origin: Checkpoint = (0, None, empty)
        self.latest = self.origin
        self.other_branches: tuple[Checkpoint, ...] = ()
        # One for each power of four, so that going back d events costs O(d).
        self.milestones: dict[int, Checkpoint] = {}

    def switch_to_nearest(self, log: Log[Event], stop: int) -> Checkpoint:
        tips = (self.latest, *self.other_branches)
        nearest = self.origin
        for checkpoint in (*tips, *self.milestones.copy().values()):
            position, last, _ = checkpoint
            if nearest[0] < position <= stop and log[position - 1] is last:
                nearest = checkpoint
        self.other_branches = tuple([tip for tip in tips if tip is not nearest][:MOST_BRANCHES])
        return nearest

    def fold(self, view: View[Any], start: Checkpoint, log: Log[Event], stop: int) -> Any:
        position, last, state = start
        while position < stop:
            level = ((position ^ stop).bit_length() - 1) & ~1
            # A long fold pauses at round positions, to leave milestones behind.
            pause = stop if stop - position <= SHORT_FOLD else stop >> level << level
            for last in log.between(position, pause):
                state = view.fold(state, last)
            position = pause
            start = self.milestones[level] = (position, last, state)
        self.latest = start
        return state


class Checkpoints:
    """Shared by all histories that grew from one empty history."""

    __slots__ = ("_trails",)

    def __init__(self) -> None:
        self._trails: dict[View[Any], _Trail] = {}

    def state(self, view: View[State], log: Log[Event], stop: int) -> State:
        """The state of `view` after the first `stop` events of `log`."""
        trail = self._trails.get(view)
        if trail is None:
            trail = _Trail(view.empty())
            self._trails = dict([*self._trails.items()][1 - MOST_VIEWS :]) | {view: trail}
        start = trail.latest
        position, last, _ = start
        if not (0 <= stop - position <= SHORT_FOLD and position and log[position - 1] is last):
            start = trail.switch_to_nearest(log, stop)
        state: State = trail.fold(view, start, log, stop)
        return state
