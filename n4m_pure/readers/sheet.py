"""A table of cells under a header, whatever file it came from."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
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

    def places_of(self, rows: Sequence[int]) -> Callable[[int, int], str]:
        """Names two reports by their places in `rows`."""

        def places(*reports: int) -> str:
            lines = sorted({self.lines[rows[at]] for at in reports})
            unit = self.unit + "s" * (len(lines) > 1)
            return f"{self.source}, {unit} {' and '.join(map(str, lines))}"

        return places

    def error(self, row: int, problem: str) -> DataError:
        return DataError(f"{self.source}, {self.unit} {self.lines[row]}: {problem}")


def limit_cells(count: int, source: str) -> None:
    if count > MOST_CELLS:
        raise DataError(f"{source} is over the limit of {MOST_CELLS:,} cells")


def _flattened(record: Mapping[Any, Any], prefix: str = "") -> dict[str, Any]:
    flat = {}
    for name, value in record.items():
        if isinstance(value, Mapping):
            flat.update(_flattened(value, f"{prefix}{name}/"))
        else:
            flat[f"{prefix}{name}"] = value
    return flat


def sheet_of_records(
    records: Sequence[Mapping[Any, Any]], source: str, kind: str, lines: Sequence[int], unit: str
) -> Sheet:
    """Nested names are joined with a slash."""
    if any(issubclass(type_, Mapping) for type_ in set(map(type, _values(records)))):
        records = list(map(_flattened, records))
    keys = list(dict.fromkeys(chain.from_iterable(records)))
    limit_cells(len(keys) * len(records), source)
    columns = [[record.get(key) for record in records] for key in keys]
    return Sheet(source, kind, [str(key).strip() for key in keys], columns, lines, unit=unit)


def _values(records: Iterable[Mapping[Any, Any]]) -> Iterable[Any]:
    return chain.from_iterable(record.values() for record in records)
