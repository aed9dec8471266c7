"""Narrows two orders with opposite fates for a trial down to one swap of neighbours."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import attrs

from n4m_pure.history import History, Reported, Started, TrialId
from n4m_pure.replay.curves import Curves
from n4m_pure.replay.simulate import Simulation, run_schedule
from n4m_pure.rules import Rule, Verdict, decide

# A row of the curves, and the index of one of its reports or else START.
_Move: TypeAlias = tuple[int, int]
START = -1


class Arrival(NamedTuple):
    trial: TrialId
    step: int | None  # None for its start.

    def __str__(self) -> str:
        what = "the start" if self.step is None else f"step {self.step}"
        return f"{what} of trial {self.trial}"


@attrs.frozen
class Side:
    """One of the two orders."""

    history: History
    verdict: Verdict  # On the witness's trial and step.

    @property
    def order(self) -> tuple[TrialId, ...]:
        """The start order."""
        return tuple(self.history.trials)

    @property
    def arrivals(self) -> tuple[Arrival, ...]:
        """The starts and the reports, as they happened."""
        return tuple(
            Arrival(event.trial, event.step if isinstance(event, Reported) else None)
            for event in self.history.events
            if isinstance(event, Started | Reported)
        )


@attrs.frozen
class Witness:
    """`trial` is pruned at `step` in one order, and survives once two neighbours change places."""

    trial: TrialId
    step: int
    swapped: tuple[Arrival, Arrival]  # As they come in the order that prunes.
    pruned: Side
    survived: Side


def _precedence(curves: Curves, workers: int, history: History) -> list[_Move]:
    """Every move: first those that `history` made, in its order, and then the rest."""
    rows = {curve.trial: row for row, curve in enumerate(curves.curves)}
    made = [
        (rows[event.trial], event.earlier_reports if isinstance(event, Reported) else START)
        for event in history.events
        if isinstance(event, Started | Reported)
    ]
    every = [
        (row, index)
        for row, curve in enumerate(curves.curves)
        for index in range(START, len(curve.steps))
    ]
    return [move for move in dict.fromkeys(made + every) if workers > 1 or move[1] == START]


def _neighbours(
    pruning: list[_Move], sparing: list[_Move], survives: Callable[[list[_Move]], bool]
) -> tuple[list[_Move], list[_Move]]:
    """Bisects a path of neighbour swaps from one list to the other for a change of fate."""

    def with_head(length: int) -> list[_Move]:
        return list(dict.fromkeys(sparing[:length] + pruning))

    length = bisect_left(range(len(sparing)), True, 1, key=lambda n: survives(with_head(n)))
    rest, move = with_head(length - 1), sparing[length - 1]
    origin = rest.index(move)
    rest.remove(move)

    def advanced(places: int) -> list[_Move]:
        return [*rest[: origin - places], move, *rest[origin - places :]]

    places = bisect_left(range(origin - length + 1), True, 1, key=lambda n: survives(advanced(n)))
    return advanced(places - 1), advanced(places)


def find_witness(
    rule: Rule, curves: Curves, workers: int, row: int, pruning: History, sparing: History
) -> Witness:
    """`row` is pruned in the order that `pruning` begins, and survives in that of `sparing`."""

    def run(moves: list[_Move]) -> Simulation:
        ranks = {move: rank for rank, move in enumerate(moves)}
        rows = [row for row, index in moves if index == START]
        return run_schedule(rule, curves, workers, rows, lambda _, *move: ranks.get(move, 0))

    def arrival(move: _Move) -> Arrival:
        curve = curves.curves[move[0]]
        return Arrival(curve.trial, None if move[1] == START else curve.steps[move[1]])

    before, after = _neighbours(
        _precedence(curves, workers, pruning),
        _precedence(curves, workers, sparing),
        lambda moves: run(moves).outcomes[row].fate != "pruned",
    )
    first, second = (arrival(one) for one, other in zip(before, after, strict=True) if one != other)
    pruned, survived = run(before), run(after).history
    trial, _, reports, verdict = pruned.outcomes[row]
    report = survived.trials[trial].reports[reports - 1]
    kept = decide(rule, survived.at(report.position), trial, report.step, report.score)
    return Witness(
        trial, report.step, (first, second), Side(pruned.history, verdict), Side(survived, kept)
    )
