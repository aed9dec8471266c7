"""Views, and the cache that lets a history fold only the events that are new to a view.

This is the kernel's only mutable state. It cannot be seen from outside:

- A checkpoint is used only where its last record *is* the log's record at that position. Each
  record object is appended once, so the two logs agree up to there.
- Checkpoints are immutable, and each write is one assignment. A lost race loses a checkpoint,
  which costs time and changes no result.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, Protocol, TypeAlias, TypeVar

from n4m_pure.history.events import KINDS, new_event
from n4m_pure.history.log import Chunk, Log, Record, between, record_at

State = TypeVar("State")

MOST_VIEWS = 64
MOST_BRANCHES = 32
# Folding this many events costs about as much as searching for a nearer checkpoint.
SHORT_FOLD = 64


class View(Protocol[State]):
    """An index over a history: a frozen, hashable value that folds events into a state."""

    def empty(self) -> State: ...

    def fold(self, state: State, event: Any, /) -> State:
        """The state after `event`. It must leave `state` as it is."""

    def __hash__(self) -> int: ...


# How many events were folded, the record of the last of them, and the state.
Checkpoint: TypeAlias = tuple[int, Record | None, Any]


class _Trail:
    """The checkpoints of one view."""

    __slots__ = ("latest", "milestones", "origin", "other_branches", "select", "view")

    def __init__(self, view: View[Any]) -> None:
        self.view = view
        # Our own views may pass over records before they are made into events.
        self.select: Callable[[Chunk], Iterable[Record]] = getattr(view, "_select", iter)
        self.origin: Checkpoint = (0, None, view.empty())
        self.latest: Checkpoint = self.origin
        self.other_branches: tuple[Checkpoint, ...] = ()
        # One for each power of four, so that going back d events costs O(d).
        self.milestones: dict[int, Checkpoint] = {}

    def advance(self, position: int, state: Any, records: Chunk) -> Any:
        if records:
            view = self.view
            for record in self.select(records):
                state = view.fold(state, new_event(KINDS[len(record)], record))
            stop = position + len(records)
            level = ((position ^ stop).bit_length() + 1) >> 1
            self.latest = self.milestones[level] = (stop, records[-1], state)
        return state

    def seek(self, log: Log, stop: int) -> Any:
        """Folds from the nearest checkpoint on `log`, wherever that is."""
        tips = (self.latest, *self.other_branches)
        nearest = self.origin
        for checkpoint in (*tips, *self.milestones.copy().values()):
            position, last, _ = checkpoint
            if nearest[0] < position <= stop and record_at(log, position - 1) is last:
                nearest = checkpoint
        self.other_branches = tuple([tip for tip in tips if tip is not nearest][:MOST_BRANCHES])
        position, _, state = self.latest = nearest
        while position < stop:
            # A long fold pauses at round positions, to leave milestones behind.
            bits = (position ^ stop).bit_length() - 1 if stop - position > SHORT_FOLD else 0
            pause = stop >> bits << bits
            position, state = pause, self.advance(position, state, between(log, position, pause))
        return state


class Checkpoints:
    """Shared by all histories that grew from one empty history."""

    __slots__ = ("_trails",)

    def __init__(self) -> None:
        self._trails: dict[View[Any], _Trail] = {}

    def state(self, view: View[Any], log: Log, stop: int) -> Any:
        """The state of `view` after the first `stop` events of `log`."""
        trail = self._trails.get(view)
        if trail is None:
            trail = _Trail(view)
            self._trails = dict([*self._trails.items()][1 - MOST_VIEWS :]) | {view: trail}
        position, last, state = trail.latest
        if 0 < position <= stop <= position + SHORT_FOLD:
            records = between(log, position - 1, stop)
            if records[0] is last:
                return trail.advance(position, state, records[1:])
        return trail.seek(log, stop)
