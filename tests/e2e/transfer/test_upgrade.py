"""Stores, state dirs and exports of the last release, and life beside its daemons."""
import json
import signal
import types

import pytest

from helpers import assert_unique, flat, in_parallel, load
from rig.common import BUILD, ROOT, eventually
from rig.daemon import Client
from rig.stores import Sqlite


def format_of(store):
    return store.sql("SELECT value FROM pk_meta WHERE name = 'format'")[0][0]


def schema(store):
    if isinstance(store, Sqlite):
        return store.sql("SELECT sql FROM sqlite_master ORDER BY name")
    return [store.sql(f"SHOW CREATE TABLE {table}") for table in store.tables()]


def fill(daemon):
    daemon.ok("serial.define", type="Inv", mode="gapless", format="发票-{scope}-{yyyy}-{seq:5}")
    daemon.ok("serial.define", type="s", mode="strict")
    daemon.ok("rule.define", type="d", rule="2|2", max=[90, 99])
    daemon.ok("layout.define", layout="own", fields="time:41,node:7,sequence:9", epoch="2025-01-01")
    for key in range(5):
        daemon.one("serial", type="inv", scope="a", date="2025-02-25", key=str(key))
    daemon.ok("serial.void", type="inv", value="发票-a-2025-00002", reason="spoiled")
    daemon.ids("serial", type="s", key="k", count=3)
    daemon.one("code.claim", type="d", code="99")
    daemon.ids("code", type="d", count=4, key="k")
    daemon.one("serial", type="user")
    return int(daemon.ids("id", layout="own", count=10000)[-1])


def assert_whole(daemon, last_id):
    where = {"type": "inv", "scope": "a", "date": "2025-02-25"}
    assert [daemon.one("serial", **where, key=key) for key in ("3", "new")] == ["发票-a-2025-00004", "发票-a-2025-00006"]
    audit = daemon.ok("serial.audit", **where)
    assert (audit["whole"], audit["issued"], audit["void"]) == (True, 5, 1)
    assert daemon.ids("serial", type="s", key="k", count=3) + [daemon.one("serial", type="s")] == [
        f"00000{n}" for n in range(1, 5)]
    assert daemon.ids("code", type="d", count=4, key="k") + [daemon.one("code", type="d")] == [
        "01", "02", "03", "04", "05"]
    daemon.refused("conflict", "code.claim", type="d", code="99")
    assert int(daemon.one("serial", type="user")) > 1 and int(daemon.one("id", layout="own")) > last_id
    assert daemon.ok("log", filter="serial.void")["rows"]


def test_a_new_store_has_the_newest_format(daemon, store):
    assert format_of(store) == daemon.ok("status")["store_format"] == 2
    assert not daemon.ok("store.upgrade")["changed"]


@pytest.mark.parametrize("upgrade", [False, True])
def test_a_released_store_and_state_dir_open_whole(start, store, release, upgrade):
    daemon = start(store, build=release)
    last_id, before = fill(daemon), schema(store)
    daemon.stop()
    daemon.build = BUILD
    daemon.start().command("upgrade", "--dry-run")
    assert (format_of(store), schema(store)) == (1, before)

    if upgrade:
        assert "changed: yes" in daemon.command("upgrade").stdout and format_of(store) == 2
    assert_whole(daemon, last_id)
    daemon.stop()
    daemon.build = release
    if upgrade:
        assert "the store has format 2" in daemon.fails_to_start()
    else:  # so a fleet can roll back
        assert daemon.start().one("serial", type="s") == "000005" and daemon.alerts() == []


def test_exports_of_either_format_import(start, store, release, folder):
    old = start(None, build=release)
    last_id = fill(old)
    old.command("export", folder / "format 1")
    new = start(store)
    new.command("import", folder / "format 1")
    new.command("export", folder / "format 2")
    assert_whole(new, last_id)

    unused = start(None, build=release)
    unused.stop()
    unused.build = BUILD
    assert "pkseed upgrade" in unused.start().command("import", folder / "format 2", status=1).stderr
    unused.command("export", folder / "still 1")
    assert json.loads((folder / "still 1").read_text().splitlines()[0]) == {"pkseed_export": 1}
    unused.command("upgrade")
    unused.command("import", folder / "format 2")
    assert_whole(unused, last_id)


