from __future__ import annotations

import attrs

from n4m_pure.history import History, LossesByStep, Reported
from n4m_pure.rules import settings
from n4m_pure.rules.halving import quota
from n4m_pure.rules.halving.pools import Pools
from n4m_pure.rules.protocol import BaseRule, Rungs
from n4m_pure.rules.verdict import Verdict

_LOSSES = LossesByStep()


@attrs.frozen
class Asha(BaseRule):
    """Asynchronous successive halving, in the variant that stops trials and pauses none.

    Rung k lies at resource `min_resource` * η ** k, where resource is step + 1 and η is
    `reduction_factor`. A trial is judged at its first report at or past a rung. The peers are the
    other trials' first scores at or past that rung, where finite. With n scores, its own included,
    it is pruned when n ≥ η and at least n // η peers are strictly better. `every_step` makes a rung
    of each step from `min_resource` on, with the peers at just that step, as nirs4all-methods does.

    >>> history = History().start("a").report("a", 0, 0.1).start("b").report("b", 0, 0.2)
    >>> print(Asha().decide(history.start("x"), "x", 0, 0.9))
    Prune (Asha): the score 0.9 at step 0 ranks 3 with 2 peers, outside the quota of 1 at rung 0.
    """

    reduction_factor: int = attrs.field(default=3, validator=settings.integer(least=2))
    min_resource: int = attrs.field(default=1, validator=settings.integer(least=1))
    every_step: bool = attrs.field(default=False, validator=settings.flag)

    _pools: Pools = attrs.field(init=False, eq=False, repr=False)

    needs_rising_steps = True

    def __attrs_post_init__(self) -> None:
        object.__setattr__(self, "_pools", Pools(self.min_resource, self.reduction_factor))

    @property
    def revision(self) -> int:  # type: ignore[override]  # Only those that pool have changed.
        return 1 if self.every_step else 2

    def schedule(self, max_resource: int) -> tuple[int, ...]:
        """The steps that are rungs, for a trial of `max_resource` steps.

        >>> Asha().schedule(30)
        (0, 2, 8, 26)
        """
        top = settings.as_integer("max_resource", max_resource, least=1)
        if self.every_step:
            return tuple(range(self.min_resource - 1, top))
        resources = quota.rung_resources(self.min_resource, self.reduction_factor, top)
        return tuple(resource - 1 for resource in resources)

    def rungs(self) -> Rungs:
        return Rungs(
            first=self.min_resource - 1, pools=not self.every_step, remedy="lower min_resource"
        )

    def judge(self, history: History, report: Reported) -> Verdict:
        resource, reached = report.step + 1, self.min_resource
        if resource < reached:
            evidence = {"next_step": reached - 1}
            return self.unjudged(report, quota.BELOW_FIRST_RUNG, evidence)
        if self.every_step:
            rung, peers = resource - reached, _LOSSES.peers(history, report)
        else:
            rung = 0
            while (following := reached * self.reduction_factor) <= resource:
                rung, reached = rung + 1, following
            if report.highest_earlier_step + 1 >= reached:
                evidence = {"next_step": following - 1}
                return self.unjudged(report, quota.BETWEEN_RUNGS, evidence)
            peers = self._pools.peers(history, report, rung)

        return quota.halving_test(
            self, self.reduction_factor, report, peers, "rung {rung}", {"rung": rung}
        )
