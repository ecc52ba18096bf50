"""Measures pkseed and its peers in turn. Prints Markdown, and draws build/bench.svg."""
import argparse
import functools
import json
import signal
import statistics
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Callable, Optional

import zmq

from rig.common import BUILD, eventually, free_port
from rig.daemon import Client, Daemon, dial

from . import clients, console, postgresql, tenants, trees
from .peers import Bench, Figures, Measure, seconds_to_first_serial
from .report import Report

PIPELINED = "--clients 4 --pipeline 64"


def transport(bench: Bench, report: Report) -> None:
    daemon = bench.daemon()
    daemon.ok("seed.raise", type="pkseed-bench", value=10**10)  # so that replies keep one size

    def against_echo(work: str, op: str, flags: str, target: float, count: int = 1,
                     *others: tuple[str, Measure, Optional[float]]) -> None:
        sample = daemon.ok(op, count=count, **({"type": "pkseed-bench"} if op == "serial" else {}),
                           **({"tag": 1000000} if "--tags" in flags else {}))
        flags += f" --generator {op} -n {count}"
        report.compare(work, bench.pkseed(daemon, flags), ("echo", bench.echo(sample, flags), target), *others)
    against_echo("1 client, serial", "serial", "", 0.9)
    against_echo("1 client, snowflake", "id", "", 0.9)
    against_echo("50 clients", "serial", "--clients 50", 0.85)
    against_echo("4 clients, 64 in flight", "serial", PIPELINED, 0.85, 1,
                 ("Redis INCR, appendfsync always", bench.redis("-c 4 -P 64", True), None))
    against_echo("the same, each with a tag", "serial", PIPELINED + " --tags", 0.8)
    against_echo("1 client, batches of 1,000", "serial", "", 0.6, 1000)
    against_echo("50 clients, batches of 1,000", "serial", "--clients 50", 0.6, 1000)


def redis_port(bench: Bench, report: Report) -> None:
    for link, tcp in ("loopback", True), ("Unix socket", False):
        port, path = free_port(), bench.place() / "redis"
        bench.daemon(None, "--redis", f"127.0.0.1:{port}" if tcp else str(path))
        ours, theirs = ["-h", "127.0.0.1", "-p", port] if tcp else ["-s", path], bench.redis_server(False, tcp)
        for keys, spread, key in ("1 key", "", "n"), ("100,000 keys", "-r 100000", "n:__rand_int__"):
            for where in ours, theirs:  # so that every key exists
                bench.incr(where, f"-c 8 -P 64 {spread}", key)()
            for work, flags, target in [("1 client", "-c 1", 1), ("50 clients", "-c 50", 1),
                                        ("pipelined 64 deep", "-c 50 -P 64", 1.3)]:
                report.compare(f"INCR, {work}, {keys}, {link}", bench.incr(ours, f"{flags} {spread}", key),
                               ("Redis, no persistence", bench.incr(theirs, f"{flags} {spread}", key), target))


def http(bench: Bench, report: Report) -> None:
    port = free_port()
    daemon, wrk = bench.daemon(None, "--http", f"127.0.0.1:{port}"), bench.wrk(port)

    def checked() -> Figures:
        before, figures = int(daemon.one("serial", type="web")), wrk()
        assert int(daemon.one("serial", type="web")) > before + figures["requests"]
        return figures
    report.compare("HTTP, 50 connections", checked, ("nginx, fixed body", bench.nginx(), 0.9),
                   ("Redis INCR, no persistence", bench.redis("-c 50", False, tcp=True), 1))


def database(bench: Bench, report: Report) -> None:
    daemon, update = bench.daemon(bench.mariadb().url), ("UPDATE with LAST_INSERT_ID", bench.sql("update"), 4)
    for mode in "strict", "gapless":
        daemon.ok("serial.define", type=mode, mode=mode)
    report.compare("strict, 50 clients", bench.pkseed(daemon, "--clients 50 --type strict"), update,
                   ("MariaDB NEXTVAL", bench.sql("nextval"), None),
                   ("the Java service's SQL", bench.sql("reference"), None))
    report.compare("grade codes, 50 clients", bench.pkseed(daemon, "--clients 50 --generator code"), update)
    report.compare("gapless, 50 clients", bench.pkseed(daemon, "--clients 50 --type gapless --keys"),
                   ("FOR UPDATE and a ledger row", bench.sql("ledger"), 5))
    assert daemon.ok("serial.audit", type="gapless")["whole"]


