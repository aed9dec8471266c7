"""The bandit policy of Azure Machine Learning, with a slack amount.

At every second step, a trial stops when its best score is behind the best of any other trial up to
that step by more than the slack.
"""

import math

import attrs

from n4m_pure import Verdict
from tests.properties.planted.planting import Planted, curve_up_to, loss_of

SLACK, INTERVAL, DELAY = 0.5, 2, 2
BUGS = (
    *("inverted", "tie_pruned", "slack_subtracted", "slack_in_the_scores_sign", "worst_peer"),
    *("interval_off_by_one", "delay_off_by_one", "peers_later_steps", "reads_later_reports"),
    *("best_is_always_the_least", "minus_infinity_leads", "remembers_leader", "absolute_gap"),
    *("skips_finished_trials", "only_running_peers"),
)


@attrs.frozen
class Bandit(Planted):
    def decide(self, history, trial, step, score):
        is_due = step % INTERVAL == self.pick(0, interval_off_by_one=1)
        if not is_due or self.pick(step < DELAY, delay_off_by_one=step <= DELAY):
            return Verdict(False, "no check is due", judged=False)
        if self.bug == "skips_finished_trials" and history.trials[trial].finished:
            return Verdict(False, "it has ended", judged=False)
        peers = self._peers(history, trial, step)
        if not peers:
            return Verdict(False, "it has no peer", judged=False)
        leader = self.pick(min, worst_peer=max)(peers)
        if self.bug == "best_is_always_the_least":
            leader = min(peers, key=history.score_of)
        if self.bug == "remembers_leader":
            leader = self.memory["leader"] = min(leader, self.memory.get("leader", leader))

        own = list(curve_up_to(history, trial, step, score).values())
        if self.bug == "reads_later_reports":
            own += [loss_of(history, one) for one in history.trials[trial].scores.values()]
        slack = self.pick(
            SLACK, slack_subtracted=-SLACK, slack_in_the_scores_sign=history.score_of(SLACK)
        )
        gap = min(own) - leader
        prune = self.pick(
            gap > slack,
            inverted=gap < slack,
            tie_pruned=gap >= slack,
            absolute_gap=abs(gap) > slack,
        )
        return Verdict(prune or not math.isfinite(score), "it is set against the leader")

    def _peers(self, history, trial, step):
        scores = [
            score
            for name, other in history.trials.items()
            if name != trial and not (self.bug == "only_running_peers" and other.finished)
            for at, score in other.scores.items()
            if at <= step or self.bug == "peers_later_steps"
        ]
        counts = self.pick(math.isfinite, minus_infinity_leads=lambda one: not math.isnan(one))
        return [history.score_of(score) for score in scores if counts(score)]


def definition(scan):
    curves = scan.curves.values()
    so_far = [loss for curve in curves for step, loss in curve.items() if step <= scan.step]
    leader = min(so_far, default=math.inf)
    if scan.step not in range(DELAY, scan.step + 1, INTERVAL) or leader == math.inf:
        return None
    return scan.loss == math.inf or min(scan.own.values()) > leader + SLACK
