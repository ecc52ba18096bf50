"""Starts each server, and puts load on it. Every measurement has the fields of `pkseed bench`."""
import contextlib
import json
import os
import re
import shutil
import socket
import subprocess
import time
from pathlib import Path
from typing import Any, Callable, Optional

from rig.common import BUILD, eventually, free_port
from rig.daemon import Daemon
from rig.database import PASSWORD, PATH, Server
from rig.postgres import PostgresServer
from rig.stores import Mysql, OnServer, Postgresql

Figures = dict[str, Any]
Measure = Callable[[], Figures]

WRK_REPORT = """done = function(s, latency)
  local e = s.errors
  print(string.format('{"requests":%d,"requests_per_second":%d,"values_per_second":%d,"errors":%d,'
    .. '"p50_us":%d,"p99_us":%d,"p999_us":%d}', s.requests, s.requests / s.duration * 1e6,
    s.requests / s.duration * 1e6, e.connect + e.read + e.write + e.status + e.timeout,
    latency:percentile(50), latency:percentile(99), latency:percentile(99.9)))
end"""


def output(*words: Any) -> str:
    return subprocess.run(list(map(str, words)), capture_output=True, text=True,
                          env={**os.environ, "PKSEED_DB_PASSWORD": PASSWORD}).stdout


