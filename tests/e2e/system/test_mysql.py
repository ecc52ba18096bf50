"""Adopted tables, accounts, and life beside the Java service."""
import json
import subprocess
import types

import pytest

from helpers import assert_unique, flat, in_parallel, load
from rig import reference
from rig.common import BUILD, eventually
from rig.daemon import Client
from rig.database import PASSWORD
from rig.stores import NARROW, Mysql

INT_MAX = 2**31 - 1


def test_a_narrow_table_is_adopted_as_it_is(start, store):
    store.sql(NARROW, "INSERT INTO pk_seed VALUES ('user', 1684, 9), ('dept-2|2-01', 4, 4)")
    daemon = start(store)
    assert daemon.one("serial", type="user") == "001685"
    assert daemon.one("code", type="dept", rule="2|2", parent="01") == "0105"
    assert "--node" in daemon.refused("conflict", "id")
    assert int(start(store, "--node", "3").one("id")) >> 56 == 3
    assert len(store.seeds()) == 2


def test_both_spellings_of_a_rule_share_one_count(start, mysql):
    mysql.sql(NARROW, "INSERT INTO pk_seed VALUES ('d-2|2|-01', 7, 7), ('d-2|2-01', 3, 3)")
    daemon = start(mysql)
    assert daemon.one("code", type="d", rule="2|2", parent="01") == "0108"
    with mysql.server.connect(mysql.name) as java:
        assert reference.reserve(java, "d-2|2|-01", 1) == range(9, 10)
    assert daemon.one("code", type="d", rule="2|2|", parent="01") == "0110"


def test_what_does_not_fit_is_refused_until_the_table_is_widened(start, mysql):
    mysql.sql(NARROW + " CHARSET latin1",
              f"INSERT INTO pk_seed VALUES ('full', {INT_MAX - 2}, 1), ('old', 5, {INT_MAX})")
    daemon, other = start(mysql), start(mysql)
    assert daemon.ids("serial", type="full", count=2)[-1] == str(INT_MAX)
    unfit = [("exhausted", "serial", {"type": "full"}), ("exhausted", "serial", {"type": "old"}),
             ("bad_request", "serial", {"type": "x" * 31}), ("bad_request", "serial", {"type": "订单"}),
             ("bad_request", "code", {"type": "d" * 20, "rule": "4|4|4", "parent": "00010001"})]
    for error, op, fields in unfit:
        assert "pkseed widen" in other.refused(error, op, **fields)
    assert "pkseed widen" in daemon.command("doctor", status=1).stdout
    assert "ALTER TABLE" in daemon.command("widen", "--dry-run").stdout
    assert "varchar(30)" in mysql.sql("SHOW CREATE TABLE pk_seed")[0][1]
    with load(other.endpoint, "code", type="busy", rule="9") as (codes, refusals):
        eventually(lambda: codes)
        assert daemon.ok("table.widen")["changed"]
    assert_unique(codes)
    assert refusals == [] and not daemon.ok("table.widen")["changed"]
    assert [other.one(op, **fields) for _, op, fields in unfit] == [
        str(INT_MAX + 1), "000006", "000001", "000001", "000100010001"]


@pytest.mark.parametrize("charset, name", [
    ("ascii", "café"), ("latin1", "订单"), ("utf8mb3", "📦"), ("gbk", "📦")])
def test_a_name_outside_the_character_set_is_no_outage(start, mysql, charset, name):
    mysql.sql(f"{NARROW} CHARSET {charset}", "INSERT INTO pk_seed VALUES ('?', 5, 1), ('caf?', 5, 1)")
    daemon = start(mysql)
    for op, fields in [("serial", {}), ("code", {"rule": "2"}), ("seed.raise", {"value": 9})]:
        assert "pkseed widen" in daemon.refused("bad_request", op, type=name, **fields)
    assert "pkseed widen" in daemon.refused("bad_request", "seeds", filter=name)
    assert daemon.alerts() == []
    assert mysql.sql("SELECT SUM(value) FROM pk_seed")[0][0] == 10


@pytest.mark.parametrize("collation, values", [
    ("utf8mb4_general_ci", [1, 2, 3, 4]), ("utf8mb4_bin", [1, 1, 1, 2])])
