"""Reads rules from the command line, with the classes of a module that the user names."""

from __future__ import annotations

import sys
from argparse import ArgumentParser
from importlib import import_module
from inspect import isabstract
from pathlib import Path

from n4m_pure.errors import SettingError
from n4m_pure.rules import Rule, parse_rule

DEFAULT_RULE = "Median()"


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
    classes = {name: one for name, one in members if _is_a_users_rule(one)}
    if not classes:
        raise SettingError(f"--module: {imported!r} has no class with a method decide")
    return classes


def _is_a_users_rule(value: object) -> bool:
    if not isinstance(value, type) or value.__module__.startswith("n4m_pure."):
        return False
    return hasattr(value, "decide") and not isabstract(value)


def own_rules(module: str) -> list[Rule]:
    """Each rule of the module, with its default settings."""
    classes = classes_in(module)
    try:
        return [parse_rule(name, classes) for name in classes]
    except SettingError as error:
        raise SettingError(f"{error}; write out each rule to compare, with --rule") from None


def rule_of(text: str | None, module: str | None) -> Rule:
    if text is None and module is not None:
        raise SettingError("--module has no use without a --rule that names one of its rules")
    try:
        return parse_rule(DEFAULT_RULE if text is None else text, classes_in(module))
    except SettingError as error:
        if module is None and "no rule named" in str(error) and "did you mean" not in str(error):
            raise SettingError(f"{error}; for a rule of your own, add --module") from None
        raise
