"""The exact edges of the kernel's definitions, which generated studies seldom land on."""

import math

import attrs
import numpy as np
import pytest

from n4m_pure import (
    AnyOf,
    Asha,
    History,
    Hyperband,
    Median,
    Never,
    OnObjective,
    Pace,
    PairedRacing,
    SettingError,
    StepOrderError,
    Threshold,
    UnknownTrialError,
    Verdict,
    decide,
)
from n4m_pure.history import only_objective, statistics
from n4m_pure.rules import nesting
from n4m_pure.rules.pace.model import Model, squasher
from n4m_pure.rules.pace.sight import sight_in
from n4m_pure.rules.pace.signals import Signals
from n4m_pure.rules.transition import take_report
from n4m_pure.rules.verdict import same_evidence
from tests.script import history_of


@attrs.frozen
class Always:
    def decide(self, history, trial, step, score):
        return Verdict(True, "it is told to")


def test_step_0_is_a_step_however_it_is_typed():
    history = History(last_step=0).start("x").report("x", np.int64(0), 1.0)
    assert (history.last_step, list(history.trials["x"].scores)) == (0, [0])
    with pytest.raises(SettingError, match="no report 0 before"):
        history.earlier_report(history.preview("x", 1, 1.0), 0)


def test_a_report_that_another_history_previewed_is_checked_again():
    before = History().start("x")
    report, later = before.preview("x", 0, 1.0), before.start("y")
    assert later.record(report) == later.report("x", 0, 1.0)
    with pytest.raises(UnknownTrialError):
        History().start("y").record(report)


def test_a_plain_rule_is_asked_up_to_the_last_step_and_not_at_it():
    history = History(last_step=1).start("x")
    assert [decide(Always(), history, "x", step, 0).prune for step in (0, 1)] == [True, False]


def test_a_late_step_raises_only_where_the_host_is_strict():
    history = history_of("X@1=0")
    late = history.preview("X", 0, 9.0)
    assert not take_report(Median(), history, late, obey=True)[0].judged
    with pytest.raises(StepOrderError):
        take_report(Median(), history, late, obey=True, strict=True)


def test_one_objective_of_several_keeps_the_last_step_and_the_errors():
    both = History(("minimize",) * 2, last_step=3).start("x").report("x", 0, (1, 2))
    alone = History(last_step=3).start("x").report("x", 0, 2)
    assert both.events[-1].best_loss == math.inf
    both, alone = (one.finish("x", "failed", error="why") for one in (both, alone))
    assert only_objective(both, 1) == alone


def test_what_hosts_learn_of_a_rule():
    pooling, plain = Hyperband(9, catch_up=True), Hyperband(9)
    assert nesting.revisions_within(AnyOf(pooling, plain)) == {"AnyOf": 1, "Hyperband": 2}
    rules = pooling, plain, Asha(), Asha(every_step=True)
    assert [rule.rungs().pools for rule in rules] == [True, False, True, False]
    assert [nesting.races_folds(AnyOf(rule)) for rule in (PairedRacing(), plain)] == [True, False]
    rules = Always(), OnObjective(plain, 0), OnObjective(plain, 2)
    assert list(map(nesting.objectives_for, rules)) == [1, 2, 3]


def test_verdicts_that_hold_back_or_diverge_keep_their_parts_and_their_evidence():
    history = history_of("X")
    assert len(decide(AnyOf(Never(), Median()), history, "X", 0, 0).parts) == 2
    assert decide(Threshold(1, 2), history, "X", 0, math.nan).evidence == {"lower": 1, "upper": 2}


def test_a_mean_whose_sum_overflows():
    assert statistics.mean_score([1.5e308, 1.5e308]) == 1.5e308


@pytest.mark.parametrize(
    ("steps", "few"),
    [([[0, 1], [2, 3]], True), ([[0, 1], [0, 3]], False), ([[0, 1, 2], [0, 3, 4]], True)],
)
def test_few_steps_are_shared_below_half(steps, few):
    assert statistics.few_steps_are_shared(steps) is few


class Tensor:
    def __array__(self):
        return np.array([1.0, 2.0])


@pytest.mark.parametrize(
    ("one", "other", "exactly", "nearly"),
    [
        (float("nan"), float("nan"), True, True),
        (math.nan, 1.0, False, False),
        (1.0, math.nan, False, False),
        (1.0, "1", False, False),
        ("1", 1.0, False, False),
        (0.0, 1e-12, False, True),
        ([1e12], (1e12 + 1,), False, True),
        ([1, 2], [1, 3], False, False),
        ([1], 1, False, False),
        (np.array([1.0, 2.0]), Tensor(), True, True),
        (np.float32(1), 1, True, True),
        ({"a": 0.0}, {"a": 1e-12}, False, True),
        ({"a": 0}, {"b": 0}, False, False),
        ({"a": 0}, 0, False, False),
    ],
)
def test_which_evidence_is_the_same(one, other, exactly, nearly):
    assert (same_evidence(one, other), same_evidence(one, other, 1e-9)) == (exactly, nearly)
    verdicts = (Verdict(True, "why", evidence={"x": value}) for value in (one, other))
    assert (next(verdicts) == next(verdicts)) is exactly


