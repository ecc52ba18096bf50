"""Stores, state dirs and exports of each release. rig/releases.py shows what is in them."""
import itertools
import re
import signal
import threading
import time
import types

import pytest
import zmq

from rig.common import BUILD, ROOT, STORES, eventually
from rig.daemon import Client
from rig.database import ORACLE
from rig.releases import DECOMPOSED, FIXTURES, SCOPES, fixture, load_guard, load_store
from rig.stores import Mysql, Sqlite

FORMATS = pytest.mark.parametrize("old_format", [1, 2])
RELEASED_STORES = pytest.mark.parametrize("store", [name for name in STORES if name in ("sqlite", "mysql")],
                                          indirect=True)
DAY = "2025-02-25"


def format_of(store):
    return store.sql("SELECT value FROM pk_meta WHERE name = 'format'")[0][0]


def contents(store):
    return {table: store.sql(f"SELECT * FROM {table}") for table in store.tables()}


def script(number):
    return (ROOT / f"sql/mysql/{number:03}.sql").read_text().split(";\n")[:-1]


def hold_lease(store):
    store.sql(f"UPDATE pk_daemon SET expires_ms = {int(time.time() + 3600) * 1000}")


def assert_format_1_whole(daemon, apart):
    """`apart` says whether the old store told the SCOPES apart."""
    where = {"type": "inv", "scope": "ＡＣＭＥ", "date": DAY}
    assert [daemon.one("serial", **where, key=key) for key in ("3", "new")] == [
        "发票-Acme-2025-00004", "发票-Acme-2025-00006"]
    audit = daemon.ok("serial.audit", **where)
    assert (audit["whole"], audit["issued"], audit["void"]) == (True, 5, 1)

    assert daemon.ids("serial", type="s", key="k", count=3) == ["000001", "000002", "000003"]
    assert daemon.one("serial", type="s") == "000004"
    assert int(daemon.one("serial", type="user")) > 1
    assert int(daemon.one("id", layout="own")) > 0
    assert daemon.ok("log", filter="serial.void")["rows"]

    assert daemon.ids("code", type="d", count=4, key="k") == ["01", "02", "03", "04"]
    assert daemon.one("code", type="d") == "05"
    daemon.refused("conflict", "code.claim", type="d", code="99")
    for name, code in ("Отдел", "A1"), ("отдел", "B1"):
        daemon.refused("conflict", "code.claim", type=name, rule="2", code=code)
    assert daemon.one("code", type="отдел", rule="2") == ("02" if apart else "03")

    def note(scope, key):
        return daemon.one("serial", type="note", scope=scope, date=DAY, key=key)
    assert note("acme", "acme again").upper() == "ACME/2025/02"
    kept = [note(scope, f"note {scope}") for scope in SCOPES]
    fresh = [note(scope, f"new {scope}") for scope in SCOPES]
    if apart:
        assert (kept, fresh) == ([f"{scope}/2025/01" for scope in SCOPES], [f"{scope}/2025/02" for scope in SCOPES])
    else:
        assert [value[-2:] for value in kept + fresh] == ["01", "02", "01", "02", "03", "04", "03", "04"]
        assert fresh[0][:-2] == fresh[1][:-2] and fresh[2][:-2] == fresh[3][:-2]
    assert all(daemon.ok("serial.audit", type="note", scope=scope, date=DAY)["whole"] for scope in SCOPES)
    assert daemon.one("serial", type="note", scope="MÜLLER", date="2026-02-25", key="later").endswith("/2026/02")


def assert_format_2_whole(daemon, apart):
    def bill(scope, key):
        return daemon.ask("serial", type="bill", scope=scope, date=DAY, key=key)
    assert bill(DECOMPOSED, f"bill {DECOMPOSED}")["ids"] == ["2025-01" if apart else "2025-03"]
    assert bill("Café", "new")["ids"] == ["2025-03" if apart else "2025-05"]
    assert bill("Café", "shared")["ids"][0] in ("2025-02", "2025-04")
    assert "closed" in bill("MÜLLER", "new")["message"]
    assert bill("Müller", "new")["ok"] == apart
    assert all(daemon.ok("serial.audit", type="bill", scope=scope, date=DAY)["whole"] for scope in SCOPES)
    daemon.refused("conflict", "serial", type="bill", scope="Café", date="2025-02-24", key="out of order")

    daemon.refused("conflict", "serial", type="old", scope="acme", date="2024-02-25")
    assert daemon.one("serial", type="old", scope="acme", date=DAY) == "aCmE-2025-01"
    secrets = daemon.ids("serial", type="secret", count=50, key="k") + daemon.ids("serial", type="secret", count=40)
    assert len(set(secrets)) == 90 and secrets != sorted(secrets)

    assert daemon.one("code", type="tree", scope="Müller") == "02"
    assert daemon.one("code", type="tree", scope="MÜLLER", parent="01") == "01.02"
    assert "retired" in daemon.ask("serial", type="gone")["message"]


def assert_whole(daemon, old_format, apart):
    assert_format_1_whole(daemon, apart)
    if old_format == 2:
        assert_format_2_whole(daemon, apart)


