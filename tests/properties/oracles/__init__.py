"""Each rule as a naive scan, written straight from its definition.

It reads only what callers gave: the trial, step, score and status of each event.
An answer is True to prune, False to keep, and None where a guard holds.
"""

import math
import statistics

import numpy as np

from n4m_pure import Finished, Reported, Started, StepOrderError
from tests.properties.oracles.pace import pace
from tests.properties.oracles.paired_racing import paired_racing

LADDERS = {"Median", "Percentile", "Asha", "Hyperband", "Plateau", "Pace"}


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
        name, last_step = type(rule).__name__, self.history.last_step
        if last_step is not None and self.step >= last_step:
            return None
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


def pool(scan, trials, rungs, top=math.inf):
    """Each trial's first loss at or past the highest rung that this report has reached."""
    rung, losses = max(rung for rung in rungs if rung <= scan.step + 1), []
    for trial in trials:
        step = next((step for step in scan.curves[trial] if step + 1 >= rung), top)
        losses += [scan.curves[trial][step]] if step < top else []
    return [loss for loss in losses if loss < math.inf]


def halving(rule, scan, peers):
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
    if not any(first_past(scan, rung) for rung in rungs):
        return None
    peers = scan.peers(scan.curves) if rule.every_step else pool(scan, scan.curves, rungs)
    return halving(rule, scan, peers)


def hyperband(rule, scan):
    rungs = [rung for rung in rungs_of(rule) if rung <= rule.max_resource]
    bracket, resource = scan.numbers[scan.trial] % len(rungs), scan.step + 1
    due = resource in rungs[bracket:]
    if rule.catch_up and resource <= rule.max_resource:
        due = any(first_past(scan, rung) for rung in rungs[bracket:])
    same = [trial for trial in scan.curves if scan.numbers[trial] % len(rungs) == bracket]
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

    return mean(own) - radius(own) > mean(best) + radius(best)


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
