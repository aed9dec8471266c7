import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from n4m_pure import (
    ConflictingReportError,
    EventError,
    FinishedTrialError,
    JournalError,
    Median,
    Optimizer,
    SettingError,
    StepOrderError,
    Threshold,
    Tracker,
    UnknownTrialError,
    audit,
    explain,
    read_journal,
)


def test_a_verdict_is_advice_until_the_host_ends_the_trial():
    tracker = Tracker(Threshold(upper=1))
    assert tracker.verdict("a") is None
    assert tracker.report("a", 0, 2).prune
    assert not tracker.report("a", 1, 0).prune
    assert tracker.verdict("a").reason.startswith("the score 0 at step 1")
    assert tracker.report("b", 0, 2, obey=True).prune
    assert [trial.status for trial in tracker.history.trials.values()] == ["running", "pruned"]
    for trial in "ab":
        tracker.finish(trial, "pruned")
    with pytest.raises(FinishedTrialError):
        tracker.report("a", 2, 0)
    assert repr(tracker) == "<Tracker of 2 trials under Threshold(upper=1)>"


def test_a_retry_keeps_the_first_scores_and_a_late_step_is_unjudged():
    tracker = Tracker(Median(1))
    first = [tracker.report("a", step, 9) for step in (0, 2)]
    tracker.report("b", 0, 1)
    assert [tracker.report("a", step, 5) for step in (0, 2)] == first
    assert "arrived after step 2" in tracker.report("a", 1, 5).reason
    assert tracker.history.trials["a"].scores == {0: 9, 2: 9, 1: 5}


def test_strict_refuses_what_decide_refuses():
    tracker = Tracker(Median())
    tracker.report("a", 2, 1)
    for error, report in [
        (UnknownTrialError, ("b", 0, 1)),
        (ConflictingReportError, ("a", 2, 5)),
        (StepOrderError, ("a", 1, 1)),
    ]:
        with pytest.raises(error):
            tracker.report(*report, strict=True)
    assert len(tracker.history.events) == 2


def test_a_refused_call_starts_no_trial(tmp_path):
    with Tracker(Median(), journal=tmp_path / "study") as tracker:
        for call in (
            lambda: tracker.report("a", 0, None),
            lambda: tracker.report("a", -1, 1),
            lambda: tracker.report(1.5, 0, 1),
            lambda: tracker.record("a", 0, "good"),
            lambda: tracker.finish("a", "done"),
        ):
            with pytest.raises(EventError):
                call()
    assert not tracker.history.events
    assert not read_journal(tmp_path / "study").history.events


def test_a_trial_may_fail_before_its_first_report():
    tracker = Tracker(Median())
    tracker.finish("a", "failed", error="out of memory")
    assert tracker.history.trials["a"].error == "out of memory"


def test_a_journal_resumes_with_its_settings_its_parameters_and_its_verdicts(tmp_path):
    path, rule = tmp_path / "study", Median(1)
    with Tracker(rule, "maximize", last_step=3, journal=path) as tracker:
        tracker.start("a", {"rate": 0.1})
        tracker.record("a", 0, np.float32(0.5))
        pruning = tracker.report(np.int64(7), 0, 0.25)
        tracker.finish(np.int64(7), "pruned")
        tracker.report("c", 0, 0)
        tracker.report("c", 3, 0)
    with Tracker(rule, journal=path) as resumed:
        assert resumed.history == tracker.history
        assert (resumed.history.direction, resumed.history.last_step) == ("maximize", 3)
        assert (resumed.verdict(7), resumed.verdict("a")) == (pruning, None)
        assert resumed.params("a") == {"rate": 0.1}
    assert (audit(path).verdicts, audit(path).mismatches) == (3, 0)
    assert "without a verdict" in str(explain(path, "a"))
    assert "paid for" in str(explain(path, "c"))
    for conflict in ({"direction": "minimize"}, {"last_step": 4}):
        with pytest.raises(SettingError, match="leave the setting out"):
            Tracker(rule, **conflict, journal=path)
    with pytest.raises(JournalError, match="an adapter or a Tracker"):
        Optimizer(journal=path)


def test_it_can_be_pickled_unless_it_has_a_journal(tmp_path):
    tracker = Tracker(Median(1))
    first = tracker.report("a", 0, 1)
    twin = pickle.loads(pickle.dumps(tracker))
    assert (twin.report("b", 0, 2).prune, twin.verdict("a")) == (True, first)
    assert list(tracker.history.trials) == ["a"]
    with pytest.raises(JournalError, match="cannot be copied"):
        pickle.dumps(Tracker(Median(), journal=tmp_path / "study"))


def test_threads_lose_no_report():
    tracker = Tracker(Median())
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: tracker.report(n % 50, n // 50, n), range(2000)))
    assert [len(trial.scores) for trial in tracker.history.trials.values()] == [40] * 50
