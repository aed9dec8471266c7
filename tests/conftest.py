import json
import os
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, Phase, settings

from n4m_pure.cli import main

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "deep", settings.get_profile("seeded"), derandomize=False, max_examples=2000
)
settings.register_profile(
    "mutation", settings.get_profile("seeded"), max_examples=12, phases=[Phase.generate]
)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


@pytest.fixture
def public_tables():
    """A folder that is not part of the project. See docs/tables.md."""
    folder = os.environ.get("N4M_PUBLIC_TABLES", "")
    if not os.path.isdir(folder):
        pytest.skip("set N4M_PUBLIC_TABLES to a folder of public tables")
    return Path(folder)


class Printed(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status in (0, 1), self.err
        return json.loads(self.out, parse_constant=pytest.fail)

    @property
    def error(self):
        assert (self.status, self.out) == (2, "")
        [line] = self.err.splitlines()
        return line


@pytest.fixture
def command(capsys):
    def run(*arguments):
        return Printed(main(list(map(str, arguments))), *capsys.readouterr())

    return run
