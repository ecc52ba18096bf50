"""Stores that answer, and are too old, too slow, refuse our SQL, or can be reached by two names."""
import os
import subprocess

import pytest

from rig.common import eventually
from rig.database import ORACLE, Server
from rig.stores import Mysql, Postgresql, Sqlite


@pytest.mark.skipif(bool(ORACLE), reason="only MariaDB can be given another version")
def test_a_server_that_is_too_old_is_refused_untouched(make, folder):
    server = Server(folder / "db")
    try:
        store = Mysql(server)

        def daemon_on(version):
            server.kill()
            server.options = [f"--version={version}"]
            server.start()
            return make(store)

        for version in "5.7.44-log", "10.5.27-MariaDB":
            assert f"version is {version}" in daemon_on(version).fails_to_start()
            assert store.tables() == []

        for number, version in enumerate(["8.0.36", "10.6.0-MariaDB"], 1):
            daemon = daemon_on(version).start()
            assert int(daemon.one("code", type="d", rule="2")) == number
            daemon.stop()
    finally:
        server.kill()


def forbid_updates(store, table):
    if isinstance(store, Sqlite):
        action = "BEGIN SELECT RAISE(ABORT, 'house rule'); END"
    elif isinstance(store, Postgresql):
        store.sql("CREATE FUNCTION forbid() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'house rule'; END $$")
        action = "EXECUTE FUNCTION forbid()"
    else:
        action = "SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'house rule'"
    store.sql(f"CREATE TRIGGER forbid BEFORE UPDATE ON {table} FOR EACH ROW {action}")


def allow_updates(store):
    store.sql("DROP FUNCTION forbid CASCADE" if isinstance(store, Postgresql) else "DROP TRIGGER forbid")


def test_an_unknown_error_in_a_reservation_is_a_refusal(start, store):
    daemon = start(store, "--deadline-ms", "1000")
    assert eventually(lambda: daemon.ask("code", type="d", rule="2").get("ids")) == ["01"]

    forbid_updates(store, "pk_seed")
    eventually(lambda: "refused a statement" in daemon.refused("unavailable", "code", type="d", rule="2"))
    report = daemon.command("check", status=2).stdout
    assert "store_refused" in report and "house rule" in report

    allow_updates(store)
    assert eventually(lambda: daemon.ask("code", type="d", rule="2").get("ids")) == ["02"]


def test_an_unknown_error_in_a_heartbeat_is_no_outage(daemon, store):
    forbid_updates(store, "pk_daemon")
    eventually(lambda: daemon.alerts() == ["store_refused"])
    assert "house rule" in daemon.log() and "store_unreachable" not in daemon.log()

    allow_updates(store)
    eventually(lambda: daemon.alerts() == [])


def test_a_slow_mysql_raises_an_alert_until_it_is_quick_again(start, mysql):
    daemon = start(mysql)

    mysql.sql("CREATE TRIGGER slow BEFORE UPDATE ON pk_daemon FOR EACH ROW DO SLEEP(1)")
    eventually(lambda: "store_slow" in daemon.alerts())

    mysql.sql("DROP TRIGGER slow")
    eventually(lambda: daemon.alerts() == [])


def test_a_hard_link_to_a_store_is_refused(make, start, sqlite, folder):
    daemon = start(sqlite)
    assert daemon.one("code", type="d", rule="2") == "01"

    os.link(sqlite.path, folder / "link.db")
    assert "2 hard links" in make(Sqlite(folder / "link.db")).fails_to_start()
    assert [path.name for path in folder.glob("link.db*")] == ["link.db"]

    (folder / "link.db").unlink()
    assert start(sqlite).one("code", type="d", rule="2") == "02"


def test_a_hard_link_to_the_high_water_marks_is_refused(local, folder):
    local.stop()
    os.link(local.folder / "state/guard.db", folder / "link.db")
    assert "guard.db has 2 hard links" in local.fails_to_start()

    (folder / "link.db").unlink()
    assert local.start().one("serial", type="t") == "000001"


def test_a_store_that_is_mounted_without_its_folder_is_refused(make, start, sqlite, folder):
    unshare = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*unshare, "true"]).returncode:
        pytest.skip("needs a mount namespace")

    start(sqlite)
    (folder / "mounted.db").touch()
    daemon = make(Sqlite(folder / "mounted.db"))
    daemon.prefix = [*unshare, "sh", "-c", f'mount --bind {sqlite.path} {folder}/mounted.db && exec "$@"', "sh"]
    assert "mount its folder" in daemon.fails_to_start()
