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
from n4m_pure.readers.choices import Choices
from n4m_pure.readers.row_per_trial import step_columns
from n4m_pure.readers.sheet import ABSENT, Sheet, by_name, limit_cells
from n4m_pure.readers.text import MOST_BYTES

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
    roles = {"trial": names.trials, "step": names.steps, "metric": names.scores}
    if any(re.fullmatch(r"[\d.,+-]+", cell) for cell in cells):
        del roles["metric"]  # It is a row of a trial whose name is like a metric's.
    found = (
        find(cells) or names.matching(choices.given.get(role), cells)
        for role, find in roles.items()
    )
    return 1 + bool(step_columns(cells).keys() - {"#"}) + sum(map(bool, found))


def _possible_headers(top: list[str], choices: Choices) -> Iterator[tuple[Any, int, str]]:
    # A sweep has thousands of short logs, so marks that a file does not hold are not tried.
    marks = {DELIMITERS[0], *"".join(top)}
    for delimiter in filter(marks.__contains__, DELIMITERS):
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
                    rank = (likeness > 0 and delimiter != " ", likeness, fits, -start)
                    yield rank, start, delimiter


def _deal(cells: list[Any], columns: list[list[Any]], source: str) -> None:
    """Moves whole rows into the columns. Trials and steps repeat, and need only one string each."""
    limit_cells(len(cells) + sum(map(len, columns)), source)
    for at, column in enumerate(columns):
        own = cells[at :: len(columns)]
        column += map(dict(zip(own, own, strict=True)).__getitem__, own)
    cells.clear()


def _sheet(text: TextIO, source: str, choices: Choices) -> Sheet:
    """The header is the first of the top lines that names most of trial, step and score."""
    top = list(islice(text, MOST_TITLE_LINES))
    if not (headers := list(_possible_headers(top, choices))):
        raise DataError(f"{source}: it holds no table")
    _, skipped, delimiter = max(headers, key=lambda header: header[0])
    choices.counts["Lines above a header, left out"] += sum(
        map(bool, map(str.strip, top[:skipped]))
    )
    text.seek(0)
    reader = _rows(islice(text, skipped, None), delimiter)
    header, cells, lines = next(reader), list[Any](), array("q")
    width, columns, end = len(header), [list[Any]() for _ in header], skipped + reader.line_num
    for row in reader:
        line, end = end + 1, skipped + reader.line_num
        if end > line:
            swallowed = (part for cell in row for part in cell.splitlines()[1:])
            if any(
                part.count(delimiter) >= width - 1 and re.search(r"\d", part) for part in swallowed
            ):
                raise DataError(f"{source}, line {line}: a quote is left open, and swallows rows")
        if len(row) != width or not row[0] or row[0] == header[0]:
            if not any(map(str.strip, row)):
                continue
            if row == header or (len(row) == 1 and row[0].startswith("#")):
                choices.counts["Comments and repeated headers, left out"] += 1
                continue
            if any(map(str.strip, row[width:])):
                raise DataError(
                    f"{source}, line {line}: it has {len(row)} cells, and the header {width}"
                )
            row = row[:width] + [ABSENT] * (width - len(row))
        cells += row
        lines.append(line)
        if len(cells) >= CELLS_AT_A_TIME:
            _deal(cells, columns, source)
    _deal(cells, columns, source)
    kind = "TSV" if delimiter == "\t" else "CSV"
    return Sheet(source, kind, by_name(zip(header, columns, strict=True)), lines, "line", delimiter)


def read_delimited(text: TextIO, source: str, choices: Choices) -> Sheet:
    usual_limit = csv.field_size_limit(MOST_BYTES)  # The whole process shares it.
    try:
        return _sheet(text, source, choices)
    finally:
        csv.field_size_limit(usual_limit)
