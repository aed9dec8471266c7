"""The life of a trial, for any host. Under the lock, each call decides, writes and publishes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Self

from n4m_pure.errors import ConflictingReportError, EventError, JournalError, UnknownTrialError
from n4m_pure.history import History, Reported, Score, Trial, TrialId
from n4m_pure.history.inputs import as_direction, as_step, as_trial_id
from n4m_pure.journal.entries import Entry, Finish, Report, Start
from n4m_pure.journal.header import Header
from n4m_pure.journal.reader import JournalPath
from n4m_pure.rules import Rule, Verdict, settings
from n4m_pure.rules.expression import expression
from n4m_pure.rules.transition import consult_leniently, take_report
from n4m_pure.search import Assignment, Params
from n4m_pure.shell.ledger import Ledger
from n4m_pure.shell.peer_watch import PeerWatch
from n4m_pure.shell.records import records_of
from n4m_pure.shell.rung_watch import RungWatch
from n4m_pure.shell.study import Study

MOST_ERROR_CHARACTERS = 100_000
JUDGED_BY_ANOTHER = (
    "another rule judged this report, before the study was forked or the rule revised"
)


class Tracker:
    """Adds pruning to your own optimizer. You report scores, and it says when to stop a trial.

    You choose the trial ids. `direction` is "minimize" by default. No trial is pruned at
    `last_step`. With a `journal`, each call is written to that file, and an existing one is resumed
    and supplies the settings that you leave out. `fsync=False` is faster, but a power cut may lose
    the latest calls.

    Many threads may share a tracker, and a call that raises changes nothing.

    >>> from n4m_pure import Median
    >>> tracker = Tracker(Median(min_peers=1))
    >>> tracker.report("a", 0, 0.4).prune, tracker.report("b", 0, 0.9).prune
    (False, True)
    >>> tracker.finish("b", "pruned")
    """

    def __init__(
        self,
        rule: Rule,
        direction: str | Sequence[str] | None = None,
        *,
        last_step: int | None = None,
        journal: JournalPath | None = None,
        fsync: bool = True,
    ) -> None:
        rule = settings.as_rule(rule)
        given = None if direction is None else as_direction(direction)
        history = History(given or "minimize", last_step=last_step)

        def resume(header: Header) -> Rule:
            if header.sampler is not None:
                raise JournalError(f"{journal} belongs to an Optimizer; choose another path")
            header.refuse_conflicts(journal, rule, direction=given, last_step=last_step)
            return rule

        ledger = Ledger(Study(history))
        if journal is not None:
            header = Header.of(rule, direction=history.direction, last_step=history.last_step)
            ledger.open(journal, header, resume, fsync=fsync)
        self._attach(rule, ledger)

    @classmethod
    def over(cls, rule: Rule, ledger: Ledger) -> Self:
        """How `Optimizer` makes its tracker. Other programs have no need of it."""
        tracker = cls(rule)
        tracker._attach(rule, ledger)
        return tracker

    def _attach(self, rule: Rule, ledger: Ledger) -> None:
        self._rule, self._ledger = rule, ledger
        self._rungs = RungWatch(rule, ledger.study.history)
        self._peers = PeerWatch()
        # For each trial, the report that was last asked about, and the answer.
        self._asked: dict[TrialId, Reported] = {}
        self._verdicts: dict[TrialId, Verdict] = {}

    @property
    def rule(self) -> Rule:
        """The rule that it asks."""
        return self._rule

    @property
    def history(self) -> History:
        """The study so far, as an immutable value."""
        return self._ledger.study.history

    def params(self, trial: TrialId) -> Params:
        """The parameters that were given to `start`."""
        return self._ledger.study.params_of(trial)

    def start(self, trial: TrialId, params: Mapping[str, Any] | None = None) -> None:
        """Needed only to fix the start order ahead of the reports, or to record parameters."""
        if params is not None and not isinstance(params, Mapping):
            raise settings.refusal("params", "a dict from names to values", params)
        with self._ledger.lock:
            self._ledger.apply(Start(as_trial_id(trial), Assignment(dict(params or {}), {})))

    def report(
        self, trial: TrialId, step: int, score: Score, *, obey: bool = False, strict: bool = False
    ) -> Verdict:
        """Records a score, and gives the verdict on it. A trial starts with its first report.

        A step that comes again, as after a retry, keeps its first score and its first verdict. With
        `obey`, a verdict that prunes also ends the trial. With `strict`, it raises for a trial that
        was never started, for a second score at a step, and for a step that the rule finds late.
        """
        ledger = self._ledger
        with ledger.lock:
            study = ledger.study
            entries: tuple[Entry, ...] = ()
            try:
                report = study.history.preview(trial, step, score)
            except (UnknownTrialError, ConflictingReportError):
                if strict:
                    raise
                study, entries, report = self._admitted(trial, step, score)
            if study.history.holds(report):
                return self._first_verdict(report)
            verdict, history = take_report(
                self._rule, study.history, report, obey=obey, strict=strict
            )
            if self._rungs.unproven:
                self._rungs.reported(report.step)
            if self._peers.watching:
                self._peers.judged(history, report, verdict)
            if ledger.journaled:
                entries += (ledger.entry_for(report, verdict, ended=obey and verdict.prune),)
            ledger.commit(Study(history, study.plan, study.judging), entries)
            self._asked[report.trial], self._verdicts[report.trial] = report, verdict
            return verdict

    def record(self, trial: TrialId, step: int, score: Score) -> None:
        """As `report`, without a verdict: for a trial that runs elsewhere, or before `judge`."""
        with self._ledger.lock:
            study, entries, report = self._admitted(trial, step, score)
            if not study.history.holds(report):
                if self._rungs.unproven:
                    self._rungs.reported(report.step)
                entry = Report(report.trial, report.step, report.score)
                self._ledger.commit(study.after_report(report, entry), (*entries, entry))

    def judge(self, trial: TrialId, step: int) -> Verdict:
        """Judges a recorded report against today's peers, for an optimizer that asks only at times.

        Asking again gives the same answer. If the rule has rungs, one that was passed without
        asking is judged now. A journal does not keep these verdicts.
        """
        with self._ledger.lock:
            history, latest = self.history, self._asked.get(trial)
            report = history.trials[trial].report_at(step)
            if report is None:
                raise EventError(f"trial {trial!r} has not reported step {step}")
            if latest is report:
                return self._verdicts[trial]
            verdict = consult_leniently(self._rule, history, report)
            if self._peers.watching:
                self._peers.judged(history, report, verdict)
            at_the_end = history.last_step is not None and step >= history.last_step
            if self._rungs.any and not verdict.judged and not at_the_end:
                asked = latest.earlier_reports if latest else -1
                missed = (
                    consult_leniently(self._rule, history, history.earlier_report(report, back))
                    for back in range(1, report.earlier_reports - asked)
                )
                verdict = next((one for one in missed if one.judged), verdict)
            self._asked[report.trial], self._verdicts[report.trial] = report, verdict
            return verdict

    def finish(
        self, trial: TrialId, status: str, score: Score | None = None, *, error: str | None = None
    ) -> None:
        """Ends a trial as "completed", "pruned", "failed" or "cancelled", even before a report."""
        if isinstance(error, str) and len(error) > MOST_ERROR_CHARACTERS:
            error = f"{error[:MOST_ERROR_CHARACTERS]}... ({len(error):,} characters in all)"
        with self._ledger.lock:
            study, entries = self._with_trial(trial)
            if status == study.history.trials[trial].status == "pruned":
                return
            history = study.history.finish(trial, status, score, error=error)
            if history is not study.history and (ending := history.trials[trial].finished):
                if self._rungs.unproven and ending.status == "completed":
                    self._rungs.completed()
                self._ledger.commit(study._replace(history=history), (*entries, Finish.of(ending)))

    def verdict(self, trial: TrialId) -> Verdict | None:
        """The latest verdict on a trial, also from before a resume; None if it has had none."""
        with self._ledger.lock:
            if trial in self._verdicts:
                return self._verdicts[trial]
            own = self.history.trials.get(trial)
            report = own and own.reports.last()
            if report and self._ledger.resumed_verdict(report):
                return self._first_verdict(report)
            return None

    def records(self) -> list[dict[str, Any]]:
        """A dict for each trial, as from `Optimizer.records`."""
        with self._ledger.lock:
            return records_of(self._ledger.study, self._why_pruned)

    def _why_pruned(self, trial: Trial) -> str | None:
        if trial.id in self._verdicts:
            return verdict.reason if (verdict := self._verdicts[trial.id]) else None
        recorded = (last := trial.reports.last()) and self._ledger.resumed_verdict(last)
        return recorded.reason if recorded and recorded.prune else None

    def _with_trial(self, trial: TrialId) -> tuple[Study, tuple[Entry, ...]]:
        """The study in which `trial` has started, and the entries that lead there."""
        study, trial = self._ledger.study, as_trial_id(trial)
        if trial in study.history.trials:
            return study, ()
        return study.after(start := Start(trial)), (start,)

    def _admitted(
        self, trial: TrialId, step: int, score: Score
    ) -> tuple[Study, tuple[Entry, ...], Reported]:
        study, entries = self._with_trial(trial)
        try:
            return study, entries, study.history.preview(trial, step, score)
        except ConflictingReportError:
            first = study.history.trials[trial].scores[as_step(step, trial)]
            return study, entries, study.history.preview(trial, step, first)

    def _first_verdict(self, report: Reported) -> Verdict:
        """Rules are pure, so an older answer is found again, and need not be kept."""
        study = self._ledger.study
        if self._asked.get(report.trial) is report:
            return self._verdicts[report.trial]
        if report.position >= study.judging.since:
            return consult_leniently(self._rule, study.history.at(report.position), report)
        if recorded := self._ledger.resumed_verdict(report):
            return recorded.as_verdict()
        own = study.history.trials[report.trial]
        pruned = own.status == "pruned" and own.reports.last() is report
        return Verdict(pruned, JUDGED_BY_ANOTHER, judged=pruned)

    @property
    def closed(self) -> bool:
        """Whether it had a journal, and has released it or lost it to a newer study."""
        return self._ledger.closed

    def close(self) -> None:
        """Releases the journal. The study can still be read."""
        self._ledger.close()

    def __repr__(self) -> str:
        return f"<Tracker of {len(self.history.trials)} trials under {expression(self._rule)}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
