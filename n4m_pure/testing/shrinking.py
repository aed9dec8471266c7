"""Cuts a counter-example down. It may come from a user's own study, so Hypothesis cannot."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from n4m_pure.errors import EventError
from n4m_pure.history import Event, Started
from n4m_pure.rules import Rule
from n4m_pure.testing.examiner import Failure, tried
from n4m_pure.testing.pending import PendingReport
from n4m_pure.testing.variants import mapped, values_of, with_events

# It stops once it has rebuilt histories of this many events in all.
MOST_EVENTS = 60_000
_PLAIN_SCORES = (0.0, 1.0, 2.0)


class _Shrinker:
    def __init__(self, rule: Rule, failure: Failure) -> None:
        self._rule, self.failure, self._budget = rule, failure, MOST_EVENTS

    @property
    def _pending(self) -> PendingReport:
        return self.failure.pending

    def _still_fails(self, events: Sequence[Event], pending: PendingReport) -> bool:
        self._budget -= len(events)
        if self._budget < 0:
            return False
        law, cause = self.failure.law, self.failure.cause
        smaller = pending._replace(history=with_events(pending.history, events))
        try:
            outcome = tried(self._rule, smaller, [law] if law else [])
        except EventError:  # It is a recorded report, and its event was changed or left out.
            return False
        if not isinstance(outcome, Failure) or type(outcome.cause) is not type(cause):
            return False
        self.failure = outcome
        return True

    def leave_out(self, group_of: Callable[[Event], object]) -> None:
        """Drops runs of groups, long ones first. Events whose group is None stay."""
        groups = dict.fromkeys(map(group_of, self._pending.history.events))
        for run in _runs([group for group in groups if group is not None]):
            if self._budget < 0:
                return
            events = self._pending.history.events
            kept = [event for event in events if group_of(event) not in run]
            if len(kept) < len(events):
                self._still_fails(kept, self._pending)

    def simplify_scores(self) -> None:
        for index, event in enumerate(self._pending.history.events):
            if not isinstance(event, Started) and self._budget > 0:
                events = list(self._pending.history.events)
                for score in _plainer(event.score):
                    events[index] = event._replace(score=score)
                    if self._still_fails(events, self._pending):
                        break
        for score in _plainer(self._pending.score):
            if self._still_fails(self._pending.history.events, self._pending._replace(score=score)):
                break


def _runs(groups: list[object]) -> Iterator[set[object]]:
    length = len(groups)
    while length:
        for start in range(0, len(groups), length):
            yield set(groups[start : start + length])
        length //= 2


def _plainer(score: object) -> Iterator[object]:
    if not set(values_of(score)) <= set(_PLAIN_SCORES):
        for plain in _PLAIN_SCORES:
            yield mapped(score, lambda _: plain)  # noqa: B023  It is used at once.


def shrunk(rule: Rule, failure: Failure) -> Failure:
    """A failure of the same law with fewer trials, fewer events and plainer scores."""
    shrinker, trial = _Shrinker(rule, failure), failure.pending.trial
    size = None
    while size != (size := len(shrinker.failure.pending.history.events)):
        shrinker.leave_out(lambda event: getattr(event, "step", None))
        shrinker.leave_out(lambda event: None if event.trial == trial else event.trial)
        shrinker.leave_out(
            lambda event: (
                None if isinstance(event, Started) else (event.trial, getattr(event, "step", None))
            )
        )
    shrinker.simplify_scores()
    return shrinker.failure
