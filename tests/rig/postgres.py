"""A throwaway PostgreSQL server: Debian's, or the one whose prefix PKSEED_TEST_POSTGRESQL names. And PgBouncer."""
import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Optional, Sequence

import psycopg2
from psycopg2.extensions import adapt

from .common import eventually, free_port
from .database import PASSWORD, PATH

ACCOUNT = "nobody" if os.geteuid() == 0 else None  # neither program runs as root
RULES = "local all all trust\nlocal replication all trust\nhost all all 127.0.0.1/32 scram-sha-256\n"


def program(name: str) -> Path:
    prefix = os.environ.get("PKSEED_TEST_POSTGRESQL")
    debians = sorted(Path("/usr/lib/postgresql").glob("*"), key=lambda path: float(path.name))
    return Path(prefix or debians[-1], "bin", name)


def own_folder() -> Path:
    """A test's own is closed to ACCOUNT."""
    folder = Path(tempfile.mkdtemp(prefix="pk"))
    if ACCOUNT:
        shutil.chown(folder, ACCOUNT)
    return folder


class PostgresServer:
    def __init__(self, options: Sequence[str] = (), copy_of: Optional["PostgresServer"] = None) -> None:
        """Each option is NAME=VALUE. A copy is a streaming standby."""
        self.folder, self.port, self.options = own_folder(), free_port(), list(options)
        self.socket = str(self.folder)
        self.process: Optional["subprocess.Popen[bytes]"] = None
        if copy_of:
            self.follow(copy_of)
            return

        # Its own order of text is not that of bytes, as on most real servers.
        self.run("initdb", "-D", "data", "-U", "root", "-E", "UTF8", "--locale=C.UTF-8", "--locale-provider=icu",
                 "--icu-locale=en", "--no-sync")
        (self.folder / "data/pg_hba.conf").write_text(RULES)
        self.start()
        self.sql(f"CREATE USER app PASSWORD {adapt(PASSWORD)}")

    def run(self, name: str, *words: Any, feed: Optional[bytes] = None) -> bytes:
        env = {"PGHOST": self.socket, "PGPORT": str(self.port), "PGUSER": "root", "PATH": PATH}
        done = subprocess.run([program(name), *map(str, words)], cwd=self.folder, env=env, user=ACCOUNT,
                              input=feed, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout

    def follow(self, primary: "PostgresServer") -> None:
        shutil.rmtree(self.folder / "data", ignore_errors=True)
        self.run("pg_basebackup", "-h", primary.socket, "-p", primary.port, "-D", "data", "--write-recovery-conf",
                 "--checkpoint=fast", "--no-sync")
        self.start()

    def start(self) -> None:
        options = ["listen_addresses=127.0.0.1", f"port={self.port}", f"unix_socket_directories={self.socket}",
                   "max_connections=400", "dynamic_shared_memory_type=mmap", "wal_keep_size=256MB", *self.options]
        with open(self.folder / "log", "ab") as log:
            self.process = subprocess.Popen([program("postgres"), "-D", "data", *(f"--{each}" for each in options)],
                                            cwd=self.folder, user=ACCOUNT, stdout=log, stderr=log)
        eventually(self._answers, 120)

    def _answers(self) -> bool:
        assert self.process and self.process.poll() is None, (self.folder / "log").read_text()
        try:
            return bool(self.sql("SELECT 1"))
        except psycopg2.OperationalError:
            return False

    def connect(self, database: Optional[str] = None) -> Any:
        connection = psycopg2.connect(host=self.socket, port=self.port, user="root", dbname=database or "postgres",
                                      client_encoding="UTF8")
        connection.autocommit = True
        return contextlib.closing(connection)

    def sql(self, *statements: str, database: Optional[str] = None) -> list[Any]:
        """The rows of the last statement."""
        with self.connect(database) as connection, connection.cursor() as cursor:
            for statement in statements:
                cursor.execute(statement)
            return list(cursor.fetchall()) if cursor.description else []

    def set(self, name: str, value: str) -> None:
        self.sql(f"ALTER SYSTEM SET {name} = '{value}'", "SELECT pg_reload_conf()")
        eventually(lambda: self.sql(f"SHOW {name}") == [(value,)])

    def become_another(self, number: int) -> None:
        self.options = [f"cluster_name=copy{number}"]

    def now_ms(self) -> int:
        return int(self.sql("SELECT EXTRACT(EPOCH FROM now()) * 1000")[0][0])

    def children(self) -> list[int]:
        assert self.process
        listed = subprocess.run(["pgrep", "-P", str(self.process.pid)], capture_output=True).stdout
        return list(map(int, listed.split()))

    def signal(self, number: int) -> None:
        """To every process. Each connection has one, which leads a group of its own."""
        assert self.process
        self.process.send_signal(signal.SIGSTOP)
        for child in self.children():
            with contextlib.suppress(ProcessLookupError):
                os.kill(child, number)
        self.process.send_signal(number)

    def stop(self) -> None:
        """A fast shutdown, as for an upgrade, which leaves nothing to replay."""
        assert self.process
        self.process.send_signal(signal.SIGINT)
        self.process.wait()

    def kill(self) -> None:
        """An immediate shutdown, which writes nothing. Unlike SIGKILL, it frees the shared memory."""
        assert self.process
        if self.process.poll() is None:
            self.signal(signal.SIGQUIT)
            self.signal(signal.SIGCONT)
        self.process.wait()

    def close(self) -> None:
        self.kill()
        shutil.rmtree(self.folder)


class Pooler:
    """PgBouncer in transaction mode, with so few connections that clients must share them."""

    def __init__(self, server: PostgresServer) -> None:
        self.folder, self.port = own_folder(), free_port()
        (self.folder / "users").write_text(f'"app" "{PASSWORD}"\n')
        (self.folder / "ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={server.port}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n"
            f"listen_port = {self.port}\nunix_socket_dir =\nauth_type = md5\nauth_file = users\nlogfile = log\n"
            "pool_mode = transaction\ndefault_pool_size = 6\nserver_round_robin = 1\nmax_client_conn = 400\n"
            "server_login_retry = 1\n")

        self.process = subprocess.Popen([shutil.which("pgbouncer", path=PATH) or "pgbouncer", "-q", "ini"],
                                        cwd=self.folder, user=ACCOUNT)
        eventually(lambda: (self.folder / "log").exists() and "process up" in (self.folder / "log").read_text())

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        shutil.rmtree(self.folder)
