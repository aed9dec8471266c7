"""Settles a study's settings: those that were given, those of its journal, and the defaults."""

from __future__ import annotations

import copy
from typing import Any

import attrs

from n4m_pure.errors import JournalError, SettingError
from n4m_pure.history import Direction
from n4m_pure.history.inputs import as_direction, as_last_step
from n4m_pure.journal.header import Header, describe_sampler
from n4m_pure.rules import Pace, Rule, settings
from n4m_pure.rules.protocol import as_rule
from n4m_pure.search import Assignment, Params, RandomSampler, Request, Sampler, Space
from n4m_pure.search.samplers import as_sampler, assign
from n4m_pure.search.space import as_space
from n4m_pure.shell.study import Assignments, Study


@attrs.frozen
class _AbsentSampler:
    """Lets a study be opened and read without the sampler that it was run with."""

    journal_name: str

    def sample(self, request: Request) -> Params:
        raise SettingError(
            f"this study was run with the sampler {self.journal_name}, and a journal never imports "
            "code: pass that sampler again, as sampler=..., to ask for more trials"
        )


@attrs.frozen
class Setup:
    space: Space
    rule: Rule
    sampler: Sampler
    direction: Direction | tuple[Direction, ...]
    seed: int
    last_step: int | None

    def header(self) -> Header:
        return Header.of(
            self.rule,
            last_step=self.last_step,
            direction=self.direction,
            space=self.space,
            seed=self.seed,
            sampler=describe_sampler(self.sampler),
        )

    def assign(self, study: Study, fixed: Params) -> Assignment:
        history, plan, _ = study
        number, drawn, earlier = len(plan.members), plan.drawn, Assignments(plan.members)
        request = Request(self.space, self.seed, number, drawn, fixed, history, earlier)
        return assign(self.sampler, request)

    def forked(self, rule: Rule | None) -> Setup:
        rule = self.rule if rule is None else as_rule(rule, "pruner")
        return attrs.evolve(self, rule=rule, sampler=copy.copy(self.sampler))


@attrs.frozen
class Given:
    """The settings that a caller named, checked. None stands for one that was left out."""

    space: Space | None
    rule: Rule | None
    sampler: Sampler | None
    direction: Direction | tuple[Direction, ...] | None
    seed: int | None
    last_step: int | None

    @classmethod
    def checked(
        cls, space: Any, pruner: Any, sampler: Any, direction: Any, seed: Any, last_step: Any
    ) -> Given:
        return cls(
            None if space is None else as_space(space),
            None if pruner is None else as_rule(pruner, "pruner"),
            None if sampler is None else as_sampler(sampler),
            None if direction is None else as_direction(direction),
            None if seed is None else settings.as_integer("seed", seed, least=0),
            as_last_step(last_step),
        )

    def with_defaults(self) -> Setup:
        return Setup(
            self.space or {},
            Pace() if self.rule is None else self.rule,
            self.sampler or RandomSampler(),
            self.direction or "minimize",
            self.seed or 0,
            self.last_step,
        )

    def resuming(self, header: Header, path: object) -> Setup:
        if header.sampler is None:
            raise JournalError(
                f"{path} was written by an adapter or a Tracker, and only that can resume it; "
                "read_journal, audit and explain can read it"
            )
        header.refuse_conflicts(
            path,
            self.rule,
            space=self.space,
            sampler=self.sampler and describe_sampler(self.sampler),
            direction=self.direction,
            seed=self.seed,
            last_step=self.last_step,
        )
        rule = header.required_rule(path, "pruner") if self.rule is None else self.rule
        sampler = self.sampler or header.shipped_sampler() or _AbsentSampler(header.sampler["kind"])
        return Setup(header.space, rule, sampler, header.direction, header.seed, header.last_step)