def test_verdicts_differ_in_their_decision_alone():
    assert Verdict(True, "why") != Verdict(False, "why")


def test_the_models_inputs_stop_at_their_limits():
    limits = {"completed": 30, "progress": 2, "age": 300, "start_to_target": 1000}
    highest = np.arcsinh([limits.get(name, 100) for name in Signals._fields])
    squashed = squasher()(np.outer([1e9, -1e9, 1], np.ones(len(highest))))
    np.testing.assert_allclose(squashed, [highest, -highest, [math.asinh(1)] * len(highest)])


def pace_that_promises(promise):
    model = Model(dict.fromkeys(Signals._fields, (0.0,)), (0.0,), (0.0,), promise)
    return type("Constant", (Pace,), {"model": model})()


THREE = "B@0..2=90 B:completed C@0..2=90 C:completed "


@pytest.mark.parametrize(
    ("past", "step", "score", "pruned"),
    [
        # Its best equals the best final score, or beats it.
        ("A@0=9 A@1=3 A@2=1 A:completed X@0=1", 1, 5, True),
        ("A@0=9 A@1=3 A@2=1 A:completed X@0=0.5", 1, 5, False),
        # The leader has 10 still to gain. Its gain so far, and the gap, are at 1 or just below.
        ("A@0=20.5 A@1=20 A@2=10 A:completed X@0=20.5", 1, 20.5, False),
        ("A@0=21 A@1=20 A@2=10 A:completed X@0=20.5", 1, 20.5, True),
        ("A@0=20.5 A@1=20 A@2=10 A:completed X@0=21", 1, 21, True),
        # It would catch up. The leader was at its best after 85% of its reports, or 90%, or flat.
        ("A@0..15=2 A@16=1 A@17..19=2 A:completed X@0=9", 1, 5, False),
        ("A@0..16=2 A@17=1 A@18..19=2 A:completed X@0=9", 1, 5, True),
        ("A@0=2 A@1..19=1 A:completed X@0=9", 1, 5, True),
    ],
)
def test_the_edges_of_paces_reprieves(past, step, score, pruned):
    assert (
        decide(pace_that_promises(-1.0), history_of(THREE + past), "X", step, score).prune is pruned
    )


def test_a_promise_that_equals_the_bar_is_enough():
    history = history_of(THREE + "A@0..2=1 A:completed X@0=9")
    verdicts = (decide(pace_that_promises(one), history, "X", 1, 9) for one in (0.0, -0.01))
    assert [verdict.prune for verdict in verdicts] == [False, True]


def test_a_gap_that_equals_the_margin_is_kept():
    history = history_of("A@0=0 A@1=2 A:completed X")
    margin = decide(PairedRacing(), history, "X", 0, 9).evidence["margin"]
    scores = margin, math.nextafter(margin, math.inf)
    assert [decide(PairedRacing(), history, "X", 0, one).prune for one in scores] == [False, True]


def test_an_exact_tie_without_noise_is_not_behind():
    history = history_of("A@0..2=1 A:completed X")
    assert "no worse than" in decide(PairedRacing(), history, "X", 0, 1).reason


def test_a_trial_among_the_leaders_still_has_eight_others_beside_it():
    history = history_of(" ".join(f"T{n}@0..1={n}" for n in range(9)))
    assert decide(PairedRacing(), history, "T0", 1, 0).evidence["leaders"] == 8


@pytest.mark.parametrize("ninth", ["Z@0=7 Z@1=8", "Z@0=7 Z@1=9"])
def test_a_newcomer_takes_the_ninth_place_by_its_mean_or_by_its_earlier_start(ninth):
    history = history_of("Z " + " ".join(f"T{n}@0..1={n}" for n in range(9)) + f" {ninth}")
    assert decide(PairedRacing(), history, "T0", 1, 0).evidence["noise"] > 0


@pytest.mark.parametrize(("lead", "ahead"), [(1e-6, 0), (2e-6, 1)])
def test_means_within_a_millionth_of_the_noise_are_tied(lead, ahead):
    history = history_of("A@0=0 A@1=2 X@0=0")
    assert decide(PairedRacing(), history, "X", 1, 2 + 2 * lead).evidence["ahead"] == ahead


def test_a_late_starter_that_reports_more_often_than_the_leader():
    history = history_of("A@0=3 A@10=2 A@20=1 A:completed X@5..11=9")
    assert sight_in(history, history.preview("X", 12, 9)).age == 16
