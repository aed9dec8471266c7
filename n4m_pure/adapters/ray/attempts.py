"""A failed trial that Tune resumes goes on as "name#2", since an ending is final."""

from __future__ import annotations

from typing import Any

from n4m_pure.history import Trial
from n4m_pure.shell import Tracker


def _id_of(name: str, earlier_attempts: int) -> str:
    return f"{name}#{earlier_attempts + 1}" if earlier_attempts else name


def attempts_of(tracker: Tracker, name: str) -> list[Trial]:
    trials = tracker.history.trials
    found: list[Trial] = []
    while trial := trials.get(_id_of(name, len(found))):
        found.append(trial)
        if trial.status != "failed":
            break
    return found


def current_attempts(tracker: Tracker, name: str, params: dict[str, Any]) -> list[Trial]:
    """The trial's attempts. The last is the present one, which starts now unless it has."""
    attempts = attempts_of(tracker, name)
    if not attempts or attempts[-1].status == "failed":
        tracker.start(attempt := _id_of(name, len(attempts)), params)
        attempts.append(tracker.history.trials[attempt])
    return attempts
