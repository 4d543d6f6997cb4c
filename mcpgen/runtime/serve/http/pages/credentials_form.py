"""The form for a caller's credentials, with a card for each account."""

from collections.abc import Mapping

from starlette.responses import Response

from ....contract.sources import SourceSettings
from ....features.caller_credentials import Saved, UserCredentials, Values
from ..layout.markup import Child, tag
from ..layout.site import View
from .credential_checks import has_login

ROUTE = "/credentials"


class CredentialsForm:
    def __init__(self, credentials: UserCredentials, sources: Mapping[str, SourceSettings]) -> None:
        self._declared, by_source = credentials.declared, credentials.by_source
        self._with_login = {name for name in sources if has_login(sources[name], by_source[name])}
        self._accounts: dict[tuple[str, ...], list[str]] = {}
        """The variables, by the sources that use them."""
        for name in self._declared:
            users = tuple(source for source, names in by_source.items() if name in names)
            self._accounts.setdefault(users, []).append(name)

    def label(self, name: str) -> str:
        return self._declared[name].label or name

    def page(
        self, view: View, said: Child, draft: Child, saved: Saved, typed: Values, *, may_force: bool
    ) -> Response:
        def button(action: str, text: str, style: str | None = None) -> Child:
            return tag("button", view.say(text), name="do", value=action, class_=style)

        cards = [self._card(view, sources, saved, typed) for sources in self._accounts]
        buttons = tag(
            "div",
            button("save", "Save", "primary"),
            button("save_unchecked", "Save without checking") if may_force else None,
            button("forget", "Forget all", "destructive") if saved.values else None,
            class_="actions",
        )
        promise = "They are stored encrypted and used for your calls only. No model sees them."
        return view.page(
            view.say("Your credentials"),
            said,
            tag("p", view.say(promise)),
            view.form(ROUTE, draft, *cards, buttons),
        )

    def _card(self, view: View, sources: tuple[str, ...], saved: Saved, typed: Values) -> Child:
        names = self._accounts[sources]
        state, style = "Not entered", ""
        hint = "The service tests them only at your next call."
        if self._with_login.intersection(sources):
            hint = "Saving tries them at the service first."
        if saved.refused.intersection(names):
            state, style = "Not in use", "bad"
            hint = "The service did not accept these. Correct them, or press Save to try again."
        elif saved.values.keys() >= set(names):
            state, style = "Stored", "good"
        badge = tag("span", view.say(state), class_=f"badge {style}")
        return tag(
            "section",
            tag("h2", ", ".join(sources), " ", badge),
            tag("p", view.say(hint), class_="dim"),
            *(self._field(view, name, saved.values, typed) for name in names),
            class_="card",
        )

    def _field(self, view: View, name: str, stored: Values, typed: Values) -> Child:
        options, placeholder = self._declared[name], None
        if options.secret and name in typed:
            placeholder = view.say("Kept as you typed it")
        elif name in stored:
            placeholder = view.say("Stored. Type here to replace it.")
        field = tag(
            "input",
            # With a sign in front, so that no variable has the name of the form's own fields.
            name=f"${name}",
            type="password" if options.secret else "text",
            value=None if options.secret else (stored | typed).get(name),
            placeholder=placeholder,
            autocomplete="new-password" if options.secret else "off",
            autocapitalize="none",
            spellcheck="false",
        )
        hint = tag("small", options.description) if options.description else None
        return tag("label", self.label(name), hint, field)
