"""How to connect to each database: its driver, the URL's options, and what a refusal means."""

import re
import ssl
import sys
from functools import cached_property
from importlib import import_module
from typing import Any

import sqlalchemy as sa

from ...contract.backends.sql import Dialect
from ..errors import ToolError
from .address import DRIVERS, Address
from .mysql_options import driver_options

CONNECT_SECONDS = 10
_BAD_LOGIN = "Ask the user to check the user name and password in its URL."
_Settings = tuple[sa.URL, dict[str, Any]]


class Connector:
    def __init__(self, dialect: Dialect, scheme: str, module: str) -> None:
        self.dialect = dialect
        self.scheme = scheme
        """SQLAlchemy's name for the dialect and driver."""
        self._module = module

    @cached_property
    def driver(self) -> Any:
        try:
            return import_module(self._module)
        except ImportError:
            command = f'"{sys.executable}" -m pip install "{DRIVERS[self.dialect]}"'
            cause = f"The database driver {self._module} is missing."
            raise ToolError("not_configured", f"{cause} Ask the user to run: {command}") from None

    def settings(self, address: Address) -> _Settings:
        """The URL and the keywords for SQLAlchemy's `create_engine`."""
        parts = (address.user, address.password, address.host, address.port, address.database)
        return sa.URL.create(self.scheme, *parts, dict(address.options)), {}

    def login_advice(self, error: Exception) -> str | None:
        """What to do, if connecting failed in a way that another attempt cannot mend."""
        return None

    def is_misconfigured(self, error: Exception) -> bool:
        """Whether connecting failed because of what the URL says."""
        # For an option that it cannot use, a driver raises whatever Python does.
        outages = (self.driver.Error, sa.exc.SQLAlchemyError, OSError)
        return isinstance(error, FileNotFoundError) or not isinstance(error, outages)

    def setting_advice(self, error: Exception) -> str | None:
        """The option that the URL lacks, if a statement failed for want of one."""
        return None


class _Psycopg(Connector):
    # libpq reports no SQLSTATE for a failure to connect.
    _BAD_SETTING = re.compile(
        r"invalid (\S+ |integer )?value|invalid command-line argument|unrecognized configuration"
        r'|database ".*" does not exist|certificate|SSL was required|conversion between|codec not'
    )
    _OTHER_ENCODING = (
        "A SQL_ASCII database can hold text in any encoding, so its URL must name the right one, "
        "as in ?client_encoding=WIN1252"
    )

    def settings(self, address: Address) -> _Settings:
        url, _ = super().settings(address)
        defaults = {"connect_timeout": str(CONNECT_SECONDS), "client_encoding": "utf8"}
        # Prepared statements fail behind a connection pooler, and after a table is altered.
        options = {"connect_args": {"prepare_threshold": None}, "use_native_hstore": False}
        if dict(address.options).get("client_encoding", "").upper() == "SQL_ASCII":
            raise ValueError("client_encoding must name the encoding that the text is in")
        return url.set(query={**defaults, **url.query}), options

    def login_advice(self, error: Exception) -> str | None:
        refused = re.search("authentication failed|no password supplied", str(error))
        return _BAD_LOGIN if refused else None

    def is_misconfigured(self, error: Exception) -> bool:
        is_unknown_option = isinstance(error, self.driver.ProgrammingError)
        is_refused = bool(self._BAD_SETTING.search(str(error)))
        return is_unknown_option or is_refused or super().is_misconfigured(error)

    def setting_advice(self, error: Exception) -> str | None:
        # The same error refuses a NUL that a statement made.
        is_undecodable = isinstance(error, self.driver.errors.CharacterNotInRepertoire)
        return self._OTHER_ENCODING if is_undecodable and ": 0x00" not in str(error) else None


