"""Folders with a log for each run, or with several, such as for training and validation."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from n4m_pure.errors import DataError
from n4m_pure.readers import names
from n4m_pure.readers.choices import Choices
from n4m_pure.readers.delimited import read_delimited
from n4m_pure.readers.logs import Log, choose_metric, read_logs, table_log
from n4m_pure.readers.objects import as_sheet
from n4m_pure.readers.runs import Source
from n4m_pure.readers.sheet import Sheet, limit_cells, sheet_of_records
from n4m_pure.readers.tensorboard import events_log
from n4m_pure.readers.text import json_document, json_lines, open_text, read_bytes

_CSV, _EVENTS, _JSON = "CSV logs", "TensorBoard event files", "JSON logs"
_DOWNLOAD = re.compile(r"(.*/|)run[-_](.+)-tag-(.+)")  # As TensorBoard names one.
_HOLDS_SPLIT = rf"(.*[\W_]|)({names.SPLIT})([\W_].*|)"
_ENDS_IN_METRIC = rf"(|.*?[\W_])((?:(?:{names.SPLIT})_)?(?:{names.MEASURE}|lr))()"
_JSON_OPENING = r"\s*(\{|\[\s*[\[{\]])"
_JSON_LINES = rb"\s*\{(.*\}[ \t]*\n\s*\S|[^\n\[{]*\}\s*$)"  # Or one flat object.
_ENDING = re.compile(r"(?i)\.(csv|tsv|log|jsonl?)(\.gz)?$")


def content_of(path: Path, choices: Choices) -> Any:
    """A sheet, or else a JSON document."""
    text = open_text(path)
    top = text.read(1 << 16)
    text.seek(0)
    # JSON below a title counts too, so that the error names the title.
    if not re.match(_JSON_OPENING, top) and '\n{"' not in top:
        return read_delimited(text, str(path), choices)
    data = text.read().replace("\r\n", "\n").replace("\r", "\n").encode()
    if re.match(_JSON_LINES, data):
        return sheet_of_records(json_lines(data, str(path)), str(path), "line")
    document = json_document(data, str(path))
    if _DOWNLOAD.fullmatch(path.name) and set(map(type, document)) == {list}:
        return [dict(zip(("Wall time", "Step", "Value"), row, strict=False)) for row in document]
    return document


class _Place(NamedTuple):
    run: str
    label: str = ""  # Of its metrics, such as "val".


def _paired(places: list[_Place], pattern: str) -> list[_Place]:
    """Paths that differ only in a word, as "a/train" and "a/val" do, are of one run."""
    peeled = []
    for run, label in places:
        if parts := re.fullmatch(pattern, run, re.IGNORECASE):
            run = "/".join(part.strip("_-. ") for part in (parts[1] + parts[3]).split("/") if part)
            label = f"{parts[2]}/{label}".strip("/")
        peeled.append(_Place(run, label))
    return peeled if len({one.run for one in peeled}) < len({one.run for one in places}) else places


def _places(folder: Path, paths: Iterable[Path], names_metrics: bool = False) -> list[_Place]:
    """A run is named after its folder where it has one to itself, and else after its file."""
    places = []
    for path in paths:
        stem = _ENDING.sub("", path.relative_to(folder).as_posix())
        parts = _DOWNLOAD.fullmatch(stem)
        places.append(_Place(parts[1] + parts[2], parts[3]) if parts else _Place(stem))
    if names_metrics and not any(place.label for place in places):
        places = _paired(places, _ENDS_IN_METRIC)
    places = _paired(places, _HOLDS_SPLIT)
    parents = {run: run.rpartition("/")[0] for run, _ in places}
    by_folder = all(parents.values()) and len(set(parents.values())) == len(parents)
    return [_Place(parents[run] if by_folder else run or ".", label) for run, label in places]


def _log_in(file: Path, choices: Choices) -> Sheet | None:
    content = content_of(file, choices) if read_bytes(file, 4096).strip() else None
    sheet = as_sheet(content, str(file), choices)
    # A lone JSON object holds settings or final scores, though it may name an epoch.
    if sheet is None or (sheet.format == "JSON Lines" and len(sheet.lines) < 2):
        return None
    if not choices.has_steps(sheet.columns):
        return None
    for name in names.named(names.TRIAL, sheet.columns):
        if len(set(map(str, sheet.columns[name]))) > 1:
            raise DataError(f"{file} is a table of several trials: pass that file, not its folder")
    return sheet.respelled("NA", "")  # Keras writes that in the epochs without validation.


def _table_logs(folder: Path, files: Sequence[Path], choices: Choices) -> Iterator[Log]:
    sheets, cells = {}, 0
    for file in files:
        if sheet := _log_in(file, choices):
            limit_cells(cells := cells + len(sheet.columns) * len(sheet.lines), choices.source)
            sheets[file] = sheet
    stepless = [file.relative_to(folder) for file in files if file not in sheets]
    choices.note("Files without steps, left out", stepless)
    names_metrics = all(names.named("value", sheet.columns) for sheet in sheets.values())
    for file, (run, label) in zip(sheets, _places(folder, sheets, names_metrics), strict=True):
        yield table_log(run, sheets[file], label)._replace(settings=_settings(file.parent))


def _event_logs(folder: Path, files: Sequence[Path], choices: Choices) -> Iterator[Log]:
    by_folder = defaultdict(list)
    for file in files:
        by_folder[file.parent / "events"].append(file)
    for path, (run, label) in zip(by_folder, _places(folder, by_folder), strict=True):
        log = events_log(run, by_folder[path], label, choices)
        yield log._replace(settings=_settings(path.parent))


def _settings(folder: Path) -> str | None:
    """Lightning's, which a resumed run shares with the first."""
    if not re.fullmatch(r"version_\d+", folder.name):
        return None
    return open_text(file).read() if (file := folder / "hparams.yaml").is_file() else ""


def _kind(file: Path) -> str | None:
    if "tfevents" in file.name:
        return _EVENTS
    ending = file.name.lower().removesuffix(".gz").rpartition(".")[2]
    # Keras's documentation calls its log training.log, but most such files hold prose.
    if ending in ("csv", "tsv") or (ending == "log" and read_bytes(file, 5) == b"epoch"):
        return _CSV
    return _JSON if ending in ("json", "jsonl") else None


def read_log_files(folder: Path, files: Sequence[Path], choices: Choices) -> Source | None:
    """Tools often write one run in several kinds of file. The first that has the metric is read."""
    kinds, wanted, found = {file: _kind(file) for file in files}, choices.given.get("metric"), None
    for kind, read in ((_CSV, _table_logs), (_EVENTS, _event_logs), (_JSON, _table_logs)):
        if logs := list(read(folder, [file for file in files if kinds[file] == kind], choices)):
            found = kind, logs
            if not wanted or any(names.matching(wanted, log.metrics) for log in logs):
                break
    if found is None:
        return None
    kind, logs = found
    choices.note("Also there, and not used", sorted(set(filter(None, kinds.values())) - {kind}))
    return Source(f"folder of {kind}", read_logs(logs, choose_metric(logs, choices), choices))
