"""A persistent array that knows its least entry."""

from __future__ import annotations

from typing import Any, Generic, TypeVar

import attrs

# Entries are named tuples, which sort by their fields.
Entry = TypeVar("Entry", bound=tuple[Any, ...])

BITS = 4
WIDTH = 1 << BITS


@attrs.define(eq=False, repr=False, weakref_slot=False)
class Tournament(Generic[Entry]):
    """An array of tuples that knows its least one, such as the trial with the best mean.

    It never changes. Reading the least entry takes O(1), and all else O(log n). Inside, it is a
    tree of smaller tournaments.

    >>> means = Tournament.empty(vacant=(float("inf"), "")).set(0, (0.4, "a")).set(1, (0.2, "b"))
    >>> means.least, means.least_except(1)
    ((0.2, 'b'), (0.4, 'a'))
    """

    least: Entry
    """The least entry."""
    _vacant: Entry  # Stands in every place that was never set; no entry is greater.
    _winners: list[Entry]  # The least entry under each place.
    _children: list[Tournament[Entry]]  # Empty at the bottom.
    _shift: int  # An index, shifted right by this, gives its place here.

    @classmethod
    def empty(cls, vacant: Entry) -> Tournament[Entry]:
        """One that has `vacant` in every place. No later entry may be greater than that."""
        return cls(vacant, vacant, [vacant] * WIDTH, [], 0)

    def get(self, index: int) -> Entry:
        """The entry at `index`."""
        if index >> self._shift >= WIDTH:
            return self._vacant
        node = self
        while node._shift:
            node = node._children[(index >> node._shift) % WIDTH]
        return node._winners[index % WIDTH]

    def set(self, index: int, entry: Entry) -> Tournament[Entry]:
        """This tournament with `entry` at `index`."""
        root = self
        while index >> root._shift >= WIDTH:
            root = root._under_a_parent(root._vacated())
        return root._with(index, entry)

    def least_except(self, index: int) -> Entry:
        """The least entry in any other place than `index`."""
        return self.set(index, self._vacant).least

    def _with(self, index: int, entry: Entry) -> Tournament[Entry]:
        place = (index >> self._shift) % WIDTH
        least, winners, children = self.least, self._winners, self._children
        if children:
            children = children.copy()
            child = children[place] = children[place]._with(index, entry)
            entry = child.least
        if entry is not (replaced := winners[place]):
            winners = winners.copy()
            winners[place] = entry
            if entry < least:
                least = entry
            elif replaced is least:
                least = min(winners)
        return Tournament(least, self._vacant, winners, children, self._shift)

    def _under_a_parent(self, sibling: Tournament[Entry]) -> Tournament[Entry]:
        children = [self] + [sibling] * (WIDTH - 1)
        winners = [child.least for child in children]
        return Tournament(self.least, self._vacant, winners, children, self._shift + BITS)

    def _vacated(self) -> Tournament[Entry]:
        """An empty tournament of this height."""
        empty = Tournament.empty(self._vacant)
        while empty._shift < self._shift:
            empty = empty._under_a_parent(empty)
        return empty
