"""The three things that can happen to a trial.

A history makes its own events, and adds what follows from the earlier ones, so that a view or a
rule need not look back. A *loss* is a score turned into "lower is better", and is `inf` for a
diverged score. With several objectives, scores and losses are tuples.
"""

from __future__ import annotations

from typing import Any, Literal, NamedTuple, TypeAlias

from n4m_pure.containers import Log

TrialId: TypeAlias = int | str
Direction: TypeAlias = Literal["minimize", "maximize"]
Ending: TypeAlias = Literal["completed", "pruned", "failed", "cancelled"]
Status: TypeAlias = Literal["running"] | Ending
# A number, a NumPy scalar, a 0-d tensor, or a tuple of them: checked when it is given.
Score: TypeAlias = Any


class Started(NamedTuple):
    trial: TrialId
    number: int  # How many trials started before this one.
    position: int  # How many events came before this one.

    def __repr__(self) -> str:
        return f"Started(trial={self.trial!r})"


class Reported(NamedTuple):
    trial: TrialId
    number: int
    position: int
    step: int
    score: Score
    loss: Score
    earlier_reports: int  # Of this trial.
    highest_earlier_step: int  # Of this trial; -1 for its first report.
    best_loss: float  # Of this trial up to and including this report; inf with several objectives.

    def __repr__(self) -> str:
        return f"Reported(trial={self.trial!r}, step={self.step}, score={self.score!r})"


class Finished(NamedTuple):
    trial: TrialId
    number: int
    position: int
    status: Ending
    score: Score | None
    loss: Score | None
    error: str | None
    reports: Log[Reported]  # The trial's, as they arrived.

    def __repr__(self) -> str:
        error = "" if self.error is None else f", error={self.error!r}"
        return (
            f"Finished(trial={self.trial!r}, status={self.status!r}, score={self.score!r}{error})"
        )


Event: TypeAlias = Started | Reported | Finished
