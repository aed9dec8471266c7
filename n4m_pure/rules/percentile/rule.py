from __future__ import annotations

from math import inf
from typing import Any, Literal

import attrs

from n4m_pure.history import History, Reported
from n4m_pure.rules import settings
from n4m_pure.rules.percentile.finishers import Finishers, Gauge
from n4m_pure.rules.protocol import BaseRule
from n4m_pure.rules.sentence import WARMING_UP
from n4m_pure.rules.verdict import Verdict


@attrs.frozen
class Percentile(BaseRule):
    """Prunes a score that is strictly worse than a percentile of the completed trials.

    The peers are the trials that had completed when this one started (or by now, with
    `peers_as_of="now"`), each with its finite score at this step. A lower `percentile` is harsher
    in both directions. A tie is kept. With a `dispersion`, the gap must exceed `kappa` of them.

    The rule waits for `startup_trials` completed trials, for step `warmup_steps`, and for
    `min_trials` peers. After the warm-up it judges one report in each run of `interval_steps`.
    `compare="best", peers_as_of="now"` gives Optuna's `PercentilePruner`.

    >>> history = History().start("a").report("a", 0, 0.4).finish("a", "completed").start("x")
    >>> print(Percentile(startup_trials=1).decide(history, "x", 0, 0.9))
    Prune (Percentile): the score 0.9 at step 0 is worse than 0.4, percentile 50 of 1 peer.
    """

    percentile: float = attrs.field(
        default=50,
        validator=settings.number("a number strictly between 0 and 100", lambda p: 0 < p < 100),
    )
    startup_trials: int = attrs.field(default=5, kw_only=True, validator=settings.integer(least=0))
    warmup_steps: int = attrs.field(default=0, kw_only=True, validator=settings.integer(least=0))
    min_trials: int = attrs.field(default=1, kw_only=True, validator=settings.integer(least=1))
    interval_steps: int = attrs.field(default=1, kw_only=True, validator=settings.integer(least=1))
    dispersion: Literal["std", "iqr", "mad"] | None = attrs.field(
        default=None, kw_only=True, validator=settings.one_of("std", "iqr", "mad", None)
    )
    kappa: float = attrs.field(default=1.0, kw_only=True, validator=settings.not_negative)
    compare: Literal["latest", "best"] = attrs.field(
        default="latest", kw_only=True, validator=settings.one_of("latest", "best")
    )
    peers_as_of: Literal["ask", "now"] = attrs.field(
        default="ask", kw_only=True, validator=settings.one_of("ask", "now")
    )

    _finishers: Finishers = attrs.field(init=False, eq=False, repr=False)

    needs_rising_steps = True

    def __attrs_post_init__(self) -> None:
        finishers = Finishers(self.peers_as_of == "ask", with_moments=self.dispersion == "std")
        object.__setattr__(self, "_finishers", finishers)

    @classmethod
    def variance_aware(cls, **other_settings: Any) -> Percentile:
        """The median, with a margin of one standard deviation."""
        return cls(**{"dispersion": "std", **other_settings})

    def judge(self, history: History, report: Reported) -> Verdict:
        step = report.step
        if step < self.warmup_steps:
            return self.unjudged(report, WARMING_UP)
        due = step - (step - self.warmup_steps) % self.interval_steps
        if report.highest_earlier_step >= due:
            reason = "step {step} lies between checks, and the next is due at step {next_step}"
            return self.unjudged(report, reason, {"next_step": due + self.interval_steps})
        gauge = Gauge(self.percentile, self.dispersion, history.direction == "maximize")
        completed, count, bar, spread = self._finishers.peers(history, report, gauge)
        if completed < (self.startup_trials or 1):
            return self._starting_up(history, report, completed)
        needed = max(self.min_trials, 2 if self.dispersion else 1)
        if count < needed:
            reason = (
                "{peers} of the completed trials reported at step {step}, and it takes {needed}"
            )
            return self.unjudged(report, reason, {"peers": count, "needed": needed})

        evidence: dict[str, Any] = {"threshold": history.score_of(bar), "peers": count}
        loss, subject = report.loss, "{the_score}"
        if self.compare == "best" and loss != inf:
            loss, subject = report.best_loss, "its best score by step {step}, {best_score},"
            evidence["best_score"] = history.score_of(loss)
        margin, source = 0.0, "percentile {rule.percentile} of {peers:peer}"
        if self.dispersion:
            margin = self.kappa * spread if self.kappa else 0.0
            source += " ({percentile}) with a margin of {rule.kappa} {rule.dispersion} ({spread})"
            evidence["percentile"], evidence["spread"] = evidence["threshold"], spread
            evidence["threshold"] = history.score_of(bar + margin)
        prune = loss == inf or loss - bar > margin
        relation = " is worse than {threshold}, " if prune else " is no worse than {threshold}, "
        return self.verdict(report, prune, subject + relation + source, evidence)

    def _starting_up(self, history: History, report: Reported, completed: int) -> Verdict:
        evidence = {"completed": completed, "needed": self.startup_trials or 1}
        reason = "{completed} of {needed} start-up trials have completed"
        own = history.trials[report.trial].status == "completed"
        if self._finishers.completed_by_now(history) - own > completed:
            reason = (
                ("only {completed}" if completed else "none")
                + " of {needed} start-up trials had completed when this trial started"
                + "; peers_as_of='now' counts the later ones too"
            )
        return self.unjudged(report, reason, evidence)
