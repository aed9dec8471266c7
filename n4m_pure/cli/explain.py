"""Tell one trial's story from a journal, step by step."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from n4m_pure.cli.output import manifest_of_file, say, say_json
from n4m_pure.shell import explain


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("journal", metavar="JOURNAL")
    parser.add_argument("trial", metavar="TRIAL", help="the trial's id")


def run(options: Namespace) -> None:
    story = explain(options.journal, options.trial)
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
