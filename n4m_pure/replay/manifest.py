"""What a result was made from. The same manifest gives the same figures."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Mapping

import attrs

from n4m_pure.replay.curves import Curves
from n4m_pure.rules.nesting import revisions_within
from n4m_pure.version import __version__


@attrs.frozen
class Manifest:
    version: str  # Of this library.
    numpy: str  # Its seeded generators may change between its versions.
    rules: tuple[str, ...]
    revisions: Mapping[str, int]
    settings: Mapping[str, object]
    seed: int | None
    data: str  # A SHA-256.

    @classmethod
    def of(
        cls, rules: Iterable[object], data: str, seed: int | None, **settings: object
    ) -> Manifest:
        import numpy as np

        rules = tuple(rules)
        names = tuple(rule if isinstance(rule, str) else repr(rule) for rule in rules)
        return cls(
            __version__, np.__version__, names, revisions_within(rules), settings, seed, data
        )


def digest(*parts: object) -> str:
    """Of plain values, whose `repr` is exact."""
    summary = hashlib.sha256()
    for part in parts:
        summary.update(ascii(part).encode() + b"\n")
    return summary.hexdigest()


def digest_of(curves: Curves) -> str:
    rows = (
        (
            one.trial,
            [*map(int, one.steps)],
            [*map(float, one.scores)],
            one.cut_short,
            one.durations,
            one.final,
        )
        for one in curves.curves
    )
    return digest(curves.direction, curves.final, curves.folds, *map(digest, rows))
