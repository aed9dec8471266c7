"""The append-only record of a study."""

from n4m_pure.journal.review import Journal, Story, audit, explain, read_journal

__all__ = ["Journal", "Story", "audit", "explain", "read_journal"]