class _PyMysql(Connector):
    _ACCESS_DENIED = (1044, 1045, 1698)
    _NO_SUCH_DATABASE, _TLS_MISSING, _TLS_DEMANDED = 1049, 2026, 3159

    def settings(self, address: Address) -> _Settings:
        url, _ = super().settings(address)
        defaults = {"connect_timeout": str(CONNECT_SECONDS), "charset": "utf8mb4"}
        options, typed = driver_options(address.options)
        return url.set(query=defaults | options), {"connect_args": typed}

    def login_advice(self, error: Exception) -> str | None:
        return _BAD_LOGIN if error.args and error.args[0] in self._ACCESS_DENIED else None

    def is_misconfigured(self, error: Exception) -> bool:
        # The driver wraps whatever fails during the TLS handshake.
        is_untrusted = isinstance(getattr(error, "original_exception", None), ssl.CertificateError)
        code = error.args[0] if error.args else None
        is_refused = code in (self._NO_SUCH_DATABASE, self._TLS_MISSING, self._TLS_DEMANDED)
        return is_untrusted or is_refused or super().is_misconfigured(error)


_THICK = "Ask the user to install Oracle Instant Client and add ?thick_mode=true to the URL."
_ORACLE_ADVICE = {
    "ORA-01017": _BAD_LOGIN,
    "ORA-28000": "Ask the user to have the account unlocked.",
    "ORA-28001": "Ask the user to renew the password.",
    "DPY-3001": _THICK,
    "DPY-3010": _THICK,
    "DPY-3015": _THICK,
    "DPI-1047": "Ask the user to put Oracle Instant Client on the library path.",
}


class _Oracledb(Connector):
    # No such alias or tnsnames.ora, a missing wallet, an untrusted server, or a wrong value.
    _BAD_SETTING = re.compile(r"DPY-(?:2018|400[01]|401[78]|402[12678]|403[02]|600[268])|ORA-12154")

    def settings(self, address: Address) -> _Settings:
        url, _ = super().settings(address)
        query = dict(address.options)
        thick = query.pop("thick_mode", "").lower() in ("true", "1", "yes")
        query.setdefault("tcp_connect_timeout", str(CONNECT_SECONDS))
        if address.database and "sid" not in query:
            query.setdefault("service_name", address.database)
        url = url._replace(database=None)
        place: dict[str, Any] = {}
        if address.host and query.keys() & {"sid", "service_name"}:  # Or else the host is an alias.
            # SQLAlchemy would write a descriptor that says TCP, whatever `protocol` says.
            place = {"host": address.host, "port": address.port or 1521}
            place["service_name"] = query.pop("service_name", None)
            url = url._replace(host=None, port=None)
        # By default, `init` would miss the tables in the SYSTEM tablespace.
        options = {"thick_mode": thick or None, "connect_args": place, "exclude_tablespaces": ()}
        return url.set(query=query), options

    def login_advice(self, error: Exception) -> str | None:
        # DPY-6005 wraps the cause in its text, so the error's own code is not enough.
        return next((text for code, text in _ORACLE_ADVICE.items() if code in str(error)), None)

    def is_misconfigured(self, error: Exception) -> bool:
        return bool(self._BAD_SETTING.search(str(error))) or super().is_misconfigured(error)


class _Pymssql(Connector):
    _LOGIN_FAILED = 18456

    def settings(self, address: Address) -> _Settings:
        url, _ = super().settings(address)
        return url, {"connect_args": {"login_timeout": CONNECT_SECONDS}}

    def login_advice(self, error: Exception) -> str | None:
        return _BAD_LOGIN if pymssql_details(error)[0] == self._LOGIN_FAILED else None


def pymssql_details(error: Exception) -> tuple[Any, ...]:
    """The driver gives (number, message), wrapped once more when connecting."""
    details = error.args or ("",)
    return details[0] if isinstance(details[0], tuple) else details


CONNECTORS = {
    connector.dialect: connector
    for connector in (
        _Psycopg("postgres", "postgresql+psycopg", "psycopg"),
        _PyMysql("mysql", "mysql+pymysql", "pymysql"),
        _Oracledb("oracle", "oracle+oracledb", "oracledb"),
        _Pymssql("tsql", "mssql+pymssql", "pymssql"),
        Connector("sqlite", "sqlite", "sqlite3"),
    )
}
