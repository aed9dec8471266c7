"""A Ray Tune experiment folder. Its pickles are never opened."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from n4m_pure.readers import names
from n4m_pure.readers.delimited import read_delimited
from n4m_pure.readers.extra_columns import DURATION_NAMES, seconds_in
from n4m_pure.readers.json_lines import read_records
from n4m_pure.readers.long_table import reports_in
from n4m_pure.readers.reading import Choices, Reading, without_reports
from n4m_pure.readers.sheet import Sheet, limit_cells, sheet_of_records
from n4m_pure.readers.text import open_text
from n4m_pure.replay import Curve

ITERATION = "training_iteration"
_FILLED_IN_BY_TUNE = {
    *(ITERATION, "timestamp", "date", "done", "trial_id", "pid", "hostname", "node_ip"),
    *("time_this_iter_s", "time_total_s", "time_since_restore", "iterations_since_restore"),
    *("checkpoint_dir_name", "should_checkpoint", "experiment_tag", "experiment_id"),
    *("config", "warmup_time", "timesteps_since_restore", "timesteps_total", "episodes_total"),
}


def _sheet(file: Path) -> Sheet:
    text = open_text(file)
    if file.suffix == ".csv" and text.read(1):
        return read_delimited(text, str(file), Choices())
    records, lines = read_records(text, str(file), may_be_torn=True)
    return sheet_of_records(records, str(file), "JSON Lines", lines, "line")


def _unfinished(experiment: Path) -> set[str]:
    """The ids of the trials that had not ended normally when Tune last saved its state."""
    for path in sorted(experiment.glob("experiment_state-*.json"))[-1:]:
        # The layout of this file is Tune's own affair, and the logs are readable without it.
        with suppress(ValueError, KeyError, TypeError, IndexError):
            trials = [json.loads(pair[0]) for pair in json.load(open_text(path))["trial_data"]]
            return {trial["trial_id"] for trial in trials if trial["status"] != "TERMINATED"}
    return set()


def _last_cell(sheet: Sheet, name: str) -> str | None:
    return str(sheet.columns[sheet.names.index(name)][-1]) if name in sheet.names else None


def read_experiment(folder: Path, files: Sequence[Path], choices: Choices) -> Reading:
    experiments = {file.parent.parent.name: file.parent.parent for file in files}
    study = names.choose_name("study", choices.study, list(experiments), str(folder))
    sheets, cells = {}, 0
    for file in files:
        if file.parent.parent == experiments[study]:
            sheet = sheets[file.parent] = _sheet(file)
            limit_cells(cells := cells + len(sheet.names) * len(sheet.lines), str(folder))
    header = list(dict.fromkeys(name for sheet in sheets.values() for name in sheet.names))
    reported = [name for name in header if name.partition("/")[0] not in _FILLED_IN_BY_TUNE]
    metric = names.choose_metric(choices.metric, reported, str(folder))
    step = names.choose_name("step", choices.step or ITERATION, header, str(folder))

    logs = {
        place: (sheet, reports_in(sheet, sheet.names.index(step), sheet.names.index(metric)))
        for place, sheet in sheets.items()
        if step in sheet.names and metric in sheet.names
    }
    longest = max((max(steps, default=0) for _, (_, steps, _) in logs.values()), default=0)
    unfinished, curves = _unfinished(experiments[study]), []
    for place, (sheet, (rows, steps, scores)) in logs.items():
        # A retry rewinds, and its later scores are those from which the trial went on.
        latest = dict(sorted(dict(zip(steps, zip(rows, scores, strict=True), strict=True)).items()))
        if not latest:
            continue
        trial, seconds = (
            _last_cell(sheet, "trial_id") or place.name,
            seconds_in(sheet, DURATION_NAMES),
        )
        # Tune marks the result at which it stopped a trial as done.
        stopped = _last_cell(sheet, "done") == "True" and max(latest) < longest
        curves.append(
            Curve(
                trial,
                tuple(max(at - (step == ITERATION), 0) for at in latest),
                tuple(score for _, score in latest.values()),
                cut_short=stopped or trial in unfinished,
                durations=tuple(seconds[row] for row, _ in latest.values()) if seconds else None,
            )
        )
    return Reading(
        source=str(folder),
        format="Ray Tune experiment",
        curves=tuple(curves),
        chosen={"study": study, "step": step, "metric": metric},
        notes=without_reports(len(sheets) - len(curves)),
    )
