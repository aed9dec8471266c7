"""Time per report of every rule through each interface, with its verdicts obeyed."""

import tempfile
from importlib.util import find_spec
from itertools import count
from pathlib import Path

import optuna

from benchmarks import workloads
from benchmarks.adapters import in_optuna, in_ray
from benchmarks.scaling import RULES
from n4m_pure import Curves, Optimizer, Tracker, audit, orders, parse_rule, simulate
from n4m_pure.adapters.optuna import Pruner

SHAPES = {"20 of 27": (20, 27), "2,000 of 27": (2000, 27), "10 of 5,000": (10, 5000)}


def tracked(tracker, rows):
    reports = 0
    for trial, row in enumerate(rows):
        for step, score in enumerate(row):
            reports += 1
            if tracker.report(trial, step, score):
                tracker.finish(trial, "pruned")
                break
        else:
            tracker.finish(trial, "completed", score)
    return reports


def jobs_for(rule, rows, paths):
    curves, written = Curves.of(rows, direction="minimize"), []

    def journaled():
        written.append(next(paths))
        with Optimizer(pruner=rule, journal=written[-1], fsync=False) as study:
            return workloads.ask_report_tell(study, rows)

    jobs = {
        "`Optimizer`": lambda: workloads.ask_report_tell(Optimizer(pruner=rule), rows),
        "`Tracker`": lambda: tracked(Tracker(rule), rows),
        "with a journal, `fsync=False`": journaled,
        "`audit`": lambda: audit(written[-1]).verdicts,
        "`simulate`": lambda: simulate(rule, curves).steps_used,
        "in Optuna, its own work included": lambda: in_optuna(Pruner(rule), rows, 1),
    }
    if find_spec("ray"):
        from n4m_pure.adapters.ray import Scheduler

        jobs["Ray's hooks"] = lambda: in_ray(Scheduler(rule, "loss", "min"), rows)
    return jobs


def spread(times):
    """The fastest rule's time, the median, and the slowest with its name."""
    ranked = sorted((took, text) for text, took in times.items())
    middle = ranked[len(ranked) // 2][0]
    return f"{ranked[0][0]:.3g} / {middle:.3g} / {ranked[-1][0]:.3g}", f"`{ranked[-1][1]}`"


def main(folder):
    paths = (folder / str(number) for number in count())
    texts = [text.replace("OnObjective(Median(), 1)", "OnObjective(Median(), 0)") for text in RULES]
    workloads.print_header("Interface", "Trials of steps", "µs: least / median / most", "Slowest")
    for shape, (trials, steps) in SHAPES.items():
        rows, times = workloads.learning_curves(trials, steps, seed=2), {}
        for text in texts:
            jobs = jobs_for(parse_rule(text.replace("STEPS", str(steps))), rows, paths)
            took = workloads.microseconds_per_report(jobs.values(), 5 if trials == 20 else 1)
            for name, each in zip(jobs, took, strict=True):
                times.setdefault(name, {})[text] = each
        for name, of_rules in times.items():
            workloads.print_row(name, shape, *spread(of_rules))

    workloads.print_header(
        "Interface", "Trials of steps", "Seconds: least / median / most", "Slowest"
    )
    seven = Curves.of(workloads.learning_curves(7, 10, seed=2), direction="minimize")
    rules = {text: parse_rule(text.replace("STEPS", "10")) for text in texts}
    times = {
        text: workloads.seconds(lambda r=rule: orders(r, seven))[0] for text, rule in rules.items()
    }
    workloads.print_row("`orders`", "7 of 10", *spread(times))


if __name__ == "__main__":
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
