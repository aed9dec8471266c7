from __future__ import annotations

from bisect import bisect_right
from math import ceil, inf, sqrt
from typing import Any

import attrs

from n4m_pure.history import History, LossesByStep, Reported
from n4m_pure.rules import settings
from n4m_pure.rules.pace.leaders import Leaders
from n4m_pure.rules.protocol import BaseRule
from n4m_pure.rules.verdict import Verdict

WINDOW = 2
# The credit that a trial gets, as a multiple of its recent gain.
CREDIT_AT_THE_END = 0.5
CREDIT_WITHOUT_A_LEADER = 3.0
# Steps may be of any size, and a float may not.
_MOST_LENGTHS_LEFT = 10**12

_LEADERS = Leaders()
_LOSSES = LossesByStep()
_LEVEL = "at step {step} its level {level}, with {credit} of credit for its recent gain, is "


@attrs.frozen
class Pace(BaseRule):
    """Prunes a trial that is behind the leader by more than its own progress could make up.

    Its *level* is the best of its last 2 * `caution` scores (rounded up, and at least two); the
    rule waits for that many. Its *gain* is how far its best score has moved over the later half of
    its reports. The leader is the completed trial with the best final score, and the threshold is
    the leader's best score by this step, though never better than its last. The trial is pruned
    when its level is strictly worse than that even after a credit of
    `caution` * gain * sqrt(leader's resource / own resource) / 2. A diverged score is pruned.
    Where the leader was scored by its best step, a trial that has beaten that score is kept.

    Until a trial has completed, the threshold is the best quartile of the peers at this step, and
    the credit is `caution` * gain * 3. This is a measured heuristic, with no guarantee.

    >>> history = History().start("a").report("a", 0, 0.6).report("a", 1, 0.3)
    >>> history = history.finish("a", "completed").start("x").report("x", 0, 0.9)
    >>> dict(Pace().decide(history, "x", 1, 0.65).evidence)
    {'reference': 'a', 'threshold': 0.3, 'level': 0.65, 'credit': 0.125}
    """

    caution: float = attrs.field(default=1.0, validator=settings.positive)

    needs_rising_steps = True

    def judge(self, history: History, report: Reported) -> Verdict:
        step, reports = report.step, report.earlier_reports + 1
        window = max(WINDOW * self.caution, WINDOW)
        if reports < window:
            reason = "with {reports:report}, it shows no pace yet"
            return self.unjudged(report, reason, {"reports": reports})
        evidence: dict[str, Any]
        if leader := _LEADERS.best_other(history, report.number):
            evidence, source = {"reference": leader.trial}, "the pace of trial {reference!r}"
            reached = bisect_right(leader.steps, step)
            if not reached or (threshold := leader.pace[reached - 1]) == inf:
                reason = "the leader, trial {reference!r}, had no finite score by step {step}"
                return self.unjudged(report, reason, evidence)
            length = min(max(leader.steps[-1], step) + 1, (step + 1) * _MOST_LENGTHS_LEFT)
            multiple = CREDIT_AT_THE_END * sqrt(length / (step + 1))
        elif peers := _LOSSES.peers(history, report):
            evidence, source = {"peers": len(peers)}, "the best quartile of {peers:peer}"
            threshold, multiple = peers[len(peers) // 4], CREDIT_WITHOUT_A_LEADER
        else:
            reason = "no trial has completed, and no peer reported at step {step}"
            return self.unjudged(report, reason)
        evidence["threshold"] = history.score_of(threshold)
        if report.loss == inf:
            reason = "{the_score} is behind {threshold}, " + source
            return self.verdict(report, True, reason, evidence)

        if leader and leader.scored_by_its_best and report.best_loss < leader.loss:
            reason = "trial {reference!r} was scored by its best step, and this one has beaten that"
            return self.verdict(report, False, reason, evidence)

        level = report.loss
        for back in range(1, ceil(window)):
            level = min(level, history.earlier_report(report, back).loss)
        gain = history.earlier_report(report, reports - reports // 2).best_loss - report.best_loss
        credit = self.caution * multiple * gain
        evidence["level"], evidence["credit"] = history.score_of(level), credit
        prune = level - threshold > credit
        outcome = "still behind {threshold}, " if prune else "not behind {threshold}, "
        return self.verdict(report, prune, _LEVEL + outcome + source, evidence)
