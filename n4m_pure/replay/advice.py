"""When a table supports advice, and when another rule has clearly beaten the default."""

from __future__ import annotations

import math
from collections.abc import Sequence
from statistics import fmean, stdev
from typing import NamedTuple

from n4m_pure.history.statistics import few_steps_are_shared
from n4m_pure.replay.curves import Curves
from n4m_pure.replay.prizes import Prizes

REGRET_WEIGHT = 10.0
FEWEST_FINISHERS = 6
MOST_CUT_SHORT = 0.1
STANDARD_ERRORS = 2


class Run(NamedTuple):
    """One rule on one resampled sweep. Steps and time are shares of those without pruning."""

    steps: float
    steps_at_most: float
    time: float | None
    better_trials_lost: int | None
    censored: int
    survived: bytes  # For each trial of the sweep.


def obstacle(curves: Curves) -> str | None:
    """Why `curves` support no advice, and what would help; None where they do."""
    cut = sum(curve.cut_short and math.isfinite(curve.scores[-1]) for curve in curves.curves)
    if cut > MOST_CUT_SHORT * len(curves):
        return (
            f"{cut:,} of {len(curves):,} curves were stopped early, and any of them might have "
            "won, so no rule can be shown to be safe. Let 20 or more trials run unpruned, as a "
            "study of their own (under Never(), Optuna's NopPruner() or RandomizedSearchCV), "
            "and compare on those."
        )
    steps = [curve.steps for curve in curves.curves]
    if len(curves) > 1 and few_steps_are_shared(steps):
        none = len(curves.steps) == curves.steps_total
        how_many = "no two trials share a step" if none else "few steps are shared"
        return (
            f"{how_many}, and most rules compare trials at one step. Use a step that all trials "
            "share, such as the epoch, or number each trial's reports 0, 1, 2, ..."
        )
    finishers = sum(loss < math.inf for loss in curves.final_losses)
    if finishers < FEWEST_FINISHERS:
        return (
            f"only {finishers} of the curves run to their end with a finite score, and advice "
            f"takes {FEWEST_FINISHERS}. Let 20 or more trials run unpruned, and compare on those."
        )
    return None


def choice(
    runs_by_rule: Sequence[Sequence[Run]],
    prizes: Prizes,
    winners: float,
    default: int | None,
    weight: float,
) -> int:
    """The cheapest rule of those that clearly beat the default, or else that; by their indexes.

    The runs are worth as much as `winners` independent sweeps.
    """
    costs = [
        [
            run.steps_at_most + weight * prizes.regret(run.better_trials_lost).relative
            for run in runs
        ]
        for runs in runs_by_rule
    ]
    by_cost = sorted(range(len(costs)), key=lambda rule: fmean(costs[rule]))
    if default is None:
        return by_cost[0]
    if len(costs[default]) < 2:
        return default
    # A harsher rule that lost none of these few winners may still lose the next.
    unseen_loss = weight * prizes.typical_loss.relative / (winners + 1)
    steps = [fmean(run.steps_at_most for run in runs) for runs in runs_by_rule]

    def is_clearly_better(rule: int) -> bool:
        gains = [theirs - ours for ours, theirs in zip(costs[rule], costs[default], strict=True)]
        doubt = STANDARD_ERRORS * stdev(gains) / math.sqrt(winners)
        return fmean(gains) > doubt + unseen_loss * (steps[rule] < steps[default])

    return next(filter(is_clearly_better, by_cost), default)
