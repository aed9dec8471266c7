"""Statistics that do not depend on the order of their inputs. None of them scans a column."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from n4m_pure.containers import Column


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
    """Of a column, or of any sorted numbers."""
    return _middle(ranked.__getitem__, len(ranked))


def _middle(ranked: Callable[[int], float], count: int) -> float:
    if count % 2:
        return ranked(count // 2)
    # Halving first cannot overflow.
    return 0.5 * ranked(count // 2 - 1) + 0.5 * ranked(count // 2)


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
    return percentile(column, 75) - percentile(column, 25)


def median_absolute_deviation(column: Column) -> float:
    """Unscaled. Takes O(log² n)."""
    centre, count = median(column), len(column)

    def deviation(rank: int) -> float:
        # The rank + 1 entries nearest to the centre are neighbours: find where they begin.
        first = bisect_left(
            range(count - rank - 1),
            True,
            key=lambda first: centre - column[first] <= column[first + rank + 1] - centre,
        )
        return max(abs(column[first] - centre), abs(column[first + rank] - centre))

    return _middle(deviation, count)


class Moments(NamedTuple):
    """Exact sums of losses and of their squares, as integers in units of 2 ** -`bits`."""

    size: int = 0
    bits: int = 0
    total: int = 0
    squares: int = 0

    def add(self, loss: float, times: int = 1) -> Moments:
        """`times=-1` takes a loss out again."""
        numerator, denominator = loss.as_integer_ratio()
        needed = denominator.bit_length() - 1
        bits = max(self.bits, needed)
        units, finer = numerator << (bits - needed), bits - self.bits
        total = (self.total << finer) + times * units
        squares = (self.squares << 2 * finer) + times * units * units
        return Moments(self.size + times, bits, total, squares)

    def standard_deviation(self) -> float:
        """The sample one, correctly rounded. It needs two losses."""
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
