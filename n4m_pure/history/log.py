"""A persistent sequence of records that grows at its end.

A log is the pair of its sealed pages and its newest records. Records and logs are plain tuples,
because the garbage collector stops tracking those, and never instances of a class.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from pyrsistent.typing import PVector

# The collector also walks the whole of every new pvector, so none may be long:
# records are sealed into chunks, and chunks into pages.
CHUNK = 32
PAGE = 64

Record: TypeAlias = tuple[Any, ...]
Chunk: TypeAlias = tuple[Record, ...]
# How many records are sealed; their pages; and the tail, which is empty only in the empty log.
Log: TypeAlias = tuple[int, "PVector[PVector[Chunk]] | None", Chunk]

EMPTY_LOG: Log = (0, None, ())


def _page(*items: Any) -> PVector[Any]:
    from pyrsistent import pvector  # Imported late, to keep start-up short.

    return pvector(items)


def length(log: Log) -> int:
    return log[0] + len(log[2])


def appended(log: Log, record: Record) -> Log:
    sealed, pages, tail = log
    if len(tail) < CHUNK:
        return sealed, pages, tail + (record,)  # noqa: RUF005  Unpacking builds a list.
    if pages is None:
        pages = _page()
    if sealed % (CHUNK * PAGE):
        pages = pages.set(len(pages) - 1, pages[-1].append(tail))
    else:
        pages = pages.append(_page(tail))
    return sealed + CHUNK, pages, (record,)


def prefix(log: Log, size: int) -> Log:
    """The first `size` records."""
    if size == 0:
        return EMPTY_LOG
    chunks, in_tail = divmod(size - 1, CHUNK)
    whole_pages, in_last_page = divmod(chunks, PAGE)
    pages = kept = log[1]
    if pages is not None:
        kept = pages[:whole_pages]
        if in_last_page:
            kept = kept.append(pages[whole_pages][:in_last_page])
    return chunks * CHUNK, kept, _chunk(log, chunks)[: in_tail + 1]


def record_at(log: Log, position: int) -> Record:
    return _chunk(log, position // CHUNK)[position % CHUNK]


def between(log: Log, start: int, stop: int) -> Chunk:
    """The records from `start` up to `stop`, which must both lie within the log."""
    sealed, _, tail = log
    if start >= sealed:
        return tail[start - sealed : stop - sealed]
    first, skipped = divmod(start, CHUNK)
    records: list[Record] = []
    for number in range(first, (stop + CHUNK - 1) // CHUNK):
        records += _chunk(log, number)
    return tuple(records[skipped : skipped + stop - start])


def records(log: Log) -> Iterator[Record]:
    _, pages, tail = log
    return chain(chain.from_iterable(chain.from_iterable(pages or ())), tail)


def _chunk(log: Log, number: int) -> Chunk:
    sealed, pages, tail = log
    if pages is None or number * CHUNK == sealed:
        return tail
    return pages[number // PAGE][number % PAGE]
