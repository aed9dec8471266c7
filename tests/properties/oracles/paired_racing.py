import itertools
import math
from fractions import Fraction

from n4m_pure import Finished
from tests.properties.oracles.errors import TooCloseError

PANEL = 8


def paired_racing(rule, scan):
    """Its means are exact fractions."""
    finished = {
        trial: exactly(curve)
        for trial, curve in scan.curves.items()
        if trial in scan.completed and curve and is_finite(curve)
    }
    if finished:
        return against_a_finisher(rule, scan, finished)
    return against_a_runner(rule, scan)


def against_a_finisher(rule, scan, finished):
    finishers = sorted(finished.values(), key=rank)
    refuse_near_ties(finishers[:2])
    refuse_near_ties(finishers[PANEL - 1 : PANEL + 1])
    best = finishers[0]
    panel = [curve for curve in finishers[:PANEL] if curve.keys() == best.keys()]
    shared = best.keys() & scan.own.keys()
    reference = next(trial for trial, curve in finished.items() if curve is best)
    scan.evidence.update(reference=reference, shared_folds=len(shared), folds=len(best))
    if len(shared) in (0, len(best)):
        return None
    if not is_finite(scan.own):
        return True

    difficulty = mean(mean(c[fold] for fold in shared) - mean(c.values()) for c in panel)
    own = exactly(scan.own)
    gap = mean(own[fold] - best[fold] for fold in shared)
    expected_gap = mean(own[fold] for fold in shared) - difficulty - mean(best.values())
    unknown = 1 / len(shared) - 1 / len(best)
    return is_beyond(rule, scan, gap, expected_gap, unknown, best, panel, list(best))


def against_a_runner(rule, scan):
    ended = {event.trial for event in scan.history.events if isinstance(event, Finished)}
    leaders = leaders_of(scan)
    refuse_near_ties(list(leaders.values()))
    leaders = dict(itertools.islice(leaders.items(), PANEL))
    running = [trial for trial in leaders if trial not in ended and is_finite(scan.curves[trial])]
    last_step = scan.history.last_step
    folds = math.inf if last_step is None else last_step + 1
    if not running:
        return None
    scan.evidence.update(reference=running[0], shared_folds=len(scan.own))
    scan.evidence["folds"] = None if last_step is None else folds
    if len(scan.own) >= folds:
        return None
    if not is_finite(scan.own):
        return True
    if len(scan.own) == 1:
        return None
    best, window = leaders[running[0]], sorted(scan.own)[-10:]
    gap = mean(exactly(scan.own).values()) - mean(best.values())
    unknown = 1 / len(scan.own) - 1 / folds
    return is_beyond(rule, scan, gap, gap, unknown, best, list(leaders.values()), window)


def leaders_of(scan):
    """The best other trials that began with just the folds of this one, on those folds."""
    starts = {
        trial: dict(itertools.islice(curve.items(), len(scan.own)))
        for trial, curve in scan.curves.items()
    }
    alike = {
        trial: start
        for trial, start in starts.items()
        if start.keys() == scan.own.keys() and is_finite(start)
    }
    ranked = sorted(alike, key=lambda trial: math.fsum(alike[trial].values()))
    return {trial: exactly(alike[trial]) for trial in ranked[: PANEL + 1]}


def is_beyond(rule, scan, gap, expected_gap, unknown, best, panel, folds):
    variances = [
        variance(curve[fold] - (0 if curve is best else best[fold]) for fold in folds)
        for curve in panel
    ]
    noise = math.sqrt(sum(variances) / len(panel))
    leaders = list(leaders_of(scan).values())[:PANEL]
    own = mean(exactly(scan.own).values())
    leads = [own - mean(curve.values()) for curve in leaders]
    tie = 1e-6 * noise
    if any(lead and abs(lead - tie) < 1e-12 for lead in [gap, *leads]):
        raise TooCloseError
    doubt = 1 + 2 / (len(panel) * (len(folds) - 1))
    ahead = sum(lead > tie for lead in leads)
    promise = math.sqrt((1 + len(leaders)) / (1 + ahead))
    margin = 1.5 * rule.caution * noise * math.sqrt(unknown) * doubt * promise
    if gap > tie and math.isclose(expected_gap, margin, abs_tol=1e-9):
        raise TooCloseError
    scan.evidence.update(gap=float(gap), expected_gap=float(expected_gap), margin=margin)
    scan.evidence.update(noise=noise, leaders=len(leaders), ahead=ahead)
    return gap > tie and expected_gap > margin


def rank(curve):
    return -len(curve), mean(curve.values())


def refuse_near_ties(ranked):
    for one, other in itertools.pairwise(ranked):
        gap = abs(mean(one.values()) - mean(other.values()))
        if gap < 1e-9 and len(one) == len(other) and list(one.items()) != list(other.items()):
            raise TooCloseError


def mean(values):
    values = list(values)
    unit = math.lcm(*(value.denominator for value in values))  # Far quicker than `sum`.
    return Fraction(sum(v.numerator * (unit // v.denominator) for v in values), unit * len(values))


def variance(values):
    values = list(values)
    centre = mean(values)
    return sum(float(value - centre) ** 2 for value in values) / (len(values) - 1)


def is_finite(curve):
    return math.inf not in curve.values()


def exactly(curve):
    return {step: Fraction(loss) for step, loss in curve.items()}
