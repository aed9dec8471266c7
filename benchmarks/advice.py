"""Does the advice of `compare` hold on trials that it has not seen?

    python -m benchmarks.advice FOLDER [SEED]

FOLDER holds an index.csv with the columns file and direction, and the tables under curves/ and
folds/. Up to 100 trials of each table are parted at random. `compare` sees one half, and its advice
is followed on the other. To save time, curves are thinned to 25 steps and folds are cut to 10.
"""

import csv
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from math import ceil
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks.workloads import print_header, print_row
from n4m_pure import Curves, compare, read_curves, sweep
from n4m_pure.replay.grid import default_rule

MOST_TRIALS, MOST_STEPS, MOST_FOLDS, SEEDS = 100, 25, 10, 10


def halves(folder, row, seed):
    table = read_curves(Path(folder, row["file"]), direction=row["direction"])
    folds, steps = row["file"].startswith("folds/"), table.steps
    kept = set(steps[:MOST_FOLDS] if folds else steps[:: -ceil(len(steps) / MOST_STEPS)])
    rows = [
        [score for step, score in zip(curve.steps, curve.scores, strict=True) if step in kept]
        for curve in table.curves
    ]
    order = np.random.default_rng(seed).permutation(len(rows))[:MOST_TRIALS]
    final = "mean" if folds else "last"
    return [
        Curves.of([rows[at] for at in order[side::2]], direction=row["direction"], final=final)
        for side in (0, 1)
    ]


def followed(folder, seed, row):
    seen, unseen = halves(folder, row, seed)
    promise = compare(seen, seed=seed).recommended
    if promise is None:
        return None
    rules = {"advice": promise.rule, "default": default_rule(seen)}
    runs = sweep(rules, {"next": unseen}, seeds=SEEDS)
    advised = [record for record in runs.records() if record["rule"] == "advice"]
    steps, regrets = ([one[name] for one in advised] for name in ("steps_share", "regret"))

    def covers(estimate, value):
        return estimate.low <= value <= estimate.high

    return {
        "Another rule advised": promise.rule != rules["default"],
        "Steps promised": promise.steps_used.mean,
        "Steps delivered": fmean(steps),
        "Regret promised": promise.relative_regret.mean,
        "Regret delivered": fmean(one["relative_regret"] for one in advised),
        "Cost of the advice": runs.means()["next"]["advice"],
        "Cost of the default": runs.means()["next"]["default"],
        "Steps covered, one sweep": fmean(covers(promise.steps_used, one) for one in steps),
        "Regret covered, one sweep": fmean(covers(promise.regret, one) for one in regrets),
        "Regret covered, the mean": covers(promise.regret, fmean(regrets)),
        "Top of the regret interval": promise.relative_regret.high,
    }


def main(folder, seed=0):
    with open(Path(folder, "index.csv")) as file:
        rows = [
            row for row in csv.DictReader(file) if row["file"].startswith(("curves/", "folds/"))
        ]
    with ProcessPoolExecutor() as pool:
        results = list(pool.map(partial(followed, folder, int(seed)), rows))
    kinds = {
        kind: [
            one
            for row, one in zip(rows, results, strict=True)
            if one and row["file"].startswith(kind)
        ]
        for kind in ("curves", "folds")
    }
    print_header("", *(f"{len(of_kind)} tables of {kind}" for kind, of_kind in kinds.items()))
    for name in next(filter(None, results)):
        print_row(name, *(f"{fmean(one[name] for one in of):.4f}" for of in kinds.values()))
    print(f"\n{results.count(None)} tables got no advice.")


if __name__ == "__main__":
    main(*sys.argv[1:])
