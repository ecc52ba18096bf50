"""A restore beside the other features: keys, registers, pruning, take-overs, clocks and other restores."""
import sqlite3

import pytest

from rig.common import eventually, free_port
from recovery.test_lost_state import beat_on

DAILY = {"format": "{yyyy}{MM}{dd}-{seq:3}"}


def restore(store, survivor):
    beat_on(store, survivor)
    before = survivor.log().count("lost this daemon's last heartbeat")
    store.restore()
    eventually(lambda: survivor.log().count("lost this daemon's last heartbeat") > before)


def recover(store, daemon, **fields):
    store.sql("UPDATE pk_daemon SET seen_ms = seen_ms - 20000")  # as if the lost ones had been silent for a while
    return daemon.ok("seed.recover", **fields)


def lose(start, store, op, **fields):
    """Returns what a daemon issues that is then gone."""
    lost = start(store)
    issued = lost.ids(op, **fields)
    lost.kill()
    return issued


def test_a_restore_that_no_daemon_outlives_is_covered_on_demand(start, store):
    first = start(store)
    first.one("serial", type="old")
    first.stop()
    store.back_up()
    lose(start, store, "serial", type="old", count=5)
    store.restore()

    fresh = start(store)
    assert fresh.one("serial", type="old") == "000002"  # so it has a segment of used numbers
    assert "--all" in fresh.ok("seed.recover", margin=1000)["warnings"][0]
    assert "'margin'" in fresh.refused("conflict", "seed.recover", all=True)
    fresh.command("recover", "--all", "--margin", "1000")
    assert int(fresh.one("serial", type="old")) > 1200 and fresh.one("serial", type="new") == "001001"


def test_a_daemon_that_came_and_went_while_the_survivor_was_cut_off_is_missed(start, mysql):
    direct = mysql.url
    proxy = mysql.behind_proxy()
    survivor = start(mysql)
    mysql.url = direct
    mysql.back_up()

    target, proxy.target = proxy.target, free_port()
    proxy.cut_next(b"SELECT")
    eventually(lambda: "waiting for the store" in survivor.log())
    lose(start, mysql, "serial", type="s")
    mysql.sql("UPDATE pk_daemon SET seen_ms = seen_ms - 60000")
    proxy.target = target
    eventually(lambda: survivor.ask("daemons")["ok"])

    restore(mysql, survivor)
    survivor.refused("store_rewound", "serial", type="s")


def test_a_counter_that_is_made_under_a_margin_seals_its_register(start, store):
    survivor = start(store)
    survivor.ok("rule.define", type="tree", rule="4|4", register=True)
    survivor.one("code", type="tree")
    store.back_up()
    (issued,) = lose(start, store, "code", type="tree", parent="0001")
    restore(store, survivor)
    recover(store, survivor, margin=100)

    assert survivor.one("code", type="tree", parent="0001") == "00010101"
    assert "may have been issued" in survivor.refused("conflict", "code.claim", type="tree", code=issued)


def test_an_import_does_not_hide_a_rewind_from_the_register(start, store):
    daemon = start(store)
    daemon.ok("rule.define", type="tree", rule="2|2", register=True, fill=True)
    daemon.one("code", type="tree")
    store.back_up()
    daemon.ids("code", type="tree", count=3)
    restore(store, daemon)

    daemon.refused("store_rewound", "code.import", type="tree", codes=["09"])
    daemon.ok("seed.recover")
    daemon.ok("code.import", type="tree", codes=["09"])
    assert daemon.one("code", type="tree") == "05"


@pytest.mark.parametrize("highest", ["01", "09"])
def test_a_code_that_is_replayed_after_a_lost_commit_is_guarded(start, mysql, highest):
    proxy = mysql.behind_proxy()
    daemon = start(mysql)
    daemon.ok("rule.define", type="tree", rule="2|2", register=True, fill=True)
    daemon.ok("code.import", type="tree", codes=["01", highest])
    mysql.back_up()
    proxy.cut_next(b"COMMIT")
    daemon.ask("code", type="tree", key="k")
    assert proxy.cuts == 1 and daemon.one("code", type="tree", key="k") == "02"

    restore(mysql, daemon)
    daemon.ok("seed.recover")
    assert daemon.one("code", type="tree") != "02"


@pytest.mark.parametrize("closed", [False, True])
def test_a_number_that_is_replayed_in_the_next_period_is_guarded(start, store, closed):
    survivor = start(store, clock=True)
    survivor.ok("serial.define", type="g", mode="gapless", **DAILY)
    first = survivor.one("serial", type="g", key="a")
    day = f"{first[:4]}-{first[4:6]}-{first[6:8]}"
    store.back_up()
    issued = lose(start, store, "serial", type="g", key="k")
    survivor.shift_clock(86400)
    if closed:
        survivor.ok("serial.close", type="g", before="2061-01-01", confirm="g")
    assert survivor.ids("serial", type="g", key="k") == issued

    restore(store, survivor)
    recover(store, survivor, margin=0, accept_missing=True)
    if closed:
        survivor.refused("conflict", "serial", type="g", key="other", date=day)
        survivor.ok("serial.close", type="g", before="2001-01-01")
    assert survivor.one("serial", type="g", key="other", date=day).endswith("-003")


def test_a_margin_outlives_a_second_restore(start, store):
    survivor = start(store)
    survivor.ok("serial.define", type="s", mode="strict")
    store.back_up()
    issued = []
    for _ in range(2):
        issued += lose(start, store, "serial", type="s")
        restore(store, survivor)
        recover(store, survivor, margin=1000)
    assert issued + survivor.ids("serial", type="s") == ["000001", "001001", "002001"]


