"""The law that a rule agrees with a second one."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from math import isfinite

from n4m_pure.errors import RuleError, StepOrderError
from n4m_pure.rules import Rule, Verdict, decide
from n4m_pure.rules.verdict import same_evidence
from n4m_pure.testing import variants
from n4m_pure.testing.law import Law
from n4m_pure.testing.pending import PendingReport
from n4m_pure.testing.scan import NoAnswerError

AGREEMENT = "it agrees with its reference"
# Two ways to compute one figure may differ by this much, as a share or outright.
ROUNDING = 1e-9
# Sums and halves of multiples of this are exact, so a tie among such scores is a true one.
EXACT_GRID = 2.0**-10
# So many of the latest reports of a history are judged again.
REJUDGED = 3


class BrokenReferenceError(RuleError):
    """The reference raised, which is no fault of the rule."""


def agreement_with(reference: Rule) -> tuple[Law, Law]:
    """On each new report, and on older ones against today's peers."""
    return (
        Law(AGREEMENT, partial(_agrees, reference)),
        Law(AGREEMENT, partial(_agrees_on_older, reference), of_the_history=True),
    )


def _expected(reference: Rule, pending: PendingReport) -> Verdict | None:
    try:
        return decide(reference, *pending)
    except (NoAnswerError, StepOrderError):
        return None
    except Exception as error:
        raise BrokenReferenceError(f"its reference raises {error!r}") from error


def differing_evidence(verdict: Verdict, expected: Verdict, tolerance: float) -> list[str]:
    """The names under which both give a figure, and not the same one."""
    found, wanted = verdict.evidence, expected.evidence
    shared = (name for name in wanted if name in found)
    return [name for name in shared if not same_evidence(wanted[name], found[name], tolerance)]


def _agrees(reference: Rule, rule: Rule, pending: PendingReport, verdict: Verdict) -> Iterator[str]:
    expected = _expected(reference, pending)
    if expected is None:
        return
    if expected.judged != verdict.judged:
        yield (
            f"the reference has judged={expected.judged}, and says: {expected}\n"
            "A rule that has too little to go on, such as no peers, should give judged=False."
        )
    elif names := differing_evidence(verdict, expected, ROUNDING):
        yield "; ".join(
            f"its {name!r} is {verdict.evidence[name]!r}, and the reference's is "
            f"{expected.evidence[name]!r}"
            for name in names
        )
    elif expected.prune != verdict.prune:
        rounds = differing_evidence(verdict, expected, 0.0) or not _is_exact(pending)
        if not (rounds and _agrees_off_the_tie(reference, rule, pending)):
            yield f"the reference says: {expected}"


def _is_exact(pending: PendingReport) -> bool:
    values = (*variants.scores_in(pending.history), *variants.values_of(pending.score))
    return all(value % EXACT_GRID == 0 for value in values if isfinite(value))


def _agrees_off_the_tie(reference: Rule, rule: Rule, pending: PendingReport) -> bool:
    answers = (
        (_expected(reference, near), decide(rule, *near)) for near in variants.nudged(pending)
    )
    return all(expected is None or expected.prune == found.prune for expected, found in answers)


def _agrees_on_older(
    reference: Rule, rule: Rule, pending: PendingReport, verdict: Verdict
) -> Iterator[str]:
    history = pending.history
    own = history.trials[pending.trial].reports[-1:]
    latest = [history.trials[event.trial].reports.last() for event in history.events[-REJUDGED:]]
    first = history.trials[history.events[0].trial].reports[:1]
    for report in {one.position: one for one in (*own, *latest, *first) if one}.values():
        older = variants.asked_again(history, report)
        try:
            again = decide(rule, *older)
        except StepOrderError:
            continue
        for problem in _agrees(reference, rule, older, again):
            yield f"asked again about {report}, it says: {again} There {problem}"
