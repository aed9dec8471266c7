"""Published rules as a user might write them, each with switches for ordinary bugs.

A rule with no bug is correct, and its module's `definition` is its naive reference.
"""
