"""Checks for the settings of your own rule, with the same errors as the shipped rules give.

Use a validator as in `lag: int = attrs.field(default=1, validator=settings.integer(least=1))`. It
also stores a plain value, such as an `int` for a NumPy integer, so that the `repr` reads back.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from reprlib import repr as brief
from typing import Any, TypeAlias

from n4m_pure.errors import SettingError
from n4m_pure.history.inputs import plain_float, plain_int, unboxed
from n4m_pure.rules.protocol import as_rule

__all__ = [
    "Validator",
    "as_choice",
    "as_integer",
    "as_number",
    "as_rule",
    "flag",
    "integer",
    "not_negative",
    "number",
    "one_of",
    "plain_float",
    "positive",
    "refusal",
    "rule",
    "storing",
]

Validator: TypeAlias = Callable[[Any, Any, Any], None]
"""A validator for `attrs.field`."""


def refusal(name: str, wanted: str, value: object) -> SettingError:
    """The error to raise for a bad setting: "`name` must be `wanted`, not `value`"."""
    return SettingError(f"{name} must be {wanted}, not {brief(value)}")


def as_integer(name: str, value: object, *, least: int) -> int:
    """`value` as an `int` of `least` or more. Otherwise it raises `SettingError`."""
    plain = plain_int(value)
    if plain is None or plain < least:
        raise refusal(name, f"an integer of {least} or more", value)
    return plain


def as_number(name: str, value: object, wanted: str, allows: Callable[[float], bool]) -> float:
    """`value` as a finite `float` that `allows` accepts. `wanted` says which, for the error."""
    plain = plain_float(value)
    if plain is None or not math.isfinite(plain) or not allows(plain):
        raise refusal(name, wanted, value)
    return plain


def as_choice(name: str, value: object, choices: tuple[Any, ...]) -> Any:
    """The one of `choices` that equals `value`. Otherwise it raises `SettingError`."""
    plain = unboxed(value)
    for choice in choices:
        if isinstance(plain, type(choice)) and plain == choice:
            return choice
    raise refusal(name, " or ".join(map(repr, choices)), value)


def storing(check: Callable[[str, Any], object]) -> Validator:
    """A validator of your own. `check(name, value)` raises, or returns the value to store."""

    def validate(owner: Any, field: Any, value: Any) -> None:
        plain = check(f"{type(owner).__name__}: {field.name}", value)
        object.__setattr__(owner, field.name, plain)

    return validate


def integer(*, least: int) -> Validator:
    """The validator for an `int` of `least` or more."""
    return storing(lambda name, value: as_integer(name, value, least=least))


def number(wanted: str, allows: Callable[[float], bool]) -> Validator:
    """The validator for a finite `float` that `allows` accepts. `wanted` says which, in words."""
    return storing(lambda name, value: as_number(name, value, wanted, allows))


def one_of(*choices: object) -> Validator:
    """The validator for one of `choices`."""
    return storing(lambda name, value: as_choice(name, value, choices))


rule = storing(lambda name, value: as_rule(value, name))
"""The validator for a setting that is itself a rule."""
flag = one_of(True, False)
"""The validator for True or False."""
not_negative = number("a finite number of 0 or more", lambda value: value >= 0)
"""The validator for a finite `float` of 0 or more. For a count, use `integer`."""
positive = number("a finite number above 0", lambda value: value > 0)
"""The validator for a finite `float` above 0."""
