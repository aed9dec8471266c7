"""A persistent sorted multiset of numbers: a B-tree that counts its entries."""

from __future__ import annotations

from abc import abstractmethod
from array import array
from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import overload

import attrs

LEAF_CAPACITY = 1024
BRANCH_CAPACITY = 48


@attrs.define(eq=False, repr=False, weakref_slot=False)
class Column(Sequence[float]):
    """A sequence of numbers that stays sorted, such as all the losses at one step.

    Use it where a rule needs a rank, a median or a percentile. It never changes, and adding,
    removing or finding a number takes O(log n).

    >>> column = EMPTY_COLUMN.add(0.9).add(0.2).add(0.5)
    >>> column, column[0], column.count_below(0.6)
    (Column([0.2, 0.5, 0.9]), 0.2, 2)
    """

    _size: int

    @abstractmethod
    def add(self, value: float) -> Column:
        """This column with one more entry. NaN has no place in the order, and is refused."""

    @abstractmethod
    def count_below(self, value: float) -> int:
        """How many entries are strictly less than `value`."""

    def without(self, value: float) -> Column:
        """This column less one entry equal to `value`. Where it has none, `ValueError`."""
        rank = self.count_below(value)
        if rank == self._size or self._at(rank) != value:
            raise ValueError(f"{value!r} is not in the column")
        return self._drop(rank)

    @overload
    def __getitem__(self, rank: int) -> float: ...
    @overload
    def __getitem__(self, rank: slice) -> tuple[float, ...]: ...
    def __getitem__(self, rank: int | slice) -> float | tuple[float, ...]:
        if isinstance(rank, slice):
            return tuple(map(self._at, range(self._size)[rank]))
        if not -self._size <= rank < self._size:
            raise IndexError(f"a column of {self._size} entries has no index {rank}")
        return self._at(rank % self._size)

    def __len__(self) -> int:
        return self._size

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Column):
            return NotImplemented
        return self._size == other._size and tuple(self) == tuple(other)

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __repr__(self) -> str:
        return f"Column({list(self)!r})"

    @abstractmethod
    def _at(self, rank: int) -> float: ...

    @abstractmethod
    def _drop(self, rank: int) -> Column: ...

    @abstractmethod
    def _is_full(self) -> bool: ...

    @abstractmethod
    def _halves(self) -> tuple[Column, float, Column]: ...

    def _deepened(self) -> Column:
        left, border, right = self._halves()
        return _branch((left, right), (border,))


@attrs.define(eq=False, repr=False, weakref_slot=False)
class _Leaf(Column):
    _values: array[float]

    def add(self, value: float) -> Column:
        if value != value:
            raise ValueError("a column is sorted, so it cannot hold NaN")
        if self._size == LEAF_CAPACITY:
            return self._deepened().add(value)
        values = self._values[:]
        insort(values, value)
        return _Leaf(self._size + 1, values)

    def count_below(self, value: float) -> int:
        return bisect_left(self._values, value)

    def __iter__(self) -> Iterator[float]:
        return iter(self._values)

    def _at(self, rank: int) -> float:
        return self._values[rank]

    def _drop(self, rank: int) -> Column:
        return _Leaf(self._size - 1, self._values[:rank] + self._values[rank + 1 :])

    def _is_full(self) -> bool:
        return self._size == LEAF_CAPACITY

    def _halves(self) -> tuple[Column, float, Column]:
        half, values = self._size // 2, self._values
        return _Leaf(half, values[:half]), values[half], _Leaf(self._size - half, values[half:])


@attrs.define(eq=False, repr=False, weakref_slot=False)
class _Branch(Column):
    _children: Sequence[Column]
    _borders: tuple[float, ...]  # Child i holds nothing above border i; child i + 1 nothing below.
    _sizes: Sequence[int]

    def add(self, value: float) -> Column:
        if len(self._children) == BRANCH_CAPACITY:
            return self._deepened().add(value)
        branch, at = self, bisect_right(self._borders, value)
        if self._children[at]._is_full():
            branch = self._with_halved(at)
            at = bisect_right(branch._borders, value)
        return branch._with_child(at, branch._children[at].add(value), 1)

    def count_below(self, value: float) -> int:
        at = bisect_left(self._borders, value)
        return sum(self._sizes[:at]) + self._children[at].count_below(value)

    def __iter__(self) -> Iterator[float]:
        return chain.from_iterable(self._children)

    def _at(self, rank: int) -> float:
        at, rank = self._locate(rank)
        return self._children[at]._at(rank)

    def _drop(self, rank: int) -> Column:
        at, rank = self._locate(rank)
        return self._with_child(at, self._children[at]._drop(rank), -1)

    def _locate(self, rank: int) -> tuple[int, int]:
        """The child that holds `rank`, and the rank within it."""
        sizes = self._sizes
        # Children are of similar size, so this guess is near.
        at = min(rank * len(sizes) // self._size, len(sizes) - 1)
        rank -= sum(sizes[:at])
        while rank < 0:
            at -= 1
            rank += sizes[at]
        while rank >= sizes[at]:
            rank -= sizes[at]
            at += 1
        return at, rank

    def _with_child(self, at: int, child: Column, growth: int) -> Column:
        children, sizes = [*self._children], [*self._sizes]
        children[at], sizes[at] = child, child._size
        return _Branch(self._size + growth, children, self._borders, sizes)

    def _with_halved(self, at: int) -> _Branch:
        children, borders = self._children, self._borders
        left, border, right = children[at]._halves()
        return _branch(
            (*children[:at], left, right, *children[at + 1 :]),
            (*borders[:at], border, *borders[at:]),
        )

    def _is_full(self) -> bool:
        return len(self._children) == BRANCH_CAPACITY

    def _halves(self) -> tuple[Column, float, Column]:
        children, borders, half = self._children, self._borders, len(self._children) // 2
        left = _branch(children[:half], borders[: half - 1])
        return left, borders[half - 1], _branch(children[half:], borders[half:])


def _branch(children: Sequence[Column], borders: tuple[float, ...]) -> _Branch:
    sizes = [child._size for child in children]
    return _Branch(sum(sizes), children, borders, sizes)


EMPTY_COLUMN: Column = _Leaf(0, array("d"))
"""The `Column` with no entries."""
