"""Fills in the reason of a verdict. It runs only when somebody asks."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from string import Formatter
from typing import Any

import attrs

from n4m_pure.errors import RuleError
from n4m_pure.history import Reported
from n4m_pure.rules.verdict import Verdict

WARMING_UP = "step {step} is within the warm-up, which ends at step {rule.warmup_steps}"
"""The reason template for a rule that waits for its setting `warmup_steps`."""

FEWEST_DIGITS = 4
EXACT_DIGITS = 17

_FORMATTER = Formatter()


def _digits_to_tell_apart(values: Iterable[object]) -> int:
    """Keeps a sentence from saying that 0.5 is worse than 0.5."""
    distinct = {value for value in values if isinstance(value, float) and math.isfinite(value)}
    for digits in range(FEWEST_DIGITS, EXACT_DIGITS):
        if len({f"{number:.{digits}g}" for number in distinct}) == len(distinct):
            return digits
    return EXACT_DIGITS


def _spelt(value: object, spec: str | None, digits: int) -> str:
    """`{peers:peer}` gives "1 peer" or "3 peers". Python's own formats, such as .2f, work too."""
    if spec:
        is_a_noun = len(spec) > 1 and spec[:2].isalpha()
        return f"{value} {spec}{'' if value == 1 else 's'}" if is_a_noun else format(value, spec)
    if isinstance(value, float):
        return repr(float(f"{value:.{digits}g}")).removesuffix(".0")
    return str(value)


def _filled(template: str, names: Mapping[str, object], digits: int) -> str:
    """`Formatter.vformat` would take twice as long, and a host may want each prune's reason."""
    pieces = []
    for text, field, spec, conversion in _FORMATTER.parse(template):
        pieces.append(text)
        if field is not None:
            value = names[field] if field in names else _FORMATTER.get_field(field, (), names)[0]
            if conversion:
                value = _FORMATTER.convert_field(value, conversion)
            pieces.append(_spelt(value, spec, digits))
    return "".join(pieces)


def _clause(part: Verdict) -> str:
    action = "prunes" if part.prune else "keeps"
    return f"{type(part.rule).__name__} {action}, as {part.reason.removesuffix('.')}"


@attrs.define(eq=False, weakref_slot=False)
class Sentence:
    """A reason that is yet to be written. See `BaseRule.verdict` for what a template may name."""

    template: str
    rule: object
    report: Reported
    prune: bool
    evidence: Mapping[str, Any]
    parts: Sequence[Verdict]

    def __call__(self) -> str:
        report, evidence = self.report, self.evidence
        digits = _digits_to_tell_apart((report.score, *evidence.values()))
        kind = "diverged score" if report.loss == math.inf else "score"
        the_score = f"the {kind} {_spelt(report.score, None, digits)} at step {report.step}"
        names = {**evidence, "rule": self.rule, "step": report.step, "the_score": the_score}
        if "{first_part}" in self.template and self.parts:
            names["first_part"] = _clause(self.parts[0])
        if "{deciders}" in self.template:
            deciders = (part for part in self.parts if part.prune == bool(self.prune))
            names["deciders"] = "; and ".join(map(_clause, deciders))
        try:
            return _filled(self.template, names, digits)
        except (LookupError, AttributeError, ValueError) as error:
            raise RuleError(
                f"{type(self.rule).__name__}: cannot fill in the reason {self.template!r}: "
                f"{error!r}; it may name {', '.join(names)}, and a brace is written twice"
            ) from None