def test_the_cache_agrees_with_an_adopted_collation(start, mysql, collation, values):
    mysql.sql(f"{NARROW} COLLATE {collation}")
    daemon = start(mysql)
    assert [int(daemon.one("serial", type=name)) for name in ("cafe", "CAFE", "café", "cafe")] == values


def test_a_table_without_a_unique_key_is_refused(make, store):
    store.sql("CREATE TABLE pk_seed (type varchar(30), value int, version int)")
    assert "unique key" in make(store).fails_to_start()


def test_beside_the_java_service(start, mysql):
    mysql.sql(NARROW)
    daemon = start(mysql, "--step", "5", "--max-step", "5")

    def work(number):
        if number < 4:
            client = Client(daemon.endpoint)
            return [int(client.one("serial", type="t")) for _ in range(300)]
        with mysql.server.connect(mysql.name) as java:
            return flat(reference.reserve(java, "t", 3) or [] for _ in range(200))
    shares = in_parallel(7, work)
    assert all(shares)
    assert_unique(flat(shares))


@pytest.mark.slow
def test_eight_daemons_on_one_row_with_step_1(make, mysql):
    daemons = [make(mysql, "--step", "1", "--max-step", "1") for _ in range(8)]
    for daemon in daemons:
        daemon.launch()
    for daemon in daemons:
        eventually(lambda: daemon.ok("ping")["ready"])

    def work(number):
        client = Client(daemons[number % 8].endpoint)
        return [client.one("serial", type="t") for _ in range(150)]
    assert_unique(flat(in_parallel(16, work)))
    assert sum(daemon.ok("stats")["races"] for daemon in daemons) > 0


def test_step_10_a_slow_database_21_clients_and_batches_of_35(start, mysql):
    proxy = mysql.behind_proxy()
    daemon = start(mysql, "--step", "10", "--max-step", "10")
    proxy.delay = 0.03

    def work(_):
        client = Client(daemon.endpoint)
        values = flat(client.ids("serial", type="t", count=35) for _ in range(4))
        assert values == sorted(values)
        return values
    assert len(set(flat(in_parallel(21, work)))) == 21 * 4 * 35


def test_a_connection_closed_while_idle_costs_nothing(start, mysql):
    daemon = start(mysql)
    for number in range(1, 4):
        assert int(daemon.one("code", type="t", rule="4")) == number
        for (session,) in mysql.server.sql("SELECT id FROM information_schema.processlist"
                                           f" WHERE db = '{mysql.name}' AND command = 'Sleep'"):
            mysql.server.end_session(session)


def test_an_account_that_may_not_create_tables(make, mysql):
    account = f"{mysql.name}@'127.0.0.1'"
    mysql.sql(f"CREATE USER {account}", f"GRANT SELECT, INSERT, UPDATE, DELETE ON {mysql.name}.* TO {account}")
    daemon = make(types.SimpleNamespace(url=mysql.url.replace("app@", mysql.name + "@")))
    del daemon.env["PKSEED_DB_PASSWORD"]
    assert "sql/mysql/001.sql" in daemon.fails_to_start()
    schema = subprocess.check_output([BUILD / "pkseedd", "--print-schema"], text=True)
    mysql.sql(*schema.split(";\n")[:-1])
    assert daemon.start().one("id") and daemon.one("serial", type="t") == "000001"

    mysql.sql(f"REVOKE DELETE ON {mysql.name}.* FROM {account}")
    assert "DELETE command denied" in daemon.command("doctor", status=1).stdout


def test_passwords_come_from_files_and_show_nowhere(make, mysql, folder):
    (folder / "password").write_text(PASSWORD + "\r\n")
    (folder / "my.cnf").write_text(f'[client]\npassword="{PASSWORD}"\n')
    for flags in ["--password-file", f"{folder}/password"], ["--option-file", f"{folder}/my.cnf"]:
        daemon = make(mysql, *flags)
        del daemon.env["PKSEED_DB_PASSWORD"]
        daemon.start()
        replies = json.dumps([daemon.ok(op) for op in ("status", "events", "doctor", "daemons")])
        assert "s3cret" not in replies + daemon.log() + open(f"/proc/{daemon.process.pid}/cmdline").read()
    wrong = make(mysql)
    wrong.env["PKSEED_DB_PASSWORD"] = "hunter2"
    log = wrong.fails_to_start()
    assert "Access denied" in log and "hunter2" not in log


