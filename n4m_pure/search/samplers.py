"""Chooses each trial's parameters."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

import attrs

from n4m_pure.errors import SettingError, SpaceExhaustedError
from n4m_pure.history import History
from n4m_pure.rules import settings
from n4m_pure.search.space import Dimension, Int, Params, Space, admitted


class Assignment(NamedTuple):
    """The parameters that one trial was given."""

    params: Params
    """All of them."""
    fixed: Params
    """Those of them that were enqueued."""

    @property
    def drawn(self) -> bool:
        """Whether the sampler chose any of them."""
        return len(self.fixed) < len(self.params)


class Request(NamedTuple):
    """What a sampler may look at to choose the next trial's parameters."""

    space: Space
    """The values that each parameter may take."""
    seed: int
    """The study's seed."""
    number: int
    """The new trial's place in the start order."""
    drawn: int
    """How many earlier trials had any parameter chosen by the sampler."""
    fixed: Params
    """Enqueued values, which will override the sampler's."""
    history: History
    """The study so far."""
    assignments: Mapping[int, Assignment]
    """The parameters of the earlier trials, by number."""


class Sampler(Protocol):
    """Any object with this method can choose the parameters of an `Optimizer`."""

    def sample(self, request: Request, /) -> Mapping[str, Any]:
        """A value for each name of the space. It raises `SpaceExhaustedError` when none is left."""


def as_sampler(value: Any) -> Sampler:
    if isinstance(value, type) or not callable(getattr(value, "sample", None)):
        wanted = (
            "an object with a method sample(request), such as RandomSampler(); "
            "wrap an Optuna sampler in n4m_pure.adapters.optuna.Sampler"
        )
        raise SettingError(f"sampler is {value!r}, and must be {wanted}")
    sampler: Sampler = value
    return sampler


def assign(sampler: Sampler, request: Request) -> Assignment:
    """The sampler's values, checked, and overridden by those that were enqueued."""
    space, fixed, origin = request.space, request.fixed, type(sampler).__name__
    if not space:
        return Assignment(fixed, fixed)
    params = admitted(space, sampler.sample(request), origin) | fixed
    if len(params) < len(space):
        missing = [name for name in space if name not in params]
        raise SettingError(f"{origin} gave no value for {missing}")
    return Assignment({name: params[name] for name in space}, fixed)


def _random_words(count: int, *entropy: int) -> list[int]:
    """Unlike the methods of a Generator, a SeedSequence gives the same in every NumPy version."""
    import numpy as np

    # It converts integers slowly, in both directions, so it is given and asked for its own type.
    seeds = np.random.SeedSequence(
        np.array(entropy, np.uint32) if max(entropy) >> 32 == 0 else entropy
    )
    words: list[int] = seeds.generate_state(2 * count).astype("<u4").view("<u8").tolist()
    return words


@attrs.frozen
class RandomSampler:
    """Draws each parameter independently, from the seed and the trial's number alone."""

    def sample(self, request: Request) -> Params:
        """As in `Sampler`."""
        words = _random_words(len(request.space), request.seed, request.number)
        return {
            name: request.space[name].at((word >> 11) / (1 << 53))
            for name, word in zip(sorted(request.space), words, strict=True)
        }


@attrs.frozen
class GridSampler:
    """Tries each combination once, and is then exhausted. An enqueued trial uses none up.

    A dimension without a step, or on a log scale, gives `points` values. The order is scattered by
    the seed, since rules judge a trial by those before it; `shuffle=False` keeps the grid's own.
    """

    points: int = attrs.field(default=5, validator=settings.integer(least=2))
    shuffle: bool = attrs.field(default=True, validator=settings.flag)

    def sample(self, request: Request) -> Params:
        """As in `Sampler`."""
        space = request.space
        if len(request.fixed) == len(space):
            return request.fixed
        spaced = {name: self._spaced(space[name]) for name in space if space[name].size is None}
        sizes = {name: space[name].size or len(spaced[name]) for name in sorted(space)}
        cells, cell = math.prod(sizes.values()), request.drawn
        if cell >= cells:
            raise SpaceExhaustedError(f"all {cells} points of the grid have been tried")
        if self.shuffle:
            # A stride near the golden ratio visits every cell, and spreads the early ones out.
            stride = cells * 618 // 1000
            while math.gcd(stride, cells) != 1:
                stride += 1
            cell = (cell * stride + _random_words(1, request.seed)[0]) % cells
        params = {}
        for name, size in reversed(sizes.items()):
            cell, index = divmod(cell, size)
            params[name] = spaced[name][index] if name in spaced else space[name].nth(index)
        return params

    def _spaced(self, dimension: Dimension) -> list[Any]:
        shares = [point / (self.points - 1) for point in range(self.points)]
        if isinstance(dimension, Int):
            low, high = dimension.low, dimension.high
            return sorted({round(low * (high / low) ** share) for share in shares})
        return sorted(set(map(dimension.at, shares)))
