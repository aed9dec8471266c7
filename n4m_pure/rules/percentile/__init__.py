"""`Percentile`, and the view that it reads."""

from n4m_pure.rules.percentile.rule import Percentile

__all__ = ["Percentile"]
