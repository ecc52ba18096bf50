"""Runs the explorer beside a throwaway MariaDB server. Every argument is passed on to it."""
import contextlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Iterator, Optional

from rig.common import BUILD
from rig.database import Server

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


def main() -> int:
    command = [str(BUILD / "explorer"), *sys.argv[1:]]
    if IN_MEMORY:
        os.environ["TMPDIR"] = IN_MEMORY
    if "--store sqlite" in " ".join(command):
        return subprocess.run(command).returncode

    with throwaway_server(IN_MEMORY) as server:
        return subprocess.run([*command, "--socket", server.socket]).returncode


if __name__ == "__main__":
    sys.exit(main())
