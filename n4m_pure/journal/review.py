"""Looks at a journal, also while its study runs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import attrs

from n4m_pure.errors import UnknownTrialError
from n4m_pure.history import History, Score, Trial, TrialId
from n4m_pure.journal.header import Header
from n4m_pure.journal.reader import JournalPath, reading
from n4m_pure.replay.audit import Audit, Judgement, agrees, as_verdict, audit_verdicts
from n4m_pure.rules import Rule, Verdict
from n4m_pure.rules.protocol import judge_leniently, judge_of
from n4m_pure.search import Params

INHERITED = "this report was made before the study was forked, and another rule judged it"


@attrs.frozen
class Journal:
    header: Header
    history: History
    params: Mapping[TrialId, Params]


def read_journal(path: JournalPath) -> Journal:
    with reading(path) as (header, reader):
        study = reader.read_all()
    params = {trial: study.params_of(number) for number, trial in enumerate(study.history.trials)}
    return Journal(header, study.history, params)


def audit(path: JournalPath, rule: Rule | None = None) -> Audit:
    """Recomputes every verdict, under the journal's own rule unless `rule` is given."""
    with reading(path) as (header, reader):
        rule = header.required_rule(path, "rule") if rule is None else rule
        return audit_verdicts(rule, reader.judgements())


class Chapter(NamedTuple):
    step: int
    score: Score
    verdict: Verdict


@attrs.frozen
class Story:
    """What happened to one trial, and why."""

    trial: Trial
    rule: str
    params: Params
    chapters: tuple[Chapter, ...]

    def lines(self) -> Iterator[str]:
        trial = self.trial
        yield f"Trial {trial.id!r} under {self.rule}"
        if self.params:
            yield "Parameters: " + ", ".join(
                f"{key}={value!r}" for key, value in self.params.items()
            )
        for step, score, verdict in self.chapters:
            yield f"  step {step}, score {score}: {verdict}"
        score = "" if trial.score is None else f", with the final score {trial.score}"
        error = "" if trial.error is None else f": {trial.error}"
        yield f"It ended as {trial.status}{score}{error}" if trial.finished else "It is running"

    def __str__(self) -> str:
        return "\n".join(self.lines())


def _verdict_of(judgement: Judgement, rule: Rule | None) -> Verdict:
    """The sentence is recomputed, but a story never contradicts the record."""
    _, history, report, recorded = judgement
    if recorded is None:
        return Verdict(False, INHERITED, judged=False)
    if rule is not None:
        verdict = judge_leniently(judge_of(rule), rule, history, report)
        if agrees(recorded, verdict):
            return verdict
    return as_verdict(recorded)


def explain(path: JournalPath, trial: TrialId) -> Story:
    """One trial's reports, each with its verdict. `trial` may be spelled as text."""
    with reading(path) as (header, reader):
        rule, name = header.shipped_rule(), str(trial)
        chapters = [
            (report.trial, Chapter(report.step, report.score, _verdict_of(judgement, rule)))
            for judgement in reader.judgements()
            if str((report := judgement.report).trial) == name
        ]
    trials = reader.study.history.trials
    found = trial if trial in trials else next((one for one in trials if str(one) == name), None)
    if found is None:
        known = (
            f"its {len(trials)} trials begin with {list(trials)[:5]}" if trials else "it has none"
        )
        raise UnknownTrialError(f"{path} has no trial {trial!r}: {known}")
    own = tuple(chapter for owner, chapter in chapters if owner == found)
    return Story(trials[found], header.rule, reader.study.params_of(trials[found].number), own)
