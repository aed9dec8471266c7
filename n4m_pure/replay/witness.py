"""Narrows two orders with opposite fates for a trial down to one swap of neighbours."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable

import attrs

from n4m_pure.history import History, TrialId
from n4m_pure.replay.curves import Curves
from n4m_pure.replay.simulate import Arrival, arrivals_of, jobs_in_order, replay
from n4m_pure.replay.simulation import Simulation
from n4m_pure.rules import Rule, Verdict, decide


@attrs.frozen
class Side:
    """One of the two orders of a `Witness`."""

    history: History
    """The study in that order."""
    verdict: Verdict
    """The verdict on the witness's trial and step."""

    @property
    def order(self) -> tuple[TrialId, ...]:
        """The start order."""
        return tuple(self.history.trials)

    @property
    def arrivals(self) -> tuple[Arrival, ...]:
        """The starts and the reports. `simulate(..., order=arrivals)` plays them again."""
        return arrivals_of(self.history)


@attrs.frozen
class Witness:
    """Two orders that differ by one swap of neighbours, and give a trial opposite fates."""

    trial: TrialId
    """That trial."""
    step: int
    """The step at which one order prunes it."""
    swapped: tuple[Arrival, Arrival]
    """The two neighbours, as they come in the order that prunes."""
    pruned: Side
    """The order in which it is pruned."""
    survived: Side
    """The order in which it is kept."""


def _precedence(curves: Curves, workers: int, history: History) -> list[Arrival]:
    """Every move that is free to change: first those of `history`, in its order, then the rest."""
    every = (Arrival(curve.trial, step) for curve in curves.curves for step in (None, *curve.steps))
    moves = dict.fromkeys([*arrivals_of(history), *every])
    interleaves = workers > 1 and not curves.timed
    return [move for move in moves if interleaves or move.step is None]


def _neighbours(
    pruning: list[Arrival], sparing: list[Arrival], survives: Callable[[list[Arrival]], bool]
) -> tuple[list[Arrival], list[Arrival]]:
    """Bisects a path of neighbour swaps from one list to the other for a change of fate."""

    def with_head(length: int) -> list[Arrival]:
        return list(dict.fromkeys(sparing[:length] + pruning))

    length = bisect_left(range(len(sparing)), True, 1, key=lambda n: survives(with_head(n)))
    rest, move = with_head(length - 1), sparing[length - 1]
    origin = rest.index(move)
    rest.remove(move)

    def advanced(places: int) -> list[Arrival]:
        return [*rest[: origin - places], move, *rest[origin - places :]]

    places = bisect_left(range(origin - length + 1), True, 1, key=lambda n: survives(advanced(n)))
    return advanced(places - 1), advanced(places)


def find_witness(
    rule: Rule, curves: Curves, workers: int, row: int, pruning: History, sparing: History
) -> Witness:
    """`row` is pruned in the order that `pruning` begins, and survives in that of `sparing`."""

    def run(moves: list[Arrival]) -> Simulation:
        return replay(rule, curves, workers, jobs_in_order(curves, moves))

    before, after = _neighbours(
        _precedence(curves, workers, pruning),
        _precedence(curves, workers, sparing),
        lambda moves: run(moves).outcomes[row].fate != "pruned",
    )
    first, second = (one for one, other in zip(before, after, strict=True) if one != other)
    pruned, survived = run(before), run(after).history
    trial, _, reports, verdict = pruned.outcomes[row]
    report = survived.trials[trial].reports[reports - 1]
    kept = decide(rule, survived.at(report.position), trial, report.step, report.score)
    return Witness(
        trial, report.step, (first, second), Side(pruned.history, verdict), Side(survived, kept)
    )