def tokens(bench: Bench, report: Report) -> None:
    daemon = bench.daemon()
    daemon.ok("serial.define", type="dated", format="S/{fy_start:2}-{fy_end:2}/{Q}/{seq}{check:luhn}", reset="quarter")
    daemon.ok("serial.define", type="hidden", format="{week_year}{ww}{seq:12}{check:verhoeff}", scramble=True)
    for work, name in ("fiscal year and a check digit", "dated"), ("scrambled, with a check digit", "hidden"):
        report.compare(f"{work}, 64 in flight", bench.pkseed(daemon, f"{PIPELINED} --type {name}"),
                       ("a plain type", bench.pkseed(daemon, PIPELINED), 0.9), name="this type")


def lease(bench: Bench, report: Report) -> None:
    report.compare("lease, one thread", bench.lease(bench.daemon().endpoint), ("atomic increment", bench.lease(), 0.5))


def warm_up(daemon: Daemon, types: int) -> None:
    with dial(daemon.endpoint, zmq.DEALER) as socket:
        for first in range(0, types, 200):
            for number in range(first, first + 200):
                socket.send_multipart([b"", b'{"op":"serial","type":"pkseed-bench-%d"}' % number])
            assert all(json.loads(socket.recv_multipart()[1])["ok"] for _ in range(200))


def many_types(bench: Bench, report: Report) -> None:
    one, many = bench.daemon(), bench.daemon()
    idle = many.resident_mb()
    warm_up(many, 100_000)
    report.compare("100,000 warm types, 50 clients", bench.pkseed(many, "--clients 50 --types 100000"),
                   ("one type", bench.pkseed(one, "--clients 50"), 0.8), name="all types")
    report.note(f"Resident: {idle:.1f} MB idle, {many.resident_mb():.1f} MB with 100,000 types.")


def many_rows(bench: Bench, report: Report) -> None:
    store = bench.mariadb()
    daemon = bench.daemon(store.url)
    empty = statistics.median(seconds_to_first_serial(daemon) for _ in range(7))
    store.sql("INSERT INTO pk_seed SELECT CONCAT('row', seq), seq, 1 FROM seq_1_to_1000000")
    full = statistics.median(seconds_to_first_serial(daemon) for _ in range(7))
    report.note(f"Start to first serial: {empty * 1000:.0f} ms with no rows, {full * 1000:.0f} ms with 1,000,000.")
    alone = bench.pkseed(daemon, "")

    def while_listing() -> Figures:
        client, stop = Client(daemon.endpoint), threading.Event()
        with ThreadPoolExecutor() as pool:
            measured = pool.submit(alone)
            measured.add_done_callback(lambda _: stop.set())
            while client.ok("seeds", filter="99999", sort="value", limit=200) and not stop.wait(1):
                pass
            return measured.result()
    report.compare("1 client, 1,000,000 rows", while_listing, ("no listing", alone, None), name="Seeds searching")


def frozen(bench: Bench, report: Report) -> None:
    store = bench.mariadb()
    daemon = bench.daemon(store.url)
    healthy = bench.pkseed(daemon, "--clients 50")
    healthy()

    def while_frozen() -> Figures:
        store.server.signal(signal.SIGSTOP)
        with ThreadPoolExecutor() as pool:
            waiting = pool.submit(bench.load, daemon.endpoint, "--generator code --clients 50 --pipeline 20")
            figures = healthy()
            assert waiting.result()["values"] == 0
        store.server.signal(signal.SIGCONT)
        eventually(lambda: "store_unreachable" not in daemon.alerts())
        return figures
    report.compare("50 clients, 1,000 requests waiting", while_frozen, ("database running", healthy, 0.8),
                   name="database frozen")


