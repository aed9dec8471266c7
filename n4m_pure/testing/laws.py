"""What a rule must do, and what only some rules do."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from math import inf
from typing import Any, TypeAlias

import attrs

from n4m_pure.history import Event, History, Score, Started
from n4m_pure.history.inputs import loss_of
from n4m_pure.rules import Rule, Verdict, decide
from n4m_pure.testing.pending import PendingReport
from n4m_pure.testing.strategies import DIVERGED

# Yields a description of each way in which the verdict on this report breaks the law.
Check: TypeAlias = Callable[[Rule, PendingReport, Verdict], Iterator[str]]


@attrs.frozen
class Law:
    name: str
    check: Check = attrs.field(repr=False)
    costly: bool = False  # It rebuilds the history, so only some of the reports get it.


def _law(name: str, *, costly: bool = False) -> Callable[[Check], Law]:
    return lambda check: Law(name, check, costly)


def _mapped(score: Score, change: Callable[[float], float]) -> Score:
    if score is None:
        return None
    return tuple(map(change, score)) if isinstance(score, tuple) else change(score)


def _directions(history: History) -> tuple[Any, ...]:
    return (history.direction,) if isinstance(history.direction, str) else history.direction


def _rebuilt(like: History, events: Iterable[Event]) -> History:
    return History.from_events(events, direction=like.direction, last_step=like.last_step)


def _scaled(pending: PendingReport, factor: float, direction: Sequence[str]) -> PendingReport:
    def times(score: Score) -> Score:
        return _mapped(score, lambda value: value * factor)

    events = (
        event if isinstance(event, Started) else event._replace(score=times(event.score))
        for event in pending.history.events
    )
    history = History.from_events(events, direction=direction, last_step=pending.history.last_step)
    return pending._replace(history=history, score=times(pending.score))


def _unless_equal(verdict: Verdict, other: Verdict, when: str) -> Iterator[str]:
    if other != verdict:
        show = repr if str(other) == str(verdict) else str
        yield f"{when}, it becomes: {show(other)}"


def _unless_alike(verdict: Verdict, other: Verdict, when: str) -> Iterator[str]:
    if other.prune != verdict.prune:
        yield f"{when}, it becomes: {other}"


@_law("every verdict has a reason")
def _has_a_reason(rule: Rule, pending: PendingReport, verdict: Verdict) -> Iterator[str]:
    if not verdict.reason.strip():
        yield "its reason is empty"


@_law("the same call gives the same verdict")
def _repeatable(rule: Rule, pending: PendingReport, verdict: Verdict) -> Iterator[str]:
    return _unless_equal(verdict, decide(rule, *pending), "asked again")


@_law("an equal history gives the same verdict", costly=True)
def _rebuildable(rule: Rule, pending: PendingReport, verdict: Verdict) -> Iterator[str]:
    rebuilt = _rebuilt(pending.history, pending.history.events)
    again = decide(rule, *pending._replace(history=rebuilt))
    return _unless_equal(verdict, again, "on a history rebuilt from the events")


@_law("the verdict is the same before and after the report is recorded")
def _never_its_own_peer(rule: Rule, pending: PendingReport, verdict: Verdict) -> Iterator[str]:
    history, trial, step, score = pending
    after = decide(rule, history.report(trial, step, score), trial, step, score)
    return _unless_equal(verdict, after, "once the report is recorded")


@_law("non-finite scores are handled")
def _divergence(rule: Rule, pending: PendingReport, verdict: Verdict) -> Iterator[str]:
    """NaN and both infinities fare alike, and no better than any other score."""
    pruned, kept = verdict.prune, None
    for value in DIVERGED:
        score = _mapped(pending.score, lambda _: value)  # noqa: B023
        other = decide(rule, *pending._replace(score=score))
        if other.prune:
            pruned = True
        else:
            kept = score, other
    if pruned and kept:
        yield (
            "NaN and both infinities are the worst of scores, yet it prunes another score here, "
            f"and for {kept[0]} says: {kept[1]}"
        )


@_law("direction symmetry", costly=True)
def _symmetry(rule: Rule, pending: PendingReport, verdict: Verdict) -> Iterator[str]:
    opposite = {"minimize": "maximize", "maximize": "minimize"}
    mirrored = _scaled(pending, -1.0, [opposite[name] for name in _directions(pending.history)])
    when = "with the direction turned round and all scores negated"
    return _unless_alike(verdict, decide(rule, *mirrored), when)


@_law("a worse score is never safer")
def _monotony(rule: Rule, pending: PendingReport, verdict: Verdict) -> Iterator[str]:
    directions = _directions(pending.history)
    values = pending.score if isinstance(pending.score, tuple) else (pending.score,)
    if not verdict.prune or inf in map(loss_of, values, directions):
        return
    for change in (0.125, 1.0, 1024.0):
        worse = tuple(
            value + (change if direction == "minimize" else -change)
            for value, direction in zip(values, directions, strict=True)
        )
        score = worse if len(worse) > 1 else worse[0]
        other = decide(rule, *pending._replace(score=score))
        yield from _unless_alike(verdict, other, f"with the worse score {score}")


@_law("the order of peers is irrelevant", costly=True)
def _peer_order(rule: Rule, pending: PendingReport, verdict: Verdict) -> Iterator[str]:
    events = pending.history.events
    of_peers = [event for event in events if event.trial != pending.trial]
    arrangements: dict[str, Callable[[Event], int]] = {
        "last first": lambda event: -event.number,
        "the first of them last": lambda event: event.number or len(events),
    }
    for name, place in arrangements.items():
        moved = iter(sorted(of_peers, key=place))
        reordered = [event if event.trial == pending.trial else next(moved) for event in events]
        history = _rebuilt(pending.history, reordered)
        other = decide(rule, *pending._replace(history=history))
        yield from _unless_alike(verdict, other, f"with the peers one after another, {name}")


@_law("a positive rescaling is irrelevant", costly=True)
def _rescaling(rule: Rule, pending: PendingReport, verdict: Verdict) -> Iterator[str]:
    # Powers of two scale exactly, so no tie is made or broken by rounding.
    for factor in (64.0, 1 / 64):
        other = decide(rule, *_scaled(pending, factor, _directions(pending.history)))
        yield from _unless_alike(verdict, other, f"with all scores multiplied by {factor}")


REPEATABLE = _repeatable
REQUIRED_LAWS = (_has_a_reason, REPEATABLE, _rebuildable, _never_its_own_peer, _divergence)
OPTIONAL_LAWS = (_symmetry, _monotony, _peer_order, _rescaling)
DIRECTION_SYMMETRY, WORSE_IS_NEVER_SAFER, PEER_ORDER, RESCALING = OPTIONAL_LAWS
