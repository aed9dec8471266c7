"""Tell one trial's story from a journal or from Optuna's storage, step by step."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

from n4m_pure.cli.output import manifest_of_file, say, say_json
from n4m_pure.errors import SettingError
from n4m_pure.readers.paths import OPTUNA_JOURNAL, SQLITE, refuse_url
from n4m_pure.readers.text import read_bytes
from n4m_pure.shell import Story, explain


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("journal", metavar="JOURNAL")
    parser.add_argument("trial", metavar="TRIAL", help="the trial's id")
    parser.add_argument("--study", metavar="NAME", help="where Optuna's storage holds several")


def _story(options: Namespace) -> Story:
    refuse_url(path := Path(options.journal))
    opening = read_bytes(path, 64) if path.is_file() else b""
    if (is_database := opening.startswith(SQLITE)) or OPTUNA_JOURNAL in opening:
        from n4m_pure.adapters.optuna.stories import explain_in_storage

        return explain_in_storage(path, options.trial, options.study, is_database=is_database)
    if options.study is not None:
        raise SettingError(f"--study has no use with {path}, which is not Optuna's")
    return explain(path, options.trial)


def run(options: Namespace) -> None:
    story = _story(options)
    if not options.json:
        say(*story.lines())
        return
    trial = story.trial
    ending = {"status": trial.status, "score": trial.score, "error": trial.error}
    reports = [chapter._asdict() for chapter in story.chapters]
    say_json(
        {
            "trial": trial.id,
            "rule": story.rule,
            "params": story.params,
            **ending,
            "reports": reports,
            "manifest": manifest_of_file(options.journal, story.rule),
        }
    )