def scale_out(bench: Bench, report: Report) -> None:
    store = bench.mariadb()
    daemons = [bench.daemon(store.url) for _ in range(3)]

    def measure(count: int) -> Measure:
        return lambda: tenants.together(bench, daemons[:count], f"--type cached --clients {48 // count}")
    report.compare("cached, 48 clients, one store", measure(3), ("1 daemon", measure(1), None), name="3 daemons")
    values = sum(each.ok("stats")["totals"]["serial"]["values"] for each in daemons)
    report.note(f"The cached runs on one store took {(store.row('cached') or (0, 0))[1]:,} writes for {values:,} IDs.")


def against_build(build: Path, bench: Bench, report: Report) -> None:
    def compare(work: str, daemons: list[Daemon], flags: str) -> None:
        ours, theirs = (bench.pkseed(daemon, flags) for daemon in daemons)
        report.compare(work, ours, ("the other build", theirs, 0.95), name="this build")

    embedded = [bench.daemon(build=each) for each in (BUILD, build)]
    for work, flags in ("1 client", ""), ("50 clients", "--clients 50"), ("4 clients, 64 in flight", PIPELINED):
        compare(f"cached, {work}", embedded, flags)

    distant = [bench.daemon(bench.url(bench.mariadb(), 2000), build=each) for each in (BUILD, build)]
    for daemon in embedded + distant:
        daemon.ok("serial.define", type="plain", mode="gapless")
        daemon.ok("serial.define", type="bills", mode="gapless", format="{scope}-{seq:9}")
        daemon.ok("serial.define", type="orders", format="{scope}-{seq:9}")

    compare("cached, 1,000 tenants", embedded, f"{PIPELINED} --type orders --tenants 1000")
    compare("gapless, 50 clients", embedded, "--clients 50 --type plain --keys")
    compare("gapless, 1,000 tenants, 2 ms", distant, f"{tenants.IN_FLIGHT} --type bills --keys --tenants 1000")


def soak(bench: Bench, report: Report) -> None:
    daemon, sizes = bench.daemon(), []
    daemon.ok("serial.define", type="gapless", mode="gapless")
    began = time.monotonic()
    while time.monotonic() - began < 600:
        for flags in ("--clients 50 --types 1000", "--generator id -n 1000", "--clients 9 --type gapless --keys"):
            bench.pkseed(daemon, flags)()
        sizes.append(daemon.resident_mb())
    report.note("Resident over ten minutes of mixed load, by the minute: "
                + ", ".join(f"{sizes[(len(sizes) - 1) * n // 10]:.1f}" for n in range(1, 11)) + " MB.")


PARTS: dict[str, Callable[[Bench, Report], None]] = {
    "tenants": tenants.throughput, "fleet": tenants.fleet, "midnight": tenants.midnight, "growth": tenants.growth,
    "scopes": tenants.own_definitions, "books": tenants.books, "lives": tenants.lives, "console": console.keys,
    "bulk": tenants.bulk, "tokens": tokens, "trees": trees.large,
    "redis": redis_port, "transport": transport, "http": http, "database": database, "lease": lease,
    "clients": clients.calls, "postgresql": postgresql.throughput, "postgresql_size": postgresql.table_size,
    "many_types": many_types,
    "many_rows": many_rows, "frozen": frozen, "scale_out": scale_out, "soak": soak}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=2, help="for each measurement")
    parser.add_argument("--rounds", type=int, default=11)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--against", type=Path, metavar="BUILD_DIR", help="only compare with the build there")
    options = parser.parse_args()
    report = Report(options.rounds)

    parts = [PARTS[name] for name in options.only]
    if options.against:
        parts = [functools.partial(against_build, options.against)]
    for part in parts:
        with tempfile.TemporaryDirectory(prefix="pk") as folder, Bench(Path(folder), options.seconds) as bench:
            part(bench, report)
    print("", *report.notes, sep="\n")
    (BUILD / "bench.svg").write_text(report.chart())


if __name__ == "__main__":
    main()
