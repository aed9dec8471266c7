"""How far `check_rule` reaches, whom it blames, and what its arguments add."""

import math
import statistics

import attrs
import numpy as np
import pytest

from n4m_pure import (
    AnyOf,
    Curves,
    History,
    Median,
    OnObjective,
    Percentile,
    Racing,
    RuleError,
    SettingError,
    Threshold,
    Tracker,
    Verdict,
    Warmup,
    decide,
)
from n4m_pure.testing import (
    OPTIONAL_LAWS,
    WORSE_IS_NEVER_SAFER,
    Naive,
    NoAnswerError,
    PendingReport,
    Scan,
    check_report,
    check_rule,
)
from tests.properties.test_check_rule import Lambda, Leaky, pruning_when
from tests.script import history_of, last_report_of


def median(scan):
    if not scan.peers():
        return None
    scan.evidence.update(peers=len(scan.peers()))
    return scan.loss > statistics.median(scan.peers())


def inverted(scan):
    return scan.loss == math.inf or scan.loss < min(scan.peers(), default=-math.inf)


@pytest.mark.parametrize(
    "rule",
    [
        Warmup(Median(), 100),
        Warmup(Median(), 250_000),
        Median(min_peers=700),
        Naive(lambda scan: median(scan) if scan.step >= 5000 else None),
        Racing(),
        Percentile(30),
        AnyOf(Median(), Threshold(lower=0)),
        Naive(lambda scan: not -1 <= scan.score <= 1),
    ],
    ids=lambda rule: repr(rule).partition("<")[0],  # A function's repr holds its address.
)
def test_a_correct_rule_passes_and_prunes_whatever_its_guards(rule):
    check_rule(rule, examples=20)


def test_a_fault_behind_a_guard_is_found():
    with pytest.raises(AssertionError, match=r"never safer|pruned for leading"):
        check_rule(Warmup(Naive(inverted), 3000), examples=20)


def test_the_rule_or_the_caller_can_opt_out_of_a_default_law():
    names = ["a worse score is never safer", "no trial is pruned for leading"]

    class Contrary:
        decide, exempt_from = Naive(inverted).decide, names

    pending = last_report_of("A@0=1 X@0=0")
    with pytest.raises(AssertionError, match=r"exempt_from=\['a worse score is never safer'\]"):
        check_report(Naive(inverted), pending)
    check_report(Naive(inverted), pending, exempt_from=names)
    check_report(Warmup(Contrary(), 0), pending)
    with pytest.raises(AssertionError, match="never safer"):
        check_report(Contrary(), pending, laws=WORSE_IS_NEVER_SAFER)
    with pytest.raises(SettingError, match="may name the default laws"):
        check_rule(Median(), exempt_from="every verdict has a reason")


class Opaque:
    def __init__(self):
        self.values = np.arange(3)


def test_nan_arrays_and_objects_are_fine_as_evidence():
    def decide(history, trial, step, score):
        evidence = {"nan": float("nan"), "deep": [{"array": np.array([step, np.nan])}]}
        return Verdict(not math.isfinite(score), "so it is", evidence=evidence | {"it": Opaque()})

    check_rule(Lambda(decide), examples=5, must_prune=False)


def test_verdicts_compare_their_evidence_by_value():
    def verdict(figure):
        return Verdict(True, "so it is", evidence={"figure": figure})

    assert verdict(np.array([1, np.nan])) == verdict(np.array([1, np.nan]))
    assert verdict((float("nan"),)) == verdict((float("nan"),))
    for other in (np.array([1, 2]), np.array([1]), 1, math.nan, None):
        assert verdict(np.array([1, 1])) != verdict(other)
    assert verdict(0.1) != verdict(math.nextafter(0.1, 1))


class BestSoFar:
    def __init__(self):
        self.best = math.inf

    def decide(self, history, trial, step, score):
        loss = history.preview(trial, step, score).loss
        self.best = min(self.best, loss)
        return Verdict(loss > self.best or loss == math.inf, "it is set against the best")


