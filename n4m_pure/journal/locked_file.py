"""A file that one process holds open and locked, and that can tell when it was tampered with."""

from __future__ import annotations

import os
import stat
import weakref
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from n4m_pure.errors import JournalError, JournalLockedError

try:
    import fcntl
except ImportError:  # Such a system can still read journals.
    fcntl = None  # type: ignore[assignment]


class Stamp(NamedTuple):
    """It changes when a file is replaced, and when anyone writes to it."""

    device: int
    inode: int
    size: int
    changed: int

    @classmethod
    def of(cls, file: Path | int) -> Stamp | None:
        try:
            found = os.stat(file)
        except OSError:
            return None
        return cls(found.st_dev, found.st_ino, found.st_size, found.st_ctime_ns)


def flush(descriptor: int) -> None:
    # On macOS, fsync stops at the drive's cache.
    if full_sync := getattr(fcntl, "F_FULLFSYNC", None):
        with suppress(OSError):  # Not every file system there has it.
            fcntl.fcntl(descriptor, full_sync)
            return
    os.fsync(descriptor)


class LockedFile:
    """Holds the lock until it is closed or collected, or its process dies."""

    def __init__(self, path: Path) -> None:
        if fcntl is None:
            raise JournalError("writing a journal needs POSIX file locks, which this system lacks")
        self.descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o666)
        self._release = weakref.finalize(self, os.close, self.descriptor)
        self._release.atexit = False  # A study may still be closed by another exit handler.
        if not stat.S_ISREG(os.fstat(self.descriptor).st_mode):
            self.close()
            raise JournalError(f"{path} is not a regular file")
        try:
            fcntl.flock(self.descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self.close()
            raise JournalLockedError(
                f"{path} is locked by another writer, in another process; close that study "
                "first, or look at it with read_journal"
            ) from None

    def is_at(self, path: Path) -> bool:
        with suppress(OSError):
            return self._release.alive and os.path.samestat(
                os.stat(path), os.fstat(self.descriptor)
            )
        return False

    def from_the_start(self) -> BinaryIO:
        os.lseek(self.descriptor, 0, os.SEEK_SET)
        return open(self.descriptor, "rb", closefd=False)

    def append(self, data: bytes) -> None:
        written = 0
        while written < len(data):
            written += os.write(self.descriptor, data[written:])

    def cut(self, size: int) -> None:
        os.ftruncate(self.descriptor, size)

    def close(self) -> None:
        self._release()


def flush_folder(path: Path) -> None:
    """A new name must reach the disk too. Some file systems cannot sync a folder."""
    with suppress(OSError):
        folder = os.open(path.resolve().parent, os.O_RDONLY)
        try:
            flush(folder)
        finally:
            os.close(folder)
