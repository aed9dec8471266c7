"""What hosts can learn of a rule and of the rules within it."""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Mapping

from n4m_pure.rules.protocol import BaseRule, Rungs


def _attributes(rule: object) -> Iterator[object]:
    """Those of attrs classes, dataclasses, named tuples and plain objects, with slots or not."""
    if isinstance(rule, tuple):
        yield from rule
    yield from getattr(rule, "__dict__", {}).values()
    for kind in type(rule).__mro__:
        for name, value in vars(kind).items():
            yield getattr(rule, name, None) if inspect.ismemberdescriptor(value) else value


def rules_within(rule: object) -> list[object]:
    """`rule` itself and every rule that it consults, however deep, each once."""
    rules, waiting, seen = [], [rule], {}
    while waiting:
        value = waiting.pop()
        if id(value) in seen:
            continue
        seen[id(value)] = value  # Held, so that its id is not given to another.
        if not isinstance(value, type) and callable(getattr(value, "decide", None)):
            rules.append(value)
            named = value.children() if isinstance(value, BaseRule) else None
            waiting += reversed(list(_attributes(value) if named is None else named))
        elif isinstance(value, tuple | list):
            waiting += reversed(value)
        elif isinstance(value, Mapping):
            waiting += reversed(list(value.values()))
    return rules


def _declaring(rule: object) -> list[BaseRule]:
    return [part for part in rules_within(rule) if isinstance(part, BaseRule)]


def rungs_within(rule: object) -> list[tuple[BaseRule, Rungs]]:
    return [(part, rungs) for part in _declaring(rule) if (rungs := part.rungs())]


def races_folds(rule: object) -> bool:
    return any(part.races_folds for part in _declaring(rule))


def objectives_for(rule: object) -> int:
    return max((part.objectives() for part in _declaring(rule)), default=1)


def revisions_within(rule: object) -> dict[str, int]:
    """By the name of each class; the latest, where its settings give it several."""
    parts = sorted(_declaring(rule), key=lambda part: part.revision)
    return {type(part).__name__: part.revision for part in parts}
