"""Many tenants, with the database 2 ms away and with it beside the daemon."""
import contextlib
import datetime
import json
import os
import resource
import signal
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Callable, Iterator, Optional

import zmq

from rig.common import eventually
from rig.daemon import Daemon, dial

from .peers import Bench, Figures, Measure, clean
from .report import Report

DISTANCES = [("2 ms", 2000), ("local", 0)]
IN_FLIGHT = "--clients 10 --pipeline 10"
SCOPES = int(os.environ.get("PKSEED_BENCH_SCOPES", 100_000))
FIRST_TENANT = 1_000_000  # as `pkseed bench` names them
MIDNIGHT = datetime.datetime(2030, 1, 1, tzinfo=datetime.timezone.utc).timestamp()


def define(daemon: Daemon) -> None:
    for mode in "strict", "gapless":
        daemon.ok("serial.define", type=mode, mode=mode, format="{scope}{seq:9}")


def throughput(bench: Bench, report: Report) -> None:
    for distance, delay_us in DISTANCES:
        daemon = bench.daemon(bench.url(bench.mariadb(), delay_us))
        define(daemon)
        ticket = bench.sql("update", 100, 1000, delay_us)
        for work, flags, peer, measure, target in [
                ("gapless", "--type gapless --keys", "FOR UPDATE and a ledger row",
                 bench.sql("ledger", 100, 1000, delay_us), 6),
                ("strict", "--type strict", "UPDATE with LAST_INSERT_ID", ticket, 2.5),
                ("grade codes", "--generator code", "UPDATE with LAST_INSERT_ID", ticket, 2)]:
            many = bench.pkseed(daemon, f"{IN_FLIGHT} {flags} --tenants 1000")
            many()
            report.compare(f"{work}, 1,000 tenants, {distance}", many, (peer, measure, target),
                           ("pkseed, one tenant", bench.pkseed(daemon, f"{IN_FLIGHT} {flags} --tenants 1"), 0.5))


def together(bench: Bench, daemons: list[Daemon], flags: str) -> Figures:
    """Rates add up, and a latency is the worst daemon's."""
    with ThreadPoolExecutor() as pool:
        parts = list(pool.map(lambda each: clean(bench.load(each.endpoint, flags)), daemons))
    columns = {field: [part[field] for part in parts] for field in parts[0]}
    return {field: max(each) if field.endswith("_us") else sum(each) for field, each in columns.items()}


def fleet(bench: Bench, report: Report) -> None:
    for distance, delay_us in DISTANCES:
        url = bench.url(bench.mariadb(), delay_us)
        daemons = [bench.daemon(url) for _ in range(3)]
        define(daemons[0])
        eventually(lambda: all(each.ok("serials")["total"] == 2 for each in daemons))

        for work, flags, target in [("one strict counter", "--type strict --tenants 1", 0.8),
                                    ("gapless, 1,000 tenants", "--type gapless --keys --tenants 1000", 1)]:
            def measure(count: int, flags: str = flags) -> Measure:
                return lambda: together(bench, daemons[:count], f"{flags} --clients {12 // count} --pipeline 8")
            report.compare(f"{work}, {distance}", measure(3), ("1 daemon", measure(1), target), name="3 daemons")


def ask_all(daemon: Daemon, count: int, request: Callable[[int], dict[str, Any]], at_once: int = 10000) -> float:
    """Seconds."""
    began = time.monotonic()
    with dial(daemon.endpoint, zmq.DEALER, sndhwm=0, rcvhwm=0) as socket:
        for first in range(0, count, at_once):
            numbers = range(first, min(first + at_once, count))
            for number in numbers:
                socket.send_multipart([b"", json.dumps(request(number)).encode()])
            failed = sum(not socket.recv_multipart()[1].startswith(b'{"ok":true') for _ in numbers)
            assert failed == 0, f"{failed} requests failed"
    return time.monotonic() - began


