"""Chooses within a source, by the user's options or on evidence, and keeps account of it."""

from __future__ import annotations

import fnmatch
from collections import Counter
from collections.abc import Collection, Mapping

import attrs

from n4m_pure.errors import DataError
from n4m_pure.readers import names


def flag(option: str) -> str:
    return f"--{option} (in Python, {option}=...)"


@attrs.define
class Choices:
    """An option that is `given` and never comes to be `chosen` is refused in the end."""

    source: str
    given: Mapping[str, str]
    chosen: dict[str, str] = attrs.Factory(dict)
    passed_over: dict[str, list[str]] = attrs.Factory(dict)
    notes: list[str] = attrs.Factory(list)
    counts: Counter[str] = attrs.Factory(Counter)

    def error(self, problem: str) -> DataError:
        return DataError(f"{self.source}: {problem}")

    def note(self, what: str, which: Collection[object]) -> None:
        if which:
            self.notes.append(f"{what}: {names.listed(which)}.")

    def has_steps(self, header: Collection[str]) -> bool:
        return bool(names.steps(header) or names.matching(self.given.get("step"), header))

    def choose(
        self, role: str, among: Collection[str], likely: list[str] | None = None, hint: str = ""
    ) -> str:
        """The name that the user gave, or else the only likely one."""
        wanted, likely = self.given.get(role), list(among) if likely is None else likely
        found = likely if wanted is None else names.matching(wanted, among)
        if len(found) == 1:
            self.chosen[role] = found[0]
            rivals = among if role == "metric" else likely
            self.passed_over[role] = [name for name in rivals if name != found[0]]
            return found[0]
        if not among:
            raise self.error(f"it holds no {role}")
        if found:
            problem = f"the {role} could be {names.listed(found)}; choose"
        else:
            lack = f"cannot tell the {role}" if wanted is None else f"there is no {role} {wanted!r}"
            problem = f"{lack} among {names.listed(among)}; name"
        raise self.error(f"{problem} one with {flag(role)}{hint}")

    def metric(self, among: Collection[str], hint: str = "") -> str:
        """The only score. A training score counts only where nothing else could be one."""
        likely = names.scores(among)
        if len(among) == 1 and not names.named(names.RATE, among):
            likely = list(among)
        elif likely and likely == names.named(f"(.*_)?({names.TRAINING}).*", likely):
            likely = [name for name in among if not names.fits(names.NO_SCORE, name)]
        return self.choose("metric", among, likely, hint)

    def several(self, option: str, among: Collection[str]) -> list[str]:
        """Those that the user listed, as in "a,b" or "run*"."""
        self.chosen[option], found = self.given[option], set[str]()
        for wanted in filter(None, map(str.strip, self.given[option].split(","))):
            own = (
                names.matching(wanted, among)
                if "*" not in wanted
                else fnmatch.filter(among, wanted)
            )
            if not own:
                raise self.error(
                    f"{flag(option)} lists {wanted!r}, not one of {names.listed(among)}"
                )
            found.update(own)
        return [name for name in among if name in found]
