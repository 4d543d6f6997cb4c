"""stock: stock"""

from _runtime import UNSET, Http, Unset


def get_stock(*, sku: str) -> Http:
    """Units on hand, reserved and available for one SKU (库存).

    Use when: the user asks whether there is enough of a part.
    Avoid when: only the part's name is known.
    """
    return Http("GET", "/stock/{sku}", path={"sku": sku})


def search_stock(
    *,
    keyword: str | Unset = UNSET,
    max_available: int | Unset = UNSET,
    page_index: int | Unset = UNSET,
    page_size: int | Unset = UNSET,
) -> Http:
    """Finds parts and their stock by a word in the name or SKU.

    Use when: the user names a part without its SKU; the user asks what is running low.
    Avoid when: the SKU is known.
    """
    return Http(
        "POST",
        "/stock/search",
        body={
            "keyword": keyword,
            "maxAvailable": max_available,
            "pageIndex": page_index,
            "pageSize": page_size,
        },
    )


def reserve_stock(*, sku: str, quantity: int, order_no: str) -> Http:
    """Reserves units of one SKU for an order, which lowers what is available.

    Use when: the user asks to set stock aside for an order.
    Avoid when: the user only asks whether there is enough.
    """
    return Http(
        "POST",
        "/stock/reservations",
        body={"sku": sku, "quantity": quantity, "orderNo": order_no},
    )


def rebuild_index() -> Http:
    """Rebuilds the index behind the stock search.

    It changes no stock.

    Use when: the user says that the search misses a part that exists.
    """
    return Http("POST", "/stock/index")
