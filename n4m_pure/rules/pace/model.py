"""The fitted model: one hidden layer, from the signals to a trial's promise."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from math import floor
from typing import TYPE_CHECKING

import attrs

from n4m_pure.rules.pace.signals import Signals

if TYPE_CHECKING:
    from numpy import float64
    from numpy.typing import NDArray

# The size of a signal stops at its limit, so a study far beyond those of the fit looks like their
# largest, and an overflow like any great gap.
LIMIT = 100.0
_LIMITS = {"completed": 30.0, "progress": 2.0, "age": 300.0, "start_to_target": 1000.0}


def squasher() -> Callable[[NDArray[float64]], NDArray[float64]]:
    """What turns rows of signals into the model's inputs. Great sizes count by their log."""
    import numpy as np

    highest = np.array([_LIMITS.get(name, LIMIT) for name in Signals._fields])
    lowest, fmin, fmax, arcsinh = -highest, np.fmin, np.fmax, np.arcsinh
    return lambda signals: arcsinh(fmax(fmin(signals, highest), lowest))


@attrs.frozen(slots=False, eq=False)
class Model:
    """promise = offset + the sum over the units of output * max(0, bias + weights . inputs)

    For each shortfall, a unit's weight and its output never have the same sign. So no shortfall
    can raise the promise, and a worse score is never safer.
    """

    weights: Mapping[str, Sequence[float]]  # For each signal, one for each unit.
    biases: Sequence[float]
    outputs: Sequence[float]
    offset: float

    @cached_property
    def promise(self) -> Callable[[Signals], float]:
        """Above 0 where a trial's chance of winning is worth the steps that it would take.

        It is rounded down to hundredths, since machines differ in the last digits of such sums.
        """
        import numpy as np  # Importing the package must not take the time that NumPy does.

        weights = np.array([self.weights[name] for name in Signals._fields])
        floors, outputs = -np.array(self.biases), np.array(self.outputs)
        # max(0, bias + x) is bias + max(-bias, x), which saves an operation on arrays.
        offset = self.offset - float(floors.dot(outputs))
        squashed, fromiter, maximum, size = squasher(), np.fromiter, np.maximum, len(weights)

        def promise(signals: Signals) -> float:
            units = maximum(squashed(fromiter(signals, float, size)).dot(weights), floors)
            return floor(100 * (float(units.dot(outputs)) + offset)) / 100

        return promise
