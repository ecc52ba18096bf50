"""What the Java and Python clients add to a bare request, and what a leased number costs."""
import asyncio
import http.client
import subprocess
import time
from typing import Awaitable, Callable

import pkseed
from rig.clients import JAVA
from rig.common import free_port

from .peers import Bench, Figures, Measure
from .report import Report

WARM_UP_SECONDS = 15  # for the JIT


def java(bench: Bench, way: str, url: str) -> Measure:
    process = bench.enter_context(subprocess.Popen([*JAVA, "ClientBench", way, url], stdin=subprocess.PIPE,
                                                   stdout=subprocess.PIPE, text=True, bufsize=1))

    def run(seconds: int) -> Figures:
        assert process.stdin and process.stdout
        process.stdin.write(f"{seconds}\n")
        return {"values_per_second": int(process.stdout.readline())}

    run(WARM_UP_SECONDS if way in ("bare", "client") else 1)
    return lambda: run(bench.seconds)


def python(bench: Bench, take: Callable[[], object]) -> Measure:
    def run() -> Figures:
        count, end = 0, time.monotonic() + bench.seconds
        while time.monotonic() < end:
            take()
            count += 1
        return {"values_per_second": count / bench.seconds}
    return run


def awaiting(bench: Bench, take: Callable[[], Awaitable[object]]) -> Measure:
    loop = asyncio.new_event_loop()

    async def run() -> Figures:
        count, end = 0, time.monotonic() + bench.seconds
        while time.monotonic() < end:
            await take()
            count += 1
        return {"values_per_second": count / bench.seconds}
    return lambda: loop.run_until_complete(run())


def calls(bench: Bench, report: Report) -> None:
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    bench.daemon(None, "--http", f"127.0.0.1:{port}")

    report.compare("Java, a leased number", java(bench, "lease", url), ("AtomicLong", java(bench, "atomic", url), 0.2))
    report.compare("Java, one call", java(bench, "client", url),
                   ("bare HttpClient", java(bench, "bare", url), 1 / 1.2))

    connection = http.client.HTTPConnection("127.0.0.1", port)

    def bare() -> None:
        connection.request("POST", "/v1/serial", b'{"type":"t"}')
        assert connection.getresponse().read().startswith(b'{"ok":true')

    client, waiting = pkseed.Client(url), pkseed.AsyncClient(url)
    peer = "bare http.client", python(bench, bare), 1 / 1.2
    report.compare("Python, one call", python(bench, lambda: client.serial("t")), peer)
    report.compare("Python with asyncio, one call", awaiting(bench, lambda: waiting.serial("t")), peer)
