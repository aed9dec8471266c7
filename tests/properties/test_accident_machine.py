"""Calls, accidents, a full disk and reopening in any order: nothing acknowledged is lost."""

import errno
import os
import tempfile
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from n4m_pure import Float, JournalError, Median, Optimizer, audit, read_journal
from tests.properties.reach import MOST_ROUNDS

SEEN = Counter()
shares = st.floats(0, 1)


@contextmanager
def disk_with_room_for(room, failure):
    write = os.write

    def until_full(descriptor, data):
        nonlocal room
        if not room:
            raise failure
        room -= (written := write(descriptor, data[:room]))
        return written

    with mock.patch("os.write", until_full):
        yield


def act(study, action):
    running = [trial for trial in study.history.trials.values() if not trial.finished]
    if action == "enqueue":
        return study.enqueue({"x": 0.5})
    if action == "ask" or not running:
        return study.ask()
    trial = running[0]
    if action == "report":
        return study.tell_intermediate(trial.id, len(trial.scores), study.params(trial.id)["x"])
    return study.requeue(trial.id) if action == "requeue" else study.tell(trial.id, 1)


actions = st.sampled_from(["ask", "report", "report", "report", "tell", "requeue", "enqueue"])


class Accidents(RuleBasedStateMachine):
    """`twin` has no journal, and gets just the calls that were acknowledged."""

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.path = Path(self.folder.name, "journal")
        self.twin = Optimizer({"x": Float(0, 1)}, Median(1))
        self.study = Optimizer({"x": Float(0, 1)}, Median(1), journal=self.path, fsync=False)
        self.harm = None  # What has happened to the file since the last acknowledged call.
        self.foreign = None

    def data(self):
        return self.path.read_bytes() if self.path.exists() else b""

    def put(self, data, in_place):
        if not in_place:
            self.path.unlink(missing_ok=True)
        self.path.write_bytes(data)

    @rule(action=actions)
    def call(self, action):
        if self.foreign:
            SEEN["refused"] += 1
            with pytest.raises(JournalError, match="move that file away"):
                act(self.study, action)
        else:
            assert act(self.study, action) == act(self.twin, action)
            SEEN[f"went on after {self.harm}"] += 1
            self.harm = None

    @precondition(lambda self: not self.foreign)
    @rule(
        action=actions,
        room=st.integers(0, 40),
        failure=st.sampled_from([OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()]),
    )
    def call_that_cannot_be_written(self, action, room, failure):
        with disk_with_room_for(room, failure), pytest.raises((JournalError, KeyboardInterrupt)):
            act(self.study, action)
        SEEN["full disk", self.harm is None] += 1

    @rule()
    def delete(self):
        self.path.unlink(missing_ok=True)
        self.harm, self.foreign = "deletion", None

    @precondition(lambda self: not self.foreign)
    @rule(share=shares, in_place=st.booleans())
    def shorten(self, share, in_place):
        data = self.data()
        self.put(data[: int(share * len(data))], in_place)
        self.harm = "shortening"

    @precondition(lambda self: not self.foreign and not self.harm)
    @rule(ending=st.sampled_from([b"\n", b"\r\n"]), in_place=st.booleans())
    def convert_line_endings(self, ending, in_place):
        self.put(self.data().replace(b"\r\n", b"\n").replace(b"\n", ending), in_place)
        SEEN["converted"] += 1

    @rule(share=shares, in_place=st.booleans())
    def edit(self, share, in_place):
        data = self.data()
        at = int(share * len(data))
        self.foreign = data[:at] + b"!" + data[at:]
        self.put(self.foreign, in_place)

    @precondition(lambda self: not self.foreign)
    @rule(close_first=st.booleans())
    def reopen(self, close_first):
        older = self.study
        if close_first or not self.path.exists():
            older.close()
        self.study = Optimizer(journal=self.path, fsync=False)
        with pytest.raises(JournalError, match=r"is closed|taken it over"):
            older.ask()
        SEEN["reopened", close_first, self.harm is None] += 1
        self.harm = None

    @invariant()
    def memory_and_file_agree(self):
        assert self.study.history == self.twin.history
        if self.foreign:
            assert self.data() == self.foreign
        elif not self.harm:
            assert read_journal(self.path).history == self.twin.history

    def teardown(self):
        self.delete()
        self.study.close()
        assert read_journal(self.path).history == self.twin.history
        assert audit(self.path).mismatches == 0
        self.folder.cleanup()


def test_nothing_acknowledged_is_lost():
    wanted = {"refused", "converted", "went on after deletion", "went on after shortening"}
    wanted |= {("full disk", True), ("full disk", False)}
    wanted |= {("reopened", closed, whole) for closed in (True, False) for whole in (True, False)}
    for attempt in range(MOST_ROUNDS):
        machine = seed(attempt)(Accidents)
        run_state_machine_as_test(machine, settings=settings(stateful_step_count=40))
        if set(SEEN) >= wanted:
            return
    pytest.fail(f"the machine met only {SEEN}")
