"""A rule as a Ray Tune trial scheduler. It needs the extra `ray`."""

from n4m_pure import extras

extras.require("ray", extra="ray")

from n4m_pure.adapters.ray.scheduler import Scheduler

__all__ = ["Scheduler"]
