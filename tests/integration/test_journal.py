import errno
import json
import math
import os
import shutil
import signal
import struct
import subprocess
import sys
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from n4m_pure import (
    Asha,
    Float,
    GridSampler,
    History,
    Int,
    JournalError,
    JournalLockedError,
    Median,
    Optimizer,
    SettingError,
    Warmup,
    audit,
    explain,
    read_journal,
)
from tests.conftest import ROOT
from tests.properties.test_rule_values import Above

VERSION_1 = ROOT / "tests" / "golden" / "journal_v1.jsonl"


def small_study(path):
    """It wrote the golden files too. Returns the history after each call."""
    space = {"rate": Float(0.001, 1, log=True), "depth": Int(1, 4), "shape": [(8, 8), math.inf]}
    with Optimizer(space, Median(1), direction="maximize", seed=7, journal=path) as study:
        calls = [
            lambda: None,
            lambda: study.enqueue({"depth": 2}),
            study.ask,
            lambda: study.tell_intermediate(0, 0, 0.1 + 0.2),
            lambda: study.tell(0, 0.75),
            study.ask,
            lambda: study.tell_intermediate(1, 0, math.nan),
            study.ask,
            lambda: study.tell_result(2, "failed", -math.inf, "naïve\nerror"),
            study.ask,
            lambda: study.requeue(3),
            study.ask,
            lambda: study.tell_intermediate(4, 0, 0.5),
        ]
        return [(call(), study.history)[1] for call in calls]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "study.jsonl"


def test_version_1_still_opens_whole(path, tmp_path):
    shutil.copy(VERSION_1, path)
    assert (audit(path).verdicts, audit(path).mismatches) == (3, 0)
    with Optimizer(journal=path) as study:
        assert study.history == small_study(tmp_path / "fresh")[-1]
        assert read_journal(path).params == read_journal(tmp_path / "fresh").params
        assert study.params(3) == study.params(4)
        assert study.ask().id == 5


def test_every_line_is_strict_json(path):
    small_study(path)
    lines = [json.loads(line, parse_constant=pytest.fail) for line in path.read_text().splitlines()]
    assert (lines[0]["version"], lines[0]["seed"], len(lines)) == (2, 7, 13)
    assert (lines[6]["score"], lines[6]["verdict"]["prune"]) == ({"float": "nan"}, True)


@given(st.lists(st.floats(), min_size=1, max_size=6))
def test_floats_come_back_bit_for_bit(tmp_path_factory, scores):
    path = tmp_path_factory.mktemp("floats") / "study"
    with Optimizer(journal=path, fsync=False) as study:
        study.ask()
        for step, score in enumerate(scores):
            study.tell_intermediate(0, step * 10**20, score)

    def bits(history):
        return [(step, struct.pack("d", score)) for step, score in history.trials[0].scores.items()]

    assert bits(read_journal(path).history) == bits(study.history)


def test_a_journal_cut_at_any_byte_opens_with_all_of_its_whole_entries(path):
    histories = small_study(path)
    data = path.read_bytes()
    for size in range(len(data) + 1):
        path.write_bytes(data[:size])
        entries = data[: size + 1].count(b"\n")
        expected = histories[entries - 1] if entries else History()
        if entries:
            assert read_journal(path).history == expected
            assert path.stat().st_size == size
        with Optimizer(journal=path, fsync=False) as study:
            assert study.history == expected
            study.ask()
        assert read_journal(path).history == study.history


def test_a_last_line_that_a_power_cut_left_blank_is_torn(path):
    history = small_study(path)[-1]
    path.write_bytes(path.read_bytes() + b"\0" * 40 + b'"time":1}\n')
    assert Optimizer(journal=path).history == history
    assert b"\0" not in path.read_bytes()


DAMAGE = {
    "garbage": lambda line: b"\xff\xfe garbage\n",
    "half a line": lambda line: line[:30] + b"\n",
    "a lost line": lambda line: b"",
    "a doubled entry number": lambda line: line.replace(b'"n":3', b'"n":2'),
    "no object": lambda line: b"[1]\n",
    "a missing field": lambda line: line.replace(b'"step"', b'"stop"'),
    "an unknown trial": lambda line: line.replace(b'"trial":0', b'"trial":9'),
    "an unknown event": lambda line: line.replace(b"report", b"rumour"),
    "a bare NaN": lambda line: line.replace(b"0.30000000000000004", b"NaN"),
    "a verdict of the wrong type": lambda line: line.replace(b'"prune":false', b'"prune":0'),
    "endless nesting": lambda line: b"[" * 100_000 + b"\n",
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=list(DAMAGE))
def test_damage_is_an_error_with_its_line_and_the_file_is_left_alone(damage, path):
    small_study(path)
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(data := b"".join([*lines[:3], damage(lines[3]), *lines[4:], b'{"torn']))
    for opening in (lambda: Optimizer(journal=path), lambda: audit(path)):
        with pytest.raises(JournalError, match="line 4: the journal is damaged"):
            opening()
    assert path.read_bytes() == data


