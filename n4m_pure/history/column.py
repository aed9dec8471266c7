"""A persistent sorted multiset of finite losses: a B-tree that counts its entries."""

from __future__ import annotations

from abc import ABC, abstractmethod
from array import array
from bisect import bisect_left, bisect_right, insort
from collections.abc import Sequence

import attrs

LEAF_CAPACITY = 512
BRANCH_CAPACITY = 32


@attrs.define(eq=False, repr=False, weakref_slot=False)
class Column(ABC):
    """Immutable. `column[0]` is the best loss. Every operation takes O(log n)."""

    _size: int

    @abstractmethod
    def add(self, loss: float) -> Column:
        """This column with one more loss."""

    @abstractmethod
    def count_below(self, loss: float) -> int:
        """How many entries are strictly better than `loss`."""

    @abstractmethod
    def __getitem__(self, rank: int) -> float:
        """The loss with `rank` entries before it; `rank` is not negative."""

    @abstractmethod
    def _drop(self, rank: int) -> Column: ...

    @abstractmethod
    def _is_full(self) -> bool: ...

    @abstractmethod
    def _halves(self) -> tuple[Column, float, Column]: ...

    def without(self, loss: float) -> Column:
        """This column less one entry equal to `loss`, which it must hold."""
        return self._drop(self.count_below(loss))

    def __len__(self) -> int:
        return self._size

    def _deepened(self) -> Column:
        left, border, right = self._halves()
        return _Branch(self._size, (left, right), (border,), (0, left._size))


@attrs.define(eq=False, repr=False, weakref_slot=False)
class _Leaf(Column):
    _losses: array[float]

    def add(self, loss: float) -> Column:
        if self._size == LEAF_CAPACITY:
            return self._deepened().add(loss)
        losses = self._losses[:]
        insort(losses, loss)
        return _Leaf(self._size + 1, losses)

    def count_below(self, loss: float) -> int:
        return bisect_left(self._losses, loss)

    def __getitem__(self, rank: int) -> float:
        return self._losses[rank]

    def _drop(self, rank: int) -> Column:
        return _Leaf(self._size - 1, self._losses[:rank] + self._losses[rank + 1 :])

    def _is_full(self) -> bool:
        return self._size == LEAF_CAPACITY

    def _halves(self) -> tuple[Column, float, Column]:
        half, losses = self._size // 2, self._losses
        return _Leaf(half, losses[:half]), losses[half], _Leaf(self._size - half, losses[half:])


@attrs.define(eq=False, repr=False, weakref_slot=False)
class _Branch(Column):
    _children: Sequence[Column]
    _borders: tuple[float, ...]  # Child i holds nothing above border i; child i + 1 nothing below.
    _offsets: Sequence[int]  # How many entries come before each child.

    def add(self, loss: float) -> Column:
        if len(self._children) == BRANCH_CAPACITY:
            return self._deepened().add(loss)
        at = bisect_right(self._borders, loss)
        child = self._children[at]
        if child._is_full():
            return self._with_halved(at)._grown(loss)
        return self._with_child(at, child.add(loss), 1)

    def count_below(self, loss: float) -> int:
        at = bisect_left(self._borders, loss)
        return self._offsets[at] + self._children[at].count_below(loss)

    def __getitem__(self, rank: int) -> float:
        at = bisect_right(self._offsets, rank) - 1
        return self._children[at][rank - self._offsets[at]]

    def _drop(self, rank: int) -> Column:
        at = bisect_right(self._offsets, rank) - 1
        return self._with_child(at, self._children[at]._drop(rank - self._offsets[at]), -1)

    def _grown(self, loss: float) -> Column:
        at = bisect_right(self._borders, loss)
        return self._with_child(at, self._children[at].add(loss), 1)

    def _with_child(self, at: int, child: Column, growth: int) -> Column:
        children, offsets = list(self._children), list(self._offsets)
        children[at] = child
        for later in range(at + 1, len(offsets)):
            offsets[later] += growth
        return _Branch(self._size + growth, children, self._borders, offsets)

    def _with_halved(self, at: int) -> _Branch:
        children, borders, offsets = self._children, self._borders, self._offsets
        left, border, right = children[at]._halves()
        return _Branch(
            self._size,
            (*children[:at], left, right, *children[at + 1 :]),
            (*borders[:at], border, *borders[at:]),
            (*offsets[: at + 1], offsets[at] + left._size, *offsets[at + 1 :]),
        )

    def _is_full(self) -> bool:
        return len(self._children) == BRANCH_CAPACITY

    def _halves(self) -> tuple[Column, float, Column]:
        children, borders, offsets = self._children, self._borders, self._offsets
        half = len(children) // 2
        size = offsets[half]
        left = _Branch(size, children[:half], borders[: half - 1], offsets[:half])
        shifted = [offset - size for offset in offsets[half:]]
        right = _Branch(self._size - size, children[half:], borders[half:], shifted)
        return left, borders[half - 1], right


EMPTY_COLUMN: Column = _Leaf(0, array("d"))
