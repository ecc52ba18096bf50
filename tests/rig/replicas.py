"""A primary and its replica, behind one address."""
import subprocess
from pathlib import Path
from typing import Any, Sequence, Union

from .common import eventually
from .database import Server
from .postgres import PostgresServer
from .proxy import Proxy
from .stores import Mysql, Postgresql

SEMI_SYNCHRONOUS = ["--rpl-semi-sync-master-enabled=ON", "--rpl-semi-sync-slave-enabled=ON",
                    "--rpl-semi-sync-master-wait-point=AFTER_SYNC", "--rpl-semi-sync-master-timeout=2000"]


def dump(server: Server, database: str, *flags: str) -> bytes:
    words = ["mariadb-dump", "--no-defaults", "-uroot", "-S", server.socket, "--single-transaction", *flags, database]
    return subprocess.run(words, check=True, capture_output=True).stdout


def load(server: Server, database: str, text: bytes) -> None:
    subprocess.run(["mariadb", "--no-defaults", "-uroot", "-S", server.socket, database], input=text, check=True)


class Pair:
    def __init__(self, folder: Path, options: Sequence[str] = ()) -> None:
        def start(number: int) -> Server:
            return Server(folder / f"db{number}", [f"--server-id={number}", "--log-bin=log", "--sync-binlog=1",
                                                   "--binlog-format=ROW", "--skip-slave-start", *options])
        self.primary, self.replica = start(1), start(2)
        for server in self.primary, self.replica:
            server.sql("SET sql_log_bin = 0", "CREATE USER repl@'127.0.0.1'",
                       "GRANT REPLICATION SLAVE ON *.* TO repl@'127.0.0.1'")

        self.primary.sql("SET GLOBAL rpl_semi_sync_master_wait_no_slave = OFF")
        self.store = Mysql(self.primary)
        self.address: Proxy = self.store.behind_proxy()
        self.follow()
        self.primary.sql("SET GLOBAL rpl_semi_sync_master_wait_no_slave = ON")

    def follow(self) -> None:
        """Makes the replica anew, from a dump."""
        name = self.store.name
        self.replica.sql("SET GLOBAL read_only = ON", "STOP SLAVE", "SET sql_log_bin = 0",
                         f"DROP DATABASE IF EXISTS {name}", f"CREATE DATABASE {name} CHARACTER SET utf8mb4",
                         f"CHANGE MASTER TO master_host = '127.0.0.1', master_port = {self.primary.port},"
                         " master_user = 'repl'")
        load(self.replica, name, b"SET sql_log_bin = 0;" + dump(self.primary, name, "--master-data"))
        self.replica.sql("START SLAVE")
        self.catch_up()

    def catch_up(self) -> None:
        file, position = self.primary.sql("SHOW MASTER STATUS")[0][:2]
        assert self.replica.sql(f"SELECT MASTER_POS_WAIT('{file}', {position}, 120)")[0][0] >= 0

    def stop_replication(self) -> None:
        self.replica.sql("STOP SLAVE IO_THREAD")

    def _replica_status(self) -> dict[str, Any]:
        with self.replica.connect() as connection, connection.cursor() as cursor:
            cursor.execute("SHOW SLAVE STATUS")
            return dict(zip([column[0] for column in cursor.description], cursor.fetchone()))

    def promote(self) -> None:
        """As a failover tool does, once the replica has applied all that it received."""
        self.stop_replication()
        eventually(lambda: "has read all" in self._replica_status()["Slave_SQL_Running_State"], 120)
        self.replica.sql("STOP SLAVE", "RESET SLAVE ALL", "SET GLOBAL read_only = OFF")

        self.primary, self.replica = self.replica, self.primary
        self.store.server = self.primary
        self.address.target = self.primary.port

    def fail_over(self) -> None:
        self.primary.kill()
        self.promote()

    def bring_old_primary_back(self) -> None:
        self.replica.start()
        self.follow()

    def close(self) -> None:
        self.address.close()
        self.primary.kill()
        self.replica.kill()


class StandbyPair:
    """The same for PostgreSQL, with a streaming standby."""

    def __init__(self, synchronous: bool = False) -> None:
        self.synchronous = synchronous
        self.primary = PostgresServer()
        self.store = Postgresql(self.primary)
        self.address: Proxy = self.store.behind_proxy()
        self.replica = PostgresServer(copy_of=self.primary)
        self._join()

    def _join(self) -> None:
        eventually(lambda: self.primary.sql("SELECT 1 FROM pg_stat_replication WHERE state = 'streaming'"), 60)
        if self.synchronous:
            self.primary.set("synchronous_standby_names", "*")

    def catch_up(self) -> None:
        position = self.primary.sql("SELECT pg_current_wal_flush_lsn()")[0][0]
        eventually(lambda: self.replica.sql(f"SELECT 1 WHERE pg_last_wal_replay_lsn() >= '{position}'"), 120)

    def stop_replication(self) -> None:
        self.replica.set("primary_conninfo", "")
        eventually(lambda: not self.replica.sql("SELECT 1 FROM pg_stat_wal_receiver"))

    def promote(self) -> None:
        self.replica.set("synchronous_standby_names", "")
        assert self.replica.sql("SELECT pg_promote(true, 120)")[0][0]

        self.primary, self.replica = self.replica, self.primary
        self.store.server = self.primary
        self.address.target = self.primary.port

    def fail_over(self) -> None:
        self.primary.kill()
        self.promote()

    def bring_old_primary_back(self) -> None:
        self.replica.follow(self.primary)
        self._join()

    def close(self) -> None:
        self.address.close()
        self.primary.close()
        self.replica.close()


AnyPair = Union[Pair, StandbyPair]


def make_pair(database: str, folder: Path, synchronous: bool = False) -> AnyPair:
    if database == "postgresql":
        return StandbyPair(synchronous)

    return Pair(folder, SEMI_SYNCHRONOUS if synchronous else [])
