"""Reads JSON Lines."""

from __future__ import annotations

import json
from array import array
from collections.abc import Iterable, Sequence
from typing import Any

from n4m_pure.errors import DataError


def read_records(
    text: Iterable[str], source: str, *, may_be_torn: bool = False
) -> tuple[list[dict[str, Any]], Sequence[int]]:
    """The objects, and their lines. `may_be_torn` allows for a writer that is still at work."""
    decode, records, lines = json.JSONDecoder().raw_decode, [], array("q")
    for number, line in enumerate(text, 1):
        if not (content := line.strip()):
            continue
        try:
            record, end = decode(content)
        except (ValueError, RecursionError) as error:
            if may_be_torn and not line.endswith("\n"):
                break
            cause = getattr(error, "msg", "it is too large or too deeply nested")
            raise DataError(f"{source}, line {number}: it is not valid JSON: {cause}") from None
        if type(record) is not dict or end < len(content):
            raise DataError(f"{source}, line {number}: each line must be one JSON object")
        records.append(record)
        lines.append(number)
    return records, lines
