"""Turns cells into trial ids, steps and scores, as people and spreadsheets write them."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from functools import cached_property
from reprlib import repr as brief
from typing import Any

from n4m_pure.errors import DataError
from n4m_pure.history import TrialId
from n4m_pure.history.inputs import plain_float, plain_int
from n4m_pure.readers import names
from n4m_pure.readers.runs import Run
from n4m_pure.readers.sheet import Sheet, is_blank

MOST_STEP_DIGITS = 100

_SPELLINGS = str.maketrans(
    {"\N{MINUS SIGN}": "-", "∞": "inf", "\N{RIGHT SINGLE QUOTATION MARK}": "'"}
)
# Thousands, grouped by the mark that is not the decimal one.
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}([, ']\d{3})+(\.\d*)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}([. ']\d{3})+(,\d*)?"),
}
_PLAIN = {
    mark: re.compile(rf"(?i)[+-]?((\d+[{mark}]?\d*|[{mark}]\d+)(e[+-]?\d+)?|nan|inf|infinity)")
    for mark in ".,"
}


def _read_as(text: str, mark: str) -> str | None:
    """The number in Python's spelling, if `mark` is the decimal mark."""
    text = unicodedata.normalize("NFKC", text).translate(_SPELLINGS).strip().removeprefix("'")
    digits = text.removesuffix("%").rstrip()
    exponent = "e-2" if digits != text else ""
    if _PLAIN[mark].fullmatch(digits) and not (exponent and re.search("[a-zA-Z]", digits)):
        return digits.replace(",", ".") + exponent
    if _GROUPED[mark].fullmatch(digits):
        return re.sub(rf"[^\d{mark}+-]", "", digits).replace(",", ".") + exponent
    return None


class Numbers:
    """Reads the numeric columns of one sheet, which share one decimal mark."""

    def __init__(self, sheet: Sheet, columns: Sequence[str]) -> None:
        self.sheet, self._columns = sheet, columns
        self._steps: dict[str, int] = {}

    @cached_property
    def _decimal_mark(self) -> str | None:
        """That of the first cell that can be read in only one way."""
        for name in self._columns:
            for cell in self.sheet.columns[name]:
                if isinstance(cell, str) and ("." in cell or "," in cell):
                    marks = [mark for mark in ".," if _read_as(cell, mark) is not None]
                    if len(marks) == 1:
                        return marks[0]
        return None

    @property
    def _usual_mark(self) -> str:
        return self._decimal_mark or ("," if self.sheet.delimiter == ";" else ".")

    def _spelled(self, cell: str, row: int) -> str | None:
        with_point, with_comma = _read_as(cell, "."), _read_as(cell, ",")
        if with_point is None or with_comma is None or with_point == with_comma:
            return with_point or with_comma
        if self._decimal_mark or self._usual_mark in cell:
            return with_point if self._usual_mark == "." else with_comma
        raise self.sheet.error(
            row, f"{cell!r} could be {with_point} or {with_comma}; save it without grouped digits"
        )

    def scores(self, name: str) -> Sequence[float | None]:
        """None stands for a blank cell."""
        cells = self.sheet.columns[name]
        if set(map(type, cells)) <= {float, type(None)}:
            return cells
        with suppress(TypeError, ValueError):
            text = "".join(cells)
            if "_" not in text and self._usual_mark == ".":
                return [float(cell) if cell else None for cell in cells]
            if "_" not in text and "." not in text:
                return [float(cell.replace(",", ".")) if cell else None for cell in cells]
        return [self._score(cell, row, name) for row, cell in enumerate(cells)]

    def _score(self, cell: Any, row: int, name: str) -> float | None:
        if is_blank(cell):
            return None
        if isinstance(cell, str):
            score = None if (text := self._spelled(cell, row)) is None else float(text)
        else:
            score = plain_float(cell)
        if score is None:
            raise self.sheet.error(
                row,
                f"the score {brief(cell)} in column {name!r} is not a number; "
                "leave it empty for no report, or write nan for a diverged one",
            )
        return score

    def _step(self, cell: Any, row: int) -> int:
        step = None
        if isinstance(cell, str):
            with suppress(InvalidOperation):
                exact = Decimal(self._spelled(cell, row) or "nan")
                if exact.is_finite() and exact.adjusted() < MOST_STEP_DIGITS:
                    step = int(exact) if exact == exact.to_integral_value() else None
        else:
            step = int(cell) if isinstance(cell, float) and cell.is_integer() else plain_int(cell)
        if step is None or step < 0:
            found = "is missing" if is_blank(cell) else f"{brief(cell)} is not a whole number ≥ 0"
            raise self.sheet.error(row, f"the step {found}")
        return step

    def steps(self, name: str, rows: Sequence[int]) -> list[int]:
        """The steps in `rows`. Each spelling is read once."""
        cells, known = self.sheet.columns[name], self._steps
        steps = []
        for row in rows:
            if type(cell := cells[row]) is not str:
                steps.append(cell if type(cell) is int and cell >= 0 else self._step(cell, row))
            elif cell in known:
                steps.append(known[cell])
            else:
                plain = len(cell) < MOST_STEP_DIGITS and cell.isdecimal()
                steps.append(known.setdefault(cell, int(cell) if plain else self._step(cell, row)))
        return steps

    def run(self, name: TrialId, step: str, metric: str) -> Run:
        """The reports in one column."""
        cells = self.scores(metric)
        rows = [row for row, score in enumerate(cells) if score is not None]
        scores = [score for score in cells if score is not None]
        return Run(name, self.steps(step, rows), scores, sheet=self.sheet, rows=rows)


def seconds_in(sheet: Sheet, pattern: str, rows: Sequence[int]) -> list[float] | None:
    """None unless each of `rows` has a time: the scores are worth reading without."""
    for name in names.named(pattern, sheet.columns):
        with suppress(DataError):
            cells = map(Numbers(sheet, [name]).scores(name).__getitem__, rows)
            seconds = [cell for cell in cells if cell is not None and 0 <= cell < math.inf]
            if len(seconds) == len(rows):
                return seconds
    return None


def status_in(sheet: Sheet, column: str | None, rows: Sequence[int]) -> str | None:
    """A log may say "running" on every row but a trial's last, so that one decides."""
    cells = (sheet.columns[column][row] for row in reversed(rows)) if column else ()
    words = (str(cell).strip() for cell in cells if not is_blank(cell) and cell == cell)
    return next((re.sub(r"^\w*Stat(e|us)\.", "", word) for word in words), None)  # Of an enum.


def trial_id(sheet: Sheet, cell: Any, row: int) -> TrialId:
    """As the source spells it."""
    if is_blank(cell) or (isinstance(cell, float) and math.isnan(cell)):
        raise sheet.error(row, "the trial is missing")
    if isinstance(cell, str):
        # A spreadsheet may write one name with another kind of space, or a decomposed accent.
        return unicodedata.normalize("NFC", " ".join(cell.split()))
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() else str(cell)
    trial = plain_int(cell)
    if trial is None:
        raise sheet.error(row, f"the trial {brief(cell)} is neither text nor a number")
    return trial
