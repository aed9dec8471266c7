"""State, locks and files around the kernel."""

from n4m_pure.shell.auditing import Audit, audit
from n4m_pure.shell.optimizer import Optimizer
from n4m_pure.shell.review import Journal, Story, explain, read_journal
from n4m_pure.shell.tracker import Tracker

__all__ = ["Audit", "Journal", "Optimizer", "Story", "Tracker", "audit", "explain", "read_journal"]
