"""Time per report of `decide` and `History.report`, for every rule, on many shapes of study.

Verdicts are ignored, so that every rule sees the same reports. Pass rules to time only those.
"""

import sys
from collections import deque

from benchmarks import workloads
from n4m_pure import History, OnObjective, decide, parse_rule

RULES = [
    *("Never()", "Median()", "Percentile()", "Percentile.variance_aware()"),
    *("Percentile(dispersion='iqr')", "Percentile(dispersion='mad')"),
    *("Asha()", "Hyperband(STEPS)", "Racing()", "PairedRacing()", "Pace()"),
    *("Threshold(upper=1)", "Plateau(3)", "AnyOf(Median(), Asha())", "AllOf(Median(), Asha())"),
    *("Warmup(Median(), 2)", "Patience(Median(), 3)", "Patience(Asha(), 2)"),
    "OnObjective(Median(), 1)",
]


def play(rule, curves, *, workers=1, name=int, fork=False):
    several = isinstance(rule, OnObjective)
    history, running = History(("minimize",) * (1 + several)), deque()
    waiting = list(enumerate(curves))[::-1]
    while running or waiting:
        if waiting and len(running) < workers:
            number, curve = waiting.pop()
            history = history.start(trial := name(number))
            running.append((trial, curve, 0))
            continue
        trial, curve, step = running.popleft()
        score = (0.0, curve[step]) if several else curve[step]
        if fork:
            other = (1.0, 1.0) if several else 1.0
            decide(rule, history.report(trial, step, other), trial, step, other)
        decide(rule, history, trial, step, score)
        history = history.report(trial, step, score)
        if step + 1 < len(curve):
            running.append((trial, curve, step + 1))
        else:
            history = history.finish(trial, "completed", score)
    return sum(map(len, curves))


def shapes():
    usual = workloads.learning_curves(1000, 8, seed=1)
    return {
        "20 trials": (usual[:20], {}),
        "1,000": (usual, {}),
        "100,000": (workloads.learning_curves(100_000, 8, seed=1), {}),
        "27 steps": (workloads.learning_curves(200, 27, seed=1), {}),
        "5,000": (workloads.learning_curves(200, 5000, seed=1), {}),
        "256 at once": (usual, {"workers": 256}),
        "string ids": (usual, {"name": "trial-{:08x}".format}),
        "tied": ([[0.5] * 8] * 1000, {}),
        "sorted": ([[1 / (n + 1)] * 8 for n in range(1000)], {}),
        "forks": (usual, {"fork": True}),
    }


def main(texts):
    every = shapes()
    workloads.print_header("Rule", *every)
    for text in texts:
        cells = []
        for curves, options in every.values():
            rule = parse_rule(text.replace("STEPS", str(len(curves[0]))))
            job = lambda: play(rule, curves, **options)  # noqa: B023, E731  It is called at once.
            rounds = 3 if len(curves) * len(curves[0]) < 10_000 else 1
            cells += workloads.microseconds_per_report([job], rounds)
        workloads.print_row(f"`{text}`", *(f"{cell:.1f}" for cell in cells))


if __name__ == "__main__":
    main(sys.argv[1:] or RULES)
