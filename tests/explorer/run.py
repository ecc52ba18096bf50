"""Runs the explorer beside throwaway database servers. Every argument is passed on to it."""
import contextlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Iterator, Optional

from rig.common import BUILD
from rig.database import Server
from rig.postgres import PostgresServer

# Every history makes its tables anew, and nothing has to outlast the server.
QUICK = ["--innodb-file-per-table=0", "--innodb-flush-log-at-trx-commit=0", "--sync-frm=0"]
IN_MEMORY = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None


@contextlib.contextmanager
def throwaway_server(parent: Optional[str] = None) -> Iterator[Server]:
    with tempfile.TemporaryDirectory(prefix="pkseed-", dir=parent) as folder:
        server = Server(Path(folder), QUICK)
        try:
            yield server
        finally:
            server.kill()


@contextlib.contextmanager
def throwaway_postgresql() -> Iterator[list[str]]:
    """Gives the explorer's flags for it."""
    with contextlib.closing(PostgresServer(["fsync=off", "autovacuum=off", "log_min_messages=panic"])) as server:
        yield ["--postgresql", f"host={server.socket}&port={server.port}"]


def main() -> int:
    command = [str(BUILD / "explorer"), *sys.argv[1:]]
    if IN_MEMORY:
        os.environ["TMPDIR"] = IN_MEMORY
    if "--store sqlite" in " ".join(command):
        return subprocess.run(command).returncode

    with throwaway_server(IN_MEMORY) as server, throwaway_postgresql() as flags:
        return subprocess.run([*command, "--socket", server.socket, *flags]).returncode


if __name__ == "__main__":
    sys.exit(main())
