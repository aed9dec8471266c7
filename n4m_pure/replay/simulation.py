"""What a replay found."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from math import inf

import attrs

from n4m_pure.history import History, TrialId, statistics
from n4m_pure.replay.anytime import Anytime
from n4m_pure.replay.clock import Ending, Fate, Outcome
from n4m_pure.replay.curves import Curves
from n4m_pure.replay.manifest import Manifest, digest_of
from n4m_pure.rules import Rule
from n4m_pure.search import Params


def steps_unrecorded(curves: Curves, among: Iterable[TrialId]) -> int:
    """The most that those trials could still have run, were they as long as any."""
    among = set(among)
    steps = curves.steps if among else []
    short = (curve for curve in curves.curves if curve.trial in among)
    return sum(len(steps) - bisect_right(steps, curve.steps[-1]) for curve in short)


def as_share_of_the_gap(regret: float, finals: Sequence[float]) -> float:
    """0 at the best of the sorted, finite `finals`, and 1 from their median on."""
    half_the_gap = statistics.median(finals) / 2 - finals[0] / 2  # The whole could overflow.
    return min(regret / 2 / half_the_gap, 1.0) if half_the_gap else float(regret > 0)


@attrs.frozen(repr=False)
class Simulation:
    """What one rule would have done to a table of curves, in one order."""

    rule: Rule
    """The rule."""
    curves: Curves
    """The table."""
    history: History
    """The study as it would have gone."""
    endings: tuple[Ending, ...]
    """For each trial as it ended, its `outcome`, and the `steps` and `time` spent by then."""
    seed: int | None = None
    """The seed, if one was given."""
    settings: Mapping[str, object] = attrs.field(factory=dict, hash=False)
    """The other arguments of the call."""
    params: tuple[Params, ...] = attrs.field(default=(), hash=False)
    """For `simulate_search`, the parameters of each trial."""
    outcomes: tuple[Outcome, ...] = attrs.field(init=False)
    """What became of each trial, in the order of the table."""

    @outcomes.default
    def _outcomes(self) -> tuple[Outcome, ...]:
        by_trial = {ending.outcome.trial: ending.outcome for ending in self.endings}
        return tuple(by_trial[curve.trial] for curve in self.curves.curves)

    @property
    def manifest(self) -> Manifest:
        """What the figures were made from."""
        return Manifest.of([self.rule], digest_of(self.curves), self.seed, **self.settings)

    @property
    def anytime(self) -> Anytime:
        """The best score so far, against steps and against time."""
        return Anytime.of(self.history, self.endings)

    def count(self, fate: Fate) -> int:
        """How many trials met this fate: "completed", "pruned" or "censored"."""
        return sum(outcome.fate == fate for outcome in self.outcomes)

    @property
    def trials(self) -> int:
        """How many trials there were."""
        return len(self.outcomes)

    @property
    def steps_total(self) -> int:
        """How many steps the table has."""
        return self.curves.steps_total

    @property
    def steps_used(self) -> int:
        """How many of those were run."""
        return sum(outcome.reports for outcome in self.outcomes)

    @property
    def steps_unknown(self) -> int:
        """The most that the censored trials could still have run, were they as long as any."""
        censored = (outcome.trial for outcome in self.outcomes if outcome.fate == "censored")
        return steps_unrecorded(self.curves, censored)

    @property
    def time_share(self) -> float | None:
        """The share of the recorded time that was used, if every curve was timed."""
        used = total = 0.0
        for curve, outcome in zip(self.curves.curves, self.outcomes, strict=True):
            if curve.durations is None:
                return None
            used += sum(curve.durations[: outcome.reports])
            total += sum(curve.durations)
        return used / total if total else None

    @property
    def pruned(self) -> int:
        """How many trials were pruned."""
        return self.count("pruned")

    @property
    def censored(self) -> int:
        """How many trials the rule kept until their record, which was cut short, ran out."""
        return self.count("censored")

    def _best(self) -> tuple[float, TrialId | None]:
        finishers = (
            (loss, curve.trial)
            for loss, curve, outcome in zip(
                self.curves.final_losses, self.curves.curves, self.outcomes, strict=True
            )
            if outcome.fate == "completed" and loss < inf
        )
        return min(finishers, key=lambda finisher: finisher[0], default=(inf, None))

    @property
    def best_trial(self) -> TrialId | None:
        """The best trial that completed with a finite score."""
        return self._best()[1]

    @property
    def best_score(self) -> float | None:
        """The final score of `best_trial`."""
        loss, trial = self._best()
        return None if trial is None else self.history.score_of(loss)

    @property
    def regret(self) -> float | None:
        """How far `best_score` is behind the best final score recorded.

        It is inf where the rule let no finite trial complete, and None where none ever did.
        """
        recorded = min(self.curves.final_losses)
        return None if recorded == inf else self._best()[0] - recorded

    @property
    def relative_regret(self) -> float | None:
        """`regret` as a share of the gap from the best to the median final score, and at most 1."""
        regret, finals = (
            self.regret,
            sorted(loss for loss in self.curves.final_losses if loss < inf),
        )
        return None if regret is None else as_share_of_the_gap(regret, finals)

    @property
    def winner_lost(self) -> bool:
        """Whether every trial with the best final score was pruned."""
        return bool(self.regret)

    @property
    def lost_winner(self) -> Outcome | None:
        """Where the winner was lost, if it was."""
        losses = self.curves.final_losses
        return self.outcomes[losses.index(min(losses))] if self.winner_lost else None

    def __repr__(self) -> str:
        return (
            f"<Simulation of {self.rule!r}: {self.steps_used} of {self.steps_total} steps, "
            f"regret {self.regret}>"
        )
