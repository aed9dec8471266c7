"""Tells when a study's steps can never meet the rungs of its rule."""

from __future__ import annotations

from collections.abc import Sequence

from n4m_pure.rules.asha import Asha
from n4m_pure.rules.expression import expression
from n4m_pure.rules.hyperband import Hyperband
from n4m_pure.rules.nesting import rules_within


def halving_rules(rule: object) -> list[Asha | Hyperband]:
    return [part for part in rules_within(rule) if isinstance(part, Asha | Hyperband)]


def can_judge(rule: Asha | Hyperband, step: int) -> bool:
    if isinstance(rule, Asha):
        return step + 1 >= rule.min_resource
    if rule.catch_up:
        return rule.min_resource <= step + 1 <= rule.max_resource
    return step in rule.schedule()[0]


def missed_rungs(rule: object, steps: Sequence[int]) -> list[str]:
    """Advice on each rule in `rule` that can judge none of a study's steps."""
    return [
        missed_rungs_advice(halving, min(steps))
        for halving in halving_rules(rule)
        if not any(can_judge(halving, step) for step in steps)
    ]


def missed_rungs_advice(rule: Asha | Hyperband, first_step: int) -> str:
    if first_step + 1 < rule.min_resource and isinstance(rule, Asha):
        remedy = "lower min_resource"
    elif isinstance(rule, Hyperband) and first_step >= rule.max_resource:
        remedy = "raise max_resource, or number the reports 0, 1, 2, ..."
    else:
        remedy = "set catch_up=True, lower min_resource, or number the reports 0, 1, 2, ..."
    return (
        f"no report has landed on a rung of {expression(rule)}, so it has pruned nothing "
        f"(a step's resource is step + 1); {remedy}"
    )
