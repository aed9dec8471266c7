"""Looks at a journal, also while its study runs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import attrs

from n4m_pure.errors import UnknownTrialError
from n4m_pure.history import History, Score, Trial, TrialId
from n4m_pure.journal.header import Header
from n4m_pure.journal.reader import JournalPath, reading
from n4m_pure.rules import Rule, Verdict
from n4m_pure.rules.nesting import revisions_within
from n4m_pure.rules.transition import consult_leniently
from n4m_pure.search import Params
from n4m_pure.shell.auditing import agrees
from n4m_pure.shell.collector import no_full_collections
from n4m_pure.shell.playback import Judgement, Playback
from n4m_pure.shell.records import records_of
from n4m_pure.shell.study import Study

INHERITED = "this report was made before the study was forked, and another rule judged it"
UNASKED = "this report was recorded without a verdict"
NOT_STORED = Verdict(False, "Optuna stores a reason only for a prune", judged=False)


@attrs.frozen
class Journal:
    """A study as `read_journal` finds it in its file."""

    header: Header
    """Its settings, such as `header.rule` and `header.direction`: the keys of the file's line 1."""
    history: History
    """All that happened in it."""
    params: Mapping[TrialId, Params]
    """The parameters of each trial."""
    _study: Study = attrs.field(repr=False, eq=False)
    _reasons: Mapping[TrialId, str | None] = attrs.field(repr=False, eq=False)

    def records(self) -> list[dict[str, Any]]:
        """As `Optimizer.records`."""
        return records_of(self._study, lambda trial: self._reasons.get(trial.id))


def read_journal(path: JournalPath) -> Journal:
    """Reads a study from its journal. That takes no lock, so the study may still be running."""
    with reading(path) as (header, reader), no_full_collections():
        playback = Playback(header, reader)
        reasons = {
            one.report.trial: verdict.reason
            for one in playback.judgements()
            if (verdict := one.entry.verdict) and verdict.prune
        }
    study = playback.study
    params = {trial: study.params_of(trial) for trial in study.history.trials}
    return Journal(header, study.history, params, study, reasons)


class Chapter(NamedTuple):
    """One report in a `Story`: its `step`, its `score` and the `verdict` on it."""

    step: int
    score: Score
    verdict: Verdict


@attrs.frozen
class Story:
    """What happened to one trial, and why, as `explain` gives it. Print it to read it."""

    trial: Trial
    """The trial."""
    rule: str
    """The study's rule, as text."""
    params: Params
    """The trial's parameters."""
    chapters: tuple[Chapter, ...]
    """Its reports."""

    def lines(self) -> Iterator[str]:
        """The story in words, a line at a time."""
        trial = self.trial
        yield f"Trial {trial.id!r} under {self.rule}"
        if self.params:
            yield "Parameters: " + ", ".join(
                f"{key}={value!r}" for key, value in self.params.items()
            )
        for step, score, verdict in self.chapters:
            why = "" if verdict is NOT_STORED else f": {verdict}"
            yield f"  step {step}, score {score}{why}"
        score = "" if trial.score is None else f", with the final score {trial.score}"
        error = "" if trial.error is None else f": {trial.error}"
        yield f"It ended as {trial.status}{score}{error}" if trial.finished else "It is running"

    def __str__(self) -> str:
        return "\n".join(self.lines())


def _verdict_of(judgement: Judgement, rule: Rule | None, revisions: Mapping[str, int]) -> Verdict:
    """The sentence is recomputed, but a story never contradicts the record."""
    study, recorded = judgement.before, judgement.entry.verdict
    if recorded is None:
        return Verdict(False, INHERITED if judgement.entry.inherited else UNASKED, judged=False)
    if rule is not None and not study.judging.changes_in(revisions):
        verdict = consult_leniently(rule, study.history, judgement.report)
        if agrees(recorded, verdict):
            return verdict
    return recorded.as_verdict()


def explain(path: JournalPath, trial: TrialId) -> Story:
    """Tells why a trial in a journal was kept or pruned at each of its reports."""
    with reading(path) as (header, reader), no_full_collections():
        rule, name = header.shipped_rule(), str(trial)
        playback, revisions = Playback(header, reader), revisions_within(rule)
        chapters = [
            (
                report.trial,
                Chapter(report.step, report.score, _verdict_of(judgement, rule, revisions)),
            )
            for judgement in playback.judgements()
            if str((report := judgement.report).trial) == name
        ]
    trials = playback.study.history.trials
    found = trial if trial in trials else next((one for one in trials if str(one) == name), None)
    if found is None:
        known = (
            f"its {len(trials)} trials begin with {list(trials)[:5]}" if trials else "it has none"
        )
        raise UnknownTrialError(f"{path} has no trial {trial!r}: {known}")
    own = tuple(chapter for owner, chapter in chapters if owner == found)
    return Story(trials[found], header.rule, playback.study.params_of(found), own)
