"""The options that the commands on recorded curves share, and their account of what was read."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import Any, NamedTuple, get_args

from n4m_pure.cli.own_rules import DEFAULT_RULE, add_module_argument
from n4m_pure.history.inputs import DIRECTIONS
from n4m_pure.readers import Reading, inspect
from n4m_pure.readers.names import listed
from n4m_pure.readers.reading import POLICIES
from n4m_pure.replay import Curves
from n4m_pure.replay.curves import Final

_READER_OPTIONS = {
    "trial": "the column that names the trials, or the columns that are trials: 'a,b' or 'run*'",
    "step": "what counts the steps",
    "metric": "what is the score",
    "study": "the study or experiment, where PATH holds several",
    "completed": "the statuses, with commas, of the trials that ran to their end",
    "nan": "what a score of NaN stands for",
    "restarts": "what later scores do where a trial's steps start again",
}


def add_source_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="the recorded curves")
    parser.add_argument("--direction", choices=DIRECTIONS, help="needed unless PATH says it")
    for option, meaning in _READER_OPTIONS.items():
        words = POLICIES.get(option)
        parser.add_argument(
            f"--{option}", choices=words, metavar=None if words else "NAME", help=meaning
        )
    parser.add_argument(
        "--final",
        choices=get_args(Final),
        help="a trial's final score (default: as recorded, or else last, or mean for folds)",
    )
    steps = parser.add_mutually_exclusive_group()
    steps.add_argument(
        "--raw-steps", action="store_true", default=True, help="keep the source's steps (default)"
    )
    steps.add_argument(
        "--renumber", action="store_false", dest="raw_steps", help="number the steps 0, 1, 2, ..."
    )


def add_replay_arguments(parser: ArgumentParser) -> None:
    add_source_arguments(parser)
    parser.add_argument(
        "--workers", type=int, default=1, metavar="N", help="trials that run at once (default: 1)"
    )
    add_module_argument(parser)


def add_rule_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--rule", help=f"a rule (default: {DEFAULT_RULE!r})")


class Loaded(NamedTuple):
    curves: Curves
    facts: dict[str, Any]  # What was used and what was passed over, for JSON.
    notes: list[str]  # The same in words, and what else a user should know.


def read(options: Namespace) -> Reading:
    return inspect(options.path, **{name: getattr(options, name) for name in _READER_OPTIONS})


def facts_of(reading: Reading, curves: Curves) -> dict[str, Any]:
    return {
        "format": reading.format,
        **reading.chosen,
        "final": curves.final,
        "folds": curves.folds,
    }


def remarks(reading: Reading, curves: Curves, raw_steps: bool) -> list[str]:
    """What a user should know before trusting a replay. `curves` have the source's steps."""
    steps, of_all = curves.steps, f"of {len(curves):,} curves"
    short = sum(not curve.cut_short and curve.steps[-1] < steps[-1] for curve in curves.curves)
    lines = [
        f"Statuses read as cut short: {listed(others)}."
        if role == "completed"
        else f"Passed over as the {role}: {listed(others)}."
        for role, others in reading.passed_over.items()
    ]
    lines += reading.notes
    if curves.cut_short:
        lines.append(
            f"{curves.cut_short:,} {of_all} were cut short at the source, "
            "so how they would have gone on is unknown."
        )
    if short:
        lines.append(
            f"{short:,} {of_all} end before the last step, as when a trainer stops itself. "
            "The source does not mark them as cut short, so each completes where it ends."
        )
    if not raw_steps and steps[-1] != len(steps) - 1:
        lines.append(
            f"The steps {steps[0]} to {steps[-1]} were renumbered 0 to {len(steps) - 1} "
            "for the replay, so the rules count in those."
        )
    return lines


def load(options: Namespace) -> Loaded:
    reading = read(options)
    curves = reading.to_curves(options.direction, options.final, raw_steps=True)
    used = ", ".join(f"{role} {name!r}" for role, name in reading.chosen.items())
    account = f"Read: {reading.format}; {used}; final score: {curves.final}"
    return Loaded(
        curves if options.raw_steps else curves.renumbered(),
        facts_of(reading, curves) | {"passed_over": reading.passed_over},
        [
            account + "; the steps are folds" * curves.folds + ".",
            *remarks(reading, curves, options.raw_steps),
        ],
    )
