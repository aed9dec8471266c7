"""`Pace`, and the view that it reads."""

from n4m_pure.rules.pace.rule import Pace

__all__ = ["Pace"]
