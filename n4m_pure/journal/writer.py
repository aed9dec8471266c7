"""Appends to a journal, as its only writer.

The caller keeps the `Cursor`, and publishes it together with its own state. Whatever lies beyond
the caller's cursor was never acknowledged, and is cut off before the next write. So memory and
file agree after any failure or interruption.
"""

from __future__ import annotations

import os
import stat
import time
import weakref
from collections.abc import Iterable
from contextlib import suppress

from n4m_pure.errors import JournalError, JournalLockedError
from n4m_pure.journal.entries import Entry
from n4m_pure.journal.header import Header
from n4m_pure.journal.reader import Cursor, JournalPath, Reader, as_path
from n4m_pure.journal.values import to_line

_open_writers: weakref.WeakSet[Writer] = weakref.WeakSet()


def _close_in_child() -> None:
    # A forked child, such as a data loader, would otherwise hold the lock after its parent died.
    for writer in list(_open_writers):
        writer.close()


if os.name == "posix":
    import fcntl

    os.register_at_fork(after_in_child=_close_in_child)


def _flush(descriptor: int) -> None:
    # On macOS, fsync stops at the drive's cache.
    if full_sync := getattr(fcntl, "F_FULLFSYNC", None):
        with suppress(OSError):  # Not every file system there has it.
            fcntl.fcntl(descriptor, full_sync)
            return
    os.fsync(descriptor)


class Writer:
    """Holds the file's lock until it is closed or collected, or its process dies."""

    def __init__(self, path: JournalPath, *, fsync: bool) -> None:
        if os.name != "posix":
            raise JournalError("writing a journal needs POSIX file locks, which this system lacks")
        self.path, self._fsync = as_path(path), fsync
        self._end: int | None = None  # The size of the file, where that is certain.
        try:
            self._descriptor = os.open(self.path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o666)
            self._release = weakref.finalize(self, os.close, self._descriptor)
            self._lock()
        except OSError as error:
            raise JournalError(f"cannot open {self.path}: {error.strerror}") from None
        _open_writers.add(self)

    def _lock(self) -> None:
        if not stat.S_ISREG(os.fstat(self._descriptor).st_mode):
            self.close()
            raise JournalError(f"{self.path} is not a regular file")
        try:
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self.close()
            raise JournalLockedError(
                f"{self.path} is locked by another writer; close that study first, "
                "or look at it with read_journal"
            ) from None

    def read(self) -> Reader:
        """Reads the whole file, and leaves it as it is."""
        with open(self._descriptor, "rb", closefd=False) as file:
            reader = Reader(file, self.path)
            reader.read_all()
        return reader

    def repair(self, cursor: Cursor) -> Cursor:
        """Cuts off a torn entry, or ends a line that lacks nothing else."""
        size, entries = cursor
        unfinished = os.pread(self._descriptor, 1, size - 1) != b"\n"
        return Cursor(self._write(size, b"\n" * unfinished), entries)

    def begin(self, header: Header, past: Iterable[Entry]) -> Cursor:
        lines = [to_line(header.to_entry())]
        lines += (to_line({"n": number, **entry}) for number, entry in enumerate(past, 1))
        size = self._write(0, b"".join(lines))
        if self._fsync:
            # The new name must reach the disk too. Some file systems cannot sync a folder.
            with suppress(OSError):
                folder = os.open(self.path.resolve().parent, os.O_RDONLY)
                try:
                    _flush(folder)
                finally:
                    os.close(folder)
        return Cursor(size, len(lines))

    def append(self, cursor: Cursor, entry: Entry) -> Cursor:
        size, entries = cursor
        line = to_line({"n": entries, **entry, "time": round(time.time(), 6)})
        return Cursor(self._write(size, line), entries + 1)

    def _write(self, size: int, data: bytes) -> int:
        if not self._release.alive:
            raise JournalError(f"{self.path} is closed in this process, so the call had no effect")
        descriptor, known_end, self._end = self._descriptor, self._end, None
        try:
            if known_end != size and os.fstat(descriptor).st_size != size:
                os.ftruncate(descriptor, size)
            written = 0
            while written < len(data):
                written += os.write(descriptor, data[written:])
            if self._fsync:
                _flush(descriptor)
        except BaseException as error:
            with suppress(OSError):  # The next write tries again.
                os.ftruncate(descriptor, size)
            if not isinstance(error, OSError):
                raise
            raise JournalError(
                f"cannot write to {self.path}: {error.strerror or error}. The call had no effect: "
                "the study in memory and the journal still agree, and it can be repeated"
            ) from error
        self._end = size + len(data)
        return self._end

    def close(self) -> None:
        self._release()
