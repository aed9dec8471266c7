"""Steps and regret of our rules against the peers' best settings in hindsight.

    python -m benchmarks.quality FOLDER curves|folds RULE...

FOLDER holds an index.csv with the columns file and direction, and the tables under curves/ and
folds/. The first rule is also shown table by table. The peers take many minutes, so their results
are kept in build/.
"""

import csv
import json
import math
import sys
import warnings
from itertools import combinations
from pathlib import Path

import numpy as np

from benchmarks.peer_rules import peer_settings
from benchmarks.workloads import print_header, print_row
from n4m_pure import Curves, parse_rule, simulate
from n4m_pure.readers import read_curves

STUDIES = 20
TRIALS = {"curves": 100, "folds": 50}
MOST_FOLDS = 10


def until_diverged(scores):
    """A user would stop there under any rule, so no rule gets credit for it."""
    ends = [at + 1 for at, score in enumerate(scores) if not math.isfinite(score)]
    return scores[: min(ends, default=len(scores))]


def studies(path, direction, kind):
    """Seeded samples of a table's trials, with the folds shuffled, on 1 and on 4 workers."""
    table = read_curves(path, direction=direction)
    steps, rng = table.steps, np.random.default_rng(2027)
    for study in range(STUDIES):
        order = rng.permutation(steps)[:MOST_FOLDS] if kind == "folds" else steps
        rows = []
        for at in rng.permutation(len(table))[: TRIALS[kind]]:
            scores = dict(zip(table.curves[at].steps, table.curves[at].scores, strict=True))
            rows.append(until_diverged([scores.get(step, math.nan) for step in order]))
        final = "mean" if kind == "folds" else "last"
        yield Curves.of(rows, direction=direction, final=final), len(order), (1, 4)[study % 2]


def measured(make_rule, sample):
    """The mean cost, regret (1 is the median trial) and share of lost winners."""
    results = []
    for curves, steps, workers in sample:
        run = simulate(make_rule(steps), curves, workers=workers)
        finite = [loss for loss in curves.final_losses if loss < math.inf]
        spread = np.median(finite) - min(finite)
        regret = min(run.regret / spread, 1) if spread else run.winner_lost
        results.append((run.steps_used / (len(curves) * steps), regret, run.winner_lost))
    return np.mean(results, axis=0).tolist()


def peers_on(name, kind, sample):
    cache = Path("build", "peers", f"{Path(name).name}.json")
    if not cache.exists():
        results = {peer: measured(make, sample) for peer, make in peer_settings(kind).items()}
        cache.parent.mkdir(parents=True, exist_ok=True)
        cache.write_text(json.dumps(results))
    return json.loads(cache.read_text())


def cheapest(peers, regret):
    """The least cost at which any setting of the peers, or any mix of two, has this regret."""
    points = sorted([(0.0, 1.0), *((other, cost) for cost, other, _ in peers)])
    mixes = (
        np.interp(regret, (low[0], high[0]), (low[1], high[1]))
        for low, high in combinations(points, 2)
        if low[0] <= regret
    )
    return min([*mixes, *(cost for other, cost in points if other <= regret)])


def print_result(name, result, peers):
    cost, regret, lost = result
    ratio = cheapest(peers, regret) / cost
    print_row(name, f"{cost:.1%}", f"{regret:.4f}", f"{lost:.0%}", f"{ratio:.2f}x")


def main(folder, kind, *expressions):
    warnings.simplefilter("ignore")
    with open(Path(folder, "index.csv")) as file:
        rows = [row for row in csv.DictReader(file) if row["file"].startswith(f"{kind}/")]
    samples = {
        row["file"]: list(studies(Path(folder, row["file"]), row["direction"], kind))
        for row in rows
    }
    peers = {name: peers_on(name, kind, sample) for name, sample in samples.items()}
    overall = {
        peer: np.mean([of[peer] for of in peers.values()], axis=0) for peer in peer_settings(kind)
    }
    ours = {
        text: [
            measured(lambda steps, text=text: parse_rule(text.replace("STEPS", str(steps))), sample)
            for sample in samples.values()
        ]
        for text in expressions
    }
    columns = "Steps used", "Regret", "Winner lost", "Peers need"
    print_header("Rule", *columns)
    for name, result in (
        {text: np.mean(of, axis=0) for text, of in ours.items()} | overall
    ).items():
        print_result(name, result, overall.values())
    for text in expressions[:1]:
        print_header(f"{text} on", *columns)
        for name, result in zip(samples, ours[text], strict=True):
            print_result(Path(name).name.removesuffix(".csv.gz"), result, peers[name].values())


if __name__ == "__main__":
    main(*sys.argv[1:])
