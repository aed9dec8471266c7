"""What `Pace` sees of a study at one report. Steps serve only to line trials up."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from math import inf
from typing import NamedTuple

import attrs

from n4m_pure.containers import EMPTY_COLUMN, Column, Log, Table
from n4m_pure.history import Event, History, LossesByStep, Reported, without_own
from n4m_pure.rules.pace.endings import Endings, Lessons

_ENDINGS = Endings()
_LOSSES = LossesByStep()


@attrs.frozen(cache_hash=True)
class LossesAndEndings:
    """Two views as one, since asking a history for a view costs more than most folds."""

    def empty(self) -> tuple[Table[int, Column], Lessons]:
        return _LOSSES.empty(), _ENDINGS.empty()

    def fold(
        self, state: tuple[Table[int, Column], Lessons], event: Event
    ) -> tuple[Table[int, Column], Lessons]:
        columns, lessons = state
        if isinstance(event, Reported):
            return _LOSSES.fold(columns, event), lessons
        return columns, _ENDINGS.fold(lessons, event)


VIEW = LossesAndEndings()


class Sight(NamedTuple):
    report: Reported
    reports: Log[Reported]  # The trial's own. Only those before `report` may be read.
    latest: tuple[Reported, ...]  # Up to three of those.
    lessons: Lessons  # Of the other trials.
    columns: Mapping[int, Column]  # Every trial's losses by step, its own earlier ones included.
    before: Column  # The one of those at its previous step.
    peers: Column  # The other trials' losses at `peer_step`.
    peer_step: int  # This step, or the trial's previous one if most peers have not come further.
    reached: int  # How many reports the leader had made by this step; 0 without a leader.
    # How many reports the trial would have made, had it reported from the leader's first step on.
    age: int
    quarter: int  # Of its age, and at least 1.
    # Its best loss that many reports ago, or at a first report its own. None for a resumed trial,
    # until it has reported over the later half of its age.
    quarter_best: float | None


def sight_in(history: History, report: Reported) -> Sight:
    trial, (columns, lessons) = history.trials[report.trial], history.view(VIEW)
    if trial.finished:
        lessons = lessons.without(trial.finished)
    peers = without_own(columns.get(report.step, EMPTY_COLUMN), history, report)
    return sight_of(report, trial.reports, lessons, columns, peers)


def sight_of(
    report: Reported,
    reports: Log[Reported],
    lessons: Lessons,
    columns: Mapping[int, Column],
    peers: Column,
) -> Sight:
    """As `sight_in`, from the parts of a history. Fitting follows pruned trials on this way."""
    earlier, peer_step, first_step = report.earlier_reports, report.step, report.step
    latest: tuple[Reported, ...] = ()
    before = EMPTY_COLUMN
    if earlier:
        latest = reports.between(earlier - 3 if earlier > 3 else 0, earlier)
        previous, first_step = latest[-1], (reports[0] if earlier > 3 else latest[0]).step
        before = columns.get(previous.step, EMPTY_COLUMN)
        # Where workers keep in step, the first to report here has only the step before to go by.
        if 2 * len(peers) < len(before) - 1:
            peers = before.without(previous.loss) if previous.loss < inf else before
            peer_step = previous.step

    reached, age = 0, earlier + 1
    if lessons.podium:
        steps = lessons.podium.leader.steps
        reached = bisect_right(steps, report.step)
        if first_step > steps[0]:
            missed = bisect_left(steps, first_step)
            way = reached if reached < len(steps) else max(reached, age)
            age = age * way // (way - missed) if way > missed else 2 * age
    quarter, quarter_best = age // 4 or 1, None
    if age // 2 <= earlier:
        then = reports[earlier - quarter] if quarter > 1 else latest[-1] if earlier else report
        quarter_best = then.best_loss
    return Sight(
        report,
        reports,
        latest,
        lessons,
        columns,
        before,
        peers,
        peer_step,
        reached,
        age,
        quarter,
        quarter_best,
    )
