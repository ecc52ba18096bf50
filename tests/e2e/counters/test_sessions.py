"""What the database's defaults, its accounts and the option file may not do to us."""
import types

import pytest

from rig.common import eventually
from rig.database import ORACLE, PASSWORD, Server
from rig.stores import Mysql


def test_the_database_servers_defaults_do_not_leak_in(start, own_server):
    store = Mysql(own_server)
    store.sql("CREATE TABLE leaf_alloc (biz_tag varchar(9), max_id bigint)",
              "INSERT INTO leaf_alloc VALUES " + ",".join(f"('t{n}', 50)" for n in range(30)))
    with own_server.connect(store.name) as watcher, watcher.cursor() as cursor:
        own_server.sql("SET GLOBAL completion_type = 'CHAIN', GLOBAL sql_select_limit = 2, GLOBAL max_join_size = 3,"
                       " GLOBAL sql_safe_updates = 1, GLOBAL autocommit = 0, GLOBAL sql_auto_is_null = 1,"
                       " GLOBAL init_connect = 'SET timestamp = 1; BEGIN'")
        daemon = start(store)
        daemon.ok("serial.define", type="s", mode="strict")
        for number in range(1, 5):
            assert int(daemon.one("serial", type="s", **({"key": str(number)} if number % 2 else {}))) == number
            cursor.execute("SELECT value FROM pk_seed WHERE type = 's'")
            assert cursor.fetchone() == (number,)

    assert daemon.ok("seed.import", source="leaf")["raised"] == 30
    assert len(daemon.ok("seeds")["rows"]) == 31 and daemon.ok("doctor")["healthy"]


@pytest.mark.skipif(bool(ORACLE), reason="Oracle's option files have no reconnect")
def test_the_option_file_cannot_turn_reconnection_on(start, own_server, folder):
    store = Mysql(own_server)
    (folder / "my.cnf").write_text("[client]\nreconnect=1\n")
    daemon = start(store, "--option-file", f"{folder}/my.cnf")
    own_server.sql("SET GLOBAL sql_mode = 'NO_BACKSLASH_ESCAPES'")

    for number in range(1, 12):
        assert int(daemon.one("code", type="a\\b", rule="2")) == number
        for (session,) in own_server.sql("SELECT id FROM information_schema.processlist WHERE user = 'app'"):
            own_server.end_session(session)


@pytest.mark.parametrize("change, undo, cause", [
    ("ALTER USER app@'127.0.0.1' ACCOUNT LOCK", "ALTER USER app@'127.0.0.1' ACCOUNT UNLOCK", "locked"),
    ("ALTER USER app@'127.0.0.1' PASSWORD EXPIRE",
     "ALTER USER app@'127.0.0.1' IDENTIFIED BY '" + PASSWORD.replace("'", "''") + "'", "password"),
    ("SET GLOBAL binlog_format = 'STATEMENT'", "SET GLOBAL binlog_format = 'ROW'", "binlog_format")],
    ids=["locked", "expired", "statement"])
def test_a_database_that_bars_us_is_named_and_doctor_runs(make, start, folder, change, undo, cause):
    server = Server(folder / "db", ["--log-bin=log", "--sync-binlog=1", "--binlog-format=ROW", "--server-id=1"])
    try:
        store = Mysql(server)
        running = start(store)
        server.sql(change)
        late = make(types.SimpleNamespace(url=store.url), "--deadline-ms", "1000").start(ready=False)
        eventually(lambda: late.alerts()[:1] == ["store_refused"])
        assert cause in late.refused("unavailable", "serial", type="t").lower()
        assert "event=store_refused" in late.log() and cause in late.command("check", status=2).stdout.lower()
        for daemon in running, late:
            assert cause in daemon.command("doctor", status=1).stdout.lower()

        server.sql(undo)
        assert eventually(lambda: late.ask("serial", type="t").get("ids")) == ["000001"]
        for daemon in running, late:
            daemon.stop()
    finally:
        server.kill()
