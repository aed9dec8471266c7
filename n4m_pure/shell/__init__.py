"""Running studies, and looking at their journals. All state, locks and files live here."""

from n4m_pure.shell.auditing import Audit, Mismatch, audit
from n4m_pure.shell.objective import TrialParams
from n4m_pure.shell.optimizer import Asked, Best, Optimizer
from n4m_pure.shell.review import Chapter, Journal, Story, explain, read_journal
from n4m_pure.shell.tracker import Tracker

__all__ = [
    "Asked",
    "Audit",
    "Best",
    "Chapter",
    "Journal",
    "Mismatch",
    "Optimizer",
    "Story",
    "Tracker",
    "TrialParams",
    "audit",
    "explain",
    "read_journal",
]
