import pytest

from helpers import assert_unique, pipelined
from rig.common import eventually
from rig.stores import NARROW

CODE = {"type": "c", "rule": "4"}


@pytest.mark.parametrize("edit", ["UPDATE pk_seed SET value = 2", "DELETE FROM pk_seed"])
@pytest.mark.parametrize("restart", [False, True])
def test_a_lowered_or_missing_row_stops_until_recovered(daemon, store, edit, restart):
    daemon.ids("code", **CODE, count=5)
    daemon.one("serial", type="s")
    if restart:
        daemon.kill()
    store.sql(edit)
    if restart:
        daemon.start()
    assert "pkseed recover" in daemon.refused("store_rewound", "code", **CODE)
    daemon.refused("store_rewound", "code.claim", **CODE, code="0004")
    daemon.refused("store_rewound", "store.export")
    assert daemon.alerts()[0] == "store_rewound" and daemon.one("serial", type="new") == "000001"
    assert "counters: 2" in daemon.command("recover", "--dry-run").stdout
    daemon.refused("store_rewound", "serial", type="s", count=500)
    daemon.command("recover")
    assert (daemon.one("code", **CODE), daemon.one("serial", type="s")) == ("0006", "000201")
    eventually(lambda: daemon.alerts() == [])


def test_after_a_restore_one_command_skips_past_every_daemon(start, store):
    first, second = start(store), start(store)
    values = first.ids("code", **CODE, count=5)
    store.back_up()
    values += second.ids("code", **CODE, count=40) + second.ids("id", layout="twitter")
    beats = store.sql("SELECT MIN(beat) FROM pk_daemon")
    eventually(lambda: store.sql("SELECT MIN(beat) FROM pk_daemon") != beats)
    store.restore()
    # The first daemon's own reservations are all still there. It hears of the rewind from the second.
    eventually(lambda: "store_rewound" in first.alerts())
    eventually(lambda: len(store.sql("SELECT * FROM pk_rewound")) >= 2)
    first.refused("store_rewound", "code", **CODE)
    first.ok("seed.recover")
    assert first.one("code", **CODE) == "0046"
    assert_unique(values + second.ids("id", layout="twitter"))


def test_a_stop_after_a_recovery_hands_back_nothing_from_before_it(start, store):
    """The recovery puts the row at the very value and version that the second daemon left."""
    first, second = start(store), start(store)
    first.one("serial", type="s")
    second.one("serial", type="s")
    store.sql("UPDATE pk_seed SET value = 200, version = 1")
    first.ok("seed.recover")
    second.stop()
    assert store.sql("SELECT 1 FROM pk_seed WHERE value = 400 AND version = 2")
    assert first.ids("serial", type="s", count=500)[0] == "000401"


def test_recovery_needs_a_margin_for_writers_that_cannot_be_asked(start, store):
    daemon, stopped = start(store), start(store)
    daemon.ids("code", **CODE, count=5)
    stopped.stop()
    store.sql("DELETE FROM pk_seed")
    assert "not running" in daemon.refused("conflict", "seed.recover")
    daemon.command("recover", "--margin", 100)
    assert daemon.one("code", **CODE) == "0106"


def test_recovery_on_an_adopted_table_needs_a_margin(start, sqlite):
    sqlite.sql(NARROW)
    daemon = start(sqlite)
    daemon.one("code", **CODE)
    sqlite.sql("DELETE FROM pk_seed")
    assert "adopted" in daemon.refused("conflict", "seed.recover")


def test_a_rewind_stays_known_when_another_writer_passes_it(daemon, store):
    daemon.ids("code", **CODE, count=5)
    store.sql("UPDATE pk_seed SET value = 2")
    daemon.refused("store_rewound", "code", **CODE)
    store.sql("UPDATE pk_seed SET value = 9")
    daemon.refused("store_rewound", "code", **CODE)


def test_starting_again_on_purpose_needs_confirming_and_is_no_rewind(start, store):
    daemon, other = start(store), start(store)
    for each in daemon, other:
        each.one("serial", type="t")
    other.stop()
    assert "confirm" in daemon.command("reset", "t", status=1).stderr
    daemon.refused("bad_request", "seed.reset", type="t", confirm="u")
    daemon.refused("not_found", "seed.reset", type="u", confirm="u")
    daemon.command("reset", "t", "--confirm", "t")
    assert daemon.one("serial", type="t") == "000001"
    assert other.start().one("serial", type="t") == "000201"


def test_a_daemon_started_on_a_restored_store_never_looks_healthy(daemon, store):
    store.back_up()
    daemon.one("code", **CODE)
    daemon.stop()
    store.restore()
    assert "store_rewound" in daemon.start().alerts()


def test_a_reset_excuses_one_fall_and_no_other(start, store):
    daemon, other = start(store), start(store)
    store.back_up()
    for step in range(1, 9):
        daemon.ok("serial.define", type="s", mode="strict", step=step)
    other.ids("serial", type="s", count=9)
    store.restore()
    daemon.ok("seed.recover")
    daemon.ok("serial.define", type="s", mode="strict")
    daemon.ok("seed.reset", type="s", confirm="s")
    other.ok("seed.raise", type="s", value=2)
    assert other.ids("serial", type="s", count=3)[0] == "000003"
    store.sql("UPDATE pk_seed SET value = 3")
    other.refused("store_rewound", "serial", type="s")


def test_a_rule_that_gained_a_level_replays_and_resets_as_one_counter(daemon):
    daemon.ok("rule.define", type="d", rule="2|2")
    daemon.ids("code", type="d", key="k", count=5)
    daemon.ok("rule.define", type="d", rule="2|2|2")
    daemon.ids("code", type="d", key="k", count=5)
    assert daemon.ok("seed.recover", dry_run=True)["counters"] == 0
    assert daemon.one("code", type="d") == "06"
    daemon.ok("seed.reset", type="d-2|2-", confirm="d-2|2-")
    assert [daemon.one("code", type="d"), daemon.one("code", type="d")] == ["01", "02"]
    assert daemon.ok("seed.recover", dry_run=True)["counters"] == 0


def test_a_new_guard_is_not_paired_with_the_old_ones_log(start, mysql):
    daemon = start(mysql)
    pipelined(daemon.endpoint, [{"op": "serial", "type": f"type{n:030}"} for n in range(3000)])
    daemon.stop()
    pipelined(daemon.start().endpoint, [{"op": "serial", "type": f"type{n:030}"} for n in range(0, 3000, 100)])
    daemon.kill()
    (daemon.folder / "state" / "guard.db").unlink()
    assert daemon.start().one("serial", type="new") == "000001"
