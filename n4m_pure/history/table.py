"""A persistent map that keeps insertion order."""

from __future__ import annotations

from typing import Any, Generic, TypeVar

import attrs

Key = TypeVar("Key")
Value = TypeVar("Value")

RECENT = 16
GROWTH = 4


@attrs.define(eq=False, repr=False, weakref_slot=False)
class Table(Generic[Key, Value]):
    """Immutable. A write copies a few recent entries, over shared layers that grow geometrically.

    A `pmap` would order its keys by hash, which differs between processes, and its writes take
    several times as long.
    """

    _recent: dict[Key, Value]
    _layers: tuple[dict[Key, Value], ...]  # Newest and smallest first.

    def get(self, key: Key) -> Value | None:
        if key in self._recent:
            return self._recent[key]
        for layer in self._layers:
            if key in layer:
                return layer[key]
        return None

    def set(self, key: Key, value: Value) -> Table[Key, Value]:
        recent = self._recent
        if key in recent or len(recent) < RECENT:
            recent = recent.copy()
            recent[key] = value
            return Table(recent, self._layers)
        layers = self._layers
        while layers and len(layers[0]) < GROWTH * len(recent):
            recent, layers = layers[0] | recent, layers[1:]
        return Table({key: value}, (recent, *layers))

    def without(self, key: Key) -> Table[Key, Value | None]:
        """`get` then gives None. A key that a shared layer holds stays, with the value None."""
        for layer in self._layers:
            if key in layer:
                return self.set(key, None)  # type: ignore[arg-type, return-value]
        recent: dict[Key, Value | None] = {**self._recent}
        recent.pop(key, None)
        return Table(recent, self._layers)  # type: ignore[arg-type]

    def to_dict(self) -> dict[Key, Value]:
        merged: dict[Key, Value] = {}
        for layer in (*reversed(self._layers), self._recent):
            merged.update(layer)
        return merged


EMPTY_TABLE: Table[Any, Any] = Table({}, ())
