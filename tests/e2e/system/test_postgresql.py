"""What is particular to PostgreSQL: its settings, accounts, standbys, TLS and poolers."""
import contextlib
import os
import shutil
import signal
import subprocess
import types
from concurrent.futures import ThreadPoolExecutor

import psycopg2
import pytest

from helpers import assert_unique, flat, in_parallel, pipelined
from rig.clients import make_certificate
from rig.common import BUILD, ROOT, STORES, eventually, free_port
from rig.daemon import Daemon
from rig.database import PASSWORD
from rig.postgres import ACCOUNT, RULES
from rig.replicas import StandbyPair
from rig.stores import NARROW, Postgresql

pytestmark = pytest.mark.skipif("postgresql" not in STORES, reason="make test-postgresql runs it")


def at(url):
    return types.SimpleNamespace(url=url)


def findings(daemon):
    return {row["check"]: row for row in daemon.ok("doctor")["rows"]}


def test_no_default_of_the_server_changes_what_is_issued(start, postgresql):
    hostile = {"synchronous_commit": "off", "default_transaction_isolation": "serializable",
               "standard_conforming_strings": "off", "client_encoding": "SJIS", "client_min_messages": "debug1"}
    postgresql.server.sql(*(f"ALTER DATABASE {postgresql.name} SET {name} = '{value}'"
                            for name, value in hostile.items()))
    first, second = start(postgresql), start(postgresql)
    postgresql.sql("CREATE TABLE seen (commits text, isolation text)",
                   "CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO seen VALUES"
                   " (current_setting('synchronous_commit'), current_setting('transaction_isolation'));"
                   " RETURN NULL; END $$",
                   *(f"CREATE TRIGGER note AFTER INSERT OR UPDATE OR DELETE ON {table} EXECUTE FUNCTION note()"
                     for table in postgresql.tables()))

    name = "a\\'); --\\ 发票 $$ ,("
    first.ok("serial.define", type=name, mode="gapless", unique="scope")
    eventually(lambda: second.ok("serials")["rows"])

    def take(turn):
        return [[first, second][turn].one("serial", type=name, scope=name, key=f"{name}{turn}{n}") for n in range(30)]
    values = in_parallel(2, take)

    assert sorted(map(int, flat(values))) == list(range(1, 61))
    assert first.ok("serial.lookup", type=name, scope=name, value=values[1][0])["key"] == f"{name}10"
    assert postgresql.sql("SELECT DISTINCT * FROM seen") == [("on", "read committed")]
    assert first.ok("doctor")["healthy"] and "DEBUG" not in first.log()


def test_without_fsync_there_is_an_alert_and_a_restart_waits_for_a_daemon_that_is_gone(start, own_postgres_server):
    own_postgres_server.set("fsync", "off")
    store = Postgresql(own_postgres_server)
    gone, daemon = start(store), start(store)
    eventually(lambda: daemon.alerts() == ["store_not_durable"])
    assert "fsync=on" in findings(daemon)["durability"]["fix"]

    gone.kill()
    own_postgres_server.kill()
    own_postgres_server.start()
    eventually(lambda: "daemon_awaited" in daemon.alerts(), 40)


def test_a_durable_restart_waits_for_no_one(start, own_postgres_server):
    store = Postgresql(own_postgres_server)
    gone, daemon = start(store), start(store)
    before = gone.ids("code", type="d", rule="4", count=3)
    gone.kill()

    own_postgres_server.kill()
    own_postgres_server.start()
    assert_unique(before + eventually(lambda: daemon.ask("code", type="d", rule="4").get("ids"), 60))


def test_a_standby_that_is_started_as_the_primary_counts_as_a_failover(start):
    """It has no new timeline, and here the same port, so it looks like the primary after a crash."""
    with contextlib.closing(StandbyPair()) as pair:
        gone = start(pair.store)
        gone.one("code", type="d", rule="4")
        pair.catch_up()
        pair.stop_replication()
        gone.ids("code", type="d", rule="4", count=3)
        for each in gone, pair.primary, pair.replica:
            each.kill()

        pair.replica.port = pair.primary.port
        (pair.replica.folder / "data/standby.signal").unlink()
        pair.replica.start()

        spare = start(pair.store, "--deadline-ms", "500")
        spare.refused("unavailable", "code", type="d", rule="4")
        eventually(lambda: "daemon_awaited" in spare.alerts(), 40)
        spare.kill()


