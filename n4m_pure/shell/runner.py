"""One call of `optimize`: its limits, its workers and its progress bar."""

from __future__ import annotations

import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from itertools import count
from math import inf
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from n4m_pure.errors import JournalError, SettingError, SpaceExhaustedError
from n4m_pure.history import History
from n4m_pure.rules import settings
from n4m_pure.rules.nesting import races_folds
from n4m_pure.shell.objective import Attempt, Objective
from n4m_pure.shell.recovery import Claims, Recovery

if TYPE_CHECKING:
    from tqdm import tqdm

    from n4m_pure.shell.optimizer import Optimizer

Catch: TypeAlias = type[Exception] | tuple[type[Exception], ...]


class Limits(NamedTuple):
    """One that was not given is infinite."""

    trials: float
    total: float
    deadline: float

    @classmethod
    def checked(cls, trials: int | None, total: int | None, timeout: float | None) -> Limits:
        if trials is None and total is None and timeout is None:
            raise SettingError("optimize needs n_trials, total or timeout, to know when to stop")
        seconds = inf
        if timeout is not None and timeout != inf:
            seconds = settings.as_number("timeout", timeout, "0 or more seconds", lambda s: s >= 0)
        return cls(
            inf if trials is None else settings.as_integer("n_trials", trials, least=0),
            inf if total is None else settings.as_integer("total", total, least=0),
            time.monotonic() + seconds,
        )

    def trials_left(self, history: History) -> float:
        """A cancelled trial is to be run again, so it does not count towards the total."""
        if self.total == inf:
            return self.trials
        ended = sum(one.status not in ("running", "cancelled") for one in history.trials.values())
        return max(min(self.trials, self.total - ended), 0)


class Run:
    def __init__(
        self,
        study: Optimizer,
        recovery: Recovery,
        objective: Objective,
        limits: Limits,
        workers: int,
        catch: Catch,
    ) -> None:
        if not callable(objective):
            raise settings.refusal("objective", "a function of the parameters", objective)
        self._catch = tuple(catch) if isinstance(catch, tuple | list) else (catch,)
        if not all(isinstance(kind, type) and issubclass(kind, Exception) for kind in self._catch):
            raise settings.refusal("catch", "an exception type, or a tuple of them", catch)
        self._study, self._recovery, self._objective = study, recovery, objective
        self._limits, self._trials = limits, 0.0
        self._workers = settings.as_integer("workers", workers, least=1)
        self._on_folds = races_folds(study.pruner)
        self._tickets = count()
        self._stopping = threading.Event()
        self._bar: tqdm[Any] | None = None

    def run(self) -> None:
        claims = self._recovery.begin_run()
        try:
            self._trials = self._limits.trials_left(self._study.history)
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
        if next(self._tickets) >= self._trials or time.monotonic() >= self._limits.deadline:
            return False
        try:
            with self._recovery.claiming(claims):
                trial = self._study.ask()
        except SpaceExhaustedError:
            return False
        attempt = Attempt(self._study, trial.id, self._stopping.is_set, on_folds=self._on_folds)
        try:
            attempt.run(self._objective, trial.params)
        except self._catch as error:
            if isinstance(error, JournalError):
                raise
        claims.trials.discard(trial.id)
        self._show_progress()
        return True

    def _show_progress(self) -> None:
        if self._bar is not None:
            if isinstance(self._study.history.direction, str) and (best := self._study.best()):
                self._bar.set_postfix(best=best.score, refresh=False)
            self._bar.update()
