"""The three things that can happen to a trial.

A history makes its own events, and adds what follows from the earlier ones, so that a view or a
rule need not look back. A *loss* is a score turned into "lower is better", and is `inf` for a
diverged score. With several objectives, scores and losses are tuples.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from operator import eq
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar, overload

import attrs

from n4m_pure.history import log
from n4m_pure.history.log import Chunk, Log, Record

TrialId: TypeAlias = int | str
Direction: TypeAlias = Literal["minimize", "maximize"]
Ending: TypeAlias = Literal["completed", "pruned", "failed", "cancelled"]
Status: TypeAlias = Literal["running"] | Ending
# A number, a NumPy scalar, a 0-d tensor, or a tuple of them: checked when it is given.
Score: TypeAlias = Any


class Started(NamedTuple):
    trial: TrialId
    number: int  # How many trials started before this one.
    position: int  # How many events came before this one.

    def __repr__(self) -> str:
        return f"Started(trial={self.trial!r})"


class Reported(NamedTuple):
    trial: TrialId
    number: int
    position: int
    step: int
    score: Score
    loss: Score
    earlier_reports: int  # Of this trial.
    highest_earlier_step: int  # Of this trial; -1 for its first report.
    best_loss: float  # Of this trial up to and including this report; inf with several objectives.

    def __repr__(self) -> str:
        return f"Reported(trial={self.trial!r}, step={self.step}, score={self.score!r})"


class Finished(NamedTuple):
    trial: TrialId
    number: int
    position: int
    status: Ending
    score: Score | None
    loss: Score | None
    error: str | None
    report_log: Log

    @property
    def reports(self) -> Events[Reported]:
        """The trial's reports, as they arrived."""
        return Events(self.report_log)

    def __repr__(self) -> str:
        error = "" if self.error is None else f", error={self.error!r}"
        return (
            f"Finished(trial={self.trial!r}, status={self.status!r}, score={self.score!r}{error})"
        )


Event: TypeAlias = Started | Reported | Finished
Kind = TypeVar("Kind", bound=Event)

# A record is an event's fields in a plain tuple. Their number tells its kind.
KINDS: dict[int, Any] = {len(kind._fields): kind for kind in (Started, Reported, Finished)}
REPORT_FIELDS = len(Reported._fields)
NUMBER = Reported._fields.index("number")
STEP = Reported._fields.index("step")
HIGHEST_EARLIER_STEP = Reported._fields.index("highest_earlier_step")
_ENDING_FIELDS = len(Finished._fields)
_STATUS = Finished._fields.index("status")
# It skips a named tuple's constructor, which is written in Python and slow.
new_event: Any = tuple.__new__


def event_of(record: Record) -> Any:
    return new_event(KINDS[len(record)], record)


def starts_and_endings(records: Chunk) -> Iterator[Record]:
    for record in records:
        if len(record) != REPORT_FIELDS:
            yield record


def completions(records: Chunk) -> Iterator[Record]:
    for record in records:
        if len(record) == _ENDING_FIELDS and record[_STATUS] == "completed":
            yield record


@attrs.frozen(eq=False, repr=False)
class Events(Sequence[Kind]):
    """A read-only sequence of events. It equals any tuple or list of the same events."""

    _log: Log

    def __len__(self) -> int:
        return log.length(self._log)

    @overload
    def __getitem__(self, index: int) -> Kind: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Kind, ...]: ...
    def __getitem__(self, index: int | slice) -> Any:
        found = range(len(self))[index]
        if isinstance(found, int):
            return event_of(log.record_at(self._log, found))
        return tuple(event_of(log.record_at(self._log, position)) for position in found)

    def __iter__(self) -> Iterator[Kind]:
        return map(event_of, log.records(self._log))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Events | tuple | list):
            return NotImplemented
        theirs = log.records(other._log) if isinstance(other, Events) else other
        return len(self) == len(other) and all(map(eq, log.records(self._log), theirs))

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __repr__(self) -> str:
        return repr(tuple(self))
