"""Reads a journal in one forward pass. It takes no lock and changes nothing."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from json import JSONDecodeError
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, TypeAlias

from n4m_pure.errors import Error, JournalError
from n4m_pure.history import History
from n4m_pure.journal.entries import Entry, Study
from n4m_pure.journal.header import FORMAT, VERSION, Header
from n4m_pure.journal.values import from_line, to_line
from n4m_pure.replay.audit import Judgement

JournalPath: TypeAlias = str | os.PathLike[str]

MOST_LINE_BYTES = 1 << 26
_OPENING = to_line({"format": FORMAT, "version": VERSION})[:-2] + b","
_DAMAGE = (Error, ValueError, KeyError, TypeError, AttributeError, RecursionError)


class Cursor(NamedTuple):
    """Where the whole entries end."""

    size: int
    entries: int  # The header is one.


def as_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise JournalError(f"a journal is named by its path, not by {path!r}")
    return Path(path)


class Reader:
    """`header` is None where the file is empty, or its first line was torn."""

    def __init__(self, file: BinaryIO, path: Path) -> None:
        self._file, self._path = file, path
        self.cursor = Cursor(0, 0)
        self.header = self._read_header()
        self.study = Study(History(self.header.direction if self.header else "minimize"))

    def _read_header(self) -> Header | None:
        line = self._file.readline(MOST_LINE_BYTES)
        is_ours = line.startswith(_OPENING) or _OPENING.startswith(line)
        try:
            entry = from_line(line.decode("utf-8-sig"))
        except (ValueError, RecursionError) as error:
            if is_ours and not line.endswith(b"\n"):
                return None
            if is_ours:
                raise self._damaged(1, error) from None
            entry = None
        if not isinstance(entry, dict) or entry.get("format") != FORMAT:
            raise JournalError(
                f"{self._path}, line 1: this is not the header of a journal, "
                "and the file was left as it is"
            )
        if (version := entry.get("version")) != VERSION:
            raise JournalError(
                f"{self._path}, line 1: the journal has format version {version!r}, and this "
                f"n4m_pure reads version {VERSION}; upgrade n4m_pure to open a newer one"
            )
        try:
            header = Header.from_entry(entry)
        except _DAMAGE as error:
            raise self._damaged(1, error) from None
        self.cursor = Cursor(len(line), 1)
        return header

    def entries(self) -> Iterator[tuple[Entry, Judgement | None]]:
        """Applies each entry to `study`. A torn last line is left out, of `cursor` too."""
        size, count = self.cursor
        number, whole = 1, self.header is not None
        # A line without its end is the last: a writer may be about to add the rest.
        while whole and (line := self._file.readline(MOST_LINE_BYTES)):
            number += 1
            whole = line.endswith(b"\n")
            try:
                entry = from_line(line.decode())
            except (ValueError, RecursionError) as error:
                if self._is_torn(line):
                    break
                if line.strip():
                    raise self._damaged(number, error) from None
                size += len(line)
                continue
            try:
                if entry["n"] != count:
                    raise ValueError(f"entry {entry['n']} stands where entry {count} should")
                judgement = self.study.apply(entry, number)
            except _DAMAGE as error:
                raise self._damaged(number, error) from None
            size, count = size + len(line), count + 1
            yield entry, judgement
        self.cursor = Cursor(size, count)

    def judgements(self) -> Iterator[Judgement]:
        return (judgement for _, judgement in self.entries() if judgement)

    def read_all(self) -> Study:
        for _ in self.entries():
            pass
        return self.study

    def _is_torn(self, line: bytes) -> bool:
        if not line.endswith(b"\n"):
            return len(line) < MOST_LINE_BYTES
        # After a power cut, the end of a write can reach the disk without its beginning.
        return line.startswith(b"\0") and line.count(b'"event":') < 2 and not self._file.read(1)

    def _damaged(self, line: int, error: Exception) -> JournalError:
        cause: Any = error
        if isinstance(error, JSONDecodeError):
            cause = f"it is not valid JSON ({error.msg}, at column {error.colno})"
        elif not isinstance(error, Error | ValueError):
            cause = (
                f"the field {error} is missing" if isinstance(error, KeyError) else "it is no entry"
            )
        return JournalError(
            f"{self._path}, line {line}: the journal is damaged, and was left as it is: {cause}"
        )


@contextmanager
def reading(path: JournalPath) -> Iterator[tuple[Header, Reader]]:
    path = as_path(path)
    try:
        file = path.open("rb")
    except OSError as error:
        raise JournalError(f"cannot read {path}: {error.strerror}") from None
    with file:
        reader = Reader(file, path)
        if reader.header is None:
            raise JournalError(f"{path} holds no study yet")
        yield reader.header, reader
