"""The stateful shell: a lock, the current history and an optional journal.

Under the lock, each call decides, then writes, then publishes. Every decision is the kernel's.
"""

from __future__ import annotations

import threading
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, Self

from n4m_pure import runner
from n4m_pure.errors import EventError, FinishedTrialError, JournalError, SettingError
from n4m_pure.history import History, Reported, Score
from n4m_pure.history.leaders import BestFinal
from n4m_pure.history.objective import only_objective
from n4m_pure.journal import entries
from n4m_pure.journal.entries import NO_PARAMS, Study
from n4m_pure.journal.header import Header
from n4m_pure.journal.reader import JournalPath
from n4m_pure.journal.recorder import Recorder
from n4m_pure.journal.review import INHERITED
from n4m_pure.rules import Rule, Verdict, settings
from n4m_pure.rules.expression import expression
from n4m_pure.rules.protocol import judge_of
from n4m_pure.rung_watch import RungWatch
from n4m_pure.search import Params, Sampler
from n4m_pure.search.space import admitted
from n4m_pure.study_setup import Given, Setup


class Asked(NamedTuple):
    """A trial to run."""

    id: int
    params: Params


class Best(NamedTuple):
    trial: Asked
    score: Score

    @property
    def id(self) -> int:
        return self.trial.id

    @property
    def params(self) -> Params:
        return self.trial.params


