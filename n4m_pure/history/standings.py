"""The view for racing: each trial's mean, the best of them, and the range of all scores."""

from __future__ import annotations

from functools import reduce
from math import inf
from typing import NamedTuple, TypeAlias

import attrs

from n4m_pure.history.events import Event, Reported, TrialId
from n4m_pure.history.history import History
from n4m_pure.history.tournament import Tournament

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
        _, _, _, scores, total, lowest, highest = self
        loss = report.loss
        scores += 1
        if loss == inf:
            total = inf
        else:
            total += loss
            lowest = loss if loss < lowest else lowest
            highest = loss if loss > highest else highest
        standing = total / scores if scores >= FEWEST_SCORES else inf
        fields = standing, report.number, report.trial, scores, total, lowest, highest
        return tuple.__new__(Tally, fields)


NO_TALLY = Tally(inf, inf, "", 0, 0.0, inf, -inf)

# The least value, the number of the trial that holds it, and the least among all other trials.
_Record: TypeAlias = tuple[float, int, float]
_NO_RECORD: _Record = (inf, -1, inf)
# The second record is of negated losses.
_State: TypeAlias = tuple[Tournament[Tally], _Record, _Record]


def _challenged(record: _Record, value: float, number: int) -> _Record:
    least, holder, runner_up = record
    if value >= runner_up:
        return record
    if number == holder:
        return min(least, value), holder, runner_up
    return (value, number, least) if value < least else (least, holder, value)


def _least_except(record: _Record, number: int) -> float:
    least, holder, runner_up = record
    return runner_up if holder == number else least


@attrs.frozen(cache_hash=True)
class Standings:
    def empty(self) -> _State:
        return Tournament.empty(NO_TALLY), _NO_RECORD, _NO_RECORD

    def fold(self, state: _State, event: Event) -> _State:
        if type(event) is not Reported:
            return state
        tallies, low, high = state
        number, loss = event.number, event.loss
        if loss != inf:
            low, high = _challenged(low, loss, number), _challenged(high, -loss, number)
        return tallies.set(number, tallies.get(number).add(event)), low, high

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
        lowest = min(own.lowest, _least_except(low, number))
        highest = max(own.highest, -_least_except(high, number))
        return own, (best if best.standing < inf else None), highest - lowest
