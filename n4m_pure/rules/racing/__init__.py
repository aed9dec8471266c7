"""`Racing`, and the view that it reads."""

from n4m_pure.rules.racing.rule import Racing

__all__ = ["Racing"]
