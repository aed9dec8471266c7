"""What `Pace` sees of a study at one report. Steps serve only to line trials up."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from math import inf
from typing import NamedTuple

from n4m_pure.containers import EMPTY_COLUMN, Column, Log
from n4m_pure.history import History, LossesByStep, Reported
from n4m_pure.rules.pace.endings import Endings, Lessons

ENDINGS = Endings()
LOSSES = LossesByStep()


class Sight(NamedTuple):
    report: Reported
    reports: Log[Reported]  # The trial's own. Only those before `report` may be read.
    lessons: Lessons  # Of the other trials.
    columns: Mapping[int, Column]  # Every trial's losses by step, its own earlier ones included.
    peers: Column  # The other trials' losses at `peer_step`.
    peer_step: int  # This step, or the trial's previous one if most peers have not come further.
    reached: int  # How many reports the leader had made by this step; 0 without a leader.
    # How many reports the trial would have made, had it reported from the leader's first step on.
    age: int
    # False for a resumed trial, until it has reported over the later half of its age.
    shows_its_pace: bool
    quarter: int  # Of its age, and at least 1.
    recent_gain: float  # How far its best loss fell over that many reports, or 0 without them.


def sight_in(history: History, report: Reported) -> Sight:
    trial, lessons = history.trials[report.trial], history.view(ENDINGS)
    if trial.finished:
        lessons = lessons.without(trial.finished)
    columns = history.view(LOSSES)
    peers = columns.get(report.step, EMPTY_COLUMN)
    if history.holds(report) and report.loss < inf:
        peers = peers.without(report.loss)
    return sight_of(report, trial.reports, lessons, columns, peers)


def sight_of(
    report: Reported,
    reports: Log[Reported],
    lessons: Lessons,
    columns: Mapping[int, Column],
    peers: Column,
) -> Sight:
    """As `sight_in`, from the parts of a history. Fitting follows pruned trials on this way."""
    earlier = report.earlier_reports
    peer_step, reached, age = report.step, 0, earlier + 1
    if earlier:
        # Where workers keep in step, the first to report here has only the step before to go by.
        previous = reports[earlier - 1]
        before = columns.get(previous.step, EMPTY_COLUMN)
        if 2 * len(peers) < len(before) - 1:
            peers = before.without(previous.loss) if previous.loss < inf else before
            peer_step = previous.step
    if lessons.podium:
        steps = lessons.podium.leader.steps
        reached = bisect_right(steps, report.step)
        first_step = reports[0].step if earlier else report.step
        if missed := bisect_left(steps, first_step):
            way = reached if reached < len(steps) else max(reached, age)
            age = age * way // (way - missed) if way > missed else 2 * age
    shows_its_pace, quarter, gain = age // 2 <= earlier, age // 4 or 1, 0.0
    if earlier and shows_its_pace:
        gain = reports[earlier - quarter].best_loss - report.best_loss
    return Sight(
        report,
        reports,
        lessons,
        columns,
        peers,
        peer_step,
        reached,
        age,
        shows_its_pace,
        quarter,
        gain,
    )
