"""What every rule must do, what nearly every rule does, and what only some rules do."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from math import isfinite
from typing import TypeAlias

import attrs

from n4m_pure.errors import SettingError
from n4m_pure.rules import Rule, Verdict, decide
from n4m_pure.rules.nesting import rules_within
from n4m_pure.testing import variants
from n4m_pure.testing.law import Law, law, unless_alike, unless_equal, unless_same_finding
from n4m_pure.testing.pending import PendingReport
from n4m_pure.testing.purity import PURITY_LAWS
from n4m_pure.testing.strategies import DIVERGED

Laws: TypeAlias = Iterable[Law | str] | Law | str

# A change of score that takes it past the other scores of nearly any study.
FAR = 1024.0
NEAR = 0.125


@law("every verdict has a reason")
def _has_a_reason(rule: Rule, pending: PendingReport, verdict: Verdict) -> Iterator[str]:
    if not verdict.reason.strip():
        yield "its reason is empty"


@law("the verdict is the same before and after the report is recorded")
def _never_its_own_peer(rule: Rule, pending: PendingReport, verdict: Verdict) -> Iterator[str]:
    history, trial, step, score = pending
    after = decide(rule, history.report(trial, step, score), trial, step, score)
    return unless_equal(verdict, after, "once the report is recorded")


@law("a trial's later reports change no verdict")
def _blind_to_later_reports(rule: Rule, pending: PendingReport, verdict: Verdict) -> Iterator[str]:
    """`Patience`, and a host that asks late, judge older reports again."""
    history, trial, step, score = pending
    later = max(step, history.preview(trial, step, score).highest_earlier_step)
    history = history.report(trial, step, score)
    finite = pending._replace(score=variants.mapped(score, lambda v: v if isfinite(v) else 0.0))
    for amount in (-FAR, FAR):
        later, other = later + 1, variants.worsened(finite, amount).score
        history = history.report(trial, later, other)
        when = f"judged again once the trial has gone on to score {other} at step {later}"
        yield from unless_same_finding(verdict, decide(rule, history, trial, step, score), when)


@law("a trial's own ending changes no verdict")
def _blind_to_its_ending(rule: Rule, pending: PendingReport, verdict: Verdict) -> Iterator[str]:
    history, trial, step, score = pending
    history = history.report(trial, step, score)
    for status, final in (("completed", score), ("pruned", None)):
        again = decide(rule, history.finish(trial, status, final), trial, step, score)
        yield from unless_same_finding(verdict, again, f"judged again once the trial is {status}")


@law("non-finite scores are handled")
def _divergence(rule: Rule, pending: PendingReport, verdict: Verdict) -> Iterator[str]:
    """NaN and both infinities fare alike, and no better than any other score."""
    pruned, kept = verdict.prune, None
    for value in DIVERGED:
        score = variants.mapped(pending.score, lambda _: value)  # noqa: B023
        other = decide(rule, *pending._replace(score=score))
        if other.prune:
            pruned = True
        else:
            kept = score, other
    if pruned and kept:
        yield (
            "NaN and both infinities are the worst of scores, yet it prunes another score here, "
            f"and for {kept[0]} says: {kept[1]}"
        )


@law("earlier non-finite scores count alike", costly=True)
def _diverged_peers(rule: Rule, pending: PendingReport, verdict: Verdict) -> Iterator[str]:
    for value in DIVERGED:
        if history := variants.diverged_as(pending.history, value):
            other = decide(rule, *pending._replace(history=history))
            yield from unless_alike(verdict, other, f"with {value} for each diverged score so far")


@law("no trial is pruned for leading", costly=True, of_the_history=True)
def _leader_is_kept(rule: Rule, pending: PendingReport, verdict: Verdict) -> Iterator[str]:
    """A rule may still prune it for its own curve, as it then does with no peers."""
    for margin in (NEAR, FAR):
        leading = variants.in_the_lead(pending, margin)
        other = decide(rule, *leading)
        if other.prune and not decide(rule, *variants.without_peers(leading)).prune:
            yield (
                f"where the trial improves at each step, and is ahead of every other by {margin} "
                f"or more, it says: {other}"
            )


@law("direction symmetry", costly=True)
def _symmetry(rule: Rule, pending: PendingReport, verdict: Verdict) -> Iterator[str]:
    when = "with the direction turned round and all scores negated"
    return unless_alike(verdict, decide(rule, *variants.scaled(pending, -1.0)), when)


@law("a worse score is never safer")
def _monotony(rule: Rule, pending: PendingReport, verdict: Verdict) -> Iterator[str]:
    if verdict.prune and all(map(isfinite, variants.values_of(pending.score))):
        for amount in (NEAR, 1.0, FAR):
            worse = variants.worsened(pending, amount)
            other = decide(rule, *worse)
            yield from unless_alike(verdict, other, f"with the worse score {worse.score}")


@law("the order of peers is irrelevant", costly=True)
def _peer_order(rule: Rule, pending: PendingReport, verdict: Verdict) -> Iterator[str]:
    for name, history in variants.peers_rearranged(pending.history, pending.trial).items():
        other = decide(rule, *pending._replace(history=history))
        yield from unless_alike(verdict, other, f"with the peers one after another, {name}")


@law("a positive rescaling is irrelevant", costly=True)
def _rescaling(rule: Rule, pending: PendingReport, verdict: Verdict) -> Iterator[str]:
    # Powers of two scale exactly, so no tie is made or broken by rounding.
    for factor in (64.0, 1 / 64):
        other = decide(rule, *variants.scaled(pending, factor))
        yield from unless_alike(verdict, other, f"with all scores multiplied by {factor}")


def _is_out_of_bounds(rule: Rule, pending: PendingReport) -> bool:
    """A finite score that is pruned with nothing to compare it with has met a fixed bound."""
    finite = all(map(isfinite, variants.values_of(pending.score)))
    return finite and decide(rule, *variants.alone(pending)).prune


def _rough_symmetry(rule: Rule, pending: PendingReport, verdict: Verdict) -> Iterator[str]:
    """It passes over fixed bounds, and over ties, which rounding may break either way."""
    for problem in _symmetry.problems(rule, pending, verdict):
        pruned = pending if verdict.prune else variants.scaled(pending, -1.0)
        if not _is_out_of_bounds(rule, pruned) and any(
            any(_symmetry.problems(rule, near, decide(rule, *near)))
            for near in variants.nudged(pending)
        ):
            yield problem


def _rough_monotony(rule: Rule, pending: PendingReport, verdict: Verdict) -> Iterator[str]:
    """An outlier may widen a rule's margin and so be kept, but then a very good one is kept too."""
    for problem in _monotony.problems(rule, pending, verdict):
        far_better = variants.worsened(pending, -FAR * variants.magnitude(pending))
        if decide(rule, *far_better).prune and not _is_out_of_bounds(rule, pending):
            yield problem


