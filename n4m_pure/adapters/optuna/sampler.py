from __future__ import annotations

import copy
import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import optuna
from optuna import distributions
from optuna.trial import TrialState

from n4m_pure.errors import SettingError, SpaceExhaustedError
from n4m_pure.history import Event, Finished, Reported
from n4m_pure.search import Assignment, Categorical, Dimension, Float, Params, Request
from n4m_pure.search.space import admitted


def _for_optuna(value: Any) -> Any:
    # Optuna warns of choices that it could not store.
    return repr(value) if isinstance(value, tuple) else value


def _distribution(dimension: Dimension) -> distributions.BaseDistribution:
    if isinstance(dimension, Categorical):
        return distributions.CategoricalDistribution(list(map(_for_optuna, dimension.choices)))
    size = dimension.size
    high: Any = dimension.high if size is None else dimension.nth(size - 1)
    if isinstance(dimension, Float):
        return distributions.FloatDistribution(dimension.low, high, dimension.log, dimension.step)
    return distributions.IntDistribution(dimension.low, high, dimension.log, dimension.step)


class _DivergedError(Exception):
    """The sampler does not draw what the study recorded."""


class _Shadow:
    """An Optuna study in memory, to which all of our study's events happen again.

    The past of a resumed study is asked for again too, so that a seeded sampler regains its very
    state. With `forced`, the recorded parameters are forced on it instead.
    """

    def __init__(
        self, sampler: optuna.samplers.BaseSampler, request: Request, *, forced: bool = False
    ) -> None:
        self._space, self._direction = request.space, request.history.direction
        self._distributions = {name: _distribution(values) for name, values in self._space.items()}
        self._trials: dict[int, optuna.Trial] = {}
        self._last_event: Event | None = None
        self._forced, self._exhausted = forced, False
        directions = [self._direction] if isinstance(self._direction, str) else self._direction
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(max(verbosity, optuna.logging.WARNING))
        try:
            self._study = optuna.create_study(sampler=sampler, directions=directions)
        finally:
            optuna.logging.set_verbosity(verbosity)
        # Exhaustive samplers call this, and Optuna's own raises outside its `optimize`.
        self._study.stop = lambda: setattr(self, "_exhausted", True)  # type: ignore[method-assign]

    def leads_to(self, request: Request) -> bool:
        last, history = self._last_event, request.history
        same_past = last is None or history.events[last.position : last.position + 1] == (last,)
        return same_past and (self._space, self._direction) == (request.space, history.direction)

    def sample(self, request: Request) -> Params | None:
        """None where the sampler is exhausted."""
        known = 0 if self._last_event is None else self._last_event.position + 1
        for event in request.history.events[known:]:
            if isinstance(event, Reported):
                self._report(event)
            elif isinstance(event, Finished):
                self._finish(event)
            else:
                self._start(event.number, request.assignments[event.number])
            self._last_event = event
        if self._exhausted and not request.fixed:
            return None
        return self._ask(request.number, request.fixed)

    def _ask(self, number: int, fixed: Params) -> Params:
        if number not in self._trials:
            if fixed:
                self._study.enqueue_trial({name: _for_optuna(one) for name, one in fixed.items()})
            self._trials[number] = self._study.ask(self._distributions)
        params = self._trials[number].params
        for name, dimension in self._space.items():
            if isinstance(dimension, Categorical):
                index = self._distributions[name].to_internal_repr(params[name])
                params[name] = dimension.nth(int(index))
        return admitted(self._space, params, "the Optuna sampler")

    def _start(self, number: int, recorded: Assignment) -> None:
        if (
            self._ask(number, recorded.params if self._forced else recorded.fixed)
            != recorded.params
        ):
            raise _DivergedError

    def _report(self, event: Reported) -> None:
        if isinstance(self._direction, str):  # Optuna takes no reports on several objectives.
            score = event.score if math.isfinite(event.score) else math.nan
            self._trials[event.number].report(score, event.step)

    def _finish(self, event: Finished) -> None:
        trial = self._trials.pop(event.number)
        scores = event.score if isinstance(event.score, tuple) else (event.score,)
        if event.status == "completed" and None not in scores and all(map(math.isfinite, scores)):
            self._study.tell(trial, scores)
        else:
            state = TrialState.PRUNED if event.status == "pruned" else TrialState.FAIL
            self._study.tell(trial, state=state)


class Sampler:
    """Lets an Optuna sampler choose the parameters of an `Optimizer`.

    Pruned and failed trials reach it as such; cancelled and diverged ones reach it as failed.
    Give the Optuna sampler its own `seed`, and a resumed study draws what an unbroken one would.

    >>> from n4m_pure import Float, Optimizer
    >>> study = Optimizer({"x": Float(0, 1)}, sampler=Sampler(optuna.samplers.TPESampler(seed=0)))
    >>> 0 <= study.ask().params["x"] <= 1
    True
    """

    def __init__(self, optuna_sampler: optuna.samplers.BaseSampler) -> None:
        if not isinstance(optuna_sampler, optuna.samplers.BaseSampler):
            raise SettingError(
                f"Sampler takes an Optuna sampler, such as TPESampler(), not {optuna_sampler!r}"
            )
        self._sampler = optuna_sampler
        self._shadow: _Shadow | None = None

    @property
    def journal_name(self) -> str:
        """What a journal calls this sampler."""
        return f"optuna.{type(self._sampler).__name__}"

    def sample(self, request: Request) -> Params:
        """The Optuna sampler's parameters for the next trial."""
        # A shadow is put back only once it has answered: an error may leave it half changed.
        known, self._shadow = self._shadow, None
        for shadow in self._shadows(known, request):
            with suppress(_DivergedError):
                params, self._shadow = shadow.sample(request), shadow
                break
        else:
            raise SettingError(f"{self.journal_name} does not take the study's recorded parameters")
        if params is None:
            raise SpaceExhaustedError("the Optuna sampler has tried its whole space")
        return params

    def _shadows(self, known: _Shadow | None, request: Request) -> Iterator[_Shadow]:
        """A draw that the study never ran must leave no trace, or a grid would skip its point."""
        if known is not None and known.leads_to(request):
            yield known
        yield _Shadow(self._sampler, request)
        yield _Shadow(self._sampler, request, forced=True)

    def __copy__(self) -> Sampler:
        return Sampler(copy.deepcopy(self._sampler))
