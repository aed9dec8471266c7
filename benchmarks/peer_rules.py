"""The pruners that our rules are measured against, each over a grid of settings.

The real ones would take hours, so these are lean copies that serve one study each. The tests hold
those of Optuna's pruners against the originals.
"""

from bisect import bisect_left, insort
from collections import defaultdict
from functools import cache, partial
from itertools import count, product
from math import ceil, inf, log
from statistics import fmean
from zlib import crc32

import numpy as np

from benchmarks.studies import play

STUDY_NAME = "peer"  # Optuna deals trials into brackets by it.


class _Peer:
    def __init__(self):
        self.curves = defaultdict(list)  # By trial.
        self.sorted_losses = defaultdict(list)  # By step, or by rung.
        self.completed, self.best_final, self.best_curve = 0, inf, None

    def start(self, trial):
        pass

    def report(self, trial, step, loss):
        self.curves[trial].append(loss)
        return self.prunes(trial, step, loss)

    def finish(self, trial, status, loss):
        self.completed += status == "completed"
        if status == "completed" and loss < self.best_final:
            self.best_final, self.best_curve = loss, self.curves[trial]


def _quantile(ordered, share):
    below, beyond = divmod(share * (len(ordered) - 1), 1)
    low = ordered[int(below)]
    return low + beyond * (ordered[int(below) + 1] - low) if beyond else low


class OptunaPercentile(_Peer):
    def __init__(self, percent, warmup):
        super().__init__()
        self.share, self.warmup, self.bests = percent / 100, warmup, defaultdict(lambda: inf)

    def prunes(self, trial, step, loss):
        self.bests[trial] = min(self.bests[trial], loss)
        if step < self.warmup or self.completed < 5 or not self.sorted_losses[step]:
            return False
        return self.bests[trial] > _quantile(self.sorted_losses[step], self.share)

    def finish(self, trial, status, loss):
        super().finish(trial, status, loss)
        if status == "completed":
            for step, earlier in enumerate(self.curves[trial]):
                insort(self.sorted_losses[step], earlier)


