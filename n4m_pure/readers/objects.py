"""Python objects and JSON documents. Attributes tell them, so no package is imported for them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import chain, zip_longest
from typing import Any

from n4m_pure.errors import DataError
from n4m_pure.history import History
from n4m_pure.history.inputs import unboxed
from n4m_pure.readers import names
from n4m_pure.readers.choices import Choices, flag
from n4m_pure.readers.optuna_studies import read_study
from n4m_pure.readers.row_per_trial import CV_COLUMN, step_columns
from n4m_pure.readers.runs import Run, Source
from n4m_pure.readers.sheet import INDEX, Sheet, by_name, limit_cells, sheet_of_records
from n4m_pure.readers.studies import read_history
from n4m_pure.readers.tables import read_table
from n4m_pure.replay import Curves


def _sheet_of_columns(columns: Iterable[tuple[Any, Any]], source: str, kind: str) -> Sheet:
    named = []
    for name, column in columns:
        cells = unboxed(column.values() if isinstance(column, Mapping) else column)
        named.append((name, [None if type(cell).__name__ == "NAType" else cell for cell in cells]))
        limit_cells(len(named) * len(named[0][1]), source)
    if len({len(cells) for _, cells in named}) != 1:
        raise DataError(f"{source}: its columns must all have the same length")
    return Sheet(source, kind, by_name(named), range(len(named[0][1])))


def _frame_columns(frame: Any) -> Iterable[tuple[Any, Any]]:
    if not hasattr(frame, "index"):
        return ((name, frame[name]) for name in frame.columns)
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        return list(frame.reset_index().items())
    return [*[(INDEX, frame.index)] * (frame.index.nlevels == 1), *frame.items()]


def _indexed(table: Mapping[str, Any], choices: Choices) -> Iterable[tuple[str, Any]]:
    """As `to_json()` writes a frame. Its index counts steps unless its columns do."""
    index = list(dict.fromkeys(chain.from_iterable(table.values())))
    counts = all(str(key).isdecimal() for key in index)
    if counts and all(map(str.isdecimal, table)) and not choices.given.keys() & {"trial", "step"}:
        raise choices.error(
            f"its inner keys could be trials or steps; give {INDEX!r} as {flag('trial')} or --step"
        )
    is_step = counts and not step_columns(table) and choices.given.get("step") != INDEX
    yield "step" if is_step else INDEX, index
    yield from ((name, list(map(cells.get, index))) for name, cells in table.items())


def as_sheet(value: Any, source: str, choices: Choices) -> Sheet | None:
    if isinstance(value, Sheet):
        return value
    if hasattr(value, "columns"):
        return _sheet_of_columns(_frame_columns(value), source, "data frame")
    if fields := getattr(getattr(value, "dtype", None), "names", None):
        value = {name: value[name] for name in fields}
    match value:  # The other ways in which `to_json` writes a frame.
        case {"schema": dict(), "data": list(records)}:
            value = records
        case {"columns": list(header), "index": list(index), "data": [list(), *_] as rows}:
            cells = (dict(zip(map(str, index), own, strict=False)) for own in zip_longest(*rows))
            value = dict(zip(map(str, header), cells, strict=False))
    if isinstance(value, list | tuple) and value and all(isinstance(row, Mapping) for row in value):
        named = all(isinstance(key, str) for key in value[0])
        return sheet_of_records(enumerate(value), source) if named else None
    if not isinstance(value, Mapping) or set(map(type, value)) != {str}:
        return None
    columns = list(map(unboxed, value.values()))
    is_nested = all(isinstance(one, Mapping) and set(map(type, one)) == {str} for one in columns)
    is_flat = all(isinstance(one, list | tuple | range) for one in columns)
    if choices.has_steps(value) or names.named(CV_COLUMN, value):
        fits = all(isinstance(one, Iterable) and not isinstance(one, str) for one in columns)
        return _sheet_of_columns(value.items(), source, "dict") if fits else None
    if is_nested and choices.has_steps(columns[0]):
        return sheet_of_records(enumerate(columns), source)
    if is_nested:
        return _sheet_of_columns(_indexed(value, choices), source, "dict")
    if is_flat and (names.scores(value) or choices.given.keys() & {"metric", "trial"}):
        # Keras's history. With validation_freq, some of its lists are shorter.
        rows = list(zip_longest(*columns))
        padded = zip(value, zip(*rows, strict=True), strict=False)
        return _sheet_of_columns([("step", range(len(rows))), *padded], source, "dict")
    return None


def read_object(value: Any, choices: Choices) -> Source:
    study = getattr(value, "study_", None)  # An OptunaSearchCV reports steps only if it prunes.
    if study and any(trial.intermediate_values for trial in study.get_trials(deepcopy=False)):
        return read_study(study, choices)
    if hasattr(value, "study_name") and hasattr(value, "get_trials"):
        return read_study(value, choices)
    if isinstance(history := getattr(value, "history", value), History):
        return read_history(history, value, choices)
    if hasattr(value, "fit") and hasattr(value, "refit"):  # A search of scikit-learn's.
        if not hasattr(value, "cv_results_"):
            raise choices.error("it has not been fitted: call its fit first")
        if f"mean_test_{value.refit}" in value.cv_results_:
            choices.given = {"metric": value.refit, **choices.given}
    value = history if isinstance(history, dict) else getattr(value, "cv_results_", value)
    if sheet := as_sheet(value, choices.source, choices):
        return read_table(sheet, choices)
    try:
        curves = value if isinstance(value, Curves) else Curves.of(value, direction="minimize")
    except DataError as error:
        raise choices.error(str(error)) from None
    runs = []
    for one in curves.curves:
        status = "stopped" if one.cut_short else None
        runs.append(Run(one.trial, one.steps, one.scores, one.durations, status, one.final))
    direction = curves.direction if curves is value else None
    return Source("table of curves", runs, direction, curves.folds)
