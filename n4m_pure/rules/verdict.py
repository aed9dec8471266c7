"""What a rule answers, and why."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from types import MappingProxyType
from typing import Any

import attrs

from n4m_pure.errors import RuleError


def _read_only(evidence: Mapping[str, Any] | None) -> Mapping[str, Any]:
    return MappingProxyType({} if evidence is None else dict(evidence))


def _as_parts(parts: Iterable[Verdict]) -> tuple[Verdict, ...]:
    return tuple(parts)


@attrs.frozen(eq=False, repr=False, weakref_slot=False)
class Verdict:
    """Keep or prune, with the reason and the evidence. Immutable, and true when it prunes.

    `reason` is a clause, or a function that writes one when somebody asks for it.

    >>> verdict = Verdict(prune=True, reason="the loss doubled", evidence={"ratio": 2.1})
    >>> bool(verdict), str(verdict)
    (True, 'Prune: the loss doubled.')
    """

    prune: bool = attrs.field(converter=bool)
    _reason: str | Callable[[], str]
    rule: object = None  # The one that gave this verdict.
    judged: bool = attrs.field(default=True, converter=bool)  # False where a guard held it back.
    # The figures behind the reason, in the user's sign.
    evidence: Mapping[str, Any] = attrs.field(default=None, converter=_read_only)
    # The verdicts of a combinator's children.
    parts: tuple[Verdict, ...] = attrs.field(default=(), converter=_as_parts)

    def __attrs_post_init__(self) -> None:
        if not (callable(self._reason) or isinstance(self._reason, str)):
            raise RuleError(f"the reason of a verdict must be a string, not {self._reason!r}")
        if self.prune and not self.judged:
            raise RuleError("a verdict that prunes has judged: it cannot have judged=False")

    @property
    def reason(self) -> str:
        """Why, as a clause."""
        return self._reason if isinstance(self._reason, str) else self._reason()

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
            "evidence": dict(self.evidence),
            "parts": self.parts,
        }

    def __eq__(self, other: object) -> bool:
        return self._fields() == other._fields() if isinstance(other, Verdict) else NotImplemented

    def __hash__(self) -> int:
        return hash((self.prune, self.judged, self.reason))

    def __reduce__(self) -> tuple[Callable[[], Verdict], tuple[()]]:
        return partial(Verdict, **self._fields()), ()

    def __repr__(self) -> str:
        return f"Verdict({', '.join(f'{key}={value!r}' for key, value in self._fields().items())})"
