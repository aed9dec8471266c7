"""Records what a value holds, so that a later change to it shows."""

from __future__ import annotations

import inspect
from collections import deque
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import suppress
from functools import cached_property, partial

from n4m_pure.history import Column, Finished, History, Reported, Started
from n4m_pure.rules.nesting import rules_within

_UNCHANGING = (int, str, bytes, range, type(None), type, Started, Reported, Finished, Column)
# It ends the walk into whatever a logger or a client holds.
DEEPEST = 8


def snapshot(value: object, depth: int = DEEPEST, within: tuple[int, ...] = ()) -> object:
    """A copy of `value` in plain lists, which equals another where their contents are equal.

    `within` has the ids of the values that hold this one, to end a cycle.
    """
    if isinstance(value, float):
        return value if value == value else "nan"
    if isinstance(value, (*_UNCHANGING, History)):
        return value
    if not depth or id(value) in within or inspect.isroutine(value) or inspect.ismodule(value):
        return None
    copy = partial(snapshot, depth=depth - 1, within=(*within, id(value)))
    if hasattr(value, "tolist"):
        return copy(value.tolist())
    if isinstance(value, Set):
        return frozenset(value)
    if isinstance(value, Mapping):
        return [(key, copy(item)) for key, item in value.items()]
    if isinstance(value, Sequence | deque):
        return [copy(item) for item in value]
    fields = [(name, copy(item)) for name, item in _fields_of(value)]
    return fields or repr(value)


def _fields_of(value: object) -> Iterator[tuple[str, object]]:
    kind = type(value)
    slots = (name for base in kind.__mro__ for name in getattr(base, "__slots__", ()))
    for name in (*getattr(value, "__dict__", ()), *slots):
        is_a_cache = isinstance(getattr(kind, name, None), cached_property)
        if not is_a_cache and not name.startswith(("__", "_attrs_")):
            yield name, getattr(value, name, None)


def surroundings(rule: object) -> dict[str, object]:
    """Snapshots, by name, of what a rule could remember in its class, a closure or a global."""
    found: dict[str, object] = {}
    for part in rules_within(rule):
        members = {**vars(type(part)), "decide": getattr(part, "decide", None)}
        for name, member in members.items():
            function = getattr(member, "__func__", member)
            if inspect.isfunction(function) and not name.startswith("__"):
                cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
                with suppress(ValueError):  # A variable of a closure may not be bound yet.
                    found |= {variable: cell.cell_contents for variable, cell in cells}
                used = function.__globals__.keys() & function.__code__.co_names
                found |= {variable: function.__globals__[variable] for variable in sorted(used)}
            elif not name.startswith("__"):
                found[name] = member
    kinds = (dict, list, set, deque, int, float)
    return {name: snapshot(value) for name, value in found.items() if isinstance(value, kinds)}
