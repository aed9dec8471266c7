"""The view of what the trials that have ended can teach."""

from __future__ import annotations

from itertools import accumulate, pairwise
from math import inf
from operator import attrgetter
from typing import NamedTuple

import attrs

from n4m_pure.containers import EMPTY_COLUMN, Column
from n4m_pure.history import Event, Finished, TrialId

PODIUM = 4
# A rounded best score can lie nearer the last one, so a final score must be far nearer to show it.
FAR_NEARER = 20
# How many reports a finisher's noise is averaged over.
NOISE_MEMORY = 10


class Finisher(NamedTuple):
    """A completed trial. Its lists run along its steps, which rise."""

    final: float  # Its final loss, or else its last.
    number: int
    trial: TrialId
    steps: list[int]
    losses: list[float]
    bests: list[float]
    noises: list[float]  # Its mean setback from one report to the next, of late.
    # Its final loss, held between its best and its last, since it may be of another metric.
    target: float
    overshoot: float  # How far its last loss is behind its best.
    peak: float  # The share of its reports that it took to reach its best.


class Podium(NamedTuple):
    """The best few finishers."""

    leader: Finisher
    finishers: tuple[Finisher, ...]  # The leader is the first.
    ragged: bool  # They differ in length.
    overshoot: float  # Their mean.
    worst_start: float


class Lessons(NamedTuple):
    finals: Column  # The finite final losses of the completed trials.
    bests: Column  # The best loss of each of those that reported, and of each pruned trial.
    good_best: float  # The best quartile of `bests`.
    # How many more finishers were scored by their last step than by an earlier, better one.
    votes_for_last: int
    ranking: tuple[Finisher, ...]  # One more than a podium, so that any can be left out.
    podium: Podium | None

    @property
    def record(self) -> float:
        """The best final loss, in the metric that is reported. -inf where there is none to beat."""
        if self.podium and (leader := self.podium.leader).target != leader.final:
            return leader.target
        return self.finals[0] if self.finals else -inf

    def without(self, ending: Finished) -> Lessons:
        """As if that trial had not ended."""
        finals, bests, final, best = self.finals, self.bests, _final(ending), _best(ending)
        finals = finals.without(final) if final < inf else finals
        bests = bests.without(best) if best < inf else bests
        votes = self.votes_for_last - _vote(ending)
        ranking = tuple(other for other in self.ranking if other.number != ending.number)
        return Lessons(finals, bests, _quartile(bests), votes, ranking, _podium(ranking))


@attrs.frozen(cache_hash=True)
class Endings:
    def empty(self) -> Lessons:
        return Lessons(EMPTY_COLUMN, EMPTY_COLUMN, inf, 0, (), None)

    def fold(self, lessons: Lessons, event: Event) -> Lessons:
        if not isinstance(event, Finished):
            return lessons
        finals, bests, _, votes, ranking, podium = lessons
        if (best := _best(event)) < inf:
            bests = bests.add(best)
        if (final := _final(event)) < inf:
            finals, votes = finals.add(final), votes + _vote(event)
            if best < inf and (len(ranking) <= PODIUM or final <= ranking[-1].final):
                # The numbers differ, so a tie on the final loss goes to the earlier start.
                ranking = tuple(sorted([*ranking, _finisher(event)])[: PODIUM + 1])
                podium = _podium(ranking)
        return Lessons(finals, bests, _quartile(bests), votes, ranking, podium)


def _best(ending: Finished) -> float:
    """Infinite for a trial that teaches nothing: it diverged, failed or was cancelled."""
    latest = ending.reports.last()
    if latest and (latest.loss if ending.status == "pruned" else _final(ending)) < inf:
        return latest.best_loss
    return inf


def _quartile(losses: Column) -> float:
    size = len(losses)
    return losses[size // 4] if size else inf


def _last(ending: Finished) -> float:
    """The loss at its highest step."""
    latest = ending.reports.last()
    if latest is None:
        return inf
    if latest.step < latest.highest_earlier_step:
        latest = max(ending.reports, key=attrgetter("step"))
    loss: float = latest.loss
    return loss


def _final(ending: Finished) -> float:
    if ending.status != "completed":
        return inf
    return _last(ending) if ending.loss is None else ending.loss


def _vote(ending: Finished) -> int:
    """1 where a trial was scored by its last step, -1 by its best, and 0 where nothing shows it."""
    if ending.status != "completed" or ending.loss is None or _best(ending) == inf:
        return 0
    from_last = abs(ending.loss - _last(ending))
    from_best = abs(ending.loss - _best(ending))
    return 1 if FAR_NEARER * from_last < from_best else -1 if from_best < from_last else 0


def _finisher(ending: Finished) -> Finisher:
    reports = sorted(ending.reports, key=attrgetter("step"))
    losses = [report.loss for report in reports]
    noises = [0.0]
    for count, (before, after) in enumerate(pairwise(losses), 1):
        setback = after - before if before < after < inf else 0.0
        noises.append(noises[-1] + (setback - noises[-1]) / min(count, NOISE_MEMORY))
    final, best = _final(ending), min(losses)
    last = next(loss for loss in reversed(losses) if loss < inf)
    return Finisher(
        final=final,
        number=ending.number,
        trial=ending.trial,
        steps=[report.step for report in reports],
        losses=losses,
        bests=list(accumulate(losses, min)),
        noises=noises,
        target=min(max(final, best), last),
        overshoot=last - best,
        peak=(losses.index(best) + 1) / len(losses),
    )


def _podium(ranking: tuple[Finisher, ...]) -> Podium | None:
    if not (finishers := ranking[:PODIUM]):
        return None
    return Podium(
        leader=finishers[0],
        finishers=finishers,
        ragged=len({len(each.steps) for each in finishers}) > 1,
        overshoot=sum(each.overshoot for each in finishers) / len(finishers),
        worst_start=max(next(loss for loss in each.losses if loss < inf) for each in finishers),
    )