def test_a_clean_restart_of_a_primary_with_a_standby_waits_for_no_one(start):
    with contextlib.closing(StandbyPair()) as pair:
        gone, daemon = start(pair.store), start(pair.store)
        before = gone.ids("code", type="d", rule="4", count=3)
        gone.kill()

        pair.primary.stop()
        pair.primary.start()
        assert_unique(before + eventually(lambda: daemon.ask("code", type="d", rule="4").get("ids"), 60))
        daemon.kill()


def test_nothing_is_given_twice_while_a_dump_has_dropped_the_keys(start, postgresql):
    """A view stops the load at its first DROP TABLE, when every key is already gone."""
    daemon = start(postgresql, "--deadline-ms", "500")
    daemon.ok("serial.define", type="inv", mode="gapless")
    daemon.ok("rule.define", type="d", rule="2", max=[90])
    daemon.one("code.claim", type="d", code="99")
    first = daemon.one("serial", type="inv", key="a")
    for n in range(8):  # a worker looks at the tables once, so each is given a job
        daemon.one("serial", type="inv", key=str(n))
        daemon.refused("conflict", "code.claim", type="d", code="99")
    backup = postgresql.server.run("pg_dump", "--clean", postgresql.name)

    postgresql.sql("CREATE VIEW voided AS SELECT * FROM pk_void")
    with pytest.raises(AssertionError, match="cannot drop table"):
        postgresql.server.run("psql", "-v", "ON_ERROR_STOP=1", postgresql.name, feed=backup)

    assert not daemon.ask("code.claim", type="d", code="99")["ok"]
    assert daemon.ask("serial", type="inv", key="a").get("ids", [first]) == [first]


def test_a_ledger_without_its_key_takes_no_row_and_is_named(start, postgresql):
    daemon = start(postgresql, "--deadline-ms", "500")
    daemon.ok("serial.define", type="inv", mode="gapless")
    for key in "ab":
        daemon.one("serial", type="inv", key=key)

    postgresql.sql("ALTER TABLE pk_ledger DROP CONSTRAINT pk_ledger_pkey")
    assert daemon.ask("serial", type="inv", key="a").get("ids", ["000001"]) == ["000001"]
    daemon.refused("unavailable", "serial", type="inv", key="c")
    assert "pk_ledger has no primary key" in str(findings(daemon))

    postgresql.sql("ALTER TABLE pk_ledger ADD PRIMARY KEY (space, request_key)")
    assert eventually(lambda: daemon.ask("serial", type="inv", key="c").get("ids")) == ["000003"]


def test_a_plain_dump_that_was_loaded_over_a_new_store_is_named(start, postgres_server):
    """psql passes over the rows of pk_meta, which exist, and exits with 0."""
    old, new = Postgresql(postgres_server), Postgresql(postgres_server)
    first, second = start(old), start(new)
    first.ok("serial.define", type="inv", mode="gapless")
    number = first.one("serial", type="inv", key="a")
    first.stop()

    postgres_server.run("psql", new.name, feed=postgres_server.run("pg_dump", old.name))
    eventually(lambda: "only a part of a dump" in str(second.ok("status")["alerts"]))

    postgres_server.run("psql", "-1", new.name, feed=postgres_server.run("pg_dump", "--clean", old.name))
    eventually(lambda: second.ask("seed.recover")["ok"], 30)
    assert eventually(lambda: second.ask("serial", type="inv", key="a").get("ids"), 30) == [number]


def test_a_server_that_is_too_old_or_not_in_utf8_is_refused_untouched(make, postgresql):
    postgresql.sql("CREATE FUNCTION public.current_setting(text) RETURNS text LANGUAGE sql AS $$ SELECT CASE $1"
                   " WHEN 'server_version_num' THEN '120022' WHEN 'server_version' THEN '12.22'"
                   " ELSE pg_catalog.current_setting($1) END $$",
                   f"ALTER DATABASE {postgresql.name} SET search_path = public, pg_catalog")
    assert "version is 12.22, and pkseed needs PostgreSQL 13" in make(postgresql).fails_to_start()
    assert postgresql.tables() == []

    postgresql.server.sql(f"CREATE DATABASE {postgresql.name}x OWNER app TEMPLATE template0 ENCODING 'LATIN1'"
                          " LOCALE_PROVIDER libc LOCALE 'C'")
    assert "encoding is LATIN1" in make(at(postgresql.url + "x")).fails_to_start()


