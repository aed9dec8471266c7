"""Replays of recorded curves and studies. Pure."""

from n4m_pure.replay.compare import compare
from n4m_pure.replay.curves import Curve, Curves
from n4m_pure.replay.simulate import Outcome, Simulation, simulate

__all__ = ["Curve", "Curves", "Outcome", "Simulation", "compare", "simulate"]
