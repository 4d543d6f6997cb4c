"""What a driver's error means for the caller."""

from ...common.errors import AnswerLost, CredentialsRejected, ToolError, UpstreamDown
from ...common.sql.address import Address
from .engines import engine_for
from .plans import Plan
from .session import TOO_SLOW, Session

_MAX_MESSAGE = 500


def tidied(message: str, address: Address) -> str:
    return address.scrubbed(message)[:_MAX_MESSAGE].rstrip(".")


def connection_failure(error: Exception, address: Address, source: str) -> ToolError:
    engine = engine_for(address.dialect)
    cause = f"Cannot connect to the database {source}: {tidied(engine.message(error), address)}."
    if advice := engine.connector.login_advice(error):
        # Not retried, since repeated failures lock an account.
        return CredentialsRejected("not_configured", f"{cause} {advice}")
    if engine.connector.is_misconfigured(error):
        names = ", ".join(name for name, _ in address.options)
        part = f" and its options ({names})" if names else ""
        return ToolError("not_configured", f"{cause} Ask the user to check the URL{part}.")
    return UpstreamDown("unavailable", f"{cause} Try again later, or tell the user.")


def statement_failure(
    error: Exception, address: Address, plan: Plan, session: Session, may_have_acted: bool
) -> ToolError:
    """Also marks the session, if its connection must not serve another call."""
    if isinstance(error, ToolError):
        # A procedure may have committed, and some tables ignore a rollback.
        is_lost = error.code == "timeout" and may_have_acted
        return AnswerLost("timeout", TOO_SLOW) if is_lost else error
    if isinstance(error, UnicodeDecodeError):
        session.reusable = False  # The driver stopped in the middle of a result.
        message = f"A value is not {error.encoding} text. Leave its column out."
        return ToolError("upstream_error", message)
    if isinstance(error, OverflowError | UnicodeError):
        message = f"The database cannot take one of the values: {type(error).__name__}."
        return ToolError("invalid_arguments", message)
    if session.expired():
        session.reusable = False
        return (AnswerLost if may_have_acted else ToolError)("timeout", TOO_SLOW)
    text_of = plan.engine.message_without_values if session.conceals else plan.engine.message
    message = tidied(text_of(error), address)
    if session.dialect.is_disconnect(error, session.connection, None):  # type: ignore[arg-type]
        session.reusable = False
        down = AnswerLost if may_have_acted else UpstreamDown
        return down("unavailable", f"The connection to the database was lost: {message}.")
    refused = f"The database refused: {message}."
    if advice := plan.engine.connector.setting_advice(error):
        return ToolError("not_configured", f"{refused} {advice}. Tell the user, or select less.")
    if plan.model_written or isinstance(error, plan.engine.driver.DataError):
        return ToolError("invalid_arguments", f"{refused} Correct the arguments and try again.")
    return ToolError("upstream_error", refused)
