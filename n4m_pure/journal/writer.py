"""Appends to a journal, as its only writer.

The caller keeps `Written`, and publishes it together with its own state. Before each write, the
file at the path is made to say just that. So memory and file agree after any failure, interruption
or accident, or else the call fails and says how to save the study.
"""

from __future__ import annotations

import logging
import os
import threading
import time
import weakref
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from n4m_pure.containers import EMPTY_LOG, Log
from n4m_pure.errors import JournalError
from n4m_pure.journal.entries import Entry, fields_of
from n4m_pure.journal.header import Header
from n4m_pure.journal.lines import Cursor, sealed
from n4m_pure.journal.locked_file import LockedFile, Stamp, flush, flush_folder
from n4m_pure.journal.reader import JournalPath, Reader, as_path

MOST_ATTEMPTS = 3

_open_writers: weakref.WeakSet[Writer] = weakref.WeakSet()
_opening = threading.RLock()


def _release_in_child() -> None:
    # A forked child, such as a data loader, would otherwise hold the lock after its parent died.
    global _opening
    _opening = threading.RLock()
    for writer in list(_open_writers):
        writer._writing = threading.RLock()
        writer.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_release_in_child)


class Written(NamedTuple):
    """All that was acknowledged. From `data`, a lost file is made again."""

    cursor: Cursor = Cursor()
    data: Log[bytes] = EMPTY_LOG


def _plain(data: bytes) -> bytes:
    """Without what git or an editor may do to a file that nobody meant to change."""
    return data.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n")


