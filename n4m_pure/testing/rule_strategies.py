"""Strategies for the shipped rules, made from their fields: a new rule needs no entry here."""

from __future__ import annotations

from types import NoneType, SimpleNamespace
from typing import Any, Literal, get_args, get_origin, get_type_hints

import attrs
from hypothesis import reject
from hypothesis import strategies as st

from n4m_pure.errors import SettingError
from n4m_pure.rules import Rule
from n4m_pure.rules.nesting import objectives_for
from n4m_pure.rules.parse import shipped_rules

# Small values, which generated histories can get past.
_VALUES: dict[object, tuple[object, ...]] = {
    bool: (False, True),
    int: (0, 1, 2, 3, 4, 9),
    float: (0.0, 1.0, 0.05, 0.25, 0.5, 2.0, 25.0, 50.0, 90.0),
    NoneType: (None,),
}
_SEVERAL_RULES = tuple[Rule, ...]


def _values_of(hint: Any) -> list[object]:
    if get_origin(hint) is Literal:
        return list(get_args(hint))
    if options := get_args(hint):
        return [value for option in options for value in _values_of(option)]
    return list(_VALUES[hint])


def _accepts(field: Any, value: object) -> bool:
    try:
        field.validator(SimpleNamespace(), field, value)
    except SettingError:
        return False
    return True


def _built(kind: type[Any], settings: dict[str, Any]) -> Any:
    try:
        return kind(*settings.pop("rules", ()), **settings)
    except SettingError:  # Two settings contradict each other.
        reject()


def _of_kind(kind: type[Any], inner: st.SearchStrategy[Rule]) -> st.SearchStrategy[Rule]:
    hints = get_type_hints(kind)
    settings: dict[str, st.SearchStrategy[Any]] = {}
    for field in attrs.fields(kind):
        if hints[field.name] is Rule:
            settings[field.name] = inner
        elif hints[field.name] == _SEVERAL_RULES:
            settings[field.name] = st.lists(inner, min_size=1, max_size=3)
        elif field.init:
            values = [value for value in _values_of(hints[field.name]) if _accepts(field, value)]
            default = [] if field.default is attrs.NOTHING else [field.default]
            settings[field.name] = st.sampled_from(values + default)
    return st.fixed_dictionaries(settings).map(lambda drawn: _built(kind, drawn))


def _combines(kind: type[Any]) -> bool:
    return any(hint in (Rule, _SEVERAL_RULES) for hint in get_type_hints(kind).values())


def rules(*kinds: type[Any], depth: int = 2) -> st.SearchStrategy[Rule]:
    """Shipped rules with varied settings, of the given classes or else of any for one objective.

    Combinators nest at most `depth` deep.
    """
    shipped = list(shipped_rules().values())
    for kind in kinds:
        if kind not in shipped:
            raise SettingError(f"rules() draws shipped rules, and {kind!r} is none")
    chosen = kinds or [kind for kind in shipped if depth > 0 or not _combines(kind)]
    inner = st.deferred(lambda: rules(depth=depth - 1))
    drawn = st.one_of([_of_kind(kind, inner) for kind in sorted(chosen, key=_combines)])
    return drawn if kinds else drawn.filter(lambda rule: objectives_for(rule) == 1)
