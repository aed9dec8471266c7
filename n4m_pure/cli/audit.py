"""Recompute every verdict in a journal; exit with 1 where one differs."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

import attrs

from n4m_pure.cli.output import say, say_json
from n4m_pure.journal import audit
from n4m_pure.rules import parse_rule


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("journal", metavar="JOURNAL")
    parser.add_argument("--rule", help="judge by this rule, and not by the journal's own")


def run(options: Namespace) -> int:
    found = audit(options.journal, None if options.rule is None else parse_rule(options.rule))
    first = found.first_mismatch
    if options.json:
        details = first and attrs.asdict(first, recurse=False)
        say_json(attrs.asdict(found, recurse=False) | {"first_mismatch": details})
    elif first is None:
        say(f"All {found.verdicts:,} verdicts are as the rule gives them.")
    else:
        say(
            f"{found.mismatches:,} of {found.verdicts:,} verdicts differ. "
            f"The first is on line {first.line}: trial {first.trial}, step {first.step}.",
            f"  recorded:    {first.recorded}",
            f"  recomputed:  {first.recomputed}",
        )
    return 0 if first is None else 1
