"""A rule as an Optuna pruner, and an Optuna sampler as one of ours. It needs the extra `optuna`."""

from n4m_pure import extras

extras.require("optuna", extra="optuna")

from n4m_pure.adapters.optuna.pruner import Pruner
from n4m_pure.adapters.optuna.sampler import Sampler

__all__ = ["Pruner", "Sampler"]
