"""A persistent sequence that grows at its end."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, TypeVar, overload

import attrs
from pyrsistent import PVector, pvector

Item = TypeVar("Item")

# The garbage collector walks the whole of every new pvector, so it gets chunks and not items.
# With chunks of 32, those walks could take a third of the time at a million items.
CHUNK = 128


@attrs.define(eq=False, repr=False, weakref_slot=False)
class Log(Sequence[Item]):
    """A sequence that grows at its end. It never changes, and equals a list of the same items.

    >>> log = EMPTY_LOG.append("a")
    >>> log.append("b"), log
    (('a', 'b'), ('a',))
    """

    _chunks: PVector[tuple[Item, ...]]
    _tail: tuple[Item, ...]  # It is empty only in the empty log.
    _size: int

    def append(self, item: Item) -> Log[Item]:
        """This log with one more item."""
        if len(self._tail) == CHUNK:
            return Log(self._chunks.append(self._tail), (item,), self._size + 1)
        return Log(self._chunks, self._tail + (item,), self._size + 1)  # noqa: RUF005  No list.

    def last(self) -> Item | None:
        """The newest item, or None in the empty log."""
        return self._tail[-1] if self._tail else None

    def prefix(self, size: int) -> Log[Item]:
        """The log of the first `size` items."""
        size = min(size, self._size)
        if size <= 0:
            return EMPTY_LOG
        chunks = (size - 1) // CHUNK
        return Log(self._chunks[:chunks], self.between(chunks * CHUNK, size), size)

    def between(self, start: int, stop: int) -> tuple[Item, ...]:
        """As `log[start:stop]`, for 0 <= `start` <= `stop`."""
        sealed = self._size - len(self._tail)
        if start >= sealed:
            return self._tail[start - sealed : stop - sealed]
        first, skipped = divmod(start, CHUNK)
        items = tuple(chain(*self._chunks[first : stop // CHUNK + 1], self._tail))
        return items[skipped : skipped + stop - start]

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Item, ...]: ...
    def __getitem__(self, index: int | slice) -> Item | tuple[Item, ...]:
        if isinstance(index, slice):
            return tuple(map(self.__getitem__, range(self._size)[index]))
        if not -self._size <= index < self._size:
            raise IndexError(f"a log of {self._size} items has no index {index}")
        chunk, place = divmod(index % self._size, CHUNK)
        return (self._chunks[chunk] if chunk < len(self._chunks) else self._tail)[place]

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[Item]:
        return chain(chain.from_iterable(self._chunks), self._tail)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Log | tuple | list):
            return NotImplemented
        return self is other or (self._size == len(other) and tuple(self) == tuple(other))

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __repr__(self) -> str:
        return repr(tuple(self))


EMPTY_LOG: Log[Any] = Log(pvector(), (), 0)
"""The `Log` with no items."""
