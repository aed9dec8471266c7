"""Means over start orders, with 95% intervals."""

from __future__ import annotations

import math
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

_Z = 1.96
_RESAMPLES = 1000


class Estimate(NamedTuple):
    mean: float
    low: float
    high: float


def mean_of(values: Sequence[float]) -> Estimate:
    """By the percentile bootstrap, with a fixed seed."""
    import numpy as np

    if min(values) == max(values):
        return Estimate(values[0], values[0], values[0])
    rng = np.random.default_rng(0)
    means = sorted(fmean(draw) for draw in rng.choice(values, (_RESAMPLES, len(values))).tolist())
    return Estimate(fmean(values), means[_RESAMPLES // 40], means[-1 - _RESAMPLES // 40])


def chance_of(events: Sequence[bool]) -> Estimate:
    """By Wilson's interval, which does not shrink to nothing when the event was never seen."""
    count, share = len(events), fmean(events)
    centre = share + _Z**2 / (2 * count)
    radius = _Z * math.sqrt(share * (1 - share) / count + _Z**2 / (4 * count**2))
    low, high = ((centre + sign * radius) / (1 + _Z**2 / count) for sign in (-1, 1))
    return Estimate(share, min(max(low, 0.0), share), max(min(high, 1.0), share))
