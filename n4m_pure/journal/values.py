"""Python values in strict JSON, which has no tuples, no NaN and no infinities."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from typing import Any, NoReturn, TypeAlias

import jiter

Fields: TypeAlias = dict[str, Any]

# Well within what the reader can take, however deep the stack that calls it.
MOST_LEVELS = 64

_NON_FINITE = {"nan": math.nan, "inf": math.inf, "-inf": -math.inf}


def _strict(value: Any, levels: int = MOST_LEVELS) -> Any:
    if levels < 0:
        raise ValueError(f"a value is nested more than {MOST_LEVELS} levels deep")
    if isinstance(value, float):
        return value if math.isfinite(value) else {"float": repr(float(value))}
    if isinstance(value, Mapping):
        return {str(key): _strict(item, levels - 1) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [_strict(item, levels - 1) for item in value]
    if value is None or isinstance(value, str | int):
        return value
    # Only the evidence of users' rules, and the parameters of other hosts, get this far.
    return _strict(value.tolist(), levels - 1) if hasattr(value, "tolist") else repr(value)


_encode = json.JSONEncoder(allow_nan=False, separators=(",", ":"), check_circular=False).encode


def to_json(fields: Fields) -> bytes:
    try:
        text = _encode(fields)
        if text.count("[") + text.count("{") <= MOST_LEVELS:
            return text.encode()
    except (TypeError, ValueError, RecursionError):
        pass
    return _encode(_strict(fields)).encode()


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not strict JSON")


def from_json(line: bytes) -> Any:
    try:
        return jiter.from_json(line, allow_inf_nan=False, cache_mode="keys")
    except ValueError:
        # jiter is several times faster, but refuses the lone surrogates that `to_json` may write.
        return json.loads(line.decode(), parse_constant=_refuse)


def restored(value: Any) -> Any:
    """A score, a parameter or a piece of evidence, as it was before it was written."""
    if type(value) is list:
        return tuple(map(restored, value))
    if type(value) is dict and len(value) == 1 and isinstance(name := value.get("float"), str):
        return _NON_FINITE.get(name, value)
    return value


def restored_values(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: restored(value) for name, value in values.items()}
