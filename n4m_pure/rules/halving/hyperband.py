from __future__ import annotations

from bisect import bisect_right

import attrs

from n4m_pure.history import History, LossesByStep, Reported
from n4m_pure.rules import settings
from n4m_pure.rules.halving import quota
from n4m_pure.rules.halving.pools import Pools
from n4m_pure.rules.protocol import BaseRule, Rungs
from n4m_pure.rules.verdict import Verdict

_PLACE = "rung {rung} of bracket {bracket}"
_JUMPED = "the trial jumped over " + _PLACE + ", at step {missed_step}, to step {step}"


@attrs.frozen
class Hyperband(BaseRule):
    """`Asha` in several groups, some of which are left alone for longer, in case slow starters win.

    The rungs are those of `Asha` with this `min_resource` and `reduction_factor`, up to
    `max_resource`, which is the number of steps in a whole trial. Trials are dealt in start order
    into as many groups, or *brackets*, as there are rungs. Bracket b is judged from rung b on, so
    bracket 0 is the harshest.

    A report that is exactly on such a rung takes the test of `Asha` within its bracket. That is the
    Hyperband pruner of nirs4all-methods. With `catch_up`, a trial that jumps over a rung is judged
    at its first report past it.

    >>> print(Hyperband(27).decide(History().start("a").start("b"), "b", 0, 0.9))
    Keep (Hyperband): step 0 comes before the first rung of bracket 1, at step 2.
    """

    max_resource: int = attrs.field(validator=settings.integer(least=1))
    reduction_factor: int = attrs.field(default=3, validator=settings.integer(least=2))
    min_resource: int = attrs.field(default=1, validator=settings.integer(least=1))
    catch_up: bool = attrs.field(default=False, validator=settings.flag)

    _rung_steps: tuple[int, ...] = attrs.field(init=False, eq=False, repr=False)
    _losses: LossesByStep = attrs.field(init=False, eq=False, repr=False)
    _pools: Pools = attrs.field(init=False, eq=False, repr=False)

    needs_rising_steps = True

    @property
    def revision(self) -> int:  # type: ignore[override]  # Only those that pool have changed.
        return 2 if self.catch_up else 1

    def __attrs_post_init__(self) -> None:
        if self.max_resource < self.min_resource:
            wanted = f"at least min_resource, {self.min_resource}"
            raise settings.refusal("Hyperband: max_resource", wanted, self.max_resource)
        rungs = quota.rung_resources(self.min_resource, self.reduction_factor, self.max_resource)
        steps = tuple(resource - 1 for resource in rungs)
        object.__setattr__(self, "_rung_steps", steps)
        object.__setattr__(self, "_losses", LossesByStep(len(steps), self.schedule()))
        pools = Pools(self.min_resource, self.reduction_factor, self.max_resource, len(steps))
        object.__setattr__(self, "_pools", pools)

    def schedule(self) -> tuple[tuple[int, ...], ...]:
        """For each bracket, the steps at which it is judged.

        >>> Hyperband(9).schedule()
        ((0, 2, 8), (2, 8), (8,))
        """
        return tuple(self._rung_steps[bracket:] for bracket in range(len(self._rung_steps)))

    def rungs(self) -> Rungs:
        return Rungs(
            first=self.min_resource - 1,
            last=self.max_resource - 1,
            only=None if self.catch_up else self._rung_steps,
            pools=self.catch_up,
            remedy="set catch_up=True, lower min_resource, or number the reports 0, 1, 2, ...",
            remedy_past_last="raise max_resource, or number the reports 0, 1, 2, ...",
        )

    def judge(self, history: History, report: Reported) -> Verdict:
        steps, step = self._rung_steps, report.step
        bracket = report.number % len(steps)
        rung = bisect_right(steps, step) - 1
        if rung < bracket:
            reason = (
                "step {step} comes before the first rung of bracket {bracket}, at step {next_step}"
            )
            evidence = {"bracket": bracket, "next_step": steps[bracket]}
            return self.unjudged(report, reason, evidence)
        if report.highest_earlier_step >= steps[rung]:
            if rung + 1 == len(steps):
                reason = "step {step} is past the last rung"
                return self.unjudged(report, reason, {"bracket": bracket})
            evidence = {"bracket": bracket, "next_step": steps[rung + 1]}
            return self.unjudged(report, quota.BETWEEN_RUNGS, evidence)
        evidence = {"bracket": bracket, "rung": rung}
        if step > steps[rung] and not (self.catch_up and step < self.max_resource):
            evidence["missed_step"] = steps[rung]
            remedy = (
                "; catch_up=True would judge it here"
                if step < self.max_resource
                else ", which is beyond max_resource"
            )
            return self.unjudged(report, _JUMPED + remedy, evidence)

        if self.catch_up:
            peers = self._pools.peers(history, report, rung)
        else:
            peers = self._losses.peers(history, report)
        return quota.halving_test(self, self.reduction_factor, report, peers, _PLACE, evidence)
