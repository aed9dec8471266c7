"""Small studies in which a good trial looks bad for a while, and some in which it is bad."""

import math

import numpy as np
import pytest
from sklearn.datasets import make_friedman1
from sklearn.ensemble import GradientBoostingRegressor

from n4m_pure import History, Pace, decide_and_report


def reports_before_pruning(curves, final=lambda scores: scores[-1], direction="minimize"):
    """For each curve in turn, and None where it completes. A curve is a list or a dict by step."""
    history, counts = History(direction), []
    for trial, curve in enumerate(curves):
        scores = curve if isinstance(curve, dict) else dict(enumerate(curve))
        history, pruned_after = history.start(trial), None
        for count, (step, score) in enumerate(scores.items(), 1):
            verdict, history = decide_and_report(Pace(), history, trial, step, score)
            if verdict.prune:
                pruned_after = count
                break
        ending = ("pruned",) if pruned_after else ("completed", final([*scores.values()]))
        history = history.finish(trial, *ending)
        counts.append(pruned_after)
    return counts


def decay(end, drop, ratio, steps):
    return [end + drop * ratio**step for step in range(steps)]


@pytest.mark.parametrize("final", [min, lambda scores: round(min(scores), 2)])
def test_a_trial_that_overfits_after_the_best_checkpoint_completes(final):
    leader = decay(0.513, 0.9, 0.6, 12)
    overfitting = [1.4, 0.9, 0.5, 0.41, 0.5, 0.6, 0.75, 0.9, 1.0, 1.1, 1.2, 1.3]
    assert reports_before_pruning([leader, overfitting], final) == [None, None]


def test_folds_on_one_counter_do_not_prune_a_trial_that_is_ahead():
    def folds(end):
        return [score for hard in (0, 0.2, 0.1) for score in decay(end + hard, 1.1, 0.5, 8)]

    counts = reports_before_pruning([folds(0.6), folds(0.5), folds(0.5), folds(1.5)])
    assert counts[:3] == [None] * 3
    assert counts[3] <= 8


@pytest.mark.parametrize("first_step", [0, 1, 3, 7, 15])
@pytest.mark.parametrize("ratio", [0.8, 0.87, 0.92])
def test_a_slow_winner_completes_wherever_it_resumes(ratio, first_step):
    slow = dict(enumerate(decay(0.2, 1.3, ratio, 50)[first_step:], first_step))
    assert reports_before_pruning([decay(0.45, 1.0, 0.55, 50), slow]) == [None, None]


def test_a_hopeless_trial_is_pruned_once_it_has_resumed_for_as_long_as_it_missed():
    flat = dict.fromkeys(range(7, 50), 1.5)
    assert reports_before_pruning([decay(0.45, 1.0, 0.55, 50), flat]) == [None, 8]


def boosted(rate, seed, patience=25):
    x, y = make_friedman1(400, noise=2.0, random_state=seed)
    model = GradientBoostingRegressor(learning_rate=rate, n_estimators=200, max_depth=4)
    model.set_params(max_features=0.5, random_state=0).fit(x[:250], y[:250])
    errors = [float(np.mean((y[250:] - guess) ** 2)) for guess in model.staged_predict(x[250:])]
    stalled = (n for n in range(1, len(errors)) if n - np.argmin(errors[:n]) > patience)
    return errors[: next(stalled, None)]


@pytest.mark.parametrize("seed", range(3))
def test_a_low_learning_rate_outlasts_a_high_one_that_stopped_itself(seed):
    fast, slow = boosted(0.4, seed), boosted(0.06, seed)
    assert len(fast) < len(slow)
    assert min(slow) < min(fast)
    assert reports_before_pruning([fast, slow], min) == [None, None]


@pytest.mark.parametrize("hopeless_before", [0, 5])
def test_nothing_is_pruned_before_anything_has_been_learnt(hopeless_before):
    leader = [0.003, 0.006, 0.015, 0.09, 0.22, 0.31, 0.36, 0.38]
    winner = [0.002, 0.001, 0.008, 0.15, 0.37, 0.55, 0.66, 0.71]
    curves = [leader, *[[0.002] * 8] * hopeless_before, winner]
    counts = reports_before_pruning(curves, direction="maximize")
    assert (counts[0], counts[-1]) == (None, None)
    assert all(count > 3 for count in counts[1:-1])


@pytest.mark.parametrize("steps", [4, 10, 100, 1000])
@pytest.mark.parametrize("leader", [lambda step: 0.2, lambda step: 0.2 + math.exp(-step)])
def test_a_flat_and_hopeless_trial_is_soon_pruned_after_one_finisher(leader, steps):
    _, count = reports_before_pruning([[*map(leader, range(steps))], [1.3] * steps])
    assert count <= max(3, steps // 50)


def test_trials_that_share_no_step_are_judged_against_the_leader():
    ends = [0.5, 1.5, 1.2, 0.3, 1.4, 1.0]
    curves = [
        {60 * step + trial: score for step, score in enumerate(decay(end, 1, 0.6, 30))}
        for trial, end in enumerate(ends)
    ]
    counts = reports_before_pruning(curves)
    assert [count is None for count in counts] == [end < 1 for end in ends]
    assert max(filter(None, counts)) <= 10
