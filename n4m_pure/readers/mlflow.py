"""MLflow's SQLite store, and its file store, in which a run holds a file for each metric."""

from __future__ import annotations

import math
import sqlite3
import sys
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from n4m_pure.errors import DataError
from n4m_pure.readers.choices import Choices
from n4m_pure.readers.logs import Log, Point, choose_metric, read_logs, series_log
from n4m_pure.readers.runs import Source
from n4m_pure.readers.text import open_text

_PARENT = "mlflow.parentRunId"
_STATUSES = {"1": "RUNNING", "2": "SCHEDULED", "3": "FINISHED", "4": "FAILED", "5": "KILLED"}


class _Run(NamedTuple):
    id: str
    experiment: str
    parent: str | None
    deleted: bool
    log: Log


def _source(kind: str, runs: Sequence[_Run], choices: Choices) -> Source:
    parents = {run.parent for run in runs}
    if "study" in choices.given:
        study = choices.choose("study", dict.fromkeys(run.experiment for run in runs))
        runs = [run for run in runs if run.experiment == study]
    choices.note("Deleted runs, left out", [run.log.run for run in runs if run.deleted])
    choices.note("Parent runs, left out", [run.log.run for run in runs if run.id in parents])
    runs = [run for run in runs if not run.deleted and run.id not in parents]
    choices.chosen["study"] = ", ".join(dict.fromkeys(run.experiment for run in runs))
    logs = [run.log for run in runs]
    return Source(kind, read_logs(logs, choose_metric(logs, choices), choices))


def read_database(database: sqlite3.Connection, choices: Choices) -> Source:
    @cache
    def points(metric: str) -> dict[str, list[Point]]:
        by_run = defaultdict(list)
        for run, moment, step, value, is_nan in database.execute(
            "SELECT run_uuid, timestamp / 1e3, step, value, is_nan FROM metrics WHERE key = ? "
            "ORDER BY timestamp, step",
            [metric],
        ):
            if is_nan or abs(value) == sys.float_info.max:  # That is how it stores an infinity.
                value = math.nan if is_nan else value * math.inf
            by_run[run].append((moment, step, value))
        return by_run

    def points_of(run: str, metric: str) -> list[Point]:
        return points(metric)[run]

    metrics, runs = defaultdict(list), []
    for run, metric in database.execute("SELECT DISTINCT run_uuid, key FROM metrics ORDER BY 1, 2"):
        metrics[run].append(metric)
    parents = dict(database.execute("SELECT run_uuid, value FROM tags WHERE key = ?", [_PARENT]))
    for run, name, status, start, experiment, deleted in database.execute(
        "SELECT run_uuid, runs.name, status, start_time / 1e3, experiments.name, "
        "'deleted' IN (runs.lifecycle_stage, experiments.lifecycle_stage) "
        "FROM runs JOIN experiments USING (experiment_id) ORDER BY start_time, run_uuid"
    ):
        log = series_log(name or run, choices.source, metrics[run], partial(points_of, run), start)
        runs.append(_Run(run, experiment, parents.get(run), deleted, log._replace(status=status)))
    return _source("MLflow SQLite store", runs, choices)


def _meta(folder: Path) -> dict[str, Any]:
    import yaml

    path = folder / "meta.yaml"
    try:
        meta = yaml.safe_load(open_text(path)) if path.exists() else {}
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise DataError(f"{path} is not valid YAML: {' '.join(str(cause).split())}") from None
    return meta if isinstance(meta, dict) else {}


def _points_in(folder: Path, metric: str) -> list[Point]:
    points = []
    for number, line in enumerate(open_text(folder / metric), 1):
        if fields := line.split():
            try:
                points.append((int(fields[0]) / 1000, int([*fields, "0"][2]), float(fields[1])))
            except (ValueError, IndexError, OverflowError):
                raise DataError(
                    f"{folder / metric}, line {number}: expected a time, a score and a step"
                ) from None
    return points


def read_file_store(folders: Sequence[Path], choices: Choices) -> Source:
    experiments = {place: _meta(place) for place in {folder.parent for folder in folders}}
    metas = {folder: meta for folder in folders if "model_id" not in (meta := _meta(folder))}
    starts = {
        folder: start / 1000
        for folder, meta in metas.items()
        if isinstance(start := meta.get("start_time"), int)
    }
    runs = []
    for folder, meta in sorted(metas.items(), key=lambda run: starts.get(run[0], 0)):
        place, tag, status = (
            folder / "metrics",
            folder / "tags" / _PARENT,
            str(meta.get("status", 3)),
        )
        metrics = sorted(
            path.relative_to(place).as_posix() for path in place.rglob("[!.]*") if path.is_file()
        )
        name = str(meta.get("run_name") or folder.name)
        log = series_log(name, str(place), metrics, partial(_points_in, place), starts.get(folder))
        runs.append(
            _Run(
                folder.name,
                experiment=str(experiments[folder.parent].get("name", folder.parent.name)),
                parent=open_text(tag).read().strip() if tag.is_file() else None,
                deleted=meta.get("lifecycle_stage") == "deleted",
                log=log._replace(status=_STATUSES.get(status, status)),
            )
        )
    return _source("MLflow file store", runs, choices)
