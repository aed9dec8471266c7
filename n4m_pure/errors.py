"""Every error that the library raises on purpose. A refused call changes nothing."""


class Error(Exception):
    """The base of the errors that are raised on purpose. A refused call changes nothing."""


class SettingError(Error, ValueError):
    """A setting of a rule, a study or a replay is not allowed."""


class RuleError(Error, TypeError):
    """Something given as a rule is not one, or answered with something other than a verdict."""


class EventError(Error, ValueError):
    """A trial id, step, score or status is not allowed."""


class UnknownTrialError(EventError, KeyError):
    """The trial was never started."""

    def __str__(self) -> str:
        # KeyError would wrap the message in quotes.
        return Exception.__str__(self)


class DuplicateTrialError(EventError):
    """The trial was already started."""


class FinishedTrialError(EventError):
    """The trial has ended, and takes no further event."""


class ConflictingReportError(EventError):
    """The trial already reported another score at this step."""


class StepOrderError(EventError):
    """A rule that needs rising steps met a report that came after a higher step."""


class DataError(Error, ValueError):
    """Recorded curves cannot be read or used."""


class JournalError(Error):
    """A journal cannot be opened, read or written."""


class JournalLockedError(JournalError):
    """Another writer has the journal open."""


class SpaceExhaustedError(Error):
    """The sampler has no parameters left to try."""


class MissingExtraError(Error, ImportError):
    """An optional package is not installed."""


class MissedRungsWarning(UserWarning):
    """A study's steps miss every rung, so its rule can never prune."""


class NoPeersWarning(UserWarning):
    """A study's trials do not share their steps, so its rule has nothing to compare them with."""


class Pruned(Exception):  # noqa: N818  It is no error.
    """`params.report` raises it to end a pruned trial, and `optimize` catches it."""
