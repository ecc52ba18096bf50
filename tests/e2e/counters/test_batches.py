"""Many counters in one commit, and what one of them may not do to the others."""
import json
import random
import re
from datetime import datetime

import pytest
import zmq

from helpers import assert_unique, flat, in_parallel, pipelined
from rig.common import eventually
from rig.daemon import dial
from rig.database import ORACLE
from rig.stores import NARROW, Mysql

MIDNIGHT = datetime.fromisoformat("2030-03-01T00:00:00+00:00").timestamp()


def tenants(count, name="t", **fields):
    return [{"op": "serial", "type": name, "scope": f"s{n}", **fields} for n in range(count)]


def firsts(replies):
    return [reply["ids"][0] if reply["ok"] else reply["error"] for reply in replies]


@pytest.mark.parametrize("mode", ["cached", "strict", "gapless"])
def test_first_use_of_10000_scopes_at_once_shares_commits(start, store, mode):
    daemon = start(store, "--deadline-ms", "30000")  # a sanitizer's build is slow
    daemon.ok("serial.define", type="t", format="{scope}-{seq:6}", mode=mode)
    requests = [{**each, "key": each["scope"]} if mode == "gapless" else each for each in tenants(10000)]
    assert firsts(pipelined(daemon.endpoint, requests)) == [f"s{n}-000001" for n in range(10000)]
    assert daemon.ok("stats")["totals"]["store"]["requests"] < 1000


@pytest.mark.skipif(bool(ORACLE), reason="Oracle's client encrypts what the relay would count")
def test_round_trips_to_the_database(start, remote):
    proxy = remote.behind_proxy()
    daemon, other = start(remote), start(remote)

    def trips(asked, name, **fields):
        proxy.sent.clear()
        asked.one("serial", type=name, **fields)
        return sum(name.encode() in data or b"ROLLBACK;" in data or data[5:].rstrip(b";\0") == b"COMMIT"
                   for data in proxy.sent)

    def count(turn):
        strict, gapless = f"my-strict{turn}", f"my-gapless{turn}"
        daemon.ok("serial.define", type=strict, mode="strict")
        daemon.ok("serial.define", type=gapless, mode="gapless")
        eventually(lambda: other.ok("serials")["total"] == 2 * (turn + 1))

        counts = [trips(each, strict) for each in [daemon] * 3 + [other, daemon, other]]
        askers = [daemon] * 3 + [other, daemon] * 2
        return counts + [trips(each, gapless, key=key) for each, key in zip(askers, "abcdefa")]

    # A heartbeat can add to a count, so each is the least of several turns.
    least = [min(counts) for counts in zip(*map(count, range(4)))]
    assert least == [4, 1, 1, 3, 1, 1, 4, 1, 1, 3, 3, 3, 2]


@pytest.mark.parametrize("hold", ["SELECT * FROM pk_seed WHERE type IN ({}) FOR UPDATE", "insert"])
def test_rows_that_someone_else_holds_in_the_database_delay_only_their_own_requests(start, mysql, hold):
    daemon = start(mysql)
    daemon.ok("serial.define", type="t", format="{scope}-{seq:6}", mode="strict")
    warm, held = hold != "insert", range(0, 300, 20)
    if warm:
        pipelined(daemon.endpoint, tenants(300))

    with mysql.server.connect(mysql.name) as rival, rival.cursor() as cursor, \
            dial(daemon.endpoint, zmq.DEALER) as socket:
        cursor.execute("BEGIN")
        for n in held:
            cursor.execute(hold.format(f"'t##s{n}'") if warm else f"INSERT INTO pk_seed VALUES ('t##s{n}', 1, 1)")
        for _ in range(3):
            for request in tenants(300):
                socket.send_multipart([b"", json.dumps(request).encode()])
        served = firsts(json.loads(socket.recv_multipart()[1]) for _ in range(3 * (300 - len(held))))
        assert {value.split("-")[0] for value in served} == {f"s{n}" for n in range(300) if n not in held}
        assert daemon.one("serial", type="fresh") == "000001"

        rival.commit()
        late = firsts(json.loads(socket.recv_multipart()[1]) for _ in range(3 * len(held)))
    assert sorted(late) == sorted(f"s{n}-00000{turn}" for n in held for turn in (2, 3, 4))


