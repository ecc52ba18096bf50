"""The two stores, as a test sees them from outside the daemon."""
import contextlib
import fcntl
import itertools
import sqlite3
from pathlib import Path
from typing import Any, Iterator, Optional

from .database import Server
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


class Mysql(Store):
    def __init__(self, server: Server) -> None:
        self.server, self.name = server, f"test{next(_numbers)}"
        self.url = self.url_at(server.port)
        self.proxy: Optional[Proxy] = None
        server.sql(f"CREATE DATABASE {self.name} CHARACTER SET utf8mb4")

    def url_at(self, port: int) -> str:
        return f"mysql://app@127.0.0.1:{port}/{self.name}"

    def socket_url(self) -> str:
        """As root, which has no password."""
        return f"mysql://root@localhost/{self.name}?socket={self.server.socket}"

    def behind_proxy(self) -> Proxy:
        """Daemons started from now on go through it."""
        self.proxy = Proxy(self.server.port)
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

    def tables(self) -> list[str]:
        return [row[0] for row in self.sql("SHOW TABLES LIKE 'pk%'")]