def test_an_account_that_may_not_change_tables_is_told_what_to_have_run(make, postgresql):
    server, name = postgresql.server, postgresql.name
    server.sql(f"ALTER DATABASE {name} OWNER TO root")
    assert "sql/postgresql/001.sql" in make(postgresql).fails_to_start()

    schema = subprocess.check_output([BUILD / "pkseedd", "--print-schema=postgresql"])
    assert schema == (ROOT / "sql/postgresql/001.sql").read_bytes()
    for _ in range(2):
        server.run("psql", "-v", "ON_ERROR_STOP=1", name, feed=schema)
    server.sql("GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO app", database=name)

    daemon = make(postgresql).start()
    assert daemon.one("serial", type="t") == "000001" and daemon.ok("doctor")["healthy"]

    server.sql("REVOKE INSERT ON pk_void FROM app", database=name)
    assert "pk_void" in findings(daemon)["privileges"]["detail"]
    server.sql("REVOKE UPDATE ON pk_daemon FROM app", database=name)
    eventually(lambda: "store_refused" in daemon.alerts())
    server.sql("GRANT UPDATE ON pk_daemon TO app", database=name)
    eventually(lambda: daemon.alerts() == [])


def test_daemons_that_start_together_make_one_store(start, postgresql):
    daemons = in_parallel(4, lambda _: start(postgresql))
    assert len({each.ok("ping")["node"] for each in daemons}) == 4


def test_passwords_follow_libpq_and_are_never_shown(make, postgresql, folder):
    def with_env(**env):
        daemon = make(postgresql)
        del daemon.env["PKSEED_DB_PASSWORD"]
        daemon.env.update(HOME=str(folder), PGPASSFILE=f"{folder}/pgpass", **env)
        return daemon

    assert "no password supplied" in with_env().fails_to_start()
    log = with_env(PKSEED_DB_PASSWORD="hunter2").fails_to_start()
    assert "password authentication failed" in log and "hunter2" not in log
    assert with_env(PGPASSWORD=PASSWORD).start().one("serial", type="a") == "000001"

    (folder / "pgpass").write_text(f"127.0.0.1:*:*:app:{PASSWORD}\n")
    (folder / "pgpass").chmod(0o600)
    daemon = with_env().start()
    assert PASSWORD not in daemon.log() + str(daemon.ok("status")) + str(daemon.ok("doctor"))

    for url in ["app:hunter2@localhost/ids", "app:hun/ter2@localhost/ids", "localhost/ids?password=hunter2",
                "localhost/ids?sslpassword=hunter2", "localhost/ids?%70assword=hunter2", "localhost/ids?hunter2=%"]:
        log = make(at(f"postgres://{url}")).fails_to_start()
        assert "store URL" in log and "ter2" not in log


def test_tls_follows_libpq(make, own_postgres_server, folder):
    server = own_postgres_server
    store = Postgresql(server)
    assert "does not support SSL" in make(at(f"{store.url}?sslmode=require")).fails_to_start()

    make_certificate(server.folder)
    make_certificate(folder, "other")
    if ACCOUNT:
        shutil.chown(server.folder / "own.key", ACCOUNT)
    (server.folder / "data/pg_hba.conf").write_text(RULES.replace("host ", "hostssl "))
    for name, value in ("ssl_cert_file", "../own.pem"), ("ssl_key_file", "../own.key"), ("ssl", "on"):
        server.set(name, value)

    verified = f"{store.url}?sslmode=verify-full&sslrootcert="
    assert "certificate verify failed" in make(at(f"{verified}{folder}/other.pem")).fails_to_start()
    assert "no encryption" in make(at(f"{store.url}?sslmode=disable")).fails_to_start()

    daemon = make(at(f"{verified}{server.folder}/own.pem")).start()
    daemon.ok("rule.define", type="d", rule="6", register=True)
    assert len(daemon.ids("code", type="d", count=10000)) == 10000  # more than the socket takes at once
    assert daemon.ok("status")["store"] == store.url

    (folder / "other.pem").chmod(0o666)
    assert "chmod o-w" in make(at(f"{verified}{folder}/other.pem")).fails_to_start()


