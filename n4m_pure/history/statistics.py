"""Statistics for rules. None depends on the order of arrival, and none scans a whole column."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from n4m_pure.containers import Column

__all__ = [
    "Moments",
    "interquartile_range",
    "mean_score",
    "median",
    "median_absolute_deviation",
    "percentile",
]

MOST_SECANTS = 12


def mean_score(scores: Sequence[float]) -> float:
    """The final score of a trial on folds. One diverged fold makes it NaN."""
    if not all(map(math.isfinite, scores)):
        return math.nan
    try:
        return math.fsum(scores) / len(scores)
    except OverflowError:
        return sum(score / len(scores) for score in scores)


def few_steps_are_shared(steps_by_trial: Sequence[Sequence[int]]) -> bool:
    """Whether another trial has reported at fewer than half of the median trial's steps."""
    holders = Counter(step for steps in steps_by_trial for step in steps)
    shares = (sum(holders[step] > 1 for step in steps) / len(steps) for steps in steps_by_trial)
    return median(sorted(shares)) < 0.5


def median(ranked: Sequence[float]) -> float:
    """The median of a column, or of any sorted numbers."""
    count = len(ranked)
    return ranked[count // 2] if count % 2 else _halfway(ranked[count // 2 - 1], ranked[count // 2])


def _halfway(low: float, high: float) -> float:
    return 0.5 * low + 0.5 * high  # Halving first cannot overflow.


def percentile(column: Column, percent: float, *, maximize: bool = False) -> float:
    """The loss that is `percent` of the way from the best to the worst, interpolated linearly.

    It rounds as `numpy.percentile` does on the user's scores, so ties fall as they do in Optuna.
    """
    last = len(column) - 1
    place = last * ((100 - percent if maximize else percent) / 100)
    below = int(place)
    above, weight = min(below + 1, last), place - below
    if maximize:
        below, above = last - below, last - above
    start, end = column[below], column[above]
    span = end - start
    if math.isinf(span):
        return start * (1 - weight) + end * weight
    return end - span * (1 - weight) if weight >= 0.5 else start + span * weight


def interquartile_range(column: Column) -> float:
    """The distance from percentile 25 to percentile 75."""
    return percentile(column, 75) - percentile(column, 25)


def median_absolute_deviation(column: Column) -> float:
    """The median distance from the median, unscaled."""
    centre, count = median(column), len(column)
    # The nearer half of the entries are neighbours, so it is enough to find the first of them.
    half = (count + 1) // 2
    first = _first_not_below_zero(
        lambda at: (column[at + half] - centre) - (centre - column[at]), count - half
    )

    def distance(at: int) -> float:
        return abs(column[at] - centre) if 0 <= at < count else math.inf

    farthest = max(distance(first), distance(first + half - 1))
    if count % 2:
        return farthest
    return _halfway(farthest, min(distance(first - 1), distance(first + half)))


def _first_not_below_zero(rising: Callable[[int], float], stop: int) -> int:
    """As bisection of `range(stop)`, in fewer calls: it follows the secant while that helps."""
    low, high, at = 0, stop, stop // 2
    last_at, last_value = at, math.nan
    for probe in itertools.count():
        if low == high:
            break
        value = rising(at)
        low, high = (at + 1, high) if value < 0 else (low, at)
        guess = math.nan
        if probe < MOST_SECANTS and value != last_value:
            guess = at - value * (at - last_at) / (value - last_value)
        last_at, last_value = at, value
        at = min(int(guess), high - 1) if low - 1 <= guess <= high else (low + high) // 2
        at = max(at, low)
    return low


class Moments(NamedTuple):
    """Sums from which the standard deviation follows exactly, in whatever order losses come.

    `size` counts the losses. `total` and `squares` are the sums of the losses and of their squares,
    as integers in units of 2 ** -`bits`.

    >>> Moments().add(1.0).add(2.0).add(3.0).standard_deviation()
    1.0
    """

    size: int = 0
    bits: int = 0
    total: int = 0
    squares: int = 0

    def add(self, loss: float, times: int = 1) -> Moments:
        """These sums with one more finite loss. `times=-1` takes a loss out again."""
        numerator, denominator = loss.as_integer_ratio()
        needed = denominator.bit_length() - 1
        bits = max(self.bits, needed)
        units, finer = numerator << (bits - needed), bits - self.bits
        total = (self.total << finer) + times * units
        squares = (self.squares << 2 * finer) + times * units * units
        return Moments(self.size + times, bits, total, squares)

    def standard_deviation(self) -> float:
        """The sample standard deviation, correctly rounded. It needs two losses."""
        numerator = self.size * self.squares - self.total * self.total
        denominator = self.size * (self.size - 1)
        spare_bits = 64 + denominator.bit_length()
        numerator <<= 2 * spare_bits
        root = math.isqrt(numerator // denominator)
        # An odd last bit marks an inexact root, so that the division rounds it the right way.
        root |= root * root * denominator != numerator
        try:
            return root / (1 << self.bits + spare_bits)
        except OverflowError:
            return math.inf
