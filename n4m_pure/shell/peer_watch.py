"""Warns once where a study's steps keep its rule from judging: unshared, or past `last_step`."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Iterator

from n4m_pure.errors import NoPeersWarning
from n4m_pure.history import History, Reported, statistics
from n4m_pure.rules import Verdict
from n4m_pure.rules.nesting import rungs_within

FEWEST_LONELY_TRIALS = 5
TRIALS_WATCHED = 30


def _lonely(verdict: Verdict) -> Iterator[Verdict]:
    """The verdicts within it that were held back for want of any peer at their step."""
    for part in verdict.parts:
        yield from _lonely(part)
    counts = (verdict.evidence.get(name) for name in ("peers", "shared_folds"))
    alone = not verdict.judged and any(type(count) is int and count == 0 for count in counts)
    if alone and not verdict.parts and not any(one.pools for _, one in rungs_within(verdict.rule)):
        yield verdict


class PeerWatch:
    """Callers may stop calling once `watching` is false."""

    def __init__(self) -> None:
        self.watching = True
        self._has_passed_the_end = False
        self._trials: set[int] = set()
        self._lonely_trials: set[int] = set()

    def judged(self, history: History, report: Reported, verdict: Verdict) -> None:
        self._trials.add(report.number)
        self.watching = len(self._trials) <= TRIALS_WATCHED
        self._note_overrun(history, report)
        if verdict.judged or report.number in self._lonely_trials:
            return
        if (lonely := next(_lonely(verdict), None)) is None:
            return
        self._lonely_trials.add(report.number)
        if len(self._lonely_trials) < FEWEST_LONELY_TRIALS:
            return
        steps = [list(history.trials[one].scores) for one in history.trials]
        if statistics.few_steps_are_shared([each for each in steps if each]):
            self.watching = False
            warnings.warn(
                f"{type(lonely.rule).__name__} finds no peers, since the trials do not report at "
                "the same steps. Use a step that they share, such as the epoch (in Ray, the "
                "default time_attr), or use Asha, which pools each trial's first report past "
                "a rung",
                NoPeersWarning,
                stacklevel=4,
            )

    def _note_overrun(self, history: History, report: Reported) -> None:
        last = history.last_step
        if last is not None and report.step > last and not self._has_passed_the_end:
            self._has_passed_the_end = True
            logging.getLogger("n4m_pure").warning(
                "trial %r reported step %d, but last_step is %d, and no trial is pruned from there "
                "on; set last_step to the step of a trial's last report",
                *(report.trial, report.step, last),
            )