class OptunaHalving(_Peer):
    """Successive halving. Given `most_steps`, it is Hyperband."""

    def __init__(self, first_rung, factor, most_steps=None):
        super().__init__()
        self.first_rung, self.factor, self.rungs = first_rung, factor, {}
        brackets = int(log(most_steps / first_rung, factor)) + 1 if most_steps else 1
        self.tickets = []
        for bracket in range(brackets):
            halvings = brackets - 1 - bracket
            self.tickets += [bracket] * ceil(brackets * factor**halvings / (halvings + 1))

    def start(self, trial):
        bracket = self.tickets[crc32(f"{STUDY_NAME}_{trial}".encode()) % len(self.tickets)]
        self.rungs[trial] = bracket, self.first_rung * self.factor**bracket

    def report(self, trial, step, loss):
        bracket, rung = self.rungs[trial]
        if step < rung:
            return False
        self.rungs[trial], rivals = (bracket, rung * self.factor), self.sorted_losses[bracket, rung]
        insort(rivals, loss)
        return bisect_left(rivals, loss) >= max(len(rivals) // self.factor, 1)


class EngineMedian(_Peer):
    """That of nirs4all-methods, with a warm-up."""

    def __init__(self, fewest_peers, warmup):
        super().__init__()
        self.fewest_peers, self.warmup = fewest_peers, warmup

    def report(self, trial, step, loss):
        if step < self.warmup:
            return False
        peers = self.sorted_losses[step]
        median = _quantile(peers, 0.5) if len(peers) >= self.fewest_peers else inf
        insort(peers, loss)
        return loss > median


class EngineAsha(_Peer):
    """That of nirs4all-methods, for which every step is a rung."""

    def __init__(self, factor):
        super().__init__()
        self.factor = factor

    def report(self, trial, step, loss):
        insort(rivals := self.sorted_losses[step], loss)
        places = len(rivals) // self.factor
        return places > 0 and loss > rivals[places - 1]


@cache
def _p_value(signed_ranks):
    from scipy.stats import wilcoxon

    return wilcoxon(signed_ranks, alternative="greater", zero_method="zsplit").pvalue


class OptunaWilcoxon(_Peer):
    def __init__(self, percent):
        super().__init__()
        self.level = percent / 100

    def prunes(self, trial, step, loss):
        own = self.curves[trial]
        if not step or not self.best_curve or fmean(own) <= fmean(self.best_curve):
            return False
        gaps = np.subtract(own, self.best_curve[: len(own)])
        # The test reads only signs and ranks, and few patterns of those occur.
        ranks = np.sign(gaps) * (np.unique(abs(gaps), return_inverse=True)[1] + 1)
        return _p_value(tuple(sorted(ranks.tolist()))) < self.level


class BehindTheBest(_Peer):
    """Bergman, Purucker and Hutter: the mean so far, against a summary of the best trial."""

    def __init__(self, summary):
        super().__init__()
        self.summary = summary

    def prunes(self, trial, step, loss):
        return bool(self.best_curve) and fmean(self.curves[trial]) > self.summary(self.best_curve)


def _in_steps(size, study):
    """A float stands for that share of the study's steps."""
    return max(round(size * study.steps), 1) if isinstance(size, float) else size


def stopping(kind, settings, study):
    return play(study, kind(*(_in_steps(setting, study) for setting in settings)))


def _pausing(study, rungs):
    """All trials pause at each rung, given as its steps and how many trials then go on."""
    lengths = np.array([len(curve) for curve in study.curves])
    allowed, alive = lengths.copy(), list(range(len(lengths)))
    for steps, places in rungs:
        alive = [trial for trial in alive if lengths[trial] > steps]
        if not alive:
            break
        alive.sort(key=lambda trial: study.curves[trial][steps - 1])
        allowed[alive[places:]], alive = steps, alive[:places]
    return study.outcome(allowed.sum(), allowed == lengths)


def synchronous_halving(first_rung, factor, study):
    first, trials = _in_steps(first_rung, study), len(study.curves)
    return _pausing(study, ((first * factor**k, ceil(trials / factor ** (k + 1))) for k in count()))


def i_epoch(steps, places, study):
    """Egele, Mohr, Viering and Balaprakash: a single rung, from which the best few go on."""
    return _pausing(study, [(_in_steps(steps, study), places)])


def _on_running_means(peer, study):
    means = [(np.cumsum(curve) / (np.arange(len(curve)) + 1)).tolist() for curve in study.curves]
    return peer(study._replace(curves=means))


def _grid(peer, *axes):
    if isinstance(peer, type):
        return [partial(stopping, peer, settings) for settings in product(*axes)]
    return [partial(peer, *settings) for settings in product(*axes)]


def peer_settings(kind):
    """Functions from a study to its outcome. The first is Optuna's default for that kind."""
    factors = 2, 3, 4
    if kind == "folds":
        ladders = [
            *_grid(OptunaPercentile, (50, 25, 10), (0, 1, 2)),
            *_grid(OptunaHalving, (1, 2), factors),
            *_grid(synchronous_halving, (1, 2, 3), factors),
        ]
        return [
            *_grid(OptunaWilcoxon, (10, 20, 30, 40, 55)),
            *_grid(BehindTheBest, (max, fmean)),
            *_grid(EngineMedian, [10], [0]),
            *_grid(_on_running_means, ladders),
        ]
    first_rungs = 1, 2, 4, 0.05, 0.1, 0.2, 0.33, 0.5
    return [
        *_grid(OptunaPercentile, (50, 25), (0, 0.05, 0.1, 0.25, 0.5)),
        *_grid(OptunaHalving, first_rungs, factors),
        *_grid(OptunaHalving, (1, 0.1), [3], [1.0]),
        *_grid(EngineMedian, (10, 3), (0, 0.1, 0.25)),
        *_grid(EngineAsha, (2, 3)),
        *_grid(synchronous_halving, first_rungs, factors),
        *_grid(i_epoch, first_rungs, (3, 10)),
    ]
