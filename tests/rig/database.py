"""A throwaway MariaDB server, or Oracle's MySQL if PKSEED_TEST_MYSQL names its prefix."""
import getpass
import os
import shutil
import signal
import subprocess
from pathlib import Path
from typing import Any, Optional, Sequence

import pymysql
from pymysql.constants import ER

from .common import eventually, free_port

PASSWORD = "s3cret ;#'word"
ORACLE = os.environ.get("PKSEED_TEST_MYSQL")
PATH = os.environ["PATH"] + ":/usr/sbin"


class Server:
    def __init__(self, folder: Path, options: Sequence[str] = (), prefix: Sequence[str] = (),
                 address: str = "127.0.0.1") -> None:
        """`prefix` runs it in a namespace, where it has that address."""
        self.prefix, self.address = prefix, address
        self.folder, self.port, self.options = folder, free_port(), list(options)
        self.socket = str(folder / "db.sock")
        self.process: Optional["subprocess.Popen[bytes]"] = None
        folder.mkdir(parents=True, exist_ok=True)
        if ORACLE:
            install = [f"{ORACLE}/bin/mysqld", *self._common(), "--initialize-insecure"]
        else:
            install = ["mariadb-install-db", *self._common(), "--skip-test-db",
                       "--auth-root-authentication-method=normal"]
        subprocess.run([*prefix, *install], check=True, capture_output=True)
        self.start()
        account = "app@'10.%'" if prefix else "app@'127.0.0.1'"
        self.sql("SET sql_log_bin = 0", f"CREATE USER {account} IDENTIFIED BY "
                 + pymysql.converters.escape_str(PASSWORD), f"GRANT ALL ON *.* TO {account}")

    def _common(self) -> list[str]:
        user = "root" if self.prefix else getpass.getuser()
        return ["--no-defaults", f"--datadir={self.folder}/data", f"--user={user}",
                f"--tmpdir={self.folder}", "--innodb-buffer-pool-size=256M"]

    def start(self) -> None:
        program = f"{ORACLE}/bin/mysqld" if ORACLE else shutil.which("mariadbd", path=PATH)
        assert program, "mariadbd is not installed"
        self.process = subprocess.Popen(
            [*self.prefix, program, *self._common(), f"--socket={self.socket}", f"--port={self.port}",
             f"--bind-address={self.address}", "--skip-name-resolve", "--max-connections=400",
             "--max-connect-errors=1000000", "--loose-mysqlx=OFF",
             f"--log-error={self.folder}/error.log", f"--pid-file={self.folder}/pid",
             *self.options], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        eventually(self._answers, 120)

    def _answers(self) -> bool:
        assert self.process and self.process.poll() is None, (self.folder / "error.log").read_text()
        try:
            return bool(self.sql("SELECT 1"))
        except pymysql.MySQLError:
            return False

    def connect(self, database: Optional[str] = None) -> Any:
        return pymysql.connect(unix_socket=self.socket, user="root", database=database,
                               autocommit=True, charset="utf8mb4")

    def sql(self, *statements: str, database: Optional[str] = None) -> list[Any]:
        """The rows of the last statement."""
        with self.connect(database) as connection, connection.cursor() as cursor:
            for statement in statements:
                cursor.execute(statement)
            return list(cursor.fetchall())

    def end_session(self, session: int) -> None:
        try:
            self.sql(f"KILL {session}")
        except pymysql.OperationalError as error:
            if error.args[0] != ER.NO_SUCH_THREAD:  # it may have ended since it was listed
                raise

    def signal(self, number: int) -> None:
        assert self.process
        self.process.send_signal(number)

    def kill(self) -> None:
        assert self.process
        self.signal(signal.SIGKILL)
        self.process.wait()

    def close(self) -> None:
        self.kill()

    def become_another(self, number: int) -> None:
        """From its next start, as a copy of it on another host would be."""
        self.options = [f"--server-id={number}"]

    def now_ms(self) -> int:
        return int(self.sql("SELECT UNIX_TIMESTAMP(NOW(3)) * 1000")[0][0])
