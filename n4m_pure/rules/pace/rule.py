from __future__ import annotations

from math import inf, log2
from typing import ClassVar

import attrs

from n4m_pure.history import History, Reported, TrialId
from n4m_pure.rules import settings
from n4m_pure.rules.pace.fitted import MODEL
from n4m_pure.rules.pace.model import Model
from n4m_pure.rules.pace.sight import Sight, sight_in
from n4m_pure.rules.pace.signals import FEW_ENDED, signals_of
from n4m_pure.rules.protocol import BaseRule
from n4m_pure.rules.verdict import Verdict

# Each doubling of `caution` lowers the promise that a trial needs by this much.
PROMISE_PER_DOUBLING = 3.0
# Up to this share of what the leader has still to gain, a gain or a gap counts as nothing.
NEXT_TO_NOTHING = 0.1
# A leader peaked early if it was at its best within this share of its reports, and ended worse.
EARLY_PEAK = 0.85

_LEADER = "{threshold}, the score by then of the leading trial {reference!r}"
_PEER = "{threshold}, the best score of {peers:peer} at step {peer_step}"


@attrs.frozen
class Pace(BaseRule):
    """The default rule for epochs. It prunes a trial that is unlikely to catch up with the leader.

    The leader is the completed trial with the best final score. Until there is one, the best peer
    stands in. A diverged score is pruned. A trial that is not behind is kept, as is one with a
    `reprieve`. For any other, a small fitted model weighs the `Signals` into a *promise*, and the
    trial is pruned where that is strictly below -3 * log2(`caution`). So a higher `caution` prunes
    less.

    >>> history = History().start("a").report("a", 0, 0.6).report("a", 1, 0.4).report("a", 2, 0.3)
    >>> history = history.finish("a", "completed").start("x").report("x", 0, 0.9)
    >>> verdict = Pace().decide(history, "x", 1, 0.9)
    >>> verdict.prune, verdict.evidence["reference"], verdict.evidence["shortfall"]
    (True, 'a', 0.5)
    """

    caution: float = attrs.field(default=1.0, validator=settings.positive)

    needs_rising_steps = True
    revision = 3
    model: ClassVar[Model] = MODEL
    """The fitted model."""

    def judge(self, history: History, report: Reported) -> Verdict:
        sight = sight_in(history, report)
        threshold = threshold_of(sight)
        if threshold == inf:
            reason = "it has no finite score to be compared with at step {step}"
            return self.unjudged(report, reason)
        evidence: dict[str, TrialId | float] = {"threshold": history.score_of(threshold)}
        if podium := sight.lessons.podium:
            evidence["reference"], rival = podium.leader.trial, _LEADER
        else:
            evidence["peers"], evidence["peer_step"] = len(sight.peers), sight.peer_step
            rival = _PEER
        if report.loss == inf:
            return self.verdict(report, True, "{the_score} is behind " + rival, evidence)
        if report.loss <= threshold:
            return self.verdict(report, False, "{the_score} is not behind " + rival, evidence)

        evidence["shortfall"] = report.loss - threshold
        behind = "{the_score} is {shortfall} behind " + rival
        if reason_to_keep := reprieve(sight):
            return self.verdict(report, False, f"{behind}, but {reason_to_keep}", evidence)
        if (signals := signals_of(sight)) is None:
            return self.unjudged(report, behind + ", but its pace does not show yet", evidence)
        promise = evidence["promise"] = self.model.promise(signals)
        needed = evidence["promise_needed"] = 0.0 - PROMISE_PER_DOUBLING * log2(self.caution)
        prune = promise < needed
        outcome = (
            ", and its promise of catching up, {promise}, is below {promise_needed}"
            if prune
            else ", but its promise of catching up, {promise}, is not below {promise_needed}"
        )
        return self.verdict(report, prune, behind + outcome, evidence)


def threshold_of(sight: Sight) -> float:
    """The leader's latest loss by this step, or without a leader the best peer's. Else infinite."""
    if podium := sight.lessons.podium:
        return podium.leader.losses[sight.reached - 1] if sight.reached else inf
    return sight.peers[0] if sight.peers else inf


def reprieve(sight: Sight) -> str | None:
    """Why a trial that is behind is kept, whatever the model would say."""
    report, lessons = sight.report, sight.lessons
    if lessons.votes_for_last <= 0 and report.best_loss < lessons.record:
        return "it has beaten the best final score, and its best step may be the one that counts"
    if lessons.podium is None:
        return None

    leader, at = lessons.podium.leader, sight.reached - 1
    nothing = NEXT_TO_NOTHING * (leader.bests[at] - leader.target)
    if leader.losses[0] - leader.bests[at] < nothing and report.loss - leader.losses[at] < nothing:
        return "that is little beside what the leader had yet to learn"

    # One or two finishers cannot show whether a slow start pays in this study. Nor can a leader
    # that peaked early, since slower trials then have time to spare.
    few_ended = len(lessons.bests) < FEW_ENDED
    if few_ended and sight.age == 1:
        return "few trials have ended, and this is its first report"
    peaked_early = leader.overshoot > 0 and leader.peak <= EARLY_PEAK
    if (few_ended or peaked_early) and sight.quarter_best is not None:
        pace = (sight.quarter_best - report.best_loss) / sight.quarter
        reports_left = sight.age * max(len(leader.steps) / sight.reached - 1, 1)
        if pace * reports_left > max(report.best_loss - leader.target, 0):
            return "at its pace it would catch up, and a slow start may pay in this study"
    return None
