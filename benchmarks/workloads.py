"""Seeded synthetic curves, and the loop that every contender runs on them."""

import gc
import time

import numpy as np

from n4m_pure import Float

# Every contender draws one parameter for each trial.
SPACE = {"x": Float(0, 1)}


def learning_curves(trials, steps=27, seed=0):
    """Losses that decay to a floor of their own, with noise."""
    rng = np.random.default_rng(seed)
    floor = rng.lognormal(-1.5, 0.6, (trials, 1))
    speed = rng.uniform(0.3, 1.2, (trials, 1))
    decay = np.arange(1, steps + 1) ** -speed
    return (floor + decay + rng.normal(0, 0.02, (trials, steps))).tolist()


def ask_report_tell(study, curves):
    """Runs each trial until it is pruned, and returns the number of reports.

    Our `Optimizer` and that of nirs4all-methods have the same three calls.
    """
    reports = 0
    for curve in curves:
        trial = study.ask().id
        for step, score in enumerate(curve):
            reports += 1
            if study.tell_intermediate(trial, step, score):
                break
        else:
            study.tell(trial, curve[-1])
    return reports


def optuna_ask_report_tell(study, curves):
    from optuna.trial import TrialState

    reports = 0
    for curve in curves:
        trial = study.ask()
        trial.suggest_float("x", 0, 1)
        for step, score in enumerate(curve):
            reports += 1
            trial.report(score, step)
            if trial.should_prune():
                study.tell(trial, state=TrialState.PRUNED)
                break
        else:
            study.tell(trial, curve[-1])
    return reports


def seconds(job):
    """The time of one call, and its result. The collector stays on, and starts clean."""
    gc.collect()
    start = time.perf_counter()
    result = job()
    return time.perf_counter() - start, result


def microseconds_per_report(jobs, rounds):
    """The median for each job, which returns its number of reports. The jobs take turns."""
    samples = [[seconds(job) for job in jobs] for _ in range(rounds)]
    return [
        float(np.median([1e6 * took / reports for took, reports in of_job]))
        for of_job in zip(*samples, strict=True)
    ]


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*cells):
    print()
    print_row(*cells)
    print("|" + "---|" * len(cells))
