from __future__ import annotations

from math import sqrt
from typing import Any

import attrs

from n4m_pure.history import History, Reported
from n4m_pure.rules import settings
from n4m_pure.rules.paired_racing.pairing import Pairings
from n4m_pure.rules.protocol import BaseRule
from n4m_pure.rules.verdict import Verdict

STANDARD_ERRORS = 1.5

_PAIRINGS = Pairings()
_GAP = "on {shared_folds:shared fold} of {folds} it is {gap} behind trial {reference!r}"
_WITHOUT_LUCK = " ({expected_gap} without that trial's luck)"


@attrs.frozen
class PairedRacing(BaseRule):
    """Prunes a trial that is unlikely to end with a better mean than the best completed trial.

    Steps are folds, in any order, and a step must mean the same fold in every trial. The gap is
    the mean difference from the best trial over the k folds that they share, of its n. Two
    runners-up tell on which folds the best trial was lucky, and how noisy a difference is. The
    trial is pruned when its gap, less that luck, exceeds 1.5 * `caution` times the standard error
    noise * sqrt((n - k) / (n * k)). A tie is kept, and one diverged fold prunes.

    The rule waits for a completed trial and a shared fold, and never prunes on the last fold. It is
    a measured heuristic, with no guarantee.

    >>> history = History().start("a").report("a", 0, 0.1).report("a", 1, 0.3)
    >>> history = history.finish("a", "completed").start("x")
    >>> print(PairedRacing().decide(history, "x", 1, 0.7).reason)
    on 1 shared fold of 2 it is 0.4 behind trial 'a', beyond the margin of 0.15
    """

    caution: float = attrs.field(default=1.0, validator=settings.positive)

    races_folds = True

    def judge(self, history: History, report: Reported) -> Verdict:
        baseline, _, diverged, shared, gaps, luck = _PAIRINGS.pairing(history, report)
        if baseline is None:
            reason = "no other trial has completed with finite scores on its folds"
            return self.unjudged(report, reason)
        folds = len(baseline.folds)
        evidence: dict[str, Any] = {
            "reference": baseline.trial,
            "shared_folds": shared,
            "folds": folds,
        }
        if shared == 0:
            reason = "it shares no fold with trial {reference!r}"
            return self.unjudged(report, reason, evidence)
        if shared == folds:
            reason = (
                "it has run all {folds:fold} of trial {reference!r}, so nothing is left to save"
            )
            return self.unjudged(report, reason, evidence)
        if diverged:
            reason = "it has diverged on a fold, and trial {reference!r} has not"
            return self.verdict(report, True, reason, evidence)

        error = baseline.noise * sqrt((folds - shared) / (folds * shared))
        evidence["gap"] = gaps / shared
        expected_gap = evidence["expected_gap"] = (gaps - luck) / shared
        margin = evidence["margin"] = STANDARD_ERRORS * self.caution * error
        prune = expected_gap > margin
        outcome = ", beyond the margin of {margin}" if prune else ", within the margin of {margin}"
        return self.verdict(
            report, prune, _GAP + (_WITHOUT_LUCK if luck else "") + outcome, evidence
        )
