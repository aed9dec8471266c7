"""Steps such as seconds, which no two trials share."""

import random
import warnings

import pytest

from n4m_pure import (
    AnyOf,
    Asha,
    Hyperband,
    Median,
    Never,
    NoPeersWarning,
    PairedRacing,
    Percentile,
    Plateau,
    Tracker,
    decide,
)
from tests.script import history_of


def pruned_among(rule, seconds_of_an_epoch):
    rng, tracker = random.Random(0), Tracker(rule)
    for trial in range(40):
        level, pace = rng.random(), seconds_of_an_epoch(rng)
        for epoch in range(1, 11):
            if tracker.report(trial, int(epoch * pace), level + 1 / epoch, obey=True):
                break
        else:
            tracker.finish(trial, "completed", level)
    return sum(trial.status == "pruned" for trial in tracker.history.trials.values())


def varied(rng):
    return rng.uniform(300, 900)


@pytest.mark.parametrize("rule", [Asha(), Hyperband(9000, min_resource=300, catch_up=True)])
def test_rungs_pool_trials_that_share_no_step(rule):
    assert pruned_among(rule, varied) >= 15


def test_a_pool_holds_each_trials_first_score_at_or_past_its_rung():
    history = history_of("A@3=1 A@4=9 B@1=9 B@30=2 C@2=nan C@5=0 X@0=5")
    verdict = decide(Asha(), history, "X", 7, 3)
    assert dict(verdict.evidence) == {"rung": 1, "peers": 2, "rank": 3, "quota": 1}


@pytest.mark.parametrize(
    ("rule", "warns"),
    [
        (Median(), "Median"),
        (AnyOf(Plateau(3), Percentile()), "Percentile"),
        (Asha(every_step=True), "Asha"),
        (PairedRacing(), "PairedRacing"),
        (Asha(), None),
        (Plateau(3), None),
        (Never(), None),
    ],
)
def test_a_rule_that_finds_no_peers_warns_once(rule, warns):
    with warnings.catch_warnings(record=True, action="always") as warned:
        pruned_among(rule, lambda rng: 100)
        assert not warned
        pruned_among(rule, varied)
    assert [one.category for one in warned] == [NoPeersWarning] * bool(warns)
    assert all(str(one.message).startswith(f"{warns} finds no peers") for one in warned)
