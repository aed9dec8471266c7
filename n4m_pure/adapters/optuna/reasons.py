"""Keeps the reason for a prune with its trial, in Optuna's own storage."""

from __future__ import annotations

import re
from contextlib import suppress

import optuna
from optuna import Study
from optuna.exceptions import UpdateFinishedTrialError
from optuna.trial import FrozenTrial

from n4m_pure.rules import Rule, Verdict

ATTRIBUTE = "pruned_because"
_SENTENCE = re.compile(r"Prune \((\w+)\): (.*)\.", re.DOTALL)


def store(study: Study, trial: FrozenTrial, verdict: Verdict) -> None:
    """As a user attribute, which Optuna's tables and its dashboard show."""
    # A pruner is given no public way to write. Optuna's own pruners take this one.
    with suppress(UpdateFinishedTrialError):
        study._storage.set_trial_user_attr(trial._trial_id, ATTRIBUTE, str(verdict))


def stored(trial: FrozenTrial, rule: Rule | None = None) -> Verdict | None:
    """The verdict without its evidence. It is signed by `rule`, if one of that name gave it."""
    parts = _SENTENCE.fullmatch(str(trial.user_attrs.get(ATTRIBUTE)))
    if parts is None or trial.state is optuna.trial.TrialState.COMPLETE:
        return None
    return Verdict(True, parts[2], rule if type(rule).__name__ == parts[1] else None)
