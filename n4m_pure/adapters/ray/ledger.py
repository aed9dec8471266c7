"""The history of a Tune experiment, kept in step with its journal."""

from __future__ import annotations

from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from n4m_pure.errors import JournalError
from n4m_pure.history import History, Trial
from n4m_pure.journal import entries
from n4m_pure.journal.entries import Study
from n4m_pure.journal.header import Header, describe_rule
from n4m_pure.journal.recorder import Recorder
from n4m_pure.rules import Rule, Verdict
from n4m_pure.rules.protocol import judge_leniently, judge_of
from n4m_pure.rung_watch import RungWatch
from n4m_pure.search import Assignment

# Tune never tells a scheduler that its experiment is over. So that `Tuner.restore` works in the
# process that was interrupted, a new ledger takes a journal over from an older one there.
_holders: WeakValueDictionary[Path, Ledger] = WeakValueDictionary()


class Ledger:
    """Tune calls its scheduler from one thread, so there is no lock."""

    def __init__(self, rule: Rule, direction: str, journal: Path | None) -> None:
        self.closed = False
        self._rule, self._judge, self._journal = rule, judge_of(rule), journal
        self._recorder = Recorder(Study(History(direction)))
        if journal is not None:
            if holder := _holders.get(journal):
                holder.close()
            header = Header(rule=describe_rule(rule), direction=self.history.direction)
            self._recorder.open(journal, header, self._accept, fsync=True)
            _holders[journal] = self
        self._rungs = RungWatch(rule, self.history)

    def _accept(self, header: Header) -> None:
        if header.sampler is not None:
            raise JournalError(f"{self._journal} belongs to an Optimizer; choose another path")
        header.refuse_conflicts(self._journal, self._rule, direction=self.history.direction)

    @property
    def history(self) -> History:
        return self._recorder.study.history

    def attempts(self, name: str) -> list[Trial]:
        """A failed trial that Tune resumes goes on as "name#2", since an ending is final."""
        trials = self.history.trials
        found: list[Trial] = []
        while trial := trials.get(f"{name}#{len(found) + 1}" if found else name):
            found.append(trial)
            if trial.status != "failed":
                break
        return found

    def current(self, name: str, params: dict[str, Any]) -> list[Trial]:
        """The trial's attempts. The last is the present one, which starts now unless it has."""
        attempts = self.attempts(name)
        if not attempts or attempts[-1].status == "failed":
            name = f"{name}#{len(attempts) + 1}" if attempts else name
            history = self.history.start(name)
            self._recorder.publish(history, entries.start_entry, name, Assignment(params, {}))
            attempts.append(history.trials[name])
        return attempts

    def report(self, trial: Trial, step: int, score: float, *, may_prune: bool) -> Verdict:
        report = self.history.preview(trial.id, step, score)
        verdict = judge_leniently(self._judge, self._rule, self.history, report)
        if self._rungs.unproven:
            self._rungs.reported(step)
        self._recorder.report(report, verdict, may_prune and verdict.prune)
        return verdict

    def finish(
        self, trial: Trial, status: str, score: float | None = None, error: str | None = None
    ) -> None:
        history = self.history.finish(trial.id, status, score, error=error)
        self._recorder.publish(history, entries.finish_entry, history)
        if status == "completed":
            self._rungs.completed()

    def close(self) -> None:
        self._recorder.close()
        self.closed = self._journal is not None
