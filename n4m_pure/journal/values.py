"""Python values in strict JSON, which has no tuples, no NaN and no infinities."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from typing import Any, NoReturn

_NON_FINITE = {"nan": math.nan, "inf": math.inf, "-inf": -math.inf}


def _strict(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else {"float": repr(float(value))}
    if isinstance(value, Mapping):
        return {str(key): _strict(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [_strict(item) for item in value]
    if value is None or isinstance(value, str | int):
        return value
    # Only the evidence of users' rules gets this far.
    return _strict(value.tolist()) if hasattr(value, "tolist") else repr(value)


_encode = json.JSONEncoder(allow_nan=False, separators=(",", ":"), check_circular=False).encode


def to_line(entry: Mapping[str, Any]) -> bytes:
    try:
        text = _encode(entry)
    except (TypeError, ValueError):
        text = _encode(_strict(entry))
    return text.encode() + b"\n"


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not strict JSON")


from_line = json.JSONDecoder(parse_constant=_refuse).decode


def restored(value: Any) -> Any:
    """A score, a parameter or a piece of evidence, as it was before it was written."""
    if type(value) is list:
        return tuple(map(restored, value))
    if type(value) is dict and len(value) == 1 and isinstance(name := value.get("float"), str):
        return _NON_FINITE.get(name, value)
    return value


def restored_values(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: restored(value) for name, value in values.items()}
