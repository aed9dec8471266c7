"""Python objects. They are known by their attributes, so that no package is imported for them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from reprlib import repr as brief
from typing import Any

from n4m_pure.errors import DataError
from n4m_pure.history import History
from n4m_pure.history.inputs import unboxed
from n4m_pure.readers import names
from n4m_pure.readers.optuna_studies import read_study
from n4m_pure.readers.reading import Choices, Reading
from n4m_pure.readers.sheet import Sheet, limit_cells, sheet_of_records
from n4m_pure.readers.studies import read_history
from n4m_pure.readers.tables import read_table
from n4m_pure.readers.wide_table import is_cv_results
from n4m_pure.replay import Curves


def _cells(column: Any) -> list[Any]:
    # pandas marks an empty cell with NA. Its NaN is a diverged score, as everywhere.
    return [None if type(cell).__name__ == "NAType" else cell for cell in unboxed(column)]


def _sheet_of_columns(columns: Iterable[tuple[Any, Any]], source: str, kind: str) -> Sheet:
    header, cells = [], []
    for name, column in columns:
        if isinstance(column, str) or not isinstance(column, Iterable):
            raise DataError(f"{source}: {name!r} must be a column of values, not {brief(column)}")
        header.append(str(name).strip())
        cells.append(_cells(column.values() if isinstance(column, Mapping) else column))
        limit_cells(len(header) * len(cells[0]), source)
    if len(set(map(len, cells))) != 1:
        raise DataError(f"{source}: its columns must all have the same length")
    return Sheet(source, kind, header, cells, range(len(cells[0])), unit="row")


def _frame_columns(frame: Any) -> Iterable[tuple[Any, Any]]:
    if not hasattr(frame, "index"):
        return ((name, frame[name]) for name in frame.columns)
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    elif frame.index.nlevels == 1:
        return [("", frame.index), *frame.items()]
    columns: Iterable[tuple[Any, Any]] = frame.items()
    return columns


def _read_frame(frame: Any, source: str, choices: Choices) -> Reading:
    # Optuna's trials_dataframe() pads the steps that a trial never reached with NaN.
    columns = (
        (name, [None if cell != cell else cell for cell in _cells(column)])
        if str(name).startswith("intermediate_values_")
        else (name, column)
        for name, column in _frame_columns(frame)
    )
    return read_table(_sheet_of_columns(columns, source, "data frame"), choices)


def _names_columns(keys: Iterable[Any], choices: Choices) -> bool:
    header = [key for key in keys if isinstance(key, str)]
    return choices.step in header or bool(names.candidates("step", header)) or is_cv_results(header)


def read_object(value: Any, choices: Choices, source: str | None = None) -> Reading:
    source = source or f"the {type(value).__name__}"
    value = getattr(value, "cv_results_", value)
    if isinstance(history := getattr(value, "history", value), History):
        return read_history(history, source, choices)
    if isinstance(value, Curves):
        folds = value.final == "mean"
        return Reading(
            source=source,
            format="curves",
            curves=value.curves,
            chosen={},
            direction=value.direction,
            folds=folds,
        )
    if hasattr(value, "study_name") and hasattr(value, "get_trials"):
        return read_study(value)
    if hasattr(value, "columns"):
        return _read_frame(value, source, choices)
    if fields := getattr(getattr(value, "dtype", None), "names", None):
        value = {name: value[name] for name in fields}
    if isinstance(value, Mapping) and _names_columns(value, choices):
        return read_table(_sheet_of_columns(value.items(), source, "dict"), choices)
    is_records = isinstance(value, list | tuple) and all(isinstance(row, Mapping) for row in value)
    if is_records and value and all(isinstance(key, str) for key in value[0]):
        return read_table(
            sheet_of_records(value, source, "record", range(len(value)), "row"), choices
        )
    try:
        curves = Curves.of(value, direction="minimize").curves
    except DataError as error:
        raise DataError(f"{source}: {error}") from None
    return Reading(source=source, format="a row of scores for each trial", curves=curves, chosen={})
