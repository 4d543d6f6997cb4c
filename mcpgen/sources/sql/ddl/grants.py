"""What the account may do with a table, as `init` records it in a saved schema."""

from .tokens import Name, Tokens

ACCOUNT = "mcpgen_account"
"""The grantee that stands for the server's account. Grants to any other are passed over."""

Grants = dict[str, frozenset[str] | None]
"""By privilege, such as `SELECT`: its columns, or None for all."""


def is_for_account(tokens: Tokens) -> bool:
    return bool(tokens.at("GRANT", "REVOKE ALL")) and tokens.rest[-1].text == ACCOUNT


def read_grants(tokens: Tokens) -> tuple[list[Name], Grants]:
    """A table, and all that the account may do with it."""
    grants: Grants = {}
    granting = tokens.accept("GRANT")
    while granting and (privilege := tokens.accept("SELECT", "INSERT", "UPDATE", "DELETE")):
        names = frozenset(name.text for name in tokens.names()) if tokens.at("(") else None
        grants[privilege] = names
        tokens.accept(",")
    tokens.seek("ON")
    return tokens.path(), grants
