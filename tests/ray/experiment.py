"""A real Tune experiment on two workers: experiment.py FOLDER start|restore"""

import os
import sys
import tempfile
import time
from pathlib import Path

import ray
from ray import tune

from n4m_pure import Hyperband
from n4m_pure.adapters.ray import Scheduler

LEVELS = [3, 1, 4, 2, 9, 8, 7, 0, 6, 5, 10, 11]
CRASHES_ONCE = 1
STEPS = 4


def train(config):
    first = 0
    if checkpoint := tune.get_checkpoint():
        with checkpoint.as_directory() as folder:
            first = int(Path(folder, "next").read_text())
    crashed = Path(config["folder"], "crashed")
    for step in range(first, STEPS):
        time.sleep(0.2)
        if config["level"] == CRASHES_ONCE and step == 2 and not crashed.exists():
            crashed.touch()
            raise RuntimeError("a passing fault")
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "next").write_text("1")
            saved = tune.Checkpoint.from_directory(folder) if step == 0 else None
            tune.report({"loss": config["level"] + 1 / (step + 1)}, checkpoint=saved)


def main(folder, action):
    if not os.environ.get("N4M_RAY_IS_ISOLATED"):
        sys.exit("Ray is started only by `make test-ray`.")
    ray.init(num_cpus=2, include_dashboard=False)
    space = {"level": tune.grid_search(LEVELS), "folder": folder}
    if action == "restore":
        tuner = tune.Tuner.restore(str(Path(folder, "run")), train, param_space=space)
    else:
        scheduler = Scheduler(Hyperband(3, reduction_factor=2), journal=Path(folder, "tune.jsonl"))
        tuner = tune.Tuner(
            train,
            param_space=space,
            tune_config=tune.TuneConfig(metric="loss", mode="min", scheduler=scheduler),
            run_config=tune.RunConfig(
                name="run", storage_path=folder, failure_config=tune.FailureConfig(max_failures=1)
            ),
        )
    tuner.fit()


if __name__ == "__main__":
    main(*sys.argv[1:])
