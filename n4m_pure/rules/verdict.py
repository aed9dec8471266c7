"""What a rule answers, and why."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import partial
from types import MappingProxyType
from typing import Any

from n4m_pure.errors import RuleError
from n4m_pure.history import Reported
from n4m_pure.rules.sentence import fill_in


class Verdict:
    """Keep or prune, with the reason and the evidence. Immutable, and true when it prunes.

    >>> verdict = Verdict(prune=True, reason="the loss doubled", evidence={"ratio": 2.1})
    >>> bool(verdict), str(verdict)
    (True, 'Prune: the loss doubled.')
    """

    __slots__ = ("_evidence", "_judged", "_parts", "_prune", "_reason", "_report", "_rule")

    def __init__(
        self,
        prune: bool,
        reason: str,
        *,
        rule: Any = None,
        judged: bool = True,
        evidence: Mapping[str, Any] | None = None,
        parts: Iterable[Verdict] = (),
    ) -> None:
        if not isinstance(reason, str):
            raise RuleError(f"the reason of a verdict must be a string, not {reason!r}")
        if prune and not judged:
            raise RuleError("a verdict that prunes has judged: it cannot have judged=False")
        self._prune = bool(prune)
        self._reason = reason
        self._rule = rule
        self._judged = bool(judged)
        self._evidence = dict(evidence or {})
        self._parts = tuple(parts)
        # Where there is a report, `_reason` is a template that is still to be filled in.
        self._report: Reported | None = None

    @property
    def prune(self) -> bool:
        return self._prune

    @property
    def reason(self) -> str:
        """Why, as a clause."""
        if self._report is None:
            return self._reason
        facts = {**self._evidence, "rule": self._rule}
        if "{first_part}" in self._reason:
            facts["first_part"] = self._parts[0]._as_part()
        elif self._parts:
            deciders = (part._as_part() for part in self._parts if part._prune == self._prune)
            facts["deciders"] = "; and ".join(deciders)
        return fill_in(self._reason, self._report, facts)

    def _as_part(self) -> str:
        action = "prunes" if self._prune else "keeps"
        return f"{type(self._rule).__name__} {action}, as {self.reason.removesuffix('.')}"

    @property
    def rule(self) -> Any:
        """The rule that gave this verdict."""
        return self._rule

    @property
    def judged(self) -> bool:
        """False where a guard held the rule back."""
        return self._judged

    @property
    def evidence(self) -> Mapping[str, Any]:
        """The figures behind the reason, in the user's sign."""
        return MappingProxyType(self._evidence)

    @property
    def parts(self) -> tuple[Verdict, ...]:
        """The verdicts of a combinator's children."""
        return self._parts

    def __bool__(self) -> bool:
        return self._prune

    def __str__(self) -> str:
        by = "" if self._rule is None else f" ({type(self._rule).__name__})"
        return f"{'Prune' if self._prune else 'Keep'}{by}: {self.reason.removesuffix('.')}."

    def _fields(self) -> dict[str, Any]:
        return {
            "prune": self._prune,
            "reason": self.reason,
            "rule": self._rule,
            "judged": self._judged,
            "evidence": self._evidence,
            "parts": self._parts,
        }

    def __eq__(self, other: object) -> bool:
        return self._fields() == other._fields() if isinstance(other, Verdict) else NotImplemented

    def __hash__(self) -> int:
        return hash((self._prune, self._judged, self.reason))

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Verdict, **self._fields()), ()

    def __repr__(self) -> str:
        return f"Verdict({', '.join(f'{key}={value!r}' for key, value in self._fields().items())})"


def signed(verdict: Verdict, rule: object) -> Verdict:
    """`verdict` as the answer of `rule`."""
    if verdict.rule is rule:
        return verdict
    fields: dict[str, Any] = {**verdict._fields(), "rule": rule}
    return Verdict(**fields)


def ruling(
    rule: object,
    report: Reported,
    prune: bool | None,
    template: str,
    evidence: dict[str, Any],
    parts: tuple[Verdict, ...] = (),
) -> Verdict:
    """A verdict whose reason is written only on demand. `prune` is None where a guard held."""
    verdict = _new_object(Verdict)
    verdict._prune = prune is True
    verdict._judged = prune is not None
    verdict._reason = template
    verdict._rule = rule
    verdict._evidence = evidence
    verdict._parts = parts
    verdict._report = report
    return verdict


_new_object = object.__new__
UNJUDGED = None
