"""crm: customers"""

from typing import Any

from _runtime import UNSET, Table, Unset


def customers_list(
    *,
    where: dict[str, Any] | Unset = UNSET,
    fields: list[str] | Unset = UNSET,
    order_by: list[str] | str | Unset = UNSET,
    limit: int | Unset = UNSET,
) -> Table:
    """Customers (客户) with their city, level, contact and total spend.

    Use when: the user looks for a customer by name, city or level.
    Avoid when: the customer's id is known.
    """
    return Table(
        "customers",
        "list",
        {"where": where, "fields": fields, "order_by": order_by, "limit": limit},
    )


def customers_get(*, id: int) -> Table:
    """One customer, by the id that an order carries.

    Use when: the user asks who placed an order or how to reach them.
    """
    return Table("customers", "get", {"id": id})


def customers_count(
    *,
    where: dict[str, Any] | Unset = UNSET,
    group_by: list[str] | Unset = UNSET,
    sum: list[str] | Unset = UNSET,
    avg: list[str] | Unset = UNSET,
    min: list[str] | Unset = UNSET,
    max: list[str] | Unset = UNSET,
    order_by: list[str] | str | Unset = UNSET,
    limit: int | Unset = UNSET,
) -> Table:
    """How many customers match a filter.

    Use when: the user wants a number and no list.
    """
    return Table(
        "customers",
        "count",
        {
            "where": where,
            "group_by": group_by,
            "sum": sum,
            "avg": avg,
            "min": min,
            "max": max,
            "order_by": order_by,
            "limit": limit,
        },
    )