def test_the_released_command_still_imports(start, release, folder):
    old, new = start(None, build=release), start(None)
    last_id = fill(old)
    old.command("export", folder / "all")
    new.build = release
    new.command("import", folder / "all")
    assert_whole(new, last_id)


def test_old_and_new_daemons_side_by_side_and_then_an_upgrade_under_load(start, store, release):
    old = start(store, "--step", "3", "--max-step", "3", build=release)
    new, other = (start(store, "--step", "3", "--max-step", "3") for _ in range(2))
    new.ok("serial.define", type="g", mode="gapless", format="{scope}-{seq:6}")
    old.ok("serial.define", type="s", mode="strict")
    eventually(lambda: all(each.ok("serials")["total"] == 2 for each in (old, new, other)))

    def work(number):
        client = Client([old, new, other][number % 3].endpoint)
        return [(client.one("serial", type="g", scope=f"t{turn % 5}", key=f"{number // 3}-{turn}"),
                 "s" + client.one("serial", type="s"), "c" + client.one("serial", type="c"),
                 "d" + client.one("code", type="d", rule="1|4", parent=str(turn % 3))) for turn in range(40)]
    shares = in_parallel(9, work)
    assert all([row[0] for row in shares[n]] == [row[0] for row in shares[n - n % 3]] for n in range(9))
    assert_unique([row[0] for share in shares[::3] for row in share] + flat(row[1:] for row in flat(shares)))
    assert all(old.ok("serial.audit", type="g", scope=f"t{n}")["whole"] for n in range(5))

    assert "pkseedd 1.0.0" in new.refused("conflict", "store.upgrade") and format_of(store) == 1
    old.stop()
    with load(other.endpoint, "serial", type="s") as (values, refusals):
        eventually(lambda: values)
        assert new.ok("store.upgrade")["changed"]
        assert other.one("serial", type="g", scope="t0", key="after") == "t0-000025"
    assert_unique(values)
    assert refusals == [] and other.ok("status")["store_format"] == 2


@pytest.mark.parametrize("statement", [b"EXECUTE", b"UPDATE pk_meta SET value = 2"])
def test_an_upgrade_is_safe_to_interrupt(start, mysql, release, statement):
    old = start(mysql, build=release)
    last_id = fill(old)
    old.stop()
    proxy = mysql.behind_proxy()
    new = start(mysql)
    proxy.cut_next(statement)
    new.refused("unavailable", "store.upgrade")
    new.ok("store.upgrade")
    assert proxy.cuts == 1 and format_of(mysql) == 2
    assert_whole(new, last_id)


def test_an_account_that_may_not_change_tables_is_told_which_file_to_run(make, start, mysql, release):
    start(mysql, build=release).stop()
    account = f"up{mysql.name}@'127.0.0.1'"
    mysql.sql(f"CREATE USER {account}", f"GRANT SELECT, INSERT, UPDATE, DELETE ON {mysql.name}.* TO {account}")
    daemon = make(types.SimpleNamespace(url=mysql.url.replace("app@", f"up{mysql.name}@")))
    del daemon.env["PKSEED_DB_PASSWORD"]
    assert "sql/mysql/002.sql" in daemon.start().refused("forbidden", "store.upgrade")

    for _ in range(2):
        mysql.sql(*(ROOT / "sql/mysql/002.sql").read_text().split(";\n")[:-1])
    assert format_of(mysql) == 1 and daemon.ok("store.upgrade")["changed"]


def test_a_running_daemon_stops_reserving_once_the_format_is_past_it(start, store):
    daemon = start(store, "--deadline-ms", "2000")
    daemon.ok("serial.define", type="s", mode="strict")
    for name in "s", "s", "cached":
        daemon.one("serial", type=name)
    daemon.signal(signal.SIGSTOP)  # so that no heartbeat has told it
    store.sql("UPDATE pk_meta SET value = 99 WHERE name = 'format'")
    before = store.seeds()
    daemon.signal(signal.SIGCONT)

    for op, fields in ("serial", {"type": "s"}), ("serial", {"type": "new"}), ("seed.raise", {"type": "s", "value": 9}):
        assert "format 99" in daemon.refused("unavailable", op, **fields)
    assert "store_refused" in daemon.alerts()
    daemon.stop()
    assert store.seeds() == before
