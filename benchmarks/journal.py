"""A journaled report against Optuna's durable storages, and reading long journals back."""

import tempfile
from itertools import count
from pathlib import Path

import optuna
from optuna.storages.journal import JournalFileBackend

from benchmarks import workloads
from n4m_pure import Median, Optimizer, Percentile, audit, explain
from n4m_pure.readers import inspect

RULE = Percentile(compare="best", peers_as_of="now")


def writing(folder):
    curves, paths = workloads.learning_curves(100), (folder / str(number) for number in count())

    def ours(**options):
        with Optimizer(workloads.SPACE, RULE, journal=next(paths), **options) as study:
            return workloads.ask_report_tell(study, curves)

    def theirs(storage):
        return workloads.optuna_ask_report_tell(optuna.create_study(storage=storage), curves)

    jobs = {
        "Our journal": ours,
        "Our journal, `fsync=False`": lambda: ours(fsync=False),
        "Optuna's `JournalStorage`": lambda: theirs(
            optuna.storages.JournalStorage(JournalFileBackend(str(next(paths))))
        ),
        "Optuna's SQLite": lambda: theirs(f"sqlite:///{next(paths)}"),
    }
    times = workloads.microseconds_per_report(jobs.values(), rounds=5)
    workloads.print_header("Storage", "µs a report", "Relative")
    for name, took in zip(jobs, times, strict=True):
        workloads.print_row(name, f"{took:.0f}", f"{took / times[0]:.2f}x")


def reading(folder):
    jobs = {
        "reopen": lambda path: Optimizer(journal=path).close(),
        "audit": audit,
        "explain": lambda path: explain(path, 1000),
        "read as curves": inspect,
    }
    workloads.print_header("Events", *(f"{name}, s" for name in jobs))
    for events in (100_000, 1_000_000):
        with Optimizer(
            pruner=Median(), journal=(path := folder / f"long{events}"), fsync=False
        ) as study:
            for seed in count():
                workloads.ask_report_tell(study, workloads.learning_curves(200, seed=seed))
                if len(study.history.events) >= events:
                    break
        del study
        times = [
            workloads.seconds(lambda job=job, path=path: bool(job(path)))[0]
            for job in jobs.values()
        ]
        workloads.print_row(f"{events:,}", *(f"{took:.1f}" for took in times))


if __name__ == "__main__":
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    # Beside the project, since the usual temporary folder may be in memory, where fsync is free.
    with tempfile.TemporaryDirectory(dir=".") as name:
        writing(Path(name))
        reading(Path(name))
