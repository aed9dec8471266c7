"""The test that `Asha` and `Hyperband` apply at a rung."""

from __future__ import annotations

from n4m_pure.containers import Column
from n4m_pure.history import Reported
from n4m_pure.rules.protocol import BaseRule
from n4m_pure.rules.verdict import Verdict

BELOW_FIRST_RUNG = "step {step} comes before its first rung, at step {next_step}"
BETWEEN_RUNGS = "step {step} is no rung, and the next is at step {next_step}"


def halving_test(
    rule: BaseRule,
    factor: int,
    report: Reported,
    losses: Column,
    place: str,
    evidence: dict[str, int],
) -> Verdict:
    """Of n scores, its own included, the best n // `factor` go on. Only better peers take places.

    `place` names the rung in the reason, from what is already in `evidence`.
    """
    peers = evidence["peers"] = len(losses)
    quota = (peers + 1) // factor
    if not quota:
        reason = (
            " has {peers:peer} at step {step}, too few to keep one score in {rule.reduction_factor}"
        )
        return rule.unjudged(report, place + reason, evidence)
    rank = evidence["rank"] = losses.count_below(report.loss) + 1
    evidence["quota"] = quota
    prune = rank > quota
    reason = (
        "{the_score} ranks {rank} with {peers:peer}, outside the quota of {quota} at "
        if prune
        else "{the_score} ranks {rank} with {peers:peer}, within the quota of {quota} at "
    )
    return rule.verdict(report, prune, reason + place, evidence)


def rung_resources(min_resource: int, reduction_factor: int, max_resource: int) -> tuple[int, ...]:
    """In integers, since `floor(log(243, 3))` is 4."""
    resources, resource = [], min_resource
    while resource <= max_resource:
        resources.append(resource)
        resource *= reduction_factor
    return tuple(resources)
