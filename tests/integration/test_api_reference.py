"""The reference is written from the source text. Here it is held against the imported package."""

import inspect
import re
import runpy
from importlib import import_module
from importlib.util import find_spec

import pytest

from tests.conftest import ROOT

PAGE = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
ENTRIES = dict(re.findall(r"^### `([\w.]+)`\n(.*?)(?=^##|\Z)", PAGE, re.MULTILINE | re.DOTALL))
# Those that are a part of a rule, of the command or of the journal's format export nothing more.
PACKAGES = [
    ".".join(path.parent.relative_to(ROOT).parts)
    for path in sorted(ROOT.glob("n4m_pure/**/__init__.py"))
    if "__all__" in path.read_text()
]


def public_values(module):
    for name in module.__all__:
        if inspect.ismodule(value := getattr(module, name)):
            yield from public_values(value)
        else:
            yield name, value


def entry_of(name, value):
    for path, text in ENTRIES.items():
        module, _, listed = path.rpartition(".")
        if listed == name and getattr(import_module(module), name) is value:
            return text
    pytest.fail(f"{name} is not in the reference")


def own_members(kind):
    """One that overrides a public base's is described there."""
    bases = [base for base in kind.__mro__[1:] if not base.__name__.startswith("_")]
    inherited = {name for base in bases for name in dir(base)}
    names = {*dir(kind), *inspect.get_annotations(kind)}
    return {name for name in names - inherited if not name.startswith("_")}


def test_the_page_is_up_to_date():
    assert runpy.run_path(ROOT / "docs" / "write_api.py")["page"]() == PAGE, "run make api"


@pytest.mark.parametrize("package", PACKAGES)
def test_no_public_name_is_missing(package):
    if package.endswith(".ray") and not find_spec("ray"):
        pytest.skip("Ray is not installed")
    missing = []
    for name, value in public_values(import_module(package)):
        text = entry_of(name, value)
        if isinstance(value, type):
            described = set(re.findall(r"`(\w+)", text))
            missing += (f"{name}.{member}" for member in own_members(value) - described)
    assert not missing
