"""Reads JSON Lines."""

from __future__ import annotations

import json
from array import array
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from n4m_pure.errors import DataError

# One call for many lines is faster, and their records share their keys.
LINES_AT_A_TIME = 2048


def _decoded(lines: Sequence[tuple[int, str]], source: str, may_be_torn: bool) -> list[Any]:
    """Where the lines are not all objects, halving them finds the first that is not."""
    problem = "each line must be one JSON object"
    try:
        records: list[Any] = json.loads(f"[{','.join([line for _, line in lines])}]")
        if len(records) == len(lines) and set(map(type, records)) <= {dict}:
            return records
    except (ValueError, RecursionError) as error:
        problem = f"it is not valid JSON: {getattr(error, 'msg', 'too large or too deeply nested')}"
    if half := len(lines) // 2:
        first = _decoded(lines[:half], source, may_be_torn)
        return first + _decoded(lines[half:], source, may_be_torn)
    [(number, line)] = lines
    if may_be_torn and not line.endswith("\n"):
        return []
    raise DataError(f"{source}, line {number}: {problem}")


def read_records(
    text: Iterable[str], source: str, *, may_be_torn: bool = False
) -> tuple[list[dict[str, Any]], Sequence[int]]:
    """The objects, and their lines. `may_be_torn` allows for a writer that is still at work."""
    filled = (numbered for numbered in enumerate(text, 1) if not numbered[1].isspace())
    records, numbers = [], array("q")
    while lines := list(islice(filled, LINES_AT_A_TIME)):
        records += _decoded(lines, source, may_be_torn)
        numbers.extend([number for number, _ in lines])
    return records, numbers[: len(records)]
