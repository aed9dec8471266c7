import csv
import subprocess
import sys
from html.parser import HTMLParser

import optuna
import pytest
from matplotlib.figure import Figure

from n4m_pure import Curves, Median, Patience, compare, simulate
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
    assert "The steps 10 to 30 were renumbered 0 to 2" in text
    assert "The winner, trial X, was lost. Prune (Median): the score 0.9 at step 0" in text
    assert "at step 10" in command(*arguments, "--raw-steps").out
    assert (
        "catch_up=True"
        in command("simulate", table, *MINIMIZE, "--rule", "Hyperband(81)", "--raw-steps").out
    )


def test_json_stays_strict_without_a_finisher(table, command):
    for name in ("simulate", "compare"):
        assert command(name, table, *MINIMIZE, "--rule", "Threshold(upper=0)", "--json").json


def test_compare_prints_a_table_and_a_line_of_code_whatever_the_processes(command):
    arguments = "compare", DIGITS, *MINIMIZE, "--orders", 2
    text = command(*arguments, "--processes", 1).out
    assert text == command(*arguments, "--processes", 3).out
    assert text.splitlines()[3].split() == [
        "rule",
        "front",
        "steps",
        "used",
        "regret",
        "winner",
        "lost",
    ]
    for words in ("Hyperband(27)", "Recommended: ", "Optimizer(pruner=", "adaptive sampler"):
        assert words in text


def test_the_recommended_code_runs(command):
    text = command(
        "compare", DIGITS, *MINIMIZE, "--rule", "Patience(Median(), 3)", "--orders", 2
    ).out
    exec(
        "\n".join(line.strip() for line in text.splitlines() if line.startswith("    ")),
        names := {"optuna": optuna},
    )
    assert names["study"].pruner.rule == Patience(Median(), 3)


def test_compare_claims_no_saving_that_censored_curves_cannot_support(tmp_path, command):
    rows = [f"a,{step},2,done" for step in range(9)] + ["b,0,1,pruned"]
    (tmp_path / "cut.csv").write_text("\n".join(["trial,step,score,status", *rows]))
    text = command("compare", tmp_path / "cut.csv", *MINIMIZE, "--rule", "Never()").out
    for words in (
        "1 of 2 curves were cut short",
        "from 100.0% up to 180.0%",
        "no saving that is certain",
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
    assert [link[:15] for link in page.links] == ["data:image/png;"] * 3
    assert set(names) <= set(page.texts)
    assert any(text.startswith("Keep (") for text in page.texts)
    assert "\\x1b[2Jwipe" in command("inspect", path).out


def test_the_plots_are_matplotlib_functions():
    curves = Curves.of([[1, 1], [2, 2], [3, 0]], direction="minimize")
    comparison, axes = compare(curves, [Median(1)]), Figure().subplots(3)
    assert plot_front(comparison, axes[0]) is axes[0]
    legend = plot_curves(simulate(Median(1), curves), axes[1]).get_legend()
    assert {"cut here", "winner: trial 2 (lost)"} <= {
        text.get_text() for text in legend.get_texts()
    }
    ticks = plot_survival(comparison.results[0], curves, axes[2]).get_xticklabels()
    assert [tick.get_text() for tick in ticks] == ["2", "0", "1"]


def test_every_public_table(shared_data, command):
    with open(shared_data / "index.csv") as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        rule, final = ("PairedRacing()", "mean") if "folds/" in row["file"] else ("Pace()", "last")
        options = "--direction", row["direction"], "--rule", rule, "--final", final, "--json"
        result = command("simulate", shared_data / row["file"], *options).json
        assert 0 < result["steps_used"] < result["steps_total"]
        assert result["regret"] >= 0
    assert len(rows) > 20