def midnight(bench: Bench, report: Report) -> None:
    """Each second is a measurement of its own, and the clock is set to cross midnight within one."""
    each_second = Bench(bench.folder, 1)
    for distance, delay_us in DISTANCES:
        store = bench.mariadb()
        daemon = bench.daemon(bench.url(store, delay_us), clock=True)
        daemon.ok("serial.define", type="daily", format="{yy}{MM}{dd}{scope}{seq:5}")
        load = each_second.pkseed(daemon, "--clients 10 --type daily --tenants 10000")

        for day, state in enumerate(["up", "frozen"]):
            at = MIDNIGHT + 3 * day * 86400
            daemon.set_clock(at - 3600)
            took = ask_all(daemon, 10000, lambda n: {"op": "serial", "type": "daily", "scope": str(1000000 + n)})
            daemon.set_clock(at - 30)
            others = [load()["p99_us"] for _ in range(7)][2:]
            with contextlib.ExitStack() as thaw:
                if state == "frozen":
                    store.server.signal(signal.SIGSTOP)
                    thaw.callback(store.server.signal, signal.SIGCONT)
                daemon.set_clock(at - 0.5)
                crossing, *after = (load()["p99_us"] for _ in range(6))
            usual = statistics.median(others)
            report.note(f"Midnight, 10,000 scopes, {distance}, database {state}: no failure; p99 {crossing / usual:.2f}"
                        f" times the usual {usual:.0f} µs, and at most {max(after) / usual:.2f} in the five seconds"
                        f" after. First use took {took:.2f} s.")
            eventually(lambda: "store_unreachable" not in daemon.alerts())


def growth(bench: Bench, report: Report) -> None:
    store = bench.mariadb()
    url = bench.url(store, 2000)
    small, large = bench.daemon(bench.url(bench.mariadb(), 2000)), bench.daemon(url)
    for daemon in small, large:
        define(daemon)
    store.sql("INSERT INTO pk_seed SELECT CONCAT('gapless##', 1000000 + seq), 1000, 1 FROM seq_0_to_9999")
    for first in range(0, 10_000_000, 500_000):  # keys that rise, as order numbers do
        store.sql("INSERT INTO pk_ledger (space, request_key, arguments, counter, first_number, last_number, prefix,"
                  " suffix, width, issued_ms) SELECT 'serial/gapless', 10000000 + seq, 'count=1',"
                  " CONCAT('gapless##', 1000000 + seq DIV 1000), seq % 1000 + 1, seq % 1000 + 1,"
                  f" 1000000 + seq DIV 1000, '', 9, 1 FROM seq_{first}_to_{first + 499_999}")

    flags = f"{IN_FLIGHT} --type gapless --keys --tenants "
    measures = bench.pkseed(large, flags + "10000"), bench.pkseed(small, flags + "1000")
    for warm_up in measures * 3:
        warm_up()
    report.compare("gapless, 2 ms", measures[0], ("1,000 tenants, new ledger", measures[1], 0.1),
                   name="10,000 tenants, 10 million rows")
    began = time.monotonic()
    assert large.ok("serial.audit", type="gapless", scope="1005000")["whole"]
    report.note(f"With 10 million ledger rows, one tenant's audit took {time.monotonic() - began:.3f} s. Resident:"
                f" {large.resident_mb():.1f} MB, against {small.resident_mb():.1f} MB.")


def bulk(bench: Bench, report: Report) -> None:
    for distance in "MariaDB at 2 ms", "SQLite":
        for name, rows in ("ledger", 25_000), ("ledger", 200_000), ("counter", 20_000), ("counter", 200_000):
            source, target = (bench.daemon(None if distance == "SQLite" else bench.url(bench.mariadb(), 2000))
                              for _ in range(2))
            path = bench.place() / "export"
            define(source)
            ask_all(source, rows, lambda n: {"op": "serial", "type": "strict", "scope": str(n)} if name == "counter"
                    else {"op": "serial", "type": "gapless", "scope": str(n % 1000), "key": str(n)}, 4000)

            times = [time.monotonic()]
            for daemon, command in (source, "export"), (target, "import"):
                daemon.command(command, path)
                times.append(time.monotonic())
                daemon.kill()
            report.note(f"{distance}, {rows:,} {name} rows: {rows / (times[1] - times[0]):,.0f} a second out,"
                        f" {rows / (times[2] - times[1]):,.0f} in.")


def both_stores(bench: Bench) -> Iterator[tuple[str, Callable[[], Optional[str]]]]:
    yield "SQLite", lambda: None
    if not os.environ.get("PKSEED_BENCH_SQLITE_ONLY"):
        # With no delay, since each definition takes a dozen round trips.
        yield "MariaDB", lambda: bench.mariadb().url


def platform(bench: Bench, url: Optional[str], count: int, modes: list[str], own: bool) -> Daemon:
    """A type named after each mode. If `own`, every scope has a prefix of its own under each."""
    daemon = bench.daemon(url)
    for mode in modes:
        daemon.ok("serial.define", type=mode, mode=mode, format="T-{seq:9}", unique="scope")
        for first in range(FIRST_TENANT, FIRST_TENANT + count, 2000) if own else []:
            daemon.ok("definitions.apply", rows=[
                {"op": "serial.define", "type": mode, "scope": str(n), "format": f"T{n}-{{seq:9}}"}
                for n in range(first, min(first + 2000, FIRST_TENANT + count))])
    return daemon