def best_in_a_closure():
    rule = BestSoFar()
    return Lambda(lambda *call: rule.decide(*call))


@pytest.mark.parametrize("make", [BestSoFar, best_in_a_closure])
def test_hidden_state_is_blamed_on_purity(make):
    with pytest.raises(AssertionError, match=r"\A.*the same call gives the same verdict"):
        check_rule(make(), laws=OPTIONAL_LAWS)


def test_a_fold_is_watched_within_one_objective():
    rule = OnObjective(pruning_when(lambda history, *_: not history.view(Leaky()))(), 1)
    with pytest.raises(AssertionError, match=r"Leaky\.fold changed the state"):
        check_rule(rule, examples=5)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda scan, answer: not answer, "the reference says: Keep"),
        (lambda scan, answer: None, "the reference has judged=False"),
        (
            lambda scan, answer: scan.evidence.update(peers=7) or answer,
            "its 'peers' is 1, and .* 7",
        ),
        (lambda scan, answer: 1 / 0, "cannot be compared: its reference raises ZeroDivisionError"),
        (
            lambda scan, answer: None if scan.history.trials[scan.trial].finished else answer,
            "asked again about Reported",
        ),
    ],
)
def test_a_reference_is_compared_in_decision_judged_and_evidence(change, message):
    pending = last_report_of(
        "A@0=0 A:completed X@0=1 X@1=1" if "again" in message else "A@0=0 X@0=1"
    )
    check_report(Median(1), pending, reference=Naive(median))
    with pytest.raises(AssertionError, match=message):
        check_report(Median(1), pending, reference=Naive(lambda scan: change(scan, median(scan))))


def test_a_reference_may_round_otherwise_or_give_no_answer():
    def rounding(scan):
        low, *_, high = scan.peers() * 2
        return scan.loss > low + (high - low) / 2

    def silent(scan):
        raise NoAnswerError

    pending = last_report_of("A@0=.1 B@0=.7 X@0=.4")
    assert decide(Median(1), *pending).prune != decide(Naive(rounding), *pending).prune
    for definition in (rounding, silent):
        check_report(Median(1), pending, reference=Naive(definition))


def test_a_scan_leaves_out_the_trials_own_future():
    history = history_of("A=1,nan A:completed=3 X=4,5,6 B@1=2 B:completed X:completed", "maximize")
    scan = Scan(history, "X", 1, 5.0)
    assert (scan.own, scan.peers(), scan.finals) == ({0: -4, 1: -5}, [-2], {"A": -3})
    assert (scan.completed, scan.completed_at_start) == (["A", "B"], ["A"])
    with pytest.raises(RuleError, match="True, False or None"):
        decide(Naive(lambda scan: 0.5), history, "X", 1, 5.0)


@attrs.frozen
class Superstitious:
    def decide(self, history, trial, step, score):
        assert score != 13.013
        return decide(Median(1), history, trial, step, score)


def test_the_users_studies_and_tables_are_checked_and_shrunk():
    table = Curves.of([[1, 2, 3], [5, 13.013, 4]], direction="minimize")
    tracker = Tracker(Median())
    tracker.report("mine", 0, 13.013)
    check_rule(Superstitious(), examples=1, histories=[History()])
    for own in (table, [tracker], [tracker.history]):
        with pytest.raises(AssertionError, match=r"start\(\S+\)\n\)\ndecide\(.*13.013\)"):
            check_rule(Superstitious(), examples=1, histories=own)
    with pytest.raises(SettingError, match="histories takes"):
        check_rule(Median(), histories="study.csv")


def test_a_recorded_report_can_be_checked():
    pending = PendingReport(history_of("A=0,0 X=1,1 X:pruned"), "X", 0, 1.0)
    check_report(Median(1), pending, reference=Naive(median))
    once_ended = Naive(lambda scan: None if scan.history.trials["X"].finished else median(scan))
    with pytest.raises(AssertionError, match="the reference has judged=False"):
        check_report(Median(1), pending, reference=once_ended)
