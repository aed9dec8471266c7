"""Each rule as a naive scan, written straight from its definition.

It reads only what callers gave: the trial, step, score and status of each event.
An answer is True to prune, False to keep, and None where a guard holds. The figures behind it go
into `scan.evidence`, under the names that the rule gives them.
"""

import math
import statistics
from functools import partial

import numpy as np

from n4m_pure import StepOrderError
from n4m_pure.testing import Naive, Scan
from tests.properties.oracles.pace import pace
from tests.properties.oracles.paired_racing import paired_racing

LADDERS = {"Median", "Percentile", "Asha", "Hyperband", "Plateau", "Pace"}


def oracle_of(rule):
    """A reference for any shipped rule."""
    return Naive(partial(answer, rule), getattr(rule, "index", None))


def answer(rule, scan):
    name, last_step = type(rule).__name__, scan.history.last_step
    if last_step is not None and scan.step >= last_step:
        return None
    if name in LADDERS and any(earlier > scan.step for earlier in scan.earlier_steps):
        raise StepOrderError
    return ANSWERS[name](rule, scan)


def middle(values):
    values, half = sorted(values), len(values) // 2
    return values[half] if len(values) % 2 else 0.5 * values[half - 1] + 0.5 * values[half]


def median(rule, scan):
    peers = scan.peers(scan.curves)
    scan.evidence["peers"] = len(peers)
    if scan.step < rule.warmup_steps or len(peers) < rule.min_peers:
        return None
    scan.evidence["threshold"] = scan.sign * middle(peers)
    return scan.loss > middle(peers)


def percentile(rule, scan):
    completed = scan.completed if rule.peers_as_of == "now" else scan.completed_at_start
    peers = scan.peers(completed)
    checks = range(rule.warmup_steps, scan.step + 1, rule.interval_steps)
    scan.evidence.update(peers=len(peers), completed=len(completed))
    if not checks:
        return None
    if any(earlier >= checks[-1] for earlier in scan.earlier_steps):
        scan.evidence["next_step"] = checks[-1] + rule.interval_steps
        return None
    for have, needed in (
        (completed, max(rule.startup_trials, 1)),
        (peers, max(rule.min_trials, 2 if rule.dispersion else 1)),
    ):
        if len(have) < needed:
            scan.evidence["needed"] = needed
            return None
    percent = rule.percentile if scan.sign == 1 else 100 - rule.percentile
    bar = scan.sign * np.percentile([scan.sign * peer for peer in peers], percent)
    spread = {
        None: lambda: 0,
        "std": lambda: statistics.stdev(peers),
        "iqr": lambda: np.percentile(peers, 75) - np.percentile(peers, 25),
        "mad": lambda: middle([abs(peer - middle(peers)) for peer in peers]),
    }[rule.dispersion]()
    loss = min(scan.own.values()) if rule.compare == "best" else scan.loss
    scan.evidence.update(percentile=scan.sign * bar, spread=spread, best_score=scan.sign * loss)
    scan.evidence["threshold"] = scan.sign * (bar + rule.kappa * spread)
    return bool(scan.loss == math.inf or loss - bar > rule.kappa * spread)


def pool(scan, trials, rungs, top=math.inf):
    """Each trial's first loss at or past the highest rung that this report has reached."""
    rung, losses = max(rung for rung in rungs if rung <= scan.step + 1), []
    for trial in trials:
        step = next((step for step in scan.curves[trial] if step + 1 >= rung), top)
        losses += [scan.curves[trial][step]] if step < top else []
    return [loss for loss in losses if loss < math.inf]


def halving(rule, scan, peers):
    count = len(peers) + 1
    better, quota = sum(peer < scan.loss for peer in peers), count // rule.reduction_factor
    scan.evidence.update(peers=len(peers), rank=better + 1, quota=quota)
    return None if count < rule.reduction_factor else better >= quota


def rungs_of(rule):
    return [rule.min_resource * rule.reduction_factor**k for k in range(20)]


def first_past(scan, rung):
    return scan.step + 1 >= rung and all(earlier + 1 < rung for earlier in scan.earlier_steps)


def asha(rule, scan):
    rungs = range(rule.min_resource, scan.step + 2) if rule.every_step else rungs_of(rule)
    if not any(first_past(scan, rung) for rung in rungs):
        return None
    scan.evidence["rung"] = sum(rung <= scan.step + 1 for rung in rungs) - 1
    peers = scan.peers(scan.curves) if rule.every_step else pool(scan, scan.curves, rungs)
    return halving(rule, scan, peers)