def test_the_mark_of_a_silent_node_passes_all_that_it_may_have_reserved(start, store):
    survivor = start(store)
    store.back_up()
    lost = start(store)
    lost.one("id", layout="js53")
    mark = "SELECT value FROM pk_mark WHERE type = 'js53:2'"
    reserved = store.sql(mark)
    lost.kill()

    restore(store, survivor)
    recover(store, survivor, margin=1)
    assert store.sql(mark) > reserved > [(0,)]


def test_a_pruned_counter_is_guarded_for_a_month(start, sqlite):
    daemon = start(sqlite)
    daemon.ok("serial.define", type="t", mode="strict", **DAILY)

    def prune(date):
        daemon.one("serial", type="t", date=date)
        daemon.ok("serial.close", type="t", before=date[:-2] + "28")
        assert daemon.ok("serial.prune", type="t")["pruned"] == 1
        assert daemon.ok("seed.recover")["counters"] == 0
    sqlite.back_up()
    prune("2025-01-01")
    restore(sqlite, daemon)
    daemon.ok("seed.recover")
    assert "closed" in daemon.refused("conflict", "serial", type="t", date="2025-01-01")
    assert daemon.ok("serial.prune", type="t")["pruned"] == 1

    guard = sqlite3.connect(daemon.folder / "state" / "guard.db", isolation_level=None)
    daemon.stop()
    guard.execute("UPDATE pruned SET since_ms = since_ms - 31 * 86400000")
    guard.close()
    daemon.start()
    prune("2025-02-01")
    daemon.stop()
    guard = sqlite3.connect(daemon.folder / "state" / "guard.db")
    for table in "reached", "pruned":
        assert guard.execute(f"SELECT counter FROM {table} WHERE counter LIKE 'pk_seed/%'").fetchall() == [
            ("pk_seed/t#2025-02-01",)]
    guard.close()


def test_a_take_over_that_is_repeated_after_a_restore_gets_the_margin(start, sqlite):
    survivor = start(sqlite)
    sqlite.back_up()
    theirs = {"source": "redis", "rows": [{"type": "order", "value": 50}]}
    lost = start(sqlite)
    lost.ok("seed.import", **theirs)
    assert lost.one("serial", type="order") == "000051"
    lost.kill()

    restore(sqlite, survivor)
    recover(sqlite, survivor, margin=1000)
    survivor.ok("seed.import", **theirs)
    assert survivor.one("serial", type="order") == "001051"


def test_a_recovery_under_a_fast_clock_does_not_disarm_the_next_hold(start, sqlite):
    survivor = start(sqlite)
    survivor.ok("seed.recover", all=True, margin=0)
    sqlite.sql("UPDATE pk_check SET value = value + 86400000 WHERE name = 'round'")
    sqlite.back_up()

    lose(start, sqlite, "serial", type="s")
    restore(sqlite, survivor)
    survivor.refused("store_rewound", "serial", type="s")


def test_a_margin_counts_from_the_start_of_a_row_that_lay_below_it(start, store):
    daemon = start(store)
    daemon.ok("serial.define", type="s", mode="strict")
    daemon.one("serial", type="s"), daemon.one("code", type="c", rule="4")
    daemon.ok("serial.define", type="s", start=5001)
    daemon.ok("rule.define", type="c", rule="4", start=[5001])

    daemon.ok("seed.recover", all=True, margin=1000)
    daemon.ok("seed.recover", lift=True)
    assert [daemon.one("serial", type="s"), daemon.one("code", type="c")] == ["006001", "6001"]


def test_a_margin_holds_for_every_period_and_through_a_new_zone_until_it_is_lifted(start, sqlite):
    daemon = start(sqlite)
    daemon.ok("serial.define", type="t", format="{yyyy}{MM}{dd}-{seq:4}", mode="strict", start=100)
    daemon.ok("seed.recover", all=True, margin=1000)
    daemon.ok("serial.define", type="t", zone="Pacific/Kiritimati")
    assert daemon.one("serial", type="t", date="2031-03-11") == "20310311-1100"

    daemon.ok("seed.recover", lift=True)
    assert daemon.one("serial", type="t", date="2031-03-12") == "20310312-0100"


def test_an_export_carries_the_margin_but_only_into_an_empty_store(start, sqlite, folder):
    daemon, empty, used = start(sqlite), start(None), start(None)
    daemon.ok("seed.recover", all=True, margin=1000)
    daemon.command("export", folder / "export")

    empty.command("import", folder / "export")
    assert empty.one("serial", type="t") == "001001"

    used.one("serial", type="t")
    assert "margin" in used.command("import", folder / "export", status=1).stderr
    assert used.alerts() == []


def test_a_counter_that_is_made_by_restoring_a_number_gets_the_margin(start, store):
    first = start(store)
    first.ok("serial.define", type="g", format="G{seq:4}", mode="gapless", unique="scope")
    first.stop()
    store.back_up()
    assert lose(start, store, "serial", type="g", scope="a", key="lost", count=3)[0] == "G0001"
    store.restore()

    fresh = start(store)
    recover(store, fresh, all=True, margin=100)
    assert "99 numbers" in fresh.ok("serial.restore", type="g", scope="a", value="G0001", key="k")["warnings"][0]
    fresh.refused("store_rewound", "serial", type="g", scope="a", key="new")
    fresh.ok("seed.recover", accept_missing=True)
    assert fresh.one("serial", type="g", scope="a", key="new") == "G0101"
