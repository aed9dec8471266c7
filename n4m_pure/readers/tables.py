"""Tells which layout a table has."""

from __future__ import annotations

from n4m_pure.errors import DataError
from n4m_pure.readers import names, wide_table
from n4m_pure.readers.logs import read_logs
from n4m_pure.readers.long_table import read_long_table
from n4m_pure.readers.reading import Choices, Reading
from n4m_pure.readers.sheet import Sheet


def read_table(sheet: Sheet, choices: Choices) -> Reading:
    header = sheet.names
    if choices.step is None and wide_table.is_cv_results(header):
        return wide_table.read_cv_results(sheet, choices)
    has_step = choices.step is not None or names.candidates("step", header, usual_only=True)
    if not has_step:
        if wide_table.step_columns(header):
            return wide_table.read_row_per_trial(sheet, choices)
        if {"number", "state"} <= set(header):
            raise DataError(
                f"{sheet.source}: this is Optuna's trials_dataframe(), which holds final values "
                "and no steps; pass the study's SQLite file (.db) or journal file instead"
            )
    if choices.trial is not None:
        return read_long_table(sheet, choices)
    if wide_table.is_chart_export(header):
        return wide_table.read_chart_export(sheet, choices)
    if names.candidates("trial", header):
        return read_long_table(sheet, choices)
    if choices.metric is not None or names.candidates("metric", header):
        return read_logs({"0": sheet}, sheet.source, choices)
    return wide_table.read_column_per_trial(sheet, choices)
