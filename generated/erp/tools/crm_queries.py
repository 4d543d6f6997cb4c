"""crm: queries"""

from _runtime import Query


def top_customers(*, city: str) -> Query:
    """The customers of one city, highest spend first.

    Use when: the user asks who the biggest customers in a city are.
    """
    return Query(
        "SELECT id, name, spend "
        "FROM customers "
        "WHERE city = :city AND deleted = 0 "
        "ORDER BY spend DESC",
        {"city": city},
    )
