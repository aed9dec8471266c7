import math
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest

from n4m_pure import (
    AnyOf,
    Asha,
    EventError,
    FinishedTrialError,
    Float,
    Hyperband,
    Median,
    MissedRungsWarning,
    Never,
    Optimizer,
    RuleError,
    SettingError,
    StepOrderError,
    Threshold,
    UnknownTrialError,
    audit,
    decide,
)


def test_a_prune_ends_the_trial():
    study = Optimizer(pruner=Threshold(upper=1))
    trial = study.ask().id
    verdict = study.tell_intermediate(trial, 0, 2)
    history = study.history
    assert verdict.prune
    assert study.tell_intermediate(trial, 0, 2) == verdict
    study.tell_result(trial, "pruned", 2.0)
    for call in (lambda: study.tell(trial, 2), lambda: study.tell_intermediate(trial, 1, 0)):
        with pytest.raises(FinishedTrialError, match="ended as pruned"):
            call()
    assert study.history is history
    assert repr(study) == "<Optimizer of 1 trials under Threshold(upper=1)>"


def test_a_repeat_gets_the_first_answer_whatever_has_arrived_since():
    study = Optimizer(pruner=Median(1))
    slow, fast = study.ask().id, study.ask().id
    first = study.tell_intermediate(slow, 0, 9)
    study.tell_intermediate(fast, 0, 1)
    assert decide(Median(1), study.history, slow, 0, 9).prune
    assert study.tell_intermediate(slow, 0, 9) == first
    assert not first.judged


def test_refused_calls_change_nothing():
    study = Optimizer()
    study.tell_intermediate(study.ask().id, 5, 1)
    history = study.history
    for error, call in [
        (StepOrderError, lambda: study.tell_intermediate(0, 3, 1)),
        (UnknownTrialError, lambda: study.tell(1, 1)),
        (EventError, lambda: study.tell(0, None)),
        (EventError, lambda: study.tell_result(0, "done")),
        (SettingError, lambda: study.enqueue({"x": object()})),
    ]:
        with pytest.raises(error):
            call()
    assert study.history is history


@pytest.mark.parametrize(
    ("settings", "error"),
    [
        ({"pruner": Median}, RuleError),
        ({"direction": "up"}, SettingError),
        ({"seed": -1}, SettingError),
        ({"sampler": "tpe"}, SettingError),
        ({"space": Median()}, SettingError),
    ],
)
def test_bad_settings_leave_no_journal_behind(settings, error, tmp_path):
    with pytest.raises(error):
        Optimizer(**settings, journal=tmp_path / "study")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("direction", "winner"), [("minimize", 3), ("maximize", 4)])
def test_best_is_the_earliest_completed_trial_with_the_best_finite_score(direction, winner):
    study = Optimizer({"x": Float(0, 1)}, direction=direction)
    assert study.best() is None
    scores = [math.nan, math.inf, -math.inf, 1, 2, 1, 2]
    trials = [study.ask() for _ in scores]
    for trial, score in reversed(list(zip(trials, scores, strict=True))):
        study.tell(trial.id, score)
    study.tell_result(study.ask().id, "failed", 0, error="out of memory")
    best = study.best()
    assert best == (trials[winner], scores[winner])
    assert (best.id, best.params) == trials[winner]


def test_best_of_several_objectives_must_name_one():
    study = Optimizer(direction=("minimize", "maximize"))
    for score in ((1, 1), (2, 2)):
        study.tell(study.ask().id, score)
    assert [study.best(objective).score for objective in (0, 1)] == [(1, 1), (2, 2)]
    with pytest.raises(SettingError, match="several objectives"):
        study.best()


def test_threads_lose_nothing_and_each_verdict_fits_its_place_in_the_history(tmp_path):
    study = Optimizer(pruner=Median(3), journal=tmp_path / "study", fsync=False)

    def work(_):
        trial, verdicts = study.ask().id, []
        while len(verdicts) < 6 and not any(verdicts):
            verdicts.append(study.tell_intermediate(trial, len(verdicts), trial * 37 % 101))
        return trial, verdicts

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(8) as pool:
            answers = dict(pool.map(work, range(300)))
    finally:
        sys.setswitchinterval(interval)
    history = study.history
    assert sorted(answers) == list(history.trials) == list(range(300))
    for trial, verdicts in answers.items():
        reports = history.trials[trial].reports
        assert verdicts == [
            decide(Median(3), history.at(r.position), trial, r.step, r.score) for r in reports
        ]
    assert audit(tmp_path / "study").mismatches == 0


@pytest.mark.parametrize(
    ("rule", "steps", "remedy"),
    [
        (Hyperband(81), [10, 20, 30], "catch_up=True"),
        (AnyOf(Never(), Hyperband(9)), [100, 200], "raise max_resource"),
        (Asha(min_resource=50), [0, 1], "lower min_resource"),
        (Hyperband(81, catch_up=True), [10, 20, 30], None),
        (Hyperband(27), [1, 2, 3], None),
        (Hyperband(27), [], None),
    ],
)
def test_steps_that_miss_every_rung_are_warned_of_once(rule, steps, remedy):
    study = Optimizer(pruner=rule)
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always", MissedRungsWarning)
        for _ in range(2):
            trial = study.ask().id
            for step in steps:
                study.tell_intermediate(trial, step, 1)
            study.tell(trial, 1)
    assert [remedy in str(warning.message) for warning in warned] == ([True] if remedy else [])


@pytest.mark.parametrize("journaled", [False, True])
def test_a_study_forks_from_any_event_under_another_rule(journaled, tmp_path):
    study = Optimizer({"x": Float(0, 1)}, Median(1), seed=3)
    study.optimize(lambda params: iter([params["x"]] * 2), 5)
    whole = study.history
    assert "pruned" in {trial.status for trial in whole.trials.values()}
    for size in range(len(whole.events) + 1):
        path = tmp_path / f"fork{size}" if journaled else None
        fork = study.fork(size, Threshold(upper=-1), path)
        if journaled:
            fork.close()
            fork = Optimizer(journal=path)
        assert fork.history == whole.at(size)
        trial = fork.ask()
        assert trial.id == 5 or trial.params == study.params(trial.id)
        assert fork.tell_intermediate(trial.id, 0, 0).rule == Threshold(upper=-1)
        if size >= 2:
            assert not fork.tell_intermediate(0, 0, study.params(0)["x"]).prune
        if journaled:
            assert (audit(path).verdicts, audit(path).mismatches) == (1, 0)
    assert study.history is whole
