"""Tells when a study's steps can never meet the rungs of its rule."""

from __future__ import annotations

from collections.abc import Sequence

from n4m_pure.rules.expression import expression
from n4m_pure.rules.nesting import rungs_within
from n4m_pure.rules.protocol import Rungs


def missed_rungs(rule: object, steps: Sequence[int]) -> list[str]:
    """Advice on each rule in `rule` that can judge none of a study's steps."""
    return [
        missed_rungs_advice(part, rungs, min(steps))
        for part, rungs in rungs_within(rule)
        if not any(map(rungs.can_judge, steps))
    ]


def missed_rungs_advice(rule: object, rungs: Rungs, first_step: int) -> str:
    remedy = rungs.remedy_past_last if rungs.are_behind(first_step) else rungs.remedy
    return (
        f"no report has landed on a rung of {expression(rule)}, so it has pruned nothing "
        f"(a step's resource is step + 1); {remedy}"
    )
