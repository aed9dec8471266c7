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
    """What a result was made from. The same manifest gives the same figures."""

    version: str
    """This library's version."""
    numpy: str
    """NumPy's version, since its seeded generators may change."""
    rules: tuple[str, ...]
    """The `repr` of each rule."""
    revisions: Mapping[str, int]
    """The revision of each rule, by name."""
    settings: Mapping[str, object]
    """The other arguments of the call."""
    seed: int | None
    """The seed, if there was just one."""
    data: str
    """A SHA-256 of the curves."""

    @classmethod
    def of(
        cls, rules: Iterable[object], data: str, seed: int | None, **settings: object
    ) -> Manifest:
        """The manifest for these rules, that hash and these settings, under today's versions."""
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
