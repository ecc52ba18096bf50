"""PostgreSQL as the store, 2 ms away."""
import os
import time

from .peers import Bench
from .report import Report
from .tenants import IN_FLIGHT, define

GAPLESS = f"{IN_FLIGHT} --type gapless --keys --tenants 1000"
MINUTES = int(os.environ.get("PKSEED_BENCH_MINUTES", 10))


def throughput(bench: Bench, report: Report) -> None:
    daemon = bench.daemon(bench.url(bench.postgresql(), 2000))
    define(daemon)
    ours = bench.pkseed(daemon, GAPLESS)
    ours()

    row_lock = bench.sql("ledger", 100, 1000, 2000, bench.postgresql())
    report.compare("gapless, 1,000 tenants, PostgreSQL at 2 ms", ours, ("FOR UPDATE and a ledger row", row_lock, 4))


def table_size(bench: Bench, report: Report) -> None:
    """Each change of a row leaves a dead version of it."""
    store = bench.postgresql()
    daemon = bench.daemon(bench.url(store, 2000))
    define(daemon)

    sizes, values, began = [], 0, time.monotonic()
    for minute in range(1, MINUTES + 1):
        while time.monotonic() < began + 60 * minute:
            values += bench.pkseed(daemon, GAPLESS)()["values"]
        sizes.append(store.sql("SELECT pg_total_relation_size('pk_seed') / 1024")[0][0])

    report.note(f"pk_seed and its indexes on PostgreSQL, by the minute, through {values:,} gapless numbers:"
                f" {', '.join(map(str, sizes))} KB.")
