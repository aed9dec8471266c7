"""Recompute every verdict in a journal; exit with 1 where one differs."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

import attrs

from n4m_pure.cli.output import manifest_of_file, say, say_json
from n4m_pure.cli.own_rules import add_module_argument, classes_in
from n4m_pure.journal.reader import reading
from n4m_pure.rules import parse_rule
from n4m_pure.shell import Audit, audit


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("journal", metavar="JOURNAL")
    parser.add_argument("--rule", help="judge by this rule, and not by the journal's own")
    add_module_argument(parser)


def run(options: Namespace) -> int:
    with reading(options.journal) as (header, _):
        if options.rule is None and options.module is None:
            rule = header.required_rule(options.journal, "rule")
        else:
            rule = parse_rule(options.rule or header.rule, classes_in(options.module))
    found = audit(options.journal, rule)
    first = found.first_mismatch
    if options.json:
        details = first and attrs.asdict(first, recurse=False)
        fields = {
            name: one for name, one in attrs.asdict(found, recurse=False).items() if one is not None
        }
        manifest = manifest_of_file(options.journal, rule)
        say_json(fields | {"first_mismatch": details, "manifest": manifest})
    else:
        say(*_lines(found))
    return 0 if first is None else 1


def _lines(found: Audit) -> Iterator[str]:
    checked, first = found.verdicts - found.unchecked, found.first_mismatch
    if found.unchecked:
        share = f"{found.unchecked:,} of {found.verdicts:,}"
        yield f"{share} verdicts are unchecked: {found.why_unchecked}."
    if first is not None:
        yield (
            f"{found.mismatches:,} of {checked:,} verdicts differ. "
            f"The first is on line {first.line}: trial {first.trial}, step {first.step}."
        )
        yield f"  recorded:    {first.recorded}"
        yield f"  recomputed:  {first.recomputed}"
    elif not found.unchecked:
        yield f"All {checked:,} verdicts are as the rule gives them."
    elif checked:
        yield f"The other {checked:,} are as the rule gives them."
