"""The OAuth2 client credentials grant (RFC 6749, section 4.4)."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import quote_plus, urlencode, urljoin

from multidict import CIMultiDict

from ....common.errors import CredentialsRejected, ToolError, UpstreamDown
from ....common.values import parse_json
from ....contract.backends.auth import OAuth2Auth
from ....model.source import Source
from ..addresses import parse_address, with_pair
from ..connections import Connections
from ..failures import bounded
from ..messages import WebRequest, WebResponse
from ..secrets import Secrets
from ..settings import configured_url
from .tokens import Token


def token_url(auth: OAuth2Auth, source: Source, request_url: str) -> str:
    url = source.environment.expand(auth.token_url)
    if "://" in url:
        return url
    # Against the base, since arguments help to make the request's own path.
    base = configured_url(source) or urljoin(request_url, "/")
    return urljoin(base.partition("?")[0].rstrip("/") + "/", url)


def token_request(
    auth: OAuth2Auth, url: str, secrets: Secrets, variables: Mapping[str, str]
) -> WebRequest:
    address = parse_address(url, "The token_url", secrets)
    client = secrets.text(auth.client_id, variables)
    secret = secrets.secret(auth.client_secret, variables)
    encoded_secret = secrets.register(quote_plus(secret))
    headers = CIMultiDict(
        {"Content-Type": "application/x-www-form-urlencoded", "Accept": "application/json"}
    )
    form = {"grant_type": "client_credentials"}
    if auth.scopes:
        form["scope"] = secrets.text(" ".join(auth.scopes), variables)
    for name, value in auth.params.items():
        form[name] = secrets.named(name, value, variables)
    if auth.client_auth == "body":
        form |= {"client_id": client, "client_secret": secret}
    else:
        headers["Authorization"] = secrets.basic(quote_plus(client), encoded_secret)
    request = WebRequest("POST", address.url, headers, urlencode(form).encode())
    for pair in address.secret_query:
        request.url = with_pair(request.url, pair)
    return request


async def fetch_token(request: WebRequest, connections: Connections) -> Token:
    try:
        response = await connections.exchange(request, None)
    except UpstreamDown as error:
        # Never AnswerLost: the call that wants the token has not been sent.
        raise UpstreamDown(error.code, f"Cannot get an OAuth2 token. {error.message}") from None
    reply = _json_object(response)
    token = reply.get("access_token")
    if response.status < 300 and token and isinstance(token, str):
        try:
            return Token(token, float(reply["expires_in"]))
        except (KeyError, TypeError, ValueError):
            return Token(token, None)
    message = f"The OAuth2 token service answered HTTP {response.status} and gave no token."
    if response.status >= 500 or response.status == 429:
        raise UpstreamDown("unavailable", f"{message} Try again later.", status=response.status)
    raise (CredentialsRejected if response.status in (400, 401) else ToolError)(
        "not_configured",
        f"{message} Ask the user to check token_url, client_id, client_secret and scopes; some "
        "services need `client_auth: body`.",
        status=response.status,
        body=bounded({key: reply[key] for key in reply if key.startswith("error")} or None),
    )


def _json_object(response: WebResponse) -> dict[str, Any]:
    try:
        reply = parse_json(response.body.decode("utf-8-sig"))
    except ValueError:
        return {}
    return reply if isinstance(reply, dict) else {}
