class TooCloseError(Exception):
    """Rounding could decide, so the definition gives no answer to compare with."""
