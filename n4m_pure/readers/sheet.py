"""A table of cells under a header, whatever file it came from."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import attrs

from n4m_pure.errors import DataError

MOST_CELLS = 200_000_000


class _Absent:
    """Stands where a line of text ended before this column."""


ABSENT = _Absent()


@attrs.frozen
class Sheet:
    source: str
    format: str
    names: Sequence[str]
    columns: Sequence[Sequence[Any]]
    lines: Sequence[int]  # Where each row stands in the source.
    delimiter: str | None = None
    unit: str = "line"

    def places(self, rows: Iterable[int]) -> str:
        return f"{self.source}, {self.unit}s " + " and ".join(str(self.lines[row]) for row in rows)

    def error(self, row: int, problem: str) -> DataError:
        return DataError(f"{self.source}, {self.unit} {self.lines[row]}: {problem}")


def limit_cells(count: int, source: str) -> None:
    if count > MOST_CELLS:
        raise DataError(f"{source} is over the limit of {MOST_CELLS:,} cells")
