"""Tells a trial's story from an Optuna database or journal file, and leaves that as it is."""

from __future__ import annotations

import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import optuna
from optuna.storages import BaseStorage, JournalStorage, RDBStorage
from optuna.storages.journal import JournalFileBackend

from n4m_pure.adapters.optuna.mirror import ENDINGS, final_score_of
from n4m_pure.adapters.optuna.reasons import stored
from n4m_pure.errors import DataError, UnknownTrialError
from n4m_pure.history import History
from n4m_pure.readers.choices import Choices
from n4m_pure.readers.paths import open_read_only
from n4m_pure.rules import Verdict
from n4m_pure.shell import Story
from n4m_pure.shell.review import NOT_STORED, Chapter

STOPPED_BY_ANOTHER = Verdict(
    True, "another pruner, or the objective, stopped it and gave no reason"
)


def _copy_of(path: Path, copy: Path, *, is_database: bool) -> BaseStorage:
    """Optuna writes to a storage that it opens."""
    if not is_database:
        return JournalStorage(JournalFileBackend(shutil.copyfile(path, str(copy))))
    with open_read_only(path) as source, closing(sqlite3.connect(copy)) as target:
        source.backup(target)
    return RDBStorage(f"sqlite:///{copy}")


def explain_in_storage(path: Path, trial: str, study: str | None, *, is_database: bool) -> Story:
    choices = Choices(str(path), {} if study is None else {"study": study})
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        try:
            storage = _copy_of(path, Path(folder, "copy"), is_database=is_database)
        except Exception as error:
            raise DataError(f"{path}: Optuna cannot open it: {error}") from None
        studies = {one.study_name: one for one in storage.get_all_studies()}
        name = choices.choose("study", studies)
        study_id = storage.get_study_id_from_name(name)
        try:
            trial_id = storage.get_trial_id_from_study_id_trial_number(study_id, int(trial))
        except (KeyError, ValueError, IndexError):
            count = storage.get_n_trials(study_id)
            raise UnknownTrialError(
                f"{path} has no trial {trial!r}: it has {count}, from 0"
            ) from None
        return _story_of(storage.get_trial(trial_id), name, studies[name].directions)


def _story_of(
    trial: optuna.trial.FrozenTrial, study: str, directions: list[optuna.study.StudyDirection]
) -> Story:
    history = History([one.name.lower() for one in directions]).start(trial.number)
    chapters = []
    for step, score in sorted(trial.intermediate_values.items()):
        history = history.report(trial.number, step, score)
        chapters.append(Chapter(step, score, NOT_STORED))
    verdict = stored(trial)
    if chapters and (verdict or trial.state is optuna.trial.TrialState.PRUNED):
        chapters[-1] = chapters[-1]._replace(verdict=verdict or STOPPED_BY_ANOTHER)
    if trial.state in ENDINGS:
        history = history.finish(trial.number, ENDINGS[trial.state], final_score_of(trial))
    return Story(
        history.trials[trial.number], f"Optuna's study {study!r}", trial.params, tuple(chapters)
    )
