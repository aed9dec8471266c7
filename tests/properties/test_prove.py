import itertools
import math
from collections import Counter

import attrs
import pytest

from n4m_pure import (
    Error,
    History,
    Median,
    OnObjective,
    Percentile,
    SettingError,
    Started,
    Verdict,
    decide,
)
from n4m_pure.testing import PEER_ORDER, Naive, prove
from n4m_pure.testing.proof import scope_of
from n4m_pure.testing.scope import counts_by_move
from tests.script import last_report_of

ENDINGS = ("completed", "pruned", "failed", "cancelled")


def every_history(history, trials, steps, scores, events):
    """Tries every call under every id, and lets the history refuse the illegal ones."""
    yield history
    for trial in range(trials if len(history.events) < events else 0):
        own = history.trials.get(trial)
        made = list(own.scores.values()) if own else []
        calls = [("start", trial)]
        calls += [("report", trial, len(made), score) for score in scores if len(made) < steps]
        for status in ENDINGS:
            calls.append(("finish", trial, status, *(made[-1:] if status == "completed" else [])))
        for method, *arguments in calls:
            try:
                longer = getattr(history, method)(*arguments)
            except Error:
                continue
            if longer is not history:
                yield from every_history(longer, trials, steps, scores, events)


def without_ids(history):
    return history.direction, tuple(
        (event.number, *(getattr(event, name, None) for name in ("step", "status", "score")))
        for event in history.events
    )


def moves_in(history):
    pairs = itertools.pairwise(history.events)
    joined = sum(isinstance(one, Started) and one.trial == other.trial for one, other in pairs)
    return len(history.events) - joined


def runs_in_turn(history, steps):
    numbers = [event.number for event in history.events]
    *earlier, _ = history.trials.values()
    whole = all(one.status == "completed" and len(one.reports) == steps for one in earlier)
    return whole and numbers == sorted(numbers)


def brute_force(trials, steps, scores, events=math.inf):
    return {
        without_ids(history): history
        for direction in ("minimize", "maximize")
        for history in every_history(History(direction), trials, steps, scores, events)
        if history.events and hasattr(history.events[-1], "step")
    }


def walked(scope):
    return Counter(
        without_ids(history.report(*report))
        for move in range(1, 20)
        for site in scope.sites(move)
        for history, *report in site.reports
    )


@pytest.mark.parametrize("size", [(2, 1, (0.0, 1.0, 2.0)), (2, 2, (0.0, 1.0)), (1, 3, (0.0, 1.0))])
def test_the_walk_meets_each_history_of_brute_force_once(size):
    expected, whole = brute_force(*size), scope_of(*size, moves=99)
    assert whole.is_whole
    assert walked(whole) == Counter(expected.keys())
    counts = counts_by_move(*size[:2], len(size[2]))
    assert sum(count.in_any_order for count in counts) == len(expected)
    within = [
        key for key, one in expected.items() if moves_in(one) <= 3 or runs_in_turn(one, size[1])
    ]
    assert walked(scope_of(*size, moves=3)) == Counter(within)


def test_three_trials_interleave_as_in_brute_force():
    met = walked(scope_of(3, 1, (0.0,), moves=5))
    short = Counter({key: times for key, times in met.items() if len(key[1]) <= 5})
    assert short == Counter(brute_force(3, 1, (0.0,), events=5).keys())


def test_the_rule_is_asked_about_every_report_that_is_counted():
    asked = set()

    class Listening:
        def decide(self, history, trial, step, score):
            asked.add(without_ids(history.report(trial, step, score)))
            return Verdict(False, "it listens")

    proof, expected = (
        prove(Listening(), trials=2, steps=1, scores=[0, 1]),
        brute_force(2, 1, (0, 1)),
    )
    assert asked >= expected.keys()
    assert (proof.reports, proof.judged, proof.pruned_finite) == (len(expected), len(expected), 0)
    assert "every history." in str(proof)


def test_the_default_scope_is_the_one_that_the_manual_states():
    scope, counts = scope_of(3, 2, (0, 1, 2, math.nan)), list(counts_by_move(3, 2, 4))
    assert (scope.moves, scope.compared_moves, scope.is_whole) == (4, 5, False)
    in_turn = sum(count.in_turn for count in counts[5:])
    assert sum(count.in_any_order for count in counts[:5]) + in_turn == 255_536
    assert sum(count.in_any_order for count in counts) == 323_278_128


@attrs.frozen
class WrongOnce:
    """`Median(1)`, but for one report of one history."""

    needle: tuple

    def decide(self, history, trial, step, score):
        verdict = decide(Median(1), history, trial, step, score)
        position = history.preview(trial, step, score).position
        if without_ids(history.at(position).report(trial, step, score)) == self.needle:
            raise ZeroDivisionError
        return verdict


@pytest.mark.parametrize(
    "script",
    ["A B@0=1 A:cancelled B@1=0", "A=1,0 A:completed=0 B=0,1 B:completed=1 X@0=1 X@1=0"],
    ids=["interleaved", "in turn"],
)
def test_a_fault_in_a_single_history_is_found(script):
    history, *report = last_report_of(script, "maximize")
    rule = WrongOnce(without_ids(history.report(*report)))
    with pytest.raises(AssertionError, match="raises ZeroDivisionError"):
        prove(rule, trials=len(history.trials), scores=(0, 1), moves=4 if "A B" in script else 1)


def test_the_counter_example_is_the_smallest():
    def pruning_ties(scan):
        return scan.loss >= scan.peers()[0] if len(scan.peers()) == 1 else None

    with pytest.raises(AssertionError, match="agrees with its reference") as caught:
        prove(Median(1), reference=Naive(pruning_ties))
    assert str(caught.value).endswith(
        "History('minimize')\n    .start(0)\n    .report(0, 0, 0.0)\n    .start(1)\n)\n"
        "decide(rule, history, 1, 0, 0.0)"
    )


def test_a_named_law_is_tried_beyond_the_moves_of_the_others(monkeypatch):
    monkeypatch.setattr("n4m_pure.testing.proof.REPORTS_FOR_ALL_LAWS", 100)
    rule, size = Percentile(startup_trials=1), {"steps": 1, "scores": (0, 1)}
    with pytest.raises(AssertionError, match="the order of peers"):
        prove(rule, laws=PEER_ORDER, **size)
    assert prove(rule, laws=PEER_ORDER, moves=3, **size).scope.compared_moves == 3


@pytest.mark.parametrize(
    ("scope", "message"),
    [
        ({"trials": 10**9}, "too large"),
        ({"trials": 6, "steps": 12}, "more than 5,000,000 reports"),
        ({"moves": 7}, "take at most 6"),
        ({"scores": range(1000)}, "too large"),
        ({"steps": 0}, "steps must be an integer"),
        ({"scores": ()}, "one or more numbers"),
        ({"scores": "01"}, "one or more numbers"),
        ({"reference": Median}, "reference must be a rule"),
    ],
)
def test_a_bad_scope_is_refused(scope, message):
    with pytest.raises(Error, match=message):
        prove(Median(), **scope)


def test_several_objectives_are_refused():
    with pytest.raises(SettingError, match="one objective"):
        prove(OnObjective(Median(), 1))