def test_a_new_store_has_the_newest_format(daemon, store):
    assert format_of(store) == daemon.ok("status")["store_format"] == 3
    assert not daemon.ok("store.upgrade")["changed"]


@FORMATS
@RELEASED_STORES
def test_a_released_store_and_state_dir_open_whole(make, store, old_format):
    daemon = make(store)
    load_store(fixture(old_format, store), store)
    load_guard(fixture(old_format, store), daemon)
    daemon.start()

    assert format_of(store) == 3 and daemon.alerts() == []
    assert daemon.ok("log", filter="store.upgrade")["rows"][0]["who"] == "pkseedd"
    assert_whole(daemon, old_format, apart=isinstance(store, Sqlite))


@FORMATS
@RELEASED_STORES
def test_a_released_state_dir_still_notices_a_rewind(make, store, old_format):
    daemon = make(store)
    load_store(fixture(old_format, store), store)
    load_guard(fixture(old_format, store), daemon)
    store.sql("UPDATE pk_seed SET value = 0, version = 0 WHERE type IN ('note#2026#MÜLLER', 's')")
    daemon.start()

    daemon.refused("store_rewound", "serial", type="s")
    daemon.refused("store_rewound", "serial", type="note", scope="MÜLLER", date="2026-02-25", key="k")


def test_names_that_were_apart_stay_apart_and_doctor_lists_them(start, sqlite):
    load_store(fixture(2, sqlite), sqlite)
    daemon = start(sqlite)
    said = daemon.refused("conflict", "serial", type="note", scope="Mu\u0308ller", date=DAY, key="k")
    assert "Müller" in said and "MÜLLER" in said

    report = str(daemon.ok("doctor"))
    assert all(name in report for name in [*SCOPES, "Отдел", "отдел"])


@FORMATS
@pytest.mark.parametrize("source", ["sqlite", "mariadb"])
def test_a_released_export_imports(daemon, store, start, folder, old_format, source):
    export = FIXTURES / f"format-{old_format}" / source / "export.jsonl"
    if source == "sqlite" and isinstance(store, Mysql):
        assert "were apart in the old store" in daemon.command("import", export, status=1).stderr
        assert daemon.ok("seeds")["rows"] == [] and store.sql("SELECT * FROM pk_name WHERE kind = 'scope'") == []
        return

    daemon.command("import", export)
    assert "changed: 0" in daemon.command("import", export).stdout
    daemon.command("export", folder / "format 3")
    assert_whole(daemon, old_format, apart=source == "sqlite")

    onward = start(None)
    onward.command("import", folder / "format 3")
    assert_whole(onward, old_format, apart=source == "sqlite")


@FORMATS
@RELEASED_STORES
def test_a_daemon_waits_while_an_older_one_holds_a_lease(make, store, old_format):
    load_store(fixture(old_format, store), store)
    hold_lease(store)
    before = contents(store)
    daemon = make(store, "--deadline-ms", "300").start(ready=False)

    eventually(lambda: "upgrade_waiting" in daemon.alerts())
    assert "old-host" in daemon.refused("unavailable", "serial", type="s")
    assert "upgrade --now" in daemon.command("upgrade", status=1).stderr
    daemon.command("upgrade", "--now", "--dry-run")
    assert not daemon.ok("ping")["ready"] and contents(store) == before

    store.sql("UPDATE pk_daemon SET expires_ms = 0")
    eventually(lambda: daemon.ok("ping")["ready"])
    assert format_of(store) == 3


@pytest.mark.parametrize("by_setting", [False, True])
@RELEASED_STORES
def test_an_operator_can_go_ahead_all_the_same(make, store, by_setting):
    load_store(fixture(2, store), store)
    hold_lease(store)
    if by_setting:
        daemon = make(store, "--upgrade-now", "yes").start()
    else:
        daemon = make(store).start(ready=False)
        eventually(lambda: "upgrade_waiting" in daemon.alerts())
        assert "changed: yes" in daemon.command("upgrade", "--now").stdout

    assert_whole(daemon, 2, apart=isinstance(store, Sqlite))


def test_the_fence_is_up_before_a_name_is_read(start, mysql):
    """Version 1.0 names one of these columns in each definition, claim and reservation."""
    load_store(fixture(1, mysql), mysql)
    columns_then = []

    def watch(request):
        if b"FROM pk_seed ORDER BY type" in request or b"FROM pk_definition WHERE" in request:
            columns_then.append([row[0] for table in ("pk_definition", "pk_claim", "pk_rewound")
                                 for row in mysql.sql(f"SHOW COLUMNS FROM {table}")])
    mysql.behind_proxy().before = watch
    start(mysql)
    assert columns_then and not {"revision", "type", "counter"} & set(columns_then[0])


