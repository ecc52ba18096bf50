"""A restore, when a daemon that issued in the lost time is gone with its state dir."""
import json
import sqlite3

import pytest

from helpers import assert_unique
from rig.common import eventually

STRICT = {"type": "s"}


def beat_on(store, daemon):
    """Until the daemon has written two more heartbeats, and so has seen whoever ran before."""
    (own,) = [row["id"] for row in daemon.ok("daemons")["rows"] if row["self"]]
    query = f"SELECT beat FROM pk_daemon WHERE owner = '{own}'"
    before = store.sql(query)[0][0]
    eventually(lambda: store.sql(query)[0][0] > before + 1)


@pytest.mark.slow
@pytest.mark.parametrize("joins", ["before the backup", "after it"])
def test_nothing_is_reserved_until_a_margin_covers_every_counter(start, store, joins):
    survivor = start(store, clock=True)
    survivor.ok("serial.define", **STRICT, mode="strict")
    survivor.ok("serial.define", type="daily", mode="strict", format="{yyyy}{MM}{dd}-{seq:6}")
    survivor.ok("serial.define", type="late", mode="strict", start=5001)
    survivor.ok("rule.define", type="tree", rule="4|4", register=True, fill=True)
    assert survivor.one("serial", **STRICT) == "000001" and survivor.one("code", type="tree") == "0001"
    lost = start(store) if joins == "before the backup" else None
    store.back_up()

    lost = lost or start(store)
    assert lost.ids("serial", **STRICT, count=5)[-1] == "000006" and lost.one("code", type="tree") == "0002"
    for name in "new", "daily", "late":
        lost.one("serial", type=name)
    snowflakes = lost.ids("id", count=900)
    lost.kill() if joins == "before the backup" else lost.stop()
    beat_on(store, survivor)
    store.restore()

    for name in "s", "new", "other":
        assert "pkseed recover" in survivor.refused("store_rewound", "serial", type=name)
    survivor.refused("store_rewound", "code", type="tree")
    survivor.refused("store_rewound", "store.export")
    newcomer = start(store)
    newcomer.refused("store_rewound", "serial", **STRICT)
    assert "store_rewound" in newcomer.alerts()

    store.sql("UPDATE pk_daemon SET seen_ms = seen_ms - 20000")  # as if it had been silent for a while
    assert "--margin" in survivor.command("recover", status=1).stderr
    assert json.loads(survivor.command("recover", "--dry-run", "--json").stdout)["suggested_margin"] >= 100
    assert "--lift" in survivor.ok("seed.recover", margin=1000)["warnings"][0]
    assert [survivor.one("serial", type=name)[-6:] for name in ("s", "new", "daily", "late")] == [
        "001002", "001001", "001001", "006001"]
    assert survivor.one("code", type="tree") == "1002"
    assert "--lift" in survivor.refused("conflict", "code", type="tree", parent="0001")
    assert store.sql("SELECT COUNT(*) FROM pk_mark WHERE type = 'js53:2' AND value > 1000") == [(1,)]
    assert_unique(snowflakes + eventually(lambda: newcomer.ask("id", count=900).get("ids")))
    eventually(lambda: survivor.alerts() == newcomer.alerts() == ["margin_in_force"])

    survivor.command("recover", "--lift")
    eventually(lambda: survivor.alerts() == newcomer.alerts() == [])
    assert survivor.one("serial", type="other") == "000001"


def test_a_restore_is_noticed_by_the_very_next_reservation(start, store):
    first, second = start(store), start(store)
    first.ok("serial.define", **STRICT, mode="strict")
    values = first.ids("serial", **STRICT) + first.ids("serial", **STRICT)
    store.back_up()
    values += second.ids("serial", **STRICT, count=5)
    beat_on(store, first)
    store.restore()

    first.refused("store_rewound", "serial", **STRICT)
    first.refused("store_rewound", "serial", type="untouched")
    assert not first.ok("seed.recover")["needs_margin"]
    assert first.one("serial", type="untouched") == "000001"
    assert_unique(values + first.ids("serial", **STRICT))


def test_a_recovery_drops_the_caches_only_once(start, mysql):
    """Both the command and the next heartbeat then read every definition, and the second ends later."""
    proxy = mysql.behind_proxy()
    daemon = start(mysql)
    proxy.delay, proxy.delayed = 1, b"FROM pk_definition WHERE kind IN"
    daemon.ok("seed.recover", all=True, margin=0)

    assert daemon.one("serial", type="c") == "000001"
    beat_on(mysql, daemon)
    assert daemon.one("serial", type="c") == "000002"


def test_no_segment_is_handed_back_to_a_restored_store(start, store):
    survivor, lost = start(store), start(store)
    survivor.one("serial", type="c")
    store.back_up()
    assert lost.one("serial", type="c") == "000201"
    lost.kill()
    beat_on(store, survivor)
    store.restore()
    survivor.stop()
    assert store.row("c")[0] == 200


def test_no_segment_is_handed_back_to_a_row_that_is_marked_rewound(start, store):
    first, second = start(store), start(store)
    first.one("serial", type="c")
    version = store.row("c")[1]
    assert second.one("serial", type="c") == "000201"
    store.sql(f"UPDATE pk_seed SET value = 200, version = {version}")
    assert "store_rewound" in eventually(lambda: second.ask("serial", type="c", count=100000).get("error"))
    first.stop()
    assert store.row("c")[0] == 200


def test_a_daemon_that_was_forgotten_holds_nothing_up(start, store):
    away, crashed, running = start(store), start(store), start(store)
    (own,) = [row["id"] for row in away.ok("daemons")["rows"] if row["self"]]
    away.stop()
    crashed.kill()
    store.sql(f"DELETE FROM pk_daemon WHERE owner = '{own}'")
    with sqlite3.connect(away.folder / "state" / "guard.db") as guard:
        guard.execute("UPDATE daemon SET seen_ms = seen_ms - 31 * 86400000")
    guard.close()
    away.start()
    assert eventually(lambda: running.ask("serial", type="t").get("ids")) == ["000001"]
    eventually(lambda: away.alerts() == [])


def test_a_dump_that_is_restored_a_table_at_a_time_keeps_the_hold(start, store):
    survivor = start(store)
    store.back_up()
    lost = start(store)
    lost.one("code", type="c", rule="2")
    lost.kill()
    beat_on(store, survivor)

    for tables in ["pk_check"], ["pk_daemon"], ["pk_meta", "pk_seed"]:
        store.sql("BEGIN", *(step for table in tables for step in (
            f"DELETE FROM {table}", f"INSERT INTO {table} SELECT * FROM saved_{table}")), "COMMIT")
        eventually(lambda: store.sql("SELECT * FROM pk_check WHERE name LIKE 'owes/%'"))
        beat_on(store, survivor)
    survivor.refused("store_rewound", "code", type="c", rule="2")
