"""Small real Tune experiments, one after another: small_runs.py FOLDER"""

import os
import random
import sys
from pathlib import Path

import ray
from ray import tune

from n4m_pure import Asha, Median
from n4m_pure.adapters.ray import Scheduler


def by_seconds(config):
    pace = random.Random(config["level"]).uniform(300, 900)
    for epoch in range(1, 6):
        tune.report({"loss": config["level"] + 1 / epoch, "seconds": epoch * pace})


def worse_at_the_end(config):
    for loss in (9, 9, config["level"]):
        tune.report({"loss": loss})


def run(folder, train, trials, rule, at_once, **settings):
    scheduler = Scheduler(rule, "loss", "min", journal=Path(folder, train.__name__), **settings)
    tune.Tuner(
        train,
        param_space={"level": tune.grid_search(range(trials))},
        tune_config=tune.TuneConfig(
            scheduler=scheduler, reuse_actors=True, max_concurrent_trials=at_once
        ),
        run_config=tune.RunConfig(storage_path=folder),
    ).fit()


if __name__ == "__main__":
    if not os.environ.get("N4M_RAY_IS_ISOLATED"):
        sys.exit("Ray is started only by `make test-ray`.")
    ray.init(num_cpus=2, include_dashboard=False)
    run(sys.argv[1], by_seconds, 12, Asha(), 2, time_attr="seconds")
    run(sys.argv[1], worse_at_the_end, 3, Median(1), 1)
