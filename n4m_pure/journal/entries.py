"""The lines of a journal after its header, and the study that they add up to."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, TypeAlias

import attrs

from n4m_pure.history import History, Reported, Started, TrialId
from n4m_pure.journal.values import restored, restored_values
from n4m_pure.replay.audit import Judgement, Recorded
from n4m_pure.rules import Verdict
from n4m_pure.search import Assignment, Params

Entry: TypeAlias = dict[str, Any]

NO_PARAMS = Assignment({}, {})


def start_entry(
    trial: TrialId, assignment: Assignment = NO_PARAMS, dequeued: bool = False
) -> Entry:
    entry: Entry = {"event": "start", "trial": trial, "params": assignment.params}
    if assignment.fixed:
        entry["fixed"] = list(assignment.fixed)
    return entry | {"dequeued": True} if dequeued else entry


def report_entry(
    report: Reported, verdict: Verdict | None, ended: bool = False, with_reason: bool = False
) -> Entry:
    """`ended` says that the trial was pruned by this report: one line, so neither is torn off."""
    entry = {"event": "report", "trial": report.trial, "step": report.step, "score": report.score}
    entry["verdict"] = None
    if verdict is not None:
        fields = {"prune": verdict.prune, "judged": verdict.judged, "evidence": verdict._evidence}
        spelled_out = with_reason or verdict.prune
        entry["verdict"] = fields | {"reason": verdict.reason} if spelled_out else fields
    return entry | {"ended": True} if ended else entry


def finish_entry(history: History, position: int = -1, *, requeue: bool = False) -> Entry:
    ending: Any = history.events[position]
    entry = {"event": "finish", "trial": ending.trial, "status": ending.status}
    optional = {"score": ending.score, "error": ending.error, "requeue": requeue or None}
    return entry | {name: value for name, value in optional.items() if value is not None}


def enqueue_entry(params: Params) -> Entry:
    return {"event": "enqueue", "params": params}


def inherited_entries(study: Study) -> Iterator[Entry]:
    """The past of a fork. Another rule judged it, so it has no verdicts."""
    for event in study.history.events:
        if isinstance(event, Started):
            yield start_entry(event.trial, study.assignments.get(event.number, NO_PARAMS))
        elif isinstance(event, Reported):
            yield report_entry(event, None)
        else:
            yield finish_entry(study.history, event.position)
    yield from map(enqueue_entry, study.queue)


@attrs.define
class Study:
    """All that the entries so far say."""

    history: History
    assignments: dict[int, Assignment] = attrs.field(factory=dict)  # Of trials with parameters.
    queue: list[Params] = attrs.field(factory=list)
    dequeued: int = 0  # How many of `queue` have been started.
    drawn: int = 0  # How many trials have parameters that were not enqueued.
    inherited: int = 0  # Reports before this position were judged in the study that was forked.

    def params_of(self, number: int) -> Params:
        return dict(self.assignments.get(number, NO_PARAMS).params)

    def forked(self, history: History) -> Study:
        """The study as of `history`, an earlier moment. Only the present one keeps its queue."""
        trials = len(history.trials)
        past = {number: made for number, made in self.assignments.items() if number < trials}
        drawn = sum(made.drawn for made in past.values())
        queue = self.queue[self.dequeued :] if history is self.history else []
        return Study(history, past, queue, drawn=drawn, inherited=len(history.events))

    def apply(self, entry: Entry, line: int) -> Judgement | None:
        """Raises `Error`, or the exception of a missing or ill-typed field, on an illegal entry."""
        kind, history = entry["event"], self.history
        if kind == "report":
            return self._apply_report(entry, line)
        if kind == "start":
            self.history = history.start(entry["trial"])
            params = restored_values(entry["params"])
            if params:
                fixed = {name: params[name] for name in entry.get("fixed", ())}
                made = self.assignments[len(history.trials)] = Assignment(params, fixed)
                self.drawn += made.drawn
            self.dequeued += entry.get("dequeued") is True
            if self.dequeued > len(self.queue):
                raise ValueError("it takes parameters from an empty queue")
        elif kind == "finish":
            trial, score = entry["trial"], restored(entry.get("score"))
            self.history = history.finish(trial, entry["status"], score, error=entry.get("error"))
            if entry.get("requeue"):
                self.queue.append(self.params_of(history.trials[trial].number))
        elif kind == "enqueue":
            self.queue.append(restored_values(entry["params"]))
        else:
            raise ValueError(f"there is no event {kind!r}")
        return None

    def _apply_report(self, entry: Entry, line: int) -> Judgement:
        history, score, verdict = self.history, entry["score"], entry["verdict"]
        if type(score) is not float:
            score = restored(score)
        report = history.preview(entry["trial"], entry["step"], score)
        if history.holds(report):
            raise ValueError(f"trial {report.trial!r} has already reported step {report.step}")
        self.history = history._record(report)
        if entry.get("ended"):
            self.history = self.history.finish(report.trial, "pruned")
        if verdict is None:
            self.inherited = report.position + 1
            return Judgement(line, history, report, None)
        prune, judged, evidence = verdict["prune"], verdict["judged"], verdict["evidence"]
        if type(prune) is not bool or type(judged) is not bool:
            raise ValueError("prune and judged must be true or false")
        recorded = Recorded(prune, judged, restored_values(evidence), verdict.get("reason"))
        return Judgement(line, history, report, recorded)
