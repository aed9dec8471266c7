"""Histories that differ from a given one in a single respect."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, wraps
from math import isfinite
from typing import Any, TypeVar, cast

from n4m_pure.history import Direction, Event, History, Reported, Score, Started, TrialId
from n4m_pure.testing.pending import PendingReport

Builder = TypeVar("Builder", bound=Callable[..., object])

# Far more than rounding moves a score, and far less than two scores of a study differ.
NUDGE = 2.0**-30


def kept_for_the_next_report(build: Builder) -> Builder:
    """A proof asks about one history many times in a row. An equal history is not that one."""
    cached = lru_cache(maxsize=4)(lambda _, *arguments: build(*arguments))
    return cast(Builder, wraps(build)(lambda *arguments: cached(id(arguments[0]), *arguments)))


def values_of(score: Score) -> tuple[float, ...]:
    return () if score is None else score if isinstance(score, tuple) else (score,)


def mapped(score: Score, change: Callable[[float], float]) -> Score:
    if score is None:
        return None
    return tuple(map(change, score)) if isinstance(score, tuple) else change(score)


def directions_of(history: History) -> tuple[Direction, ...]:
    return (history.direction,) if isinstance(history.direction, str) else history.direction


def worsened(pending: PendingReport, amount: float) -> PendingReport:
    """A negative amount makes the score better."""
    signs = (1 if name == "minimize" else -1 for name in directions_of(pending.history))
    return pending._replace(score=mapped(pending.score, lambda v: v + amount * next(signs)))


def with_events(like: History, events: Iterable[Event]) -> History:
    return History.from_events(events, direction=like.direction, last_step=like.last_step)


def changed_scores(
    history: History, change: Callable[[float], float], only: TrialId | None = None
) -> Iterator[Event]:
    for event in history.events:
        if isinstance(event, Started) or only not in (None, event.trial):
            yield event
        else:
            yield event._replace(score=mapped(event.score, change))


def magnitude(pending: PendingReport) -> float:
    """The size of the largest finite score, or 1 where all are 0."""
    values = (*scores_in(pending.history), *values_of(pending.score))
    return max(map(abs, filter(isfinite, values)), default=0.0) or 1.0


def scores_in(history: History) -> Iterator[float]:
    for event in history.events:
        if not isinstance(event, Started):
            yield from values_of(event.score)


@kept_for_the_next_report
def rebuilt(history: History) -> History:
    """An equal history that shares no view's state with `history`."""
    return with_events(history, history.events)


@kept_for_the_next_report
def _scaled_history(history: History, factor: float) -> History:
    opposite = {"minimize": "maximize", "maximize": "minimize"}
    direction = [name if factor > 0 else opposite[name] for name in directions_of(history)]
    events = changed_scores(history, lambda value: value * factor)
    return History.from_events(events, direction=direction, last_step=history.last_step)


def scaled(pending: PendingReport, factor: float) -> PendingReport:
    """A negative factor turns the direction round too."""
    score = mapped(pending.score, lambda value: value * factor)
    return pending._replace(history=_scaled_history(pending.history, factor), score=score)


@kept_for_the_next_report
def diverged_as(history: History, diverged: float) -> History | None:
    """With this in place of each non-finite score. None where that would change nothing."""
    if all(isfinite(value) or repr(value) == repr(diverged) for value in scores_in(history)):
        return None
    return with_events(history, changed_scores(history, lambda v: v if isfinite(v) else diverged))


@kept_for_the_next_report
def peers_rearranged(history: History, trial: TrialId) -> dict[str, History]:
    """The other trials' events change places among themselves. The keys say how."""
    events = history.events
    of_peers = [event for event in events if event.trial != trial]
    places: dict[str, Callable[[Any], int]] = {
        "last first": lambda event: -event.number,
        "the first of them last": lambda event: event.number or len(events),
    }
    arrangements, seen = {}, [of_peers]
    for name, place in places.items():
        if (order := sorted(of_peers, key=place)) not in seen:
            seen.append(order)
            moved = iter(order)
            reordered = (event if event.trial == trial else next(moved) for event in events)
            arrangements[name] = with_events(history, reordered)
    return arrangements


def nudged(pending: PendingReport) -> Iterator[PendingReport]:
    """With the scores of its trial a hair higher, and a hair lower: off any tie with a peer."""
    history = pending.history
    size = magnitude(pending)
    for hair in (size * NUDGE, -size * NUDGE):
        moved = with_events(history, changed_scores(history, hair.__add__, only=pending.trial))
        yield pending._replace(history=moved, score=mapped(pending.score, hair.__add__))


def in_the_lead(pending: PendingReport, margin: float) -> PendingReport:
    """Each score of its trial beats every other trial's, and its own before, by `margin`."""
    history, trial, step, score = pending
    losses = [
        values_of(event.loss)
        for event in history.events
        if event.trial != trial and not isinstance(event, Started) and event.score is not None
    ]
    signs = [1 if name == "minimize" else -1 for name in directions_of(history)]
    bests = [
        min(filter(isfinite, (one[at] for one in losses)), default=0.0) for at in range(len(signs))
    ]
    steps = sorted({*history.trials[trial].scores, step})
    leads = {at: margin * count for count, at in enumerate(steps, 1)}

    def leading(at: int) -> Score:
        values = (sign * (best - leads[at]) for sign, best in zip(signs, bests, strict=True))
        return mapped(score, lambda _: next(values))

    events = (
        event._replace(score=leading(event.step))
        if isinstance(event, Reported) and event.trial == trial
        else event
        for event in history.events
    )
    return PendingReport(with_events(history, events), trial, step, leading(step))


def without_peers(pending: PendingReport) -> PendingReport:
    own = (event for event in pending.history.events if event.trial == pending.trial)
    return pending._replace(history=with_events(pending.history, own))


def alone(pending: PendingReport) -> PendingReport:
    """As the only report of its study."""
    return pending._replace(history=with_events(pending.history, ()).start(pending.trial))


def asked_again(history: History, report: Reported) -> PendingReport:
    return PendingReport(history, report.trial, report.step, report.score)
