"""The text and the JSON in a file, plain or gzipped."""

from __future__ import annotations

import gzip
import io
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jiter

from n4m_pure.errors import DataError

MOST_BYTES = 1 << 30


def read_bytes(path: Path, count: int | None = None) -> bytes:
    """All bytes after decompression, or the first `count`."""
    try:
        with path.open("rb") as opened:
            file: Any = opened if opened.seekable() else io.BytesIO(opened.read(MOST_BYTES + 1))
            zipped, size = file.read(2) == b"\x1f\x8b", file.seek(0, io.SEEK_END)
            file.seek(0)
            if zipped:
                file = gzip.GzipFile(fileobj=file)
                size = count or file.seek(MOST_BYTES + 1)  # Seeking measures it, and holds nothing.
                file.seek(0)
            if (count or size) > MOST_BYTES:
                raise DataError(f"{path} is over the limit of {MOST_BYTES:,} bytes, uncompressed")
            return bytes(file.read(count or size))
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or f"the gzip data is damaged ({error})"
        raise DataError(f"cannot read {path}: {cause}") from None


def open_text(path: Path) -> io.TextIOWrapper:
    """Line endings are left as they are, as `csv` needs."""
    from ftfy import guess_bytes

    try:
        text, _ = guess_bytes(read_bytes(path))
        if "\0" not in text:
            data = text.removeprefix("\N{BYTE ORDER MARK}").encode()
            return io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
    except UnicodeError:
        pass
    raise DataError(f"{path} is not a text file; export the table as CSV")


def json_document(data: bytes, source: str, line: int = 1) -> Any:
    try:
        return jiter.from_json(data, cache_mode="keys")
    except ValueError as error:
        cause, _, place = str(error).rpartition(" at line ")
        line += int(place.partition(" ")[0]) - 1
        cause = cause.replace("recursion limit exceeded", "it is too deeply nested")
        raise DataError(f"{source}, line {line}: it is not valid JSON: {cause}") from None


def json_lines(
    data: bytes, source: str, *, may_be_torn: bool = False
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each line's number and object. `may_be_torn` allows for a writer that is still at work."""
    for number, line in enumerate(io.BytesIO(data), 1):
        if may_be_torn and not line.endswith(b"\n") and line.count(b"{") > line.count(b"}"):
            return
        if line := line.strip():
            if type(record := json_document(line, source, number)) is not dict:
                raise DataError(f"{source}, line {number}: each line must be one JSON object")
            yield number, record
