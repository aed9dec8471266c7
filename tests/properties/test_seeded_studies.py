"""A quick pass of each rule against the naive scan, with its evidence, on a few fixed studies."""

import math
import random
from contextlib import suppress

import pytest

from n4m_pure import History, StepOrderError, decide, parse_rule
from n4m_pure.testing import reports_of
from tests.properties.oracles import oracle_of
from tests.properties.oracles.errors import TooCloseError
from tests.properties.test_against_oracle import compare, with_forks
from tests.script import history_of


def messy_study(seed, direction, trials=9):
    """Three trials at a time, with gaps, late steps, ties and a few diverged scores."""
    rng, history, running = random.Random(seed), History(direction), {}
    while running or len(history.trials) < trials:
        if len(running) < 3 and len(history.trials) < trials:
            steps = [step for step in range(5) if rng.random() < 0.93]
            if rng.random() < 0.15:
                rng.shuffle(steps)
            running[len(history.trials)] = steps, rng.randrange(4)
            history = history.start(len(history.trials))
            continue
        trial = rng.choice(list(running))
        steps, level = running[trial]
        if steps:
            score = math.nan if rng.random() < 0.04 else level + rng.randrange(7) / 4
            history = history.report(trial, steps.pop(0), score)
        else:
            status = rng.choice(["completed"] * 4 + ["pruned"])
            history = history.finish(trial, status, rng.choice([None, level]))
            del running[trial]
    return history


STUDIES = [messy_study(1, "minimize"), messy_study(2, "maximize")]


RULES = [
    "Median(2, 1)",
    "Percentile(30, startup_trials=2, dispersion='std', kappa=0.5, peers_as_of='now')",
    "Percentile(startup_trials=0, dispersion='mad', compare='best', interval_steps=2)",
    "Percentile(70, startup_trials=1, min_trials=2, dispersion='iqr', kappa=0.25)",
    "Asha(2)",
    "Hyperband(4, 2)",
    "Hyperband(5, 2, 2, catch_up=True)",
    "Racing(0.99)",
    "Pace()",
    "PairedRacing(0.5)",
    "Plateau(2, 0.25)",
    "Threshold(1, 3)",
    "Patience(AnyOf(Asha(2), Warmup(Threshold(upper=3), 3)), 2)",
]


@pytest.mark.parametrize("text", RULES)
def test_rule_agrees_with_the_scan(text):
    rule = parse_rule(text)
    forks = [
        *with_forks(STUDIES[0], 0.0),
        *with_forks(STUDIES[1], 0.0),
        *with_forks(STUDIES[0], -9.0),
    ]
    answers = {compare(rule, *report) for _, *report in forks}
    assert answers >= {True, False}
    assert None in answers or text.startswith("Threshold")


@pytest.mark.parametrize("text", RULES)
def test_the_scan_gives_every_figure_of_a_judged_verdict(text):
    """Only the figures that both give are compared, so one that the scan lacks would go unseen."""
    rule, compared = parse_rule(text), 0
    for study in STUDIES:
        for pending in reports_of(study):
            with suppress(StepOrderError, TooCloseError):
                if (verdict := decide(rule, *pending)).judged:
                    expected = decide(oracle_of(rule), *pending)
                    assert verdict.evidence.keys() <= expected.evidence.keys()
                    compared += len(verdict.evidence)
    assert compared


@pytest.mark.parametrize("text", ["Median(1)", "Pace()", "Percentile(startup_trials=1)"])
def test_an_objective_is_judged_as_a_study_of_its_own(text):
    rule, alone = parse_rule(text), STUDIES[1]
    paired = (
        event._replace(score=(0.0, event.score))
        if getattr(event, "score", None) is not None
        else event
        for event in alone.events
    )
    both = History.from_events(paired, direction=("minimize", "maximize"))
    for _, history, trial, step, score in with_forks(alone, 0.0):
        if history == alone.at(len(history.events)):
            try:
                expected = decide(rule, history, trial, step, score)
            except StepOrderError:
                continue
            wrapped = parse_rule(f"OnObjective({text}, 1)")
            verdict = decide(wrapped, both.at(len(history.events)), trial, step, (0.0, score))
            assert verdict.parts == (expected,)


def test_equal_scores_never_differ_by_rounding_in_a_paired_race():
    for score in (n / 97 for n in range(1, 97)):
        history = history_of(f"A@0..6={score} A:completed B@0..6={score} B:completed X")
        assert decide(parse_rule("PairedRacing()"), history, "X", 0, score).evidence["margin"] == 0
