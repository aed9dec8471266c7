"""Recomputes recorded verdicts."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import attrs

from n4m_pure.history import History, Reported, TrialId
from n4m_pure.rules import Rule, Verdict
from n4m_pure.rules.protocol import judge_leniently, judge_of


class Recorded(NamedTuple):
    """A verdict as a record keeps it."""

    prune: bool
    judged: bool
    evidence: dict[str, Any]
    reason: str | None


class Judgement(NamedTuple):
    line: int
    history: History  # Just before the report.
    report: Reported
    recorded: Recorded | None  # None for a report that a fork inherited.


@attrs.frozen
class Mismatch:
    line: int
    trial: TrialId
    step: int
    recorded: Verdict
    recomputed: Verdict


@attrs.frozen
class Audit:
    verdicts: int
    mismatches: int
    first_mismatch: Mismatch | None


def as_verdict(recorded: Recorded) -> Verdict:
    prune, judged, evidence, reason = recorded
    figures = ", ".join(f"{name} {value}" for name, value in evidence.items())
    reason = reason or "as recorded" + (figures and f", with {figures}")
    return Verdict(prune, reason, judged=judged or prune, evidence=evidence)


def agrees(recorded: Recorded, verdict: Verdict) -> bool:
    """The decision must be the same, and so must each number that both hold as evidence."""
    if recorded.prune != verdict.prune or recorded.judged != verdict.judged:
        return False
    evidence = verdict._evidence
    # Another machine's `log` may round the other way.
    return recorded.evidence == evidence or all(
        then == now or (then != then and now != now) or math.isclose(then, now)
        for name, then in recorded.evidence.items()
        if isinstance(then, int | float) and isinstance(now := evidence.get(name), int | float)
    )


def audit_verdicts(rule: Rule, judgements: Iterable[Judgement]) -> Audit:
    judge, verdicts, mismatches, first = judge_of(rule), 0, 0, None
    for line, history, report, recorded in judgements:
        if recorded is None:
            continue
        verdicts += 1
        verdict = judge_leniently(judge, rule, history, report)
        if not agrees(recorded, verdict):
            mismatches += 1
            first = first or Mismatch(
                line, report.trial, report.step, as_verdict(recorded), verdict
            )
    return Audit(verdicts, mismatches, first)
