"""PostgreSQL, MariaDB and MySQL, each in a scratch folder and on a loopback port of its own."""

import getpass
import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from .programs import installed
from .serving import free_port

USER = "app"
PASSWORD = "p@ss/w0rd#x"


class DatabaseServer:
    """`url` has the password as people write it, without percent-encoding."""

    def __init__(self, scheme, folder, account, command, connect, stop_signal):
        self.port = free_port()
        self.url = f"{scheme}://{USER}:{PASSWORD}@127.0.0.1:{self.port}/shop"
        self.folder, self._account, self._command = folder, account, command
        self._connect, self._stop_signal = connect, stop_signal

    def run(self, sql):
        """Runs statements as the administrator, and returns the first one's rows."""
        with self.connect() as connection, connection.cursor() as cursor:
            cursor.execute(sql)
            rows = list(cursor.fetchall()) if cursor.description else []
            while cursor.nextset():  # MySQL reports a later statement's error only now.
                pass
            return rows

    def connect(self):
        """The administrator's own connection, for a transaction that stays open."""
        return closing(self._connect(self.port))

    def start(self):
        log = self.folder / "server.log"
        with log.open("ab") as output:
            self._process = subprocess.Popen(
                self._command(self.port), stdout=output, stderr=output, **self._account
            )
        deadline = time.monotonic() + 60
        while True:
            try:
                return self.run("SELECT 1")
            except Exception:
                assert self._process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.05)

    def stop(self):
        self._process.send_signal(self._stop_signal)
        self._process.wait(60)


@contextmanager
def postgres(encoding="UTF8"):
    psycopg = pytest.importorskip("psycopg")
    folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    initdb, program = _program("initdb", *folders), _program("postgres", *folders)
    with _scratch() as (folder, account):
        data = folder / "data"
        options = ["-U", "admin", "-A", "trust", "-E", encoding, "--no-locale", "--no-sync"]
        subprocess.run([initdb, data, *options], check=True, capture_output=True, **account)
        rules = f"host all {USER} 127.0.0.1/32 scram-sha-256\nhost all admin 127.0.0.1/32 trust\n"
        (data / "pg_hba.conf").write_text(rules)
        database = "postgres"
        server = DatabaseServer(
            "postgresql",
            folder,
            account,
            lambda port: [program, "-D", data, "-h", "127.0.0.1", "-p", str(port), "-k", "", "-F"],
            lambda port: psycopg.connect(
                host="127.0.0.1",
                port=port,
                user="admin",
                dbname=database,
                autocommit=True,
                client_encoding="utf8",
            ),
            signal.SIGINT,
        )
        with _running(server):
            server.run(f"CREATE USER {USER} SUPERUSER PASSWORD '{PASSWORD}'")
            server.run("CREATE DATABASE shop")
            database = "shop"
            yield server


@contextmanager
def pgbouncer(database):
    """For tests marked `live`. In transaction mode, with one session for all its clients."""
    psycopg = pytest.importorskip("psycopg")
    program = installed("pgbouncer", "/usr/sbin/pgbouncer")
    with _scratch() as (folder, account):

        def command(port):
            (folder / "users").write_text(f'"{USER}" "{PASSWORD}"\n')
            (folder / "pgbouncer.ini").write_text(
                f"[databases]\nshop = host=127.0.0.1 port={database.port}\n[pgbouncer]\n"
                f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
                "auth_type = scram-sha-256\nauth_file = users\n"
                "pool_mode = transaction\ndefault_pool_size = 1\n"
            )
            return [program, "pgbouncer.ini"]

        login = {"host": "127.0.0.1", "user": USER, "password": PASSWORD, "dbname": "shop"}
        server = DatabaseServer(
            "postgresql",
            folder,
            account,
            command,
            lambda port: psycopg.connect(port=port, autocommit=True, **login),
            signal.SIGTERM,
        )
        with _running(server):
            yield server


@contextmanager
def mariadb():
    program = _program("mariadbd", "/usr/sbin")
    install = [_program("mariadb-install-db"), "--no-defaults", "--skip-test-db"]
    install.append("--auth-root-authentication-method=normal")
    with _scratch() as (folder, account):
        options = [f"--datadir={folder / 'data'}", "--innodb-log-file-size=8M"]
        subprocess.run([*install, *options], check=True, capture_output=True, **account)
        with _mysql_server([program, "--no-defaults", *options], folder, account) as server:
            yield server


@contextmanager
def mysql():
    """For tests marked `live`. It runs as the current user, in whose home it is installed."""
    command = [installed("mysql", "bin/mysqld"), "--no-defaults", f"--user={getpass.getuser()}"]
    with tempfile.TemporaryDirectory(prefix="mcpgen-db-") as name:
        command += [f"--datadir={name}/data", "--innodb-redo-log-capacity=8M", "--skip-log-bin"]
        command += ["--innodb-flush-method=nosync", "--innodb-doublewrite=OFF"]
        subprocess.run([*command, "--initialize-insecure"], check=True, capture_output=True)
        with _mysql_server([*command, "--mysqlx=OFF"], Path(name), {"cwd": name}) as server:
            yield server


@contextmanager
def _mysql_server(command, folder, account):
    pymysql = pytest.importorskip("pymysql")
    options = [f"--socket={folder / 'socket'}", "--bind-address=127.0.0.1"]
    options += ["--character-set-server=utf8mb4", "--innodb-flush-log-at-trx-commit=0"]
    database = None
    server = DatabaseServer(
        "mysql",
        folder,
        account,
        lambda port: [*command, *options, f"--port={port}"],
        lambda port: pymysql.connect(
            host="127.0.0.1",
            port=port,
            user="root",
            database=database,
            autocommit=True,
            ssl_disabled=True,
            client_flag=pymysql.constants.CLIENT.MULTI_STATEMENTS,
        ),
        signal.SIGTERM,
    )
    with _running(server):
        server.run("CREATE DATABASE shop")
        server.run(f"CREATE USER {USER}@'%' IDENTIFIED BY '{PASSWORD}'")
        server.run(f"GRANT ALL ON shop.* TO {USER}@'%'")
        database = "shop"
        yield server


def _program(name, *folders):
    path = os.pathsep.join([*map(str, folders), os.environ.get("PATH", "")])
    return shutil.which(name, path=path) or pytest.skip(f"{name} is not installed")


@contextmanager
def _scratch():
    """A folder, and the options that run a process in it. The server does not run as root."""
    with tempfile.TemporaryDirectory(prefix="mcpgen-db-") as name:
        account = {"cwd": name}
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            shutil.chown(name, "nobody")
            account["user"] = "nobody"
        yield Path(name), account


@contextmanager
def _running(server):
    server.start()
    try:
        yield
    finally:
        server.stop()
