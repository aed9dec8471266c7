"""The three things that can happen to a trial.

A history makes its own events, and adds what follows from the earlier ones, so that a view or a
rule need not look back. A *loss* is a score turned into "lower is better", and is `inf` for a
diverged score. With several objectives, scores and losses are tuples.
"""

from __future__ import annotations

from typing import Any, Literal, NamedTuple, TypeAlias

from n4m_pure.containers import Log

TrialId: TypeAlias = int | str
"""The name of a trial. You choose it."""
Direction: TypeAlias = Literal["minimize", "maximize"]
"""Whether lower or higher scores are better."""
Ending: TypeAlias = Literal["completed", "pruned", "failed", "cancelled"]
"""How a trial can end."""
Status: TypeAlias = Literal["running"] | Ending
"""Whether a trial still runs, or how it ended."""
Score: TypeAlias = Any
"""A number, a NumPy scalar or a 0-d tensor. With several objectives, a tuple of those."""


class Started(NamedTuple):
    """The event that a trial began."""

    trial: TrialId
    """Its id."""
    number: int
    """How many trials started before this one."""
    position: int
    """How many events came before this one."""

    def __repr__(self) -> str:
        return f"Started(trial={self.trial!r})"


class Reported(NamedTuple):
    """The event that a trial had a score at a step. A rule's `judge` is given one.

    It also has the `trial`, `number` and `position`, as in `Started`.
    """

    trial: TrialId
    number: int
    position: int
    step: int
    """The step, counted from 0."""
    score: Score
    """The score as it was given, in the user's sign."""
    loss: Score
    """The score turned into "lower is better", or `inf` if it is not finite."""
    earlier_reports: int
    """How many reports of this trial came before this one."""
    highest_earlier_step: int
    """The highest step among those, or -1 for the trial's first report."""
    best_loss: float
    """The trial's lowest loss so far, this one included. With several objectives, `inf`."""

    def __repr__(self) -> str:
        return f"Reported(trial={self.trial!r}, step={self.step}, score={self.score!r})"


class Finished(NamedTuple):
    """The event that a trial ended.

    It also has the `trial`, `number` and `position`, as in `Started`.
    """

    trial: TrialId
    number: int
    position: int
    status: Ending
    """How it ended."""
    score: Score | None
    """Its final score, if it was given one."""
    loss: Score | None
    """That score turned into "lower is better"."""
    error: str | None
    """What went wrong, if that was given."""
    reports: Log[Reported]
    """All reports of the trial, in order of arrival."""

    def __repr__(self) -> str:
        error = "" if self.error is None else f", error={self.error!r}"
        return (
            f"Finished(trial={self.trial!r}, status={self.status!r}, score={self.score!r}{error})"
        )


Event: TypeAlias = Started | Reported | Finished
"""Any of the three things that can happen to a trial."""
