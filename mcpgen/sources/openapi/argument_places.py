"""An operation's parameters and body as arguments, and where each argument is sent."""

from ...model import NamedArguments
from ...runtime.common.web.media import JSON, is_json
from ...runtime.contract.backends.rest import PLACES, USUAL_STYLES, BodyFormat, Place, Style
from .bodies import add_body, bodies_of, offered_bodies
from .nodes import Node
from .parameters import Parameter, Unsent
from .replies import media_range
from .schemas.converter import Schemas
from .schemas.keywords import without_echo
from .signature import Signature


class ArgumentPlaces:
    def __init__(self, schemas: Schemas, unsent: list[Unsent]) -> None:
        self.signature = Signature()
        self.styles: dict[Place, dict[str, Style]] = {}
        self.renamed: dict[Place, dict[str, str]] = {}
        self.query_string: BodyFormat | None = None
        self.body: BodyFormat | None = None
        self.body_schemas: list[Node] = []
        self._schemas = schemas
        self._unsent = unsent
        self._parameters: dict[Place, dict[str, str]] = {place: {} for place in USUAL_STYLES}
        self._bodies: dict[str, NamedArguments | str] = {}

    @property
    def by_keyword(self) -> dict[str, NamedArguments | str]:
        """As `Http` takes them."""
        found = self._parameters.items()
        return {**{place: NamedArguments(names) for place, names in found if names}, **self._bodies}

    def add_all(self, method: str, operation: Node, parameters: list[Parameter]) -> None:
        """In the order in which they get to keep a name that two of them share."""
        for parameter in parameters:
            if parameter.place == "querystring":
                self._add_query_string(parameter)
            elif parameter.place in PLACES and not parameter.is_extra:
                self._add(parameter)
        if offered := offered_bodies(operation, parameters, self._unsent):
            added = add_body(offered, method, self.signature, self._schemas)
            self.body, self._bodies["body"] = added
            self.body_schemas = [body.schema for body in offered]
        for parameter in parameters:
            if parameter.is_extra:
                self._add(parameter)

    def _add(self, parameter: Parameter) -> None:
        name, place = parameter.name, PLACES[parameter.place]
        schema = without_echo(parameter.schema(self._schemas), name)
        argument = self.signature.add(name, parameter.place, schema, required=parameter.required)
        self._parameters[place][name] = argument
        if argument != name:
            self.renamed.setdefault(place, {})[name] = argument
        if (style := parameter.style) != USUAL_STYLES[place]:
            self.styles.setdefault(place, {})[name] = style

    def _add_query_string(self, parameter: Parameter) -> None:
        name = parameter.name or "the query"
        if self.query_string:
            reason, fix = "another parameter is the whole query", "merge the two"
            self._unsent.append(Unsent(name, reason, parameter.node, fix))
        elif offered := bodies_of(name, parameter.node, self._unsent):
            added = add_body(offered, "", self.signature, self._schemas, "query")
            self.query_string, self._bodies["query_string"] = added


def settle_managed_headers(
    parameters: list[Parameter], accept: str | None, body: BodyFormat | None, unsent: list[Unsent]
) -> str | None:
    """The Accept header to send. Of headers that no argument may set, notes those not sent."""
    for parameter in parameters:
        name, stated = parameter.name.lower(), media_range(parameter.stated_value)
        if name == "accept":
            sent = accept or ""
            if is_json(stated) and is_json(sent or stated) and ";" not in sent:
                # It chooses a version of the JSON, where `responses` name none.
                sent = accept = sent if stated == JSON and sent else stated
            is_sent = stated in ("", "*/*", JSON) or stated in sent
        elif name == "content-type":
            is_sent = not stated or body is None or stated == media_range(body.media_type)
        else:
            is_sent = parameter.is_automatic
        if not is_sent:
            reason = "no argument may set that header"
            fix = "if the service needs it, set it with the source's `headers`"
            shown = f"{parameter.name}: {stated}" if stated else parameter.name
            unsent.append(Unsent(shown, reason, parameter.node, fix))
    return accept
