"""Prints tables for people and strict JSON for programs."""

from __future__ import annotations

import hashlib
import json
import math
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import attrs

from n4m_pure.replay import Manifest
from n4m_pure.replay.summary import aligned
from n4m_pure.rules import Verdict


def printable(value: object) -> str:
    """One line, in which no name from a file can act as a terminal command."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in str(value))


def say(*lines: object) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    for line in lines:
        print(printable(line).encode(encoding, "backslashreplace").decode(encoding))


def say_table(rows: Sequence[Sequence[object]], *, left: int = 1) -> None:
    say(*aligned([list(map(printable, row)) for row in rows], left=left))


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    """Yields a function that takes the share done. The bar shows on a terminal only."""
    from tqdm import tqdm

    layout = "{l_bar}{bar}| {elapsed}<{remaining}"
    with tqdm(desc=label, total=1.0, bar_format=layout, disable=None, leave=False) as bar:

        def show(share: float) -> None:
            bar.update(share - bar.n)

        yield show


def figure(value: float | None) -> str:
    return "unknown" if value is None else f"{value:.4g}"


def _strict(value: Any) -> Any:
    if isinstance(value, Verdict):
        fields = {"prune": value.prune, "judged": value.judged, "sentence": str(value)}
        return _strict(fields | {"evidence": value.evidence})
    if isinstance(value, Manifest):
        value = attrs.asdict(value)
    if isinstance(value, Mapping):
        return {str(key): _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def manifest_of_file(path: str, *rules: object) -> Manifest:
    with open(path, "rb") as file:
        return Manifest.of(rules, hashlib.file_digest(file, "sha256").hexdigest(), None)


def say_json(result: Mapping[str, Any]) -> None:
    """JSON has no NaN and no infinity: they become null."""
    print(json.dumps(_strict(result), allow_nan=False, indent=2, default=repr))
