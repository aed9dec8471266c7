"""Finds the trials that nobody is running any longer, and has their parameters run again."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import attrs

from n4m_pure.journal.entries import Finish
from n4m_pure.shell.ledger import Ledger
from n4m_pure.shell.views import Running

MOST_DEATHS = 3
DIED = (
    f"its process died {MOST_DEATHS} times while it ran these parameters, "
    "as happens when memory runs out"
)


@attrs.define(eq=False)
class Claims:
    """The trials that one call of `optimize` has begun, and has not seen to their end."""

    trials: set[int] = attrs.field(factory=set)
    abandoned: bool = False


class Recovery:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._opened_with = len(ledger.study.history.trials)
        # The running trials of a fork's past have met with no accident.
        self._were_deaths = ledger.resumed
        self._claims: list[Claims] = []

    def begin_run(self) -> Claims:
        """Takes up what earlier processes and earlier runs left running."""
        with self._ledger.lock:
            if self._opened_with:
                for number in sorted(self._ledger.study.history.view(Running())):
                    if number < self._opened_with:
                        self._take_up(number, died=self._were_deaths)
                self._opened_with = 0
            for claims in [one for one in self._claims if one.abandoned]:
                for number in sorted(claims.trials):
                    self._take_up(number, died=False)
                self._claims.remove(claims)
            self._claims.append(claims := Claims())
            return claims

    def _take_up(self, number: int, *, died: bool) -> None:
        study = self._ledger.study
        if number not in study.history.trials or study.history.trials[number].finished:
            return
        if died and study.member(number).deaths + 1 >= MOST_DEATHS:
            self._ledger.apply(Finish(number, "failed", error=DIED, died=True))
        else:
            self._ledger.apply(Finish(number, "cancelled", requeue=True, died=died))

    @contextmanager
    def claiming(self, claims: Claims) -> Iterator[None]:
        """Around `ask`. The claim comes first, so that no Ctrl-C can fall between the two."""
        with self._ledger.lock:
            claims.trials.add(number := len(self._ledger.study.plan.members))
            try:
                yield
            finally:
                if number not in self._ledger.study.history.trials:
                    claims.trials.discard(number)

    def has_last_chances(self) -> bool:
        """Such a trial runs alone, so that it does not fail for a death that another caused."""
        return any(one.deaths + 1 >= MOST_DEATHS for one in self._ledger.study.plan.waiting)
