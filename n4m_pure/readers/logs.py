"""Logs of one trial each, as Lightning's and Keras's CSV loggers write them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import attrs

from n4m_pure.errors import DataError
from n4m_pure.readers import names
from n4m_pure.readers.collect import collect
from n4m_pure.readers.delimited import read_delimited
from n4m_pure.readers.long_table import reports_in
from n4m_pure.readers.reading import Choices, Reading
from n4m_pure.readers.sheet import Sheet, limit_cells
from n4m_pure.readers.text import open_text
from n4m_pure.replay import Curve

_HINT = "; choose a finer step with --step, or the column that names the trials with --trial"


def _reports(sheet: Sheet, step: str, metric: str) -> tuple[list[int], list[int], list[float]]:
    steps, metrics = names.matching(step, sheet.names), names.matching(metric, sheet.names)
    if not steps or not metrics:
        return [], [], []
    # Keras writes NA in the epochs without validation.
    columns = list(sheet.columns)
    columns[metrics[0]] = ["" if cell == "NA" else cell for cell in columns[metrics[0]]]
    return reports_in(attrs.evolve(sheet, columns=columns), steps[0], metrics[0])


def _curves(sheets: Mapping[str, Sheet], step: str, metric: str) -> list[Curve]:
    curves: list[Curve] = []
    for trial, sheet in sheets.items():
        rows, steps, scores = _reports(sheet, step, metric)
        curves += collect([trial] * len(rows), steps, scores, sheet.places_of(rows), hint=_HINT)
    return curves


def read_logs(sheets: Mapping[str, Sheet], source: str, choices: Choices) -> Reading:
    every_name = (name for sheet in sheets.values() for name in sheet.names if name)
    header = list({names.simplified(name): name for name in every_name}.values())
    steps = names.candidates("step", header)
    others = [name for at, name in enumerate(header) if at not in steps and name != choices.step]
    metric = names.choose_metric(choices.metric, others, source)
    curves = None
    if choices.step is None and {names.simplified(header[at]) for at in steps} == {"epoch", "step"}:
        # Lightning writes both. Epochs line up between batch sizes, so they come first.
        with suppress(DataError):  # Several scores in an epoch; any other fault shows again below.
            curves = _curves(sheets, "epoch", metric)
        steps = names.matching("step" if curves is None else "epoch", header)
    step = header[names.choose("step", choices.step, header, steps, source)]
    if curves is None:
        curves = _curves(sheets, step, metric)
    silent = len(sheets) - len(curves)
    return Reading(
        source=source,
        format="a log for each trial" if len(sheets) > 1 else "the log of one trial",
        curves=tuple(curves),
        chosen={"trial": "one file each", "step": step, "metric": metric},
        folds=names.names_folds(step),
        notes=(f"{silent:,} logs hold no {metric!r}, and were left out.",) * bool(silent),
    )


def read_log_folder(folder: Path, files: Sequence[Path], choices: Choices) -> Reading:
    """A trial is named after its folder where it has one to itself, and else after its file."""
    sheets, skipped, cells = {}, [], 0
    for file in files:
        text = open_text(file)
        sheet = read_delimited(text, str(file), choices) if text.read(4096).strip() else None
        header = sheet.names if sheet else []
        if sheet is None or not (choices.step or names.candidates("step", header)):
            skipped.append(str(file.relative_to(folder)))
            continue
        trial = names.candidates("trial", header, usual_only=True)
        if trial and len(set(sheet.columns[trial[0]])) > 1:
            raise DataError(f"{file} is a table of several trials: pass that file, not its folder")
        limit_cells(cells := cells + len(header) * len(sheet.lines), str(folder))
        sheets[file.relative_to(folder)] = sheet
    if not sheets:
        raise DataError(f"{folder}: no CSV file there has a column of steps; name one with --step")

    parents = {path.parent for path in sheets}
    by_folder = len(parents) == len(sheets) and Path() not in parents
    trials = names.distinct(
        path.parent.as_posix()
        if by_folder
        else path.as_posix().removesuffix(".gz").rpartition(".")[0]
        for path in sheets
    )
    reading = read_logs(dict(zip(trials, sheets.values(), strict=True)), str(folder), choices)
    notes = (f"These files have no steps, and were left out: {names.listed(skipped)}.",)
    return attrs.evolve(reading, notes=reading.notes + notes * bool(skipped))