class Optimizer:
    """A study that many threads may share. A refused call changes nothing.

    A new study defaults to `Median()`, `RandomSampler()`, "minimize" and the seed 0. An existing
    `journal` is resumed, and supplies the settings that are left out. With `fsync=False`, a call
    still survives the death of the process, but may not survive that of the machine.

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
        fsync: bool = True,
    ) -> None:
        given = Given.checked(space, pruner, sampler, direction, seed)
        self._setup = given.with_defaults()
        recorder = Recorder(Study(History(self._setup.direction)))

        def resume(header: Header) -> None:
            self._setup = given.resuming(header, journal)

        if journal is not None:
            recorder.open(journal, self._setup.header(), resume, fsync=fsync)
        self._begin(self._setup, recorder)

    def _begin(self, setup: Setup, recorder: Recorder) -> None:
        self._setup, self._recorder, self._study = setup, recorder, recorder.study
        self._lock = threading.Lock()
        self._judge = judge_of(setup.rule)
        self._rungs = RungWatch(setup.rule, self.history)
        trials = self.history.trials.values()
        self._orphans = [trial.number for trial in trials if not trial.finished]

    @property
    def history(self) -> History:
        """The study so far, as an immutable value."""
        return self._study.history

    @property
    def pruner(self) -> Rule:
        return self._setup.rule

    def params(self, trial_id: int) -> Params:
        return self._study.params_of(self.history.trials[trial_id].number)

    def best(self, objective: int | None = None) -> Best | None:
        """The completed trial with the best finite score. Among several objectives, name one."""
        history = self.history
        if objective is None and isinstance(history.direction, tuple):
            raise SettingError("the study has several objectives: call best(objective=0), say")
        index = 0 if objective is None else settings.as_integer("objective", objective, least=0)
        ending = only_objective(history, index).view(BestFinal())
        if ending is None:
            return None
        trial = Asked(ending.number, self._study.params_of(ending.number))
        return Best(trial, history.trials[ending.trial].score)

    def enqueue(self, params: Mapping[str, Any]) -> None:
        """A later `ask` hands out `params`, first in, first out. The sampler fills in the rest."""
        plain = admitted(self._setup.space, params, "enqueue")
        with self._lock:
            self._recorder.publish(self.history, entries.enqueue_entry, plain)
            self._study.queue.append(plain)

    def ask(self) -> Asked:
        """Starts the next trial. Ids run 0, 1, 2, ..."""
        with self._lock:
            study, assignment = self._study, NO_PARAMS
            number, dequeued = study.history._started, study.dequeued < len(study.queue)
            if dequeued or self._setup.space:
                fixed = study.queue[study.dequeued] if dequeued else {}
                assignment = study.assignments[number] = self._setup.assign(study, fixed)
            history = study.history.start(number)
            drawn = assignment.drawn
            self._recorder.publish(history, entries.start_entry, number, assignment, dequeued)
            study.dequeued += dequeued
            study.drawn += drawn
        return tuple.__new__(Asked, (number, assignment.params.copy()))

    def tell_intermediate(self, trial_id: int, step: int, score: Score) -> Verdict:
        """Records a report and judges it. A verdict that prunes ends the trial."""
        with self._lock:
            history = self._study.history
            report = history.preview(trial_id, step, score)
            if report.position < history._size:
                return self._repeated(report)
            verdict = self._judge(history, report)
            if self._rungs.unproven:
                self._rungs.reported(report.step)
            self._recorder.report(report, verdict, verdict._prune)
            return verdict

    def _repeated(self, report: Reported) -> Verdict:
        """Rules are pure, so the first answer is found again, and need not be kept."""
        history, position = self.history, report.position
        if position >= self._study.inherited:
            return self._judge(history.at(position), report)
        trial = history.trials[report.trial]
        pruned = trial.status == "pruned" and trial.reports[-1].position == position
        return Verdict(pruned, INHERITED, judged=pruned)

    def tell(self, trial_id: int, score: Score) -> None:
        """Completes a trial with its final score."""
        if score is None:
            raise EventError(f"trial {trial_id!r}: the final score must be a number, not None")
        self.tell_result(trial_id, "completed", score)

    def tell_result(
        self, trial_id: int, status: str, score: Score | None = None, error: str | None = None
    ) -> None:
        """Ends a trial as "completed", "pruned", "failed" or "cancelled"."""
        with self._lock:
            before = self._study.history
            try:
                history = before.finish(trial_id, status, score, error=error)
            except FinishedTrialError:
                if status == before.trials[trial_id].status == "pruned":
                    return
                raise
            if history is not before:
                if self._rungs.unproven and status == "completed":
                    self._rungs.completed()
                self._recorder.publish(history, entries.finish_entry, history)

    def requeue(self, trial_id: int) -> None:
        """Cancels a running trial, and enqueues its parameters. An ended trial is left alone."""
        with self._lock:
            if self.history.trials[trial_id].finished:
                return
            params, history = self.params(trial_id), self.history.finish(trial_id, "cancelled")
            self._recorder.publish(history, partial(entries.finish_entry, requeue=True), history)
            self._study.queue.append(params)

    def optimize(
        self,
        objective: runner.Objective,
        n_trials: int,
        workers: int = 1,
        timeout: float | None = None,
        *,
        catch: runner.Catch = (),
    ) -> None:
        """Runs `n_trials` more trials on `workers` threads; none starts after `timeout` seconds.

        `objective(params)` yields a score for each step, and may return the final one; or it is a
        plain function that returns a score. A pruned generator is closed. An exception fails its
        trial, and is raised unless it is of a type in `catch`. Trials that were running when the
        study was opened, or that are interrupted, are cancelled and enqueued again.
        """
        run = runner.Run(self, objective, n_trials, workers, timeout, catch)
        while self._orphans:
            self.requeue(self._orphans[0])
            del self._orphans[0]
        run.run()

    def fork(
        self,
        at: int | None = None,
        pruner: Rule | None = None,
        journal: JournalPath | None = None,
        *,
        fsync: bool = True,
    ) -> Optimizer:
        """A new study that shares this one's first `at` events, and goes on under `pruner`."""
        with self._lock:
            history = self.history if at is None else self.history.at(at)
            study = self._study.forked(history)
        setup, recorder = self._setup.forked(pruner), Recorder(study)

        def refuse(_: Header) -> None:
            raise JournalError(f"{journal} already holds a study; a fork needs a new path")

        if journal is not None:
            recorder.open(journal, setup.header(), refuse, fsync=fsync)
        fork = Optimizer.__new__(Optimizer)
        fork._begin(setup, recorder)
        return fork

    def close(self) -> None:
        """Releases the journal. The study can still be read."""
        with self._lock:
            self._recorder.close()

    def __repr__(self) -> str:
        return f"<Optimizer of {len(self.history.trials)} trials under {expression(self.pruner)}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
