"""A table with one report in each row."""

from __future__ import annotations

from collections.abc import Sequence

from n4m_pure.history import TrialId
from n4m_pure.readers import names
from n4m_pure.readers.cells import Numbers, is_blank, trial_id
from n4m_pure.readers.collect import collect
from n4m_pure.readers.extra_columns import DURATION_NAMES, cut_short_rows, seconds_in
from n4m_pure.readers.reading import Choices, Reading
from n4m_pure.readers.sheet import ABSENT, Sheet


def read_long_table(sheet: Sheet, choices: Choices) -> Reading:
    header, source = sheet.names, sheet.source
    step = names.choose("step", choices.step, header, names.candidates("step", header), source)
    trial = names.choose("trial", choices.trial, header, names.candidates("trial", header), source)
    metric = _metric_column(sheet, choices, (trial, step))
    rows, steps, scores = reports_in(sheet, step, metric)

    cells = sheet.columns[trial]
    known: dict[str, TrialId] = {}
    trials = [
        known.get(cell) or known.setdefault(cell, trial_id(sheet, cell, row))
        if type(cell := cells[row]) is str
        else trial_id(sheet, cell, row)
        for row in rows
    ]
    seconds, cut_rows = seconds_in(sheet, DURATION_NAMES), cut_short_rows(sheet)
    curves = collect(
        trials,
        steps,
        scores,
        sheet.places_of(rows),
        cut_short=_cut_short(trials, rows, steps, cut_rows),
        durations=seconds and [seconds[row] for row in rows],
    )
    return Reading(
        source=source,
        format=f"long {sheet.format} table",
        curves=curves,
        chosen={"trial": header[trial], "step": header[step], "metric": header[metric]},
        folds=names.names_folds(header[step]),
    )


def _cut_short(
    trials: Sequence[TrialId], rows: Sequence[int], steps: Sequence[int], cut_rows: set[int]
) -> set[TrialId]:
    """A log may say "running" on every row but a trial's last, so that one decides."""
    if not cut_rows:
        return set()
    by_step = sorted(zip(steps, rows, range(len(rows)), strict=True))
    last_rows = {trials[at]: row for _, row, at in by_step}
    return {trial for trial, row in last_rows.items() if row in cut_rows}


def _metric_column(sheet: Sheet, choices: Choices, taken: Sequence[int]) -> int:
    free = [at for at, name in enumerate(sheet.names) if name and at not in taken]
    usual = [at for at in names.candidates("metric", sheet.names) if at in free]
    return names.choose("metric", choices.metric, sheet.names, usual or free, sheet.source)


def reports_in(sheet: Sheet, step: int, metric: int) -> tuple[list[int], list[int], list[float]]:
    """The rows that hold a score, with their steps and scores."""
    cells = sheet.columns[metric]
    numbers = Numbers(sheet, (metric, step))
    scores = numbers.scores(metric)
    rows = [row for row, score in enumerate(scores) if score is not None]
    if len(rows) < len(cells):
        for row, cell in enumerate(cells):
            if cell is ABSENT and not all(is_blank(column[row]) for column in sheet.columns):
                raise sheet.error(row, f"the line ends before the column {sheet.names[metric]!r}")
    return rows, numbers.steps(step, rows), [score for score in scores if score is not None]
