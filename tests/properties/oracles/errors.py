from n4m_pure.testing import NoAnswerError


class TooCloseError(NoAnswerError):
    """Rounding could decide, so the definition gives no answer to compare with."""
