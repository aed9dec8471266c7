"""How much the difference between two good trials varies from fold to fold."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from n4m_pure.history import statistics

# How many of the best trials tell the noise and the difficulty of folds.
PANEL = 8

# A trial's losses less their mean, in the order of the folds' steps.
Profile: TypeAlias = Sequence[float]


class Noise(NamedTuple):
    deviation: float
    freedom: int  # The degrees of freedom behind it.


def profile_of(losses: Sequence[float]) -> Profile:
    # The mean of equal losses may round away from them, which would pass for noise.
    first = losses[0]
    mean = first if losses.count(first) == len(losses) else statistics.mean_score(losses)
    return [loss - mean for loss in losses]


def noise_of(reference: Profile, others: Sequence[Profile]) -> Noise:
    """Pools the variance of each other trial's differences from the reference with its own.

    Its own stands in for trials that are unlike it, where the panel holds only near copies.
    """
    freedom = max(len(reference) - 1, 1) * (1 + len(others))
    distances = [math.dist(reference, other) for other in others]
    return Noise(math.hypot(*reference, *distances) / math.sqrt(freedom), freedom)
