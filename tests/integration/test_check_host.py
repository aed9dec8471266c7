"""The kit for adapters, on our own and on hosts with the usual slips."""

import math

import optuna
import pytest

from n4m_pure import Curves, Median, Never, Optimizer, SettingError, Tracker
from n4m_pure.adapters.optuna import Pruner
from n4m_pure.testing import check_host


def on_optuna(rule, table):
    pruner, stops = Pruner(rule, last_step=table.steps[-1]), {}
    sampler = optuna.samplers.RandomSampler(0)
    study = optuna.create_study(direction=table.direction, pruner=pruner, sampler=sampler)

    def objective(trial):
        curve = table.curves[trial.number]
        for step, score in zip(curve.steps, curve.scores, strict=True):
            trial.report(score, step)
            if trial.should_prune():
                stops[curve.trial] = step
                raise optuna.TrialPruned
        return score

    study.optimize(objective, len(table.curves))
    return stops


def on_optimizer(rule, table):
    study = Optimizer(pruner=rule, direction=table.direction, last_step=table.steps[-1])
    study.optimize(lambda params: iter(table.curves[params.id].scores), len(table.curves))
    pruned = (trial for trial in study.history.trials.values() if trial.status == "pruned")
    return {trial.id: trial.reports[-1].step for trial in pruned}


def on_tracker(first_step=0, sign=1, last=0, ending="completed", pruned="pruned", **slips):
    def play(rule, table):
        last_step = None if last is None else table.steps[-1] + last
        tracker, stops = Tracker(rule, table.direction, last_step=last_step), {}
        for curve in table.curves:
            if slips.get("own_tracker"):
                tracker = Tracker(rule, table.direction, last_step=last_step)
            tracker.start(curve.trial)
            for step, score in enumerate(curve.scores):
                if math.isnan(score) and slips.get("drops_nan"):
                    continue
                verdict = tracker.report(curve.trial, step + first_step, sign * score)
                if verdict.prune and not slips.get("deaf"):
                    stops[curve.trial] = step + slips.get("delay", 0)
                    break
            if status := pruned if curve.trial in stops else ending:
                tracker.finish(curve.trial, status, sign * score)
        return stops

    return play


@pytest.mark.parametrize("play", [on_optuna, on_optimizer, on_tracker()])
def test_our_hosts_give_the_kernels_fates(play):
    check_host(play)


@pytest.mark.parametrize(
    ("slips", "cause"),
    [
        ({"first_step": 1, "last": 1}, "steps are counted from 1"),
        ({"first_step": 1}, "steps are counted from 1"),
        ({"sign": -1}, "the direction is turned round"),
        ({"last": None}, "last_step is not passed on"),
        ({"last": -1}, "last_step is one too low"),
        ({"ending": None}, "trials that run to their end are not finished"),
        ({"pruned": "completed"}, "pruned trials are finished as 'completed'"),
        ({"drops_nan": True}, "non-finite scores are not reported"),
        ({"own_tracker": True}, "each trial has a history of its own"),
        ({"delay": 1}, "a trial is stopped one report late"),
        ({"deaf": True}, "the rule is not asked"),
        ({"sign": -1, "ending": None}, "the direction .*; and trials that run to their end"),
    ],
)
def test_a_usual_slip_is_named(slips, cause):
    with pytest.raises(AssertionError, match=f"in the kernel.*\n.* are explained if {cause}"):
        check_host(on_tracker(**slips))


def test_no_cause_is_made_up():
    with pytest.raises(AssertionError, match="No usual cause explains"):
        check_host(lambda rule, table: {0: 0})


def test_the_users_rules_and_tables_are_played():
    table = Curves.of({"a": [1, 1], "b": [2, 2]}, direction="minimize")
    check_host(lambda rule, table: {"b": 0}, rules=[Median(1)], tables=[table])
    with pytest.raises(AssertionError, match="proved nothing"):
        check_host(on_tracker(), rules=[Never()], tables=[table])


@pytest.mark.parametrize("play", [None, lambda *_: [0], lambda *_: {"unknown": 0}])
def test_a_bad_play_is_refused(play):
    with pytest.raises(SettingError, match="play must"):
        check_host(play)
