"""Checks of settings. The attrs validators store the plain value, so that `repr` reads back."""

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


def refusal(name: str, wanted: str, value: object) -> SettingError:
    return SettingError(f"{name} must be {wanted}, not {brief(value)}")


def as_integer(name: str, value: object, *, least: int) -> int:
    plain = plain_int(value)
    if plain is None or plain < least:
        raise refusal(name, f"an integer of {least} or more", value)
    return plain


def as_number(name: str, value: object, wanted: str, allows: Callable[[float], bool]) -> float:
    plain = plain_float(value)
    if plain is None or not math.isfinite(plain) or not allows(plain):
        raise refusal(name, wanted, value)
    return plain


def as_choice(name: str, value: object, choices: tuple[Any, ...]) -> Any:
    plain = unboxed(value)
    for choice in choices:
        if isinstance(plain, type(choice)) and plain == choice:
            return choice
    raise refusal(name, " or ".join(map(repr, choices)), value)


def storing(check: Callable[[str, Any], object]) -> Validator:
    def validate(owner: Any, field: Any, value: Any) -> None:
        plain = check(f"{type(owner).__name__}: {field.name}", value)
        object.__setattr__(owner, field.name, plain)

    return validate


def integer(*, least: int) -> Validator:
    return storing(lambda name, value: as_integer(name, value, least=least))


def number(wanted: str, allows: Callable[[float], bool]) -> Validator:
    return storing(lambda name, value: as_number(name, value, wanted, allows))


def one_of(*choices: object) -> Validator:
    return storing(lambda name, value: as_choice(name, value, choices))


rule = storing(lambda name, value: as_rule(value, name))
flag = one_of(True, False)
not_negative = number("a finite number of 0 or more", lambda value: value >= 0)
positive = number("a finite number above 0", lambda value: value > 0)
