"""Replays several rules over the same seeded start orders."""

from __future__ import annotations

from collections.abc import Iterable
from statistics import fmean

import attrs

from n4m_pure.replay.curves import Curves, as_curves
from n4m_pure.replay.simulate import shuffled, simulate
from n4m_pure.rules import Asha, Hyperband, Median, Never, Percentile, Racing, Rule, settings


@attrs.frozen
class Result:
    """One rule's means over the orders."""

    rule: Rule
    steps_share: float
    regret: float
    winner_lost: float


def compare(
    curves: Curves,
    rules: Iterable[Rule] | None = None,
    *,
    workers: int = 1,
    orders: int = 20,
    seed: int = 0,
) -> list[Result]:
    curves = as_curves(curves)
    if rules is None:
        top = curves.steps[-1] + 1
        rules = [Never(), Median(), Percentile(), Asha(), Hyperband(top), Racing()]
    draws = range(settings.as_integer("orders", orders, least=1))
    results = []
    for rule in rules:
        runs = [
            simulate(rule, curves, workers=workers, order=shuffled(curves, seed, draw))
            for draw in draws
        ]
        share = fmean(run.steps_used / run.steps_total for run in runs)
        regret = fmean(run.regret or 0.0 for run in runs)
        results.append(Result(rule, share, regret, fmean(run.winner_lost for run in runs)))
    return results
