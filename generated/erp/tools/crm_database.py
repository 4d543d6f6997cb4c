"""crm: database"""

from _runtime import UNSET, DescribeTables, Unset


def describe_tables(*, tables: list[str] | Unset = UNSET) -> DescribeTables:
    """Lists the tables, or gives the columns, types, keys and comments of some."""
    return DescribeTables({"tables": tables})
