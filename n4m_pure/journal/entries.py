"""The lines of a journal after its header, as values and as JSON objects."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

from n4m_pure.history import Finished, Score, TrialId
from n4m_pure.journal.values import Fields, restored, restored_values
from n4m_pure.rules import Verdict
from n4m_pure.search import Assignment, Params

NO_PARAMS = Assignment({}, {})


class Recorded(NamedTuple):
    """A verdict as a journal keeps it."""

    prune: bool
    judged: bool
    evidence: dict[str, Any]
    reason: str | None

    @classmethod
    def of(cls, verdict: Verdict, *, with_reason: bool) -> Recorded:
        reason = verdict.reason if with_reason or verdict.prune else None
        return cls(verdict.prune, verdict.judged, dict(verdict.evidence), reason)

    def as_verdict(self) -> Verdict:
        figures = ", ".join(f"{name} {value}" for name, value in self.evidence.items())
        reason = self.reason or "as recorded" + (figures and f", with {figures}")
        return Verdict(self.prune, reason, judged=self.judged or self.prune, evidence=self.evidence)


class Start(NamedTuple):
    trial: TrialId
    assignment: Assignment = NO_PARAMS
    dequeued: bool = False  # It took the head of the queue.


class Report(NamedTuple):
    trial: TrialId
    step: int
    score: Score
    verdict: Recorded | None = None  # None where nobody asked for one.
    ended: bool = False  # It pruned the trial. One line says both, so that neither is torn off.
    inherited: bool = False  # It was judged in the study that this one was forked from.


class Finish(NamedTuple):
    trial: TrialId
    status: str
    score: Score | None = None
    error: str | None = None
    requeue: bool = False  # Its parameters join the queue.
    died: bool = False  # Its process ended while it ran.

    @classmethod
    def of(cls, ending: Finished) -> Finish:
        return cls(ending.trial, ending.status, ending.score, ending.error)


class Enqueue(NamedTuple):
    params: Params


class Upgrade(NamedTuple):
    """From here on, another version of the format or of the rules writes."""

    version: int
    library: str
    revisions: Mapping[str, int]


Entry: TypeAlias = Start | Report | Finish | Enqueue | Upgrade


def _present(**optional: object) -> Fields:
    return {
        name: value for name, value in optional.items() if value is not None and value is not False
    }


def fields_of(entry: Entry) -> Fields:
    if isinstance(entry, Report):
        return _report_fields(entry)
    if isinstance(entry, Start):
        params, fixed = entry.assignment
        optional = _present(fixed=list(fixed) or None, dequeued=entry.dequeued)
        return {"event": "start", "trial": entry.trial, "params": params, **optional}
    return {"event": type(entry).__name__.lower(), **_present(**entry._asdict())}


def _report_fields(entry: Report) -> Fields:
    fields = {"event": "report", "trial": entry.trial, "step": entry.step, "score": entry.score}
    if verdict := entry.verdict:
        kept = {"prune": verdict.prune, "judged": verdict.judged, "evidence": verdict.evidence}
        fields["verdict"] = kept if verdict.reason is None else kept | {"reason": verdict.reason}
    elif entry.inherited:
        fields["verdict"] = None
    return fields | {"ended": True} if entry.ended else fields


def entry_of(fields: Fields, with_verdict: bool = True) -> Entry:
    """Raises the exception of a missing or ill-typed field, where `fields` are no entry."""
    match fields["event"]:
        case "report":
            return _report_of(fields, with_verdict)
        case "start":
            params = restored_values(fields["params"])
            fixed = {name: params[name] for name in fields.get("fixed", ())}
            return Start(fields["trial"], Assignment(params, fixed), "dequeued" in fields)
        case "finish":
            ending = fields["status"], restored(fields.get("score")), fields.get("error")
            return Finish(fields["trial"], *ending, "requeue" in fields, "died" in fields)
        case "enqueue":
            return Enqueue(restored_values(fields["params"]))
        case "upgrade":
            return Upgrade(fields["version"], fields["library"], dict(fields["revisions"]))
    raise ValueError(f"there is no event {fields['event']!r}")


def _report_of(fields: Fields, with_verdict: bool) -> Report:
    trial, step, score = fields["trial"], fields["step"], fields["score"]
    if type(score) is not float:
        score = restored(score)
    verdict = fields.get("verdict")
    if verdict is None:
        return Report(trial, step, score, inherited="verdict" in fields)
    prune, judged = verdict["prune"], verdict["judged"]
    if type(prune) is not bool or type(judged) is not bool:
        raise ValueError("prune and judged must be true or false")
    evidence, recorded = verdict["evidence"], None
    if with_verdict:
        recorded = Recorded(prune, judged, restored_values(evidence), verdict.get("reason"))
    return Report(trial, step, score, recorded, "ended" in fields)
