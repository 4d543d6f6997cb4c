"""What the release and today's code are both given: an upstream, variables and calls."""

import threading
from contextlib import contextmanager
from pathlib import Path

from tests.access.team import TOKENS, Team
from tests.support import Upstream, serve_http

PROJECT = Path(__file__).with_name("project")
ARCHIVE = Path(__file__).with_name("7965e77.tar.xz")
STORES = ("sqlite", "redis")
ITEMS = [{"id": number, "phone": "555-0100"} for number in range(1, 18)]
MAILBOX = ("ann-box", "ann's mail key 0123")
RESERVATION = {"sku": "轴承", "quantity": 2, "price": 1.1, "2fa": "007"}
PAGED = {
    "pages": ("erp_list_items", {}),
    "cursors": ("erp_list_moves", {}),
    "trimmed": ("erp_list_shelves", {}),
    "table": ("erp_customers_list", {}),
    "query": ("erp_in_cities", {"cities": ["上海", "Oslo"]}),
}
CALLS = {
    "rest": ("erp_fetch_item", {"sku": "A 1", "since": "2025-01-01", "top": 2, "X-Trace": "t"}),
    "invalid": ("erp_fetch_item", {"sku": "A1", "since": "soon"}),
    "error in a 200": ("erp_fetch_item", {"sku": "none"}),
    "soap": ("query_order", {"order_no": "so1", "least": "19.90"}),
    "row": ("erp_customers_get", {"id": 2}),
    "filtered row": ("erp_customers_get", {"id": 4}),
    "count": ("erp_customers_count", {}),
    "refused by a hook": ("erp_reserve", {"sku": "A1", "quantity": 101}),
    "extra tool": ("stock_for_order", {"order_no": "so1"}),
    "riskier tool": ("reserve_unasked", {}),
    "plain function": ("in_a_thread", {}),
    "confirmed write": ("erp_reserve", RESERVATION),
    "confirmed extra tool": ("reserve_one", {"sku": "A1"}),
}
_ORDER = b"""<e:Envelope xmlns:e="http://schemas.xmlsoap.org/soap/envelope/"><e:Body>
<t:QueryOrderResponse xmlns:t="urn:t"><sku>A1</sku><amount>12345678901234567.10</amount>
</t:QueryOrderResponse></e:Body></e:Envelope>"""
_HEADERS = ("X-Key", "X-Client", "X-Trace", "X-Seen", "X-Caller", "X-Digest", "Authorization")


class Shop(Upstream):
    """While `is_slow`, no build ends, and recounts and the third page of items get no answer."""

    def __init__(self):
        super().__init__(self._answer)
        self.is_slow = False

    def at(self, path):
        return [request for request in self.requests if request.path == path]

    def _answer(self, request):
        path, query = request.path, request.query
        if self.is_slow and (path == "/recounts" or query.get("page") == "3"):
            threading.Event().wait()
        if path == "/items":
            size = int(query["size"])
            return {"rows": ITEMS[(int(query.get("page", 1)) - 1) * size :][:size], "total": 17}
        if path == "/moves":
            end = int(query.get("after", 0)) + 7
            return {"moves": ITEMS[end - 7 : end], "next": str(end) if end < len(ITEMS) else None}
        replies = {
            "/items/none": {"success": False, "msg": "No such part."},
            "/shelves/all": ITEMS,
            "/scan": ITEMS,
            "/soap": (200, _ORDER, {"Content-Type": "text/xml"}),
            "/builds": {"id": "b1"},
            "/builds/b1": {"state": "running" if self.is_slow else "done", "output": "built"},
        }
        item = {"free": 3, "phone": "555-0100", "token": "t", "note": "VIP-7 a@example.com"}
        return replies.get(path, {"data": item})


def variables(upstream):
    return {user.upper(): token for user, token in TOKENS.items()} | {"UPSTREAM": upstream.url}


@contextmanager
def running(folder, upstream, state, redis=None):
    env = variables(upstream) | {
        "MCPGEN_STATE_DIR": str(state),
        "STATE": redis.url if redis else "",
    }
    with serve_http(folder, env=env) as process:
        team = Team(process.url, folder)
        team.process = process
        yield team


def confirmed(team, tool, arguments):
    result = team.call("ann", tool, arguments)
    if token := result.get("error", {}).get("confirm_token"):
        return team.call("ann", tool, arguments | {"confirm_token": token})
    return result


def exchange(team, upstream, tool, arguments):
    """A call's result, and the requests that it caused."""
    upstream.requests.clear()
    result = confirmed(team, tool, arguments)
    sent = [
        [each.method, each.target, each.body.decode(), [each.headers[name] for name in _HEADERS]]
        for each in upstream.requests
    ]
    # An error's wording may improve.
    return {"result": result["error"]["code"] if "error" in result else result, "sent": sent}


def data_from(team, result):
    """The data of a result, and of each that its `more` leads to."""
    found = [result["data"]]
    while more := result.get("more"):
        result = team.call("ann", more["tool"], more["arguments"])
        assert "data" in result, result
        found.append(result["data"])
    return found
