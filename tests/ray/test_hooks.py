"""The scheduler's hooks, called as Tune's controller calls them. Ray is imported, never started."""

import math
import pickle
from types import SimpleNamespace

import pytest

from n4m_pure import (
    Asha,
    Hyperband,
    JournalError,
    Median,
    MissedRungsWarning,
    Optimizer,
    Percentile,
    SettingError,
    Threshold,
    audit,
    explain,
    read_journal,
)
from n4m_pure.adapters.ray import Scheduler
from tests.conftest import ROOT
from tests.integration.test_manual import blocks_of


def trial(name, **fields):
    return SimpleNamespace(trial_id=name, **fields)


def result(iteration, loss, **more):
    return {"training_iteration": iteration, "loss": loss, **more}


def report(scheduler, name, iteration, loss):
    return scheduler.on_trial_result(None, trial(name), result(iteration, loss))


def scheduler_of(rule, **settings):
    return Scheduler(rule, "loss", "min", **settings)


def test_iterations_count_from_one_and_a_stopped_trial_stays_pruned():
    scheduler = scheduler_of(Asha())
    decisions = [
        report(scheduler, name, 1, loss) for name, loss in zip("abx", (1, 2, 9), strict=True)
    ]
    scheduler.on_trial_complete(None, trial("x"), result(1, 9, done=True))
    assert decisions == [Scheduler.CONTINUE, Scheduler.CONTINUE, Scheduler.STOP]
    assert decisions[2] is Scheduler.STOP
    pruned = scheduler.history.trials["x"]
    assert (pruned.status, dict(pruned.scores)) == ("pruned", {0: 9})
    assert scheduler.verdict("x").evidence["rank"] == 3


def test_a_final_result_counts_once_and_completes_whatever_its_verdict():
    scheduler = scheduler_of(Threshold(upper=5))
    report(scheduler, "twice", 1, 3)
    scheduler.on_trial_complete(None, trial("twice"), result(1, 3, done=True))
    scheduler.on_trial_complete(None, trial("only at the end"), result(1, 9, done=True))
    scheduler.on_trial_complete(None, trial("cut off"), result(1, 1, done=False))
    assert [(t.status, t.score, len(t.scores)) for t in scheduler.history.trials.values()] == [
        ("completed", 3, 1),
        ("completed", 9, 1),
        ("cancelled", None, 1),
    ]


def test_a_retry_rewinds_and_the_first_scores_stand():
    scheduler = scheduler_of(Median())
    for iteration in (1, 2):
        report(scheduler, "a", iteration, 0.5)
    scheduler.on_trial_error(None, trial("a", should_recover=lambda: True))
    scheduler.on_trial_add(None, trial("a"))
    assert [report(scheduler, "a", n, 0.4) for n in (2, 3)] == [Scheduler.CONTINUE] * 2
    retried = scheduler.history.trials["a"]
    assert (retried.status, dict(retried.scores)) == ("running", {0: 0.5, 1: 0.5, 2: 0.4})


@pytest.mark.parametrize("says_it_will_recover", [True, False])
def test_an_error_without_a_retry_is_final_and_a_revival_is_a_new_attempt(says_it_will_recover):
    scheduler = scheduler_of(Median())
    report(scheduler, "a", 1, 0.5)
    scheduler.on_trial_error(None, trial("a", should_recover=lambda: says_it_will_recover))
    assert scheduler.history.trials["a"].status == "failed"
    for iteration in (1, 2):
        report(scheduler, "a", iteration, 0.4)
    assert dict(scheduler.history.trials["a#2"].scores) == {1: 0.4}


def test_odd_results_never_raise():
    scheduler = scheduler_of(Median(1), time_attr="epoch")
    odd = [{"epoch": 1}, {"epoch": 1, "loss": None}, {"epoch": 5.5, "loss": math.nan}]
    odd += [
        {"epoch": 5.9, "loss": 1},
        {"epoch": 2, "loss": 1},
        {"loss": 1},
        {"epoch": 7, "loss": "x"},
    ]
    with pytest.warns(UserWarning, match="passed over") as warned:
        decisions = {scheduler.on_trial_result(None, trial("a"), one) for one in odd}
    assert (decisions, len(warned)) == ({Scheduler.CONTINUE}, 1)
    assert list(scheduler.history.trials["a"].scores) == [5, 2]
    assert "arrived after step 5" in scheduler.verdict("a").reason


def test_trials_that_are_added_long_before_they_run_see_the_finishers():
    scheduler = scheduler_of(Percentile(startup_trials=1))
    for name in ("never runs", "a", "x"):
        scheduler.on_trial_add(None, trial(name))
    scheduler.on_trial_complete(None, trial("a"), result(1, 1, done=True))
    scheduler.on_trial_remove(None, trial("never runs"))
    assert report(scheduler, "x", 1, 9) is Scheduler.STOP
    assert list(scheduler.history.trials) == ["a", "x"]


