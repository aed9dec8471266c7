from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from math import inf, sqrt
from operator import attrgetter
from typing import NamedTuple

import attrs

from n4m_pure.history import History, Reported, TrialId
from n4m_pure.rules import settings
from n4m_pure.rules.paired_racing.baseline import Baseline
from n4m_pure.rules.paired_racing.noise import Noise, noise_of
from n4m_pure.rules.paired_racing.tally import Tally
from n4m_pure.rules.paired_racing.view import Leader, Race, Races
from n4m_pure.rules.protocol import BaseRule
from n4m_pure.rules.verdict import Verdict

STANDARD_ERRORS = 1.5
# With this many degrees of freedom behind the noise, the margin is doubled.
FEW_FREEDOMS = 2
# Means that differ by less than this share of the noise are tied: sums of equal worth round apart.
TIE = 1e-6

_RACES = Races()
_TOTAL = attrgetter("total")
_DIVERGED = "it has diverged on a fold, and trial {reference!r} has not"


class _Contest(NamedTuple):
    """A trial against its reference."""

    reference: TrialId
    running: bool  # Whether the reference is.
    shared_folds: int
    folds: int | None
    gap: float
    expected_gap: float
    noise: Noise


@attrs.frozen
class PairedRacing(BaseRule):
    """Prunes a trial that is unlikely to end with a better mean than the best other trial.

    Steps are folds, in any order, and a step must mean the same fold in every trial. The reference
    is the best completed trial or, until there is one, the best running trial on the same folds.
    The gap is the mean difference from it over the k folds that they share, of n. The best eight
    trials tell on which folds it was lucky, and how noisy a difference is. A trial that is behind
    is pruned when its gap, less that luck, exceeds the margin

        1.5 * caution * noise * sqrt(1 / k - 1 / n) * doubt * promise

    where doubt = 1 + 2 / (the noise's degrees of freedom), and promise is
    sqrt((1 + leaders) / (1 + ahead)): of the up to eight best other trials on just its folds,
    `ahead` did better there. A tie is kept, and one diverged fold prunes.

    The rule waits for a fold shared with a completed trial, or for two shared with a running one.
    It never prunes on the last fold, which it knows from a completed trial or from `last_step`.
    It is a measured heuristic, with no guarantee. A higher `caution` prunes less.

    >>> history = History().start("a").report("a", 0, 0.1).report("a", 1, 0.3)
    >>> history = history.finish("a", "completed").start("x")
    >>> print(PairedRacing().decide(history, "x", 0, 0.9).reason)
    on 1 shared fold of 2 it is 0.8 behind trial 'a', beyond the margin of 0.45
    """

    caution: float = attrs.field(default=1.0, validator=settings.positive)

    races_folds = True
    revision = 2

    def judge(self, history: History, report: Reported) -> Verdict:
        race = history.view(_RACES)
        tally = race.tally(history, report)
        leaders = race.leaders_beside(history, report, tally)
        if tally.baseline:
            contest = self._against_a_finisher(report, tally, tally.baseline)
        else:
            folds = None if history.last_step is None else history.last_step + 1
            contest = self._against_a_runner(report, tally, race, leaders, folds)
        if isinstance(contest, Verdict):
            return contest
        return self._compare(report, tally, leaders, contest)

    def _against_a_finisher(
        self, report: Reported, tally: Tally, baseline: Baseline
    ) -> _Contest | Verdict:
        reference, shared, folds = baseline.trial, tally.shared, len(baseline.folds)
        if 0 < shared < folds and not tally.diverged:
            gap, expected_gap = tally.gaps / shared, (tally.gaps - tally.luck) / shared
            return _Contest(reference, False, shared, folds, gap, expected_gap, baseline.noise)
        evidence = {"reference": reference, "shared_folds": shared, "folds": folds}
        if shared == 0:
            return self.unjudged(report, "it shares no fold with trial {reference!r}", evidence)
        if shared == folds:
            reason = (
                "it has run all {folds:fold} of trial {reference!r}, so nothing is left to save"
            )
            return self.unjudged(report, reason, evidence)
        return self.verdict(report, True, _DIVERGED, evidence)

    def _against_a_runner(
        self,
        report: Reported,
        tally: Tally,
        race: Race,
        leaders: Sequence[Leader],
        folds: int | None,
    ) -> _Contest | Verdict:
        best, shared = next(filter(race.can_still_win, leaders), None), tally.folds
        if best is None:
            reason = (
                "no other trial has completed with finite scores on its folds, "
                "and no running trial leads on the same folds"
            )
            return self.unjudged(report, reason)
        evidence = {"reference": best.trial, "shared_folds": shared}
        if folds is not None and shared >= folds:
            reason = "it has run all {shared_folds:fold}, so nothing is left to save"
            return self.unjudged(report, reason, evidence)
        if tally.diverged:
            return self.verdict(report, True, _DIVERGED, evidence)
        if shared == 1:
            reason = "no other trial has completed, and one fold cannot tell a gap from noise"
            return self.unjudged(report, reason, evidence)
        noise = noise_of(best.profile, [other.profile for other in leaders if other is not best])
        gap = (tally.total - best.total) / shared
        return _Contest(best.trial, True, shared, folds, gap, gap, noise)

    def _compare(
        self, report: Reported, tally: Tally, leaders: Sequence[Leader], contest: _Contest
    ) -> Verdict:
        reference, running, shared, folds, gap, expected_gap, (noise, freedom) = contest
        tie = TIE * noise
        ahead = bisect_left(leaders, tally.total - tie * tally.folds, key=_TOTAL)
        error = noise * sqrt(1 / shared - 1 / (folds or inf))
        doubt = 1 + FEW_FREEDOMS / freedom
        promise = sqrt((1 + len(leaders)) / (1 + ahead))
        margin = STANDARD_ERRORS * self.caution * error * doubt * promise
        behind = gap > tie
        prune = behind and expected_gap > margin

        evidence = {
            "reference": reference,
            "shared_folds": shared,
            "folds": folds,
            "gap": gap,
            "expected_gap": expected_gap,
            "margin": margin,
            "noise": noise,
            "leaders": len(leaders),
            "ahead": ahead,
        }
        reason = "on {shared_folds:shared fold}" + (" of {folds}" if folds else "")
        reason += " it is {gap} behind " if behind else " it is no worse than "
        reason += "the running trial {reference!r}" if running else "trial {reference!r}"
        if behind:
            if expected_gap != gap:
                reason += ", or {expected_gap} allowing for how well those folds suited that trial"
            reason += (", beyond" if prune else ", within") + " the margin of {margin}"
        return self.verdict(report, prune, reason, evidence)
