"""Tells what a file or a folder holds, by its content."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from n4m_pure.errors import DataError
from n4m_pure.journal.header import FORMAT
from n4m_pure.readers import mlflow, optuna_studies
from n4m_pure.readers.choices import Choices, flag
from n4m_pure.readers.folders import content_of, read_log_files
from n4m_pure.readers.hugging_face import STATE, read_trainer_states
from n4m_pure.readers.objects import read_object
from n4m_pure.readers.ray_tune import read_experiment, tune_logs
from n4m_pure.readers.runs import Source
from n4m_pure.readers.studies import read_our_journal
from n4m_pure.readers.text import read_bytes
from n4m_pure.replay.curves import natural_key

MOST_DEPTH = 5
SQLITE = b"SQLite format 3\0"
OPTUNA_JOURNAL = b'"op_code"'


def refuse_url(path: Path) -> None:
    if str(path).startswith("sqlite:/"):
        raise DataError(f"{path}: give the path of the SQLite file, without sqlite:///")


def read_path(path: Path, choices: Choices) -> Source:
    refuse_url(path)
    if path.is_dir():
        return _read_folder(path, list(_files_in(path)), choices)
    if path.name == STATE or "tfevents" in path.name:
        return _read_folder(path.parent, [path], choices)
    opening = read_bytes(path, 64) if path.is_file() else b""  # A pipe can be read only once.
    if opening.startswith(SQLITE) or FORMAT.encode() in opening:
        if path.suffix == ".gz":
            raise choices.error("it is a gzipped journal or database; unzip it first")
        return (_read_database if opening.startswith(SQLITE) else read_our_journal)(path, choices)
    if OPTUNA_JOURNAL in opening:
        return optuna_studies.read_optuna_journal(path, choices)
    return read_object(content_of(path, choices), choices)


def open_read_only(path: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True))


def _read_database(path: Path, choices: Choices) -> Source:
    """Plain SQL, since both tools refuse an older schema unless they may upgrade the file."""
    try:
        with open_read_only(path) as database:
            database.execute("BEGIN")  # One snapshot, though the study may be running.
            tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
            if "studies" in tables:
                return optuna_studies.read_database(database, choices)
            if "experiments" in tables:
                return mlflow.read_database(database, choices)
    except sqlite3.Error as error:
        raise choices.error(f"this SQLite file cannot be read: {error}") from None
    raise choices.error("this SQLite file is neither Optuna's nor MLflow's")


def _files_in(folder: Path, depth: int = MOST_DEPTH) -> Iterator[Path]:
    try:
        for path in sorted(folder.iterdir(), key=lambda path: natural_key(path.name)):
            if not path.name.startswith((".", "__MACOSX")):
                if path.is_file():
                    yield path
                elif depth and path.is_dir():
                    yield from _files_in(path, depth - 1)
    except OSError as error:
        raise DataError(f"cannot read {folder}: {error.strerror}") from None


def _read_folder(folder: Path, files: list[Path], choices: Choices) -> Source:
    metas = (file.parent for file in files if file.name == "meta.yaml")
    if runs := [run for run in metas if (run / "metrics").is_dir()]:
        return mlflow.read_file_store(runs, choices)
    if logs := tune_logs(files):
        return read_experiment(logs, choices)
    if states := [file for file in files if file.name == STATE]:
        return read_trainer_states(folder, states, choices)
    if source := read_log_files(folder, files, choices):
        return source
    if folder / "mlflow.db" in files:
        return _read_database(folder / "mlflow.db", choices)
    if any(file.name == "oracle.json" for file in files):
        raise choices.error(
            "Keras Tuner keeps only each trial's best score; search with a TensorBoard callback, "
            "and pass the folder of its logs"
        )
    raise choices.error(
        f"it holds no logs with steps; if a column counts them, give {flag('step')}"
    )
