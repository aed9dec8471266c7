"""Reads a folder of score tables, draws seeded studies from them, and plays a pruner through one.

The folder holds an index.csv with the columns file and direction, and tables of trial, step and
score under curves/ and folds/. The part of a table's name before "__" is its source.
"""

import csv
from collections import deque
from itertools import product
from math import inf
from pathlib import Path
from typing import NamedTuple

import numpy as np

from n4m_pure import History, decide_and_report

# A trial is scored by its last step; by its best; or by its best, in a trainer that stops itself.
HABITS = {"curves": ("last", "best", "patience"), "folds": ("mean",)}
TRIALS = {"curves": (30, 100), "folds": (20, 60)}
WORKERS = (1, 8)
MOST_FOLDS = 10
STUDIES_PER_TABLE = 48
# The tables of a source are much alike, so no more than this many add to its weight.
MOST_WEIGHT = 4


def read_sources(folder, kind):
    """By source, its tables of losses: a row for each trial, with inf where it has diverged."""
    with open(Path(folder, "index.csv"), encoding="utf-8") as index:
        directions = {row["file"]: row["direction"] for row in csv.DictReader(index)}
    sources = {}
    for name in sorted(name for name in directions if name.startswith(f"{kind}/")):
        cells = np.loadtxt(Path(folder, name), delimiter=",", skiprows=1)
        places = tuple(cells[:, :2].T.astype(int))
        table = np.full([axis.max() + 1 for axis in places], inf)
        table[places] = cells[:, 2] if directions[name] == "minimize" else -cells[:, 2]
        table[~np.isfinite(table)] = inf
        sources.setdefault(Path(name).name.partition("__")[0], []).append(table)
    return dict(sorted(sources.items()))


def weight_of(tables):
    return min(len(tables), MOST_WEIGHT)


class Study(NamedTuple):
    habit: str
    workers: int
    steps: int  # The most that a trial may run.
    curves: list[list[float]]  # As they would run unpruned. Only a last loss can be inf.
    finals: np.ndarray

    @classmethod
    def of(cls, table, habit, workers, patience):
        steps, trials = np.arange(table.shape[1]), np.arange(len(table))
        bests = np.minimum.accumulate(table, axis=1)
        stops = np.isinf(table) | (steps == steps[-1])
        if habit == "patience":
            stops[:, patience:] |= bests[:, patience:] == bests[:, :-patience]
        ends = stops.argmax(axis=1)
        scored = {"last": table, "mean": table.cumsum(axis=1) / (steps + 1)}.get(habit, bests)
        finals = np.where(np.isinf(table[trials, ends]), inf, scored[trials, ends])
        curves = [row[: end + 1] for row, end in zip(table.tolist(), ends, strict=True)]
        return cls(habit, workers, len(steps), curves, finals)

    def regrets(self):
        """Of settling for each trial: 0 for the best, and 1 for the median trial or a worse one."""
        behind = self.finals - self.finals.min()
        median = np.median(behind[behind < inf])
        return np.minimum(behind / median, 1.0) if median else (behind > 0) * 1.0

    def outcome(self, steps_run, completed):
        """The share of the unpruned study's steps that was run, and the regret."""
        return steps_run / sum(map(len, self.curves)), self.regrets()[completed].min(initial=1.0)


def studies_of(tables, kind):
    """Every habit, size and number of workers in turn, over the tables of one source."""
    shapes = list(product(HABITS[kind], TRIALS[kind], WORKERS))
    for number in range(STUDIES_PER_TABLE * weight_of(tables)):
        rng = np.random.default_rng([0, number])
        habit, trials, workers = shapes[number % len(shapes)]
        table = tables[sum(divmod(number, len(shapes))) % len(tables)]
        table = table[rng.permutation(len(table))[:trials]]
        if kind == "folds":
            table = table[:, rng.permutation(table.shape[1])[:MOST_FOLDS]]
        study = Study.of(table, habit, workers, patience=max(3, table.shape[1] // 10))
        if study.finals.min() < inf:
            yield study


def play(study, pruner):
    """The outcome where workers report in turn. Nobody tells the pruner the last step, but a prune
    there is ignored. A trial that diverges fails under any pruner, so none gets credit for it."""
    waiting, running = deque(range(len(study.curves))), deque()
    steps_run, completed = 0, []
    while waiting or running:
        while waiting and len(running) < study.workers:
            pruner.start(waiting[0])
            running.append((waiting.popleft(), 0))
        trial, step = running.popleft()
        curve = study.curves[trial]
        steps_run += 1
        if curve[step] == inf:
            pruner.finish(trial, "failed", None)
        elif pruner.report(trial, step, curve[step]) and step + 1 < study.steps:
            pruner.finish(trial, "pruned", None)
        elif step + 1 < len(curve):
            running.append((trial, step + 1))
        else:
            pruner.finish(trial, "completed", float(study.finals[trial]))
            completed.append(trial)
    return study.outcome(steps_run, completed)


class RulePruner:
    """One of our rules, for one study."""

    def __init__(self, rule):
        self.rule, self.history = rule, History()

    def start(self, trial):
        self.history = self.history.start(trial)

    def report(self, trial, step, loss):
        verdict, self.history = decide_and_report(self.rule, self.history, trial, step, loss)
        return verdict.prune

    def finish(self, trial, status, loss):
        self.history = self.history.finish(trial, status, loss)
