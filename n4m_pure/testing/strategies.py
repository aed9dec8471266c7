"""Strategies for legal studies. They shrink to a few events, with scores of 0 and 1.

A study has traits (ties, gaps, diverged scores, several workers, ...) that are drawn once, so that
clean studies, in which a cautious rule gets to prune, are as common as messy ones. Each trial is a
string of bytes, one for each report: a single draw, in which each report still shrinks by itself.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

from hypothesis import strategies as st

from n4m_pure.history import Event, History, Score, TrialId
from n4m_pure.history.inputs import DIRECTIONS
from n4m_pure.replay import Curve, Curves
from n4m_pure.rules import settings
from n4m_pure.testing.pending import PendingReport

DIVERGED = (math.nan, math.inf, -math.inf)
_ENDINGS = (None, *["completed"] * 4, "pruned", "failed", "cancelled")
_WITH_FINAL_SCORE = (2, 3, 4)


def scores(*, finite: bool = False) -> st.SearchStrategy[float]:
    """Scores that often tie. Finite ones lie within a million of 0."""
    kinds = [st.integers(-3, 3).map(float), st.integers(-(10**12), 10**12).map(lambda n: n / 1e6)]
    return st.one_of(kinds if finite else [*kinds, st.sampled_from(DIVERGED)])


class _Plan(NamedTuple):
    reports: bytes
    level: int  # Of its scores.
    ending: int  # An index into `_ENDINGS`.


class _Traits(NamedTuple):
    unit: float  # The size of the grid that scores lie on.
    noise: float
    trend: float
    gaps: bool
    late_steps: bool
    odd_scores: Sequence[float]
    least_steps: int  # Shorter plans are repeated up to this length.

    def score(self, level: int, index: int, byte: int) -> float:
        if self.odd_scores and byte >= 232:
            return self.odd_scores[byte % len(self.odd_scores)]
        return self.unit * (level + self.noise * (byte % 4) + self.trend * index)

    def reports(self, plan: _Plan) -> list[tuple[int, int, int]]:
        """The index, the step and the byte of each report."""
        short = max(self.least_steps - len(plan.reports), 0)
        padded = plan.reports + ((plan.reports or b"\0") * short)[:short]
        steps: list[int] = []
        step = 0
        for byte in padded:
            step += max(byte // 4 % 8 - 5, 0) if self.gaps else 0
            late = self.late_steps and byte // 4 % 4 == 1
            steps.insert(len(steps) // 2 if late else len(steps), step)
            step += 1
        return list(zip(range(len(steps)), steps, padded, strict=True))


def _plans(max_steps: int, least_steps: int = 0) -> st.SearchStrategy[_Plan]:
    reports = st.binary(min_size=least_steps, max_size=max_steps)
    return st.builds(_Plan, reports, st.integers(-2, 7), st.integers(0, len(_ENDINGS) - 1))


def _draw_study(
    draw: st.DrawFn,
    max_trials: int,
    max_steps: int,
    late_steps: bool = False,
    odd_scores: st.SearchStrategy[float] | None = None,
) -> tuple[_Traits, list[_Plan]]:
    """There is at least one plan, and the last has a report."""
    settings.as_integer("max_trials", max_trials, least=1)
    settings.as_integer("max_steps", max_steps, least=1)
    odd = scores() if odd_scores is None else odd_scores
    traits = _Traits(
        unit=draw(st.sampled_from([1.0, 0.125, 0.1, 0.01])),
        noise=draw(st.sampled_from([1.0, 0.0, 0.25, 0.0625])),
        trend=draw(st.sampled_from([0.0, -0.25, 0.0, 0.25])),
        gaps=draw(st.sampled_from([False, False, True])),
        late_steps=draw(st.sampled_from([False, False, True])) and late_steps,
        odd_scores=draw(st.one_of(st.just(()), st.lists(odd, min_size=1, max_size=3))),
        least_steps=min(draw(st.sampled_from([0, 1, 3, 6, 12, 28])), max_steps),
    )
    last = draw(_plans(max_steps, least_steps=1))
    # A list of lists is long on average, and still lets any one item be deleted.
    room = min(max_trials - 1, 360 // (traits.least_steps + 4))
    groups = draw(st.lists(st.lists(_plans(max_steps), max_size=max_trials), max_size=max_trials))
    return traits, [*list(chain.from_iterable(groups))[:room], last]


def _played(
    history: History, traits: _Traits, plans: list[_Plan], workers: int, named: bool
) -> History:
    def score(level: int, index: int, byte: int) -> Score:
        if isinstance(history.direction, str):
            return traits.score(level, index, byte)
        return tuple(
            traits.score(level * (-1) ** objective, index, byte * (2 * objective + 1) % 256)
            for objective in range(len(history.direction))
        )

    waiting, turn = list(enumerate(plans))[::-1], 0
    running: list[tuple[TrialId, _Plan, list[tuple[int, int, int]]]] = []
    while running or waiting:
        if waiting and len(running) < workers:
            number, plan = waiting.pop()
            running.append((f"t{number}" if named else number, plan, traits.reports(plan)[::-1]))
            history = history.start(running[-1][0])
            continue
        turn %= len(running)
        trial, plan, reports = running[turn]
        if reports:
            index, step, byte = reports.pop()
            history = history.report(trial, step, score(plan.level, index, byte))
            turn += byte // 32
            continue
        del running[turn]
        if status := _ENDINGS[plan.ending]:
            own = history.trials[trial].reports
            final = own[-1].score if own and plan.ending in _WITH_FINAL_SCORE else None
            history = history.finish(trial, status, final)
    return history


@st.composite
def histories(
    draw: st.DrawFn,
    *,
    direction: str | Sequence[str] | None = None,
    objectives: int = 1,
    max_trials: int = 32,
    max_steps: int = 32,
    late_steps: bool = False,
    odd_scores: st.SearchStrategy[float] | None = None,
) -> History:
    """Histories with interleaved trials of every status, ties, gaps and diverged scores.

    With `late_steps`, some reports arrive after a higher step of their trial. `odd_scores`, by
    default `scores()`, are strewn among the orderly ones.
    """
    if direction is None:
        count = settings.as_integer("objectives", objectives, least=1)
        direction = [draw(st.sampled_from(DIRECTIONS)) for _ in range(count)]
    workers, named = draw(st.sampled_from([1, 2, 4, max_trials])), draw(st.booleans())
    traits, plans = _draw_study(draw, max_trials, max_steps, late_steps, odd_scores)
    return _played(History(direction), traits, plans, workers, named)


def event_logs(**shape: Any) -> st.SearchStrategy[tuple[Event, ...]]:
    """Lists of events that `History.from_events` accepts. It takes what `histories` takes."""
    return histories(**shape).map(lambda history: tuple(history.events))


def _held_back(history: History) -> PendingReport:
    *_, last_trial = history.trials.values()
    report = last_trial.reports[-1]
    events = (
        event
        for event in history.events
        if event.number != report.number or event.position < report.position
    )
    before = History.from_events(events, direction=history.direction)
    return PendingReport(before, report.trial, report.step, report.score)


def pending_reports(**shape: Any) -> st.SearchStrategy[PendingReport]:
    """A history, and a report that it has yet to record. It takes what `histories` takes."""
    return histories(**shape).map(_held_back)


@st.composite
def curves(
    draw: st.DrawFn, *, direction: str | None = None, max_trials: int = 12, max_steps: int = 12
) -> Curves:
    """Tables of ragged curves, some of them cut short."""
    chosen: Any = direction or draw(st.sampled_from(DIRECTIONS))
    traits, plans = _draw_study(draw, max_trials, max_steps)
    table = []
    for trial, plan in enumerate(plans):
        reports = traits.reports(plan) or [(0, 0, 0)]
        steps = tuple(step for _, step, _ in reports)
        values = tuple(traits.score(plan.level, index, byte) for index, _, byte in reports)
        table.append(Curve(trial, steps, values, cut_short=_ENDINGS[plan.ending] == "pruned"))
    return Curves(tuple(table), chosen)
