"""Tells what a file or a folder holds, by its content."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from n4m_pure.errors import DataError
from n4m_pure.journal.header import FORMAT
from n4m_pure.readers.delimited import read_delimited
from n4m_pure.readers.json_lines import read_records
from n4m_pure.readers.logs import read_log_folder
from n4m_pure.readers.mlflow_store import read_store
from n4m_pure.readers.objects import read_object
from n4m_pure.readers.optuna_studies import read_database, read_optuna_journal
from n4m_pure.readers.ray_tune import ITERATION, read_experiment
from n4m_pure.readers.reading import Choices, Reading
from n4m_pure.readers.sheet import sheet_of_records
from n4m_pure.readers.studies import read_our_journal
from n4m_pure.readers.tables import read_table
from n4m_pure.readers.text import first_bytes, open_text
from n4m_pure.replay.curves import natural_key

MOST_DEPTH = 5
_LOG_ENDINGS = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".log")


def read_path(path: Path, choices: Choices) -> Reading:
    if str(path).startswith("sqlite:/"):
        raise DataError(f"{path}: give the path of the SQLite file, without sqlite:///")
    return _read_folder(path, choices) if path.is_dir() else _read_file(path, choices)


def _read_file(path: Path, choices: Choices) -> Reading:
    # A pipe can be read only once.
    opening, source = first_bytes(path, 64) if path.is_file() else b"", str(path)
    if opening.startswith(b"SQLite format 3\0"):
        return read_database(path, choices)
    if FORMAT.encode() in opening:
        if path.suffix == ".gz":
            raise DataError(f"{path} is a gzipped journal; unzip it first")
        return read_our_journal(path, choices)
    text = open_text(path)
    top = text.read(1 << 16).lstrip()
    text.seek(0)
    if not top.startswith(("{", "[")) or (top[0] == "[" and top[1:].lstrip()[:1] not in "{["):
        return read_table(read_delimited(text, source, choices), choices)
    first_line, _, rest = top.partition("\n")
    if top[0] == "[" or not first_line.rstrip().endswith("}") or not rest.strip():
        if (document := _whole_document(text.read())) is not None:
            return read_object(document, choices, source)
        text.seek(0)
    is_optuna = '"op_code"' in first_line
    records, lines = read_records(text, source, may_be_torn=is_optuna)
    if is_optuna:
        return read_optuna_journal(records, source, choices)
    return read_table(sheet_of_records(records, source, "JSON Lines", lines, "line"), choices)


def _whole_document(text: str) -> Any:
    """One JSON value that holds a table. None leaves the text to be read line by line."""
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        return None
    is_row = isinstance(document, dict) and not any(
        isinstance(one, list | dict) for one in document.values()
    )
    return None if is_row else document


def _files_in(folder: Path, depth: int = MOST_DEPTH) -> list[Path]:
    files = []
    try:
        for path in sorted(folder.iterdir(), key=lambda path: natural_key(path.name)):
            if path.is_file() and not path.name.startswith("."):
                files.append(path)
            elif depth and path.is_dir() and not path.name.startswith((".", "__MACOSX")):
                files += _files_in(path, depth - 1)
    except OSError as error:
        raise DataError(f"cannot read {folder}: {error.strerror}") from None
    return files


def _tune_logs(files: Sequence[Path]) -> list[Path]:
    """Tune writes each result to both files, and the JSON keeps names that appear late."""
    logs = {
        file.parent: file
        for name in ("progress.csv", "result.json")
        for file in files
        if file.name == name
    }
    is_tunes = any(ITERATION.encode() in first_bytes(file, 1 << 20) for file in logs.values())
    return [file for file in files if logs.get(file.parent) == file] if is_tunes else []


def _read_folder(folder: Path, choices: Choices) -> Reading:
    files = _files_in(folder)
    metas = (file for file in files if file.name == "meta.yaml")
    if runs := [meta.parent for meta in metas if (meta.parent / "metrics").is_dir()]:
        return read_store(folder, runs, choices)
    if logs := _tune_logs(files):
        return read_experiment(folder, logs, choices)
    tables = [file for file in files if file.name.lower().endswith(_LOG_ENDINGS)]
    # Keras's documentation calls its log training.log, but most such files hold prose.
    logs = [file for file in tables if file.suffix != ".log" or first_bytes(file, 5) == b"epoch"]
    if not logs:
        raise DataError(f"{folder} holds no Ray Tune experiment, no MLflow store and no CSV logs")
    return read_log_folder(folder, logs, choices)
