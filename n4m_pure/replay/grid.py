"""The rules that are worth trying on a table."""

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
from n4m_pure.rules.rungs import missed_rungs


def default_rules(curves: Curves) -> list[Rule]:
    """Races for folds, and else the rules for curves."""
    if curves.folds:
        races = [PairedRacing(caution) for caution in (0.5, 1, 1.5, 2)]
        return [Never(), *races, Racing(), Median(), Percentile(), Asha()]
    steps = curves.steps
    tenth, quarter, top = steps[len(steps) // 10], steps[len(steps) // 4], steps[-1] + 1
    rules: list[Rule] = [
        Never(),
        *(Pace(caution) for caution in (1, 2, 4)),
        *(Median(warmup_steps=warmup) for warmup in (0, quarter)),
        Patience(Median(), 3),
        Percentile(),
        *(Percentile(25, warmup_steps=warmup) for warmup in (tenth, quarter)),
        *(Asha(min_resource=first + 1) for first in (0, tenth, quarter)),
        Hyperband(top, catch_up=top > len(steps) + 1 or bool(missed_rungs(Hyperband(top), steps))),
        Racing(),
    ]
    return list(dict.fromkeys(rules))
