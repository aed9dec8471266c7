import itertools
import math
import statistics
from fractions import Fraction

from tests.properties.oracles.errors import TooCloseError


def paired_racing(rule, scan):
    """In exact fractions."""
    curves = [scan.curves[trial] for trial in scan.curves if trial in scan.completed]
    finishers = [exactly(curve) for curve in curves if curve and math.inf not in curve.values()]
    finishers.sort(key=lambda curve: (-len(curve), statistics.mean(curve.values())))
    if not finishers:
        return None
    for one, other in itertools.pairwise(finishers[:4]):
        gap = abs(statistics.mean(one.values()) - statistics.mean(other.values()))
        if gap < 1e-9 and len(one) == len(other) and one != other:
            raise TooCloseError
    best = finishers[0]
    shared, rivals = (
        best.keys() & scan.own.keys(),
        [c for c in finishers[1:3] if c.keys() == best.keys()],
    )
    if len(shared) in (0, len(best)):
        return None
    if math.inf in scan.own.values():
        return True
    variances = [statistics.variance([c[fold] - best[fold] for fold in best]) for c in rivals]
    variance = (statistics.variance(best.values()) + 3 * sum(variances)) / (1 + 3 * len(rivals))

    def difficulty(fold):
        return statistics.mean(c[fold] - statistics.mean(c.values()) for c in [best, *rivals])

    ending = statistics.mean(Fraction(scan.own[fold]) - difficulty(fold) for fold in shared)
    gap = float(ending - statistics.mean(best.values()))
    margin = (
        1.5
        * rule.caution
        * math.sqrt(variance * (len(best) - len(shared)) / len(best) / len(shared))
    )
    if gap and math.isclose(gap, margin, abs_tol=1e-9):
        raise TooCloseError
    return gap > margin


def exactly(curve):
    return {step: Fraction(loss) for step, loss in curve.items()}
