"""A persistent sorted multiset of finite losses: a B-tree that counts its entries."""

from __future__ import annotations

from abc import ABC, abstractmethod
from array import array
from bisect import bisect_left, bisect_right, insort
from collections.abc import Sequence

import attrs

LEAF_CAPACITY = 512
BRANCH_CAPACITY = 48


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
        return _branch((left, right), (border,))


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
    _sizes: Sequence[int]

    def add(self, loss: float) -> Column:
        if len(self._children) == BRANCH_CAPACITY:
            return self._deepened().add(loss)
        branch, at = self, bisect_right(self._borders, loss)
        if self._children[at]._is_full():
            branch = self._with_halved(at)
            at = bisect_right(branch._borders, loss)
        return branch._with_child(at, branch._children[at].add(loss), 1)

    def count_below(self, loss: float) -> int:
        at = bisect_left(self._borders, loss)
        return sum(self._sizes[:at]) + self._children[at].count_below(loss)

    def __getitem__(self, rank: int) -> float:
        at, rank = self._locate(rank)
        return self._children[at][rank]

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