def hyperband(rule, scan):
    rungs = [rung for rung in rungs_of(rule) if rung <= rule.max_resource]
    bracket, resource = scan.numbers[scan.trial] % len(rungs), scan.step + 1
    due = resource in rungs[bracket:]
    if rule.catch_up and resource <= rule.max_resource:
        due = any(first_past(scan, rung) for rung in rungs[bracket:])
    same = [trial for trial in scan.curves if scan.numbers[trial] % len(rungs) == bracket]
    scan.evidence.update(bracket=bracket, rung=sum(rung <= resource for rung in rungs) - 1)
    if not due:
        return None
    peers = pool(scan, same, rungs, rule.max_resource) if rule.catch_up else scan.peers(same)
    return halving(rule, scan, peers)


def mean(losses):
    total = 0.0
    for loss in losses:  # From Python 3.12, `sum` rounds differently from the engine.
        total += loss
    return total / len(losses)


def racing(rule, scan):
    own, others = list(scan.own.values()), [list(curve.values()) for curve in scan.curves.values()]
    rivals = [losses for losses in others if len(losses) >= 2 and math.inf not in losses]
    if len(own) < 2 or not rivals:
        return None
    best = min(rivals, key=mean)
    finite = [loss for losses in [own, *others] for loss in losses if loss < math.inf]
    span = rule.score_range or max(finite) - min(finite) or 1

    def radius(losses):
        return span * math.sqrt(math.log(2 / rule.delta) / (2 * len(losses)))

    bound, threshold = mean(own) - radius(own), mean(best) + radius(best)
    scan.evidence.update(
        reference=list(scan.curves)[others.index(best)],
        reference_mean=scan.sign * mean(best),
        mean=scan.sign * mean(own),
        scores=len(own),
        bound=scan.sign * bound,
        threshold=scan.sign * threshold,
        margin=radius(own) + radius(best),
        score_range=span,
    )
    return bound > threshold


def threshold(rule, scan):
    lower = -math.inf if rule.lower is None else rule.lower
    upper = math.inf if rule.upper is None else rule.upper
    scan.evidence.update(lower=rule.lower, upper=rule.upper)
    return not (math.isfinite(scan.score) and lower <= scan.score <= upper)


def plateau(rule, scan):
    losses = list(scan.own.values())
    scan.evidence["reports"] = len(losses)
    if len(losses) <= rule.patience:
        return None
    earlier, best = min(losses[: -rule.patience]), min(losses)
    scan.evidence.update(earlier_best=scan.sign * earlier, best_score=scan.sign * best)
    return not earlier - best > rule.min_delta


def any_of(rule, scan):
    answers = [answer(part, scan) for part in rule.rules]
    return None if set(answers) == {None} else any(answers)


def all_of(rule, scan):
    answers = [answer(part, scan) for part in rule.rules]
    return None if None in answers else all(answers)


def patience(rule, scan):
    answers = [answer(rule.rule, scan)]
    if not answers[0]:
        return answers[0]
    scores = scan.history.trials[scan.trial].scores
    for step in reversed(scan.earlier_steps):
        if False in answers or answers.count(True) == rule.reports:
            break
        try:
            then = Scan(scan.history, scan.trial, step, scores[step], scan.objective)
            answers.append(answer(rule.rule, then))
        except StepOrderError:
            continue
    scan.evidence["streak"] = answers.count(True)
    return scan.evidence["streak"] == rule.reports


def on_objective(rule, scan):
    single = Scan(scan.history, scan.trial, scan.step, scan.given, rule.index)
    single.evidence = scan.evidence
    return answer(rule.rule, single)


ANSWERS = {
    "Median": median,
    "Percentile": percentile,
    "Asha": asha,
    "Hyperband": hyperband,
    "Racing": racing,
    "Pace": pace,
    "PairedRacing": paired_racing,
    "Threshold": threshold,
    "Plateau": plateau,
    "Never": lambda rule, scan: None,
    "AnyOf": any_of,
    "AllOf": all_of,
    "Warmup": lambda rule, scan: None if scan.step < rule.steps else answer(rule.rule, scan),
    "Patience": patience,
    "OnObjective": on_objective,
}
