"""The best score that a replay had found at each moment."""

from __future__ import annotations

from collections.abc import Iterable
from math import inf
from typing import NamedTuple

import attrs

from n4m_pure.history import History, TrialId
from n4m_pure.replay.clock import Ending
from n4m_pure.rules import settings


class Improvement(NamedTuple):
    """A moment at which a trial completed with a better final score than any before it."""

    steps: int
    """How many steps all trials had run by then."""
    time: float
    """On the replay's clock: in seconds where the curves are timed, and else in ticks."""
    trial: TrialId
    """The trial."""
    score: float
    """Its final score."""


@attrs.frozen
class Anytime:
    """The best score that a replay had found at each moment."""

    improvements: tuple[Improvement, ...]
    """Each new best, in order."""
    steps: int
    """How many steps the whole replay ran."""
    time: float
    """How long the whole replay took, on its clock."""

    @classmethod
    def of(cls, history: History, endings: Iterable[Ending]) -> Anytime:
        """How `Simulation.anytime` is made. Other programs have no need of it."""
        improvements, best, steps, time = [], inf, 0, 0.0
        for outcome, steps, time in endings:
            end = history.trials[outcome.trial].finished
            if end is not None and end.loss is not None and end.loss < best:
                best = end.loss
                improvements.append(Improvement(steps, time, end.trial, history.score_of(best)))
        return cls(tuple(improvements), steps, time)

    def best_within(self, steps: float = inf, time: float = inf) -> Improvement | None:
        """What a study that stopped at this budget would have found; None if no trial completed."""
        for name, budget in (("steps", steps), ("time", time)):
            if budget != inf:
                settings.as_number(name, budget, "a budget of 0 or more", lambda most: most >= 0)
        within = (
            one for one in reversed(self.improvements) if one.steps <= steps and one.time <= time
        )
        return next(within, None)
