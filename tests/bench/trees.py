"""Registered trees of a million codes, on both stores."""
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from rig.daemon import Client, Daemon
from .peers import Bench
from .report import Report
from .tenants import IN_FLIGHT


def seconds(client: Client, op: str, **fields: Any) -> float:
    began = time.monotonic()
    client.ok(op, **fields)
    return time.monotonic() - began


def plant(bench: Bench, daemon: Daemon, name: str, tops: int, middles: int) -> float:
    """Seconds to import it. Every code of the middle level has 99 children."""
    path = bench.place() / "codes.csv"
    with open(path, "w") as file:
        print("code,label", file=file)
        for top in range(1, tops + 1):
            for code in [f"{top:03}", *(f"{top:03}{middle:03}{leaf:03}".removesuffix("000")
                                        for middle in range(1, middles + 1) for leaf in range(100))]:
                print(f"{code},Department number {code}", file=file)

    daemon.ok("rule.define", type=name, rule="3|3|3", register=True)
    began = time.monotonic()
    daemon.command("import-codes", name, path, "--label-column", "label")
    return time.monotonic() - began


def move_beside_another_type(daemon: Daemon) -> str:
    other = Client(daemon.endpoint)
    other.ok("serial.define", type="other", mode="strict")
    usual = statistics.median(seconds(other, "serial", type="other") for _ in range(100))
    with ThreadPoolExecutor() as pool:
        moving = pool.submit(seconds, daemon, "code.move", type="large", code="007", parent="009")
        waits = [seconds(other, "serial", type="other")]
        while not moving.done():
            waits.append(seconds(other, "serial", type="other"))
    return (f"Moving 10,001 codes took {moving.result():.2f} s, while a strict type's requests took"
            f" {statistics.median(waits) / usual:.1f} times their usual {usual * 1000:.1f} ms, and at most"
            f" {max(waits) * 1000:.0f} ms.")


def large(bench: Bench, report: Report) -> None:
    for store, url in ("MariaDB at 2 ms", bench.url(bench.mariadb(), 2000)), ("SQLite", None):
        daemon = bench.daemon(url)
        plant(bench, daemon, "small", 1, 10)
        plant(bench, daemon, "medium", 10, 100)
        before, took = daemon.resident_mb(), plant(bench, daemon, "large", 100, 100)
        after = daemon.resident_mb()
        pages = [statistics.median(seconds(daemon, "code.children", type=name, parent="001005") for _ in range(200))
                 for name in ("large", "small")]
        daemon.ok("rule.define", type="large", rule="3|3|3|3")
        report.note(f"{store}: 1,000,100 labelled codes came in in {took:.0f} s, and the daemon went from {before:.1f}"
                    f" to {after:.1f} MB. A page of children took {pages[0] / pages[1]:.2f} times as long as in a tree"
                    f" of 1,001. {move_beside_another_type(daemon)}")

        for name in "registered", "plain":
            daemon.ok("rule.define", type=name, rule="7|11", start=[1000000, 1], register=name == "registered")
            daemon.ids("code", type=name, count=1000)
        flags = f"{IN_FLIGHT} --generator code --tenants 1000 --type "
        report.compare(f"codes over 1,000 parents, {store}", bench.pkseed(daemon, flags + "registered"),
                       ("no register", bench.pkseed(daemon, flags + "plain"), 0.7), name="register")