@pytest.mark.parametrize(
    "data",
    [b"trial,step,score\n0,0,1\n", b"notes", b'{"a": 1}', b'{"a": 1', b"\n", b"\0\0\0", b"[]\n"],
)
def test_another_file_is_never_overwritten(data, path):
    path.write_bytes(data)
    with pytest.raises(JournalError, match="not the header of a journal"):
        Optimizer(journal=path)
    assert path.read_bytes() == data


def test_paths_that_cannot_hold_a_journal(tmp_path):
    for place, cause in (
        (tmp_path, "directory"),
        (tmp_path / "no" / "such", "No such"),
        (os.devnull, "regular"),
    ):
        with pytest.raises(JournalError, match=cause):
            Optimizer(journal=place)


def test_a_newer_version_is_refused_by_name(path):
    path.write_bytes(VERSION_1.read_bytes().replace(b'"version":1', b'"version":3'))
    with pytest.raises(
        JournalError, match="format version 3, and this n4m_pure reads versions 1 to 2"
    ):
        Optimizer(journal=path)


def test_a_journal_that_went_through_a_windows_editor_still_opens(path):
    path.write_bytes(b"\xef\xbb\xbf" + VERSION_1.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    with Optimizer(journal=path) as study:
        assert study.history == read_journal(VERSION_1).history
        study.ask()
    assert read_journal(path).history == study.history


@pytest.mark.parametrize(
    "conflict",
    [
        {"pruner": Asha()},
        {"direction": "minimize"},
        {"seed": 0},
        {"space": {}},
        {"sampler": GridSampler()},
    ],
)
def test_a_conflicting_setting_is_refused(conflict, path):
    shutil.copy(VERSION_1, path)
    with pytest.raises(SettingError, match="leave the setting out to resume"):
        Optimizer(journal=path, **conflict)
    assert Optimizer(pruner=Median(1), seed=7, journal=path).pruner == Median(1)


def test_a_journal_never_runs_what_it_names(path, tmp_path):
    code = f"__import__('os').mkdir('{tmp_path / 'ran'}')"
    path.write_text(VERSION_1.read_text().replace(repr(Median(1)), code))
    for opening in (lambda: Optimizer(journal=path), lambda: audit(path)):
        with pytest.raises(JournalError, match="never imports code"):
            opening()
    assert "diverged" in str(explain(path, 1))
    assert not (tmp_path / "ran").exists()


def test_a_users_rule_is_passed_again_and_its_words_are_kept(path):
    rule = Warmup(Above(0.5), 1)
    with Optimizer(pruner=rule, journal=path) as study:
        verdicts = [study.tell_intermediate(study.ask().id, step, 0.1) for step in (0, 1)]
    assert Optimizer(pruner=rule, journal=path).history == study.history
    assert audit(path, rule).mismatches == 0
    assert [explain(path, n).chapters[0].verdict.reason for n in (0, 1)] == [
        v.reason for v in verdicts
    ]

    class Nameless:
        decide = rule.decide

    with pytest.raises(SettingError, match="frozen attrs class"):
        Optimizer(pruner=Nameless(), journal=path.with_name("other"))


def test_each_call_is_synced_unless_that_is_traded_away(path, monkeypatch):
    synced = []
    monkeypatch.setattr(
        "n4m_pure.journal.writer.flush", lambda _: synced.append(path.stat().st_size)
    )
    for fsync in (True, False):
        with Optimizer(journal=path, fsync=fsync) as study:
            synced.clear()
            study.ask()
            assert synced == [path.stat().st_size] * fsync


@pytest.mark.parametrize(
    "failure", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()]
)
@pytest.mark.parametrize("cleanup_works", [True, False])
def test_after_a_failed_write_memory_and_file_agree(failure, cleanup_works, path, monkeypatch):
    study, write = Optimizer({"x": Float(0, 1)}, journal=path), os.write
    study.ask()
    study.enqueue({"x": 0.5})
    history = study.history

    def half_then_fail(descriptor, data):
        write(descriptor, data[:20])
        raise failure

    calls = study.ask, lambda: study.tell_intermediate(0, 0, 1), lambda: study.tell(0, 1)
    with monkeypatch.context() as patch:
        patch.setattr(os, "write", half_then_fail)
        if not cleanup_works:
            patch.setattr(os, "ftruncate", lambda *_: write(-1, b""))
        for call in calls:
            with pytest.raises((JournalError, KeyboardInterrupt)) as caught:
                call()
            assert caught.type is KeyboardInterrupt or "still agree" in str(caught.value)
            assert study.history == history == read_journal(path).history
    assert next(call() for call in calls) == (1, {"x": 0.5})
    assert study.history == read_journal(path).history


