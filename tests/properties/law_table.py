"""Reads the table of rules and laws out of the manual."""

import re

from n4m_pure import parse_rule
from tests.conftest import ROOT


def _table(heading):
    section = (ROOT / "docs" / "determinism.md").read_text().partition(heading)[2]
    lines = re.search(r"(^\|.*\n)+", section, re.MULTILINE).group().splitlines()
    header, _, *rows = ([cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines)
    return [dict(zip(header, row, strict=True)) for row in rows]


ROWS = _table("## Which rule obeys which law")
COUNTER_EXAMPLES = {row["No."]: row["Counter-example"] for row in _table("### Counter-examples")}


def representative(name):
    return next(parse_rule(row["Rule"]) for row in ROWS if row["Rule"].startswith(f"{name}("))


def proved_scope(row):
    """The arguments of `prove` that the row's last column states."""
    assert row["How far"].startswith("proved up to ")
    return {name: int(count) for count, name in re.findall(r"(\d+) (\w+)", row["How far"])}
