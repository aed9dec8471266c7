"""Makes sweeps that a user might run next, out of the trials of one that they ran."""

from __future__ import annotations

from collections.abc import Sequence
from math import ceil

import attrs

from n4m_pure.replay.curves import Curves, natural_key
from n4m_pure.replay.manifest import digest

# The best of a table's trials could win a sweep. They are never repeated in one, since a copy would
# give a winner a second chance, and are often left out, so that the winner varies.
CONTENDERS = 0.2
CHANCE_OF_A_CONTENDER = 0.6


def ranked_rows(curves: Curves) -> list[int]:
    """The best final score first, and the curves without one last."""
    keys = zip(
        curves.final_losses, (natural_key(curve.trial) for curve in curves.curves), strict=True
    )
    return sorted(range(len(curves)), key=list(keys).__getitem__)


def seed_for(curves: Curves, ranked: Sequence[int], seed: int) -> int:
    """Sweeps are drawn by rank, so with one seed for all tables, all would have the same luck."""
    return int(digest(seed, *(curves.curves[row].trial for row in ranked))[:8], 16)


def halves(ranked: Sequence[int], seed: int) -> tuple[list[int], list[int]]:
    """Each pair of neighbours in rank is parted at random, so that both have good trials."""
    import numpy as np

    turns = np.random.default_rng([seed, 0, 3]).integers(2, size=len(ranked)).tolist()
    parts: tuple[list[int], list[int]] = [], []
    for rank, row in enumerate(ranked):
        parts[(rank + turns[rank // 2]) % 2].append(row)
    return parts


def resampled_rows(
    ranked: Sequence[int], size: int, seed: int, draw: int, *, whole: bool
) -> list[int]:
    """`size` of the rows, with repeats. With `whole`, none is left out that there is room for."""
    import numpy as np

    rng, count = np.random.default_rng([seed, draw, 4]), ceil(CONTENDERS * len(ranked))
    contenders, others = ranked[:count], ranked[count:]
    if whole or not others:
        rows = rng.permutation(ranked)[:size].tolist()
    else:
        chance = min(CHANCE_OF_A_CONTENDER, size / len(ranked))
        rows = [row for row in contenders if rng.random() < chance][:size]
    if others:
        rows += rng.choice(others, size - len(rows)).tolist()
    return sorted(rows, key={row: rank for rank, row in enumerate(ranked)}.__getitem__)


def table_of(curves: Curves, rows: Sequence[int]) -> Curves:
    """Its trials are named by their place in `rows`."""
    return curves.with_curves(
        attrs.evolve(curves.curves[row], trial=place) for place, row in enumerate(rows)
    )