class Writer:
    """It writes from `opening` on, until it is released or a newer writer takes its file over."""

    def __init__(self, path: JournalPath, *, fsync: bool) -> None:
        self.name = as_path(path)
        self._path, self._fsync = self.name.absolute(), fsync
        self._writing = threading.RLock()
        self._file: LockedFile
        self._stamp: Stamp | None = None  # Of the file as this writer left it.
        self._unacknowledged = b""  # What may lie beyond the end, and may be cut off.
        self._latest = Written()
        self._refusal: str | None = "is not open yet"

    @property
    def closed(self) -> bool:
        return self._refusal is not None

    @contextmanager
    def opening(self) -> Iterator[Reader]:
        """Locks the file, and takes it over from any writer in this process unless this raises."""
        with _opening:
            path = self._path.resolve()
            older = next((one for one in _open_writers if one._writes_to(path)), self)
            with older._writing:
                # To delete the file and open it again is how people start afresh.
                if older is not self and path.exists():
                    with suppress(JournalError):
                        older.verify(older._latest)
                inherits = older is not self and older._file.is_at(path)
                try:
                    self._file = older._file if inherits else LockedFile(self._path)
                except OSError as error:
                    raise JournalError(f"cannot open {self.name}: {error.strerror}") from None
                self._stamp, self._refusal = Stamp.of(self._path), None
                try:
                    with self._file.from_the_start() as file:
                        yield Reader(file, self.name)
                except BaseException:
                    if not inherits:
                        self._file.close()
                    raise
                if older is not self:
                    older._give_way(keep_file_open=inherits)
                _open_writers.add(self)

    def _writes_to(self, path: os.PathLike[str]) -> bool:
        return self._path.resolve() == path or self._file.is_at(as_path(path))

    def _give_way(self, *, keep_file_open: bool) -> None:
        self._refusal = (
            "was opened again in this process, and the newer study has taken it over: use that one"
        )
        _open_writers.discard(self)
        if not keep_file_open:
            self._file.close()
        del self._file

    def resume(self, cursor: Cursor) -> Written:
        """Takes the file up to `cursor` as written. A torn entry beyond it is cut off."""
        with self._file.from_the_start() as file:
            data, self._unacknowledged = file.read(cursor.size), file.read()
        if not data.endswith(b"\n"):
            data += b"\n"
        return self.verify(Written(cursor._replace(size=len(data)), EMPTY_LOG.append(data)))

    def begin(self, header: Header, past: Iterable[Entry]) -> Written:
        line, cursor = sealed(header.to_fields(), Cursor())
        lines = [line]
        for entry in past:
            line, cursor = sealed({"n": cursor.entries, **fields_of(entry)}, cursor)
            lines.append(line)
        self._file.cut(0)  # It held at most a torn header.
        self._stamp = Stamp.of(self._path)
        written = self._write(Written(), b"".join(lines), cursor)
        if self._fsync:
            flush_folder(self._path)
        return written

    def append(self, written: Written, entries: Iterable[Entry]) -> Written:
        data, cursor, now = b"", written.cursor, round(time.time(), 6)
        for entry in entries:
            line, cursor = sealed({"n": cursor.entries, **fields_of(entry), "time": now}, cursor)
            data += line
        return self._write(written, data, cursor)

    def verify(self, written: Written) -> Written:
        """Makes sure that the file holds `written`, as each write does."""
        return self._write(written, b"", written.cursor)

    def _write(self, written: Written, data: bytes, cursor: Cursor) -> Written:
        with self._writing:
            if self._refusal is not None:
                raise JournalError(f"{self.name} {self._refusal}. The call had no effect")
            try:
                # It goes round again where the file was replaced during the write itself.
                for _ in range(MOST_ATTEMPTS):
                    stamp = Stamp.of(self._path)
                    if stamp is None or stamp != self._stamp or stamp.size != written.cursor.size:
                        stamp, written = self._reconciled(written)
                    if self._appended(stamp, data):
                        break
                else:
                    raise OSError("something else keeps changing it")
            except OSError as error:
                raise JournalError(
                    f"cannot write to {self.name}: {error.strerror or error}. The call had no "
                    "effect: the study in memory and the journal still agree, and it can be "
                    "repeated"
                ) from error
            cursor = Cursor(written.cursor.size + len(data), cursor.entries, cursor.checksum)
            self._latest = Written(cursor, written.data.append(data))
            return self._latest

    def _appended(self, before: Stamp, data: bytes) -> bool:
        """Whether `data` now ends the file at the path."""
        if not data:
            return True
        self._stamp, self._unacknowledged = None, data
        try:
            self._file.append(data)
            if self._fsync:
                flush(self._file.descriptor)
        except BaseException:
            with suppress(OSError):  # The next write tries again.
                self._file.cut(before.size)
            raise
        after = Stamp.of(self._path)
        if after is None or after.inode != before.inode or after.size != before.size + len(data):
            return False
        self._stamp = after
        return True

    def _reconciled(self, written: Written) -> tuple[Stamp, Written]:
        """Completes a file that holds only a beginning of `written`, and refuses any other."""
        if not self._file.is_at(self._path):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            lost, self._file = self._file, LockedFile(self._path)
            lost.close()
        ours = _plain(b"".join(written.data))
        allowed = ours + _plain(self._unacknowledged)
        with self._file.from_the_start() as file:
            # With every line ending doubled, it would still be shorter than this.
            found = file.read(2 * len(allowed) + len(BOM_UTF8) + 1024).rstrip()
            is_ours = not file.read(1) and allowed.startswith(_plain(found))
        if not is_ours:
            raise JournalError(
                f"{self.name} was changed or replaced while its study was open, and was left as "
                "it is. The call had no effect, and the study in memory is whole: move that file "
                "away and repeat the call, which writes the journal again"
            )
        if len(_plain(found)) > len(ours):
            found = b"".join(found.splitlines(keepends=True)[: ours.count(b"\n")])
        missing = ours[len(_plain(found)) :]
        self._file.cut(len(found))
        self._file.append(missing)
        if self._fsync:
            flush(self._file.descriptor)
            flush_folder(self._path)
        if missing.strip():
            logging.getLogger("n4m_pure").warning(
                "%s had been deleted or cut short, and was written again from memory", self.name
            )
        stamp = self._stamp = Stamp.of(self._file.descriptor)
        assert stamp is not None, "an open file has a stamp"
        data = found + missing
        return stamp, Written(written.cursor._replace(size=len(data)), EMPTY_LOG.append(data))

    def release(self) -> None:
        with self._writing:
            if self._refusal is None:
                self._refusal = "is closed in this process"
                _open_writers.discard(self)
                self._file.close()
