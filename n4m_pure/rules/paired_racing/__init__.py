"""`PairedRacing`, and the view that it reads."""

from n4m_pure.rules.paired_racing.rule import PairedRacing

__all__ = ["PairedRacing"]