def test_a_change_under_way_in_the_database_delays_no_counter_that_exists(start, mysql):
    mysql.sql(NARROW, "INSERT INTO pk_seed VALUES ('unseen', 5, 1)")
    daemon = start(mysql)
    daemon.one("code", type="d", rule="2")
    with mysql.server.connect(mysql.name) as rival, rival.cursor() as cursor:
        cursor.execute("BEGIN")
        cursor.execute("UPDATE pk_meta SET value = value + 1 WHERE name = 'revision'")
        assert (daemon.one("code", type="d", rule="2"), daemon.one("serial", type="unseen")) == ("02", "000006")


def test_a_busy_tenant_does_not_starve_the_others(start, freezable):
    daemon = start(freezable, "--max-waiting", "8000")
    daemon.ok("serial.define", type="t", format="{scope}-{seq:6}", mode="strict")
    pipelined(daemon.endpoint, tenants(50))
    with dial(daemon.endpoint, zmq.DEALER, sndhwm=0, rcvhwm=0) as socket:
        with freezable.frozen():
            for request in tenants(1) * 2500 + tenants(50)[1:]:
                socket.send_multipart([b"", json.dumps(request).encode()])
            eventually(lambda: daemon.ok("status")["waiting"] >= 2049)
        replies = firsts(json.loads(socket.recv_multipart()[1]) for _ in range(2549))
    assert {f"s{n}-000002" for n in range(1, 50)} <= set(replies)


def test_one_counters_trouble_does_not_fail_its_neighbours(start, mysql):
    mysql.sql(f"{NARROW} CHARSET latin1", f"INSERT INTO pk_seed VALUES ('full', {2**31 - 1}, 1), ('cafe', 9, 1)")
    daemon = start(mysql)
    daemon.one("code", type="back", rule="2")
    mysql.sql("DELETE FROM pk_seed WHERE type = 'back-2-'")

    odd = [{"op": "serial", "type": name} for name in ("full", "x" * 31, "订单", "café", "naive", "naïve")]
    odd.append({"op": "code", "type": "back", "rule": "2"})
    plain = [{"op": "serial", "type": f"n{n}"} for n in range(200)]
    replies = firsts(pipelined(daemon.endpoint, plain[:100] + odd + plain[100:]))
    assert replies[:100] == replies[107:] == ["000001"] * 100
    assert replies[100:104] + sorted(replies[104:106]) + replies[106:107] == [
        "exhausted", "bad_request", "bad_request", "000010", "000001", "000002", "store_rewound"]


def test_one_key_on_two_counters_of_a_batch_is_one_request(daemon):
    daemon.ok("serial.define", type="t", format="{scope}-{seq:6}", mode="gapless")
    for key in "first", "second":
        replies = firsts(pipelined(daemon.endpoint, tenants(40, key=key)))
        assert replies.count("conflict") == 39
    assert sum(row["value"] for row in daemon.ok("seeds")["rows"]) == 2


def test_three_daemons_and_a_hundred_tenants_leave_no_gap(start, store):
    daemons = [start(store) for _ in range(3)]
    for mode in "strict", "gapless":
        daemons[0].ok("serial.define", type=mode, format=mode + "-{scope}-{seq:6}", mode=mode)
    eventually(lambda: all(each.ok("serials")["total"] == 2 for each in daemons))

    def work(number):
        rng, values = random.Random(number), []
        for turn in range(10):
            requests = tenants(100, "strict") + [{**each, "key": f"{number}-{turn}-{each['scope']}"}
                                                 for each in tenants(100, "gapless")]
            requests += [{"op": "code", "type": "d", "rule": "2|3", "parent": f"{n:02}"} for n in range(100)]
            values += firsts(pipelined(daemons[number].endpoint, rng.sample(requests, len(requests))))
        return values
    assert sorted(flat(in_parallel(3, work))) == sorted(
        value for n in range(100) for k in range(1, 31)
        for value in (f"strict-s{n}-{k:06}", f"gapless-s{n}-{k:06}", f"{n:02}{k:03}"))


