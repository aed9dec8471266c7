"""Hypothesis strategies, and the laws that any rule can be checked against."""

from n4m_pure import extras

extras.require("hypothesis", extra="testing")

from n4m_pure.testing.check import check_report, check_rule
from n4m_pure.testing.laws import (
    DIRECTION_SYMMETRY,
    OPTIONAL_LAWS,
    PEER_ORDER,
    REQUIRED_LAWS,
    RESCALING,
    WORSE_IS_NEVER_SAFER,
    Law,
)
from n4m_pure.testing.pending import PendingReport, reports_of
from n4m_pure.testing.rule_strategies import rules
from n4m_pure.testing.strategies import curves, event_logs, histories, pending_reports, scores

__all__ = [
    "DIRECTION_SYMMETRY",
    "OPTIONAL_LAWS",
    "PEER_ORDER",
    "REQUIRED_LAWS",
    "RESCALING",
    "WORSE_IS_NEVER_SAFER",
    "Law",
    "PendingReport",
    "check_report",
    "check_rule",
    "curves",
    "event_logs",
    "histories",
    "pending_reports",
    "reports_of",
    "rules",
    "scores",
]
