"""A study's settings, which are the first line of its journal."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import attrs

from n4m_pure.errors import Error, JournalError, SettingError
from n4m_pure.history import Direction
from n4m_pure.history.inputs import as_direction, as_last_step
from n4m_pure.journal.values import Fields, restored_values
from n4m_pure.rules import Rule, parse_rule, settings
from n4m_pure.rules.nesting import races_folds, revisions_within, rules_within
from n4m_pure.search import Categorical, Float, GridSampler, Int, RandomSampler, Sampler, Space
from n4m_pure.version import __version__

FORMAT = "n4m-pure-journal"
VERSION = 2

_DIMENSIONS: dict[str, Any] = {"float": Float, "int": Int, "categorical": Categorical}
_SAMPLERS: dict[str, Any] = {"random": RandomSampler, "grid": GridSampler}
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


def _described(value: Any, kinds: Mapping[str, Any]) -> dict[str, Any]:
    for name, kind in kinds.items():
        if type(value) is kind:
            return {"kind": name, **attrs.asdict(value)}
    return {"kind": getattr(value, "journal_name", type(value).__name__)}


def _built(description: Mapping[str, Any], kinds: Mapping[str, Any]) -> Any:
    fields = restored_values(description)
    return kinds[fields.pop("kind")](**fields)


def _describe_rule(rule: Rule) -> str:
    text = repr(rule)
    if _ADDRESS.search(text):
        raise SettingError(
            f"a journal names its rule by repr, and {text} will differ in the next process; "
            "make the rule a frozen attrs class or dataclass"
        )
    return text


def describe_sampler(sampler: Sampler) -> dict[str, Any]:
    return _described(sampler, _SAMPLERS)


@attrs.frozen(kw_only=True)
class Header:
    """The rule and the sampler are descriptions: reading a header imports and evaluates nothing."""

    rule: str = attrs.field(validator=attrs.validators.instance_of(str))
    direction: Direction | tuple[Direction, ...]
    space: Space = attrs.field(factory=dict)
    seed: int = attrs.field(default=0, validator=settings.integer(least=0))
    sampler: Mapping[str, Any] | None = None  # None where a host, such as Ray, chose parameters.
    last_step: int | None = None
    folds: bool = False  # Its rule races folds.
    library: str = __version__
    revisions: Mapping[str, int] = attrs.field(factory=dict)  # A rule that is absent is at 1.

    @classmethod
    def of(cls, rule: Rule, **settings: Any) -> Header:
        """The header of a new study."""
        folds, revisions = races_folds(rule), revisions_within(rule)
        return cls(rule=_describe_rule(rule), folds=folds, revisions=revisions, **settings)

    def to_fields(self) -> Fields:
        space = {name: _described(values, _DIMENSIONS) for name, values in self.space.items()}
        fields = attrs.asdict(self, recurse=False)
        return {"format": FORMAT, "version": VERSION, **fields, "space": space}

    @classmethod
    def from_fields(cls, fields: Fields) -> Header:
        sampler = fields["sampler"]
        if sampler is not None and sampler["kind"] in _SAMPLERS:
            sampler = describe_sampler(_built(sampler, _SAMPLERS))
        header = cls(
            rule=fields["rule"],
            direction=as_direction(fields["direction"]),
            space={name: _built(values, _DIMENSIONS) for name, values in fields["space"].items()},
            seed=fields["seed"],
            sampler=sampler,
        )
        if fields["version"] == 1:
            return attrs.evolve(header, folds=races_folds(header.shipped_rule()), library="0.1.0")
        return attrs.evolve(
            header,
            last_step=as_last_step(fields["last_step"]),
            folds=fields["folds"],
            library=fields["library"],
            revisions=dict(fields["revisions"]),
        )

    def shipped_rule(self) -> Rule | None:
        try:
            return parse_rule(self.rule)
        except Error:
            return None

    def shipped_sampler(self) -> Sampler | None:
        if self.sampler is None or self.sampler["kind"] not in _SAMPLERS:
            return None
        sampler: Sampler = _built(self.sampler, _SAMPLERS)
        return sampler

    def names_rule(self, rule: Rule) -> bool:
        """Also where the rule has since gained a setting, and has that at its default."""
        if self.rule == repr(rule):
            return True
        try:
            classes = {type(part).__name__: type(part) for part in rules_within(rule)}
            return parse_rule(self.rule, classes) == rule
        except Error:
            return False

    def required_rule(self, path: object, argument: str) -> Rule:
        rule = self.shipped_rule()
        if rule is None:
            raise JournalError(
                f"{path} was written under {self.rule[:200]!r}, which holds a user's rule, "
                f"and a journal never imports code: pass that rule in Python, as {argument}=..., "
                "or name its module to the command, with --module"
            )
        return rule

    def refuse_conflicts(self, path: object, rule: Rule | None, **given: object) -> None:
        """Settings that are None were left out."""
        if rule is not None and not self.names_rule(rule):
            given = {"rule": rule, **given}
        for name, value in given.items():
            if value is not None and value != getattr(self, name):
                raise SettingError(
                    f"{path} was written with the {name} {getattr(self, name)}, not {value}; "
                    "give the same or leave the setting out to resume, or use a new journal"
                )
