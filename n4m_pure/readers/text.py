"""The text and the JSON in a file, plain or gzipped."""

from __future__ import annotations

import gzip
import io
import json
import zlib
from array import array
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from n4m_pure.errors import DataError

MOST_BYTES = 1 << 30
# One call for many lines is faster, and their records share their keys.
LINES_AT_A_TIME = 2048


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
            return io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8-sig", newline="")
    except UnicodeError:
        pass
    raise DataError(f"{path} is not a text file; export the table as CSV")


def json_document(text: str, source: str, line: int = 1) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        line += getattr(error, "lineno", 1) - 1
        cause = getattr(error, "msg", "too large or too deeply nested")
        raise DataError(f"{source}, line {line}: it is not valid JSON: {cause}") from None


def json_lines(
    text: Iterable[str], source: str, *, may_be_torn: bool = False
) -> tuple[list[dict[str, Any]], Sequence[int]]:
    """The objects, and their lines. `may_be_torn` allows for a writer that is still at work."""
    filled = (numbered for numbered in enumerate(text, 1) if not numbered[1].isspace())
    records, numbers = [], array("q")
    while lines := list(islice(filled, LINES_AT_A_TIME)):
        last = lines[-1][1]
        if may_be_torn and not last.endswith("\n") and last.count("{") > last.count("}"):
            lines.pop()
        try:
            batch = json.loads(f"[{','.join([line for _, line in lines])}]")
        except (ValueError, RecursionError):
            batch = []
        if len(batch) != len(lines) or set(map(type, batch)) - {dict}:
            for number, line in lines:
                if not isinstance(json_document(line.strip(), source, number), dict):
                    raise DataError(f"{source}, line {number}: each line must be one JSON object")
        records += batch
        numbers.extend([number for number, _ in lines])
    return records, numbers