def test_midnight_passes_while_the_store_is_frozen(start, freezable):
    daemon = start(freezable, clock=True)
    daemon.set_clock(MIDNIGHT - 3600)
    daemon.ok("serial.define", type="t", format="{MM}{dd}-{scope}-{seq:6}")
    assert firsts(pipelined(daemon.endpoint, tenants(2000))) == [f"0228-s{n}-000001" for n in range(2000)]

    def ahead():
        return freezable.sql("SELECT COUNT(*) FROM pk_seed WHERE type LIKE 't#03-01%'")[0][0]
    assert ahead() == 0
    daemon.set_clock(MIDNIGHT - 600)
    assert eventually(lambda: ahead() > 800) and ahead() < 1200  # they are spread over ten minutes
    daemon.set_clock(MIDNIGHT - 100)
    eventually(lambda: ahead() == 2000 and daemon.ok("segments", sort="remaining", limit=1)["rows"][0]["remaining"])

    with freezable.frozen():
        daemon.set_clock(MIDNIGHT + 1)
        assert firsts(pipelined(daemon.endpoint, tenants(2000))) == [f"0301-s{n}-000001" for n in range(2000)]


def test_a_clean_stop_hands_the_next_period_back(start, store):
    daemon = start(store, clock=True)
    daemon.set_clock(MIDNIGHT - 200)
    daemon.ok("serial.define", type="t", format="{MM}{dd}-{seq:6}")
    daemon.one("serial", type="t")
    eventually(lambda: store.row("t#03-01"))
    daemon.stop()
    daemon.set_clock(MIDNIGHT + 1)
    assert daemon.start().one("serial", type="t") == "0301-000001"


@pytest.mark.slow
def test_a_stop_just_after_a_dry_recovery_hands_everything_back_and_says_so(start, freezable):
    daemon = start(freezable)
    daemon.ok("serial.define", type="t", format="{scope}-{seq:6}")
    for first in 0, 10000:
        pipelined(daemon.endpoint, tenants(20000)[first:first + 10000])
    daemon.ok("seed.recover", dry_run=True)
    daemon.stop()
    assert freezable.sql("SELECT COUNT(*), MAX(value) FROM pk_seed") == [(20000, 1)]
    assert "handed back 20000 segments" in daemon.log()

    pipelined(daemon.start().endpoint, tenants(30))
    with freezable.frozen():
        daemon.stop()
    assert re.search("level=warning event=stopped.* 30 for want of the store", daemon.log())


@pytest.mark.slow
def test_paged_queries_read_each_row_of_the_database_about_once(start, own_server, folder):
    store, rows = Mysql(own_server), 20000
    daemon = start(store)
    daemon.ok("serial.define", type="t", mode="gapless")
    for first in range(0, rows, 4000):
        pipelined(daemon.endpoint, [{"op": "serial", "type": "t", "key": f"k{n}"} for n in range(first, first + 4000)])
    store.sql("INSERT INTO pk_void SELECT counter, last_number, 'r', 'w', 1 FROM pk_ledger",
              "INSERT INTO pk_claim SELECT 'd', last_number FROM pk_ledger",
              "INSERT INTO pk_seed SELECT request_key, 1, 1 FROM pk_ledger",
              "INSERT INTO pk_log SELECT 1, last_number, 'w', 'a', 's', '1', '2' FROM pk_ledger")

    def rows_read(work):
        def total():
            return sum(int(value) for _, value in own_server.sql("SHOW GLOBAL STATUS LIKE 'Handler_read%'"))
        before = total()
        work()
        return total() - before
    assert rows_read(lambda: daemon.command("export", folder / "all")) < 5 * rows * 1.5
    assert rows_read(lambda: daemon.command("audit", "t", "--csv", folder / "csv")) < 8 * rows
    assert rows_read(lambda: daemon.ok("seeds", after="k5", limit=100)) < rows / 4
    assert rows_read(lambda: daemon.ok("log", limit=100)) < rows / 4

    target = start(Mysql(own_server))
    assert rows_read(lambda: target.command("import", folder / "all")) < 5 * rows * 12
    assert_unique([target.one("serial", type="t", key=key) for key in ("k0", "k19999", "new")])
