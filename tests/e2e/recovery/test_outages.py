import json
import resource
import signal
import time
import types

import pytest
import zmq

from helpers import assert_unique, in_parallel, pipelined
from rig.common import eventually, free_port
from rig.daemon import Client, dial
from rig.stores import Mysql


@pytest.mark.slow
def test_a_full_minute_without_the_database_on_default_settings(start, own_server):
    daemon, values = start(Mysql(own_server), "--deadline-ms", "3000"), []

    def steady(seconds):
        began = time.monotonic()
        for turn in range(seconds * 20):
            time.sleep(max(began + turn / 20 - time.monotonic(), 0))
            values.extend(daemon.ids("id", count=200) + daemon.ids("id", layout="twitter", count=20)
                          + daemon.ids("serial", type="t", count=50))
    steady(5)
    own_server.signal(signal.SIGSTOP)
    steady(30)
    own_server.kill()
    steady(30)
    eventually(lambda: daemon.alerts() == ["store_unreachable", "lease_at_risk"])
    daemon.refused("unavailable", "code", type="c", rule="2")
    own_server.start()
    eventually(lambda: daemon.alerts() == [])
    assert daemon.one("code", type="c", rule="2") == "01"
    assert_unique(values)
    assert len(daemon.log().splitlines()) < 25


def test_a_frozen_store_delays_only_what_needs_it(start, freezable):
    daemon = start(freezable, "--deadline-ms", "3000")
    daemon.one("serial", type="warm")
    daemon.one("id")
    with freezable.frozen(), dial(daemon.endpoint, zmq.DEALER) as socket:
        for request in ({"op": "code", "type": "c", "rule": "2"}, {"op": "serial", "type": "cold"},
                        {"op": "serial", "type": "warm", "count": 5000},
                        {"op": "serial", "type": "warm"}, {"op": "id"}):
            socket.send_multipart([b"", json.dumps(request).encode()])
        replies = [json.loads(socket.recv_multipart()[1]) for _ in range(5)]
        assert [reply.get("error") for reply in replies] == [None] * 2 + ["unavailable"] * 3
        assert replies[0]["ids"] == ["000002"]
        eventually(lambda: "store_unreachable" in daemon.alerts())
        assert "PKSEED CRITICAL" in daemon.command("check", status=2).stdout
    assert eventually(lambda: daemon.ask("serial", type="cold").get("ids")) == ["000001"]


def test_a_stop_does_not_wait_for_a_frozen_store(start, freezable):
    daemon = start(freezable)
    daemon.one("serial", type="t")
    with freezable.frozen():
        daemon.stop()
    assert int(daemon.start().one("serial", type="t")) > 1


def test_a_daemon_waits_for_its_database(make, own_server):
    store = Mysql(own_server)
    own_server.kill()
    daemon = make(store, "--deadline-ms", "2000").start(ready=False)
    assert "connect" in daemon.refused("unavailable", "serial", type="t")
    own_server.start()
    assert eventually(lambda: daemon.ask("serial", type="t").get("ids")) == ["000001"]


def test_a_read_only_server_is_never_written_and_the_next_host_is_used(start, own_server, server):
    store, spare = Mysql(own_server), Mysql(server)
    daemon = start(store, "--deadline-ms", "3000")
    daemon.one("code", type="c", rule="2")
    own_server.sql("SET GLOBAL read_only = 1")  # which does not stop this privileged account
    assert "read-only" in daemon.refused("unavailable", "code", type="c", rule="2")
    assert store.row("c-2-") == (1, 1)
    own_server.sql(f"CREATE DATABASE {spare.name}")
    hosts = ",".join(f"127.0.0.1:{port}" for port in (free_port(), own_server.port, server.port))
    start(types.SimpleNamespace(url=f"mysql://app@{hosts}/{spare.name}")).one("serial", type="t")
    assert spare.row("t") == (200, 1)
    own_server.sql("SET GLOBAL read_only = 0")
    assert eventually(lambda: daemon.ask("code", type="c", rule="2").get("ids")) == ["02"]


