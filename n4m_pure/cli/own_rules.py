"""Reads rules from the command line, with the classes of a module that the user names."""

from __future__ import annotations

import sys
from argparse import ArgumentParser
from importlib import import_module
from pathlib import Path

from n4m_pure.errors import SettingError
from n4m_pure.rules import Rule, parse_rule


def add_module_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--module", metavar="NAME", help="import your own rules from this module or .py file"
    )


def classes_in(module: str | None) -> dict[str, type]:
    """It stays importable, so that worker processes can load its rules too."""
    if module is None:
        return {}
    path = Path(module)
    folder, name = (path.parent, path.stem) if path.suffix == ".py" else (Path(), module)
    if path.suffix == ".py" and not path.is_file():
        raise SettingError(f"--module: there is no file {module}")
    sys.path.insert(0, str(folder.resolve()))
    try:
        imported = import_module(name)
    except Exception as error:
        raise SettingError(f"--module: cannot import {module}: {error!r}") from None
    members = vars(imported).items()
    classes = {
        name: one for name, one in members if isinstance(one, type) and hasattr(one, "decide")
    }
    if not classes:
        raise SettingError(f"--module: {imported!r} has no class with a method decide")
    return classes


def rule_of(text: str, module: str | None) -> Rule:
    return parse_rule(text, classes_in(module))
