import io
import math
import sys
import threading
import time

import pytest

from n4m_pure import EventError, Float, GridSampler, Never, Optimizer, SettingError, Threshold

SPACE = {"x": Float(0, 1)}


def endings(study):
    return [(trial.status, trial.score) for trial in study.history.trials.values()]


def test_a_generator_yields_its_steps_and_may_return_the_final_score():
    def objective(params):
        yield from (3, 2)
        return 7 if params.id else None

    study = Optimizer(pruner=Never())
    study.optimize(objective, 2)
    study.optimize(lambda params: math.pi, 1)
    assert endings(study) == [("completed", 2), ("completed", 7), ("completed", math.pi)]
    assert dict(study.history.trials[0].scores) == {0: 3, 1: 2}


def test_a_pruned_generator_is_closed():
    reached, held = [], []

    def steps():
        try:
            yield 9
            reached.append("a step too far")
        finally:
            reached.append("finally")

    study = Optimizer(pruner=Threshold(upper=1))
    study.optimize(lambda params: held.append(steps()) or held[-1], 1)
    assert (reached, endings(study)) == (["finally"], [("pruned", None)])


@pytest.mark.parametrize("workers", [1, 3])
def test_an_exception_fails_its_trial_and_is_raised_unless_caught(workers):
    def objective(params):
        yield 1
        raise MemoryError("out of memory")

    study = Optimizer()
    with pytest.raises(MemoryError):
        study.optimize(objective, 50, workers)
    trials = study.history.trials.values()
    assert len(trials) <= workers
    assert "MemoryError: out of memory" in {trial.error for trial in trials}
    assert all(trial.finished for trial in trials)
    study = Optimizer()
    study.optimize(objective, 5, workers, catch=MemoryError)
    assert endings(study) == [("failed", None)] * 5


@pytest.mark.parametrize("result", [None, "good", iter([]), iter([{"loss": 1}])])
def test_an_objective_without_a_score_fails_its_trial(result):
    study = Optimizer()
    with pytest.raises(EventError, match="trial 0"):
        study.optimize(lambda params: result, 1)
    assert endings(study) == [("failed", None)]


def test_workers_run_at_once():
    everyone = threading.Barrier(3, timeout=30)
    study = Optimizer()
    study.optimize(lambda params: everyone.wait(), 6, workers=3)
    assert sorted(score for _, score in endings(study)) == [0, 0, 1, 1, 2, 2]


def test_no_trial_starts_after_the_timeout():
    study = Optimizer()
    study.optimize(lambda params: time.sleep(0.6) or 1, 100, timeout=0.5)
    assert endings(study) == [("completed", 1)]


def test_an_interrupted_trial_is_run_again_and_a_grid_still_covers_every_point(tmp_path):
    def objective(params):
        yield params["x"]
        if params.id == 1:
            raise KeyboardInterrupt

    with Optimizer(SPACE, Never(), GridSampler(3), journal=tmp_path / "study") as study:
        with pytest.raises(KeyboardInterrupt):
            study.optimize(objective, 10)
        study.ask()  # Left running, as by a crash.
    with Optimizer(journal=tmp_path / "study") as study:
        assert [status for status, _ in endings(study)] == ["completed", "cancelled", "running"]
        study.optimize(objective, 10)
    assert study.params(1) == study.params(2) == study.params(3)
    assert sorted(score for status, score in endings(study) if status == "completed") == [0, 0.5, 1]


def test_a_terminal_shows_progress(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    for stream, shown in ((Terminal(), True), (io.StringIO(), False)):
        monkeypatch.setattr(sys, "stderr", stream)
        Optimizer().optimize(lambda params: 0.25, 3)
        assert ("3/3" in stream.getvalue() and "best=0.25" in stream.getvalue()) is shown


@pytest.mark.parametrize(
    "settings",
    [
        {"objective": 3},
        {"n_trials": -1},
        {"workers": 0},
        {"timeout": -1},
        {"catch": KeyboardInterrupt},
    ],
)
def test_bad_settings_start_nothing(settings):
    study = Optimizer()
    with pytest.raises(SettingError, match=next(iter(settings))):
        study.optimize(**{"objective": lambda params: 1, "n_trials": 1, **settings})
    assert not study.history.events
