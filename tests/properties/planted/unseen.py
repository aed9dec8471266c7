"""Bugs that were written once the checker was finished, so that it was not tuned on them.

Each rule has bugs of seven kinds, in this order: off by one, itself as a peer, a slip of direction,
hidden state, ties, NaN and the wrong peers. Only `benchmarks/checking.py` runs them. Whoever tunes
the checker on these must write others.
"""

import math
import statistics

import attrs

from n4m_pure import Finished, Verdict
from tests.properties.planted.planting import Planted, curve_up_to, loss_of

_WAITING = Verdict(False, "a guard holds", judged=False)


@attrs.frozen
class Truncation(Planted):
    """Truncation selection: from step 2, the worst quarter of the trials at a step is stopped."""

    def decide(self, history, trial, step, score):
        scores = [
            other.scores[step]
            for name, other in history.trials.items()
            if step in other.scores
            and self.pick(name != trial, own_peer=True)
            and self.pick(other.status != "failed", failed_peers=True)
        ]
        counts = self.pick(math.isfinite, infinite_peers=lambda one: one == one)
        peers = [history.score_of(one) for one in scores if counts(one)]
        if self.bug == "remembers_peers":
            peers = self.memory.setdefault((len(history.trials), step), peers)
        if step < self.pick(2, delay=1) or len(peers) < 3:
            return _WAITING
        loss = self.pick(loss_of(history, score), own_sign=score if score == score else math.inf)
        no_better = sum(self.pick(peer >= loss, tie=peer > loss) for peer in peers)
        return Verdict(no_better < (len(peers) + 1) // 4 or not math.isfinite(score), "by rank")


def truncation(scan):
    standing = [trial for trial in scan.curves if scan.history.trials[trial].status != "failed"]
    peers = scan.peers(standing)
    if scan.step < 2 or len(peers) < 3:
        return None
    return scan.loss > peers[-((len(peers) + 1) // 4)]


@attrs.frozen
class Finishers:
    statuses: tuple
    in_place: bool

    def empty(self):
        return []

    def fold(self, endings, event):
        if not isinstance(event, Finished) or event.status not in self.statuses:
            return endings
        if self.in_place:
            endings += [event]
            return endings
        return [*endings, event]


@attrs.frozen
class BestAgainstMedian(Planted):
    """Optuna's median pruner: the trial's best score against the completed trials at this step."""

    def decide(self, history, trial, step, score):
        statuses = self.pick(("completed",), cancelled_peers=("completed", "cancelled"))
        endings = history.view(Finishers(statuses, self.bug == "fold_appends"))
        others = [end for end in endings if end.trial != trial or self.bug == "own_peer"]
        at_step = (one.loss for end in others for one in end.reports if one.step == step)
        peers = [loss for loss in at_step if loss < math.inf]
        if len(others) < self.pick(4, startup=5) or not peers:
            return _WAITING
        own = curve_up_to(history, trial, step, score).values()
        best = self.pick(min(own), least_score=min(own, key=history.score_of))
        bar = statistics.median(peers)
        diverged = self.pick(not math.isfinite(score), only_nan_diverges=math.isnan(score))
        return Verdict(diverged or self.pick(best > bar, tie=best >= bar), "by the median")


def best_against_median(scan):
    peers = scan.peers(scan.completed)
    if len(scan.completed) < 4 or not peers:
        return None
    return scan.loss == math.inf or min(scan.own.values()) > statistics.median(peers)


@attrs.frozen
class HoeffdingRace(Planted):
    """A race of means (Maron and Moore, 1993), with a fixed radius of 1 / sqrt(n)."""

    def decide(self, history, trial, step, score):
        own = list(curve_up_to(history, trial, step, score).values())
        if self.bug == "remembers_scores":
            own = self.memory.setdefault(trial, [])
            own.append(loss_of(history, score))
            del own[:-50]
        uppers = []
        for name, other in history.trials.items():
            losses = [loss_of(history, one) for one in other.scores.values()]
            if self.bug == "drops_nan":
                losses = [loss for loss in losses if loss < math.inf]
            is_peer = self.pick(name != trial, own_peer=True)
            is_out = self.pick(other.status == "pruned", pruned_peers=False)
            if is_peer and not is_out and losses and math.inf not in losses:
                radius = self._radius(losses)
                radius = self.pick(radius, radius_in_the_scores_sign=history.score_of(radius))
                uppers.append(statistics.fmean(losses) + radius)
        if not uppers:
            return _WAITING
        lower = statistics.fmean(own) - self._radius(own)
        return Verdict(self.pick(lower > min(uppers), tie=lower >= min(uppers)), "by the bounds")

    def _radius(self, losses):
        return 1 / math.sqrt(len(losses) + self.pick(0, count=1))


def hoeffding_race(scan):
    def bound(curve, side):
        return statistics.fmean(curve.values()) + side / math.sqrt(len(curve))

    racing = (one for one in scan.curves if scan.history.trials[one].status != "pruned")
    best = min((bound(scan.curves[one], 1) for one in racing if scan.curves[one]), default=math.inf)
    return None if best == math.inf else bound(scan.own, -1) > best


RULES = [
    (
        Truncation,
        [
            "delay",
            "own_peer",
            "own_sign",
            "remembers_peers",
            "tie",
            "infinite_peers",
            "failed_peers",
        ],
        truncation,
    ),
    (
        BestAgainstMedian,
        [
            "startup",
            "own_peer",
            "least_score",
            "fold_appends",
            "tie",
            "only_nan_diverges",
            "cancelled_peers",
        ],
        best_against_median,
    ),
    (
        HoeffdingRace,
        [
            "count",
            "own_peer",
            "radius_in_the_scores_sign",
            "remembers_scores",
            "tie",
            "drops_nan",
            "pruned_peers",
        ],
        hoeffding_race,
    ),
]
