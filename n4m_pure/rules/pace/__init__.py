"""`Pace`, with its view, its signals and its fitted model."""

from n4m_pure.rules.pace.rule import Pace

__all__ = ["Pace"]
