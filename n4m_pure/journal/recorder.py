"""Writes each event to the journal, if there is one, and only then publishes it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from n4m_pure.history import History, Reported
from n4m_pure.journal import entries
from n4m_pure.journal.entries import Entry, Study
from n4m_pure.journal.header import Header
from n4m_pure.journal.reader import Cursor, JournalPath
from n4m_pure.journal.writer import Writer
from n4m_pure.rules import Verdict


class Recorder:
    def __init__(self, study: Study) -> None:
        self.study = study
        self._writer: Writer | None = None
        self._cursor = Cursor(0, 0)
        self._with_reasons = False

    def open(
        self, path: JournalPath, header: Header, accept: Callable[[Header], None], *, fsync: bool
    ) -> None:
        """Begins a journal with `header` and the study so far, or takes the study from one.

        `accept` sees the header of an existing journal. If it raises, the file is left alone.
        """
        writer = Writer(path, fsync=fsync)
        try:
            reader = writer.read()
            if reader.header is None:
                self._cursor = writer.begin(header, entries.inherited_entries(self.study))
            else:
                accept(reader.header)
                self._cursor, self.study = writer.repair(reader.cursor), reader.study
        except BaseException:
            writer.close()
            raise
        self._writer = writer
        # The reasons of shipped rules are recomputed on demand; those of a user's rule cannot be.
        self._with_reasons = header.shipped_rule() is None

    def publish(self, history: History, entry: Callable[..., Entry], *parts: Any) -> None:
        """`entry(*parts)` is the line, which is built only if it will be written."""
        if self._writer is not None:
            # Ctrl-C cannot land between the writer's return and these plain assignments.
            self._cursor = self._writer.append(self._cursor, entry(*parts))
        self.study.history = history

    def report(self, report: Reported, verdict: Verdict, ends_trial: bool) -> None:
        history = self.study.history._record(report)
        if ends_trial:
            history = history.finish(report.trial, "pruned")
        if self._writer is None:
            self.study.history = history
        else:
            parts = report, verdict, ends_trial, self._with_reasons
            self.publish(history, entries.report_entry, *parts)

    def close(self) -> None:
        if self._writer is not None:
            self._writer.close()
