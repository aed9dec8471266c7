"""Views, and the cache that lets a history fold only the events that are new to a view.

This is the kernel's only mutable state. It cannot be seen from outside:

- A checkpoint is used only where its last event *is* the log's event at that position. Each event
  object follows just one past, so the two logs agree up to there.
- Checkpoints are immutable, and each write is one assignment. A lost race between threads loses a
  checkpoint, which costs time and changes no result.
"""

from __future__ import annotations

from collections import deque
from typing import Any, Generic, Protocol, TypeAlias, TypeVar
from weakref import WeakKeyDictionary

import attrs

from n4m_pure.containers import Log
from n4m_pure.errors import RuleError
from n4m_pure.history.events import Event

State = TypeVar("State")

MOST_NEW_VIEWS = 256
MOST_DISPLACED = 32
# Folding this many events costs about as much as searching for a nearer checkpoint.
SHORT_FOLD = 64


class View(Protocol[State]):
    """An index over a history, which spares a rule from reading all trials at each report.

    Write it as a frozen attrs class or dataclass with these two methods, and get its state with
    `history.view(view)`. Equal views share their work.
    """

    def empty(self) -> State:
        """The state before any event."""

    def fold(self, state: State, event: Event, /) -> State:
        """The state after `event`. It must leave `state` as it is."""

    def __hash__(self) -> int: ...


class Branch:
    """Stands for a line of histories. Its checkpoints are kept for as long as one of them is."""

    __slots__ = ("__weakref__",)


@attrs.define(eq=False, weakref_slot=False)
class _Checkpoint(Generic[State]):
    position: int  # How many events were folded.
    last: Event | None
    state: State

    def leads_to(self, events: Log[Event], stop: int) -> bool:
        return self.position <= stop and (
            self.last is None or events[self.position - 1] is self.last
        )


class Trail(Generic[State]):
    """The checkpoints of one view."""

    def __init__(self, view: View[State]) -> None:
        if isinstance(view, type):
            raise RuleError(f"view() takes a view, not its class: write {view.__name__}(...)")
        self._view = view
        self._origin = self._latest = _Checkpoint(0, None, view.empty())
        self._branch = Branch()  # The one that `_latest` was made for.
        self._tips: WeakKeyDictionary[Branch, _Checkpoint[State]] = WeakKeyDictionary()
        # These serve a branch that has no tip yet.
        self._displaced: tuple[_Checkpoint[State], ...] = ()
        # They lie ever further apart towards the past, so that going back d events costs O(d).
        self._milestones: dict[int, _Checkpoint[State]] = {}

    def state(self, events: Log[Event], stop: int, branch: Branch) -> tuple[State, Branch]:
        """The state after `stop` events, and the branch that the caller is on from now on."""
        start = self._latest
        if branch is self._branch and 0 < start.position <= stop <= start.position + SHORT_FOLD:
            last, *new = events.between(start.position - 1, stop)
            if last is start.last:
                return self._folded(start, new).state, branch

        self._tips[self._branch] = start
        tip = self._tips.get(branch)
        if tip is not None and not tip.leads_to(events, stop):
            tip, branch = None, Branch()  # Another history has taken the branch elsewhere.
        if tip is None or tip.position + SHORT_FOLD < stop:
            tip = self._nearest(events, stop, tip or self._origin)
        self._latest, self._branch = tip, branch
        return self._folded_far(tip, events, stop).state, branch

    def _nearest(
        self, events: Log[Event], stop: int, nearest: _Checkpoint[State]
    ) -> _Checkpoint[State]:
        recent = (self._latest, *self._displaced)
        for checkpoint in (*recent, *self._milestones.copy().values()):
            if nearest.position < checkpoint.position and checkpoint.leads_to(events, stop):
                nearest = checkpoint
        self._displaced = tuple([one for one in recent if one is not nearest][:MOST_DISPLACED])
        return nearest

    def _folded_far(
        self, start: _Checkpoint[State], events: Log[Event], stop: int
    ) -> _Checkpoint[State]:
        """A long fold pauses at round positions, to leave milestones behind."""
        while (position := start.position) < stop:
            bits = (position ^ stop).bit_length() - 1 if stop - position > SHORT_FOLD else 0
            start = self._folded(start, list(events.between(position, stop >> bits << bits)))
        return start

    def _folded(self, start: _Checkpoint[State], new: list[Event]) -> _Checkpoint[State]:
        if not new:
            return start
        state, fold = start.state, self._view.fold
        for event in new:
            state = fold(state, event)
        stop = start.position + len(new)
        power_of_four_passed = ((start.position ^ stop).bit_length() + 1) // 2
        end = _Checkpoint(stop, new[-1], state)
        self._latest = self._milestones[power_of_four_passed] = end
        return end


# Named tuples of two classes can be equal, so the class is part of the key.
_Key: TypeAlias = tuple[type, object]


class Checkpoints:
    """Shared by all histories that grew from one empty history.

    A rule that makes another view at each call must not fill the memory, so the oldest of many new
    views is dropped. One that comes back after that has shown that it is in use, and stays.
    """

    def __init__(self) -> None:
        self._trails: dict[_Key, Trail[Any]] = {}  # Each view has a type of state of its own.
        self._new: deque[_Key] = deque()
        self._dropped: set[_Key] = set()

    def trail(self, view: View[State]) -> Trail[State]:
        key = type(view), view
        trail = self._trails.get(key)
        if trail is None:
            trail = self._trails[key] = Trail(view)
            if key not in self._dropped:
                self._new.append(key)
            if len(self._new) > MOST_NEW_VIEWS:
                self._dropped.add(oldest := self._new.popleft())
                self._trails.pop(oldest, None)
        return trail
