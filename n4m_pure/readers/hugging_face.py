"""The states that the Trainer of Hugging Face's Transformers saves. Each repeats the log so far."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from n4m_pure.errors import DataError
from n4m_pure.readers import names
from n4m_pure.readers.choices import Choices
from n4m_pure.readers.logs import Log, read_logs, table_log
from n4m_pure.readers.runs import Source
from n4m_pure.readers.sheet import sheet_of_records
from n4m_pure.readers.text import json_document, read_bytes

STATE = "trainer_state.json"


def _log(run: str, files: Sequence[Path], choices: Choices) -> Log:
    file = max(files, key=lambda file: file.stat().st_size)  # It has the longest log.
    state = json_document(read_bytes(file), str(file))
    entries = state.get("log_history") if isinstance(state, dict) else None
    if not isinstance(entries, list) or set(map(type, entries)) - {dict}:
        raise DataError(f"{file} does not hold the log_history of a Trainer")
    trained = list(takewhile(lambda entry: "train_runtime" not in entry, entries))
    choices.counts["Entries from after the training, left out"] += len(entries) - len(trained)
    status = "finished"
    match state:
        case {"stateful_callbacks": {"TrainerControl": {"args": {"should_training_stop": True}}}}:
            pass  # By its own criterion, as with EarlyStoppingCallback.
        case {"global_step": int(step), "max_steps": int(last)} if len(trained) == len(entries):
            status = "interrupted" if step < last else status
    return table_log(run, sheet_of_records(enumerate(trained), str(file)))._replace(status=status)


def read_trainer_states(folder: Path, files: Sequence[Path], choices: Choices) -> Source:
    by_run = defaultdict(list)
    for file in files:
        place = file.parent.relative_to(folder).as_posix()
        by_run[re.sub(r"(^|/)checkpoint-\d+$", "", place) or "."].append(file)
    logs = [_log(run, own, choices) for run, own in by_run.items()]
    metrics = list(dict.fromkeys(name for log in logs for name in log.metrics))
    evaluated = names.scores(names.named("eval_.*", metrics))
    metric = choices.choose("metric", metrics, evaluated) if evaluated else choices.metric(metrics)
    return Source("Hugging Face Trainer log", read_logs(logs, metric, choices))
