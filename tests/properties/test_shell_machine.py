"""The shell, with its journal, against the pure kernel."""

import tempfile
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from n4m_pure import Asha, Error, History, Median, Optimizer, audit, decide, read_journal
from n4m_pure.testing import rules, scores
from tests.properties.reach import MOST_ROUNDS

SEEN = Counter()
recent = st.sampled_from([0, 0, 0, 1, 2, -1])


class ShellAgainstKernel(RuleBasedStateMachine):
    @initialize(
        pruner=st.sampled_from([Median(1), Asha(2)]) | rules(depth=1),
        direction=st.sampled_from(["minimize", "maximize"]),
    )
    def open(self, pruner, direction):
        self.folder = tempfile.TemporaryDirectory()
        self.path = Path(self.folder.name, "journal")
        self.study = Optimizer(pruner=pruner, direction=direction, journal=self.path, fsync=False)
        self.pruner, self.history, self.answers = pruner, History(direction), {}
        self.ask_and_report(1, 0.5)

    def trial(self, back):
        return len(self.history.trials) - 1 - back

    def refused(self, error, call, *arguments):
        SEEN[type(error).__name__] += 1
        with pytest.raises(type(error)):
            call(*arguments)

    @rule(step=st.sampled_from([0, 0, 2]), score=scores())
    def ask_and_report(self, step, score):
        trial = self.study.ask().id
        assert trial == len(self.history.trials)
        self.history = self.history.start(trial)
        self.report(0, step, score)

    @rule(back=recent, step=st.integers(0, 3), score=scores())
    def report(self, back, step, score):
        report = self.trial(back), step, score
        try:
            expected = self.answers.get(repr(report))
            after = self.history.report(*report)
            if expected is None:
                expected = self.answers[repr(report)] = decide(self.pruner, self.history, *report)
                after = after.finish(report[0], "pruned") if expected else after
        except Error as error:
            return self.refused(error, self.study.tell_intermediate, *report)
        assert self.study.tell_intermediate(*report) == expected
        SEEN["repeat" if after is self.history else expected.prune] += 1
        self.history = after
        return None

    @rule(back=recent)
    def repeat_the_latest_report(self, back):
        if (trial := self.history.trials.get(self.trial(back))) and trial.reports:
            self.report(back, trial.reports[-1].step, trial.reports[-1].score)

    @rule(
        back=recent,
        status=st.sampled_from(["completed", "pruned", "failed"]),
        score=st.none() | scores(),
    )
    def finish(self, back, status, score):
        ending = self.trial(back), status, score
        try:
            if status != "pruned" or self.history.trials[ending[0]].status != "pruned":
                self.history = self.history.finish(*ending)
        except Error as error:
            return self.refused(error, self.study.tell_result, *ending)
        return self.study.tell_result(*ending)

    @rule()
    def reopen(self):
        self.study.close()
        self.study = Optimizer(journal=self.path, fsync=False)

    @invariant()
    def all_three_agree(self):
        assert self.study.history == self.history == read_journal(self.path).history

    def teardown(self):
        if hasattr(self, "study"):
            found = audit(self.path)
            assert (found.verdicts, found.mismatches) == (len(self.answers), 0)
            self.study.close()
            self.folder.cleanup()


@pytest.mark.filterwarnings("ignore::n4m_pure.MissedRungsWarning")
def test_the_shell_does_what_the_kernel_says():
    errors = {"UnknownTrialError", "FinishedTrialError", "ConflictingReportError", "StepOrderError"}
    for attempt in range(MOST_ROUNDS):
        machine = seed(attempt)(ShellAgainstKernel)
        run_state_machine_as_test(machine, settings=settings(stateful_step_count=30))
        if set(SEEN) >= {True, False, "repeat", *errors}:
            return
    pytest.fail(f"the machine met only {SEEN}")
