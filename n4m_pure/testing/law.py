"""What a law is, and the ways in which one compares two verdicts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias

import attrs

from n4m_pure.rules import Rule, Verdict
from n4m_pure.rules.verdict import same_evidence
from n4m_pure.testing.pending import PendingReport
from n4m_pure.testing.snapshots import snapshot

# Yields a description of each way in which the verdict on this report breaks the law.
Check: TypeAlias = Callable[[Rule, PendingReport, Verdict], Iterable[str] | None]


@attrs.frozen
class Law:
    """Something that must hold for every verdict of a rule. Pass your own as `laws=`.

    >>> from n4m_pure import Median
    >>> from n4m_pure.testing import check_rule
    >>> def has_a_threshold(rule, pending, verdict):
    ...     if verdict.prune and "threshold" not in verdict.evidence:
    ...         yield "its evidence has no threshold"
    >>> check_rule(Median(), laws=[Law("a prune shows its threshold", has_a_threshold)], examples=5)
    """

    name: str
    """What must hold, in a few words."""
    check: Check = attrs.field(repr=False)
    """A function of the rule, a `PendingReport` and the rule's verdict on that.

    It yields a sentence for each way in which the law is broken, and nothing where it holds. It may
    ask the rule about other reports.
    """
    costly: bool = False
    """Set it if the check is slow. `check_rule` then gives it only some of the reports."""
    of_the_history: bool = False
    """Set it if the report's score does not matter. `prove` then tries one score."""

    def problems(self, rule: Rule, pending: PendingReport, verdict: Verdict) -> Iterable[str]:
        """The sentences that `check` gives for one verdict."""
        found = self.check(rule, pending, verdict)
        if found is None or isinstance(found, str):
            return [found] if found else []
        if not isinstance(found, Iterable):
            raise TypeError(f"a check must yield a sentence for each problem, not return {found!r}")
        return found


def law(name: str, *, costly: bool = False, of_the_history: bool = False) -> Callable[[Check], Law]:
    return lambda check: Law(name, check, costly, of_the_history)


def unless_alike(verdict: Verdict, other: Verdict, when: str) -> Iterator[str]:
    """Compares the decisions."""
    if other.prune != verdict.prune:
        yield f"{when}, it becomes: {other}"


def unless_same_finding(verdict: Verdict, other: Verdict, when: str) -> Iterator[str]:
    """Compares the decisions, `judged` and the evidence. It spares writing the reasons."""
    if (other.prune, other.judged) != (verdict.prune, verdict.judged):
        yield f"{when}, it becomes{'' if other.judged else ' unjudged'}: {other}"
    elif not _same_figures(dict(verdict.evidence), dict(other.evidence)):
        yield f"{when}, its evidence goes from {verdict.evidence} to {other.evidence}"


def unless_equal(verdict: Verdict, other: Verdict, when: str) -> Iterator[str]:
    """Compares the reasons and the parts too."""
    yield from unless_same_finding(verdict, other, when)
    if other.reason != verdict.reason or len(other.parts) != len(verdict.parts):
        yield f"{when}, it becomes: {other}"
    for part, other_part in zip(verdict.parts, other.parts, strict=False):
        yield from unless_same_finding(part, other_part, f"in one of its parts, {when}")


def _same_figures(one: dict[str, object], other: dict[str, object]) -> bool:
    try:
        if same_evidence(one, other):
            return True
    except ValueError:  # The `==` of some object met an array within it.
        pass
    return snapshot(one) == snapshot(other)  # An object may have no `==` of its own.
