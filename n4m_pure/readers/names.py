"""Finds the trial, step and score among the names that people give them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Literal, TypeAlias

from n4m_pure.errors import DataError

Role: TypeAlias = Literal["trial", "step", "metric"]

MOST_LISTED = 12

_SPLITS = "val|valid|validation|train|training|test|eval|dev|cv|mean|best|top_?[0-9]"
_METRICS = (
    "score|loss|log_?loss|acc|accuracy|error|err|error_rate|rmse|mse|mae|mape|auc|roc_auc|f1|r2"
    "|bleu|perplexity|ppl|reward|return|objective|value|metric|result"
)
_FOLDS = "fold|split|resample|cv_fold"
_STEPS = "steps?|epochs?|iter|iterations?|training_iteration|global_step|round|resource|budget"
# For each role, the usual names, and then those that count only where no usual one is present.
_NAMES: dict[Role, tuple[str, ...]] = {
    "trial": (
        "(trial|run)(_?(id|number|num|no|name|index))?",
        "(config|configuration|model|experiment|candidate)(_?(id|name))?|name|id|number|version",
    ),
    "step": (f"({_STEPS}|{_FOLDS})(_?(id|number|num|no|index))?", "n_components|n_estimators"),
    "metric": (f"(({_SPLITS})_?)*({_METRICS})(_({_SPLITS}|epoch|step))*",),
}


def simplified(name: str) -> str:
    return re.sub(r"[\W_]+", "_", name.casefold()).strip("_")


def candidates(role: Role, names: Sequence[str]) -> list[int]:
    """The places of the names that could stand for `role`."""
    for pattern in _NAMES[role]:
        if found := [
            at for at, name in enumerate(names) if re.fullmatch(pattern, simplified(name))
        ]:
            return found
    return []


def names_folds(step_name: str) -> bool:
    return re.match(_FOLDS, simplified(step_name)) is not None


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - MOST_LISTED} more" if len(names) > MOST_LISTED else ""
    return ", ".join(repr(name[:80]) for name in names[:MOST_LISTED]) + more


def matching(wanted: str, names: Sequence[str]) -> list[int]:
    """The places of `wanted`: exactly so where there are any, else in any case and spacing."""
    exact = [at for at, name in enumerate(names) if name == wanted]
    return exact or [at for at, name in enumerate(names) if simplified(name) == simplified(wanted)]


def choose(
    role: str, wanted: str | None, names: Sequence[str], likely: Sequence[int], source: str
) -> int:
    """The place of the name that the user chose, or else of the only likely one."""
    found = likely if wanted is None else matching(wanted, names)
    if len(found) == 1:
        return found[0]
    flag = f"--{role} (in Python, {role}=...)"
    if found:
        several = listed([names[at] for at in found])
        raise DataError(f"{source}: the {role} could be {several}; choose one with {flag}")
    problem = f"cannot tell the {role}" if wanted is None else f"there is no {role} {wanted!r}"
    raise DataError(f"{source}: {problem} among {listed(names)}; name one with {flag}")