def python(program, *arguments):
    command = [
        sys.executable,
        "-u",
        "-c",
        f"import os, sys, time\nfrom n4m_pure import *\n{program}",
    ]
    return subprocess.Popen(
        [*command, *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )


def test_a_real_size_limit_loses_nothing(path):
    program = """
import resource
study = Optimizer(journal=sys.argv[1])
resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
try:
    study.optimize(lambda params: iter(range(5)), 100)
except JournalError as error:
    print(error, study.history == read_journal(sys.argv[1]).history)
"""
    assert python(program, path).communicate()[0].endswith("it can be repeated True\n")
    assert path.read_bytes().endswith(b"\n")


@pytest.mark.parametrize("fsync", ["True", "False"])
def test_acknowledged_calls_survive_a_kill_and_the_lock_dies_too(fsync, path):
    program = f"""
study = Optimizer(pruner=Asha(), journal=sys.argv[1], fsync={fsync})
if os.fork() == 0:  # A child that outlives its parent, as a data loader may.
    os.close(1)
    sys.stdin.read()
    os._exit(0)
while True:
    trial = study.ask().id
    for step in range(9):
        pruned = study.tell_intermediate(trial, step, trial * 7 % 11)
        os.write(1, b"%d\\n" % len(study.history.events))
        if pruned:
            break
"""
    for lines_before_the_kill in (3, 20, 60):
        with python(program, path) as writer:
            acknowledged = [writer.stdout.readline() for _ in range(lines_before_the_kill)]
            with pytest.raises(JournalLockedError, match="another writer"):
                Optimizer(journal=path)
            assert audit(path).verdicts >= lines_before_the_kill
            writer.kill()
            writer.wait()
            acknowledged += writer.stdout.readlines()
            with Optimizer(journal=path) as study:
                assert 0 <= len(study.history.events) - int(acknowledged[-1]) <= 3
    assert audit(path).mismatches == 0


@pytest.mark.parametrize("workers", [1, 3])
def test_ctrl_c_leaves_a_journal_that_resumes(workers, path):
    program = f"""
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
def objective(params):
    while True:
        yield 1
        os.write(1, b"%d\\n" % params.id)
        time.sleep(0.01)
Optimizer({{"x": Float(0, 1)}}, Never(), journal=sys.argv[1]).optimize(objective, 9, {workers})
"""
    with python(program, path) as process:
        running = set()
        while len(running) < workers:
            running.add(int(process.stdout.readline()))
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=60)
    with Optimizer(journal=path) as study:
        study.optimize(lambda params: params["x"], workers)
    trials = list(study.history.trials.values())
    assert [trial.status for trial in trials] == ["cancelled"] * workers + ["completed"] * workers
    assert {t.score for t in trials[workers:]} == {study.params(n)["x"] for n in range(workers)}


def test_the_lock_goes_with_its_study(path):
    study = Optimizer(journal=path)
    study.close()
    with pytest.raises(JournalError, match="is closed"):
        study.ask()
    Optimizer(journal=path).ask()
    assert Optimizer(journal=path).ask().id == 1
    with pytest.raises(JournalError, match="a fork needs a new path"):
        study.fork(journal=path)


@pytest.mark.parametrize(
    ("old", "new", "line", "count"),
    [('"prune":true', '"prune":false', 7, 1), ("0.30000000000000004,", "0.1,", 7, 2)],
)
def test_audit_finds_the_first_verdict_that_differs(old, new, line, count, path, command):
    assert command("audit", VERSION_1, "--json").json == {
        "manifest": mock.ANY,
        "verdicts": 3,
        "mismatches": 0,
        "first_mismatch": None,
        "unchecked": 0,
    }
    path.write_text(VERSION_1.read_text().replace(old, new, 1))
    printed = command("audit", path, "--json")
    assert (printed.status, printed.json["mismatches"]) == (1, count)
    assert printed.json["first_mismatch"]["line"] == line
    assert f"line {line}: trial 1, step 0" in command("audit", path).out


def test_explain_tells_a_trials_story(command):
    assert command("explain", VERSION_1, 4).out.splitlines()[2:] == [
        "  step 0, score 0.5: Keep (Median): "
        "the score 0.5 at step 0 is no worse than the median 0.3 of 1 peer.",
        "It is running",
    ]
    assert "naïve\\nerror" in command("explain", VERSION_1, 2).out
    story = command("explain", VERSION_1, 1, "--json").json
    assert (story["status"], story["reports"][0]["verdict"]["evidence"]["peers"]) == ("pruned", 1)
    assert "has no trial '9'" in command("explain", VERSION_1, 9).error
    assert "cannot read" in command("explain", "absent.jsonl", 0).error
