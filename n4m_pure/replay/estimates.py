"""Figures with 95% intervals."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from statistics import fmean, stdev
from typing import NamedTuple

from n4m_pure.history.statistics import mean_score

_Z = 1.96
# Student's t at 97.5%, for 1 to 4 degrees of freedom. From there on, a short series will do.
_FIRST_TS = (12.706, 4.303, 3.182, 2.776)


class Estimate(NamedTuple):
    """A figure with its 95% range."""

    mean: float
    """The figure."""
    low: float
    """The bottom of the range."""
    high: float
    """The top of the range."""


def _t(freedom: int) -> float:
    if freedom <= len(_FIRST_TS):
        return _FIRST_TS[freedom - 1]
    return _Z + 2.372 / freedom + 2.823 / freedom**2 + 2.556 / freedom**3


def mean_of(values: Sequence[float]) -> Estimate:
    """The mean of independent values, by Student's t. One value bounds nothing."""
    mean, count = fmean(values), len(values)
    radius = _t(count - 1) * stdev(values) / math.sqrt(count) if count > 1 else math.inf
    return Estimate(mean, mean - radius, mean + radius)


def next_share(shares: Sequence[float]) -> Estimate:
    """Where the share of a new sweep should fall, from those of resampled ones."""
    if min(shares) == max(shares):
        return Estimate(shares[0], shares[0], shares[0])
    mean, radius = fmean(shares), _t(len(shares) - 1) * stdev(shares)
    return Estimate(mean, max(mean - radius, 0.0), min(mean + radius, 1.0))


def next_regret(regrets: Sequence[float], cost_of_a_loss: float) -> Estimate:
    """Where the regret of a new sweep should fall.

    A table has few winners, so never to have lost one does not show that the next is safe. The
    interval reaches at least to `cost_of_a_loss`, and down to a sweep that loses nothing.
    """
    ranked = sorted(regrets)
    mean = mean_score(ranked) if ranked[-1] < math.inf else math.inf
    return Estimate(mean, 0.0, max(ranked[-1 - len(ranked) // 40], mean + cost_of_a_loss))


def effective_count(winners: Iterable[Hashable]) -> float:
    """Resampled sweeps with one winner are one piece of evidence. How many equal ones are these?"""
    times = Counter(winners).values()
    return sum(times) ** 2 / sum(each * each for each in times)


def chance_of(events: Sequence[bool], count: float) -> Estimate:
    """By Wilson's interval, for events that are worth `count` independent ones."""
    share = fmean(events)
    centre = share + _Z**2 / (2 * count)
    radius = _Z * math.sqrt(share * (1 - share) / count + _Z**2 / (4 * count**2))
    low, high = ((centre + sign * radius) / (1 + _Z**2 / count) for sign in (-1, 1))
    return Estimate(share, min(max(low, 0.0), share), max(min(high, 1.0), share))
