from __future__ import annotations

import attrs

from n4m_pure.history import History, Reported
from n4m_pure.rules.protocol import BaseRule
from n4m_pure.rules.verdict import Verdict


@attrs.frozen
class Never(BaseRule):
    """Keeps every trial, and judges none: the baseline for other rules.

    >>> print(Never().decide(History().start("a"), "a", 0, float("nan")))
    Keep (Never): this rule prunes no trial.
    """

    needs_one_objective = False

    def judge(self, history: History, report: Reported) -> Verdict:
        return self.unjudged(report, "this rule prunes no trial")
