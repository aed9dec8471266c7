"""The options that the commands on recorded curves share."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from n4m_pure.history.inputs import DIRECTIONS
from n4m_pure.readers import Reading, inspect
from n4m_pure.replay import Curves


def add_source_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="the recorded curves")
    parser.add_argument("--direction", choices=DIRECTIONS, help="needed unless PATH says it")
    for role in ("trial", "step", "metric"):
        parser.add_argument(f"--{role}", metavar="NAME", help=f"the column that holds the {role}")
    parser.add_argument("--study", metavar="NAME", help="the study, where PATH holds several")
    parser.add_argument(
        "--final",
        choices=("last", "mean", "best"),
        help="a trial's final score (default: last, or mean for folds)",
    )
    parser.add_argument("--raw-steps", action="store_true", help="do not renumber steps from 0")


def add_replay_arguments(parser: ArgumentParser) -> None:
    add_source_arguments(parser)
    parser.add_argument(
        "--workers", type=int, default=1, metavar="N", help="trials that run at once (default: 1)"
    )


def add_rule_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--rule", default="Median()", help="a rule (default: 'Median()')")


def read(options: Namespace) -> Reading:
    return inspect(
        options.path,
        trial=options.trial,
        step=options.step,
        metric=options.metric,
        study=options.study,
    )


def load(options: Namespace) -> tuple[Curves, list[str]]:
    """The curves, and what the user should know about how they were read."""
    reading = read(options)
    recorded = reading.to_curves(options.direction, options.final, raw_steps=True)
    curves = recorded if options.raw_steps else recorded.renumbered()
    notes = reading.remarks()
    if curves is not recorded:
        steps = recorded.steps
        notes.append(
            f"The steps {steps[0]} to {steps[-1]} were renumbered 0 to {len(steps) - 1}; "
            "--raw-steps keeps them."
        )
    return curves, notes
