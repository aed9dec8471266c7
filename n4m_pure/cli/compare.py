"""Show what each rule would have saved on recorded curves, and at what risk."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

import attrs

from n4m_pure.cli import source
from n4m_pure.cli.output import figure, say, say_json, say_table
from n4m_pure.replay import compare
from n4m_pure.rules import parse_rule
from n4m_pure.rules.expression import expression


def add_arguments(parser: ArgumentParser) -> None:
    source.add_replay_arguments(parser)
    parser.add_argument("--rule", action="append", help="a rule to compare; repeat for several")
    parser.add_argument("--orders", type=int, default=20, metavar="N", help="start orders to try")
    parser.add_argument("--seed", type=int, default=0, help="seeds the start orders (default: 0)")


def run(options: Namespace) -> None:
    rules = options.rule and [parse_rule(text) for text in options.rule]
    curves, notes = source.load(options)
    results = compare(
        curves, rules, workers=options.workers, orders=options.orders, seed=options.seed
    )
    if options.json:
        rows = [attrs.asdict(row, recurse=False) | {"rule": repr(row.rule)} for row in results]
        say_json({"rules": rows, "notes": notes})
        return
    say(f"{source.headline(curves, options.workers)}; {options.orders} start orders", "")
    say_table(
        [("rule", "steps used", "regret", "winner lost")]
        + [
            (
                expression(row.rule),
                f"{row.steps_share:.1%}",
                figure(row.regret),
                f"{row.winner_lost:.0%}",
            )
            for row in results
        ]
    )
    say(*notes)
