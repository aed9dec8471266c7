"""A real Tune experiment whose trials end in every way: endings.py FOLDER"""

import os
import sys
import time
from pathlib import Path

import numpy as np
import ray
from ray import tune

from n4m_pure import Threshold
from n4m_pure.adapters.ray import Scheduler

SCORES = {
    "runs to its end": [0.1, 0.2, 0.3, 0.4],
    "returns early": [0.1, 0.2],
    "meets the goal": [0.1, 0.95, 0.96],
    "is pruned": [0.1, -1.0, 0.3],
    "diverges": [0.1, np.float32("nan")],
    "is killed": [0.1, 0.15, None],
}


def train(config):
    for score in SCORES[config["ending"]]:
        if score is None:
            time.sleep(600)
        tune.report({"accuracy": score})


def main(folder):
    if not os.environ.get("N4M_RAY_IS_ISOLATED"):
        sys.exit("Ray is started only by `make test-ray`.")
    ray.init(num_cpus=2, include_dashboard=False)
    scheduler = Scheduler(Threshold(lower=0), journal=Path(folder, "tune.jsonl"))
    tune.Tuner(
        train,
        param_space={"ending": tune.grid_search(list(SCORES))},
        tune_config=tune.TuneConfig(
            metric="accuracy", mode="max", scheduler=scheduler, time_budget_s=70
        ),
        run_config=tune.RunConfig(name="run", storage_path=folder, stop={"accuracy": 0.9}),
    ).fit()


if __name__ == "__main__":
    main(sys.argv[1])
