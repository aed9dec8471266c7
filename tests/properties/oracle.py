"""Each rule as a naive scan, written straight from its definition.

It reads only what callers gave: the trial, step, score and status of each event.
An answer is True to prune, False to keep, and None where a guard holds.
"""

import itertools
import math
import statistics
from fractions import Fraction

import numpy as np

from n4m_pure import Finished, Reported, Started, StepOrderError

LADDERS = {"Median", "Percentile", "Asha", "Hyperband", "Plateau", "Pace"}


class TooCloseError(Exception):
    """Rounding could decide, so the definition gives no answer to compare with."""


class Scan:
    def __init__(self, history, trial, step, score, objective=None):
        self.history, self.trial, self.step, self.given = history, trial, step, score
        self.objective = objective
        direction = history.direction if objective is None else history.direction[objective]
        self.sign = 1 if direction == "minimize" else -1
        self.score = score if objective is None else score[objective]
        self.curves, self.finals, self.completed, self.completed_at_start = {}, {}, [], []
        for event in history.events:
            if isinstance(event, Started):
                self.curves[event.trial] = {}
                if event.trial == trial:
                    self.completed_at_start = list(self.completed)
            elif isinstance(event, Reported):
                self.curves[event.trial][event.step] = self.loss_of(event.score)
            elif (
                isinstance(event, Finished) and event.status == "completed" and event.trial != trial
            ):
                self.completed.append(event.trial)
                if event.score is not None:
                    self.finals[event.trial] = self.loss_of(event.score)
        self.numbers = {name: number for number, name in enumerate(self.curves)}
        own = self.curves.pop(trial)
        self.earlier_steps = list(own)[: list(own).index(step)] if step in own else list(own)
        self.loss = self.loss_of(score)
        self.own = {earlier: own[earlier] for earlier in self.earlier_steps} | {step: self.loss}

    def loss_of(self, score):
        score = score if self.objective is None else score[self.objective]
        return self.sign * score if math.isfinite(score) else math.inf

    def peers(self, trials):
        losses = (self.curves[trial].get(self.step, math.inf) for trial in trials)
        return sorted(loss for loss in losses if loss < math.inf)

    def answer(self, rule):
        name = type(rule).__name__
        if name in LADDERS and any(earlier > self.step for earlier in self.earlier_steps):
            raise StepOrderError
        return ANSWERS[name](rule, self)


def middle(values):
    values, half = sorted(values), len(values) // 2
    return values[half] if len(values) % 2 else 0.5 * values[half - 1] + 0.5 * values[half]


def median(rule, scan):
    peers = scan.peers(scan.curves)
    if scan.step < rule.warmup_steps or len(peers) < rule.min_peers:
        return None
    return scan.loss > middle(peers)


def percentile(rule, scan):
    completed = scan.completed if rule.peers_as_of == "now" else scan.completed_at_start
    peers = scan.peers(completed)
    checks = range(rule.warmup_steps, scan.step + 1, rule.interval_steps)
    if not checks or any(earlier >= checks[-1] for earlier in scan.earlier_steps):
        return None
    if len(completed) < rule.startup_trials or len(peers) < rule.min_trials:
        return None
    if rule.dispersion and len(peers) < 2:
        return None
    if scan.loss == math.inf:
        return True
    percent = rule.percentile if scan.sign == 1 else 100 - rule.percentile
    bar = scan.sign * np.percentile([scan.sign * peer for peer in peers], percent)
    spread = {
        None: lambda: 0,
        "std": lambda: statistics.stdev(peers),
        "iqr": lambda: np.percentile(peers, 75) - np.percentile(peers, 25),
        "mad": lambda: middle([abs(peer - middle(peers)) for peer in peers]),
    }[rule.dispersion]()
    loss = min(scan.own.values()) if rule.compare == "best" else scan.loss
    return bool(loss - bar > rule.kappa * spread)


