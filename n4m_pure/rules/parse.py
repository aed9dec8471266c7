"""Reads a rule back from its `repr`. Nothing is evaluated or imported."""

from __future__ import annotations

import ast
import inspect
import math
from collections.abc import Callable, Iterator, Mapping
from reprlib import repr as brief
from typing import Any

from n4m_pure.errors import Error, SettingError
from n4m_pure.rules.protocol import BaseRule, Rule, as_rule

MOST_CHARACTERS = 20_000
MOST_LEVELS = 32

_CONSTANTS = {"inf": math.inf, "nan": math.nan}


def is_shipped(kind: type) -> bool:
    return issubclass(kind, BaseRule) and kind.__module__.startswith(f"{__package__}.")


def shipped_rules() -> dict[str, type[BaseRule]]:
    """Every rule of this library, by name."""

    def descendants(base: type[Any]) -> Iterator[type[Any]]:
        for kind in base.__subclasses__():
            yield kind
            yield from descendants(kind)

    # attrs replaces each class by one with slots, and the first may not have been collected yet.
    return {
        kind.__name__: kind
        for kind in descendants(BaseRule)
        if is_shipped(kind) and not kind.__name__.startswith("_") and "__slots__" in vars(kind)
    }


def parse_rule(
    expression: str, classes: Mapping[str, type[Any]] | None = None, /, **more_classes: type[Any]
) -> Rule:
    """The rule that `expression` builds. Pass your own classes by name, as you would to `dict`.

    >>> parse_rule("Asha(reduction_factor=4)")
    Asha(reduction_factor=4, min_resource=1, every_step=False)
    """
    if not isinstance(expression, str):
        raise SettingError(f"a rule expression must be a string, not {brief(expression)}")
    if len(expression) > MOST_CHARACTERS:
        raise SettingError(f"a rule expression may have at most {MOST_CHARACTERS:,} characters")
    try:
        tree = ast.parse(expression.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        cause = getattr(error, "msg", None) or "it is malformed or nested too deeply"
        raise SettingError(f"cannot read the rule {brief(expression)}: {cause}") from None
    if isinstance(tree, ast.Name):
        tree = ast.Call(tree, [], [])
    if not isinstance(tree, ast.Call):
        raise SettingError(f"{brief(expression)} is not a rule; write a call, such as Median()")
    _limit_nesting(tree)
    return as_rule(_value(tree, {**shipped_rules(), **(classes or {}), **more_classes}))


def _limit_nesting(tree: ast.expr) -> None:
    level: list[ast.AST] = [tree]
    for _ in range(MOST_LEVELS + 1):
        level = [
            child.value if isinstance(child, ast.keyword) else child
            for node in level
            for child in ast.iter_child_nodes(node)
            if isinstance(child, ast.expr | ast.keyword)
        ]
    if level:
        raise SettingError(f"a rule expression may be nested at most {MOST_LEVELS} levels deep")


def _value(node: ast.expr, classes: Mapping[str, type[Any]]) -> Any:
    match node:
        case ast.Call():
            return _built(node, classes)
        case ast.Tuple(items):
            return tuple(_value(item, classes) for item in items)
        case ast.List(items):
            return [_value(item, classes) for item in items]
        case ast.Name(name) if name in _CONSTANTS:
            return _CONSTANTS[name]
        case ast.UnaryOp(ast.USub(), ast.Name("inf")):
            return -math.inf
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        raise SettingError(
            f"cannot read {brief(ast.unparse(node))} in a rule: a setting is a number, "
            "quoted text, True, False, None or a call of another rule"
        ) from None


def _built(call: ast.Call, classes: Mapping[str, type[Any]]) -> Any:
    name = ast.unparse(call.func)
    build = _constructor(name, classes)
    arguments = [_value(argument, classes) for argument in call.args]
    keywords = {keyword.arg or "**": _value(keyword.value, classes) for keyword in call.keywords}
    if len(keywords) < len(call.keywords):
        raise SettingError(f"{name}: a setting is given twice")
    try:
        return build(*arguments, **keywords)
    except Error:
        raise
    except (TypeError, ValueError) as error:
        known = ", ".join(inspect.signature(build).parameters) or "none"
        cause = str(error).rpartition("__init__() ")[2]
        raise SettingError(f"{name}: {cause} (its settings: {known})") from None


def _constructor(name: str, classes: Mapping[str, type[Any]]) -> Callable[..., Any]:
    if name in classes:
        return classes[name]
    owner, _, method = name.partition(".")
    if owner in classes and not method.startswith("_"):
        named_constructor = vars(classes[owner]).get(method)
        if isinstance(named_constructor, classmethod):
            return named_constructor.__get__(None, classes[owner])
    from difflib import get_close_matches

    close = get_close_matches(name.capitalize(), classes, n=1)
    hint = f"did you mean {close[0]}?" if close else f"the rules are {', '.join(sorted(classes))}"
    raise SettingError(f"there is no rule named {brief(name)}; {hint}")
