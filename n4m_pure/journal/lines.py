"""Puts a checksum at the end of each line, chained through all the lines before it.

It shows accidents, and is no signature: anyone can compute it. White space around a line is left
out of it, so that converted line endings are harmless.
"""

from __future__ import annotations

from typing import NamedTuple
from zlib import crc32

from n4m_pure.errors import JournalError
from n4m_pure.journal.values import Fields, to_json

MOST_LINE_BYTES = 1 << 26
_ENDING = b',"sum":"%08x"}'
_ENDING_BYTES = len(_ENDING % 0)


class Cursor(NamedTuple):
    """Where the whole lines of a journal end."""

    size: int = 0  # In bytes.
    entries: int = 0  # The header is one.
    checksum: int = 0


def sealed(fields: Fields, cursor: Cursor) -> tuple[bytes, Cursor]:
    """The line that follows `cursor`, and the cursor after it."""
    try:
        body = to_json(fields).removesuffix(b"}")
    except (ValueError, RecursionError) as error:
        raise JournalError(
            f"a journal cannot hold this, so the call had no effect: {error}"
        ) from None
    checksum = crc32(body, cursor.checksum)
    line = body + _ENDING % checksum + b"\n"
    if len(line) >= MOST_LINE_BYTES:
        raise JournalError(
            f"a line of a journal may have {MOST_LINE_BYTES >> 20} MiB, and this would have more, "
            "so the call had no effect; keep large parameters and evidence elsewhere"
        )
    return line, Cursor(cursor.size + len(line), cursor.entries + 1, checksum)


def checksum_after(line: bytes, checksum: int, *, is_sealed: bool) -> int:
    """Raises `ValueError` for a sealed line that has changed. Those of version 1 are not sealed."""
    line = line.strip()
    if not is_sealed:
        return crc32(line, checksum)
    checksum = crc32(line[:-_ENDING_BYTES], checksum)
    if not line.endswith(_ENDING % checksum):
        raise ValueError(
            "its checksum is wrong, so it has changed since it was written; undo the change, "
            "or keep only the lines before it"
        )
    return checksum