def test_a_transaction_of_an_older_daemon_is_waited_out(make, mysql):
    load_store(fixture(2, mysql), mysql)
    daemon = make(mysql)
    with mysql.server.connect(mysql.name) as older, older.cursor() as cursor:
        cursor.execute("BEGIN")
        cursor.execute("UPDATE pk_seed SET value = value + 1 WHERE type = 's'")
        cursor.execute("INSERT INTO pk_seed VALUES ('old#2025#Späth', 7, 1)")
        daemon.start(ready=False)
        eventually(lambda: "pk_name" in mysql.tables())
        time.sleep(0.5)
        assert format_of(mysql) == 2
        cursor.execute("COMMIT")

    eventually(lambda: daemon.ok("ping")["ready"])
    assert daemon.one("serial", type="old", scope="SPÄTH", date=DAY) == "Späth-2025-08"


def is_ready(daemon):
    """False if it dies first."""
    probe = Client(daemon.endpoint, timeout=0.05)
    try:
        while daemon.running():
            try:
                if probe.ask("ping")["ready"]:
                    return True
            except zmq.Again:
                pass
        return False
    finally:
        probe.socket.close()


@pytest.mark.slow
@FORMATS
def test_a_migration_can_be_killed_at_each_statement(make, mysql, old_format):
    daemon = make(mysql)
    load_store(fixture(old_format, mysql), mysql)
    load_guard(fixture(old_format, mysql), daemon)
    seen, migrated = set(), threading.Event()

    def kill_at_a_new_statement(request):
        statement = re.sub(rb"\d+", b"", request[5:200])
        if request[4:5] == b"\x03" and statement not in seen and not migrated.is_set():
            seen.add(statement)
            daemon.kill()
    mysql.behind_proxy().before = kill_at_a_new_statement
    daemon.flags += ["--store", mysql.url]

    while format_of(mysql) < 3:
        daemon.launch()
        assert is_ready(daemon) or daemon.process.returncode == -signal.SIGKILL, daemon.log()
        daemon.kill()
    migrated.set()
    assert len(seen) > 20
    assert_whole(daemon.start(), old_format, apart=False)


@FORMATS
def test_a_migration_can_be_killed_at_each_write_to_a_file(make, sqlite, old_format):
    daemon = make(sqlite, "--node", "1")
    load_store(fixture(old_format, sqlite), sqlite)
    load_guard(fixture(old_format, sqlite), daemon)
    daemon.env["LD_PRELOAD"] = str(BUILD / "kill_at_write.so")

    for write in itertools.count(1):
        daemon.env["PKSEED_KILL_AT_WRITE"] = str(write)
        daemon.launch()
        if is_ready(daemon):
            break
        assert daemon.process.returncode == -signal.SIGKILL, daemon.log()

    daemon.kill()
    del daemon.env["LD_PRELOAD"]
    assert write > 20
    assert_whole(daemon.start(), old_format, apart=True)


@pytest.mark.parametrize("statements", range(1, len(script(3)), 3))
def test_a_script_that_stopped_half_way_is_finished(start, mysql, statements):
    load_store(fixture(2, mysql), mysql)
    mysql.sql(*script(3)[:statements])
    assert_whole(start(mysql), 2, apart=False)


def test_an_account_that_may_not_change_tables_is_told_which_file_to_run(make, mysql):
    load_store(fixture(1, mysql), mysql)
    account = f"up{mysql.name}@'127.0.0.1'"
    mysql.sql(f"CREATE USER {account}", f"GRANT SELECT, INSERT, UPDATE, DELETE ON {mysql.name}.* TO {account}")
    daemon = make(types.SimpleNamespace(url=mysql.url.replace("app@", f"up{mysql.name}@")))
    del daemon.env["PKSEED_DB_PASSWORD"]

    for number in 2, 3:
        assert f"sql/mysql/00{number}.sql" in daemon.fails_to_start()
        mysql.sql(*script(number), *script(number))
    assert_whole(daemon.start(), 1, apart=False)


def test_a_dump_of_an_earlier_format_that_is_restored_is_migrated_again(start, mysql):
    load_store(fixture(2, mysql), mysql)
    daemon = start(mysql)
    assert daemon.one("serial", type="s") == "000004"
    daemon.stop()

    mysql.sql(*(f"DROP TABLE {table}" for table in mysql.tables() if table != "pk_name"))
    load_store(fixture(2, mysql), mysql)
    daemon.start()
    assert format_of(mysql) == 3
    daemon.refused("store_rewound", "serial", type="s")


@pytest.mark.skipif(bool(ORACLE), reason="MySQL cannot index so long a name in MyISAM")
def test_a_myisam_table_is_turned_into_innodb(start, mysql):
    def engine():
        return mysql.sql("SHOW TABLE STATUS LIKE 'pk_seed'")[0][1]
    mysql.sql("CREATE TABLE pk_seed (type varchar(100) PRIMARY KEY, value bigint, version bigint) ENGINE=MyISAM",
              "INSERT INTO pk_seed VALUES ('order', 50, 1)")
    daemon = start(mysql)
    assert engine() == "InnoDB" and daemon.one("serial", type="order") == "000051"

    daemon.stop()
    mysql.sql("ALTER TABLE pk_seed ENGINE=MyISAM")
    daemon.start()
    assert engine() == "InnoDB"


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
