"""Checks for your own rule or adapter, and Hypothesis strategies. It needs the extra `testing`."""

from n4m_pure import extras

extras.require("hypothesis", extra="testing")

from n4m_pure.testing.check import check_report, check_rule
from n4m_pure.testing.hosts import check_host
from n4m_pure.testing.law import Law
from n4m_pure.testing.laws import (
    DEFAULT_LAWS,
    DIRECTION_SYMMETRY,
    OPTIONAL_LAWS,
    PEER_ORDER,
    REQUIRED_LAWS,
    RESCALING,
    WORSE_IS_NEVER_SAFER,
)
from n4m_pure.testing.pending import PendingReport, reports_of
from n4m_pure.testing.proof import Proof, prove
from n4m_pure.testing.rule_strategies import rules
from n4m_pure.testing.scan import Naive, NoAnswerError, Scan
from n4m_pure.testing.scope import Scope
from n4m_pure.testing.strategies import curves, event_logs, histories, pending_reports, scores

__all__ = [
    "DEFAULT_LAWS",
    "DIRECTION_SYMMETRY",
    "OPTIONAL_LAWS",
    "PEER_ORDER",
    "REQUIRED_LAWS",
    "RESCALING",
    "WORSE_IS_NEVER_SAFER",
    "Law",
    "Naive",
    "NoAnswerError",
    "PendingReport",
    "Proof",
    "Scan",
    "Scope",
    "check_host",
    "check_report",
    "check_rule",
    "curves",
    "event_logs",
    "histories",
    "pending_reports",
    "prove",
    "reports_of",
    "rules",
    "scores",
]
