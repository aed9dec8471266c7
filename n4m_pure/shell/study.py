"""All that a study knows, as one immutable value. Running and resuming take the same steps."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import attrs

from n4m_pure.containers import EMPTY_LOG, Log
from n4m_pure.history import History, Reported, Started, TrialId
from n4m_pure.journal.entries import Enqueue, Entry, Finish, Report, Start
from n4m_pure.rules.transition import recorded
from n4m_pure.search import Assignment, Params


class Queued(NamedTuple):
    params: Params
    deaths: int = 0  # How many processes have died while they ran these parameters.


class Member(NamedTuple):
    """What a study knows of a trial beside its events."""

    assignment: Assignment
    deaths: int  # Those of its parameters, before it started.
    drawn: int  # How many trials, up to and including it, were not enqueued in full.


class Plan(NamedTuple):
    """The parameters that have been handed out, and those that wait."""

    members: Log[Member] = EMPTY_LOG  # By trial number.
    queue: Log[Queued] = EMPTY_LOG
    dequeued: int = 0  # How many of `queue` have been started.

    @property
    def drawn(self) -> int:
        return latest.drawn if (latest := self.members.last()) else 0

    @property
    def next_in_queue(self) -> Queued | None:
        return self.queue[self.dequeued] if self.dequeued < len(self.queue) else None

    @property
    def waiting(self) -> tuple[Queued, ...]:
        return self.queue[self.dequeued :]

    def joined_by(self, start: Start) -> Plan:
        deaths = 0
        if start.dequeued:
            if (queued := self.next_in_queue) is None:
                raise ValueError("it takes parameters from an empty queue")
            deaths = queued.deaths
        member = Member(start.assignment, deaths, self.drawn + start.assignment.drawn)
        return Plan(self.members.append(member), self.queue, self.dequeued + start.dequeued)

    def enqueued(self, queued: Queued) -> Plan:
        return self._replace(queue=self.queue.append(queued))


class Judging(NamedTuple):
    """The revisions of the rules that judge, and the position from which they have done so."""

    revisions: Mapping[str, int]
    since: int = 0

    def changes_in(self, revisions: Mapping[str, int]) -> list[str]:
        """The names of the rules that are at another revision there."""
        names = sorted({*self.revisions, *revisions})
        return [name for name in names if self.revisions.get(name, 1) != revisions.get(name, 1)]


class Study(NamedTuple):
    history: History
    plan: Plan = Plan()
    judging: Judging = Judging({})

    def member(self, trial: TrialId) -> Member:
        return self.plan.members[self.history.trials[trial].number]

    def params_of(self, trial: TrialId) -> Params:
        return dict(self.member(trial).assignment.params)

    def after(self, entry: Entry) -> Study:
        """Raises `Error` or `ValueError` for an entry that cannot follow."""
        history, plan, judging = self
        if isinstance(entry, Report):
            return self.after_report(history.preview(entry.trial, entry.step, entry.score), entry)
        if isinstance(entry, Start):
            return Study(history.start(entry.trial), plan.joined_by(entry), judging)
        if isinstance(entry, Finish):
            history = history.finish(entry.trial, entry.status, entry.score, error=entry.error)
            if entry.requeue:
                deaths = self.member(entry.trial).deaths + entry.died
                plan = plan.enqueued(Queued(self.params_of(entry.trial), deaths))
        elif isinstance(entry, Enqueue):
            plan = plan.enqueued(Queued(entry.params))
        elif judging.changes_in(entry.revisions):
            judging = Judging(entry.revisions, len(history.events))
        return Study(history, plan, judging)

    def after_report(self, report: Reported, entry: Report) -> Study:
        """As `after`, for a caller that has already previewed the report."""
        if self.history.holds(report):
            raise ValueError(f"trial {report.trial!r} has already reported step {report.step}")
        judging = self.judging
        if entry.inherited:
            judging = judging._replace(since=report.position + 1)
        return Study(recorded(self.history, report, pruned=entry.ended), self.plan, judging)

    def forked(self, at: int | None) -> Study:
        """The study after its first `at` events. Only the present one keeps its queue."""
        history = self.history if at is None else self.history.at(at)
        plan = self.plan
        if history is not self.history:
            plan = Plan(plan.members.prefix(len(history.trials)))
        return Study(history, plan, Judging({}, since=len(history.events)))

    def inheritance(self) -> Iterator[Entry]:
        """The entries that make a fork. Another rule judged its past, so they have no verdicts."""
        for event in self.history.events:
            if isinstance(event, Started):
                yield Start(event.trial, self.plan.members[event.number].assignment)
            elif isinstance(event, Reported):
                yield Report(event.trial, event.step, event.score, inherited=True)
            else:
                yield Finish.of(event)
        yield from (Enqueue(queued.params) for queued in self.plan.waiting)


@attrs.define(eq=False, weakref_slot=False)
class Assignments(Mapping[int, Assignment]):
    """The parameters of the trials by number, as a sampler sees them."""

    _members: Log[Member]

    def __getitem__(self, number: int) -> Assignment:
        if number not in range(len(self._members)):
            raise KeyError(number)
        return self._members[number].assignment

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self._members)))

    def __len__(self) -> int:
        return len(self._members)
