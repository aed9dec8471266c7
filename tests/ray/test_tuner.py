"""Real `Tuner` runs. `make test-ray` starts them where there is no network but loopback."""

import json
import math
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from n4m_pure import audit, explain, read_curves, read_journal
from tests.ray.experiment import CRASHES_ONCE, LEVELS, STEPS

pytestmark = pytest.mark.skipif(
    not os.environ.get("N4M_RAY_IS_ISOLATED"), reason="Ray is started only by make test-ray"
)


def launch(folder, action):
    script = Path(__file__).with_name("experiment.py")
    return subprocess.Popen([sys.executable, script, folder, action])


def check_finished_experiment(folder):
    path = folder / "tune.jsonl"
    journal, found = read_journal(path), audit(path)
    trials = journal.history.trials
    by_level = {params["level"]: trials[name] for name, params in journal.params.items()}
    assert sorted(params["level"] for params in journal.params.values()) == sorted(LEVELS)
    assert {trial.status for trial in trials.values()} == {"completed", "pruned"}
    assert (by_level[0].status, by_level[0].score) == ("completed", 1 / STEPS)
    assert (folder / "crashed").exists()
    assert list(by_level[CRASHES_ONCE].scores) == list(range(STEPS))
    assert (found.mismatches, found.verdicts) == (0, sum(len(t.scores) for t in trials.values()))
    for trial in trials.values():
        last = explain(path, trial.id).chapters[-1].verdict
        assert last.prune == (trial.status == "pruned")
        assert last.evidence["bracket"] == trial.number % 2
    return trials


def test_a_run_on_two_workers(tmp_path):
    assert launch(tmp_path, "start").wait(600) == 0
    trials = check_finished_experiment(tmp_path)
    from_tune = read_curves(tmp_path / "run", direction="minimize").curves
    assert {curve.trial: (curve.scores, curve.cut_short) for curve in from_tune} == {
        name: (tuple(trial.scores.values()), trial.status == "pruned")
        for name, trial in trials.items()
    }
    logs = list(tmp_path.glob("run/*/result.json"))
    assert len(logs) == len(LEVELS)
    for log in logs:
        last = json.loads(log.read_text().splitlines()[-1])
        if trials[last["trial_id"]].status == "pruned":
            assert last["training_iteration"] == len(trials[last["trial_id"]].scores) < STEPS


def test_how_each_trial_ended_is_read_from_the_folder(tmp_path):
    script = Path(__file__).with_name("endings.py")
    subprocess.run([sys.executable, script, tmp_path], check=True, timeout=600)
    curves = read_curves(tmp_path / "run", direction="maximize").curves
    assert str([(curve.scores, curve.cut_short) for curve in curves]) == str(
        [
            ((0.1, 0.2, 0.3, 0.4), False),
            ((0.1, 0.2), False),
            ((0.1, 0.95), False),
            ((0.1, -1.0), True),
            ((0.1, math.nan), True),
            ((0.1, 0.15), True),
        ]
    )
    journal = read_journal(tmp_path / "tune.jsonl")
    statuses = {one["params"]["ending"]: one["status"] for one in journal.records()}
    assert (statuses["runs to its end"], statuses["is killed"]) == ("completed", "cancelled")


def test_steps_that_are_not_shared_and_functions_that_run_all_their_iterations(tmp_path):
    script = Path(__file__).with_name("small_runs.py")
    subprocess.run([sys.executable, script, tmp_path], check=True, timeout=600)
    records = read_journal(tmp_path / "by_seconds").records()
    assert sum(one["status"] == "pruned" for one in records) >= len(records) / 3
    records = read_journal(tmp_path / "worse_at_the_end").records()
    assert [(one["status"], one["score"]) for one in records] == [
        ("completed", n) for n in range(3)
    ]


def test_a_restore_after_an_interruption(tmp_path):
    path, process = tmp_path / "tune.jsonl", launch(tmp_path, "start")
    try:
        while not path.exists() or path.read_text().count('"event":"start"') < 5:
            assert process.poll() is None
            time.sleep(0.1)
    finally:
        process.send_signal(signal.SIGINT)
        process.wait(300)
    before = read_journal(path).history
    assert len(before.trials) < len(LEVELS)

    assert launch(tmp_path, "restore").wait(600) == 0
    check_finished_experiment(tmp_path)
    assert read_journal(path).history.at(len(before.events)) == before
