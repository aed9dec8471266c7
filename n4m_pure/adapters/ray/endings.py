"""Tells a scheduler that its experiment is over, which Tune does not."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ray.tune import Callback


class AtTheEnd(Callback):  # type: ignore[misc]
    """No hook of a scheduler is called for trials that a stopper or a time budget ends."""

    def __init__(self, action: Callable[[], None]) -> None:
        self._action = action

    def on_experiment_end(self, trials: Any, **_: Any) -> None:
        self._action()

    def join(self, controller: Any) -> None:
        # Tune has no public way for a scheduler to add a callback.
        controller = getattr(controller, "_tune_controller", controller)
        callbacks = getattr(getattr(controller, "_callbacks", None), "_callbacks", [])
        if not any(isinstance(callback, AtTheEnd) for callback in callbacks):
            callbacks.append(self)
