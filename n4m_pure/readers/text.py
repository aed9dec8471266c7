"""The text of a file, plain or gzipped."""

from __future__ import annotations

import gzip
import io
import zlib
from pathlib import Path

from n4m_pure.errors import DataError

MOST_BYTES = 1 << 30


def first_bytes(path: Path, count: int) -> bytes:
    """Up to `count` bytes, after decompression."""
    try:
        with path.open("rb") as file:
            zipped = file.peek(2).startswith(b"\x1f\x8b")
            return (gzip.GzipFile(fileobj=file) if zipped else file).read(count)
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or f"the gzip data is damaged ({error})"
        raise DataError(f"cannot read {path}: {cause}") from None


def open_text(path: Path) -> io.TextIOWrapper:
    """Line endings are left as they are, as `csv` needs."""
    from ftfy import guess_bytes

    too_large = path.is_file() and path.stat().st_size > MOST_BYTES
    if too_large or len(data := first_bytes(path, MOST_BYTES + 1)) > MOST_BYTES:
        raise DataError(f"{path} is over the limit of {MOST_BYTES:,} bytes, uncompressed")
    try:
        text, _ = guess_bytes(data)
        if "\0" not in text:
            return io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8-sig", newline="")
    except UnicodeError:
        pass
    raise DataError(f"{path} is not a text file; export the table as CSV")
