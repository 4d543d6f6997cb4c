"""orders: OrderService"""

from typing import Literal

from _runtime import UNSET, Soap, Unset


def query_order(*, order_no: str) -> Soap:
    """Status, amount, lines and delivery progress of one sales order (销售订单).

    Use when: the user asks what an order holds or where its parcel is; you need an order's
    SKUs and quantities to check stock.
    Avoid when: the user wants to change an order.
    """
    return Soap("QueryOrder", {"orderNo": order_no})


def list_orders(
    *,
    customer_id: int | Unset = UNSET,
    status: Literal["open", "on_hold", "shipped", "delivered"] | Unset = UNSET,
) -> Soap:
    """Sales orders, newest first, by customer or status.

    Use when: the user asks about a customer's orders and gives no order number.
    Avoid when: the order number is known.
    """
    return Soap("ListOrders", {"customerId": customer_id, "status": status})


def hold_order(*, order_no: str, reason: str) -> Soap:
    """Puts an open order on hold, so that it is not shipped.

    Use when: the user asks to pause or stop an order's delivery.
    Avoid when: the user only asks about an order.
    """
    return Soap("HoldOrder", {"orderNo": order_no, "reason": reason})
