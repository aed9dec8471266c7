from __future__ import annotations

import attrs

from n4m_pure.history import History, LossesByStep, Reported, statistics
from n4m_pure.rules import settings
from n4m_pure.rules.protocol import BaseRule
from n4m_pure.rules.sentence import WARMING_UP
from n4m_pure.rules.verdict import Verdict

_LOSSES = LossesByStep()


@attrs.frozen
class Median(BaseRule):
    """Prunes a score that is strictly worse than the median of its peers. A tie is kept.

    The peers are all other trials with a finite score at this step, whatever became of them.
    The rule waits for step `warmup_steps`, and for `min_peers` peers. It is the median pruner of
    nirs4all-methods; for Optuna's, see `Percentile`.

    >>> history = History().start("a").report("a", 0, 0.4).start("b").report("b", 0, 0.6)
    >>> print(Median(min_peers=2).decide(history.start("x"), "x", 0, 0.9))
    Prune (Median): the score 0.9 at step 0 is worse than the median 0.5 of 2 peers.
    """

    min_peers: int = attrs.field(default=10, validator=settings.integer(least=1))
    warmup_steps: int = attrs.field(default=0, validator=settings.integer(least=0))

    needs_rising_steps = True

    def judge(self, history: History, report: Reported) -> Verdict:
        if report.step < self.warmup_steps:
            return self.unjudged(report, WARMING_UP)
        losses = _LOSSES.peers(history, report)
        peers = len(losses)
        if peers < self.min_peers:
            reason = (
                "only {peers:peer} reported at step {step}, and it takes {rule.min_peers}"
                if peers
                else "no peer reported at step {step}"
            )
            return self.unjudged(report, reason, {"peers": peers})

        threshold = statistics.median(losses)
        prune = report.loss > threshold
        reason = (
            "{the_score} is worse than the median {threshold} of {peers:peer}"
            if prune
            else "{the_score} is no worse than the median {threshold} of {peers:peer}"
        )
        evidence = {"threshold": history.score_of(threshold), "peers": peers}
        return self.verdict(report, prune, reason, evidence)
