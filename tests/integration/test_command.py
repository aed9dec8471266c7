import csv
import os
import re
import signal
import subprocess
import sys
import time
from html.parser import HTMLParser
from pathlib import Path

import pytest
from matplotlib.figure import Figure

from n4m_pure import Curves, Median, Optimizer, Patience, __version__, compare, simulate
from n4m_pure.report import plot_curves, plot_front, plot_survival
from tests.conftest import ROOT

DIGITS = ROOT / "examples" / "digits_mlp.csv"
MINIMIZE = "--direction", "minimize"


@pytest.fixture
def table(tmp_path):
    scores = {"007": [0.4] * 3, "B": [0.5] * 3, "C": [0.6] * 3, "X": [0.9, 0.3, 0.1]}
    rows = (
        f"{trial},{10 * step + 10},{score}\n"
        for trial, curve in scores.items()
        for step, score in enumerate(curve)
    )
    (tmp_path / "table.csv").write_text("trial,step,score\n" + "".join(rows))
    return tmp_path / "table.csv"


def test_simulate(table, command):
    arguments = "simulate", table, *MINIMIZE, "--rule", "Median(min_peers=3)"
    result = command(*arguments, "--json").json
    counts = {"trials": 4, "steps_total": 12, "steps_used": 10, "pruned": 1, "censored": 0}
    assert result.items() >= (counts | {"best_trial": "007", "best_score": 0.4}).items()
    assert result["regret"] == pytest.approx(0.3)
    text = command(*arguments).out
    assert "The winner, trial X, was lost. Prune (Median): the score 0.9 at step 10" in text
    assert command(*arguments, "--raw-steps").out == text
    renumbered = command(*arguments, "--renumber").out
    assert "The steps 10 to 30 were renumbered 0 to 2" in renumbered
    assert "the score 0.9 at step 0" in renumbered
    assert "catch_up=True" in command("simulate", table, *MINIMIZE, "--rule", "Hyperband(81)").out


def test_simulate_within_a_budget(table, command):
    arguments = "simulate", table, *MINIMIZE, "--rule", "Never()"
    result = command(*arguments, "--budget", 11, "--json").json
    assert [one["trial"] for one in result["anytime"]] == ["007", "X"]
    assert result["best_within_budget"] == {"steps": 3, "time": 3, "trial": "007", "score": 0.4}
    assert "within the budget  none" in command(*arguments, "--time-budget", 2.5).out


def test_a_witness_is_replayed_from_its_json(tmp_path, command):
    options = DIGITS, *MINIMIZE, "--rule", "Asha()"
    printed = command("orders", *options, "--workers", 4, "--samples", 9, "--json")
    (path := tmp_path / "witness.json").write_text(printed.out)
    replaying, trial = ("simulate", *options, "--witness", path), printed.json["witness"]["trial"]
    assert "needs --workers 4" in command(*replaying).error
    pruned, survived = (
        command(*replaying, "--workers", 4, "--side", side, "--json").json
        for side in ("pruned", "survived")
    )
    assert survived["best_trial"] == trial != pruned["best_trial"]


def test_each_json_has_a_manifest(table, command):
    journal = ROOT / "tests" / "golden" / "journal_v2.jsonl"
    on_tables = [(name, table, *MINIMIZE) for name in ("simulate", "compare", "orders", "inspect")]
    manifests = [
        command(*arguments, "--json").json["manifest"]
        for arguments in [*on_tables, ("audit", journal), ("explain", journal, 0)]
    ]
    assert {manifest["version"] for manifest in manifests} == {__version__}
    assert [len({one["data"] for one in part}) for part in (manifests[:4], manifests[4:])] == [1, 1]
    assert manifests[1]["settings"] == {
        "workers": 1,
        "orders": 32,
        "trials": 4,
        "regret_weight": 10,
    }


MINE = """
import attrs
from n4m_pure import BaseRule

@attrs.frozen
class Above(BaseRule):
    limit: float

    def judge(self, history, report):
        return self.verdict(report, report.loss > self.limit, "so it is")
"""


def program(*arguments, **options):
    return subprocess.Popen([sys.executable, "-m", "n4m_pure", *map(str, arguments)], **options)


