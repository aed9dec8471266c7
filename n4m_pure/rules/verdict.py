"""What a rule answers, and why."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from math import isclose
from types import MappingProxyType
from typing import Any

import attrs

from n4m_pure.errors import RuleError


@attrs.frozen(init=False, eq=False, repr=False, weakref_slot=False)
class Verdict:
    """A rule's answer: keep or prune, and why. It never changes, and is true when it prunes.

    `str(verdict)` is a whole sentence. Give `reason` as a clause, or as a function that writes one
    when somebody asks for it.

    >>> verdict = Verdict(prune=True, reason="the loss doubled", evidence={"ratio": 2.1})
    >>> bool(verdict), str(verdict)
    (True, 'Prune: the loss doubled.')
    """

    prune: bool
    """Whether the trial should stop."""
    _reason: str | Callable[[], str]
    rule: object
    """The rule that gave it. `decide` fills that in."""
    judged: bool
    """False where the rule had too little to go on, such as no peers, and so kept the trial."""
    _evidence: dict[str, Any]
    parts: tuple[Verdict, ...]
    """For a rule that is made of others, their verdicts."""

    def __init__(
        self,
        prune: bool,
        reason: str | Callable[[], str],
        rule: object = None,
        judged: bool = True,
        evidence: Mapping[str, Any] | None = None,
        parts: Iterable[Verdict] = (),
    ) -> None:
        if not (callable(reason) or isinstance(reason, str)):
            raise RuleError(f"the reason of a verdict must be a string, not {reason!r}")
        if prune and not judged:
            raise RuleError("a verdict that prunes has judged: it cannot have judged=False")
        figures = {**evidence} if evidence else {}
        self.__attrs_init__(bool(prune), reason, rule, bool(judged), figures, tuple(parts))

    @property
    def reason(self) -> str:
        """Why, as a clause."""
        return self._reason if isinstance(self._reason, str) else self._reason()

    @property
    def evidence(self) -> Mapping[str, Any]:
        """The figures behind the reason, by name, in the user's sign.

        A journal keeps numbers, strings, and lists and dicts of those. Of anything else it keeps
        the `repr`.
        """
        return MappingProxyType(self._evidence)

    def __bool__(self) -> bool:
        return self.prune

    def __str__(self) -> str:
        by = "" if self.rule is None else f" ({type(self.rule).__name__})"
        return f"{'Prune' if self.prune else 'Keep'}{by}: {self.reason.removesuffix('.')}."

    def _fields(self) -> dict[str, Any]:
        """With the reason written out, so that a lazy verdict equals its eager twin."""
        return {
            "prune": self.prune,
            "reason": self.reason,
            "rule": self.rule,
            "judged": self.judged,
            "evidence": self._evidence,
            "parts": self.parts,
        }

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Verdict):
            return NotImplemented
        mine, theirs = self._fields(), other._fields()
        return same_evidence(mine.pop("evidence"), theirs.pop("evidence")) and mine == theirs

    def __hash__(self) -> int:
        return hash((self.prune, self.judged, self.reason))

    def __reduce__(self) -> tuple[Callable[[], Verdict], tuple[()]]:
        return partial(Verdict, **self._fields()), ()

    def __repr__(self) -> str:
        return f"Verdict({', '.join(f'{key}={value!r}' for key, value in self._fields().items())})"


def same_evidence(one: Any, other: Any, tolerance: float = 0.0) -> bool:
    """Equality under which NaN equals NaN, and arrays are compared as wholes, however deep."""
    if one is other:
        return True
    one, other = _without_array(one), _without_array(other)
    if isinstance(one, float) and isinstance(other, float | int):
        both_nan = one != one and other != other
        return both_nan or isclose(one, other, rel_tol=tolerance, abs_tol=tolerance)
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        pairs = zip(one, other, strict=True)
        return len(one) == len(other) and all(same_evidence(*pair, tolerance) for pair in pairs)
    if isinstance(one, Mapping) and isinstance(other, Mapping):
        return one.keys() == other.keys() and all(
            same_evidence(one[key], other[key], tolerance) for key in one
        )
    return bool(one == other)


def _without_array(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    return value.__array__().tolist() if hasattr(value, "__array__") else value
