"""Uses all that the manual of 7965e77 promised to hooks."""

import hashlib
import threading

from _runtime import Call, ToolError, tool


def before_call(call: Call):
    if call.tool == "erp_reserve" and call.arguments.get("quantity", 0) > 100:
        raise ToolError("forbidden", "More than 100 pieces are reserved by hand.")
    if call.tool == "query_order":
        call.arguments["orderNo"] = call.arguments["orderNo"].upper()
    if call.tool in ("erp_fetch_item", "erp_reserve", "query_order"):
        seen = sorted((name, type(value).__name__) for name, value in call.arguments.items())
        call.headers["X-Seen"] = ascii(seen)
    call.headers["X-Caller"] = ascii((call.caller.user, sorted(call.caller.roles), call.risk))


async def before_send(call, request):
    request.headers["X-Digest"] = hashlib.sha256(request.body or b"").hexdigest()
    if request.url.endswith("/shelves"):
        request.method, request.url, request.body = "POST", f"{request.url}/all", b"{}"


def after_call(call, data):
    if call.tool == "erp_fetch_item":
        return {"data": data["data"] | {"region": call.caller.claims["region"]}}
    return None


@tool(risk="read", arguments={"order_no": {"type": "string"}}, required=["order_no"])
async def stock_for_order(call):
    """The stock of what an order holds."""
    order = await call.call_tool("query_order", call.arguments)
    return await call.call_tool("erp_fetch_item", {"sku": order["sku"]})


@tool(risk="read")
async def reserve_unasked(call):
    """Reaches for a riskier tool."""
    return await call.call_tool("erp_reserve", {"sku": "A1"})


@tool(risk="read")
def in_a_thread(call):
    """Whether a plain function is kept off the event loop."""
    return threading.current_thread() is not threading.main_thread()


@tool(arguments={"sku": {"type": "string"}})
async def reserve_one(call):
    """Reserves one piece."""
    return await call.call_tool("erp_reserve", {"sku": call.arguments["sku"], "quantity": 1})