def test_a_users_rule_comes_from_the_module_that_they_name(tmp_path, command, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (path := tmp_path / "my_rules.py").write_text(MINE)
    arguments = "compare", DIGITS, *MINIMIZE, "--rule", "Warmup(Above(0.5), 2)", "--orders", 2
    assert "no rule named 'Above'" in command(*arguments).error
    text = command(*arguments, "--module", path, "--processes", 2).out
    exec(
        "\n".join(line.strip() for line in text.splitlines() if line.startswith("    ")),
        names := {},
    )
    with Optimizer(pruner=names["study"].pruner.rule, journal=tmp_path / "study") as study:
        assert study.tell_intermediate(study.ask().id, 2, 1).prune
    assert "--module" in command("audit", tmp_path / "study").error
    assert command("audit", tmp_path / "study", "--module", "my_rules").status == 0
    for module, cause in (
        ("absent", "cannot import"),
        ("absent.py", "no file"),
        ("json", "no class"),
    ):
        assert cause in command(*arguments, "--module", module).error


@pytest.mark.parametrize("direction", ["minimize", "maximize"])
def test_scores_at_the_end_of_the_floats(direction, tmp_path, command):
    rows = (
        f"{n},{step},{(-1) ** (n + step) * (1.7 - n / 99)}e308"
        for n in range(12)
        for step in range(3)
    )
    (path := tmp_path / "huge.csv").write_text("\n".join(["trial,step,score", *rows]))
    for final in ("last", "mean"):
        options = path, "--direction", direction, "--final", final, "--json"
        assert command("compare", *options, "--orders", 4, "--html", tmp_path / "page.html").json
        assert command("simulate", *options).json["relative_regret"] <= 1


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="it needs /dev/full")
@pytest.mark.parametrize("closed", [False, True])
def test_the_page_is_written_though_standard_output_is_full_or_closed(closed, table, tmp_path):
    with open("/dev/full", "w") as full:
        run = program(
            *("compare", table, *MINIMIZE, "--rule", "Never()", "--html", tmp_path / "page.html"),
            stdout=full,
            stderr=subprocess.PIPE,
            preexec_fn=(lambda: os.close(1)) if closed else None,
        )
    [line] = [line for line in run.communicate()[1].splitlines() if b"font cache" not in line]
    assert (run.returncode, line.startswith(b"n4m-pure: error: standard output: ")) == (1, True)
    assert (tmp_path / "page.html").read_text().endswith("</html>\n")


WAITING = """
import os, pathlib, time

class Waiting:
    def decide(self, *report):
        pathlib.Path(__file__).with_name(f"{os.getpid()}.pid").touch()
        time.sleep(60)
"""


@pytest.mark.parametrize("victim", ["a worker", "the command"])
def test_no_worker_outlives_a_kill(victim, tmp_path):
    (tmp_path / "waiting.py").write_text(WAITING)
    options = "--rule", "Waiting()", "--module", tmp_path / "waiting.py", "--processes", 2
    run = program("compare", DIGITS, *MINIMIZE, *options, stderr=subprocess.PIPE, text=True)
    while len(workers := list(tmp_path.glob("*.pid"))) < 2:
        assert run.poll() is None
        time.sleep(0.05)
    os.kill(int(workers[0].stem) if victim == "a worker" else run.pid, signal.SIGTERM)
    # The pipe stays open for as long as any worker lives.
    lines = run.communicate(timeout=30)[1].splitlines()
    # From Python 3.14 on, multiprocessing says that it has cleaned up after a killed parent.
    lines = [line for line in lines if not re.search("resource_tracker|warnings.warn", line)]
    assert ["a worker process was killed" in line for line in lines] == [True] * (
        victim == "a worker"
    )


def test_json_stays_strict_without_a_finisher(table, command):
    for name in ("simulate", "compare"):
        assert command(name, table, *MINIMIZE, "--rule", "Threshold(upper=0)", "--json").json


def test_compare_prints_a_table_and_a_line_of_code_whatever_the_processes(command):
    arguments = "compare", DIGITS, *MINIMIZE, "--orders", 2
    text = command(*arguments, "--processes", 1).out
    assert text == command(*arguments, "--processes", 3).out
    answer, saving, risk, *_ = text.splitlines()
    assert answer == "Recommended: Pace()"
    assert saving.startswith("In a new sweep of 80 trials like these, it should save about ")
    assert risk.startswith("Expect to end ")
    for words in ("Hyperband(27)", "Optimizer(pruner=", "last_step=26", "adaptive sampler"):
        assert words in text


def test_the_recommended_code_runs(command):
    text = command(
        "compare", DIGITS, *MINIMIZE, "--rule", "Patience(Median(), 3)", "--orders", 2
    ).out
    exec(
        "\n".join(line.strip() for line in text.splitlines() if line.startswith("    ")),
        names := {},
    )
    assert names["study"].pruner.rule == Patience(Median(), 3)


def test_compare_claims_no_saving_that_censored_curves_cannot_support(tmp_path, command):
    rows = [f"a,{step},2,done" for step in range(9)] + ["b,0,1,pruned"]
    (tmp_path / "cut.csv").write_text("\n".join(["trial,step,score,status", *rows]))
    text = command("compare", tmp_path / "cut.csv", *MINIMIZE, "--rule", "Never()").out
    for words in (
        "1 of 2 curves were cut short",
        "No rule is recommended: 1 of 2 curves were stopped early",
        " to 100%",
    ):
        assert words in text


