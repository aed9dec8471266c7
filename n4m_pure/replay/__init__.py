"""Replays of recorded curves and studies. Pure."""

from n4m_pure.replay.compare import Comparison, Result, compare
from n4m_pure.replay.curves import Curve, Curves
from n4m_pure.replay.estimates import Estimate
from n4m_pure.replay.orders import OrderAnalysis, orders
from n4m_pure.replay.simulate import Outcome, Simulation, simulate
from n4m_pure.replay.witness import Witness

__all__ = [
    "Comparison",
    "Curve",
    "Curves",
    "Estimate",
    "OrderAnalysis",
    "Outcome",
    "Result",
    "Simulation",
    "Witness",
    "compare",
    "orders",
    "simulate",
]
