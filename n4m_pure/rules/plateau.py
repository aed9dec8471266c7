from __future__ import annotations

from math import inf

import attrs

from n4m_pure.history import History, Reported
from n4m_pure.rules import settings
from n4m_pure.rules.protocol import BaseRule
from n4m_pure.rules.verdict import Verdict

_CHANGE = (
    "over its last {rule.patience:report}, its best score went from {earlier_best} to {best_score}"
)


@attrs.frozen
class Plateau(BaseRule):
    """Prunes when its own best score has gained no more than `min_delta` in `patience` reports.

    It compares the best score now with the best score `patience` reports ago, so small gains add
    up, and a flat curve is pruned. A diverged score improves nothing. There are no peers. The rule
    waits until `patience` reports have come before this one.

    >>> history = History().start("x").report("x", 0, 0.5).report("x", 1, 0.6)
    >>> print(Plateau(2).decide(history, "x", 2, 0.5).reason)
    over its last 2 reports, its best score went from 0.5 to 0.5, no gain of more than 0
    """

    patience: int = attrs.field(validator=settings.integer(least=1))
    min_delta: float = attrs.field(default=0, validator=settings.not_negative)

    needs_rising_steps = True

    def judge(self, history: History, report: Reported) -> Verdict:
        earlier = report.earlier_reports
        if earlier < self.patience:
            reason = "it has {reports:report}, and a plateau takes more than {rule.patience}"
            return self.unjudged(report, reason, {"reports": earlier + 1})
        if report.best_loss == inf:
            return self.verdict(report, True, "all of its scores have diverged")

        before = history.earlier_report(report, self.patience).best_loss
        prune = before - report.best_loss <= self.min_delta
        reason = _CHANGE + (", no" if prune else ", a") + " gain of more than {rule.min_delta}"
        evidence = {
            "best_score": history.score_of(report.best_loss),
            "earlier_best": history.score_of(before),
        }
        return self.verdict(report, prune, reason, evidence)