def halving(rule, scan, trials):
    peers = scan.peers(trials)
    count = len(peers) + 1
    if count < rule.reduction_factor:
        return None
    return sum(peer < scan.loss for peer in peers) >= count // rule.reduction_factor


def rungs_of(rule):
    return [rule.min_resource * rule.reduction_factor**k for k in range(20)]


def first_past(scan, rung):
    return scan.step + 1 >= rung and all(earlier + 1 < rung for earlier in scan.earlier_steps)


def asha(rule, scan):
    rungs = range(rule.min_resource, scan.step + 2) if rule.every_step else rungs_of(rule)
    return halving(rule, scan, scan.curves) if any(first_past(scan, r) for r in rungs) else None


def hyperband(rule, scan):
    rungs = [rung for rung in rungs_of(rule) if rung <= rule.max_resource]
    bracket, resource = scan.numbers[scan.trial] % len(rungs), scan.step + 1
    due = resource in rungs[bracket:]
    if rule.catch_up and resource <= rule.max_resource:
        due = any(first_past(scan, rung) for rung in rungs[bracket:])
    same = [trial for trial in scan.curves if scan.numbers[trial] % len(rungs) == bracket]
    return halving(rule, scan, same) if due else None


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

    return mean(own) - radius(own) > mean(best) + radius(best)


def pace(rule, scan):
    own = list(scan.own.values())
    curves = {trial: scan.curves[trial] for trial in scan.completed if scan.curves[trial]}
    lasts = {trial: curve[max(curve)] for trial, curve in curves.items()}
    finals = [
        (scan.finals.get(t, lasts[t]), scan.numbers[t], t) for t in curves if lasts[t] < math.inf
    ]
    if finals and min(finals)[0] < math.inf:
        leader = curves[min(finals)[2]]
        best = min([loss for step, loss in leader.items() if step <= scan.step], default=math.inf)
        bar = max(best, leader[max(leader)])
        record = min(own) < min(finals)[0] == min(leader.values()) < leader[max(leader)]
        multiple = math.sqrt(max((max(leader) + 1) / (scan.step + 1), 1)) / 2
    else:
        peers, record = scan.peers(scan.curves), False
        bar, multiple = peers[len(peers) // 4] if peers else math.inf, 3
    window = max(math.ceil(2 * rule.caution), 2)
    if len(own) < window or bar == math.inf:
        return None
    if record and own[-1] < math.inf:
        return False
    gain = min(own[: len(own) // 2]) - min(own)
    return own[-1] == math.inf or min(own[-window:]) - bar > rule.caution * multiple * gain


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


def threshold(rule, scan):
    lower = -math.inf if rule.lower is None else rule.lower
    upper = math.inf if rule.upper is None else rule.upper
    return not (math.isfinite(scan.score) and lower <= scan.score <= upper)


def plateau(rule, scan):
    losses = list(scan.own.values())
    if len(losses) <= rule.patience:
        return None
    return not min(losses[: -rule.patience]) - min(losses) > rule.min_delta


def any_of(rule, scan):
    answers = [scan.answer(part) for part in rule.rules]
    return None if set(answers) == {None} else any(answers)


def all_of(rule, scan):
    answers = [scan.answer(part) for part in rule.rules]
    return None if None in answers else all(answers)


def patience(rule, scan):
    answers = [scan.answer(rule.rule)]
    if not answers[0]:
        return answers[0]
    scores = scan.history.trials[scan.trial].scores
    for step in reversed(scan.earlier_steps):
        try:
            then = Scan(scan.history, scan.trial, step, scores[step], scan.objective)
            answers.append(then.answer(rule.rule))
        except StepOrderError:
            continue
    judged = [answer for answer in answers if answer is not None]
    return judged[: rule.reports] == [True] * rule.reports


def on_objective(rule, scan):
    return Scan(scan.history, scan.trial, scan.step, scan.given, rule.index).answer(rule.rule)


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
    "Warmup": lambda rule, scan: None if scan.step < rule.steps else scan.answer(rule.rule),
    "Patience": patience,
    "OnObjective": on_objective,
}