def use_all(daemon: Daemon, count: int, mode: str) -> None:
    def request(n: int) -> dict[str, Any]:
        key = {"key": f"first-{n}"} if mode == "gapless" else {}
        return {"op": "serial", "type": mode, "scope": str(FIRST_TENANT + n), **key}
    ask_all(daemon, count, request, 2000)


def seconds(work: Callable[..., Any], *args: Any, **fields: Any) -> float:
    began = time.monotonic()
    work(*args, **fields)
    return time.monotonic() - began


def start_seconds(daemon: Daemon) -> float:
    times = []
    for _ in range(5):
        daemon.stop()
        times.append(seconds(daemon.start))
    return statistics.median(times)


def own_definitions(bench: Bench, report: Report) -> None:
    """Scopes that each have a definition, against as many that have none."""
    for name, new_store in both_stores(bench):
        for mode in "gapless", "cached":
            own, plain = (platform(bench, new_store(), SCOPES, [mode], has_own) for has_own in (True, False))
            starts = start_seconds(own), start_seconds(plain)
            for daemon in own, plain:
                use_all(daemon, SCOPES, mode)
            report.note(f"{name}, {SCOPES:,} {mode} scopes with definitions, against none: a start takes"
                        f" {starts[0]:.3f} s against {starts[1]:.3f} s. Resident when all are warm:"
                        f" {own.resident_mb():.1f} MB against {plain.resident_mb():.1f} MB.")

            flags = f"{IN_FLIGHT} --type {mode} --tenants {SCOPES}" + " --keys" * (mode == "gapless")

            def rate(daemon: Daemon, flags: str = flags) -> Measure:
                # Scopes that have one format print the same values.
                return lambda: clean(bench.load(daemon.endpoint, flags), repeats_allowed=True)
            report.compare(f"{mode}, {SCOPES:,} scopes, {name}", rate(own), ("no definitions", rate(plain), 0.9),
                           name="a definition each")
            for daemon in own, plain:
                daemon.kill()


def cpu_seconds(daemon: Daemon) -> float:
    """Of the daemon, and of the commands that have ended."""
    assert daemon.process
    with open(f"/proc/{daemon.process.pid}/stat") as stat:
        ticks = sum(map(int, stat.read().rpartition(")")[2].split()[11:13]))
    commands = resource.getrusage(resource.RUSAGE_CHILDREN)
    return ticks / os.sysconf("SC_CLK_TCK") + commands.ru_utime + commands.ru_stime


def books(bench: Bench, report: Report) -> None:
    for name, new_store in both_stores(bench):
        daemon = platform(bench, new_store(), SCOPES, ["gapless"], True)
        use_all(daemon, SCOPES, "gapless")

        path = bench.place() / "audit.csv"
        before = cpu_seconds(daemon)
        audit = seconds(daemon.command, "audit", "gapless", "--csv", path)
        cpu = cpu_seconds(daemon) - before
        assert len(path.read_text().splitlines()) == SCOPES + 1

        lookup = seconds(daemon.ok, "serial.lookup", type="gapless", value=f"T{FIRST_TENANT}-000000001")
        report.note(f"{name}, {SCOPES:,} scopes with definitions: a CSV audit took {audit:.1f} s (target 15 s), with"
                    f" {cpu:.1f} s of CPU in the daemon and the command. A lookup in them all took {lookup:.2f} s.")
        daemon.kill()


def one_life(bench: Bench, daemon: Daemon, scope: str) -> list[float]:
    show = seconds(daemon.ok, "scope.show", scope=scope)
    export = seconds(daemon.command, "export", bench.place() / "export", "--scope", scope)
    daemon.ok("scope.retire", scope=scope, confirm=scope)
    eventually(lambda: bool(daemon.ask("scope.erase", scope=scope, confirm=scope, dry_run=True)["ok"]))
    return [show, export, seconds(daemon.ok, "scope.erase", scope=scope, confirm=scope)]


def lives(bench: Bench, report: Report) -> None:
    """What one scope costs among many, against among few."""
    for name, new_store in both_stores(bench):
        medians = []
        for count in SCOPES, 100:
            daemon = platform(bench, new_store(), count, ["gapless"], True)
            use_all(daemon, count, "gapless")
            rounds = [one_life(bench, daemon, str(FIRST_TENANT + n)) for n in range(min(report.rounds, 100))]
            medians.append([1000 * statistics.median(column) for column in zip(*rounds)])
            daemon.kill()

        figures = ", ".join(f"{work} {many:.1f} ms against {few:.1f} ms"
                            for work, many, few in zip(["show", "export", "erase"], *medians))
        report.note(f"{name}, one scope among {SCOPES:,} against among 100: {figures}.")
