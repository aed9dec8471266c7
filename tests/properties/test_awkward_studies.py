"""`Pace` and `PairedRacing` against their scans, where many trials tie, diverge or start late."""

import math
import random
from collections import Counter

import pytest

from n4m_pure import History, Pace, PairedRacing, Reported, decide
from n4m_pure.rules.pace.sight import sight_in
from n4m_pure.rules.pace.signals import signals_of
from tests.properties.oracles import Scan
from tests.properties.oracles.pace import Study, signals
from tests.properties.test_against_oracle import compare


def awkward_curve(rng, *, ragged):
    first, length = rng.choice([0, 0, 0, 1, 3, 6]), rng.choice([1, 2, 3, 4, 6, 9])
    steps, level = range(first, first + length) if ragged else range(3), rng.randrange(3)
    return [
        (step, math.nan if rng.random() < 0.06 else level + max(3 - step, 0) + rng.randrange(2))
        for step in steps
    ]


def awkward_study(seed, *, trials, ragged):
    rng, history, running = random.Random(seed), History(), {}
    workers = rng.choice([1, 4, trials])
    while running or len(history.trials) < trials:
        if len(running) < workers and (trial := len(history.trials)) < trials:
            history, running[trial] = history.start(trial), awkward_curve(rng, ragged=ragged)
        elif curve := running[trial := rng.choice(list(running))]:
            history = history.report(trial, *curve.pop(0))
        else:
            scores = list(history.trials[trial].scores.values())
            final = rng.choice([None, scores[-1], scores[-1], min(scores), min(scores), 2.5])
            history = history.finish(trial, rng.choice(["completed"] * 5 + ["pruned"]), final)
            del running[trial]
    return history


def new_and_old_reports(history):
    for event in history.events:
        if isinstance(event, Reported):
            for moment in (history.at(event.position), history):
                yield moment, event.trial, event.step, event.score


def test_pace():
    answers = Counter()
    for seed in range(240):
        history = awkward_study(seed, trials=3 + seed % 10, ragged=seed % 4)
        for report in new_and_old_reports(history):
            answers[compare(Pace(), *report)] += 1
            if "promise" in decide(Pace(), *report).evidence:
                expected = signals(Study(Scan(*report)))
                found = signals_of(sight_in(report[0], report[0].preview(*report[1:])))._asdict()
                found["progress"] = min(found["progress"], 2)  # The scan applies this limit itself.
                assert [*map(float, found.values())] == pytest.approx(
                    [+expected.get(name, 0) for name in found]
                )
    assert min(answers[fate] for fate in (True, False, None)) > 100


def test_paired_racing():
    answers = Counter(
        compare(PairedRacing(0.5), *report)
        for seed in range(48)
        for report in new_and_old_reports(
            awkward_study(seed, trials=10 + seed % 16, ragged=seed % 4 == 0)
        )
    )
    assert min(answers[fate] for fate in (True, False, None)) > 100
