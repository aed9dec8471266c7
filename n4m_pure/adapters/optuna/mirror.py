"""Follows an Optuna study, which has no change feed, and tells a tracker of it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from heapq import heappop, heappush
from itertools import compress, islice
from operator import is_not

from optuna import Study
from optuna.storages import InMemoryStorage
from optuna.trial import FrozenTrial, TrialState

from n4m_pure.history import Score
from n4m_pure.rules import Rule
from n4m_pure.rules.nesting import races_folds
from n4m_pure.shell import Tracker

ENDINGS = {TrialState.COMPLETE: "completed", TrialState.PRUNED: "pruned", TrialState.FAIL: "failed"}
_RUNNING, _WAITING = TrialState.RUNNING, TrialState.WAITING
# Copying and comparing about this many trials of a list costs as much as a look at a running one.
TRIALS_PER_VISIT = 8


def final_score_of(trial: FrozenTrial) -> Score | None:
    """A pruned trial's value is only its last report."""
    if trial.state is not TrialState.COMPLETE:
        return None
    return trial.values if len(trial.values) > 1 else trial.value


def _has_trial(study: Study, number: int) -> bool:
    try:
        study._storage.get_trial_id_from_study_id_trial_number(study._study_id, number)
    except KeyError:
        return False
    return True


class Mirror:
    """Trial ids are Optuna's trial numbers. It holds no reference to the study."""

    def __init__(self, study: Study, rule: Rule, last_step: int | None) -> None:
        directions = [direction.name.lower() for direction in study.directions]
        self.tracker = Tracker(rule, directions, last_step=last_step)
        self._seen = 0
        self._waiting: list[int] = []
        # For each running trial, the steps that the history has.
        self._running: dict[int, set[int]] = {}
        self._on_folds = races_folds(rule)
        # That storage replaces a trial at each change, so the same object has nothing new.
        self._skips_the_same = type(study._storage) is InMemoryStorage
        self._last_seen: list[FrozenTrial] = []

    def catch_up(self, study: Study, current: FrozenTrial | None = None) -> None:
        """Visits new and unfinished trials only. `current` knows the order of its own reports."""
        running = self._running
        if current is not None and current.number in running:
            self._take_reports(current.number, current.intermediate_values, own=True)
            if len(running) == 1 and not self._waiting and not _has_trial(study, self._seen):
                return  # Nothing else can have changed, and listing the trials takes O(n).
        trials = study.get_trials(deepcopy=False)
        changed = [
            number
            for number in self._to_visit(trials, current)
            if (trial := trials[number]).state is not _RUNNING
            or len(trial.intermediate_values) > len(running[number])
        ]
        ended: list[tuple[datetime, int]] = []
        active = []
        for number in changed:
            if trials[number].state is _RUNNING:
                active.append(number)
            else:
                heappush(ended, (trials[number].datetime_complete or datetime.min, number))
        if ended or self._waiting or len(trials) > self._seen:
            active += self._take_starts_and_endings(trials, ended, current)
        for number in active:
            self._take_reports(number, trials[number].intermediate_values)
        self._last_seen = trials

    def _to_visit(self, trials: list[FrozenTrial], current: FrozenTrial | None) -> Iterable[int]:
        running, before = self._running, self._last_seen
        if not self._skips_the_same or len(before) < self._seen:
            return running
        many_run = len(trials) <= TRIALS_PER_VISIT * len(running)
        if many_run and current is not None and (number := current.number) in running:
            # Most often only the trial that asks has changed.
            others_as_before = before.copy()
            others_as_before[number] = trials[number]
            if others_as_before == trials:
                return (number,)
        return compress(
            running, map(is_not, map(trials.__getitem__, running), map(before.__getitem__, running))
        )

    def _take_starts_and_endings(
        self,
        trials: Sequence[FrozenTrial],
        ended: list[tuple[datetime, int]],
        current: FrozenTrial | None,
    ) -> list[int]:
        """Starts go by number, and endings between them by the stored times. So every process,
        and one that loads the study later, agrees on brackets and on who had completed when."""
        unstarted, active = [*self._waiting, *range(self._seen, len(trials))], []
        self._waiting, self._seen = [], max(self._seen, len(trials))
        for number in unstarted:
            trial = trials[number]
            if (state := trial.state) is _WAITING:
                self._waiting.append(number)
                continue
            while ended and ended[0][0] <= (trial.datetime_start or datetime.max):
                self._finish(trials[heappop(ended)[1]])
            self.tracker.start(number)
            self._running[number] = set()
            if current is not None and current.number == number:
                self._take_reports(number, current.intermediate_values, own=True)
            if state is _RUNNING:
                active.append(number)
            else:
                heappush(ended, (trial.datetime_complete or datetime.min, number))
        while ended:
            self._finish(trials[heappop(ended)[1]])
        return active

    def _take_reports(self, number: int, values: Mapping[int, float], *, own: bool = False) -> None:
        """Some storages scramble the order of reports. Only folds may really come in any."""
        steps = self._running[number]
        if len(values) <= len(steps):
            return
        values = dict(values)  # Another thread may be adding to it.
        new = list(islice(reversed(values), len(values) - len(steps)))[::-1]
        if not steps.isdisjoint(new):  # A database sorts by step, so the new ones can be anywhere.
            new = [step for step in values if step not in steps]
        for step in new if own and self._on_folds else sorted(new):
            self.tracker.record(number, step, values[step])
            steps.add(step)

    def _finish(self, trial: FrozenTrial) -> None:
        self._take_reports(trial.number, trial.intermediate_values)
        self.tracker.finish(trial.number, ENDINGS[trial.state], final_score_of(trial))
        del self._running[trial.number]
