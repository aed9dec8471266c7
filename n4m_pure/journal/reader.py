"""Reads a journal in one forward pass. It takes no lock and changes nothing."""

from __future__ import annotations

import os
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager
from json import JSONDecodeError
from pathlib import Path
from typing import BinaryIO, TypeAlias

from n4m_pure.errors import Error, JournalError
from n4m_pure.journal.entries import Entry, Upgrade, entry_of
from n4m_pure.journal.header import FORMAT, VERSION, Header
from n4m_pure.journal.lines import MOST_LINE_BYTES, Cursor, checksum_after
from n4m_pure.journal.values import from_json, to_json

JournalPath: TypeAlias = str | os.PathLike[str]

# What a line that is not as we wrote it can make the code that reads it raise.
DAMAGE = (Error, ValueError, KeyError, TypeError, AttributeError, RecursionError)
_OPENING = to_json({"format": FORMAT}).removesuffix(b"}") + b","

# The number from 1, as an editor shows it; the entry; and its time in Unix seconds.
Line: TypeAlias = tuple[int, Entry, float | None]


def as_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise JournalError(f"a journal is named by its path, not by {path!r}")
    return Path(path)


class Reader:
    """`header` is None where the file is empty, or its first line was torn.

    `cursor` and `version` are those of the file's end once `lines` is exhausted.
    """

    def __init__(self, file: BinaryIO, path: Path) -> None:
        self._file, self._path = file, path
        self.cursor, self.version, self._is_sealed = Cursor(), VERSION, True
        self.header = self._read_header()

    def _read_header(self) -> Header | None:
        whole_line = self._file.readline(MOST_LINE_BYTES)
        line = whole_line.removeprefix(BOM_UTF8)
        is_ours = line.startswith(_OPENING) or _OPENING.startswith(line)
        try:
            fields = from_json(line)
        except (ValueError, RecursionError) as error:
            if is_ours and self._is_cut_off(line):
                return None
            if is_ours:
                raise self.damaged(1, error) from None
            fields = None
        if not isinstance(fields, dict) or fields.get("format") != FORMAT:
            raise JournalError(
                f"{self._path}, line 1: this is not the header of a journal, "
                "and the file was left as it is"
            )
        self._take_version(fields.get("version"), 1)
        self._is_sealed = self.version > 1 or "sum" in fields
        try:
            checksum = checksum_after(line, 0, is_sealed=self._is_sealed)
            header = Header.from_fields(fields)
        except DAMAGE as error:
            raise self.damaged(1, error) from None
        self.cursor = Cursor(len(whole_line), 1, checksum)
        return header

    def _take_version(self, version: object, line: int) -> None:
        if type(version) is not int or not 1 <= version <= VERSION:
            raise JournalError(
                f"{self._path}, line {line}: the journal has format version {version!r}, and this "
                f"n4m_pure reads versions 1 to {VERSION}; upgrade n4m_pure to open a newer one"
            )
        self.version = version

    def lines(self, *, verdicts: bool = True) -> Iterator[Line]:
        """The entries after the header. A torn last line is left out, of `cursor` too.

        Without `verdicts`, they are checked and then left out, which is faster.
        """
        size, count, checksum = self.cursor
        number, whole, is_sealed = 1, self.header is not None, self._is_sealed
        # A line without its end is the last: a writer may be about to add the rest.
        while whole and (line := self._file.readline(MOST_LINE_BYTES)):
            number += 1
            whole = line.endswith(b"\n")
            try:
                fields = from_json(line)
            except (ValueError, RecursionError) as error:
                if self._is_torn(line):
                    break
                if line.strip():
                    raise self.damaged(number, error) from None
                size += len(line)
                continue
            try:
                if fields["n"] != count:
                    raise ValueError(f"entry {fields['n']} stands where entry {count} should")
                entry = entry_of(fields, verdicts)
                is_sealed = is_sealed or type(entry) is Upgrade
                checksum = checksum_after(line, checksum, is_sealed=is_sealed)
            except DAMAGE as error:
                raise self.damaged(number, error) from None
            if type(entry) is Upgrade:
                self._take_version(entry.version, number)
            size, count = size + len(line), count + 1
            yield number, entry, fields.get("time")
        self.cursor = Cursor(size, count, checksum)

    @staticmethod
    def _is_cut_off(line: bytes) -> bool:
        """Several lines that an editor joined, as by ending each with a bare CR, are not."""
        return not line.endswith(b"\n") and len(line) < MOST_LINE_BYTES and b'{"n":' not in line[1:]

    def _is_torn(self, line: bytes) -> bool:
        if not line.endswith(b"\n"):
            return len(line) < MOST_LINE_BYTES
        # After a power cut, the end of a write can reach the disk without its beginning.
        return line.startswith(b"\0") and line.count(b'"event":') < 2 and not self._file.read(1)

    def damaged(self, line: int, error: Exception) -> JournalError:
        cause = str(error)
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
