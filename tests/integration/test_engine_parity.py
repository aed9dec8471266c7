"""Not one verdict differs from that of the C++ engine, nirs4all-methods."""

import random
from collections import Counter

import pytest
from n4m.model_selection import optimizer as n4m

from n4m_pure import Asha, Hyperband, Median, Optimizer, Racing

CONTESTS = {
    "median": (Median(), {"pruner": n4m.Pruner.MEDIAN}),
    "median of 1": (Median(1), {"pruner": n4m.Pruner.MEDIAN, "n_startup_trials": 1}),
    "asha": (Asha(every_step=True), {"pruner": n4m.Pruner.ASHA}),
    "asha by 2": (Asha(2, every_step=True), {"pruner": n4m.Pruner.ASHA, "reduction_factor": 2}),
    "hyperband": (Hyperband(27), {"pruner": n4m.Pruner.HYPERBAND, "max_resource": 27}),
    "hyperband by 2": (
        Hyperband(10, 2),
        {"pruner": n4m.Pruner.HYPERBAND, "max_resource": 10, "reduction_factor": 2},
    ),
    "hyperband to 243": (Hyperband(243), {"pruner": n4m.Pruner.HYPERBAND, "max_resource": 243}),
    "racing": (Racing(), {"pruner": n4m.Pruner.RACING}),
}


def interleaved(ours, engine, rng, seen):
    digits, gaps, workers = rng.choice([0, 1, 9]), rng.choice([0, 0.1]), rng.choice([1, 3, 12])
    running = {}
    for _ in range(1500):
        if len(running) < workers:
            trial = ours.ask().id
            assert engine.ask().id == trial
            running[trial] = -1, rng.choice([0, 0, 1, 5, 6])
        trial = rng.choice(list(running))
        step, level = running.pop(trial)
        step, score = step + 1 + (rng.random() < gaps), round(level + rng.random(), digits)
        prune = ours.tell_intermediate(trial, step, score).prune
        assert prune == engine.tell_intermediate(trial, step, score)
        seen[prune] += 1
        if not prune and (step > 30 or rng.random() < 0.02):
            status = rng.choice(["completed", "pruned", "failed", "cancelled"])
            ours.tell_result(trial, status, score)
            engine.tell_result(
                trial, n4m.TrialStatus[status.upper()], score * (status == "completed")
            )
            seen[status] += 1
        elif not prune:
            running[trial] = step, level


@pytest.mark.filterwarnings("ignore::n4m_pure.MissedRungsWarning")
@pytest.mark.parametrize("direction", ["minimize", "maximize"])
@pytest.mark.parametrize(("rule", "options"), CONTESTS.values(), ids=list(CONTESTS))
def test_every_verdict_agrees(rule, options, direction):
    seen = Counter()
    for seed in range(10):
        space = n4m.SearchSpace().add_float("x", 0, 1)
        with n4m.Optimizer(space, direction=n4m.Direction[direction.upper()], **options) as engine:
            interleaved(
                Optimizer(pruner=rule, direction=direction), engine, random.Random(seed), seen
            )
    assert len(seen) == 6
    assert seen[True] > 20, seen
