"""Plays recorded curves through rules, to learn what each would save and lose without training."""

from n4m_pure.replay.anytime import Anytime, Improvement
from n4m_pure.replay.clock import Outcome
from n4m_pure.replay.compare import Comparison, Result, compare
from n4m_pure.replay.curves import Curve, Curves
from n4m_pure.replay.estimates import Estimate
from n4m_pure.replay.grid import default_rules
from n4m_pure.replay.manifest import Manifest
from n4m_pure.replay.orders import OrderAnalysis, orders
from n4m_pure.replay.search import simulate_search
from n4m_pure.replay.simulate import Arrival, simulate
from n4m_pure.replay.simulation import Simulation
from n4m_pure.replay.sweep import Sweep, sweep
from n4m_pure.replay.witness import Side, Witness

__all__ = [
    "Anytime",
    "Arrival",
    "Comparison",
    "Curve",
    "Curves",
    "Estimate",
    "Improvement",
    "Manifest",
    "OrderAnalysis",
    "Outcome",
    "Result",
    "Side",
    "Simulation",
    "Sweep",
    "Witness",
    "compare",
    "default_rules",
    "orders",
    "simulate",
    "simulate_search",
    "sweep",
]
