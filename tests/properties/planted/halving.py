"""Asynchronous successive halving (Li et al., 2020), in its stopping form, on a view."""

import math

import attrs

from n4m_pure import Reported, Verdict
from tests.properties.planted.planting import Planted, loss_of

FACTOR = 3
RUNGS = [FACTOR**power - 1 for power in range(12)]
BUGS = (
    *("inverted", "ties_count_as_better", "rank_off_by_one", "quota_rounded_up", "own_peer"),
    *("rungs_from_one", "ignores_direction", "all_rungs_pooled", "fold_changes_state"),
    *("diverged_peers_counted", "nan_score_kept", "only_earlier_trials", "counts_calls"),
    *("skips_the_fifth_rung", "trial_zero_is_no_peer"),
)


@attrs.frozen
class ByStep:
    in_place: bool

    def empty(self):
        return {}

    def fold(self, reports, event):
        if not isinstance(event, Reported):
            return reports
        reports = reports if self.in_place else dict(reports)
        reports[event.step] = (*reports.get(event.step, ()), event)
        return reports


@attrs.frozen
class Halving(Planted):
    def decide(self, history, trial, step, score):
        rungs = self.pick(RUNGS, skips_the_fifth_rung=RUNGS[:4])
        if self.pick(step, rungs_from_one=step - 1) not in rungs:
            return Verdict(False, "it is between rungs", judged=False)
        peers = self._peers(history, trial, step)
        count = len(peers) + 1
        quota = self.pick(count // FACTOR, quota_rounded_up=math.ceil(count / FACTOR))
        if self.bug == "counts_calls":
            self.memory["calls"] = self.memory.get("calls", 0) + 1
            quota = min(quota, self.memory["calls"] // 40)
        if count < FACTOR:
            return Verdict(False, "it has too few peers", judged=False)

        loss = loss_of(history, score)
        if self.bug == "nan_score_kept" and math.isnan(score):
            loss = score
        if self.bug == "ignores_direction" and loss < math.inf:
            loss, peers = score, [history.score_of(peer) for peer in peers]
        better = sum(
            self.pick(peer < loss, inverted=peer > loss, ties_count_as_better=peer <= loss)
            for peer in peers
        )
        prune = self.pick(better >= quota, rank_off_by_one=better > quota)
        return Verdict(prune or loss == math.inf, "it is ranked at a rung")

    def _peers(self, history, trial, step):
        by_step = history.view(ByStep(in_place=self.bug == "fold_changes_state"))
        reports = by_step.get(step, ())
        if self.bug == "all_rungs_pooled":
            reports = [one for rung in RUNGS for one in by_step.get(rung, ())]
        number = history.trials[trial].number
        return [
            one.loss
            for one in reports
            if self.pick(
                one.number != number,
                own_peer=True,
                only_earlier_trials=one.number < number,
                trial_zero_is_no_peer=one.trial and one.number != number,
            )
            and (one.loss < math.inf or self.bug == "diverged_peers_counted")
        ]


def definition(scan):
    ranked = sorted([*scan.peers(), scan.loss])
    if scan.step not in RUNGS or len(ranked) < FACTOR:
        return None
    return scan.loss not in ranked[: len(ranked) // FACTOR]
