"""The view for racing: each trial's mean, the best of them, and the range of all scores."""

from __future__ import annotations

from functools import reduce
from math import inf
from typing import NamedTuple

import attrs

from n4m_pure.containers import Tournament
from n4m_pure.history import Event, History, Reported, TrialId

FEWEST_SCORES = 2


class Tally(NamedTuple):
    """One trial's losses so far. Tallies sort by mean, and then by start order."""

    standing: float  # The mean; inf for too few scores, or once one has diverged.
    number: float
    trial: TrialId
    scores: int
    total: float
    lowest: float  # Of its finite losses, like `highest`.
    highest: float

    def add(self, report: Reported) -> Tally:
        loss, scores = report.loss, self.scores + 1
        total, lowest, highest = self.total, self.lowest, self.highest
        if loss == inf:
            total = inf
        else:
            total += loss
            lowest = loss if loss < lowest else lowest
            highest = loss if loss > highest else highest
        standing = total / scores if scores >= FEWEST_SCORES else inf
        return Tally(standing, report.number, report.trial, scores, total, lowest, highest)


NO_TALLY = Tally(inf, inf, "", 0, 0.0, inf, -inf)


class _Record(NamedTuple):
    """The least of some values, kept so that any one trial can be left out."""

    least: float = inf
    holder: int = -1  # The number of its trial.
    runner_up: float = inf  # The least among all other trials.

    def challenged(self, value: float, number: int) -> _Record:
        if value >= self.runner_up:
            return self
        if number == self.holder:
            return _Record(min(self.least, value), number, self.runner_up)
        if value < self.least:
            return _Record(value, number, self.least)
        return _Record(self.least, self.holder, value)

    def least_except(self, number: int) -> float:
        return self.runner_up if self.holder == number else self.least


class _State(NamedTuple):
    tallies: Tournament[Tally]  # By trial number.
    low: _Record
    high: _Record  # Of negated losses.


@attrs.frozen(cache_hash=True)
class Standings:
    def empty(self) -> _State:
        return _State(Tournament.empty(NO_TALLY), _Record(), _Record())

    def fold(self, state: _State, event: Event) -> _State:
        if not isinstance(event, Reported):
            return state
        tallies, low, high = state
        number, loss = event.number, event.loss
        if loss != inf:
            low, high = low.challenged(loss, number), high.challenged(-loss, number)
        return _State(tallies.set(number, tallies.get(number).add(event)), low, high)

    def race(self, history: History, report: Reported) -> tuple[Tally, Tally | None, float]:
        """The trial's tally as of `report`, the best other tally, and the range of the scores."""
        tallies, low, high = history.view(self)
        number = report.number
        own = tallies.get(number)
        if own.scores == report.earlier_reports:
            own = own.add(report)
        elif own.scores > report.earlier_reports + 1:
            by_then = history.trials[report.trial].reports[: report.earlier_reports + 1]
            own = reduce(Tally.add, by_then, NO_TALLY)
        best = tallies.least
        if best.number == number:
            best = tallies.least_except(number)
        lowest = min(own.lowest, low.least_except(number))
        highest = max(own.highest, -high.least_except(number))
        return own, (best if best.standing < inf else None), highest - lowest
