"""Containers for the state of a view. A change gives a new one, which shares most of the old.

Start from one of the `EMPTY_` values.
"""

from n4m_pure.containers.column import EMPTY_COLUMN, Column
from n4m_pure.containers.log import EMPTY_LOG, Log
from n4m_pure.containers.table import EMPTY_TABLE, Table
from n4m_pure.containers.tournament import Tournament

__all__ = ["EMPTY_COLUMN", "EMPTY_LOG", "EMPTY_TABLE", "Column", "Log", "Table", "Tournament"]
