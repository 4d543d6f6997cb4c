"""Signing in to the pages: with a token, or at the issuer with a code and PKCE."""

import base64
import hashlib
import re
import secrets
import time
from typing import Any
from urllib.parse import quote_plus, urlencode

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from ....common.errors import ToolError
from ...service import Service
from ..identity import Identities
from ..layout.markup import Child, notice, tag
from ..layout.site import Site, View
from .sessions import Sessions, form_of

_CALLBACK = "/sign-in/callback"
_FLOW_SECONDS = 600
_PAGE = re.compile(r"/|/(approvals|credentials)(/[a-z0-9]+)?")


class SignIn:
    def __init__(
        self, service: Service, identities: Identities, sessions: Sessions, site: Site
    ) -> None:
        self._sealer = service.sealer
        self._identities = identities
        self._sessions = sessions
        self._site = site
        oauth = identities.oauth
        self._client_id = service.environment.expand(oauth.client_id or "") if oauth else ""
        secret = oauth.client_secret if oauth else None
        self._client_secret = service.environment.secret(secret) if secret else None
        self._flow_cookie = f"{site.cookie}.sign_in"

    def routes(self) -> list[Route]:
        routes = [
            Route("/sign-in", self._with_token, methods=["POST"]),
            Route("/sign-out", self._sign_out, methods=["POST"]),
        ]
        if self._client_id:
            routes += [
                Route("/sign-in/oauth", self._to_issuer),
                Route(_CALLBACK, self._from_issuer),
            ]
        return routes

    def form(
        self,
        request: Request,
        wanted: str | None,
        problem: str | None = None,
        *,
        is_form_kept: bool = False,
    ) -> Response:
        view = View(self._site, request, self.own_page(wanted))
        say = view.say
        if is_form_kept:
            problem = "Your session has ended. Sign in again: what you typed has been kept."
        ways: list[Child] = []
        if self._client_id:
            link = self._site.href("/sign-in/oauth", next=view.route)
            button = tag("a", say("Use single sign-on"), href=link, class_="button primary")
            hint = tag("p", say("Sign in with your company account."))
            ways += [tag("div", hint, tag("div", button, class_="actions"), class_="card")]
        if self._identities.static or not self._client_id:
            field = tag("input", type="password", name="token", required="", autocomplete="off")
            hint = tag("small", say("The token with which you connect to this server."))
            button = tag("button", say("Sign in"), class_=None if self._client_id else "primary")
            label = tag("label", say("Access token"), hint, field)
            form = view.form("/sign-in", label, tag("div", button, class_="actions"))
            ways += [tag("div", form, class_="card")]
        said = notice("warning" if is_form_kept else "bad", say(problem)) if problem else None
        return view.page(say("Sign in"), said, *ways, status=401)

    def own_page(self, wanted: str | None) -> str:
        """Only the server's own pages are returned to."""
        return wanted if wanted and _PAGE.fullmatch(wanted) else self._site.sections[0].route

    async def _with_token(self, request: Request) -> Response:
        form = await form_of(request)
        token = form.get("token", "").strip().removeprefix("Bearer ")
        return await self._begin(request, token, form.get("next"))

    async def _sign_out(self, request: Request) -> Response:
        _, form = await self._sessions.posted(request)
        response = self._site.redirect(self.own_page(form.get("next")))
        await self._sessions.end(request, response)
        return response

    async def _to_issuer(self, request: Request) -> Response:
        assert self._identities.issuer
        state, verifier = secrets.token_urlsafe(16), secrets.token_urlsafe(48)
        challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest())
        query = {
            **self._client_fields(),
            "response_type": "code",
            "state": state,
            "code_challenge": challenge.decode().rstrip("="),
            "code_challenge_method": "S256",
        }
        if self._identities.scopes:
            query["scope"] = " ".join(sorted(self._identities.scopes))
        url = await self._identities.issuer.endpoint("authorization_endpoint")
        response = RedirectResponse(f"{url}{'&' if '?' in url else '?'}{urlencode(query)}", 303)
        # In a cookie: that ties the answer to this browser, and strangers cannot fill the store.
        route = self.own_page(request.query_params.get("next"))
        sealed = await self._sealer.seal([state, verifier, route, time.time() + _FLOW_SECONDS])
        self._site.set_cookie(response, self._flow_cookie, sealed, _FLOW_SECONDS)
        return response

    async def _from_issuer(self, request: Request) -> Response:
        answer, issuer = request.query_params, self._identities.issuer
        assert issuer
        try:
            flow = await self._sealer.unseal(request.cookies.get(self._flow_cookie, ""))
            state, verifier, route, expires = flow
        except (ToolError, ValueError):
            problem = "This sign-in was not begun in this browser. Start again."
            return self.form(request, None, problem)
        is_from_issuer = answer.get("iss", issuer.url).rstrip("/") == issuer.url.rstrip("/")
        if answer.get("state") != state or expires < time.time() or not is_from_issuer:
            return self.form(request, route, "This sign-in is out of date. Start again.")
        if "code" not in answer:
            return self.form(request, route, "The authorization server did not sign you in.")
        grant = {"grant_type": "authorization_code", "code": answer["code"]}
        options: dict[str, Any] = {
            "data": {**self._client_fields(), **grant, "code_verifier": verifier}
        }
        if self._client_secret:
            options["auth"] = (quote_plus(self._client_id), quote_plus(self._client_secret))
        tokens = await issuer.request("POST", await issuer.endpoint("token_endpoint"), **options)
        if "access_token" not in tokens:
            problem = "The authorization server gave no token for this sign-in."
            return self.form(request, route, problem)
        response = await self._begin(request, str(tokens["access_token"]), route)
        self._site.set_cookie(response, self._flow_cookie, "", 0)
        return response

    async def _begin(self, request: Request, token: str, wanted: str | None) -> Response:
        identity = await self._identities.of(token)
        scopes = identity.caller.scopes if identity else None
        if not identity or (scopes is not None and not self._identities.scopes <= scopes):
            return self.form(request, wanted, "The server does not accept that token.")
        response = self._site.redirect(self.own_page(wanted))
        await self._sessions.begin(identity.caller, token, response)
        return response

    def _client_fields(self) -> dict[str, str]:
        return {
            "client_id": self._client_id,
            "redirect_uri": self._site.address.url(_CALLBACK),
            "resource": self._site.address.url("/mcp"),
        }
