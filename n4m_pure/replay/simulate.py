"""Feeds recorded curves through a rule, on a virtual clock."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from heapq import heappop, heappush
from itertools import count
from math import inf
from typing import Literal, NamedTuple, TypeAlias

import attrs

from n4m_pure.errors import SettingError
from n4m_pure.history import History, TrialId
from n4m_pure.replay.curves import Curve, Curves, as_curves, natural_key
from n4m_pure.rules import Rule, Verdict, settings
from n4m_pure.rules.protocol import as_rule
from n4m_pure.rules.transition import take_report

Fate: TypeAlias = Literal["completed", "pruned", "censored"]
# When a report arrives, from the time now, the row of its curve and its index there.
Arrival: TypeAlias = Callable[[float, int, int], float]


class Outcome(NamedTuple):
    trial: TrialId
    fate: Fate
    reports: int
    verdict: Verdict  # On its last report.


@attrs.frozen(repr=False)
class Simulation:
    """What one rule would have done to a table of curves, in one order."""

    rule: Rule
    curves: Curves
    outcomes: tuple[Outcome, ...]  # In the order of `curves`.
    history: History

    def count(self, fate: Fate) -> int:
        return sum(outcome.fate == fate for outcome in self.outcomes)

    @property
    def trials(self) -> int:
        return len(self.outcomes)

    @property
    def steps_total(self) -> int:
        return self.curves.steps_total

    @property
    def steps_used(self) -> int:
        return sum(outcome.reports for outcome in self.outcomes)

    @property
    def steps_unknown(self) -> int:
        """The most that the censored trials could still have run, were they as long as any."""
        steps = self.curves.steps if self.censored else []
        return sum(
            len(steps) - bisect_right(steps, curve.steps[-1])
            for curve, outcome in zip(self.curves.curves, self.outcomes, strict=True)
            if outcome.fate == "censored"
        )

    @property
    def time_share(self) -> float | None:
        """The share of the recorded time that was used, if every curve was timed."""
        used = total = 0.0
        for curve, outcome in zip(self.curves.curves, self.outcomes, strict=True):
            if curve.durations is None:
                return None
            used += sum(curve.durations[: outcome.reports])
            total += sum(curve.durations)
        return used / total if total else None

    @property
    def pruned(self) -> int:
        return self.count("pruned")

    @property
    def censored(self) -> int:
        """Trials that the rule kept until their record, which was cut short, ran out."""
        return self.count("censored")

    def _best(self) -> tuple[float, TrialId | None]:
        finishers = (
            (loss, curve.trial)
            for loss, curve, outcome in zip(
                self.curves.final_losses, self.curves.curves, self.outcomes, strict=True
            )
            if outcome.fate == "completed" and loss < inf
        )
        return min(finishers, key=lambda finisher: finisher[0], default=(inf, None))

    @property
    def best_trial(self) -> TrialId | None:
        """The best trial that completed with a finite score."""
        return self._best()[1]

    @property
    def best_score(self) -> float | None:
        loss, trial = self._best()
        return None if trial is None else self.history.score_of(loss)

    @property
    def regret(self) -> float | None:
        """How far `best_score` is behind the best final score recorded.

        It is inf where the rule let no finite trial complete, and None where none ever did.
        """
        recorded = min(self.curves.final_losses)
        return None if recorded == inf else self._best()[0] - recorded

    @property
    def winner_lost(self) -> bool:
        """Whether every trial with the best final score was pruned."""
        return bool(self.regret)

    @property
    def lost_winner(self) -> Outcome | None:
        """Where the winner was lost, if it was."""
        losses = self.curves.final_losses
        return self.outcomes[losses.index(min(losses))] if self.winner_lost else None

    def __repr__(self) -> str:
        return (
            f"<Simulation of {self.rule!r}: {self.steps_used} of {self.steps_total} steps, "
            f"regret {self.regret}>"
        )


def empty_history(curves: Curves) -> History:
    """A replay declares the table's last step, as a live study may."""
    return History(curves.direction, last_step=max(curve.steps[-1] for curve in curves.curves))


def play(
    rule: Rule, history: History, curves: Curves, curve: Curve, index: int
) -> tuple[History, Verdict, Fate | None]:
    """Delivers one report of a running trial, and ends the trial where that is due."""
    report = history.preview(curve.trial, curve.steps[index], curve.scores[index])
    verdict, history = take_report(rule, history, report, obey=True)
    if verdict.prune:
        return history, verdict, "pruned"
    if index + 1 < len(curve.steps):
        return history, verdict, None
    if curve.cut_short:
        return history.finish(curve.trial, "cancelled"), verdict, "censored"
    return history.finish(curve.trial, "completed", curves.final_score(curve)), verdict, "completed"


def shuffled(curves: Curves, seed: int, draw: int = 0) -> list[TrialId]:
    """A start order that depends on the seed, the draw and the ids, and not on the file's order."""
    import numpy as np

    trials = sorted((curve.trial for curve in curves.curves), key=natural_key)
    rng = np.random.default_rng([settings.as_integer("seed", seed, least=0), draw])
    return [trials[place] for place in rng.permutation(len(trials))]


def simulate(
    rule: Rule,
    curves: Curves,
    *,
    workers: int = 1,
    seed: int | None = None,
    order: Iterable[TrialId] | None = None,
) -> Simulation:
    """Replays `curves` under `rule`. Trials start as listed, in `order`, or shuffled by `seed`.

    A report takes its recorded duration if all have one, and else one tick.
    A worker starts the next trial as soon
    as its own has ended, and reports that are due together arrive in the order they were begun.
    """
    rule, curves = as_rule(rule), as_curves(curves)
    workers = settings.as_integer("workers", workers, least=1)

    timed = curves.timed

    def recorded_time(now: float, row: int, index: int) -> float:
        durations = curves.curves[row].durations
        return now + (durations[index] if timed and durations else 1.0)

    return run_schedule(rule, curves, workers, _start_order(curves, seed, order), recorded_time)


def run_schedule(
    rule: Rule, curves: Curves, workers: int, rows: Sequence[int], arrival: Arrival
) -> Simulation:
    """Starts the curves in the order of `rows`, and delivers each report at its `arrival`."""
    idle, waiting = workers, list(reversed(rows))
    history, now, tie_breaker = empty_history(curves), 0.0, count()
    due: list[tuple[float, int, int, int]] = []
    outcomes: dict[int, Outcome] = {}

    while waiting or due:
        if idle and waiting:
            idle, row, index = idle - 1, waiting.pop(), 0
            history = history.start(curves.curves[row].trial)
        else:
            now, _, row, index = heappop(due)
            curve = curves.curves[row]
            history, verdict, fate = play(rule, history, curves, curve, index)
            index += 1
            if fate:
                idle, outcomes[row] = idle + 1, Outcome(curve.trial, fate, index, verdict)
                continue
        heappush(due, (arrival(now, row, index), next(tie_breaker), row, index))
    return Simulation(rule, curves, tuple(outcomes[row] for row in range(len(curves))), history)


def _start_order(curves: Curves, seed: int | None, order: Iterable[TrialId] | None) -> list[int]:
    if seed is not None and order is not None:
        raise SettingError("give a seed or an order, not both")
    rows = {curve.trial: row for row, curve in enumerate(curves.curves)}
    trials = shuffled(curves, seed) if seed is not None else list(rows if order is None else order)
    if len(trials) != len(rows) or rows.keys() != set(trials):
        raise SettingError("order must name each trial of the curves exactly once")
    return [rows[trial] for trial in trials]
