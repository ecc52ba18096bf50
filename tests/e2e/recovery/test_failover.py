"""A real primary, and a replica that is behind when it is promoted."""
import contextlib
import time

import pytest

from helpers import assert_unique, in_parallel, load
from rig.common import eventually
from rig.replicas import SEMI_SYNCHRONOUS, Pair, make_pair
from rig.stores import Mysql
from torture import failovers


@pytest.fixture
def pair(database, folder):
    with contextlib.closing(make_pair(database, folder)) as made:
        yield made


def insist(daemon, op, **fields):
    def attempt():
        reply = daemon.ask(op, **fields)
        assert reply["ok"] or reply["retry"], reply
        return reply.get("ids")
    return eventually(attempt, 60)


def alert(daemon, name):
    return eventually(lambda: [each for each in daemon.ok("status")["alerts"] if each["name"] == name], 40)[0]


@pytest.mark.slow
def test_failovers_under_load_repeat_nothing_and_need_no_command(database):
    fleet, _ = failovers.run(database, [0.1, 5], pause=0.03)
    assert fleet.repeats() == []
    assert {kind for kind, error in fleet.refusals if error != "unavailable"} <= {"gapless"}


def test_a_synchronous_failover_loses_no_key(database):
    # The failover comes at once, before the segments have grown to suit the traffic.
    fleet, _ = failovers.run(database, [0], synchronous=True, pause=0.03, step=100_000)
    assert (fleet.repeats(), fleet.lost_keys) == ([], 0)
    assert {kind for kind, _ in fleet.refusals} <= {"strict", "code", "gapless"}


def test_what_was_issued_and_defined_in_the_lost_time_is_put_back(pair, start):
    a, b = start(pair.store), start(pair.store)
    a.ok("serial.define", type="strict", mode="strict")
    a.ok("serial.define", type="invoice", mode="gapless", unique="scope", format="{yyyy}-{seq:3}")
    a.ok("serial", type="invoice", scope="quiet", key="q1", date="2025-05-05")
    pair.catch_up()
    pair.stop_replication()

    before = a.ids("serial", type="strict", count=3)
    a.ok("serial.define", type="secret", format="{seq:3}", scramble=True, mode="strict")
    scrambled = a.ids("serial", type="secret", count=400)
    a.ok("serial.close", type="invoice", before="2025-01-01")
    a.ok("code.claim", type="dept", rule="2", code="HQ")
    assert a.one("serial", type="invoice", scope="acme", key="k", date="2025-05-05") == "2025-001"
    pair.fail_over()

    assert_unique(before + insist(b, "serial", type="strict", count=3))
    assert_unique(scrambled + b.ids("serial", type="secret", count=400))
    b.refused("conflict", "serial", type="invoice", scope="quiet", key="old", date="2024-05-05")
    b.refused("conflict", "code.claim", type="dept", rule="2", code="HQ")
    assert b.one("serial", type="invoice", scope="quiet", key="q2", date="2025-05-05") == "2025-002"

    # Its key is lost, so a retry could only get a second number.
    b.refused("store_rewound", "serial", type="invoice", scope="acme", key="k", date="2025-05-05")
    assert "reconcile" in alert(b, "numbers_missing")["fix"]
    b.ok("serial.restore", type="invoice", scope="acme", key="k", value="2025-001")
    assert b.one("serial", type="invoice", scope="acme", key="k", date="2025-05-05") == "2025-001"
    assert b.one("serial", type="invoice", scope="acme", key="next", date="2025-05-05") == "2025-002"
    eventually(lambda: "numbers_missing" not in a.alerts() + b.alerts())


def test_a_daemon_that_died_with_the_primary_is_named_and_waited_for(pair, start):
    a, b = start(pair.store), start(pair.store)
    a.ok("serial.define", type="strict", mode="strict")
    node = a.ok("status")["node"]
    pair.catch_up()
    pair.stop_replication()
    before = a.ids("serial", type="strict", count=3)
    a.kill()
    pair.fail_over()

    waiting = alert(b, "daemon_awaited")
    assert f"node {node}" in waiting["message"] and "recover --margin" in waiting["fix"]
    assert not b.ask("serial", type="strict")["ok"]

    a.start()
    assert_unique(before + insist(b, "serial", type="strict", count=3))


def test_with_a_daemon_left_on_the_old_primary_only_that_side_issues(pair, make):
    left = make(None, "--store", pair.store.url_at(pair.primary.port)).start()
    moved = make(pair.store, "--deadline-ms", "500").start()
    left.ok("serial.define", type="strict", mode="strict")
    pair.catch_up()
    pair.promote()
    moved.stop()
    moved.start(ready=False)

    with load(left.endpoint, "serial", type="strict") as (there, _):
        with load(moved.endpoint, "serial", type="strict") as (here, _):
            assert "old primary" in alert(moved, "daemon_awaited")["message"]
    assert there and here == [] and not moved.ask("serial", type="strict")["ok"]


def test_vouching_for_synchronous_failover_spares_the_wait_for_a_daemon_that_is_gone(pair, start):
    a, b = in_parallel(2, lambda _: start(pair.store, "--synchronous-failover", "yes"))
    a.ok("serial.define", type="strict", mode="strict")
    before = a.ids("serial", type="strict", count=3)
    a.kill()

    # Replication still runs, so the last heartbeats arrive too.
    pair.address.flowing.clear()
    time.sleep(0.5)
    pair.catch_up()
    pair.fail_over()
    pair.address.flowing.set()
    assert_unique(before + insist(b, "serial", type="strict", count=3))


def test_semi_synchronous_replication_that_falls_back_raises_an_alert(folder, start):
    with contextlib.closing(Pair(folder, SEMI_SYNCHRONOUS)) as pair:
        daemon = start(pair.store)
        eventually(lambda: "a replica acknowledges" in str(daemon.ask("doctor")))

        pair.stop_replication()
        alert(daemon, "replica_not_synchronous")
        assert "fallen back" in daemon.command("doctor", status=1).stdout

        pair.replica.sql("START SLAVE")
        eventually(lambda: daemon.alerts() == [], 40)
        daemon.stop()


@pytest.mark.parametrize("flush, waits", [(1, False), (2, True)])
def test_a_restart_waits_for_a_gone_daemon_only_if_it_can_lose_commits(own_server, start, flush, waits):
    own_server.options.append(f"--innodb-flush-log-at-trx-commit={flush}")
    own_server.sql(f"SET GLOBAL innodb_flush_log_at_trx_commit = {flush}")
    store = Mysql(own_server)
    a, b = in_parallel(2, lambda _: start(store))
    a.ok("serial.define", type="strict", mode="strict")
    before = a.ids("serial", type="strict", count=3)
    own_server.sql("FLUSH ENGINE LOGS")
    a.kill()
    own_server.kill()
    own_server.start()

    if waits:
        alert(b, "daemon_awaited")
        assert "must have been stopped" in b.command("recover", "--margin", 100).stderr
    assert_unique(before + insist(b, "serial", type="strict", count=3))
