from __future__ import annotations

import attrs

from n4m_pure.history import History, Reported
from n4m_pure.rules.protocol import ShippedRule
from n4m_pure.rules.verdict import UNJUDGED, Verdict, ruling


@attrs.frozen
class Never(ShippedRule):
    """Keeps every trial, and judges none: the baseline for other rules.

    >>> print(Never().decide(History().start("a"), "a", 0, float("nan")))
    Keep (Never): this rule prunes no trial.
    """

    needs_one_objective = False

    def _judge(self, history: History, report: Reported) -> Verdict:
        return ruling(self, report, UNJUDGED, "this rule prunes no trial", {})
