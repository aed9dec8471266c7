"""The values that an `Optimizer` may try, and the samplers that choose among them."""

from n4m_pure.search.samplers import Assignment, GridSampler, RandomSampler, Request, Sampler
from n4m_pure.search.space import Categorical, Dimension, Float, Int, Params, Space

__all__ = [
    "Assignment",
    "Categorical",
    "Dimension",
    "Float",
    "GridSampler",
    "Int",
    "Params",
    "RandomSampler",
    "Request",
    "Sampler",
    "Space",
]
