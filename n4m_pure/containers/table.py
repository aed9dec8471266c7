"""A persistent map that keeps insertion order."""

from __future__ import annotations

from collections.abc import ItemsView, Iterator, Mapping, ValuesView
from enum import Enum
from typing import Any, Final, TypeVar, overload

import attrs

Key = TypeVar("Key")
Value = TypeVar("Value")
Default = TypeVar("Default")

RECENT = 8
GROWTH = 4


class _Gone(Enum):
    """Hides a key that an older layer still holds."""

    GONE = "gone"


_GONE: Final = _Gone.GONE


@attrs.define(eq=False, repr=False, weakref_slot=False)
class Table(Mapping[Key, Value]):
    """A mapping that never changes, in the order in which its keys were first set.

    A write copies only a few recent entries, and shares the others. pyrsistent's `pmap` would order
    its keys by hash, which differs between processes, and its writes take longer.

    >>> table = EMPTY_TABLE.set("a", 1)
    >>> table.set("b", 2).without("a"), table
    (Table({'b': 2}), Table({'a': 1}))
    """

    _recent: dict[Key, Value | _Gone]
    _layers: tuple[dict[Key, Value | _Gone], ...]  # Newest and smallest first.
    _size: int

    @overload
    def get(self, key: Key, /) -> Value | None: ...
    @overload
    def get(self, key: Key, /, default: Value | Default) -> Value | Default: ...
    def get(self, key: Key, /, default: object = None) -> object:
        layer = self._recent
        if key not in layer:
            for layer in self._layers:
                if key in layer:
                    break
            else:
                return default
        value = layer[key]
        return default if value is _GONE else value

    def set(self, key: Key, value: Value) -> Table[Key, Value]:
        """This table with `value` at `key`."""
        if self._recent.get(key, _GONE) is _GONE:
            return self._written(key, value, self._size + (self.get(key, _GONE) is _GONE))
        recent = self._recent.copy()
        recent[key] = value
        return Table(recent, self._layers, self._size)

    def without(self, key: Key) -> Table[Key, Value]:
        """This table less `key`, which it need not hold."""
        if key not in self:
            return self
        if any(key in layer for layer in self._layers):
            return self._written(key, _GONE, self._size - 1)
        recent = self._recent.copy()
        del recent[key]
        return Table(recent, self._layers, self._size - 1)

    def _written(self, key: Key, value: Value | _Gone, size: int) -> Table[Key, Value]:
        recent, layers = self._recent, self._layers
        if len(recent) < RECENT:
            recent = recent.copy()
            recent[key] = value
            return Table(recent, layers, size)
        while layers and len(layers[0]) < GROWTH * len(recent):
            recent, layers = layers[0] | recent, layers[1:]
        if not layers and len(recent) > self._size:  # Nothing is left to hide.
            recent = {name: kept for name, kept in recent.items() if kept is not _GONE}
        return Table({key: value}, (recent, *layers), size)

    def to_dict(self) -> dict[Key, Value]:
        """Its entries, in a new plain dict."""
        merged: dict[Key, Value | _Gone] = {}
        for layer in (*reversed(self._layers), self._recent):
            merged.update(layer)
        return {key: value for key, value in merged.items() if value is not _GONE}

    def items(self) -> ItemsView[Key, Value]:
        return self.to_dict().items()

    def values(self) -> ValuesView[Value]:
        return self.to_dict().values()

    def __getitem__(self, key: Key) -> Value:
        value = self.get(key, _GONE)
        if value is _GONE:
            raise KeyError(key)
        return value

    def __contains__(self, key: Any) -> bool:
        return self.get(key, _GONE) is not _GONE

    def __iter__(self) -> Iterator[Key]:
        return iter(self.to_dict())

    def __len__(self) -> int:
        return self._size

    def __hash__(self) -> int:
        return hash(frozenset(self.items()))

    def __repr__(self) -> str:
        return f"Table({self.to_dict()!r})"


EMPTY_TABLE: Table[Any, Any] = Table({}, (), 0)
"""The `Table` with no entries."""
