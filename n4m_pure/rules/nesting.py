"""Walks the rules within a rule."""

from __future__ import annotations

from collections.abc import Iterator

import attrs


def rules_within(value: object) -> Iterator[object]:
    """A rule itself, and every rule in its attrs fields, however deep."""
    if isinstance(value, tuple):
        for item in value:
            yield from rules_within(item)
    elif hasattr(value, "decide"):
        yield value
        if attrs.has(kind := type(value)):
            yield from rules_within(
                tuple(getattr(value, field.name) for field in attrs.fields(kind))
            )
