"""The shortest expression that builds a rule, for tables and advice."""

from __future__ import annotations

import inspect

from n4m_pure.rules.parse import is_shipped


def expression(rule: object) -> str:
    """Like `repr`, without the settings that have their defaults.

    >>> from n4m_pure import Hyperband
    >>> expression(Hyperband(27, reduction_factor=4))
    'Hyperband(27, reduction_factor=4)'
    """
    if not is_shipped(type(rule)):
        return repr(rule)
    arguments: list[str] = []
    for name, parameter in inspect.signature(type(rule)).parameters.items():
        value = getattr(rule, name)
        if parameter.kind is parameter.VAR_POSITIONAL:
            arguments += map(expression, value)
        elif parameter.default is parameter.empty:
            arguments.append(expression(value))
        elif value != parameter.default:
            arguments.append(f"{name}={repr(value).removesuffix('.0')}")
    return f"{type(rule).__name__}({', '.join(arguments)})"
