from __future__ import annotations

import threading
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from optuna import Study, Trial
from optuna.pruners import BasePruner
from optuna.trial import FrozenTrial

from n4m_pure.adapters.optuna import reasons
from n4m_pure.adapters.optuna.mirror import Mirror
from n4m_pure.history import History
from n4m_pure.history.inputs import as_last_step
from n4m_pure.rules import Rule, Verdict, settings


class Pruner(BasePruner):
    """Lets `rule` answer `trial.should_prune()`. One object may serve many studies and threads.

    No trial is pruned at `last_step`, where its training is already paid for.

    >>> import optuna
    >>> from n4m_pure import Hyperband
    >>> study = optuna.create_study(pruner=Pruner(Hyperband(27)))
    """

    def __init__(self, rule: Rule, *, last_step: int | None = None) -> None:
        self._rule, self._last_step = settings.as_rule(rule), as_last_step(last_step)
        self._lock = threading.Lock()
        # Names and ids of studies collide between storages, so the object is the key.
        self._mirrors: WeakKeyDictionary[Study, Mirror] = WeakKeyDictionary()

    @property
    def rule(self) -> Rule:
        """The rule that it asks."""
        return self._rule

    def prune(self, study: Study, trial: FrozenTrial) -> bool:
        """Judges the trial's most recent report. Asking again gives the same answer."""
        if not trial.intermediate_values:
            return False
        with self._lock:
            mirror = self._mirror(study)
            mirror.catch_up(study, trial)
            tracker = mirror.tracker
            report = tracker.history.trials[trial.number].reports.last()
            if report is None or report.earlier_reports + 1 < len(trial.intermediate_values):
                return False  # Another process ended the trial first.
            earlier, verdict = (
                tracker.verdict(trial.number),
                tracker.judge(trial.number, report.step),
            )
        if verdict.prune and verdict is not earlier:
            reasons.store(study, trial, verdict)
        return verdict.prune

    def verdict(self, study: Study, trial: int | Trial | FrozenTrial) -> Verdict | None:
        """The latest verdict on a trial, or None. A prune is found in any later process too."""
        number = trial.number if isinstance(trial, Trial | FrozenTrial) else trial
        number = settings.as_integer("the trial's number", number, least=0)
        with self._lock:
            verdict = self._mirror(study).tracker.verdict(number)
        if verdict is None and number < len(trials := study.get_trials(deepcopy=False)):
            return reasons.stored(trials[number], self._rule)
        return verdict

    def history(self, study: Study) -> History:
        """`study` as it stands, in the order in which this object learnt of its events."""
        with self._lock:
            mirror = self._mirror(study)
            mirror.catch_up(study)
            return mirror.tracker.history

    def _mirror(self, study: Study) -> Mirror:
        mirror = self._mirrors.get(study)
        if mirror is None:
            mirror = self._mirrors[study] = Mirror(study, self._rule, self._last_step)
        return mirror

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), last_step=self._last_step), (self._rule,)

    def __repr__(self) -> str:
        last = "" if self._last_step is None else f", last_step={self._last_step}"
        return f"Pruner({self._rule!r}{last})"
