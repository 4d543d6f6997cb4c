"""Where a source hides values, a failed conversion does not quote one."""

import pytest

from tests.sql.programs import DIALECTS, only, pytest_generate_tests  # noqa: F401
from tests.support import build, databases, serve

pytestmark = pytest.mark.slow

TABLE = """CREATE TABLE cards (id INTEGER PRIMARY KEY, pin VARCHAR(20));
INSERT INTO cards VALUES (1, 'pin-4821');"""
ROUTINES = {
    "postgres": """
        CREATE PROCEDURE raises() LANGUAGE plpgsql AS $$
        BEGIN RAISE 'locked: %', (SELECT pin FROM cards); END $$;
        CREATE PROCEDURE own_code() LANGUAGE plpgsql AS $$
        BEGIN RAISE 'locked: %', (SELECT pin FROM cards) USING ERRCODE = '23514'; END $$;
        CREATE PROCEDURE converts() LANGUAGE plpgsql AS $$
        DECLARE n int; BEGIN n := (SELECT pin FROM cards); END $$;
        CREATE PROCEDURE repeats() LANGUAGE sql AS 'INSERT INTO cards VALUES (1, NULL)';
    """,
    "mysql": """
        CREATE PROCEDURE raises() BEGIN DECLARE t TEXT DEFAULT (SELECT pin FROM cards);
          SIGNAL SQLSTATE '23000' SET MESSAGE_TEXT = t; END;
        CREATE PROCEDURE own_code() BEGIN DECLARE t TEXT DEFAULT (SELECT pin FROM cards);
          SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = t, MYSQL_ERRNO = 1001; END;
        CREATE PROCEDURE converts() BEGIN DECLARE n INT; SET n = (SELECT pin FROM cards); END;
        CREATE PROCEDURE repeats() INSERT INTO cards VALUES (1, NULL);
    """,
}
KEEPING_THEIR_TEXT = ("raises", "own_code", "repeats")


@pytest.fixture(scope="module")
def shop(request, tmp_path_factory):
    dialect = DIALECTS[request.param]
    sources = {
        source: {
            "sql": "shop.sql",
            "dialect": dialect,
            "url": "${SHOP_URL}",
            "queries": {
                f"{source}_{name}": f"CALL {name}()" for name in (*KEEPING_THEIR_TEXT, "converts")
            },
        }
        for source in ("open", "hiding")
    }
    sources["open"]["exclude"] = ["cards.*"]
    sources["hiding"]["tables"] = {"cards": {"hide": ["pin"]}}
    overlay = {"name": "shop", "prefix": "", "policy": {"write": "allow"}, "sources": sources}
    with getattr(databases, request.param)() as database:
        database.run(TABLE + ROUTINES[dialect])
        folder = build(tmp_path_factory.mktemp(request.param), overlay, {"shop.sql": TABLE})
        with serve(folder, env={"SHOP_URL": database.url}) as session:
            yield session


@only("postgres", "mysql")
def test_a_conversion_quotes_a_value_only_where_nothing_is_hidden(shop):
    assert "pin-4821" in shop.error("open_converts")["message"]
    message = shop.error("hiding_converts")["message"]
    assert "The database refused" in message and "4821" not in message


@only("postgres", "mysql")
@pytest.mark.parametrize("name", KEEPING_THEIR_TEXT)
def test_other_errors_keep_their_text(shop, name):
    assert shop.error(f"hiding_{name}")["message"] == shop.error(f"open_{name}")["message"]
