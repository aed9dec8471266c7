"""The signals that the fitted model weighs. None has a unit, and none reads the value of a step.

Gaps and gains are counted in *units*: a third of how far the good trials lie from the best one.
The *target* is the leader's final loss. Until there is a leader, the best peer stands in for it.
Where last scores count, the trial's *best* is that of its last four reports, except in its gains.
A constant factor only sets the size from which the model counts a signal by its log.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from math import inf, log
from operator import neg
from typing import NamedTuple

from n4m_pure.containers import EMPTY_COLUMN, Column
from n4m_pure.history import Reported
from n4m_pure.rules.pace.endings import Podium
from n4m_pure.rules.pace.sight import Sight

# With fewer ended trials than this, their quartile says little.
FEW_ENDED = 3
# A gain that is not slowing is expected to go on for this many more stretches.
MOST_STRETCHES = 6.0
_TINY = 1e-300


class Signals(NamedTuple):
    # The study.
    ended: float
    completed: float
    peers: float
    last_scores_count: float
    start_to_target: float  # How far the best finishers came, in all.
    peer_spread: float  # From the best peer to the median one.
    # The best few finishers. All are 0 until there is one.
    has_leader: float
    progress: float  # Along the leader's reports.
    leader_rank: float  # Among the peers here. If it was low, early scores mislead.
    leader_gain: float  # Over the later half of its way here.
    leader_to_gain: float  # From here to its end.
    most_to_gain: float  # The same, for the one of them that gained most.
    to_gain_spread: float
    leader_peak: float  # How far along its reports it was at its best.
    overshoot: float  # How much worse they ended than their best.
    podium_spread: float  # From the first of them to the last.
    ragged: float  # They differ in length, as where a trainer stops itself.
    # The trial, before this report.
    age: float
    previous_rank: float
    halfway_rank: float
    previous_gap: float  # To the leader, at that step.
    older_gain: float  # Over the third quarter of its age.
    noise: float
    # The shortfalls. A worse score lowers none of these, and changes none of the above.
    rank: float
    rank_among_ended: float  # Of its best loss.
    gap_here: float  # From the better of its last two losses to the leader's at this step.
    gap_in_noise: float  # The same, in their two noises.
    gap_in_gains: float  # To the target, in its own gains over the later half of its age.
    lag: float  # The log of how much longer it took than the leader to get this far.
    lag_for_way_left: float
    gap_at_its_pace: float  # To the target, if its recent gain holds to the leader's last step.
    gap_as_it_slows: float  # To the target, if its gain keeps shrinking as it has.
    gap_at_best: float  # To the target, if it gains as much as any of the best finishers did.


SHORTFALLS = Signals._fields[Signals._fields.index("rank") :]


def signals_of(sight: Sight) -> Signals | None:
    """None where an earlier loss that they would read is missing or diverged.

    The leader, or else a peer, must have a finite loss by this step.
    """
    if (quarter_best := sight.quarter_best) is None:
        return None
    report, latest, lessons, peers = sight.report, sight.latest, sight.lessons, sight.peers
    reached, age = sight.reached, sight.age
    loss, best, earlier = report.loss, report.best_loss, report.earlier_reports
    podium, count, ended = lessons.podium, len(peers), len(lessons.bests)
    best_peer, recent_gain = peers[0] if count else 0.0, quarter_best - best
    target = podium.leader.target if podium else best_peer

    # The trial's own past.
    level, whole_way = loss, 0.0
    gain = older_gain = noise = previous_rank = halfway_rank = 0.0
    if earlier:
        previous, noise = latest[-1], _noise_of(latest)
        halfway = previous if age < 4 else sight.reports[earlier - age // 2]
        if not (noise < inf and halfway.best_loss < inf):
            return None
        level = loss if loss < previous.loss else previous.loss
        gain, whole_way = halfway.best_loss - best, abs(halfway.best_loss - target)
        if earlier >= 2:
            older = latest[0] if age < 4 else halfway
            older_gain = older.best_loss - quarter_best
        halfway_rank = previous_rank = _own_rank(sight.before, previous.loss)
        if age >= 4:
            halfway_rank = _own_rank(sight.columns.get(halfway.step, EMPTY_COLUMN), halfway.loss)
        if lessons.votes_for_last > 0:  # An old record is then worth nothing.
            best = min(loss, *[each.loss for each in latest])

    # The unit. No score of this report enters it.
    spread = peers[count // 2] - best_peer if count else 0.0
    whole_way = max(podium.worst_start - target if podium else whole_way, spread, _TINY)
    if ended < FEW_ENDED:
        unit = spread + whole_way / 10
    else:
        unit = lessons.good_best - target if lessons.good_best > target else 0.0
        unit += peers[count // 4] - best_peer if count else 0.0
    unit = (unit + whole_way / 300) / 3
    trifle, gap = unit / 30, best - target

    # The leader's way.
    progress = leader_rank = leader_gain = to_gain = most_to_gain = least_to_gain = 0.0
    previous_gap = lag = lag_for_way_left = gap_at_its_pace = 0.0
    gap_here, leader_noise = level - target, 0.0
    if podium:
        leader, at = podium.leader, reached - 1
        length, bests = len(leader.steps), leader.bests
        way = reached if reached < length or age < length else age
        progress, to_gain = way / length, bests[at] - target
        least_to_gain, most_to_gain = _least_and_most_to_gain(podium, report.step, to_gain)
        leader_rank = peers.count_below(leader.losses[at]) / (count + 1)
        leader_gain = bests[at - way // 2 if at > way // 2 else 0] - bests[at]
        if earlier:
            then = (bisect_right(leader.steps, previous.step) or 1) - 1
            previous_gap = previous.loss - leader.losses[then]
        gap_here, leader_noise = level - leader.losses[at], leader.noises[at]
        lag = log(way / (bisect_left(bests, -best, key=neg) + 1))
        lag_for_way_left = lag / (0.3 - log(progress) if progress < 1 else 0.3)
        reports_left = age / progress - age if progress < 1 else 0.0
        gap_at_its_pace = gap - recent_gain / sight.quarter * reports_left

    slowing = older_gain - recent_gain if older_gain > recent_gain else 0.0
    stretches = min(recent_gain / (slowing + trifle), MOST_STRETCHES)
    # By position, since so many keywords would add a microsecond to each report.
    return Signals(
        ended,
        len(lessons.finals),  # completed
        count,  # peers
        lessons.votes_for_last > 0,  # last_scores_count
        whole_way / unit,  # start_to_target
        spread / unit,  # peer_spread
        podium is not None,  # has_leader
        progress,
        leader_rank,
        leader_gain / unit,
        to_gain / unit,  # leader_to_gain
        most_to_gain / unit,
        (most_to_gain - least_to_gain) / unit,  # to_gain_spread
        podium.leader.peak if podium else 0.0,  # leader_peak
        3 * podium.overshoot / unit if podium else 0.0,  # overshoot
        (podium.finishers[-1].target - target) / unit if podium else 0.0,  # podium_spread
        podium.ragged if podium else 0.0,  # ragged
        age,
        previous_rank,
        halfway_rank,
        previous_gap / unit,
        older_gain / unit,
        2 * noise / unit,  # noise
        (peers.count_below(loss) + 0.5) / (count + 1) - 0.5,  # rank
        (lessons.bests.count_below(best) + 0.5) / (ended + 1) - 0.5,  # rank_among_ended
        gap_here / unit / 10,
        gap_here / (noise + leader_noise + trifle) / 2,  # gap_in_noise
        gap / (gain + trifle) if earlier and gap > 0 else 0.0,  # gap_in_gains
        lag,
        lag_for_way_left,
        gap_at_its_pace / unit / 3,
        (gap - recent_gain * stretches) / unit if earlier >= 2 else 0.0,  # gap_as_it_slows
        (gap - most_to_gain) / unit if podium else 0.0,  # gap_at_best
    )


def _noise_of(latest: tuple[Reported, ...]) -> float:
    """Of up to three reports in a row: how far they lie behind their best, and off a line."""
    noise = 0.0
    for report in latest:
        noise += (report.loss - report.best_loss) / 4
    if len(latest) == 3:
        first, second, third = latest
        noise += abs(first.loss - 2 * second.loss + third.loss) / 4
    return noise


def _own_rank(column: Column, loss: float) -> float:
    """From -1/2 for the best to 1/2 for the worst. The column holds the loss itself."""
    return (column.count_below(loss) + 0.5) / (len(column) or 1) - 0.5


def _least_and_most_to_gain(podium: Podium, step: int, by_leader: float) -> tuple[float, float]:
    least = most = by_leader
    for other in podium.finishers[1:]:
        to_gain = other.bests[(bisect_right(other.steps, step) or 1) - 1] - other.target
        if to_gain > most:
            most = to_gain
        elif to_gain < least:
            least = to_gain
    return least, most
