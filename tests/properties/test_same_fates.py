"""A replay and every live host give each trial the same fate."""

from collections import Counter

import optuna
from hypothesis import given
from hypothesis import strategies as st
from optuna.trial import TrialState

from n4m_pure import (
    Asha,
    Curves,
    Finished,
    Median,
    Optimizer,
    Pace,
    Plateau,
    Started,
    Tracker,
    simulate,
)
from n4m_pure.adapters.optuna import Pruner
from n4m_pure.testing import curves, rules
from tests.properties.reach import run_until_reached

optuna.logging.set_verbosity(optuna.logging.ERROR)


class OnTracker:
    def __init__(self, rule, direction, last_step):
        self.tracker = Tracker(rule, direction, last_step=last_step)
        self.start, self.report, self.finish = (
            self.tracker.start,
            self.tracker.report,
            self.tracker.finish,
        )


class OnOptimizer:
    def __init__(self, rule, direction, last_step):
        study = Optimizer(pruner=rule, direction=direction, last_step=last_step)
        self.start, self.report = lambda _: study.ask(), study.tell_intermediate
        self.finish = study.tell_result


class OnOptuna:
    def __init__(self, rule, direction, last_step):
        pruner, sampler = Pruner(rule, last_step=last_step), optuna.samplers.RandomSampler(0)
        self.study = optuna.create_study(direction=direction, pruner=pruner, sampler=sampler)
        self.trials = []

    def start(self, _):
        self.trials.append(self.study.ask())

    def report(self, trial, step, score):
        self.trials[trial].report(score, step)
        return self.trials[trial].should_prune()

    def finish(self, trial, status, score=None):
        if status == "completed" and score != score:  # Optuna would fail it; both have diverged.
            score = float("inf")
        states = {"completed": TrialState.COMPLETE, "pruned": TrialState.PRUNED}
        self.study.tell(self.trials[trial], score, state=states.get(status, TrialState.FAIL))


def fates_on(host, table, arrivals):
    """Only the order of arrival is taken from the replay: the host decides who goes on."""
    fates, sent = {}, Counter()
    for event in arrivals:
        trial, curve = event.trial, table.curves[event.trial]
        if isinstance(event, Started):
            host.start(trial)
        elif not isinstance(event, Finished) and trial not in fates:
            index, sent[trial] = sent[trial], sent[trial] + 1
            if host.report(trial, curve.steps[index], curve.scores[index]):
                fates[trial] = "pruned", sent[trial]
                host.finish(trial, "pruned")
            elif sent[trial] == len(curve.steps) and curve.cut_short:
                fates[trial] = "censored", sent[trial]
                host.finish(trial, "cancelled")
            elif sent[trial] == len(curve.steps):
                fates[trial] = "completed", sent[trial]
                host.finish(trial, "completed", table.final_score(curve))
    return fates


def test_a_replay_and_every_host_give_the_same_fates(recwarn):
    seen = Counter()

    @given(
        st.sampled_from([Median(1), Asha(2), Plateau(1), Pace()]) | rules(depth=1),
        curves(max_trials=8, max_steps=6),
        st.sampled_from([1, 3]),
    )
    def agree(rule, table, workers):
        run, last_step = simulate(rule, table, workers=workers), table.steps[-1]
        expected = {one.trial: (one.fate, one.reports) for one in run.outcomes}
        for host in (OnTracker, OnOptimizer, OnOptuna):
            live = host(rule, table.direction, last_step)
            assert fates_on(live, table, run.history.events) == expected, host
        for curve, outcome in zip(table.curves, run.outcomes, strict=True):
            if outcome.reports == len(curve.steps):
                seen[outcome.fate, "whole" if curve.steps[-1] == last_step else "short"] += 1

    wanted = {("pruned", "short"), ("completed", "short"), ("completed", "whole")}
    run_until_reached(agree, lambda: wanted | {("censored", "short")} <= set(seen))
    assert ("pruned", "whole") not in seen


def test_a_declared_last_step_saves_a_winner_that_is_flat_at_its_end():
    rows = [[0.8, 0.6, 0.4, 0.25], [0.6, 0.4, 0.125, 0.125]]
    found = []
    for last_step in (None, 3):
        study = Optimizer(pruner=Plateau(1), last_step=last_step)
        study.optimize(lambda params: iter(rows[params.id]), 2)
        found.append(study.best().score)
    assert found == [0.25, 0.125]
    assert simulate(Plateau(1), Curves.of(rows, direction="minimize")).history == study.history
