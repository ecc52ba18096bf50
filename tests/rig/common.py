import os
import random
import socket
import time
from pathlib import Path
from typing import Callable, Optional, TypeVar

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("PKSEED_BUILD", "build")

# What the tests that suit any store run on: some of sqlite, mysql, postgresql and pgbouncer.
STORES = os.environ.get("PKSEED_TEST_STORES", "sqlite mysql").split()
SERVERS = [store for store in STORES if store in ("mysql", "postgresql")]

T = TypeVar("T")
_ports = random.SystemRandom()


def free_port() -> int:
    """Below the kernel's own range, so that no outgoing connection takes it meanwhile."""
    while True:
        port = _ports.randrange(10000, 32000)
        with socket.socket() as probe, socket.socket(socket.AF_UNIX) as claim:
            try:
                probe.bind(("127.0.0.1", port))
                claim.bind(f"\0pkseed-test-port-{port}")
            except OSError:
                continue
            claim.detach()  # held until this process ends, so no other worker picks the port before its server starts
            return port


def eventually(check: Callable[[], Optional[T]], seconds: float = 20) -> T:
    """The first true result of `check`."""
    deadline = time.monotonic() + seconds
    while True:
        result = check()
        if result:
            return result
        if time.monotonic() > deadline:
            raise TimeoutError(f"still {result!r} after {seconds} s")
        time.sleep(0.03)
