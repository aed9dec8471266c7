"""The adapters against their hosts' own rules. Ray is not started: its hooks are called."""

from collections import deque
from importlib.util import find_spec
from types import SimpleNamespace

import optuna

from benchmarks import workloads
from n4m_pure import Asha, Hyperband, Percentile
from n4m_pure.adapters.optuna import Pruner


def in_optuna(pruner, curves, workers):
    sampler = optuna.samplers.RandomSampler(0)
    study = optuna.create_study(study_name="bench", sampler=sampler, pruner=pruner)
    waiting, running, reports = curves[::-1], deque(), 0
    while waiting or running:
        if waiting and len(running) < workers:
            running.append((study.ask(), waiting.pop(), 0))
            continue
        trial, curve, step = running.popleft()
        trial.report(curve[step], step)
        reports += 1
        if trial.should_prune():
            study.tell(trial, state=optuna.trial.TrialState.PRUNED)
        elif step + 1 == len(curve):
            study.tell(trial, curve[step])
        else:
            running.append((trial, curve, step + 1))
    return reports


def in_ray(scheduler, curves):
    reports = 0
    for number, curve in enumerate(curves):
        trial = SimpleNamespace(trial_id=f"{number:05}", last_result={})
        scheduler.on_trial_add(None, trial)
        for iteration, loss in enumerate(curve, 1):
            reports += 1
            result = {"training_iteration": iteration, "loss": loss}
            if scheduler.on_trial_result(None, trial, result) == scheduler.STOP:
                break
        scheduler.on_trial_complete(None, trial, result)
    return reports


def contest(name, shape, ours, theirs, rounds):
    """Hyperbands prune differently, so the whole loop is compared as well as the report."""
    samples = [[workloads.seconds(job) for job in (ours, theirs)] for _ in range(rounds)]
    (our_time, our_reports), (their_time, their_reports) = map(min, zip(*samples, strict=True))
    each = 1e6 * our_time / our_reports, 1e6 * their_time / their_reports
    ratios = f"{each[1] / each[0]:.2f}x", f"{their_time / our_time:.2f}x"
    workloads.print_row(name, shape, *(f"{one:.0f}" for one in each), *ratios)


def main():
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    workloads.print_header(
        "Host's rule", "Study", "Ours, µs", "Host's, µs", "A report", "The whole loop"
    )
    pairs = {
        "Optuna median": (
            Percentile(compare="best", peers_as_of="now"),
            optuna.pruners.MedianPruner,
        ),
        "Optuna Hyperband": (Hyperband(27), lambda: optuna.pruners.HyperbandPruner(1, 27)),
    }
    for trials, workers in ((100, 1), (2000, 1), (1000, 256)):
        curves = workloads.learning_curves(trials)
        for name, (rule, make) in pairs.items():
            contest(
                name,
                f"{trials:,} trials" + f", {workers} at once" * (workers > 1),
                lambda rule=rule, study=(curves, workers): in_optuna(Pruner(rule), *study),
                lambda make=make, study=(curves, workers): in_optuna(make(), *study),
                rounds=9 if trials == 100 else 3,
            )
    if find_spec("ray"):
        from ray.tune.schedulers import ASHAScheduler

        from n4m_pure.adapters.ray import Scheduler

        for trials in (100, 10_000):
            curves = workloads.learning_curves(trials)
            settings = {"metric": "loss", "mode": "min"}
            contest(
                "Ray ASHA",
                f"{trials:,} trials",
                lambda c=curves, s=settings: in_ray(Scheduler(Asha(), **s), c),
                lambda c=curves, s=settings: in_ray(ASHAScheduler(reduction_factor=3, **s), c),
                rounds=9 if trials == 100 else 1,
            )


if __name__ == "__main__":
    main()
