"""A whole study: a `Tracker`, with a sampler and a queue of parameters around it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from copy import copy
from typing import Any, NamedTuple, Self

from n4m_pure.errors import EventError, JournalError, SettingError
from n4m_pure.history import History, Score, only_objective
from n4m_pure.history.inputs import as_trial_id
from n4m_pure.journal.entries import NO_PARAMS, Enqueue, Finish, Start
from n4m_pure.journal.header import Header
from n4m_pure.journal.reader import JournalPath
from n4m_pure.rules import Rule, Verdict, settings
from n4m_pure.rules.expression import expression
from n4m_pure.search import Params, Sampler
from n4m_pure.search.space import admitted
from n4m_pure.shell.ledger import Ledger
from n4m_pure.shell.objective import Objective
from n4m_pure.shell.recovery import Recovery
from n4m_pure.shell.runner import Catch, Limits, Run
from n4m_pure.shell.setup import Given, Setup
from n4m_pure.shell.study import Study
from n4m_pure.shell.tracker import Tracker
from n4m_pure.shell.views import BestFinal


class Asked(NamedTuple):
    """A trial to run, as `Optimizer.ask` gives it."""

    id: int
    """Its id, for the calls that tell its scores."""
    params: Params
    """Its parameters."""


class Best(NamedTuple):
    """The best completed trial, as `Optimizer.best` gives it."""

    trial: Asked
    """Its id and its parameters."""
    score: Score
    """Its final score."""

    @property
    def id(self) -> int:
        """Short for `trial.id`."""
        return self.trial.id

    @property
    def params(self) -> Params:
        """Short for `trial.params`."""
        return self.trial.params


class Optimizer:
    """Runs a whole study: it chooses parameters from `space`, and prunes with `pruner`.

    The defaults are `Pace()`, `RandomSampler()`, "minimize" and the seed 0. No trial is pruned at
    `last_step`. With a `journal`, each call is written to that file, and an existing one is resumed
    and supplies the settings that you leave out. `fsync=False` is faster, but a power cut may lose
    the latest calls.

    Many threads may share a study, and a call that raises changes nothing.

    >>> from n4m_pure import Median
    >>> study = Optimizer(pruner=Median(min_peers=1))
    >>> for score in (0.4, 0.9):
    ...     print(study.tell_intermediate(study.ask().id, 0, score))
    Keep (Median): no peer reported at step 0.
    Prune (Median): the score 0.9 at step 0 is worse than the median 0.4 of 1 peer.
    """

    def __init__(
        self,
        space: Mapping[str, Any] | None = None,
        pruner: Rule | None = None,
        sampler: Sampler | None = None,
        direction: str | Sequence[str] | None = None,
        seed: int | None = None,
        journal: JournalPath | None = None,
        *,
        last_step: int | None = None,
        fsync: bool = True,
    ) -> None:
        given = Given.checked(space, pruner, sampler, direction, seed, last_step)
        setup = given.with_defaults()
        ledger = Ledger(Study(History(setup.direction, last_step=setup.last_step)))

        def resume(header: Header) -> Rule:
            nonlocal setup
            setup = given.resuming(header, journal)
            return setup.rule

        if journal is not None:
            ledger.open(journal, setup.header(), resume, fsync=fsync)
        self._attach(setup, ledger)

    def _attach(self, setup: Setup, ledger: Ledger) -> None:
        self._setup, self._ledger = setup, ledger
        self._tracker = Tracker.over(setup.rule, ledger)
        self._recovery = Recovery(ledger)

    @property
    def history(self) -> History:
        """The study so far, as an immutable value."""
        return self._ledger.study.history

    @property
    def pruner(self) -> Rule:
        """The rule that it asks."""
        return self._setup.rule

    def params(self, trial_id: int) -> Params:
        """The parameters of a trial."""
        return self._tracker.params(trial_id)

    def verdict(self, trial_id: int) -> Verdict | None:
        """The latest verdict on a trial, or None if it has had none."""
        return self._tracker.verdict(trial_id)

    def records(self) -> list[dict[str, Any]]:
        """A dict for each trial. `pandas.DataFrame` takes the list.

        The keys are trial, status, score, steps, last_score, reason and params, and one such as
        param_rate for each parameter.
        """
        return self._tracker.records()

    def best(self, objective: int | None = None) -> Best | None:
        """The completed trial with the best finite score. Among several objectives, name one."""
        history = self.history
        if objective is None and isinstance(history.direction, tuple):
            raise SettingError("the study has several objectives: call best(objective=0), say")
        index = 0 if objective is None else settings.as_integer("objective", objective, least=0)
        ending = only_objective(history, index).view(BestFinal())
        if ending is None:
            return None
        trial = Asked(ending.number, self.params(ending.number))
        return Best(trial, history.trials[ending.trial].score)

    def enqueue(self, params: Mapping[str, Any]) -> None:
        """A later `ask` hands out `params`, first in, first out. The sampler fills in the rest."""
        plain = admitted(self._setup.space, params, "enqueue")
        with self._ledger.lock:
            self._ledger.apply(Enqueue(plain))

    def ask(self) -> Asked:
        """Starts the next trial. Ids run 0, 1, 2, ..."""
        with self._ledger.lock:
            study, assignment = self._ledger.study, NO_PARAMS
            number, queued = len(study.plan.members), study.plan.next_in_queue
            if queued or self._setup.space:
                assignment = self._setup.assign(study, queued.params if queued else {})
            self._ledger.apply(Start(number, assignment, queued is not None))
        return Asked(number, assignment.params.copy())

    def tell_intermediate(self, trial_id: int, step: int, score: Score) -> Verdict:
        """Records a report and judges it. A verdict that prunes ends the trial."""
        return self._tracker.report(trial_id, step, score, obey=True, strict=True)

    def tell(self, trial_id: int, score: Score) -> None:
        """Completes a trial with its final score."""
        if score is None:
            raise EventError(f"trial {trial_id!r}: the final score must be a number, not None")
        self.tell_result(trial_id, "completed", score)

    def tell_result(
        self, trial_id: int, status: str, score: Score | None = None, error: str | None = None
    ) -> None:
        """Ends a trial as "completed", "pruned", "failed" or "cancelled"."""
        self._tracker.finish(self._asked(trial_id), status, score, error=error)

    def requeue(self, trial_id: int) -> None:
        """Cancels a running trial, and enqueues its parameters. An ended trial is left alone."""
        with self._ledger.lock:
            if not self.history.trials[trial := self._asked(trial_id)].finished:
                self._ledger.apply(Finish(trial, "cancelled", requeue=True))

    def _asked(self, trial_id: int) -> int:
        """Refuses an id that `ask` did not give, which a tracker would take for a new trial."""
        return self.history.trials[as_trial_id(trial_id)].number

    def optimize(
        self,
        objective: Objective,
        n_trials: int | None = None,
        workers: int = 1,
        timeout: float | None = None,
        *,
        total: int | None = None,
        catch: Catch = (),
    ) -> None:
        """Runs `n_trials` more trials on `workers` threads; none starts after `timeout` seconds.

        With `total`, it runs until that many trials have ended, over all restarts.
        `objective(params)` yields a score for each step, or calls `params.report(step, score)`, and
        may return the final one. A pruned generator is closed. An exception fails its trial, and is
        raised unless it is of a type in `catch`. Trials that were running when the study was
        opened, or that are interrupted, are cancelled and enqueued again.
        """
        limits = Limits.checked(n_trials, total, timeout)
        Run(self, self._recovery, objective, limits, workers, catch).run()

    def fork(
        self,
        at: int | None = None,
        pruner: Rule | None = None,
        journal: JournalPath | None = None,
        *,
        fsync: bool = True,
    ) -> Self:
        """A new study that shares this one's first `at` events, and goes on under `pruner`."""
        with self._ledger.lock:
            setup, ledger = self._setup.forked(pruner), Ledger(self._ledger.study.forked(at))

        def refuse(_: Header) -> Rule:
            raise JournalError(f"{journal} already holds a study; a fork needs a new path")

        if journal is not None:
            ledger.open(journal, setup.header(), refuse, fsync=fsync)
        fork = copy(self)
        fork._attach(setup, ledger)
        return fork

    def close(self) -> None:
        """Releases the journal. The study can still be read."""
        self._tracker.close()

    def __repr__(self) -> str:
        return f"<Optimizer of {len(self.history.trials)} trials under {expression(self.pruner)}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
