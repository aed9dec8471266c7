"""Writes docs/api.md from the docstrings. It reads the source, so it needs no optional package."""

import ast
import re
import textwrap
from collections.abc import Iterator
from functools import cache
from inspect import cleandoc
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs" / "api.md"

# A name that several modules export is listed in the first of them.
SECTIONS = {
    "Containers": "n4m_pure.containers",
    "Histories": "n4m_pure.history",
    "Statistics": "n4m_pure.history.statistics",
    "Rules": "n4m_pure.rules",
    "Checks of settings": "n4m_pure.rules.settings",
    "Studies": "n4m_pure.shell",
    "Spaces and samplers": "n4m_pure.search",
    "Optuna": "n4m_pure.adapters.optuna",
    "scikit-learn": "n4m_pure.adapters.sklearn",
    "Ray Tune": "n4m_pure.adapters.ray",
    "Readers": "n4m_pure.readers",
    "Replays": "n4m_pure.replay",
    "Plots": "n4m_pure.report",
    "Testing": "n4m_pure.testing",
    "Errors and the version": "n4m_pure",
}
OPENING = """# API reference

Every public name, under the path from which to import it. This page is made from the docstrings
by `make api`. New to the library? Start with [the words that it uses](terms.md).
"""


class Definition(NamedTuple):
    name: str
    node: ast.stmt
    doc: str | None


@cache
def tree_of(module: str) -> ast.Module:
    path = ROOT.joinpath(*module.split("."))
    return ast.parse(
        (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_bytes()
    )


def definitions_in(body: list[ast.stmt]) -> dict[str, Definition]:
    """A variable's docstring is the string that follows it."""
    found = {}
    for node, following in pairwise([*body, None]):
        match node:
            case ast.ClassDef(name) | ast.FunctionDef(name):
                found[name] = Definition(name, node, ast.get_docstring(node))
            case ast.AnnAssign(ast.Name(name)) | ast.Assign([ast.Name(name)]):
                is_text = isinstance(following, ast.Expr) and isinstance(
                    following.value, ast.Constant
                )
                doc = cleandoc(following.value.value) if is_text else None
                found[name] = Definition(name, node, doc)
    return found


def exports_of(module: str) -> list[str]:
    return ast.literal_eval(definitions_in(tree_of(module).body)["__all__"].node.value)


def home_of(module: str, name: str) -> str | None:
    """The module that defines it. None where it is itself a module."""
    if name in definitions_in(tree_of(module).body):
        return module
    [origin] = {
        node.module
        for node in ast.walk(tree_of(module))
        if isinstance(node, ast.ImportFrom) and name in [alias.name for alias in node.names]
    }
    return None if origin == module else home_of(origin, name)


def members_of(node: ast.ClassDef, module: str) -> dict[str, Definition]:
    """With those of its private bases, which have no entry of their own."""
    members, neighbours = {}, definitions_in(tree_of(module).body)
    for base in map(ast.unparse, node.bases):
        if base.startswith("_"):
            members |= members_of(neighbours[base].node, module)
    return members | definitions_in(node.body)


def call_of(name: str, node: ast.FunctionDef) -> str:
    arguments = re.sub(r"^(self|cls)(, |$)", "", ast.unparse(node.args))
    result = "" if node.name == "__init__" else f" -> {ast.unparse(node.returns)}"
    return f"{name}({arguments}){result}"


def constructor_of(name: str, members: dict[str, Definition]) -> str | None:
    """None for a class that users get from the library, and never make."""
    if "__init__" in members:
        return call_of(name, members["__init__"].node)
    arguments = []
    for field, node, _ in members.values():
        if not isinstance(node, ast.AnnAssign) or "ClassVar" in ast.unparse(node.annotation):
            continue
        options = {"default": ast.unparse(node.value)} if node.value else {}
        if options.get("default", "").startswith("attrs.field"):
            options = {one.arg: ast.unparse(one.value) for one in node.value.keywords}
        if options.get("init") == "False":
            continue
        if field.startswith("_") or "factory" in options:
            return None
        if "kw_only" in options and "*" not in arguments:
            arguments.append("*")
        default = f"={options['default']}" if "default" in options else ""
        arguments.append(f"{field}: {ast.unparse(node.annotation)}{default}")
    each_has_an_entry = all(
        one.doc for one in members.values() if isinstance(one.node, ast.AnnAssign)
    )
    has_defaults = any("=" in argument for argument in arguments)
    return f"{name}({', '.join(arguments)})" if has_defaults or not each_has_an_entry else None


def signature_of(definition: Definition) -> str:
    name, node, _ = definition
    match node:
        case ast.FunctionDef() if "property" in map(ast.unparse, node.decorator_list):
            return f"{name}: {ast.unparse(node.returns)}"
        case ast.FunctionDef():
            return call_of(name, node)
        case ast.AnnAssign(annotation=ast.Name("TypeAlias")):
            return f"{name} = {ast.unparse(node.value)}"
        case ast.AnnAssign():
            return f"{name}: {ast.unparse(node.annotation)}"
    return name


def prose(doc: str) -> str:
    return "\n\n".join(
        f"```pycon\n{part}\n```" if part.startswith(">>>") else part for part in doc.split("\n\n")
    )


def entry(path: str, definition: Definition, home: str) -> Iterator[str]:
    name, node, doc = definition
    is_a_class = isinstance(node, ast.ClassDef)
    members = members_of(node, home) if is_a_class else {}
    signature = constructor_of(name, members) if is_a_class else signature_of(definition)
    yield f"### `{path}.{name}`"
    if signature not in (None, name):
        yield f"`{signature}`"
    if is_a_class and (bases := [one for one in map(ast.unparse, node.bases) if one[0] != "_"]):
        yield f"Derives from {', '.join(f'`{base}`' for base in bases)}."
    yield prose(doc)
    if shown := [one for one in members.values() if one.doc and not one.name.startswith("_")]:
        yield "\n".join(
            f"- `{signature_of(one)}`<br>\n{textwrap.indent(prose(one.doc), '  ')}" for one in shown
        )


def page() -> str:
    contents, parts, listed = [], [], set()
    for title, module in SECTIONS.items():
        contents.append(f"[{title}](#{title.lower().replace(' ', '-')})")
        parts.append(f"## {title}")
        if module != "n4m_pure":
            parts.append(prose(ast.get_docstring(tree_of(module))))
        for name in exports_of(module):
            home = home_of(module, name)
            if home and (home, name) not in listed:
                listed.add((home, name))
                definition = definitions_in(tree_of(home).body)[name]
                if definition.doc is None:
                    raise SystemExit(f"{home}.{name} is public, and has no docstring")
                is_on_top = name in exports_of("n4m_pure") and home_of("n4m_pure", name) == home
                parts += entry("n4m_pure" if is_on_top else module, definition, home)
    return "\n\n".join([OPENING.rstrip(), " ·\n".join(contents), *parts]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
