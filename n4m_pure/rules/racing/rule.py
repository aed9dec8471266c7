from __future__ import annotations

from math import inf, log, sqrt

import attrs

from n4m_pure.history import History, Reported
from n4m_pure.rules import settings
from n4m_pure.rules.protocol import BaseRule
from n4m_pure.rules.racing.standings import FEWEST_SCORES, Standings
from n4m_pure.rules.verdict import Verdict

_STANDINGS = Standings()

_DIVERGED = "it has diverged, and trial {reference!r} has the mean {reference_mean}"
_MEANS = "its mean {mean} of {scores:score} is "
_REFERENCE = " the mean {reference_mean} of trial {reference!r}"
_BEHIND = _MEANS + "more than {margin} behind" + _REFERENCE
_CLOSE = _MEANS + "not more than {margin} behind" + _REFERENCE
_HOPELESS = (
    _CLOSE + "; with so few scores no gap could suffice, as all lie within a range of {score_range}"
)


@attrs.frozen
class Racing(BaseRule):
    """Hoeffding racing: prunes when the bounds on its mean and on the best mean no longer meet.

    Steps are repeated measurements, such as folds, and may come in any order. A mean of n scores
    has the radius R * sqrt(ln(2 / `delta`) / 2n). R is `score_range`, or else the range of all
    finite scores (1 if that is 0). The best is the other trial with the best mean, the earlier on
    a tie. Both need two scores. One diverged score makes a mean worse than every finite one.
    Bounds that touch are kept.

    With the default settings, **no finite score is pruned with 7 folds or fewer**. This is the
    racing pruner of nirs4all-methods.

    >>> history = History().start("a").report("a", 0, 0.1).report("a", 1, 0.1)
    >>> history = history.start("x").report("x", 0, 0.9)
    >>> print(Racing(score_range=0.25).decide(history, "x", 1, 0.9).reason)
    its mean 0.9 of 2 scores is more than 0.4802 behind the mean 0.1 of trial 'a'
    """

    delta: float = attrs.field(
        default=0.05,
        validator=settings.number("a number strictly between 0 and 1", lambda delta: 0 < delta < 1),
    )
    score_range: float | None = attrs.field(
        default=None, validator=attrs.validators.optional(settings.positive)
    )

    races_folds = True

    def judge(self, history: History, report: Reported) -> Verdict:
        if report.earlier_reports + 1 < FEWEST_SCORES:
            return self.unjudged(report, "it has 1 score, and a race takes 2")
        own, best, observed_range = _STANDINGS.race(history, report)
        if best is None:
            reason = "no other trial has 2 or more scores, all of them finite"
            return self.unjudged(report, reason)
        score_of = history.score_of
        evidence = {"reference": best.trial, "reference_mean": score_of(best.standing)}
        if own.standing == inf:
            return self.verdict(report, True, _DIVERGED, evidence)

        score_range = self.score_range or observed_range or 1.0
        confidence = log(2 / self.delta)
        own_radius = score_range * sqrt(confidence / (2 * own.scores))
        best_radius = score_range * sqrt(confidence / (2 * best.scores))
        bound, threshold = own.standing - own_radius, best.standing + best_radius
        prune, margin = bound > threshold, own_radius + best_radius
        evidence["mean"], evidence["scores"] = score_of(own.standing), own.scores
        evidence["bound"], evidence["threshold"] = score_of(bound), score_of(threshold)
        evidence["margin"], evidence["score_range"] = margin, score_range
        hopeless = margin >= score_range >= observed_range
        reason = _BEHIND if prune else _HOPELESS if hopeless else _CLOSE
        return self.verdict(report, prune, reason, evidence)
