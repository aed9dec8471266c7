"""The `n4m-pure` command."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from n4m_pure.cli import audit, compare, explain, inspect, orders, simulate, trials
from n4m_pure.cli.output import printable
from n4m_pure.errors import Error

COMMANDS = (compare, simulate, orders, inspect, trials, audit, explain)
BAD_INPUT = 2
INTERRUPTED = 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Error(f"{message}; see {self.prog} --help")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="n4m-pure", description="Replay and check early-stopping rules.")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in COMMANDS:
        name = module.__name__.rpartition(".")[2]
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.add_argument("--json", action="store_true", help="print one JSON object")
        command.set_defaults(run=module.run)
    return parser


def _complain(cause: object) -> None:
    print(f"n4m-pure: error: {printable(cause)}", file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> int:
    # Python gives None for a closed one. This one fails at its first write, as a full disk does.
    sys.stdout = sys.stdout or open(os.open(os.devnull, os.O_RDONLY), "w")  # noqa: SIM115
    try:
        options = _parser().parse_args(arguments)
        status = options.run(options) or 0
        sys.stdout.flush()
    except Error as error:
        _complain(error)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError as error:
        # Python would complain again on its last flush.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):  # A reader such as `head` has seen enough.
            _complain(f"{error.filename or 'standard output'}: {error.strerror}")
        return 1
    return status
