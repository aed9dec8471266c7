"""A persistent array, indexed by trial number, that knows its least entry."""

from __future__ import annotations

from typing import Any, Generic, TypeAlias, TypeVar

import attrs

Entry = TypeVar("Entry", bound=tuple[Any, ...])

BITS = 4
WIDTH = 1 << BITS

# The least entry under each of WIDTH places, and the nodes there (none on the lowest level).
_Node: TypeAlias = tuple[list[Any], list[Any]]


@attrs.define(eq=False, repr=False, weakref_slot=False)
class Tournament(Generic[Entry]):
    """Immutable. Reading the least entry takes O(1), and all else O(log n)."""

    least: Entry
    _vacant: Entry  # Stands in every place that was never set; no entry is greater.
    _root: _Node
    _shift: int  # A number, shifted right by this, gives its place in the root.

    @classmethod
    def empty(cls, vacant: Entry) -> Tournament[Entry]:
        return cls(vacant, vacant, ([vacant] * WIDTH, []), 0)

    def get(self, number: int) -> Entry:
        if number >> self._shift >= WIDTH:
            return self._vacant
        node = self._root
        for shift in range(self._shift, 0, -BITS):
            node = node[1][(number >> shift) % WIDTH]
            if node is None:
                return self._vacant
        entry: Entry = node[0][number % WIDTH]
        return entry

    def set(self, number: int, entry: Entry) -> Tournament[Entry]:
        root, shift = self._root, self._shift
        while number >> shift >= WIDTH:
            root = [self.least] + [self._vacant] * (WIDTH - 1), [root] + [None] * (WIDTH - 1)
            shift += BITS
        least, root = self._set(self.least, root, shift, number, entry)
        return Tournament(least, self._vacant, root, shift)

    def least_except(self, number: int) -> Entry:
        return self.set(number, self._vacant).least

    def _set(
        self, least: Entry, node: _Node | None, shift: int, number: int, entry: Entry
    ) -> tuple[Entry, _Node]:
        entries, children = node or ([self._vacant] * WIDTH, [None] * WIDTH if shift else [])
        place = (number >> shift) % WIDTH
        replaced = entries[place]
        if shift:
            children = children.copy()
            entry, children[place] = self._set(
                replaced, children[place], shift - BITS, number, entry
            )
        if entry is not replaced:
            entries = entries.copy()
            entries[place] = entry
            if entry < least:
                least = entry
            elif replaced is least:
                least = min(entries)
        return least, (entries, children)