def test_of_several_hosts_the_primary_is_used_and_then_the_promoted_one(make):
    with contextlib.closing(StandbyPair()) as pair:
        on_standby = make(at(pair.store.url_at(pair.replica.port)), "--deadline-ms", "500").start(ready=False)
        eventually(lambda: "read-only, as a standby is" in str(on_standby.ok("status")["alerts"]))
        assert "read-only" in eventually(lambda: str(on_standby.ask("doctor")))
        on_standby.kill()

        daemon = make(at(pair.store.url_at(free_port(), pair.replica.port, pair.primary.port))).start()
        pair.catch_up()
        pair.stop_replication()
        before = daemon.ids("code", type="d", rule="4", count=3)

        pair.fail_over()
        assert_unique(before + eventually(lambda: daemon.ask("code", type="d", rule="4", count=3).get("ids"), 60))
        daemon.stop()


def test_a_commit_that_no_synchronous_standby_has_is_never_used(start):
    with contextlib.closing(StandbyPair(synchronous=True)) as pair:
        pair.primary.sql(f"ALTER DATABASE {pair.store.name} SET client_min_messages = error")
        daemon = start(pair.store, "--deadline-ms", "4000")
        assert "each commit waits for a standby" in findings(daemon)["replication"]["detail"]
        assert [daemon.one("code", type="d", rule="2") for _ in range(2)] == ["01", "02"]

        pair.replica.kill()
        with ThreadPoolExecutor() as pool:
            asked = pool.submit(daemon.ask, "code", type="d", rule="2")
            eventually(lambda: pair.primary.sql("SELECT pg_cancel_backend(pid) FROM pg_stat_activity"
                                                " WHERE wait_event = 'SyncRep' AND query LIKE '%UPDATE pk_seed%'"))
            assert asked.result()["error"] == "unavailable"

        eventually(lambda: "and none is connected" in str(daemon.ok("status")["alerts"]), 60)
        pair.replica.start()
        assert int(eventually(lambda: daemon.ask("code", type="d", rule="2").get("ids"), 60)[0]) > 3
        daemon.stop()


def test_a_key_of_a_closed_period_also_waits_for_the_synchronous_standby(start):
    """Its ledger row can be seen on the primary alone, if the wait for the standby was cancelled."""
    with contextlib.closing(StandbyPair(synchronous=True)) as pair:
        daemon = start(pair.store, "--deadline-ms", "4000")
        daemon.ok("serial.define", type="t", format="{yyyy}-{seq}", mode="gapless")
        retry = {"type": "t", "key": "k", "date": "2020-06-01"}
        assert daemon.one("serial", **retry) == "2020-1"
        daemon.ok("serial.close", type="t", before="2021-01-01")
        assert daemon.one("serial", **retry) == "2020-1"

        receiver = pair.replica.sql("SELECT pid FROM pg_stat_wal_receiver")[0][0]
        os.kill(receiver, signal.SIGSTOP)  # it stays connected, and confirms nothing
        try:
            daemon.refused("unavailable", "serial", **retry)
        finally:
            os.kill(receiver, signal.SIGCONT)

        assert eventually(lambda: daemon.ask("serial", **retry).get("ids"), 60) == ["2020-1"]
        daemon.stop()


def test_it_works_behind_pgbouncer_and_leaves_nothing_in_a_session(start, pgbouncer, folder):
    first = start(pgbouncer)
    first.ok("serial.define", type="t", mode="gapless", unique="scope")
    second = start(pgbouncer)

    def take(turn):
        requests = [{"op": "serial", "type": "t", "scope": f"s{n % 50}", "key": f"{turn}-{n}"} for n in range(1000)]
        replies = pipelined([first, second][turn].endpoint, requests)
        return [(request["scope"], reply["ids"][0]) for request, reply in zip(requests, replies)]
    assert_unique(flat(in_parallel(2, take)))
    assert first.ok("serial.audit", type="t")["whole"] and first.ok("doctor")["healthy"]

    first.command("export", folder / "all")
    assert "changed: 0" in second.command("import", folder / "all").stdout
    settings = "SELECT current_setting('lock_timeout'), current_setting('jit')"
    for _ in range(8):
        with contextlib.closing(psycopg2.connect(pgbouncer.url, password=PASSWORD)) as other, other.cursor() as cursor:
            cursor.execute(settings)
            assert cursor.fetchall() == pgbouncer.sql(settings)


