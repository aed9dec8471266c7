"""Each interface on a small and a large input, beside what a user would run in its place.

Both sides get the same curves and, where a rule is asked, one that stops the same trials at the
same steps. Pass the names of some of the `CASES` to time only those.
"""

import logging
import sys
import tempfile
import warnings
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median

import optuna
import pandas as pd
from optuna.storages.journal import JournalFileBackend, JournalStorage
from scipy.stats import loguniform
from sklearn.datasets import make_regression
from sklearn.linear_model import Ridge
from sklearn.model_selection import RandomizedSearchCV
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.util.tensor_util import make_ndarray
from threadpoolctl import threadpool_limits

from benchmarks import readers, workloads
from benchmarks.adapters import in_optuna
from n4m_pure import (
    Curves,
    Median,
    Never,
    Optimizer,
    Percentile,
    Tracker,
    read_curves,
    simulate,
    simulate_search,
    sweep,
)
from n4m_pure.adapters.sklearn import RacingSearchCV
from n4m_pure.testing import prove

OPTUNAS_MEDIAN = Percentile(compare="best", peers_as_of="now")
STEPS = 40
SIZES = (30, 3000)


def curves_of(trials):
    return workloads.learning_curves(trials, STEPS, seed=trials)


def optuna_study():
    return optuna.create_study(sampler=optuna.samplers.RandomSampler(0))


def tracked(rows):
    tracker = Tracker(OPTUNAS_MEDIAN)
    for trial, row in enumerate(rows):
        for step, score in enumerate(row):
            if tracker.report(trial, step, score):
                tracker.finish(trial, "pruned")
                break
        else:
            tracker.finish(trial, "completed", score)


def tracker():
    for trials in SIZES:
        rows = curves_of(trials)
        theirs = partial(in_optuna, optuna.pruners.MedianPruner(), rows, 1)
        yield f"`Tracker`, {trials:,} trials", partial(tracked, rows), "Optuna's loop", theirs


def racing():
    """A fit of this model takes about a millisecond, with its scoring."""
    data, space = (
        make_regression(400, 60, noise=30, random_state=3),
        {"alpha": loguniform(0.01, 1e4)},
    )
    for candidates, rule, jobs in (
        (10, None, 1),
        (500, None, 1),
        (500, Never(), 1),
        (500, None, 2),
    ):
        settings = {"n_iter": candidates, "n_jobs": jobs, "random_state": 0}
        yield (
            f"`RacingSearchCV`, {candidates} candidates"
            + ", never pruning" * (rule is not None)
            + f", `n_jobs={jobs}`" * (jobs > 1),
            partial(RacingSearchCV(Ridge(), space, pruner=rule, **settings).fit, *data),
            "`RandomizedSearchCV`",
            partial(RandomizedSearchCV(Ridge(), space, **settings).fit, *data),
        )


def sweeps():
    def in_turn(orders):
        for rows in orders:
            in_optuna(optuna.pruners.MedianPruner(), rows, 1)

    for trials in SIZES:
        table = Curves.of(rows := curves_of(trials), direction="minimize")
        played = (simulate(Never(), table, seed=seed).history.trials for seed in range(3))
        orders = [[rows[trial] for trial in order] for order in played]
        ours = partial(sweep, [OPTUNAS_MEDIAN], {"table": table}, seeds=3)
        yield (
            f"`sweep`, 3 seeds of {trials:,} trials",
            ours,
            "Optuna's loop",
            partial(in_turn, orders),
        )


def searches():
    def ours(rows):
        waiting = iter(rows)
        simulate_search(OPTUNAS_MEDIAN, lambda _: next(waiting), workloads.SPACE, trials=len(rows))

    def theirs(rows):
        workloads.optuna_ask_report_tell(optuna_study(), rows)

    for trials in SIZES:
        rows = curves_of(trials)
        name = f"`simulate_search`, {trials:,} trials"
        yield name, partial(ours, rows), "Optuna's loop", partial(theirs, rows)


def records():
    for trials in (30, 10_000):
        rows, ours, theirs = (
            curves_of(trials),
            Optimizer(workloads.SPACE, OPTUNAS_MEDIAN),
            optuna_study(),
        )
        workloads.ask_report_tell(ours, rows)
        workloads.optuna_ask_report_tell(theirs, rows)
        frame = partial(lambda study: pd.DataFrame(study.records()), ours)
        name = f"`records()` as a data frame, {trials:,} trials"
        yield name, frame, "`trials_dataframe()`", theirs.trials_dataframe


def _from_long_csv(path):
    return {name: rows["score"].tolist() for name, rows in pd.read_csv(path).groupby("trial")}


def _from_logs(folder):
    return [pd.read_csv(file)["val_loss"].tolist() for file in folder.glob("*/metrics.csv")]


def _from_optuna(storage):
    [name] = optuna.get_all_study_names(storage)
    study = optuna.load_study(study_name=name, storage=storage)
    return [trial.intermediate_values for trial in study.get_trials(deepcopy=False)]


def _from_events(folder):
    runs = (EventAccumulator(str(run), {"tensors": 0}).Reload() for run in folder.iterdir())
    return [[make_ndarray(one.tensor_proto) for one in run.Tensors("val_loss")] for run in runs]


def reading():
    """Theirs only loads the scores. Ours also works out the layout, and checks every cell."""
    loaders = {
        "a long CSV": (readers.long_csv, "pandas", _from_long_csv),
        "Lightning logs": (readers.lightning, "pandas", _from_logs),
        "Optuna's SQLite": (
            readers.optuna_database,
            "Optuna",
            lambda path: _from_optuna(f"sqlite:///{path}"),
        ),
        "Optuna's journal": (
            readers.optuna_journal,
            "Optuna",
            lambda path: _from_optuna(JournalStorage(JournalFileBackend(str(path)))),
        ),
        "event files": (readers.tensorboard_events, "TensorBoard", _from_events),
    }
    for (name, (write, peer, load)), reports in product(loaders.items(), (2000, 200_000)):
        with tempfile.TemporaryDirectory() as folder:
            write(path := Path(folder, "source"), reports)
            ours = partial(read_curves, path, direction="minimize")
            yield f"`read_curves`, {reports:,} reports in {name}", ours, peer, partial(load, path)


def proofs():
    yield "`prove`, 2 trials of 1 step", partial(prove, Median(1), trials=2, steps=1), "", None
    yield "`prove`, by default", partial(prove, Median(1)), "", None


CASES = {
    case.__name__: case for case in (tracker, racing, sweeps, searches, records, reading, proofs)
}


def main(names):
    workloads.print_header("Interface", "Ours, ms", "Against", "Theirs, ms", "Speed-up")
    for name, ours, peer, theirs in (row for case in names for row in CASES[case]()):
        jobs, rounds = [ours, theirs] if theirs else [ours], []
        while len(rounds) < 25 and sum(map(sum, rounds)) < 8:
            rounds.append([workloads.seconds(job)[0] for job in jobs])
        took = [1000 * median(times) for times in zip(*rounds, strict=True)]
        against = (peer, f"{took[1]:,.1f}", f"{took[1] / took[0]:.2f}x") if theirs else ("",) * 3
        workloads.print_row(name, f"{took[0]:,.1f}", *against)


if __name__ == "__main__":
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    logging.getLogger("n4m_pure").setLevel(logging.ERROR)
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        main(sys.argv[1:] or CASES)