def test_through_the_servers_socket(make, mysql):
    daemon = make(types.SimpleNamespace(url=mysql.socket_url()))
    del daemon.env["PKSEED_DB_PASSWORD"]
    assert daemon.start().one("serial", type="t") == "000001"


def test_a_lax_and_undurable_server(start, own_server):
    own_server.sql("SET GLOBAL sql_mode = 'NO_BACKSLASH_ESCAPES', GLOBAL autocommit = 0,"
                   " GLOBAL innodb_flush_log_at_trx_commit = 2")
    store = Mysql(own_server)
    daemon = start(store)
    assert daemon.ids("code", type="a\\'", rule="2", count=2) + [daemon.one("code", type="a\\'", rule="2")] == [
        "01", "02", "03"]
    assert store.seeds() == [("a\\'-2-", 3, 2)]
    eventually(lambda: daemon.alerts() == ["store_not_durable"])
    assert "innodb_flush_log_at_trx_commit=1" in daemon.command("doctor", status=1).stdout
    assert daemon.command("check", status=1).stdout.startswith("PKSEED WARNING - store_not_durable")


def test_another_spelling_cannot_get_round_a_definition_key_or_rewind(start, mysql):
    daemon, other = start(mysql), start(mysql)
    daemon.ok("rule.define", type="école", rule="2|2", max=[50, 99])
    daemon.one("code", type="école")
    eventually(lambda: other.ok("rules")["rows"])
    other.refused("exhausted", "code", type="École", rule="2|2", count=59)
    assert other.one("code", type="École", parent="01") == "0101"
    other.one("code.claim", type="École", code="60")
    daemon.refused("conflict", "code.claim", type="école", code="60")
    daemon.ok("serial.define", type="über", mode="gapless")
    assert other.ok("serial.define", type="Über")["mode"] == "gapless"
    assert "'key'" in other.refused("bad_request", "serial", type="Über")

    assert daemon.one("code", type="öl", rule="2", key="k") == "01"
    assert [other.one("code", type=name, rule="2", key=key) for name, key in [("Öl", "j"), ("Öl", "k")]] == ["02", "01"]

    daemon.one("serial", type="Émile")
    mysql.sql("DELETE FROM pk_seed WHERE type = 'Émile'")
    daemon.ok("seed.recover", dry_run=True)
    other.refused("store_rewound", "serial", type="émile")


def test_a_key_on_a_prefix_limits_names_to_it(start, mysql):
    mysql.sql("CREATE TABLE pk_seed (type varchar(100) not null, value bigint, version bigint, UNIQUE (type(5)))")
    daemon = start(mysql)
    assert daemon.one("serial", type="order") == "000001"
    assert "5 characters" in daemon.refused("bad_request", "serial", type="orders")


def test_a_column_that_pkseed_cannot_fill_is_named(start, mysql):
    mysql.sql(NARROW.replace(" null)", " null, note varchar(9) not null)"))
    assert "'note'" in start(mysql, "--deadline-ms", "1000").refused("unavailable", "serial", type="new")


def test_a_privilege_counts_as_soon_as_it_is_granted(make, start, mysql):
    mysql.sql(NARROW)
    start(mysql).stop()
    account = f"{mysql.name}@'127.0.0.1'"
    mysql.sql(f"CREATE USER {account}", f"GRANT SELECT, INSERT, UPDATE, DELETE ON {mysql.name}.* TO {account}")
    daemon = make(types.SimpleNamespace(url=mysql.url.replace("app@", mysql.name + "@")))
    del daemon.env["PKSEED_DB_PASSWORD"]

    assert not daemon.start().ask("table.widen")["ok"]
    mysql.sql(f"GRANT ALL ON {mysql.name}.* TO {account}")
    assert daemon.ok("table.widen")["changed"]
