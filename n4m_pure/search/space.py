"""The values that each parameter may take."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from reprlib import repr as brief
from typing import Any, TypeAlias

import attrs

from n4m_pure.errors import SettingError
from n4m_pure.history.inputs import plain_float, plain_int, unboxed
from n4m_pure.rules import settings

Params: TypeAlias = dict[str, Any]
"""A trial's parameters, by name."""

_finite = settings.number("a finite number", lambda _: True)


def _between(low: float, high: float, share: float, *, log: bool) -> float:
    if share in (0, 1):
        return high if share else low
    if log:
        value = math.exp(_between(math.log(low), math.log(high), share, log=False))
    else:
        value = low * (1 - share) + high * share
    return min(max(value, low), high)


def _check_range(kind: str, low: float, high: float, *, log: bool, stepped: bool) -> None:
    if high < low:
        raise settings.refusal(f"{kind}: high", f"at least low, {low}", high)
    if log and low <= 0:
        raise settings.refusal(f"{kind}: low", "above 0 with log=True", low)
    if log and stepped:
        raise SettingError(f"{kind}: give log=True or a step, not both")


@attrs.frozen
class Float:
    """A real number from `low` to `high`, both included.

    It is drawn evenly, or with `log` evenly in its logarithm, or from the multiples of `step` above
    `low`.
    """

    low: float = attrs.field(validator=_finite)
    high: float = attrs.field(validator=_finite)
    log: bool = attrs.field(default=False, kw_only=True, validator=settings.flag)
    step: float | None = attrs.field(
        default=None, kw_only=True, validator=attrs.validators.optional(settings.positive)
    )

    def __attrs_post_init__(self) -> None:
        _check_range("Float", self.low, self.high, log=self.log, stepped=self.step is not None)

    @property
    def size(self) -> int | None:
        """How many values there are, or None for a continuum."""
        if self.step is None:
            return None
        # In decimal, so that 0.1 to 0.3 by 0.1 includes 0.3.
        return (
            int((Decimal(repr(self.high)) - Decimal(repr(self.low))) / Decimal(repr(self.step))) + 1
        )

    def nth(self, index: int) -> float:
        """For a sampler: the value with this `index`, where there is a `size`."""
        return float(Decimal(repr(self.low)) + index * Decimal(repr(self.step)))

    def at(self, share: float) -> float:
        """For a sampler: the value that lies `share` of the way through, from 0 to 1."""
        size = self.size
        return (
            _between(self.low, self.high, share, log=self.log)
            if size is None
            else self.nth(_index(share, size))
        )

    def admit(self, value: Any) -> float:
        """`value` as a plain one of this range. Otherwise it raises `ValueError`."""
        number = plain_float(value)
        if number is not None and self.step is not None and math.isfinite(number):
            nearest = self.nth(round((number - self.low) / self.step))
            number = nearest if abs(nearest - number) <= self.step * 1e-6 else None
        if number is None or not self.low <= number <= self.high:
            raise ValueError
        return number


def _whole(name: str, value: object) -> int:
    plain = plain_int(value)
    if plain is None:
        raise settings.refusal(name, "an integer", value)
    return plain


@attrs.frozen
class Int:
    """An integer from `low` to `high`, both included: by `step`, or evenly in its `log`."""

    low: int = attrs.field(validator=settings.storing(_whole))
    high: int = attrs.field(validator=settings.storing(_whole))
    log: bool = attrs.field(default=False, kw_only=True, validator=settings.flag)
    step: int = attrs.field(default=1, kw_only=True, validator=settings.integer(least=1))

    def __attrs_post_init__(self) -> None:
        _check_range("Int", self.low, self.high, log=self.log, stepped=self.step != 1)

    @property
    def size(self) -> int | None:
        """How many values there are, or None where they are not equally likely."""
        return None if self.log else (self.high - self.low) // self.step + 1

    def nth(self, index: int) -> int:
        """As in `Float`."""
        return self.low + index * self.step

    def at(self, share: float) -> int:
        """As in `Float`."""
        if (size := self.size) is not None:
            return self.nth(_index(share, size))
        value = round(_between(self.low - 0.5, self.high + 0.5, share, log=True))
        return min(max(value, self.low), self.high)

    def admit(self, value: Any) -> int:
        """As in `Float`."""
        number = plain_int(value)
        if number is None or not self.low <= number <= self.high or (number - self.low) % self.step:
            raise ValueError
        return number


def as_plain_value(name: str, value: Any) -> Any:
    """A value that a journal can hold and give back."""
    if isinstance(value, tuple):
        return tuple(as_plain_value(name, item) for item in value)
    plain = unboxed(value)
    if (plain is not None and type(plain) not in (bool, int, float, str)) or plain != plain:
        wanted = (
            "None, a bool, a number, a string or a tuple of those (look other things up by name)"
        )
        raise settings.refusal(name, wanted, value)
    return plain


def _choices(name: str, values: Any) -> tuple[Any, ...]:
    # A set would come in another order in each process.
    if isinstance(values, str | bytes | set | frozenset) or not isinstance(values, Iterable):
        raise settings.refusal(name, "a list of values", values)
    choices = tuple(as_plain_value("Categorical: a choice", value) for value in values)
    if not choices or len(set(choices)) < len(choices):
        raise settings.refusal(name, "one or more values that all differ", values)
    return choices


@attrs.frozen
class Categorical:
    """One of `choices`. In a space, a plain list means the same."""

    choices: Sequence[Any] = attrs.field(validator=settings.storing(_choices))

    @property
    def size(self) -> int:
        """How many choices there are."""
        return len(self.choices)

    def nth(self, index: int) -> Any:
        """As in `Float`."""
        return self.choices[index]

    def at(self, share: float) -> Any:
        """As in `Float`."""
        return self.nth(_index(share, self.size))

    def admit(self, value: Any) -> Any:
        """As in `Float`."""
        return self.nth(self.choices.index(as_plain_value("a choice", value)))


def _index(share: float, size: int) -> int:
    numerator, denominator = share.as_integer_ratio()
    return min(numerator * size // denominator, size - 1)


Dimension: TypeAlias = Float | Int | Categorical
"""The values that one parameter may take."""
Space: TypeAlias = Mapping[str, Dimension]
"""The values that each parameter may take, by name."""


def as_space(space: object) -> Space:
    if not isinstance(space, Mapping) or not all(isinstance(name, str) for name in space):
        raise settings.refusal("space", "a dict from names to Float, Int or Categorical", space)
    dimensions = {
        name: Categorical(values) if isinstance(values, list) else values
        for name, values in space.items()
    }
    for name, dimension in dimensions.items():
        if not isinstance(dimension, Dimension):
            wanted = "Float(low, high), Int(low, high) or a list of choices"
            raise settings.refusal(f"space[{name!r}]", wanted, dimension)
    return dimensions


def admitted(space: Space, params: object, origin: str) -> Params:
    """`params` as plain values within `space`. An empty space takes any names."""
    if not isinstance(params, Mapping) or not (space or all(isinstance(n, str) for n in params)):
        raise settings.refusal(f"{origin}: params", "a dict from names to values", params)
    if not space:
        return {name: as_plain_value(f"{origin}: {name}", value) for name, value in params.items()}
    plain = {}
    for name, value in params.items():
        if name not in space:
            raise SettingError(f"{origin}: the space has no {name!r}, only {brief(list(space))}")
        try:
            plain[name] = space[name].admit(value)
        except ValueError:
            raise settings.refusal(f"{origin}: {name}", f"within {space[name]}", value) from None
    return plain
