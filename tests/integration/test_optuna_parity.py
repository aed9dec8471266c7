"""Our rules beside Optuna's own pruners, on the same reports."""

import random
from collections import Counter

import optuna
import pytest
from optuna.trial import TrialState

from n4m_pure import History, Hyperband, Percentile, decide_and_report

optuna.logging.set_verbosity(optuna.logging.ERROR)

STATES = {"completed": TrialState.COMPLETE, "pruned": TrialState.PRUNED, "failed": TrialState.FAIL}


@pytest.mark.parametrize("direction", ["minimize", "maximize"])
@pytest.mark.parametrize("percent", [50, 25, 33.3, 90])
def test_percentile_gives_optunas_verdicts(percent, direction):
    seen = Counter()
    for seed in range(8):
        rng = random.Random(seed)
        guards = rng.choice([0, 5]), rng.choice([0, 2]), rng.choice([1, 1, 3])
        least, digits = rng.choice([1, 4]), rng.choice([1, 1, 9])
        pruner = optuna.pruners.PercentilePruner(percent, *guards, n_min_trials=least)
        if percent == 50:
            pruner = optuna.pruners.MedianPruner(*guards, n_min_trials=least)
        names = "startup_trials", "warmup_steps", "interval_steps"
        settings = dict(zip(names, guards, strict=True), min_trials=least)
        rule = Percentile(percent, compare="best", peers_as_of="now", **settings)
        study = optuna.create_study(direction=direction, pruner=pruner)
        history, running = History(direction), []
        for _ in range(400):
            if len(running) < 3:
                running.append((study.ask(), -1, rng.random()))
                history = history.start(running[-1][0].number)
            trial, step, level = running.pop(rng.randrange(len(running)))
            step, score = step + rng.choice([1, 1, 1, 2]), round(level + rng.random() / 2, digits)
            trial.report(score, step)
            verdict, history = decide_and_report(rule, history, trial.number, step, score)
            assert verdict.prune == trial.should_prune(), verdict
            seen[verdict.prune] += 1
            seen["tie"] += verdict.evidence.get("best_score", "") == verdict.evidence.get(
                "threshold"
            )
            if step < 6:
                running.append((trial, step, level))
            else:
                status = rng.choice(["completed", "completed", "pruned", "failed"])
                study.tell(trial, score if status == "completed" else None, STATES[status])
                history = history.finish(trial.number, status)
    assert min(seen[True], seen[False], seen["tie"]) > 5, seen


def both_hyperbands(scores, max_resource, steps=1):
    """Whether each pruner prunes each trial at the last of `steps`. Optuna's steps count from 1."""
    pruner = optuna.pruners.HyperbandPruner(1, max_resource, 3)
    study, history, answers = (
        optuna.create_study(study_name="fixture", pruner=pruner),
        History(),
        [],
    )
    for score in scores:
        trial = study.ask()
        history = history.start(trial.number)
        for step in range(steps):
            trial.report(score, step + 1)
            verdict, history = decide_and_report(
                Hyperband(max_resource), history, trial.number, step, score
            )
            answer = verdict.prune, trial.should_prune()
        answers.append(answer)
    return answers


def test_the_hyperbands_agree_within_one_bracket_from_the_third_trial_on():
    rng = random.Random(0)
    answers = both_hyperbands([rng.randrange(12) for _ in range(200)], max_resource=2)
    assert set(answers[2:]) == {(True, True), (False, False)}


def test_optuna_alone_prunes_a_second_trial():
    assert both_hyperbands([1, 2], max_resource=2)[1] == (False, True)


def test_optuna_alone_has_rungs_above_max_resource():
    assert both_hyperbands([1, 1, 1, 1], max_resource=2, steps=3)[3] == (False, False)
    study = optuna.create_study(pruner=optuna.pruners.HyperbandPruner(1, 2, 3))
    for late_score in (1, 1, 9):
        trial = study.ask()
        answers = [
            trial.report(score, step) or trial.should_prune()
            for step, score in ((1, 1), (3, late_score))
        ]
    assert answers == [False, True]
    assert Hyperband(2).schedule() == ((0,),)


def test_the_hyperbands_deal_brackets_differently():
    ours, theirs = zip(*both_hyperbands(range(60), max_resource=27), strict=True)
    assert [trial for trial, pruned in enumerate(ours) if pruned] == list(range(8, 60, 4))
    assert sum(theirs) > 2 * sum(ours)
