"""Recomputes the verdicts of a journal."""

from __future__ import annotations

import math
from collections.abc import Mapping

import attrs

from n4m_pure.history import TrialId
from n4m_pure.journal.entries import Recorded
from n4m_pure.journal.reader import JournalPath, reading
from n4m_pure.rules import Rule, Verdict, settings
from n4m_pure.rules.nesting import revisions_within
from n4m_pure.rules.transition import consult_leniently
from n4m_pure.shell.collector import no_full_collections
from n4m_pure.shell.playback import Playback
from n4m_pure.shell.study import Judging


@attrs.frozen
class Mismatch:
    """A verdict in a journal that the rule does not give again."""

    line: int
    """Its line in the file."""
    trial: TrialId
    """The trial that it was about."""
    step: int
    """The step that it was about."""
    recorded: Verdict
    """What the journal says."""
    recomputed: Verdict
    """What the rule says now."""


@attrs.frozen
class Audit:
    """What `audit` found."""

    verdicts: int
    """How many verdicts the journal has, the unchecked ones included."""
    mismatches: int
    """How many of them differ from what the rule says now."""
    first_mismatch: Mismatch | None
    """The first of those."""
    unchecked: int
    """How many were passed over, because another revision of the rule gave them."""
    why_unchecked: str | None
    """Which revision that was, in words."""


def agrees(recorded: Recorded, verdict: Verdict) -> bool:
    """The decision must be the same, and so must each number that both hold as evidence."""
    if recorded.prune != verdict.prune or recorded.judged != verdict.judged:
        return False
    evidence = verdict.evidence
    try:
        if recorded.evidence == evidence:
            return True
    except (ValueError, RuntimeError):  # An array or a tensor within it has no single truth value.
        pass
    # Another machine's `log` may round the other way.
    return all(
        then == now or (then != then and now != now) or math.isclose(then, now)
        for name, then in recorded.evidence.items()
        if isinstance(then, int | float) and isinstance(now := evidence.get(name), int | float)
    )


def _why_unchecked(judging: Judging, revisions: Mapping[str, int]) -> str | None:
    changes = [
        f"revision {judging.revisions.get(name, 1)} of {name} gave them, "
        f"and it is now at revision {revisions.get(name, 1)}"
        for name in judging.changes_in(revisions)
    ]
    return "; ".join(changes) or None


def audit(path: JournalPath, rule: Rule | None = None) -> Audit:
    """Checks that the rule still gives every verdict in a journal.

    Pass `rule` where the journal was written under a rule of your own, or to learn where another
    rule would have decided differently.
    """
    verdicts = mismatches = unchecked = 0
    first = why_unchecked = judging = outdated = None
    with reading(path) as (header, reader), no_full_collections():
        rule = header.required_rule(path, "rule") if rule is None else settings.as_rule(rule)
        # Another rule than the journal's is asked what it would have said, on every report.
        is_its_own, revisions = header.names_rule(rule), revisions_within(rule)
        for line, study, report, entry in Playback(header, reader).judgements():
            if (recorded := entry.verdict) is None:
                continue
            verdicts += 1
            if is_its_own and study.judging is not judging:
                judging, outdated = study.judging, _why_unchecked(study.judging, revisions)
            if outdated:
                unchecked, why_unchecked = unchecked + 1, why_unchecked or outdated
                continue
            verdict = consult_leniently(rule, study.history, report)
            if not agrees(recorded, verdict):
                mismatches += 1
                first = first or Mismatch(
                    line, report.trial, report.step, recorded.as_verdict(), verdict
                )
    return Audit(verdicts, mismatches, first, unchecked, why_unchecked)
