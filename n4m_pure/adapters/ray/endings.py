"""Tells a scheduler of the trials that a stopper or a time budget ends, which Tune does not."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ray.tune import Callback

from n4m_pure.history import TrialId


class Endings(Callback):  # type: ignore[misc]
    """`running` holds Tune's own trials, by the id of their attempt."""

    def __init__(self, cancel: Callable[[TrialId], None]) -> None:
        self.running: dict[TrialId, Any] = {}
        self._cancel = cancel

    def join(self, controller: Any) -> None:
        # Tune has no public way for a scheduler to add a callback.
        controller = getattr(controller, "_tune_controller", controller)
        callbacks = getattr(getattr(controller, "_callbacks", None), "_callbacks", [])
        if self not in callbacks:
            callbacks.append(self)

    def on_step_end(self, **_: Any) -> None:
        for attempt, trial in list(self.running.items()):
            if getattr(trial, "status", None) == "TERMINATED":
                self._cancel(attempt)
                del self.running[attempt]

    def on_experiment_end(self, **_: Any) -> None:
        # After Ctrl-C, Tune calls the rest terminated too, but a restore goes on with them.
        self.running.clear()
