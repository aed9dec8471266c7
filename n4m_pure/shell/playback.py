"""Takes a study through the lines of its journal."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from n4m_pure.history import History, Reported
from n4m_pure.journal.entries import Report
from n4m_pure.journal.header import Header
from n4m_pure.journal.reader import DAMAGE, Reader
from n4m_pure.shell.study import Judging, Study


class Judgement(NamedTuple):
    line: int
    before: Study
    report: Reported
    entry: Report


def empty_study(header: Header) -> Study:
    history = History(header.direction, last_step=header.last_step)
    return Study(history, judging=Judging(header.revisions))


class Playback:
    """`study` is whole once `judgements` is exhausted."""

    def __init__(self, header: Header, reader: Reader) -> None:
        self.study, self._reader = empty_study(header), reader

    def judgements(self) -> Iterator[Judgement]:
        for number, entry, _ in self._reader.lines():
            before = self.study
            try:
                if not isinstance(entry, Report):
                    self.study = before.after(entry)
                    continue
                report = before.history.preview(entry.trial, entry.step, entry.score)
                self.study = before.after_report(report, entry)
            except DAMAGE as error:
                raise self._reader.damaged(number, error) from None
            yield Judgement(number, before, report, entry)
