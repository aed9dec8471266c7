"""Which histories a proof covers, how many reports they hold, and the walk over them.

A *move* is a report or an ending, with the start of its trial if that comes directly before it. Any
other start is a move of its own. Trials are numbered as they start, which loses no history but
those that differ only in their ids. Nothing else is taken to be symmetric, as a rule may read it.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import attrs

from n4m_pure.history import Ending, History
from n4m_pure.history.inputs import DIRECTIONS, ENDINGS
from n4m_pure.testing.pending import PendingReport

_ENDED = -1


class _Stage(NamedTuple):
    """All that the next moves depend on."""

    next_steps: tuple[int, ...] = ()  # Of each trial that has started.
    only_started: bool = False  # The last move was a bare start.
    in_turn: bool = True  # So far each trial ran all its steps and completed before the next.


class _Move(NamedTuple):
    trial: int
    starts: bool
    step: int | None
    ending: Ending | None
    after: _Stage


@lru_cache(maxsize=4096)
def _moves_from(stage: _Stage, trials: int, steps: int) -> tuple[_Move, ...]:
    started, moves = len(stage.next_steps), []
    for trial, step in enumerate((*stage.next_steps, 0)[:trials]):
        # A start with the trial's next event directly after it is one move, and not two.
        if step == _ENDED or (stage.only_started and trial == started - 1):
            continue
        before, later, starts = (
            stage.next_steps[:trial],
            stage.next_steps[trial + 1 :],
            trial == started,
        )
        its_turn = stage.in_turn and set(before) <= {_ENDED}
        if step < steps:
            after = _Stage((*before, step + 1, *later), in_turn=its_turn)
            moves.append(_Move(trial, starts, step, None, after))
        for ending in ENDINGS:
            in_turn = its_turn and ending == "completed" and step == steps
            after = _Stage((*before, _ENDED, *later), in_turn=in_turn)
            moves.append(_Move(trial, starts, None, ending, after))
        if starts:
            moves.append(_Move(trial, True, None, None, _Stage((*before, 0), True, False)))
    return tuple(moves)


class Count(NamedTuple):
    """The reports that are the nth move of a history, in both directions."""

    in_any_order: int
    in_turn: int


def counts_by_move(
    trials: int, steps: int, scores: int, *, in_turn: bool = False
) -> Iterator[Count]:
    """Counts without walking. With `in_turn`, it follows only trials that run in turn."""
    histories = Counter({_Stage(): len(DIRECTIONS)})
    while histories:
        following: Counter[_Stage] = Counter()
        reports = of_them_in_turn = 0
        for stage, count in histories.items():
            for move in _moves_from(stage, trials, steps):
                if move.after.in_turn or not in_turn:
                    ways = count if move.step is None else count * scores
                    following[move.after] += ways
                    if move.step is not None:
                        reports += ways
                        of_them_in_turn += ways * move.after.in_turn
        histories = following
        yield Count(reports, of_them_in_turn)


class Site(NamedTuple):
    """The reports that one trial could make next: one for each score."""

    reports: list[PendingReport]
    in_turn: bool


@attrs.frozen
class Scope:
    """The histories that a proof covers, in both directions.

    A *move* is a report, an ending, or a start that its trial's next event does not directly
    follow. Besides the short histories, every law is tried on the longer ones in which each trial
    completes all its steps before the next starts.
    """

    trials: int
    """The most trials in a history."""
    steps: int
    """The most steps in a trial, which run 0, 1, ..."""
    scores: tuple[float, ...]
    """The scores that a report may have."""
    moves: int
    """Every law is tried on every history of up to this many moves."""
    compared_moves: int
    """The reference, and the laws that were named, are tried up to this many."""
    is_whole: bool
    """Whether `moves` leaves out no history of these trials and steps."""

    def sites(self, move: int) -> Iterator[Site]:
        """How `prove` walks over the scope. Other programs have no need of it."""
        for direction in DIRECTIONS:
            yield from self._walk(History(direction), _Stage(), move, move > self.compared_moves)

    def _walk(self, history: History, stage: _Stage, left: int, in_turn: bool) -> Iterator[Site]:
        for trial, starts, step, ending, after in _moves_from(stage, self.trials, self.steps):
            if (in_turn and not after.in_turn) or (left == 1 and step is None):
                continue
            begun = history.start(trial) if starts else history
            if step is None:
                moved = _ended(begun, trial, ending) if ending else begun
                yield from self._walk(moved, after, left - 1, in_turn)
            elif left == 1:
                reports = [PendingReport(begun, trial, step, score) for score in self.scores]
                yield Site(reports, after.in_turn)
            else:
                for score in self.scores:
                    yield from self._walk(
                        begun.report(trial, step, score), after, left - 1, in_turn
                    )

    def __str__(self) -> str:
        scores = ", ".join(f"{score:g}" for score in self.scores)
        size = f"{self.trials} trials, {self.steps} steps and the scores {scores}"
        if self.is_whole:
            return f"{size}: every history"
        further = self.compared_moves > self.moves
        compared = f" ({self.compared_moves} for the reference and named laws)" if further else ""
        return f"{size}: every history of {self.moves} moves{compared}, and trials in turn"


def _ended(history: History, trial: int, ending: Ending) -> History:
    last = history.trials[trial].reports.last()
    return history.finish(trial, ending, last.score if last and ending == "completed" else None)
