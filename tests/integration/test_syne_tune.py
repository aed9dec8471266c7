"""The recipe for Syne Tune. `make test-syne-tune` installs what it needs."""

import runpy
from datetime import datetime

import pytest

from n4m_pure import Median, Threshold
from n4m_pure.testing import check_host
from tests.conftest import ROOT

pytest.importorskip("syne_tune")

from syne_tune import StoppingCriterion, Tuner
from syne_tune.backend import LocalBackend
from syne_tune.backend.trial_status import Trial
from syne_tune.config_space import uniform

PruningScheduler = runpy.run_path(ROOT / "examples" / "syne_tune_scheduler.py")["PruningScheduler"]

SCRIPT = """
import sys
from syne_tune import Reporter

level, report = float(sys.argv[sys.argv.index("--level") + 1]), Reporter()
for epoch in range(3):
    report(loss=level - epoch / 8)
"""


def added(scheduler, number):
    trial = Trial(number, scheduler.suggest().config, datetime.min)
    scheduler.on_trial_add(trial)
    return trial


def play(rule, table):
    """Calls the hooks as a `Tuner` does."""
    settings = {"do_minimize": table.direction == "minimize", "last_step": table.steps[-1]}
    scheduler, stops = PruningScheduler(rule, {"x": uniform(0, 1)}, "loss", **settings), {}
    for curve in table.curves:
        trial = added(scheduler, curve.trial)
        for step, score in zip(curve.steps, curve.scores, strict=True):
            result = {"st_worker_iter": step, "loss": score}
            if scheduler.on_trial_result(trial, result) == "STOP":
                scheduler.on_trial_remove(trial)
                stops[curve.trial] = step
                break
        else:
            scheduler.on_trial_complete(trial, result)
    return stops


def test_the_recipe_gives_the_kernels_fates():
    check_host(play)


def test_an_error_fails_a_running_trial_and_leaves_a_pruned_one():
    scheduler = PruningScheduler(Threshold(upper=1), {"x": uniform(0, 1)}, "loss")
    for number, score in enumerate([0.0, 2.0]):
        trial = added(scheduler, number)
        scheduler.on_trial_result(trial, {"st_worker_iter": 0, "loss": score})
        scheduler.on_trial_error(trial)
    assert [one.status for one in scheduler.tracker.history.trials.values()] == ["failed", "pruned"]


def test_a_tuner_runs_it_on_the_local_backend(tmp_path, monkeypatch):
    monkeypatch.setenv("SYNETUNE_FOLDER", str(tmp_path))
    (script := tmp_path / "train.py").write_text(SCRIPT)
    scheduler = PruningScheduler(
        Median(min_peers=1),
        {"level": uniform(0, 10)},
        "loss",
        last_step=2,
        random_seed=0,
        searcher_kwargs={"points_to_evaluate": [{"level": level} for level in (5.0, 9.0, 1.0)]},
    )
    backend = LocalBackend(str(script), rotate_gpus=False)
    enough = StoppingCriterion(max_num_trials_finished=2, max_wallclock_time=120)
    Tuner(backend, scheduler, enough, n_workers=1, sleep_time=0.1, save_tuner=False).run()
    trials = list(scheduler.tracker.history.trials.values())[:3]
    assert [(trial.status, list(trial.scores), trial.score) for trial in trials] == [
        ("completed", [0, 1, 2], 4.75),
        ("pruned", [0], None),
        ("completed", [0, 1, 2], 0.75),
    ]
