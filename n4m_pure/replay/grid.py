"""The rules that are worth trying on a table, in its own steps."""

from __future__ import annotations

from n4m_pure.replay.curves import Curves
from n4m_pure.rules import (
    Asha,
    Hyperband,
    Median,
    Never,
    Pace,
    PairedRacing,
    Patience,
    Percentile,
    Racing,
    Rule,
)


def default_rule(curves: Curves) -> Rule:
    return PairedRacing() if curves.folds else Pace()


def default_rules(curves: Curves) -> list[Rule]:
    """The shipped rules that are worth trying on `curves`, with settings that suit its steps."""
    if curves.folds:
        races = [PairedRacing(caution) for caution in (0.5, 1, 1.5, 2)]
        return [Never(), *races, Racing(), Median(), Percentile(), Asha()]
    steps = curves.steps
    first, tenth, quarter = steps[0], steps[len(steps) // 10], steps[len(steps) // 4]
    has_gaps = steps[-1] - first >= len(steps)
    rules: list[Rule] = [
        Never(),
        *(Pace(caution) for caution in (0.5, 1, 2)),
        *(Median(warmup_steps=warmup) for warmup in (0, quarter)),
        Patience(Median(), 3),
        Percentile(),
        Percentile(25, warmup_steps=quarter),
        *(Asha(min_resource=step + 1) for step in (first, tenth, quarter)),
        Hyperband(steps[-1] + 1, min_resource=first + 1, catch_up=has_gaps),
    ]
    return list(dict.fromkeys(rules))