def test_metric_and_mode_may_come_from_the_config():
    scheduler = Scheduler(Median(1))
    with pytest.raises(SettingError, match="give a metric and a mode"):
        scheduler.on_trial_add(None, trial("a"))
    assert scheduler.set_search_properties("loss", "max")
    assert scheduler.metric == "loss"
    assert [report(scheduler, name, 1, loss) for name, loss in (("a", 9), ("x", 1))][1] == "STOP"
    assert not scheduler.set_search_properties("accuracy", None)
    assert not scheduler.set_search_properties(None, "min")
    with pytest.raises(SettingError, match="mode must be 'min' or 'max'"):
        Scheduler(Median(), mode="minimize")


def test_the_copy_that_tune_pickled_at_the_start_goes_on_from_the_journal(tmp_path):
    path = tmp_path / "tune.jsonl"
    scheduler = scheduler_of(Hyperband(3), journal=path)
    pickled = pickle.dumps(scheduler)
    for number in range(4):
        report(scheduler, f"t{number}", 1, number)
    restored = pickle.loads(pickled)
    for number in reversed(range(5)):
        restored.on_trial_add(None, trial(f"t{number}", last_result=result(1, number)))
    assert report(restored, "t4", 1, 9) is Scheduler.STOP
    assert report(restored, "t4", 1, 9) is Scheduler.STOP
    assert (audit(path).verdicts, audit(path).mismatches) == (5, 0)
    assert "rung 0 of bracket 0" in str(explain(path, "t4"))
    assert scheduler.history == restored.history == read_journal(path).history
    scheduler.close()
    restored.close()
    with pytest.raises(JournalError, match="written by an adapter"):
        Optimizer(journal=path)
    with pytest.raises(SettingError, match="was written with the rule"):
        scheduler_of(Asha(), journal=path).on_trial_add(None, trial("a"))


def test_a_restore_without_a_journal_is_warned_of():
    with pytest.warns(UserWarning, match="journal="):
        scheduler_of(Asha()).on_trial_add(None, trial("a", last_result=result(3, 1)))


def test_save_and_restore_keep_the_history(tmp_path):
    scheduler, other = scheduler_of(Median(1)), scheduler_of(Median(1))
    report(scheduler, "a", 1, 1)
    scheduler.save(tmp_path / "state")
    other.restore(tmp_path / "state")
    assert report(other, "x", 1, 9) is Scheduler.STOP


def test_steps_that_miss_every_rung_are_warned_of():
    scheduler = scheduler_of(Hyperband(27))
    with pytest.warns(MissedRungsWarning, match="catch_up=True"):
        [report(scheduler, "a", iteration, 1) for iteration in (10, 20, 30)]


def test_the_sample_in_the_manual(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    [sample] = (text for _, text in blocks_of(ROOT / "docs" / "hosts.md") if "from ray" in text)
    exec(sample, names := {})
    assert isinstance(names["config"].scheduler, Scheduler)


def test_a_stop_at_the_step_where_trials_complete_waits_to_see_if_another_result_comes():
    scheduler = scheduler_of(Threshold(upper=5))
    for name, last in (("first", 1), ("ends", 9), ("goes on", 9)):
        assert [report(scheduler, name, 1, 1), report(scheduler, name, 2, last)] == ["CONTINUE"] * 2
        if name != "goes on":
            scheduler.on_trial_complete(None, trial(name), result(2, last, done=True))
    assert report(scheduler, "goes on", 3, 1) is Scheduler.STOP
    assert [one.status for one in scheduler.history.trials.values()] == ["completed"] * 2 + [
        "pruned"
    ]


def test_a_declared_last_step_saves_even_the_first_trial():
    scheduler = scheduler_of(Threshold(upper=5), last_step=1)
    assert [report(scheduler, "a", 2, 9), report(scheduler, "b", 1, 9)] == ["CONTINUE", "STOP"]


def test_a_trial_that_tune_stopped_without_a_word_is_cancelled():
    scheduler, trials = scheduler_of(Median()), [trial(name, status="RUNNING") for name in "ab"]
    for one in trials:
        scheduler.on_trial_result(None, one, result(1, 1))
    trials[0].status = "TERMINATED"
    assert [one.status for one in scheduler.history.trials.values()] == ["cancelled", "running"]


def test_the_trials_of_an_interrupted_experiment_stay_running():
    scheduler, callbacks = scheduler_of(Median()), []
    controller = SimpleNamespace(_callbacks=SimpleNamespace(_callbacks=callbacks))
    for one in (trials := [trial(name, status="RUNNING") for name in "ab"]):
        scheduler.on_trial_add(controller, one)
        scheduler.on_trial_result(controller, one, result(1, 1))
        one.status = "TERMINATED"
    [callback] = callbacks
    callback.on_experiment_end(trials=trials)
    assert {one.status for one in scheduler.history.trials.values()} == {"running"}
