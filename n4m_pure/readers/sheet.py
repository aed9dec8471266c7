"""A table of cells under a header, whatever it came from."""

from __future__ import annotations

import re
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import attrs

from n4m_pure.errors import DataError
from n4m_pure.history.inputs import plain_float
from n4m_pure.readers import names

MOST_CELLS = 200_000_000
ABSENT = object()  # Stands where a line of text ended before this column.
INDEX = "index"
_NUMBER = re.compile(r"(?i)\W*(\d|(nan|inf|infinity)\b)")


@attrs.frozen
class Sheet:
    source: str
    format: str
    columns: Mapping[str, Sequence[Any]]
    lines: Sequence[int]  # Where each row stands in the source.
    unit: str = "row"
    delimiter: str | None = None

    @property
    def is_frame(self) -> bool:
        return self.format == "data frame"

    def place(self, *rows: int) -> str:
        lines = sorted({self.lines[row] for row in rows})
        return f"{self.source}, {self.unit}{'s' * (len(lines) > 1)} {' and '.join(map(str, lines))}"

    def error(self, row: int, problem: str) -> DataError:
        return DataError(f"{self.place(row)}: {problem}")

    def with_column(self, name: str, cells: Sequence[Any]) -> Sheet:
        return attrs.evolve(self, columns={**self.columns, name: cells})

    def respelled(self, word: str, meaning: Any) -> Sheet:
        changed = {
            name: [meaning if cell == word else cell for cell in cells]
            for name, cells in self.columns.items()
            if word in cells
        }
        return attrs.evolve(self, columns={**self.columns, **changed})

    def holds_numbers(self, name: str) -> bool:
        return any(
            _NUMBER.match(cell) if isinstance(cell, str) else plain_float(cell) is not None
            for cell in self.columns[name]
        )


def is_blank(cell: Any) -> bool:
    return cell is None or cell is ABSENT or (isinstance(cell, str) and not cell.strip())


def limit_cells(count: int, source: str) -> None:
    if count > MOST_CELLS:
        raise DataError(f"{source} is over the limit of {MOST_CELLS:,} cells")


def by_name(columns: Iterable[tuple[Any, Sequence[Any]]]) -> dict[str, Sequence[Any]]:
    """Data frames write their index first, under no name."""
    named = []
    for at, (name, cells) in enumerate(columns):
        if str(name).strip() not in ("", "Unnamed: 0"):
            named.append((str(name).strip(), cells))
        elif not all(map(is_blank, cells)):
            named.append((f"Unnamed: {at}" if at else INDEX, cells))
    header = names.distinct(name for name, _ in named)
    return {name: cells for name, (_, cells) in zip(header, named, strict=True)}


def _columns_of(records: Sequence[Any], source: str) -> Iterator[tuple[Any, list[Any]]]:
    keys = dict.fromkeys(chain.from_iterable(dict.fromkeys(map(tuple, records))))
    limit_cells(len(keys) * len(records), source)
    for key in keys:
        cells = [record.get(key) for record in records]
        if kinds := {kind for kind in set(map(type, cells)) if issubclass(kind, Mapping)}:
            nested = [cell if type(cell) in kinds else {"": cell} for cell in cells]
            for name, inner in _columns_of(nested, source):
                yield f"{key}/{name}".removesuffix("/"), inner
        else:
            yield key, cells


def sheet_of_records(numbered: Iterable[tuple[int, Any]], source: str, unit: str = "row") -> Sheet:
    """Nested names are joined with a slash."""
    lines, records = array("q"), []
    for line, record in numbered:
        lines.append(line)
        records.append(record)
    kind = "JSON Lines" if unit == "line" else "record"
    return Sheet(source, kind, by_name(_columns_of(records, source)), lines, unit)
