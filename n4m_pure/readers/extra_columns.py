"""The optional columns of a table: a trial's status, and how long a report took."""

from __future__ import annotations

import math
from collections.abc import Sequence

from n4m_pure.errors import DataError
from n4m_pure.readers import names
from n4m_pure.readers.cells import Numbers
from n4m_pure.readers.sheet import Sheet

DURATION_NAMES = ("duration", "seconds", "time_this_iter_s")
_UNFINISHED = {
    *("pruned", "stopped", "killed", "cancelled", "canceled", "running"),
    *("fail", "failed", "error", "crashed"),
}


def _places(sheet: Sheet, wanted: Sequence[str]) -> list[int]:
    return [at for at, name in enumerate(sheet.names) if names.simplified(name) in wanted]


def cut_short_rows(sheet: Sheet) -> set[int]:
    return {
        row
        for at in _places(sheet, ("status", "state"))
        for row, cell in enumerate(sheet.columns[at])
        if str(cell).rpartition(".")[2].strip().casefold() in _UNFINISHED
    }


def seconds_in(sheet: Sheet, wanted: Sequence[str]) -> list[float] | None:
    """None unless every row has a time: the scores are worth reading without."""
    for at in _places(sheet, wanted):
        try:
            cells = Numbers(sheet, [at]).scores(at)
        except DataError:
            continue
        seconds = [cell for cell in cells if cell is not None and 0 <= cell < math.inf]
        if len(seconds) == len(cells):
            return seconds
    return None
