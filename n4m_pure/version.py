"""The version of this library, which the package's metadata and each journal take from here."""

__version__ = "0.2.0"
"""The version of this library."""
