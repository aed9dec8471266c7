"""Optuna's studies: in memory, in a SQLite file or in a journal file. None is ever changed."""

from __future__ import annotations

import math
import sqlite3
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from n4m_pure import extras
from n4m_pure.errors import DataError
from n4m_pure.history import Direction
from n4m_pure.readers.choices import Choices
from n4m_pure.readers.runs import Run, Source
from n4m_pure.readers.text import json_lines, read_bytes

_INFINITIES = {"INF_POS": math.inf, "INF_NEG": -math.inf}


def _run(
    number: int, state: str, final: float | None, times: Sequence[Any], scores: Mapping[int, float]
) -> Run:
    """Optuna times whole trials, so each report gets an equal share."""
    steps, seconds = sorted(scores), None
    if steps and all(times):
        started, ended = (datetime.fromisoformat(str(time)) for time in times)
        seconds = [max((ended - started).total_seconds(), 0) / len(steps)] * len(steps)
    final = final if state == "COMPLETE" else None  # That of a pruned trial is its last report.
    return Run(number, steps, [scores[step] for step in steps], seconds, state, final)


def _source(direction: str, runs: Sequence[Run], choices: Choices) -> Source:
    if not any(run.steps for run in runs):
        raise choices.error(
            f"the study {choices.chosen['study']!r} has final values and no steps; "
            "a replay needs an objective that calls trial.report"
        )
    # An objective that returns the mean of its reports has reported folds.
    telling = [run for run in runs if run.steps and run.final not in (None, run.scores[-1])]
    folds = bool(telling) and all(
        math.isclose(run.final or 0, sum(run.scores) / len(run.scores), rel_tol=1e-6)
        for run in telling
    )
    better: Direction = "maximize" if direction == "MAXIMIZE" else "minimize"
    return Source("Optuna study", runs, better, folds, metric="intermediate values")


def _frozen_run(trial: Any, scores: Mapping[int, float]) -> Run:
    times = trial.datetime_start, trial.datetime_complete
    return _run(trial.number, trial.state.name, trial.values and trial.values[0], times, scores)


def read_study(study: Any, choices: Choices) -> Source:
    choices.choose("study", [study.study_name])
    runs = [
        _frozen_run(one, dict(one.intermediate_values)) for one in study.get_trials(deepcopy=False)
    ]
    return _source(study.directions[0].name, runs, choices)


def read_optuna_journal(path: Path, choices: Choices) -> Source:
    """Optuna replays it from memory, so that it takes no lock, and without the slow reports."""
    extras.require("optuna", extra="optuna")
    from optuna.storages import JournalStorage
    from optuna.storages.journal import BaseJournalBackend

    operations: list[dict[str, Any]] = []
    scores: dict[int, dict[int, float]] = defaultdict(dict)
    ended = set()

    class ReadOnly(BaseJournalBackend):
        def read_logs(self, log_number_from: int) -> list[dict[str, Any]]:
            return operations[log_number_from:]

        def append_logs(self, logs: list[dict[str, Any]]) -> None:
            raise choices.error("it is open for reading only")

    try:
        for _, operation in json_lines(read_bytes(path), str(path), may_be_torn=True):
            if "intermediate_value" not in operation:
                operations.append(operation)
                if operation.get("datetime_complete"):
                    ended.add(operation.get("trial_id"))
            elif (trial := operation["trial_id"]) not in ended:
                scores[trial][int(operation["step"])] = float(operation["intermediate_value"])
        storage = JournalStorage(ReadOnly())
    except DataError:
        raise
    except (KeyError, ValueError, TypeError, AssertionError) as error:
        raise choices.error(f"Optuna cannot replay this journal: {error!r}") from None
    studies = {study.study_name: study for study in storage.get_all_studies()}
    name = choices.choose("study", studies)
    study, runs = storage.get_study_id_from_name(name), []
    for one in storage.get_all_trials(study, deepcopy=False):
        reported = scores[storage.get_trial_id_from_study_id_trial_number(study, one.number)]
        runs.append(_frozen_run(one, one.intermediate_values | reported))
    return _source(studies[name].directions[0].name, runs, choices)


def read_database(database: sqlite3.Connection, choices: Choices) -> Source:
    """Optuna 2.4 moved directions, values and reports to new tables, and 3.0 added infinities."""
    ids = dict(database.execute("SELECT study_name, study_id FROM studies ORDER BY study_id"))
    study = ids[choices.choose("study", ids)]

    def columns(table: str) -> list[str]:
        return [row[1] for row in database.execute(f"PRAGMA table_info({table})")]

    def of_study(select: str) -> sqlite3.Cursor:
        return database.execute(f"SELECT {select} WHERE study_id = ?", [study])

    def values(table: str, key: str, value: str) -> dict[int, dict[int, float]]:
        kind = f"{value}_type" if f"{value}_type" in columns(table) else "NULL"
        found: dict[int, dict[int, float]] = defaultdict(dict)
        for trial, at, score, infinity in of_study(
            f"trial_id, {key}, own.{value}, {kind} FROM {table} own JOIN trials t USING (trial_id)"
        ):
            found[trial][at] = _INFINITIES.get(infinity, math.nan) if score is None else score
        return found

    if columns("trial_intermediate_values"):
        (direction,), *_ = of_study("direction FROM study_directions")
        scores = values("trial_intermediate_values", "step", "intermediate_value")
        found = values("trial_values", "objective", "value") if columns("trial_values") else {}
        finals = {trial: own.get(0) for trial, own in found.items()}
    else:
        (direction,), *_ = of_study("direction FROM studies")
        scores = values("trial_values", "step", "value")
        finals = dict(of_study("trial_id, value FROM trials"))
    trials = sorted(of_study("trial_id, state, datetime_start, datetime_complete FROM trials"))
    runs = [
        _run(number, state, finals.get(trial), times, scores[trial])
        for number, (trial, state, *times) in enumerate(trials)
    ]
    return _source(direction, runs, choices)
