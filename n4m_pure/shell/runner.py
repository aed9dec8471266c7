"""Runs an objective's trials through a study's public calls."""

from __future__ import annotations

import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from itertools import count
from math import inf
from typing import TYPE_CHECKING, Any, TypeAlias

from n4m_pure.errors import EventError, JournalError, SpaceExhaustedError
from n4m_pure.history import Score, statistics
from n4m_pure.rules import settings
from n4m_pure.rules.nesting import races_folds
from n4m_pure.shell.recovery import Claims, Recovery

if TYPE_CHECKING:
    from tqdm import tqdm

    from n4m_pure.shell.optimizer import Optimizer

Objective: TypeAlias = Callable[[Any], Any]
Catch: TypeAlias = type[Exception] | tuple[type[Exception], ...]


class TrialParams(dict[str, Any]):
    """What an objective is handed: its parameters, with the `id` and `params` of `ask()`."""

    def __init__(self, trial_id: int, params: dict[str, Any]) -> None:
        super().__init__(params)
        self.id, self.params = trial_id, params


class Run:
    """One call of `optimize`."""

    def __init__(
        self,
        study: Optimizer,
        recovery: Recovery,
        objective: Objective,
        trials: int,
        workers: int,
        timeout: float | None,
        catch: Catch,
    ) -> None:
        if not callable(objective):
            raise settings.refusal("objective", "a function of the parameters", objective)
        self._catch = tuple(catch) if isinstance(catch, tuple | list) else (catch,)
        if not all(isinstance(kind, type) and issubclass(kind, Exception) for kind in self._catch):
            raise settings.refusal("catch", "an exception type, or a tuple of them", catch)
        self._study, self._recovery, self._objective = study, recovery, objective
        self._on_folds = races_folds(study.pruner)
        self._trials = settings.as_integer("n_trials", trials, least=0)
        self._workers = settings.as_integer("workers", workers, least=1)
        self._deadline = inf
        if timeout is not None and timeout != inf:
            seconds = settings.as_number("timeout", timeout, "0 or more seconds", lambda s: s >= 0)
            self._deadline = time.monotonic() + seconds
        self._tickets = count()
        self._stopping = threading.Event()
        self._bar: tqdm[Any] | None = None

    def run(self) -> None:
        claims = self._recovery.begin_run()
        try:
            self._run(claims)
        finally:
            claims.abandoned = True

    def _run(self, claims: Claims) -> None:
        with ExitStack() as stack:
            if sys.stderr is not None and sys.stderr.isatty():
                from tqdm import tqdm

                self._bar = stack.enter_context(tqdm(total=self._trials, unit="trial"))
            if self._workers == 1:
                self._work(claims)
                return
            while self._recovery.has_last_chances() and self._run_next(claims):
                pass
            pool = stack.enter_context(ThreadPoolExecutor(self._workers))
            stack.callback(self._stopping.set)
            workers = [pool.submit(self._work, claims) for _ in range(self._workers)]
            wait(workers)
            for worker in workers:
                worker.result()

    def _work(self, claims: Claims) -> None:
        try:
            while not self._stopping.is_set() and self._run_next(claims):
                pass
        except BaseException:
            self._stopping.set()
            raise

    def _run_next(self, claims: Claims) -> bool:
        """Whether there was a trial to run."""
        if next(self._tickets) >= self._trials or time.monotonic() >= self._deadline:
            return False
        try:
            with self._recovery.claiming(claims):
                trial = self._study.ask()
        except SpaceExhaustedError:
            return False
        self._run_trial(TrialParams(*trial))
        claims.trials.discard(trial.id)
        self._show_progress()
        return True

    def _run_trial(self, trial: TrialParams) -> None:
        study = self._study
        try:
            result = self._objective(trial)
            if isinstance(result, Iterator):
                self._follow(trial.id, result)
            else:
                study.tell(trial.id, result)
        except BaseException as error:
            # Neither Ctrl-C nor a full disk is the trial's fault.
            if isinstance(error, JournalError) or not isinstance(error, Exception):
                with suppress(JournalError):  # The next run takes it up.
                    study.requeue(trial.id)
                raise
            if not study.history.trials[trial.id].finished:
                text = "".join(traceback.format_exception_only(error)).strip()
                study.tell_result(trial.id, "failed", error=text)
            if not isinstance(error, self._catch):
                raise

    def _follow(self, trial: int, scores: Iterator[Any]) -> None:
        study = self._study
        try:
            for step in count():
                try:
                    score = next(scores)
                except StopIteration as end:
                    if step == 0 and end.value is None:
                        raise EventError(f"trial {trial}: the objective gave no score") from None
                    study.tell(trial, self._final_score(trial) if end.value is None else end.value)
                    return
                if study.tell_intermediate(trial, step, score):
                    return
                if self._stopping.is_set():
                    study.requeue(trial)
                    return
        finally:
            if hasattr(scores, "close"):
                scores.close()

    def _final_score(self, trial: int) -> Score:
        """Of a trial whose objective returned none."""
        scores = [report.score for report in self._study.history.trials[trial].reports]
        if not self._on_folds:
            return scores[-1]
        if isinstance(scores[0], tuple):
            return tuple(map(statistics.mean_score, zip(*scores, strict=True)))
        return statistics.mean_score(scores)

    def _show_progress(self) -> None:
        if self._bar is not None:
            if isinstance(self._study.history.direction, str) and (best := self._study.best()):
                self._bar.set_postfix(best=best.score, refresh=False)
            self._bar.update()
