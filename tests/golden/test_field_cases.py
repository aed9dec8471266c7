"""The faults met in other tuners that a canned history cannot express."""

import math
from itertools import permutations

import pytest

from n4m_pure import (
    Asha,
    Curves,
    EventError,
    History,
    Hyperband,
    Median,
    Optimizer,
    decide,
    simulate,
)
from tests.script import history_of


def test_nan_upsets_no_ordering():
    for peers in permutations([0.3, math.nan, 0.1, 0.2]):
        history = history_of(" ".join(f"P{n}@0={score}" for n, score in enumerate(peers)) + " X")
        verdict = decide(Asha(), history, "X", 0, 0.15)
        assert (verdict.prune, verdict.evidence["rank"]) == (True, 2)


@pytest.mark.parametrize("score", [None, "NaN", {"loss": 0.1}])
def test_a_missing_metric_is_one_typed_error(score):
    with pytest.raises(EventError) as refused:
        decide(Median(), history_of("X"), "X", 0, score)
    assert str(refused.value) == f"trial 'X', step 0: the score must be a number, not {score!r}"


def test_brackets_follow_the_start_order():
    history = history_of("h g f e d c b a")
    verdicts = [decide(Hyperband(27), history, trial, 0, 1.0) for trial in history.trials]
    assert [verdict.evidence["bracket"] for verdict in verdicts] == [0, 1, 2, 3, 0, 1, 2, 3]


def test_no_float_logarithm_loses_a_bracket():
    assert len(Hyperband(243).schedule()) == 6
    assert len(Hyperband(242).schedule()) == 5


@pytest.mark.parametrize(("order", "kept"), [(1, 6), (-1, 2)])
def test_arrival_order_decides(order, kept):
    study = Optimizer(pruner=Asha())
    scores = [0.9, 0.8, 0.7, 0.6, 0.5, 0.4][::order]
    assert sum(not study.tell_intermediate(study.ask().id, 0, score) for score in scores) == kept


def test_a_resumed_study_remembers_its_rungs(tmp_path):
    with Optimizer(pruner=Asha(), journal=tmp_path / "study") as study:
        for score in (0.1, 0.2):
            study.tell_intermediate(study.ask().id, 0, score)
    with Optimizer(journal=tmp_path / "study") as study:
        assert study.tell_intermediate(study.ask().id, 0, 0.9).prune
    assert History.from_events(study.history.events, direction="minimize") == study.history


def test_a_replay_shows_that_the_rule_would_have_killed_the_winner():
    scores = {"A": [0.4] * 3, "B": [0.5] * 3, "C": [0.6] * 3, "X": [0.9, 0.3, 0.1]}
    result = simulate(Median(min_peers=3), Curves.of(scores, direction="minimize"))
    assert (result.steps_used, result.steps_total, result.best_trial) == (10, 12, "A")
    assert result.regret == pytest.approx(0.3)
    assert result.lost_winner[:3] == ("X", "pruned", 1)
