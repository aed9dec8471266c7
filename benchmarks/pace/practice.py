"""Draws studies to practise on, and notes the signals and the stakes along each trial."""

from collections import deque
from math import inf
from typing import NamedTuple

import numpy as np

from benchmarks.pace.invented import invented_table, log_uniform
from benchmarks.studies import HABITS, RulePruner, Study, play
from n4m_pure import Reported
from n4m_pure.containers import EMPTY_COLUMN, Column, Log, Table
from n4m_pure.rules.pace.model import squasher
from n4m_pure.rules.pace.rule import reprieve, threshold_of
from n4m_pure.rules.pace.sight import VIEW, sight_in, sight_of
from n4m_pure.rules.pace.signals import signals_of

MOST_TRIALS = 110
STRIDE = 128  # Between two steps of a trial: room for a delay of its own.
WORKERS = (1, 1, 1, 2, 4, 8, 8, 8, 16)
# The best few trials of a study decide its regret, so they are followed closely and to their end.
CLOSELY_FOLLOWED, FULLY_FOLLOWED = 4, 8


def varied(rng, table, trials):
    """Some trials of a table, perhaps cut, thinned, narrowed to the better ones, noised or bent."""
    table = table[rng.permutation(len(table))[: 3 * trials]]
    if rng.random() < 0.4 and table.shape[1] > 8:
        table = table[:, : max(6, int(table.shape[1] * rng.uniform(0.25, 1)))]
    steps = table.shape[1]
    if rng.random() < (0.5 if steps < 150 else 0.8) and steps >= 16:
        stride = int(log_uniform(rng, 2, steps / 8 + 1))
        table = table[:, (steps - 1) % stride :: stride]
    if rng.random() < 0.15 and table.shape[1] > 10:
        table = table[:, rng.integers(1, table.shape[1] // 4) :]
    if rng.random() < 0.25 and len(table) >= 30:
        order = table[:, -1 if rng.random() < 0.5 else table.shape[1] // 4].argsort(kind="stable")
        table = table[np.sort(order[: max(20, int(len(table) * rng.uniform(0.3, 0.8)))])]
    ends = table[table[:, -1] < inf, -1]
    if len(ends) > 2 and (spread := np.median(ends) - ends.min()) > 0:
        if rng.random() < 0.2:
            sizes = log_uniform(rng, 0.02, 0.4) * rng.lognormal(0, 0.4, (len(table), 1))
            table = table + spread * sizes * rng.normal(size=table.shape)
        if rng.random() < 0.2:
            table = np.arcsinh((table - ends.min()) / (spread * log_uniform(rng, 0.5, 10)))
    return table[:trials]


def practice_study(rng, tables):
    """From one of `tables`, or invented where there are none."""
    while True:
        few = rng.random() < 0.05
        trials = int(rng.integers(4, 20) if few else log_uniform(rng, 20, MOST_TRIALS))
        if tables:
            table = varied(rng, tables[rng.integers(len(tables))], trials)
        else:
            table = invented_table(rng, 2 * trials)
            table = varied(rng, table, trials) if rng.random() < 0.5 else table[:trials]
        patience = max(int(table.shape[1] * log_uniform(rng, 0.05, 0.25)), int(rng.integers(2, 5)))
        study = Study.of(table, rng.choice(HABITS["curves"]), rng.choice(WORKERS), patience)
        if study.finals.min() < inf:
            return study


class Stakes(NamedTuple):
    """A study's choices: trial by trial from the best, and step by step within a trial."""

    inputs: np.ndarray  # The model's, at each choice.
    costs: np.ndarray  # The share of the study's steps that it takes to go on to the next choice.
    choices: np.ndarray  # How many each trial has.
    # The regret that is added when each trial is lost, and all the better ones with it.
    regrets: np.ndarray


class _Observer(RulePruner):
    """Prunes by a model, and follows pruned trials on as ghosts that the other trials never see.

    To save time, it looks at a trial ever more rarely as that gets older.
    """

    def __init__(self, study, model, rng):
        super().__init__(None)
        self.study, self.model = study, model
        self.needed = rng.normal()  # The caution varies, so that the fit leans on none.
        # Where steps are times, no two trials share one.
        self.delays = (rng.permutation(STRIDE) * (rng.random() < 0.04)).tolist()
        order = study.finals.argsort(kind="stable").tolist()
        self.places = {trial: place for place, trial in enumerate(order)}
        self.seen = {trial: {} for trial in order}  # The signals, by the count of earlier reports.
        self.next_look = dict.fromkeys(order, 0)
        self.clock, self.ghosts = 0, deque()

    def report(self, trial, step, loss):
        self.clock += 1
        self.haunt(self.clock)
        report = self.history.preview(trial, STRIDE * step + self.delays[trial], loss)
        signals = self.look(sight_in(self.history, report)) if self.is_due(report) else None
        self.history = self.history.record(report)
        return signals is not None and self.model.promise(signals) < self.needed

    def finish(self, trial, status, loss):
        if status == "pruned":
            reports, length = self.history.trials[trial].reports, len(self.study.curves[trial])
            if self.places[trial] >= FULLY_FOLLOWED:
                length = min(length, 4 * len(reports) + 6)
            due = self.clock + self.study.workers
            self.ghosts.append(_Ghost(due, reports, len(reports), length))
            if self.study.workers == 1:  # Nothing else would have happened while it ran on.
                self.haunt(inf)
        super().finish(trial, status, loss)

    def is_due(self, report):
        return self.next_look[report.trial] <= report.earlier_reports < self.study.steps - 1

    def look(self, sight):
        """The signals, where the rule would leave the choice to its model."""
        report = sight.report
        if report.loss <= threshold_of(sight) or reprieve(sight):
            return None
        if signals := signals_of(sight):
            trial, earlier = report.trial, report.earlier_reports
            rarity = 24 if self.places[trial] < CLOSELY_FOLLOWED else 6
            self.seen[trial][earlier] = signals
            self.next_look[trial] = earlier + 1 + earlier // rarity
        return signals

    def haunt(self, until):
        while self.ghosts and self.ghosts[0].due <= until:
            ghost = self.ghosts.popleft()
            last, earlier = ghost.reports[-1], len(ghost.reports)
            if earlier == ghost.length or (loss := self.study.curves[last.trial][earlier]) == inf:
                continue
            step, best = last.step + STRIDE, min(loss, last.best_loss)
            report = Reported(
                last.trial, last.number, 0, step, loss, loss, earlier, last.step, best
            )
            if self.is_due(report):
                self.look(ghost.sight_in(self.history, report))
            due, reports = ghost.due + self.study.workers, ghost.reports.append(report)
            self.ghosts.append(_Ghost(due, reports, ghost.real_reports, ghost.length))


class _Ghost(NamedTuple):
    due: int  # When it would report next.
    reports: Log[Reported]
    real_reports: int  # The history holds this many of them.
    length: int  # It is followed for this many.

    def sight_in(self, history, report):
        columns, lessons = history.view(VIEW)
        if ending := history.trials[report.trial].finished:
            lessons = lessons.without(ending)
        peers = columns.get(report.step, EMPTY_COLUMN)
        return sight_of(report, self.reports, lessons, _HauntedColumns(columns, self), peers)


class _HauntedColumns(NamedTuple):
    """The losses by step, as they would be had the ghost's reports been real."""

    columns: Table[int, Column]
    ghost: _Ghost

    def get(self, step, default):
        column, earlier = self.columns.get(step, default), step // STRIDE
        if earlier < self.ghost.real_reports:
            return column
        return column.add(self.ghost.reports[earlier].loss)


def stakes_of(study, model, rng):
    """Of the study as `model` plays it, or None where it had no choice to make."""
    observer = _Observer(study, model, rng)
    play(study, observer)
    observer.haunt(inf)
    seen = {trial: looks for trial, looks in observer.seen.items() if looks}
    if not seen:
        return None
    regrets = study.regrets()
    assured = np.delete(regrets, list(seen)).min(initial=1.0)
    costs = [np.diff([*looks, len(study.curves[trial]) - 1]) for trial, looks in seen.items()]
    signals = np.array([each for looks in seen.values() for each in looks.values()], float)
    return Stakes(
        inputs=squasher()(signals).astype(np.float32),
        costs=np.concatenate(costs) / sum(map(len, study.curves)),
        choices=np.array([len(looks) for looks in seen.values()]),
        regrets=np.diff([*np.minimum(regrets[list(seen)], assured), assured]),
    )


def practise(tables, model, seeds):
    """The stakes of a study for each seed."""
    rngs = map(np.random.default_rng, seeds)
    found = (stakes_of(practice_study(rng, tables), model, rng) for rng in rngs)
    return [stakes for stakes in found if stakes]
