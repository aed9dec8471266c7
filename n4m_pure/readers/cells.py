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

from n4m_pure.history import TrialId
from n4m_pure.history.inputs import plain_float, plain_int
from n4m_pure.readers.sheet import ABSENT, Sheet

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


def is_blank(cell: Any) -> bool:
    return cell is None or cell is ABSENT or (isinstance(cell, str) and not cell.strip())


def holds_only_words(cells: Sequence[Any]) -> bool:
    filled = (str(cell) for cell in cells if not is_blank(cell))
    return not any(re.search(r"(?i)\d|^\W*(nan|inf)", cell) for cell in filled)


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

    def __init__(self, sheet: Sheet, columns: Sequence[int]) -> None:
        self._sheet, self._columns = sheet, columns

    @cached_property
    def _decimal_mark(self) -> str | None:
        """That of the first cell that can be read in only one way."""
        for at in self._columns:
            for cell in self._sheet.columns[at]:
                if isinstance(cell, str) and ("." in cell or "," in cell):
                    marks = [mark for mark in ".," if _read_as(cell, mark) is not None]
                    if len(marks) == 1:
                        return marks[0]
        return None

    def _spelled(self, cell: str, row: int) -> str | None:
        with_point, with_comma = _read_as(cell, "."), _read_as(cell, ",")
        if with_point is None or with_comma is None or with_point == with_comma:
            return with_point or with_comma
        if mark := self._decimal_mark:
            return with_point if mark == "." else with_comma
        if self._sheet.delimiter != ";" and "," not in cell:
            return with_point
        if self._sheet.delimiter == ";" and "," in cell:
            return with_comma
        raise self._sheet.error(
            row, f"{cell!r} could be {with_point} or {with_comma}; save it without grouped digits"
        )

    def _points_are_decimal(self) -> bool:
        mark = self._decimal_mark
        return mark == "." or (mark is None and self._sheet.delimiter != ";")

    def scores(self, at: int) -> list[float | None]:
        """None stands for a blank cell."""
        cells = self._sheet.columns[at]
        with suppress(TypeError, ValueError):
            if "_" not in "".join(cells) and self._points_are_decimal():
                return [float(cell) if cell else None for cell in cells]
        return [self._score(cell, row, at) for row, cell in enumerate(cells)]

    def _score(self, cell: Any, row: int, at: int) -> float | None:
        if is_blank(cell):
            return None
        if not isinstance(cell, str):
            score = plain_float(cell)
        elif "." not in cell and _PLAIN[","].fullmatch(cell) and self._decimal_mark == ",":
            score = float(cell.replace(",", "."))
        else:
            score = None if (text := self._spelled(cell, row)) is None else float(text)
        if score is None:
            raise self._sheet.error(
                row,
                f"the score {brief(cell)} in column {self._sheet.names[at]!r} is not a number; "
                "leave it empty for no report, or write nan for a diverged one",
            )
        return score

    def step(self, cell: Any, row: int) -> int:
        step = None
        if isinstance(cell, str):
            with suppress(InvalidOperation):
                exact = Decimal(self._spelled(cell, row) or "nan")
                if exact.is_finite() and exact.adjusted() < MOST_STEP_DIGITS:
                    step = int(exact) if exact == exact.to_integral_value() else None
        elif isinstance(cell, float):
            step = int(cell) if cell.is_integer() else None
        else:
            step = plain_int(cell)
        if step is None or step < 0:
            found = "is missing" if is_blank(cell) else f"{brief(cell)} is not a whole number ≥ 0"
            raise self._sheet.error(row, f"the step {found}")
        return step

    def steps(self, at: int, rows: Sequence[int]) -> list[int]:
        """The steps in `rows`. Each spelling is read once."""
        cells = self._sheet.columns[at]
        known: dict[str, int] = {}
        steps = []
        for row in rows:
            cell = cells[row]
            if type(cell) is not str:
                steps.append(cell if type(cell) is int and cell >= 0 else self.step(cell, row))
            elif cell in known:
                steps.append(known[cell])
            else:
                plain = len(cell) < MOST_STEP_DIGITS and cell.isdecimal()
                steps.append(known.setdefault(cell, int(cell) if plain else self.step(cell, row)))
        return steps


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
