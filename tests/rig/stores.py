"""The stores, as a test sees them from outside the daemon."""
import contextlib
import fcntl
import itertools
import sqlite3
from pathlib import Path
from typing import Any, Iterator, Optional, Union

from .database import Server
from .postgres import PostgresServer
from .proxy import Proxy

NARROW = "CREATE TABLE pk_seed (type varchar(30) primary key, value int null, version int null)"
_numbers = itertools.count()


def seed_table(collation: str) -> str:
    return f"CREATE TABLE pk_seed (type varchar(191) PRIMARY KEY, value bigint, version bigint) COLLATE {collation}"


class Store:
    url: str

    def sql(self, *statements: str) -> list[Any]:
        raise NotImplementedError

    def row(self, name: str) -> Optional[tuple[int, int]]:
        """Value and version."""
        quoted = name.replace("'", "''")
        rows = self.sql(f"SELECT value, version FROM pk_seed WHERE type = '{quoted}'")
        return (rows[0][0], rows[0][1]) if rows else None

    def seeds(self) -> list[Any]:
        return self.sql("SELECT type, value, version FROM pk_seed ORDER BY type")

    def tables(self) -> list[str]:
        raise NotImplementedError

    def back_up(self) -> None:
        for table in self.tables():
            self.sql(f"CREATE TABLE saved_{table} AS SELECT * FROM {table}")

    def restore(self) -> None:
        steps = [step for table in self.tables() for step in (
            f"DELETE FROM {table}", f"INSERT INTO {table} SELECT * FROM saved_{table}")]
        self.sql("BEGIN", *steps, "COMMIT")


class Sqlite(Store):
    def __init__(self, path: Path) -> None:
        self.path, self.url = path, f"sqlite:{path}"

    @contextlib.contextmanager
    def frozen(self) -> Iterator[None]:
        """Takes the writers' turn, as a stuck daemon would."""
        with open(f"{self.path}-lock", "a") as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)
            yield

    def sql(self, *statements: str) -> list[Any]:
        with self.frozen(), contextlib.closing(
                sqlite3.connect(self.path, timeout=20, isolation_level=None)) as connection:
            return [connection.execute(statement).fetchall() for statement in statements][-1]

    def tables(self) -> list[str]:
        return [row[0] for row in self.sql(
            "SELECT name FROM sqlite_master WHERE type = 'table' AND name LIKE 'pk%'")]


class OnServer(Store):
    """A new database of that server."""
    scheme: str
    server: Union[Server, PostgresServer]

    def __init__(self) -> None:
        self.name = f"test{next(_numbers)}"
        self.url = self.url_at(self.server.port)
        self.proxy: Optional[Proxy] = None
        self.port: Optional[int] = None  # of a pooler, in place of the server's

    def url_at(self, *ports: int) -> str:
        return f"{self.scheme}://app@{','.join(f'127.0.0.1:{port}' for port in ports)}/{self.name}"

    def behind_proxy(self) -> Proxy:
        """Daemons started from now on go through it."""
        self.proxy = Proxy(self.port or self.server.port)
        self.url = self.url_at(self.proxy.port)
        return self.proxy

    @contextlib.contextmanager
    def frozen(self) -> Iterator[None]:
        assert self.proxy
        self.proxy.flowing.clear()
        try:
            yield
        finally:
            self.proxy.flowing.set()

    def sql(self, *statements: str) -> list[Any]:
        return self.server.sql(*statements, database=self.name)


class Mysql(OnServer):
    scheme = "mysql"
    server: Server

    def __init__(self, server: Server) -> None:
        self.server = server
        super().__init__()
        server.sql(f"CREATE DATABASE {self.name} CHARACTER SET utf8mb4")

    def socket_url(self) -> str:
        """As root, which has no password."""
        return f"mysql://root@localhost/{self.name}?socket={self.server.socket}"

    def tables(self) -> list[str]:
        return [row[0] for row in self.sql("SHOW TABLES LIKE 'pk%'")]


class Postgresql(OnServer):
    scheme = "postgresql"
    server: PostgresServer

    def __init__(self, server: PostgresServer) -> None:
        self.server = server
        super().__init__()
        server.sql(f"CREATE DATABASE {self.name} OWNER app")

    def sql(self, *statements: str) -> list[Any]:
        """As the daemons' account, so that they may use what it makes."""
        return super().sql("SET ROLE app", *statements)

    def row(self, name: str) -> Optional[tuple[int, int]]:
        quoted = name.replace("'", "''")
        rows = self.sql(f"""SELECT value, version FROM pk_seed WHERE lower(type) = lower('{quoted}' COLLATE "C")""")
        return (rows[0][0], rows[0][1]) if rows else None

    def tables(self) -> list[str]:
        return [row[0] for row in self.sql("SELECT tablename FROM pg_tables WHERE tablename LIKE 'pk%' ORDER BY 1")]
