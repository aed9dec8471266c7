"""Optuna's studies: in memory, in a SQLite file or in a journal file. None is ever changed."""

from __future__ import annotations

import math
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from n4m_pure import extras
from n4m_pure.errors import DataError
from n4m_pure.readers import names
from n4m_pure.readers.reading import Choices, Reading, without_reports
from n4m_pure.replay import Curve

_INFINITIES = {"INF_POS": math.inf, "INF_NEG": -math.inf}


class _Trial(NamedTuple):
    number: int
    state: str
    started: datetime | None
    ended: datetime | None
    scores: Mapping[int, float]


def _reading(
    source: str, study: str, directions: Sequence[str], trials: Sequence[_Trial]
) -> Reading:
    curves = []
    for number, state, started, ended, scores in trials:
        if scores:
            steps, durations = tuple(sorted(scores)), None
            if started and ended:
                # Optuna times whole trials, so each report gets an equal share.
                durations = (max((ended - started).total_seconds(), 0) / len(steps),) * len(steps)
            own = tuple(map(scores.__getitem__, steps))
            curves.append(Curve(number, steps, own, state != "COMPLETE", durations))
    if not curves:
        raise DataError(
            f"{source}: the study {study!r} has final values and no steps; "
            "a replay needs an objective that calls trial.report"
        )
    return Reading(
        source=source,
        format="Optuna study",
        curves=tuple(curves),
        chosen={"study": study},
        direction="maximize" if directions[0] == "MAXIMIZE" else "minimize",
        notes=without_reports(len(trials) - len(curves)),
    )


def _from_frozen(
    source: str, name: str, directions: Iterable[Any], frozen: Iterable[Any]
) -> Reading:
    trials = [
        _Trial(
            one.number,
            one.state.name,
            one.datetime_start,
            one.datetime_complete,
            dict(one.intermediate_values),
        )
        for one in frozen
    ]
    return _reading(source, name, [direction.name for direction in directions], trials)


def read_study(study: Any) -> Reading:
    return _from_frozen(
        "the study", study.study_name, study.directions, study.get_trials(deepcopy=False)
    )


def read_optuna_journal(operations: list[dict[str, Any]], source: str, choices: Choices) -> Reading:
    """Optuna itself replays the operations, from memory, so that it takes no lock on the file."""
    extras.require("optuna", extra="optuna")
    from optuna.storages import JournalStorage
    from optuna.storages.journal import BaseJournalBackend

    class ReadOnly(BaseJournalBackend):
        def read_logs(self, log_number_from: int) -> list[dict[str, Any]]:
            return operations[log_number_from:]

        def append_logs(self, logs: list[dict[str, Any]]) -> None:
            raise DataError(f"{source} is open for reading only")

    try:
        storage = JournalStorage(ReadOnly())
    except (KeyError, ValueError, TypeError, AssertionError) as error:
        raise DataError(f"{source}: Optuna cannot replay this journal: {error!r}") from None
    studies = {study.study_name: study for study in storage.get_all_studies()}
    name = names.choose_name("study", choices.study, list(studies), source)
    trials = storage.get_all_trials(storage.get_study_id_from_name(name), deepcopy=False)
    return _from_frozen(source, name, studies[name].directions, trials)


def read_database(path: Path, choices: Choices) -> Reading:
    """Plain SQL, since Optuna refuses an older schema unless it may upgrade the file."""
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            database.execute("BEGIN")  # One snapshot, though the study may be running.
            return _from_database(database, str(path), choices)
    except sqlite3.Error as error:
        raise DataError(f"{path}: this SQLite file cannot be read as Optuna's: {error}") from None


def _from_database(database: sqlite3.Connection, source: str, choices: Choices) -> Reading:
    def columns(table: str) -> list[str]:
        return [row[1] for row in database.execute(f"PRAGMA table_info({table})")]

    def of_study(select: str, order: str) -> sqlite3.Cursor:
        return database.execute(f"SELECT {select} WHERE study_id = ? ORDER BY {order}", [ids[name]])

    ids = dict(database.execute("SELECT study_name, study_id FROM studies ORDER BY study_id"))
    name = names.choose_name("study", choices.study, list(ids), source)
    # Optuna 2.4 moved directions and reports to tables of their own, and 3.0 added infinities.
    moved = columns("trial_intermediate_values")
    directions = of_study(
        *("direction FROM study_directions", "objective")
        if moved
        else ("direction FROM studies", "1")
    )
    kind = "intermediate_value_type" if "intermediate_value_type" in moved else "NULL"
    value, table = (
        ("intermediate_value", "trial_intermediate_values")
        if moved
        else ("trial_values.value", "trial_values")
    )
    scores: dict[int, dict[int, float]] = defaultdict(dict)
    reports = of_study(
        f"trial_id, step, {value}, {kind} FROM {table} JOIN trials USING (trial_id)", "1"
    )
    for trial, step, score, infinity in reports:
        scores[trial][step] = _INFINITIES.get(infinity, math.nan) if score is None else score

    rows = of_study("trial_id, state, datetime_start, datetime_complete FROM trials", "trial_id")
    trials = [
        _Trial(
            number,
            state,
            start and datetime.fromisoformat(start),
            end and datetime.fromisoformat(end),
            scores[trial],
        )
        for number, (trial, state, start, end) in enumerate(rows)
    ]
    return _reading(source, name, [direction for (direction,) in directions], trials)
