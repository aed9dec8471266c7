"""The laws that make a verdict depend on the rule, the history and the report alone."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, cast

from n4m_pure.history import History, View
from n4m_pure.rules import Rule, Verdict, decide
from n4m_pure.testing import variants
from n4m_pure.testing.law import law, unless_equal, unless_same_finding
from n4m_pure.testing.pending import PendingReport
from n4m_pure.testing.snapshots import snapshot


@law("the same call gives the same verdict")
def repeatable(rule: Rule, pending: PendingReport, verdict: Verdict) -> Iterator[str]:
    return unless_equal(verdict, decide(rule, *pending), "it is not pure: asked again")


@law("an equal history gives the same verdict", costly=True)
def rebuildable(rule: Rule, pending: PendingReport, verdict: Verdict) -> Iterator[str]:
    """The views of a rebuilt history are folded afresh, so this sets a cold cache by a warm one."""
    again = decide(rule, *pending._replace(history=variants.rebuilt(pending.history)))
    return unless_equal(verdict, again, "on a history rebuilt from the events")


@law("a fork changes no verdict", costly=True, of_the_history=True)
def forkable(rule: Rule, pending: PendingReport, verdict: Verdict) -> Iterator[str]:
    history, trial, step, _ = pending
    for amount in (-3.0, 3.0):
        other = variants.worsened(pending, amount).score
        on_fork = PendingReport(history.report(trial, step, other), trial, step, other)
        warm = decide(rule, *on_fork)
    cold = decide(rule, *on_fork._replace(history=variants.rebuilt(on_fork.history)))
    when = f"on a fork in which it scored {other}, and which was judged after another fork"
    yield from unless_same_finding(cold, warm, when)
    yield from unless_same_finding(verdict, decide(rule, *pending), "once two forks are judged")


class _Watched:
    """Stands in for a history, to learn which views a rule asks it for."""

    def __init__(self, history: History, asked: list[tuple[View[Any], History]]) -> None:
        self._history, self._asked = history, asked

    def view(self, view: View[Any]) -> Any:
        self._asked.append((view, self._history))
        state = self._history.view(view)
        return _Watched(state, self._asked) if isinstance(state, History) else state

    def at(self, events: int) -> _Watched:
        return _Watched(self._history.at(events), self._asked)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._history, name)


def _views_asked_for(rule: Rule, pending: PendingReport) -> list[tuple[View[Any], History]]:
    asked: list[tuple[View[Any], History]] = []
    with suppress(Exception):  # A rule may insist on a real history. The other laws judge that.
        decide(rule, cast(History, _Watched(pending.history, asked)), *pending[1:])
    return asked


@law("the same call asks for equal views", costly=True, of_the_history=True)
def _views_are_values(rule: Rule, pending: PendingReport, verdict: Verdict) -> Iterator[str]:
    first, second = (_views_asked_for(rule, pending) for _ in range(2))
    for (view, _), (again, _) in zip(first, second, strict=False):
        if view is not again and view != again:
            yield (
                f"its {type(view).__name__} differs at each call, so each call folds all events "
                "again; make the view a frozen attrs class or dataclass"
            )


@law("a fold leaves its state alone", costly=True, of_the_history=True)
def folds_purely(rule: Rule, pending: PendingReport, verdict: Verdict) -> Iterator[str]:
    history, trial, step, score = pending
    ended = history.report(trial, step, score).finish(trial, "completed", score)
    asked = _views_asked_for(rule, pending._replace(history=ended))
    for view, seen in {(type(view), view): (view, seen) for view, seen in asked}.values():
        size, state, earlier = len(seen.events), view.empty(), []
        for event in seen.events:
            # A snapshot is slow, and any later fold that reaches into its state will show.
            if event.position in (0, size // 2, size - 2):
                earlier.append((event.position, state, snapshot(state)))
            state = view.fold(state, event)
        for position, old_state, as_it_was in earlier:
            if snapshot(old_state) != as_it_was:
                yield (
                    f"it is not pure: {type(view).__name__}.fold changed the state that the view "
                    f"had after {position} events, which other histories share"
                )


PURITY_LAWS = (folds_purely, repeatable, rebuildable, forkable, _views_are_values)