@pytest.mark.parametrize("which, cause", [("sqlite", "disk"), ("mysql", "state file")])
def test_a_disk_that_takes_no_more(start, request, which, cause):
    daemon = start(request.getfixturevalue(which), "--deadline-ms", "3000")
    values = daemon.ids("code", type="c", rule="2")
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (2000, resource.RLIM_INFINITY))
    for _ in range(2):
        assert cause in daemon.refused("unavailable", "code", type="c", rule="2")
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    values += eventually(lambda: daemon.ask("code", type="c", rule="2").get("ids"))
    assert values in (["01", "02"], ["01", "03"])


@pytest.mark.parametrize("name", ["guard.db", "pkseed.db"])
@pytest.mark.parametrize("damage", [lambda data: b"garbage" * 999, lambda data: data[:4096],
                                    lambda data: data[:100] + bytes(len(data) - 100), lambda data: b""],
                         ids=["overwritten", "cut", "zeroed", "emptied"])
def test_a_damaged_state_file_gives_an_error_and_no_repeat(local, name, damage):
    local.one("serial", type="t")
    local.stop()
    path = local.folder / "state" / name
    path.write_bytes(damage(path.read_bytes()))
    if name == "pkseed.db" and path.stat().st_size == 0:  # which is a valid, empty database
        local.start().refused("store_rewound", "serial", type="t")
    else:
        assert name in local.fails_to_start()


def test_one_client_cannot_fill_the_waiting_room(start, freezable):
    daemon = start(freezable, "--max-waiting", "40", "--deadline-ms", "4000")
    with freezable.frozen():
        replies = pipelined(daemon.endpoint, [{"op": "serial", "type": "t"}] * 500)
        assert [reply["error"] for reply in replies] == ["unavailable"] * 10 + ["busy"] * 490


def test_counters_are_bounded_in_memory_and_in_the_store(start, store):
    daemon = start(store, "--max-cached", "3", "--max-counters", "2")
    for name in "a", "b":
        daemon.one("serial", type=name)
    for number in range(10):
        assert "max_counters" in daemon.refused("forbidden", "serial", type=f"c{number}")
    daemon.refused("forbidden", "code.claim", type="c", rule="2", code="05")
    for name in "c", "d":
        daemon.ok("seed.raise", type=name, value=1)
    daemon.one("serial", type="c")
    assert "max_cached" in daemon.refused("busy", "serial", type="d")


def test_a_client_that_never_reads_is_cut_down_to_size(local):
    with dial(local.endpoint, zmq.DEALER, rcvhwm=1, sndhwm=0) as deaf:
        for _ in range(2000):
            deaf.send_multipart([b"", b'{"op":"id","count":100000}'])
        watcher = Client(local.endpoint)
        eventually(lambda: watcher.ok("stats")["totals"]["id"]["requests"] == 2000)
        assert watcher.ok("stats")["errors"]["busy"] > 1970  # so under 30 replies of 2 MB are held
        assert len(watcher.ids("id", count=100000)) == 100000


@pytest.mark.parametrize("flag", ["--max-counters", "--max-cached"])
def test_a_limit_warns_before_it_refuses(start, flag):
    daemon = start(None, flag, "10")
    for number in range(7):
        daemon.one("serial", type=f"t{number}")
    daemon.command("check")
    daemon.one("serial", type="t7")
    eventually(lambda: daemon.alerts() == ["limit_near"])
    assert flag[2:].replace("-", "_") + " is 10, and 8" in daemon.command("check", status=1).stdout

    for number in 8, 9:
        daemon.one("serial", type=f"t{number}")
    if flag == "--max-counters":
        eventually(lambda: daemon.alerts()[0] == "counters_used_up")
        daemon.command("check", status=2)


def test_too_many_definitions_and_waiting_requests_warn(start, freezable):
    daemon = start(freezable, "--max-waiting", "20", "--deadline-ms", "2000")
    with freezable.frozen():
        in_parallel(2, lambda n: pipelined(daemon.endpoint, [{"op": "serial", "type": f"{n}-{k}"} for k in range(9)]))
    assert "max_waiting is 20, and 18" in json.dumps(daemon.ok("status")["alerts"])

    other = start(freezable)
    for number in range(80):
        other.ok("layout.define", layout=f"l{number}", fields="time:44,node:7,sequence:9", epoch="2025-01-01")
    eventually(lambda: "layouts is 100, and 80" in json.dumps(other.ok("status")["alerts"]))
