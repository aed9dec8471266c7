"""What a report does to a trial. Live studies, resumed ones and replays all go through here."""

from __future__ import annotations

from n4m_pure.errors import StepOrderError
from n4m_pure.history import History, Reported
from n4m_pure.rules.protocol import Rule, consult
from n4m_pure.rules.verdict import Verdict


def consult_leniently(rule: Rule, history: History, report: Reported) -> Verdict:
    """For hosts that allow steps in any order: a report that a rule refuses is kept, unjudged."""
    try:
        return consult(rule, history, report)
    except StepOrderError:
        highest = report.highest_earlier_step
        reason = f"step {report.step} arrived after step {highest}, and the rule needs rising steps"
        return Verdict(False, reason, rule, judged=False, evidence={"highest_step": highest})


def recorded(history: History, report: Reported, *, pruned: bool) -> History:
    """`history` with the report, and with the end of its trial where the report pruned it."""
    history = history.record(report)
    return history.finish(report.trial, "pruned") if pruned else history


def take_report(
    rule: Rule, history: History, report: Reported, *, obey: bool, strict: bool = False
) -> tuple[Verdict, History]:
    """Judges a new report and records it.

    With `obey`, a verdict that prunes ends the trial. With `strict`, a rule may refuse a late step.
    """
    verdict = (consult if strict else consult_leniently)(rule, history, report)
    return verdict, recorded(history, report, pruned=obey and verdict.prune)
