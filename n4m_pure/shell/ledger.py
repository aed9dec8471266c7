"""The current study, kept in step with its journal: each change is written, and then published."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from typing import Any

from n4m_pure.errors import JournalError
from n4m_pure.history import Reported, TrialId
from n4m_pure.journal.entries import Entry, Recorded, Report, Upgrade
from n4m_pure.journal.header import VERSION, Header
from n4m_pure.journal.reader import JournalPath, Reader
from n4m_pure.journal.writer import Writer, Written
from n4m_pure.rules import Rule, Verdict
from n4m_pure.rules.nesting import revisions_within
from n4m_pure.shell.collector import no_full_collections
from n4m_pure.shell.playback import Playback
from n4m_pure.shell.study import Study
from n4m_pure.version import __version__


class Ledger:
    """Callers hold `lock` from reading `study` until they have committed."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.lock = threading.RLock()
        self.resumed = False
        self._writer: Writer | None = None
        self._written = Written()
        self._upgrade: tuple[Upgrade, ...] = ()  # It waits, so that only looking changes no file.
        self._write_failed = False
        self._with_reasons = False
        self._last_resumed: dict[TrialId, Report] = {}

    def open(
        self, path: JournalPath, header: Header, resume: Callable[[Header], Rule], *, fsync: bool
    ) -> None:
        """Begins a journal with `header` and the study so far, or takes the study from one.

        `resume` sees the header of an existing journal, and gives the rule to go on with. If it
        raises, the file is left alone.
        """
        writer = Writer(path, fsync=fsync)
        with writer.opening() as reader, no_full_collections():
            if reader.header is None:
                self._written = writer.begin(header, self.study.inheritance())
            else:
                header = reader.header
                self._resume(resume(header), header, reader)
                self._written = writer.resume(reader.cursor)
        self._writer = writer
        # The reasons of shipped rules are recomputed on demand; those of a user's rule cannot be.
        self._with_reasons = header.shipped_rule() is None

    def _resume(self, rule: Rule, header: Header, reader: Reader) -> None:
        playback, self.resumed = Playback(header, reader), True
        self._last_resumed = {one.report.trial: one.entry for one in playback.judgements()}
        self.study, revisions = playback.study, revisions_within(rule)
        if reader.version < VERSION or self.study.judging.changes_in(revisions):
            self._upgrade = (Upgrade(VERSION, __version__, revisions),)
            self.study = self.study.after(*self._upgrade)

    def apply(self, *entries: Entry) -> None:
        study = self.study
        for entry in entries:
            study = study.after(entry)
        self.commit(study, entries)

    def commit(self, study: Study, entries: Sequence[Entry]) -> None:
        """`study` must be what `entries` lead to."""
        if self._writer is not None:
            self._write_failed = True
            # Ctrl-C cannot land between the writer's return and these plain assignments.
            self._written = self._writer.append(self._written, (*self._upgrade, *entries))
            self._upgrade, self._write_failed = (), False
        self.study = study

    def entry_for(self, report: Reported, verdict: Verdict, *, ended: bool) -> Report:
        recorded = Recorded.of(verdict, with_reason=self._with_reasons)
        return Report(report.trial, report.step, report.score, recorded, ended)

    def resumed_verdict(self, report: Reported) -> Recorded | None:
        """What the journal says of a report, if that was its trial's last when it was opened."""
        entry = self._last_resumed.get(report.trial)
        return entry.verdict if entry and entry.step == report.step else None

    @property
    def journaled(self) -> bool:
        return self._writer is not None

    @property
    def closed(self) -> bool:
        return self._writer is not None and self._writer.closed

    def close(self) -> None:
        """It checks the file a last time. A fault raises, unless a call has already told of it."""
        with self.lock:
            if self._writer is None or self._writer.closed:
                return
            try:
                self._written = self._writer.verify(self._written)
            except JournalError:
                if not self._write_failed:
                    self._write_failed = True
                    raise
            self._writer.release()

    def __reduce__(self) -> tuple[Any, ...]:
        if self._writer is not None:
            raise JournalError(
                f"a study with a journal cannot be copied or pickled: open {self._writer.name}"
            )
        return Ledger, (self.study,)
