"""What pruning does to TPE, in whole searches on the virtual clock.

Each task is a real model on a grid of settings, and each setting is trained once.
"""

import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from statistics import fmean, median

import numpy as np
import optuna
from sklearn import datasets, metrics
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from benchmarks.workloads import print_header, print_row
from n4m_pure import Int, Never, Pace, Percentile, simulate_search
from n4m_pure.adapters.optuna import Sampler
from n4m_pure.replay.estimates import mean_of

TRIALS, SEEDS, WORKERS, BUDGET = 60, 20, 4, 0.25
RULES = {
    "No pruning": Never(),
    "`Pace()`": Pace(),
    "Optuna's median": Percentile(compare="best", peers_as_of="now"),
}
SPACE = {"rate": Int(0, 9), "size": Int(0, 4), "restraint": Int(0, 5)}


@cache
def data(name):
    x, y = {
        "digits": lambda: datasets.load_digits(return_X_y=True),
        "friedman": lambda: datasets.make_friedman1(500, noise=1.0, random_state=1),
    }[name]()
    return train_test_split(scale(x), y, test_size=0.5, random_state=1)


@cache
def network(rate, size, restraint):
    x, valid_x, y, valid_y = data("digits")
    model = MLPClassifier(
        8 << size,
        learning_rate_init=10 ** (rate / 3 - 3.5),
        alpha=10.0 ** (restraint - 5),
        random_state=0,
    )
    classes = np.unique(y)
    epochs = (model.partial_fit(x, y, classes=classes) for _ in range(20))
    return [metrics.log_loss(valid_y, each.predict_proba(valid_x)) for each in epochs]


@cache
def boosting(rate, size, restraint):
    x, valid_x, y, valid_y = data("friedman")
    model = GradientBoostingRegressor(
        learning_rate=10 ** (rate / 4.5 - 2), max_depth=size + 1, min_samples_leaf=1 << restraint,
        n_estimators=60, random_state=0,
    )  # fmt: skip
    rounds = model.fit(x, y).staged_predict(valid_x)
    return [float(np.sqrt(np.mean((valid_y - each) ** 2))) for each in rounds]


TASKS = {"MLP, 20 epochs": network, "Boosting, 60 rounds": boosting}


def tpe(seed):
    return Sampler(optuna.samplers.TPESampler(seed=seed))


def rows_for(task):
    warnings.simplefilter("ignore")
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    threadpool_limits(1)
    train = TASKS[task]
    every = [train(*point) for point in np.ndindex(*(one.size for one in SPACE.values()))]
    finals, steps = [curve[-1] for curve in every], len(every[0])
    best, gap = min(finals), median(finals) - min(finals)

    def regret(found):
        return 1.0 if found is None else min((found.score - best) / gap, 1.0)

    def searches(rule):
        settings = {"trials": TRIALS, "sampler": tpe, "last_step": steps - 1, "workers": WORKERS}
        return [
            simulate_search(
                rule, lambda params: train(*params.values()), SPACE, seed=seed, **settings
            )
            for seed in range(SEEDS)
        ]

    def interval(values):
        mean, _, high = mean_of(values)
        return f"{mean:.3f} ± {high - mean:.3f}"

    return [
        (
            task,
            name,
            f"{fmean(run.steps_used / run.steps_total for run in runs):.0%}",
            interval([regret(run.anytime.best_within()) for run in runs]),
            interval([regret(run.anytime.best_within(BUDGET * TRIALS * steps)) for run in runs]),
        )
        for name, runs in zip(RULES, map(searches, RULES.values()), strict=True)
    ]


if __name__ == "__main__":
    print_header(
        "Task", "Rule", "Steps used", "Regret at the end", f"Regret at {BUDGET:.0%} of the steps"
    )
    with ProcessPoolExecutor() as pool:
        for rows in pool.map(rows_for, TASKS):
            for row in rows:
                print_row(*row)
