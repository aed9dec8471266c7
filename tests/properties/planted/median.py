"""The median stopping rule of Google Vizier (Golovin et al., 2017).

A trial stops when its best score is worse than the median of the completed trials' running means.
"""

import math
import statistics

import attrs

from n4m_pure import Verdict
from tests.properties.planted.planting import Planted, curve_up_to, loss_of

WARMUP, FEWEST = 1, 3
BUGS = (
    *("inverted", "tie_pruned", "warmup_off_by_one", "fewest_off_by_one", "own_finished_peer"),
    *("ignores_direction", "peers_keep_their_sign", "pruned_peers", "reads_later_reports"),
    *("latest_not_best", "mean_not_median", "upper_median", "peers_whole_curve"),
    *("nan_peers_kept", "nan_score_kept", "remembers_bar", "crashes_at_step_60"),
    "crashes_past_512_peers",
)


@attrs.frozen
class MedianStopping(Planted):
    def decide(self, history, trial, step, score):
        means = self._running_means(history, trial, step)
        if step < self.pick(WARMUP, warmup_off_by_one=WARMUP + 1):
            return Verdict(False, "it is warming up", judged=False)
        if len(means) < self.pick(FEWEST, fewest_off_by_one=FEWEST - 1):
            return Verdict(False, "it has too few peers", judged=False)
        if self.pick(False, crashes_at_step_60=step >= 60, crashes_past_512_peers=len(means) > 512):
            raise IndexError("its buffer is full")

        middle = self.pick(
            statistics.median, mean_not_median=statistics.fmean, upper_median=statistics.median_high
        )
        bar = middle(means)
        if self.bug == "remembers_bar":
            bar = self.memory.setdefault(step, bar)
        own = list(curve_up_to(history, trial, step, score).values())
        if self.bug == "reads_later_reports":
            own += [loss_of(history, one) for one in history.trials[trial].scores.values()]
        best = self.pick(min(own), latest_not_best=own[-1])
        if self.bug == "ignores_direction":
            best, bar = history.score_of(best), history.score_of(bar)
        prune = self.pick(best > bar, inverted=best < bar, tie_pruned=best >= bar)
        diverged = self.pick(not math.isfinite(score), nan_score_kept=math.isinf(score))
        return Verdict(prune or diverged, "it is set against the median")

    def _running_means(self, history, trial, step):
        statuses = self.pick({"completed"}, pruned_peers={"completed", "pruned"})
        means = []
        for name, other in history.trials.items():
            is_other = name != trial or self.bug == "own_finished_peer"
            if is_other and other.status in statuses and step in other.scores:
                until = self.pick(step, peers_whole_curve=math.inf)
                scores = [one for at, one in other.scores.items() if at <= until]
                is_bad = self.pick(lambda one: not math.isfinite(one), nan_peers_kept=math.isinf)
                if not any(map(is_bad, scores)):
                    mean = math.fsum(scores) / len(scores)
                    means.append(self.pick(history.score_of(mean), peers_keep_their_sign=mean))
        return means


def definition(scan):
    curves = [scan.curves[trial] for trial in scan.completed if scan.step in scan.curves[trial]]
    so_far = [[loss for step, loss in curve.items() if step <= scan.step] for curve in curves]
    means = [statistics.fmean(losses) for losses in so_far if math.inf not in losses]
    if scan.step < WARMUP or len(means) < FEWEST:
        return None
    return scan.loss == math.inf or min(scan.own.values()) > statistics.median(means)