def test_a_row_that_someone_holds_delays_only_its_own_requests(start, postgresql):
    daemon = start(postgresql)
    daemon.ok("serial.define", type="t", mode="strict", unique="scope")
    for scope in "held", "free", "held", "free":
        daemon.one("serial", type="t", scope=scope)

    with ThreadPoolExecutor() as pool:
        with postgresql.server.connect(postgresql.name) as holder, holder.cursor() as cursor:
            cursor.execute("BEGIN; UPDATE pk_seed SET value = 10, version = version + 1 WHERE type = 't##held'")
            waiting = pool.submit(pipelined, daemon.endpoint, [{"op": "serial", "type": "t", "scope": "held"}])
            eventually(lambda: daemon.ok("status")["waiting"])
            assert daemon.one("serial", type="t", scope="free") == "000003" and not waiting.done()
            cursor.execute("COMMIT")
        assert waiting.result()[0]["ids"] == ["000011"]


def test_claims_that_come_together_do_not_deadlock(start, postgresql):
    daemons = start(postgresql), start(postgresql)
    daemons[0].ok("rule.define", type="d", rule="3|3")
    daemons[0].ids("code", type="d", count=300)

    def claim(turn):
        """One makes names, and the other only counters."""
        places = [{"scope": f"s{n}", "code": "001"} if turn else {"code": f"{n:03}001"} for n in range(1, 301)]
        return pipelined(daemons[turn].endpoint, [{"op": "code.claim", "type": "d", **place} for place in places])
    assert all(reply["ok"] for reply in flat(in_parallel(2, claim)))

    for daemon in daemons:
        daemon.stop()
    assert postgresql.sql("SELECT deadlocks FROM pg_stat_database WHERE datname = current_database()") == [(0,)]


def test_a_table_of_another_service_is_adopted_made_logged_and_widened(start, postgresql):
    postgresql.sql(NARROW.replace("TABLE", "UNLOGGED TABLE"),
                   "INSERT INTO pk_seed VALUES ('User', 41, 1), ('user', 7, 1)")
    daemon = start(postgresql, "--node", "3")
    assert [daemon.one("serial", type=name) for name in ("User", "user")] == ["000042", "000008"]
    assert postgresql.sql("SELECT relpersistence FROM pg_class WHERE relname = 'pk_seed'") == [("p",)]

    assert "pkseed widen" in daemon.refused("bad_request", "serial", type="x" * 31)
    daemon.ok("table.widen")
    daemon.ok("seed.raise", type="x" * 31, value=2**40)
    assert daemon.one("serial", type="x" * 31) == str(2**40 + 1) and daemon.ok("doctor")["healthy"]


@pytest.mark.parametrize("columns", ["type char(30) PRIMARY KEY", "type text", "type text COLLATE loose PRIMARY KEY"])
def test_a_table_whose_names_are_not_compared_by_their_bytes_is_refused(make, postgresql, columns):
    postgresql.sql("CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level1', deterministic = false)",
                   f"CREATE TABLE pk_seed ({columns}, value int, version int)")
    assert "cannot be adopted" in make(postgresql).fails_to_start()


def test_a_build_without_libpq_says_what_is_missing(folder):
    """From this build's objects, so that only what differs is compiled."""
    objects = folder / "build"
    for part in "sql", "common", "daemon":
        shutil.copytree(BUILD / part, objects / part)
    flags = [f"{name}={os.environ[name]}" for name in ("CFLAGS", "MYSQL_PREFIX") if name in os.environ]
    subprocess.run(["make", "-s", "-C", ROOT, f"B={objects}", "LIBPQ=no", *flags, f"{objects}/pkseedd"], check=True)

    assert "libpq" not in subprocess.check_output(["ldd", objects / "pkseedd"], text=True)
    refused = subprocess.run([objects / "pkseedd", "--state-dir", folder, "--store", "postgresql://localhost/ids"],
                             capture_output=True, text=True)
    assert refused.returncode == 2 and "built without libpq" in refused.stderr

    daemon = Daemon(folder / "daemon", None, build=objects).start()
    assert daemon.one("serial", type="t") == "000001"
    daemon.stop()