def clean(figures: Figures, repeats_allowed: bool = False) -> Figures:
    assert figures["errors"] == 0 and (repeats_allowed or not figures.get("repeats")), figures
    return figures


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Bench(contextlib.ExitStack):
    def __init__(self, folder: Path, seconds: int) -> None:
        super().__init__()
        self.folder, self.seconds, self.made = folder, seconds, 0
        self.server: Optional[Server] = None
        self.postgres_server: Optional[PostgresServer] = None

    def place(self) -> Path:
        self.made += 1
        (self.folder / str(self.made)).mkdir()
        return self.folder / str(self.made)

    def spawn(self, *words: Any) -> None:
        process = self.enter_context(subprocess.Popen(list(map(str, words)), stdout=subprocess.DEVNULL))
        self.callback(process.terminate)

    def mariadb(self) -> Mysql:
        if not self.server:
            self.server = Server(self.place())
            self.callback(self.server.kill)
        return Mysql(self.server)

    def postgresql(self) -> Postgresql:
        if not self.postgres_server:
            self.postgres_server = self.enter_context(contextlib.closing(PostgresServer(["shared_buffers=256MB"])))
        return Postgresql(self.postgres_server)

    def daemon(self, url: Optional[str] = None, *flags: str, clock: bool = False, build: Path = BUILD) -> Daemon:
        daemon = Daemon(self.place(), url, *flags, clock=clock, build=build).start()
        self.callback(daemon.kill)
        return daemon

    def load(self, endpoint: str, flags: str) -> Figures:
        return dict(json.loads(output(BUILD / "pkseed", "--endpoint", endpoint, "--json", "bench",
                                      "--seconds", self.seconds, *flags.split())))

    def pkseed(self, daemon: Daemon, flags: str) -> Measure:
        return lambda: clean(self.load(daemon.endpoint, flags))

    def echo(self, sample: Figures, flags: str) -> Measure:
        endpoint = f"ipc://{self.place()}/s"
        self.spawn(BUILD / "echo", endpoint, json.dumps(sample, separators=(",", ":")))
        return lambda: clean(self.load(endpoint, flags), repeats_allowed=True)

    def redis_server(self, durable: bool, tcp: bool) -> list[Any]:
        """The flags that reach it."""
        folder, port = self.place(), free_port()
        self.spawn("redis-server", "--bind", "127.0.0.1", "--port", port, "--unixsocket", folder / "s",
                   "--dir", folder, "--save", "", "--appendonly", "yes" if durable else "no",
                   "--appendfsync", "always")
        eventually(lambda: listens(port))
        return ["-h", "127.0.0.1", "-p", port] if tcp else ["-s", folder / "s"]

    def redis(self, flags: str, durable: bool, tcp: bool = False) -> Measure:
        return self.incr(self.redis_server(durable, tcp), flags)

    def incr(self, where: list[Any], flags: str, key: str = "n") -> Measure:
        """redis-benchmark stops at an error, and a lone key must have moved as far as it says."""
        def value() -> int:
            return int(output("redis-cli", *where, "GET", key).strip() or 0)

        def run(count: int) -> Figures:
            before = value()
            text = output("redis-benchmark", *where, "-n", count, *flags.split(), "INCR", key)
            assert key != "n" or value() >= before + count

            rate = float(re.findall(r"summary: ([\d.]+)", text)[0])
            spread = sorted((float(share), float(ms) * 1000)
                            for share, ms in re.findall(r"([\d.]+)% <= ([\d.]+)", text))
            return {"requests_per_second": rate, "values_per_second": rate,
                    **{name: next(us for share, us in spread if share >= wanted)
                       for name, wanted in [("p50_us", 50), ("p99_us", 99), ("p999_us", 99.9)]}}

        trial = run(512000 if "-P" in flags else 25600)
        count = int(trial["requests_per_second"] * self.seconds) // 256 * 256
        return lambda: run(count)

    def wrk(self, port: int) -> Measure:
        script = self.place() / "report.lua"
        script.write_text(WRK_REPORT)
        return lambda: clean(json.loads(output(
            "wrk", "-t1", "-c50", f"-d{self.seconds}", "-s", script,
            f"http://127.0.0.1:{port}/getSerialNum?type=web").splitlines()[-1]))

    def nginx(self) -> Measure:
        folder, port = self.place(), free_port()
        temporary = "".join(f"{name}_temp_path {folder};"
                            for name in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        (folder / "conf").write_text(
            f"daemon off; master_process off; pid {folder}/pid; events {{}} http {{ access_log off;"
            f" keepalive_requests 1000000000; {temporary}"
            f" server {{ listen 127.0.0.1:{port}; location / {{ return 200 000001; }} }} }}")
        self.spawn(shutil.which("nginx", path=PATH), "-e", os.devnull, "-c", folder / "conf")
        eventually(lambda: listens(port))
        return self.wrk(port)

    def url(self, store: OnServer, delay_us: int) -> str:
        """Through a relay that adds this much to each round trip, unless that is nothing."""
        if not delay_us:
            return store.url
        port = free_port()
        self.spawn(BUILD / "relay", port, store.server.port, delay_us)
        eventually(lambda: listens(port))
        return store.url_at(port)

    def sql(self, way: str, connections: int = 50, tenants: int = 1, delay_us: int = 0,
            store: Optional[OnServer] = None) -> Measure:
        store = store or self.mariadb()
        rows = ",".join(f"({tenant}, 0, 1)" for tenant in range(tenants + 1))
        store.sql("CREATE TABLE plain (id int PRIMARY KEY, value bigint, version bigint)",
                  f"INSERT INTO plain VALUES {rows}", "CREATE SEQUENCE numbers",
                  "CREATE TABLE ledger (tenant int, number bigint, request_key varchar(64) UNIQUE,"
                  " PRIMARY KEY (tenant, number))")
        url = self.url(store, delay_us)

        def run() -> Figures:
            figures = json.loads(output(BUILD / "sql_load", url, way, self.seconds, connections, tenants))
            # The reference service gives up after eleven lost races. Those calls count for nothing.
            return clean({**figures, "errors": 0} if way == "reference" else figures)
        return run

    def lease(self, *endpoint: str) -> Measure:
        return lambda: clean(json.loads(output(BUILD / "lease_bench", self.seconds, *endpoint)))


def seconds_to_first_serial(daemon: Daemon) -> float:
    daemon.stop()
    began = time.monotonic()
    daemon.launch()
    daemon.one("serial", type="t")
    return time.monotonic() - began
