"""Runs each code sample of the manual, page by page, and each example. See also test_recipes."""

import doctest
import re
import runpy
import shlex
import shutil
import subprocess
import sys

import pytest

from n4m_pure.cli import main
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RUN_ELSEWHERE = ("frameworks.md", "api.md")  # By test_recipes, and as the docstrings' doctests.


def blocks_of(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")


def check_doctest(text, names):
    sample = doctest.DocTestParser().get_doctest(text, names, "sample", None, 0)
    failures = []
    doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(
        sample, out=failures.append, clear_globs=False
    )
    assert not failures, failures[0]
    names.update(sample.globs)


def check_commands(text, capsys):
    for line, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n|\n)*)", text, re.MULTILINE):
        program, *arguments = shlex.split(line)
        assert (program, main(arguments)) == ("n4m-pure", 0)
        printed = [" ".join(row.split()) for row in capsys.readouterr().out.splitlines()]
        for row in shown.splitlines():
            assert row in ("", "...") or " ".join(row.split()) in printed


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks_of(page) and page.name not in RUN_ELSEWHERE],
    ids=lambda page: page.name,
)
def test_samples(page, scratch, capsys):
    names = {"__name__": "__main__"}
    for language, text in blocks_of(page):
        assert language in ("python", "pycon", "console", "sh")
        if language == "python" and "from ray import" not in text:  # tests/ray runs that one.
            exec(text, names)
        elif language == "pycon":
            check_doctest(text, names)
        elif language == "console":
            check_commands(text, capsys)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]


@pytest.mark.parametrize("name", ["pls_components", "mlp_tpe_hyperband", "cross_validation"])
def test_an_example_saves_steps(name, capsys):
    runpy.run_path(ROOT / "examples" / f"{name}.py")
    used, total = map(int, re.match(r"(\d+) of (\d+)", capsys.readouterr().out).groups())
    assert 0 < used < total


def test_a_users_code_passes_strict_mypy(tmp_path):
    sample = ROOT / "tests" / "integration" / "typed_program.py"
    command = [sys.executable, "-m", "mypy", "--strict", "--cache-dir", tmp_path, sample]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
    assert runpy.run_path(sample)["pruned"] > 0


def test_importing_loads_no_optional_or_command_line_package():
    program = "import sys, n4m_pure; print(*{name.partition('.')[0] for name in sys.modules})"
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert "attr" in loaded
    assert not loaded & {
        "argparse",
        "ftfy",
        "hypothesis",
        "matplotlib",
        "optuna",
        "ray",
        "tqdm",
        "yaml",
    }


@pytest.mark.parametrize(
    ("module", "package"),
    [
        ("testing", "hypothesis"),
        ("report", "matplotlib"),
        ("adapters.optuna", "optuna"),
        ("adapters.ray", "ray"),
        ("adapters.sklearn", "sklearn"),
    ],
)
def test_a_missing_extra_is_named(module, package):
    program = f"import sys; sys.modules['{package}'] = None; import n4m_pure.{module}"
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert f"MissingExtraError: this needs {package}" in result.stderr
