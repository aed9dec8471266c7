"""A Ray Tune experiment folder. Its pickles are never opened."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import attrs

from n4m_pure.readers import names
from n4m_pure.readers.choices import Choices
from n4m_pure.readers.delimited import read_delimited
from n4m_pure.readers.logs import Log, choose_metric, read_logs, table_log
from n4m_pure.readers.runs import Source
from n4m_pure.readers.sheet import Sheet, limit_cells, sheet_of_records
from n4m_pure.readers.text import json_lines, open_text, read_bytes

ITERATION = "training_iteration"
_FILLED_IN_BY_TUNE = re.compile(
    "timestamp|date|done|trial_id|pid|hostname|node_ip|time_.*_s|.*_since_restore|warmup_time"
    "|checkpoint_dir_name|should_checkpoint|experiment_(tag|id)"
    "|config(/.*)?|(episode|timestep)s_total"
)


def tune_logs(files: Sequence[Path]) -> list[Path]:
    """Tune writes each result to both files, and the JSON keeps names that appear late."""
    logs = {file.parent: file for file in files if file.name in ("progress.csv", "result.json")}
    is_tunes = any(ITERATION.encode() in read_bytes(file, 1 << 20) for file in logs.values())
    return list(logs.values()) if is_tunes else []


def _sheet(file: Path, choices: Choices) -> Sheet:
    if file.suffix == ".csv" and file.stat().st_size:
        return read_delimited(open_text(file), str(file), choices)
    results = json_lines(read_bytes(file), str(file), may_be_torn=True)
    return sheet_of_records(results, str(file), "line")


def _log(trial: str, sheet: Sheet, choices: Choices) -> Log:
    needed = "time_this_iter_s", *names.matching(choices.given.get("step"), sheet.columns)
    columns = {
        name: cells
        for name, cells in sheet.columns.items()
        if name in needed or not _FILLED_IN_BY_TUNE.fullmatch(name)
    }
    # Tune writes NumPy's NaN as "null".
    return table_log(trial, attrs.evolve(sheet, columns=columns).respelled("null", math.nan))


def _saved_trials(experiment: Path, choices: Choices) -> dict[str, dict[str, Any]]:
    for path in sorted(experiment.glob("experiment_state-*.json"))[-1:]:
        # The layout of this file is Tune's own affair, and the logs are readable without it.
        with suppress(ValueError, KeyError, TypeError):
            pairs = json.load(open_text(path))["trial_data"]
            trials = [json.loads(trial) | json.loads(progress) for trial, progress in pairs]
            return {trial["trial_id"]: trial for trial in trials}
    choices.notes.append("It has no readable experiment_state file, which tells how trials ended.")
    return {}


def _status(last: Mapping[str, str], saved: Mapping[str, Any]) -> str:
    if (status := str(saved.get("status", "TERMINATED"))) != "TERMINATED":
        return status.lower()
    for name, goal in (saved.get("stopping_criterion") or {}).items():
        with suppress(KeyError, TypeError, ValueError):
            if float(last[name]) >= goal:
                return "finished"
    # Tune logs as done the result at which it stops a trial. A function's return is only saved so.
    if last.get("done") == "True":
        return "stopped"
    return "killed" if (saved.get("last_result") or {}).get("done") is False else "finished"


def read_experiment(files: Sequence[Path], choices: Choices) -> Source:
    experiments = {file.resolve().parent.parent.name: file.parent.parent for file in files}
    experiment = experiments[choices.choose("study", experiments)]
    saved, logs, cells = _saved_trials(experiment, choices), [], 0
    for file in files:
        if file.parent.parent == experiment:
            sheet = _sheet(file, choices)
            limit_cells(cells := cells + len(sheet.columns) * len(sheet.lines), choices.source)
            last = {name: str(column[-1]) for name, column in sheet.columns.items() if column}
            log = _log(last.get("trial_id", file.parent.name), sheet, choices)
            logs.append(log._replace(status=_status(last, saved.get(log.run, {}))))
    runs = read_logs(logs, choose_metric(logs, choices), choices, usual_step=ITERATION)
    longest = max((max(run.steps, default=0) for run in runs), default=0)
    for at, run in enumerate(runs):
        if run.status == "stopped" and longest in run.steps:
            run = runs[at] = run._replace(status="finished")
        if choices.chosen["step"] == ITERATION:
            runs[at] = run._replace(steps=[max(step - 1, 0) for step in run.steps])
    # A retry rewinds, and its later scores are those from which the trial went on.
    return Source("Ray Tune experiment", runs, restarts="replace")
