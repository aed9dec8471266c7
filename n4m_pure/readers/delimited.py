"""Reads CSV, TSV and their relatives into a sheet."""

from __future__ import annotations

import csv
import re
from array import array
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, TextIO

from n4m_pure.errors import DataError
from n4m_pure.readers import names
from n4m_pure.readers.reading import Choices
from n4m_pure.readers.sheet import ABSENT, Sheet, limit_cells
from n4m_pure.readers.wide_table import step_columns

DELIMITERS = ",;\t| "
MOST_TITLE_LINES = 50
CELLS_AT_A_TIME = 1 << 16


def _rows(lines: Iterable[str], delimiter: str) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _header_likeness(cells: list[str], choices: Choices) -> int:
    if sum(1 for cell in cells if cell.strip()) < 2:
        return 0
    if not re.search("[^0-9.,;|eE+\\s-]", "".join(cells)):
        return 1
    wanted = {"trial": choices.trial, "step": choices.step, "metric": choices.metric}
    return (
        1
        + bool(step_columns(cells).keys() - {"#"})
        + sum(
            bool(names.candidates(role, cells) or (name and names.matching(name, cells)))  # type: ignore[arg-type]
            for role, name in wanted.items()
        )
    )


def _possible_headers(top: list[str], choices: Choices) -> Iterator[tuple[Any, int, str]]:
    for delimiter in DELIMITERS:
        with suppress(csv.Error):  # A wrong delimiter may well make nonsense of the file.
            reader, start, rows = _rows(top, delimiter), 0, []
            for cells in reader:
                if any(map(str.strip, cells)):
                    rows.append((start, cells))
                start = reader.line_num
            for (start, cells), (_, below) in zip(rows, [*rows[1:], *rows[-1:]], strict=True):
                # Titles hold spaces too, so those count only where the next line has as many.
                if delimiter != " " or len(cells) == len(below):
                    likeness = _header_likeness(cells, choices)
                    filled = sum(1 for cell in cells if cell.strip())
                    fits = 2 * filled > len(cells) >= len(below) > 1
                    yield (
                        (likeness > 0 and delimiter != " ", likeness, fits, -start),
                        start,
                        delimiter,
                    )


def _deal(cells: list[Any], columns: list[list[Any]]) -> None:
    """Moves whole rows into the columns. Trials and steps repeat, and need only one string each."""
    for at, column in enumerate(columns):
        own = cells[at :: len(columns)]
        column += map(dict(zip(own, own, strict=True)).__getitem__, own)
    cells.clear()


def read_delimited(text: TextIO, source: str, choices: Choices) -> Sheet:
    """The header is the first of the top lines that names most of trial, step and score."""
    text.seek(0)
    headers = list(_possible_headers(list(islice(text, MOST_TITLE_LINES)), choices))
    if not headers:
        raise DataError(f"{source}: it holds no table")
    _, skipped, delimiter = max(headers, key=lambda header: header[0])
    text.seek(0)
    reader = _rows(islice(text, skipped, None), delimiter)
    cells: list[Any] = []
    lines = array("q")
    try:
        header = next(reader)
        width = len(header)
        columns: list[list[Any]] = [[] for _ in header]
        for row in reader:
            line = skipped + reader.line_num
            if len(row) != width or not row[0] or row[0] == header[0]:
                if row == header or not any(map(str.strip, row)):
                    continue
                if len(row) == 1 and row[0].startswith("#"):
                    continue
                if any(map(str.strip, row[width:])):
                    raise DataError(
                        f"{source}, line {line}: it has {len(row)} cells, and the header {width}"
                    )
                row = row[:width] + [ABSENT] * (width - len(row))
            cells += row
            lines.append(line)
            if len(cells) >= CELLS_AT_A_TIME:
                limit_cells(len(lines) * width, source)
                _deal(cells, columns)
    except csv.Error as error:
        raise DataError(f"{source}, line {skipped + reader.line_num}: {error}") from None
    limit_cells(len(lines) * width, source)
    _deal(cells, columns)
    kind = "TSV" if delimiter == "\t" else "CSV"
    return Sheet(source, kind, [name.strip() for name in header], columns, lines, delimiter)
