"""The kit for adapters, on the scheduler's hooks. Ray is imported, never started."""

from n4m_pure.adapters.ray import Scheduler
from n4m_pure.testing import check_host
from tests.ray.test_hooks import result, trial


def play(rule, table):
    scheduler = Scheduler(rule, "loss", table.direction[:3], last_step=table.steps[-1])
    stops = {}
    for curve in table.curves:
        scheduler.on_trial_add(None, own := trial(str(curve.trial)))
        for step, score in zip(curve.steps, curve.scores, strict=True):
            if scheduler.on_trial_result(None, own, result(step + 1, score)) == Scheduler.STOP:
                stops[curve.trial] = step
                break
        scheduler.on_trial_complete(None, own, result(step + 1, score, done=True))
    return stops


def test_the_scheduler_gives_the_kernels_fates():
    check_host(play)
