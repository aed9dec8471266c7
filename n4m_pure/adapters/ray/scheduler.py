from __future__ import annotations

import math
import pickle
import warnings
from pathlib import Path
from typing import Any

from ray.tune.result import DEFAULT_METRIC, DONE, TRAINING_ITERATION
from ray.tune.schedulers import FIFOScheduler

from n4m_pure.adapters.ray.attempts import attempts_of, current_attempts
from n4m_pure.adapters.ray.endings import Endings
from n4m_pure.errors import SettingError
from n4m_pure.history import History, Trial, TrialId
from n4m_pure.history.inputs import as_last_step, plain_float, plain_int
from n4m_pure.journal.reader import JournalPath, as_path
from n4m_pure.rules import Rule, Verdict, settings
from n4m_pure.rules.expression import expression
from n4m_pure.rules.protocol import as_rule
from n4m_pure.shell import Tracker

_DIRECTIONS = {"min": "minimize", "max": "maximize"}


class Scheduler(FIFOScheduler):  # type: ignore[misc]
    """Stops the trials that `rule` prunes, and pauses none.

    `metric` and `mode` ("min" or "max") may come from `TuneConfig` instead. The step is
    `training_iteration` - 1; any other `time_attr` is rounded down and taken as it is. Tune does
    not restore schedulers: with a `journal`, `Tuner.restore` keeps the rungs and brackets. No
    trial is stopped at `last_step`, which is one less than the number of iterations.
    """

    def __init__(
        self,
        rule: Rule,
        metric: str | None = None,
        mode: str | None = None,
        time_attr: str = TRAINING_ITERATION,
        journal: JournalPath | None = None,
        *,
        last_step: int | None = None,
    ) -> None:
        super().__init__()
        for name, value in (("metric", metric or ""), ("time_attr", time_attr)):
            if not isinstance(value, str):
                raise settings.refusal(f"Scheduler: {name}", "the name of a result", value)
        self._rule, self._metric, self._time_attr = as_rule(rule), metric, time_attr
        self._mode = settings.as_choice("Scheduler: mode", mode, (*_DIRECTIONS, None))
        # A restored experiment may run in another working directory.
        self._journal = None if journal is None else as_path(journal).expanduser().resolve()
        self._last_step = as_last_step(last_step)
        self._tracker: Tracker | None = None
        self._errored: Any = None
        self._endings = Endings(self._cancel)
        self._ends_of_functions: set[int | None] = set()  # The last steps of those that returned.
        self._warned: set[str] = set()

    @property
    def history(self) -> History:
        """The experiment so far. A trial starts at its first result."""
        self._endings.on_step_end()
        return self._settled_tracker().history

    def verdict(self, trial: Any) -> Verdict | None:
        """The latest verdict on a trial, given as itself or by its id."""
        if (tracker := self._tracker) is None:
            return None
        attempts = attempts_of(tracker, getattr(trial, "trial_id", trial))
        verdicts = (tracker.verdict(attempt.id) for attempt in reversed(attempts))
        return next((verdict for verdict in verdicts if verdict is not None), None)

    def set_search_properties(self, metric: str | None, mode: str | None, **spec: Any) -> bool:
        for own, given in ((self._metric, metric), (self._mode, mode)):
            if own and given and own != given:
                return False
        self._mode = settings.as_choice("Scheduler: mode", self._mode or mode, (*_DIRECTIONS, None))
        self._metric = self._metric or metric or (self._mode and DEFAULT_METRIC)
        return True

    def on_trial_add(self, tune_controller: Any, trial: Any) -> None:
        if self._errored is not None and self._errored.trial_id == trial.trial_id:
            self._errored = None  # It is being retried.
        self._endings.join(tune_controller)
        tracker = self._settled_tracker()
        restored = self._step_of(getattr(trial, "last_result", None) or {}) is not None
        if restored and self._journal is None and not attempts_of(tracker, trial.trial_id):
            self._warn_once(
                "Tune restored this experiment without its scheduler, so the earlier trials are "
                "no peers; give Scheduler a journal=... to keep them"
            )

    def on_trial_result(self, tune_controller: Any, trial: Any, result: dict[str, Any]) -> Any:
        own = self._take(trial, result, may_prune=True)
        return self.STOP if own.status == "pruned" else self.CONTINUE

    def on_trial_complete(self, tune_controller: Any, trial: Any, result: dict[str, Any]) -> None:
        """It also follows our own stop, and brings results that skipped `on_trial_result`."""
        asked = self.verdict(trial)
        own = self._take(trial, result, may_prune=False)
        del self._endings.running[own.id]
        if own.finished:
            return
        if result.get(DONE) is False:  # The experiment was stopped around it.
            self._settled_tracker().finish(own.id, "cancelled")
            return
        if asked is not None and asked is self.verdict(trial):  # That result had come before.
            self._ends_of_functions.add(self._step_of(result))
        score = plain_float(result.get(self._metric or ""))
        if score is None and own.reports:
            score = own.reports[-1].score
        self._settled_tracker().finish(own.id, "completed", score)

    def on_trial_error(self, tune_controller: Any, trial: Any) -> None:
        """A retry follows at once, with `on_trial_add`. Any other call makes the failure final."""
        self._settled_tracker()
        self._errored = trial
        if hasattr(trial, "should_recover") and not trial.should_recover():
            self._settled_tracker()

    def on_trial_remove(self, tune_controller: Any, trial: Any) -> None:
        tracker = self._settled_tracker()
        for own in attempts_of(tracker, trial.trial_id):
            if not own.finished:
                tracker.finish(own.id, "cancelled")

    def _take(self, trial: Any, result: dict[str, Any], *, may_prune: bool) -> Trial:
        tracker, name = self._settled_tracker(), trial.trial_id
        *_, own = attempts = current_attempts(tracker, name, _params_of(trial))
        self._endings.running[own.id] = trial
        step, value = self._step_of(result), result.get(self._metric or "")
        score = plain_float(value)
        if value is not None and (score is None or step is None):
            self._warn_once(
                f"a result was passed over, since {self._metric!r} or {self._time_attr!r} "
                "was missing or no number"
            )
        if own.finished or step is None or score is None:
            return own
        # A retry rewinds, and a last result comes twice: the first score at a step stands.
        if not any(attempt.report_at(step) for attempt in attempts):
            put_off = tracker.verdict(own.id)
            # A function does not say that a report is its last, so a stop waits where it may be.
            may_be_last = self._last_step is None and self._ends_of_functions == {step}
            obey = may_prune and not may_be_last
            if not tracker.report(own.id, step, score, obey=obey) and obey and put_off:
                tracker.finish(own.id, "pruned")
        return tracker.history.trials[own.id]

    def _cancel(self, attempt: TrialId) -> None:
        tracker = self._settled_tracker()
        if not tracker.history.trials[attempt].finished:
            tracker.finish(attempt, "cancelled")

    def _step_of(self, result: dict[str, Any]) -> int | None:
        value = result.get(self._time_attr)
        time = plain_int(value)
        if time is None:
            number = plain_float(value)
            if number is None or not math.isfinite(number):
                return None
            time = math.floor(number)
        step = time - (self._time_attr == TRAINING_ITERATION)
        return step if step >= 0 else None

    def _settled_tracker(self) -> Tracker:
        if self._tracker is None or self._tracker.closed:
            if not (self._metric and self._mode):
                raise SettingError("give a metric and a mode to Scheduler, or to TuneConfig")
            self._tracker = Tracker(
                self._rule,
                _DIRECTIONS[self._mode],
                last_step=self._last_step,
                journal=self._journal,
            )
        if self._errored is not None:
            own = current_attempts(
                self._tracker, self._errored.trial_id, _params_of(self._errored)
            )[-1]
            if not own.finished:
                self._tracker.finish(own.id, "failed", error="Tune reported an error in the trial")
            self._errored = None
        return self._tracker

    def _warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            warnings.warn(message, stacklevel=2)

    def close(self) -> None:
        """Releases the journal. Any later call opens it again."""
        if self._tracker is not None:
            self._endings.on_step_end()
            self._settled_tracker().close()

    def debug_string(self) -> str:
        return f"Using {expression(self._rule)} from n4m_pure."

    def save(self, checkpoint_path: str) -> None:
        Path(checkpoint_path).write_bytes(pickle.dumps(self))

    def restore(self, checkpoint_path: str) -> None:
        self.__setstate__(vars(pickle.loads(Path(checkpoint_path).read_bytes())))

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _endings=Endings(self._cancel))

    def __getstate__(self) -> dict[str, Any]:
        # With a journal, the copy reads its past from there.
        return vars(self) | {
            "_errored": None,
            "_endings": None,
            "_tracker": None if self._journal else self._tracker,
        }


def _params_of(trial: Any) -> dict[str, Any]:
    params = getattr(trial, "evaluated_params", None)
    return params if isinstance(params, dict) else {}
