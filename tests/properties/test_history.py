import copy
import math
import pickle
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import n4m_pure
from n4m_pure import Finished, History, Median, Reported, Started, decide
from n4m_pure.testing import histories
from tests.script import extended, history_of

any_history = histories(late_steps=True) | histories(objectives=2, max_trials=5)


@given(any_history)
def test_a_history_is_a_value(history):
    rebuilt = History.from_events(history.events, direction=history.direction)
    for twin in (rebuilt, pickle.loads(pickle.dumps(history)), copy.deepcopy(history)):
        assert twin == history
        assert hash(twin) == hash(history)
        assert twin.trials == history.trials
    assert history != history.start("another")


@given(any_history, st.integers(0, 999))
def test_at_gives_the_history_of_the_first_events(history, size):
    size %= len(history.events) + 1
    past = history.at(size)
    rebuilt = History.from_events(history.events[:size], direction=history.direction)
    assert past == rebuilt
    assert list(past.trials.items()) == list(rebuilt.trials.items())
    assert past.start("next").events == rebuilt.start("next").events


@given(any_history)
def test_trials_hold_what_the_events_say(history):
    events = history.events
    assert [event.position for event in events] == list(range(len(events)))
    assert list(history.trials) == [event.trial for event in events if isinstance(event, Started)]
    for number, (name, trial) in enumerate(history.trials.items()):
        own = [event for event in events if event.trial == name]
        scores = {event.step: event.score for event in own if isinstance(event, Reported)}
        assert (trial.id, trial.number) == (name, number)
        assert trial.status == (own[-1].status if isinstance(own[-1], Finished) else "running")
        assert list(trial.scores.items()) == list(scores.items())
        steps = range(-1, max(scores, default=0) + 3)
        assert [trial.scores.get(step) for step in steps] == [scores.get(step) for step in steps]
        assert all(history.report(name, *report) is history for report in scores.items())


def test_histories_differ_by_direction_and_by_any_event():
    scripts = ["A@0=1", "A@0=2", "A@1=1", "B@0=1", "A@0=nan", "A@0=inf", "A:failed", "A:pruned"]
    every = [history_of(script, way) for script in scripts for way in ("minimize", "maximize")]
    assert all(every.count(history) == 1 for history in every)


def test_a_long_history_survives_pickling_and_comparison():
    history = History().start(0)
    for step in range(30_000):
        history = history.report(0, step, math.nan if step % 7 == 0 else 0.5)
    assert pickle.loads(pickle.dumps(history)) == history
    assert history.trials[0].scores[29_999] == 0.5


def test_events_can_be_read_in_another_direction():
    turned = History.from_events(history_of("A@0=2 A:completed=3").events, direction="maximize")
    assert [event.loss for event in turned.events[1:]] == [-2, -3]


def test_an_ending_keeps_its_score_and_error_and_may_be_repeated():
    history = history_of("A@0=1").finish("A", "failed", math.nan, error="out of memory")
    assert history.trials["A"].error == "out of memory"
    assert math.isnan(history.trials["A"].score)
    assert pickle.loads(pickle.dumps(history)).trials["A"].error == "out of memory"
    assert history.finish("A", "failed", float("nan"), error="out of memory") is history


def test_nothing_that_a_history_hands_out_can_be_changed():
    history = history_of("A@0=1")
    with pytest.raises(TypeError):
        history.trials["A"].scores[1] = 2
    with pytest.raises(TypeError):
        history.trials["B"] = None
    for owner, name in ((history, "direction"), (history.trials["A"], "status")):
        with pytest.raises(AttributeError):
            setattr(owner, name, None)


class Tensor:
    """As much of a 0-d tensor as some frameworks give."""

    def __float__(self):
        return 0.5


@pytest.mark.parametrize(
    "score",
    [np.float32(0.5), np.float64(0.5), np.array(0.5), Fraction(1, 2), Decimal(".5"), Tensor()],
)
def test_other_numbers_become_plain_ones(score):
    history = History().start(np.int64(7)).report(np.uint8(7), np.array(3), score)
    [_, report] = history.start(np.str_("b")).events[:2]
    assert [(type(part), part) for part in (report.trial, report.step, report.score)] == [
        (int, 7),
        (int, 3),
        (float, 0.5),
    ]
    assert report[4:] == (0.5, 0.5, 0, -1, 0.5)
    assert history.trials[7].scores[np.int32(3)] == 0.5
    assert "3" not in history.trials[7].scores


