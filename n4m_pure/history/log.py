"""A persistent sequence that grows at its end."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from operator import eq
from typing import Any, TypeVar, overload

import attrs
from pyrsistent import pvector
from pyrsistent.typing import PVector

Item = TypeVar("Item")

# The garbage collector walks the whole of every new pvector, so none may be long:
# items are sealed into chunks, and chunks into pages.
CHUNK = 32
PAGE = 64


@attrs.define(eq=False, repr=False, weakref_slot=False)
class Log(Sequence[Item]):
    """Immutable. Appending shares all earlier items, and takes constant time."""

    _pages: PVector[PVector[tuple[Item, ...]]]
    _sealed: int  # How many items the pages hold.
    _tail: tuple[Item, ...]  # Empty only in the empty log.

    def append(self, item: Item) -> Log[Item]:
        tail = self._tail
        if len(tail) < CHUNK:
            return Log(self._pages, self._sealed, tail + (item,))  # noqa: RUF005  Twice as fast.
        pages = self._pages
        if self._sealed % (CHUNK * PAGE):
            pages = pages.set(len(pages) - 1, pages[-1].append(tail))
        else:
            pages = pages.append(pvector([tail]))
        return Log(pages, self._sealed + CHUNK, (item,))

    def prefix(self, length: int) -> Log[Item]:
        """The first `length` items."""
        if length == 0:
            return EMPTY_LOG
        chunks, in_tail = divmod(length - 1, CHUNK)
        whole_pages, in_last_page = divmod(chunks, PAGE)
        pages = self._pages[:whole_pages]
        if in_last_page:
            pages = pages.append(self._pages[whole_pages][:in_last_page])
        return Log(pages, chunks * CHUNK, self._chunk(chunks)[: in_tail + 1])

    def between(self, start: int, stop: int) -> Iterable[Item]:
        """The items from `start` up to `stop`, which must both lie within the log."""
        if start >= self._sealed:
            return self._tail[start - self._sealed : stop - self._sealed]
        return chain.from_iterable(
            self._chunk(chunk)[max(start - chunk * CHUNK, 0) : stop - chunk * CHUNK]
            for chunk in range(start // CHUNK, (stop + CHUNK - 1) // CHUNK)
        )

    def _chunk(self, number: int) -> tuple[Item, ...]:
        if number * CHUNK == self._sealed:
            return self._tail
        return self._pages[number // PAGE][number % PAGE]

    def __len__(self) -> int:
        return self._sealed + len(self._tail)

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Item, ...]: ...
    def __getitem__(self, index: int | slice) -> Item | tuple[Item, ...]:
        found = range(len(self))[index]
        if isinstance(found, int):
            return self._chunk(found // CHUNK)[found % CHUNK]
        if found.step == 1 and found:
            return tuple(self.between(found.start, found.stop))
        return tuple(self[position] for position in found)

    def __iter__(self) -> Iterator[Item]:
        return iter(self.between(0, len(self)))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Log | tuple | list):
            return NotImplemented
        return len(self) == len(other) and all(map(eq, self, other))

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __repr__(self) -> str:
        return repr(tuple(self))


EMPTY_LOG: Log[Any] = Log(pvector(), 0, ())