REQUIRED_LAWS = (
    _has_a_reason,
    *PURITY_LAWS,
    _never_its_own_peer,
    _blind_to_later_reports,
    _blind_to_its_ending,
    _divergence,
)
"""The laws that are always checked, such as that a rule is pure."""
DEFAULT_LAWS = (
    attrs.evolve(_monotony, check=_rough_monotony),
    attrs.evolve(_symmetry, check=_rough_symmetry),
    _diverged_peers,
    _leader_is_kept,
)
"""The laws that are checked unless `exempt_from` names them."""
DIRECTION_SYMMETRY = _symmetry
"""The decision stays when the direction is turned round and every score is negated."""
WORSE_IS_NEVER_SAFER = _monotony
"""A pruned score is still pruned when it is made worse."""
PEER_ORDER = _peer_order
"""The decision stays when the other trials' events change places among themselves."""
RESCALING = _rescaling
"""The decision stays when every score is multiplied by a power of two."""
OPTIONAL_LAWS = (DIRECTION_SYMMETRY, WORSE_IS_NEVER_SAFER, PEER_ORDER, RESCALING)
"""The four laws that are checked only if `laws` names them."""


def _listed(laws: Laws, argument: str) -> list[Law | str]:
    if isinstance(laws, Law | str):
        return [laws]
    if not isinstance(laws, Iterable):
        raise SettingError(f"{argument} must be laws or their names, not {laws!r}")
    return list(laws)


def named_laws(laws: Laws) -> tuple[Law, ...]:
    """A name stands for the exact form of its law."""
    known = {one.name: one for one in (*DEFAULT_LAWS, *OPTIONAL_LAWS)}
    chosen = _listed(laws, "laws")
    for one in chosen:
        if not isinstance(one, Law) and not (isinstance(one, str) and one in known):
            raise SettingError(
                f"there is no law {one!r}; give Law(name, check), or one of {list(known)}"
            )
    return tuple(known[one] if isinstance(one, str) else one for one in chosen)


def default_laws(rules: Iterable[object], exempt_from: Laws) -> tuple[Law, ...]:
    """Those from which neither the caller nor any rule within `rules` has opted out."""
    declared = [getattr(part, "exempt_from", ()) for rule in rules for part in rules_within(rule)]
    exempt = [
        one.name if isinstance(one, Law) else one
        for laws in (exempt_from, *declared)
        for one in _listed(laws, "exempt_from")
    ]
    names = [one.name for one in DEFAULT_LAWS]
    for name in exempt:
        if name not in names:
            raise SettingError(f"exempt_from may name the default laws {names}, and not {name!r}")
    return tuple(one for one in DEFAULT_LAWS if one.name not in exempt)