REFUSED = [
    *(
        ("report", ("A", 1, score), "EventError", "trial 'A', step 1: the score must be a number")
        for score in ("1", b"1", True, 1j, [1.0], (1.0, 2.0), np.ones(1), np.ma.masked, 10**400)
    ),
    *(
        ("report", ("A", step, 1.0), "EventError", "a step must be an integer of 0 or more")
        for step in (-1, 1.0, "1", None, True, np.ones(1, int))
    ),
    *(("start", (trial,), "EventError", "a trial id must be") for trial in (None, 1.5, True, [])),
    ("report", (None, 0, 1.0), "EventError", "a trial id must be"),
    ("start", ("A",), "DuplicateTrialError", "trial 'A' has already started"),
    ("start", ("B",), "DuplicateTrialError", "trial 'B' has already started"),
    ("report", ("Z", 0, 1.0), "UnknownTrialError", "^trial 'Z' is unknown"),
    ("finish", ("Z", "failed"), "UnknownTrialError", "trial 'Z' is unknown"),
    (
        "report",
        ("A", 0, 2.0),
        "ConflictingReportError",
        "reported 1.0 at step 0, and now reports 2.0",
    ),
    ("report", ("A", 0, math.nan), "ConflictingReportError", "now reports nan"),
    (
        "report",
        ("B", 5, 1.0),
        "FinishedTrialError",
        "'B' has ended as completed, and cannot report step 5",
    ),
    ("finish", ("B", "failed", 2), "FinishedTrialError", "ended as completed with the score 2.0"),
    ("finish", ("B", "completed", 3), "FinishedTrialError", "already ended"),
    ("finish", ("A", "running"), "EventError", "trial 'A': the status must be one of"),
    ("finish", ("A", ["failed"]), "EventError", "the status must be one of"),
    (
        "finish",
        ("A", "completed", "good"),
        "EventError",
        "the final score must be a number, not 'good'",
    ),
    *(("at", (size,), "SettingError", "from 0 to 4") for size in (-1, 5, 1.0)),
]


@pytest.mark.parametrize(("method", "arguments", "error", "message"), REFUSED)
def test_a_refused_event_names_its_cause_and_changes_nothing(method, arguments, error, message):
    history = history_of("A@0=1 B:completed=2")
    with pytest.raises(getattr(n4m_pure, error), match=message):
        getattr(history, method)(*arguments)
    if method == "report":
        with pytest.raises(getattr(n4m_pure, error), match=message):
            decide(Median(), history, *arguments)
    assert extended(history, "A@1=5") == history_of("A@0=1 B:completed=2 A@1=5")


@pytest.mark.parametrize("direction", ["min", None, (), ("minimize", "up"), [["minimize"]]])
def test_a_bad_direction_is_refused(direction):
    with pytest.raises(n4m_pure.SettingError, match="direction must be"):
        History(direction)


def test_several_objectives_take_one_score_each():
    history = History(["minimize", "maximize"]).start("A")
    report = history.report("A", 0, np.array([1, math.nan])).report("A", 1, [1, 2]).events[-1]
    assert (report.score, report.loss) == ((1.0, 2.0), (1.0, -2.0))
    for score in (1.0, (1.0,), (1.0, 2.0, 3.0), (1.0, None)):
        with pytest.raises(n4m_pure.EventError, match="2 numbers, one for each objective"):
            history.report("A", 0, score)


def test_reprs_say_what_was_given():
    history = history_of("A@0=1 A:completed=2")
    assert repr(history.events) == (
        "(Started(trial='A'), Reported(trial='A', step=0, score=1.0), "
        "Finished(trial='A', status='completed', score=2.0))"
    )
    assert repr(history.trials) == "{'A': <Trial 'A': completed, 1 reports>}"
    assert (list(history.trials["A"].scores), *history.trials["A"].scores.values()) == ([0], 1)


def test_an_empty_history_knows_no_trial():
    with pytest.raises(n4m_pure.EventError, match="a trial id must be"):
        History().report(None, 0, 1.0)


def test_only_events_and_text_are_taken_as_such():
    with pytest.raises(n4m_pure.EventError, match="is not an event"):
        History.from_events([("A", 0, 1.0)], direction="minimize")
    with pytest.raises(n4m_pure.EventError, match="the error must be a string"):
        history_of("A").finish("A", "failed", error=ValueError())
