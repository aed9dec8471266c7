"""Finds the trial, step and score among the names that people give them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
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
_STEPS = (
    "steps?|epochs?|iter|iterations?|training_iteration|(trainer_)?global_step|round"
    "|resource|budget"
)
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


def candidates(role: Role, names: Sequence[str], *, usual_only: bool = False) -> list[int]:
    """The places of the names that could stand for `role`."""
    for pattern in _NAMES[role][: 1 if usual_only else None]:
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


def distinct(names: Iterable[str]) -> list[str]:
    """Runs may share a name: the later ones become "name (2)" and so on."""
    names = list(names)
    taken, seen, result = set(names), Counter[str](), []
    for name in names:
        seen[name] += 1
        unique = name
        while seen[name] > 1 and (unique := f"{name} ({seen[name]})") in taken:
            seen[name] += 1
        taken.add(unique)
        result.append(unique)
    return result


def choose_name(role: str, wanted: str | None, names: Sequence[str], source: str) -> str:
    """The name that the user chose, or else the only one."""
    return names[choose(role, wanted, names, range(len(names)), source)]


def choose_metric(wanted: str | None, names: Sequence[str], source: str) -> str:
    """As `choose_name`, but one with a usual name goes before those without."""
    likely = candidates("metric", names) or range(len(names))
    return names[choose("metric", wanted, names, likely, source)]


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
    if not names:
        raise DataError(f"{source}: it holds no {role}")
    problem = f"cannot tell the {role}" if wanted is None else f"there is no {role} {wanted!r}"
    raise DataError(f"{source}: {problem} among {listed(names)}; name one with {flag}")