def test_orders(table, command):
    arguments = "orders", table, *MINIMIZE, "--rule", "Median(min_peers=3)"
    result = command(*arguments, "--json").json
    assert (result["exhaustive"], result["order_dependent"]) == (True, ["B", "C", "X"])
    witness = result["witness"]
    assert (witness["pruned"]["verdict"]["prune"], witness["survived"]["verdict"]["prune"]) == (
        True,
        False,
    )
    assert "one swap decides the fate of trial X" in command(*arguments).out
    sampled = command("orders", DIGITS, *MINIMIZE, "--rule", "Never()", "--samples", 2).out
    assert "other orders may still change one" in sampled


def test_inspect_needs_no_direction(table, command):
    facts = command("inspect", table, "--json").json
    assert facts.items() >= {"metric": "score", "direction": None, "last_step": 30}.items()
    assert "needs --direction" in command("inspect", table).out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "required"),
        (("simulate", DIGITS), "--direction minimize or --direction maximize"),
        (("simulate", "absent.csv", *MINIMIZE), "cannot read absent.csv: No such file"),
        (("simulate", DIGITS, *MINIMIZE, "--rule", "Median(0)"), "min_peers must be"),
        (("simulate", DIGITS, *MINIMIZE, "--workers", "many"), "--workers"),
        (("simulate", DIGITS, *MINIMIZE, "--seed", "-1"), "seed must be"),
        (("compare", DIGITS, *MINIMIZE, "--workers", "0"), "workers must be"),
        (("compare", DIGITS, *MINIMIZE, "--rule", "OnObjective(Median(), 1)"), "no objective"),
        (("compare", DIGITS, *MINIMIZE, "--html", DIGITS), "was left alone"),
        (("compare", DIGITS, *MINIMIZE, "--html", "no/such/page.html"), "cannot write"),
        (("audit", DIGITS), "not the header of a journal"),
    ],
)
def test_bad_input_is_one_line(arguments, cause, command):
    assert cause in command(*arguments).error


def test_the_program_shows_no_traceback_and_reads_a_pipe():
    def run(text):
        arguments = [sys.executable, "-m", "n4m_pure", "simulate", "/dev/stdin", *MINIMIZE]
        return subprocess.run(arguments, input=text, capture_output=True, text=True)

    assert run("trial,step,score\na,0,1\n").returncode == 0
    refused = run("trial,step,score\na,0,x\n")
    assert (refused.returncode, refused.stderr.count("\n")) == (2, 1)


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.texts = set(), [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


def test_names_stay_text_in_the_page_and_the_terminal(tmp_path, command):
    names = [r"$\frac{ <script>x</script>$", "\x1b[2Jwipe", "=1+1", "学习"]
    with open(path := tmp_path / "odd.csv", "w", newline="", encoding="utf-8") as file:
        rows = [
            (name, step, n + 1 / (step + 1)) for n, name in enumerate(names) for step in range(3)
        ]
        csv.writer(file).writerows(
            [("trial", "step", "score"), *rows, ("gone", 0, "nan"), ("far", 0, 1e308)]
        )
    assert command("compare", path, *MINIMIZE, "--html", tmp_path / "page.html").status == 0
    page = Page((tmp_path / "page.html").read_text(encoding="utf-8"))
    assert "script" not in page.tags
    assert [link[:15] for link in page.links] == ["data:image/png;"] * 4
    assert set(names) <= set(page.texts)
    assert any(text.startswith("Keep (") for text in page.texts)
    assert "\\x1b[2Jwipe" in command("inspect", path).out


def test_the_plots_are_matplotlib_functions():
    curves = Curves.of([[1, 1], [2, 2], [3, 0]], direction="minimize")
    comparison, axes = compare(curves, [Median(1)]), Figure().subplots(3)
    assert plot_front(comparison, axes[0]) is axes[0]
    assert "Median(min_peers=1)" in [text.get_text() for text in axes[0].texts]
    legend = plot_curves(simulate(Median(1), curves), axes[1]).get_legend()
    assert {"cut here", "winner: trial 2 (lost)"} <= {
        text.get_text() for text in legend.get_texts()
    }
    ticks = plot_survival(comparison.results[0], curves, axes[2]).get_xticklabels()
    assert [tick.get_text() for tick in ticks] == ["2", "0", "1"]


def test_every_public_table(public_tables, command):
    with open(public_tables / "index.csv") as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        rule, final = ("PairedRacing()", "mean") if "folds/" in row["file"] else ("Pace()", "last")
        options = "--direction", row["direction"], "--rule", rule, "--final", final, "--json"
        result = command("simulate", public_tables / row["file"], *options).json
        assert 0 < result["steps_used"] < result["steps_total"]
        assert result["regret"] >= 0
    assert rows
