import collections
import contextlib
import shutil
import signal
import time

import pytest

from helpers import assert_unique
from rig.common import eventually
from rig.stores import Sqlite

LOW = 2**56 - 1


def test_the_reference_layout(daemon):
    before = time.time() * 1000
    value = int(daemon.one("id"))
    assert value >> 56 == 1 and before - 1 <= value & LOW
    decoded = daemon.ok("decode", id="72059334530093401")
    assert decoded["fields"] == {"node": 1, "count": 1740492165465}
    daemon.refused("bad_request", "decode", id="-1")
    daemon.refused("bad_request", "decode", id=str(2**53), layout="js53")
    daemon.refused("not_found", "id", layout="nope")


@pytest.mark.parametrize("ending", ["kill", "stop"])
def test_a_burst_and_a_restart_give_larger_ids_on_the_same_node(daemon, ending):
    last = [daemon.ids("id", count=100000)[-1] for _ in range(3)][-1]
    getattr(daemon, ending)()
    value = int(daemon.start().one("id"))
    assert value > int(last) and value >> 56 == 1


def test_restart_after_a_crash_with_the_clock_set_back(start, store):
    daemon = start(store, clock=True)
    last = {layout: int(daemon.one("id", layout=layout)) for layout in ("default", "twitter")}
    daemon.kill()
    daemon.shift_clock(-3600)
    assert int(daemon.start().one("id")) > last["default"]
    daemon.refused("clock", "id", layout="twitter")
    daemon.shift_clock(0)
    assert int(daemon.one("id", layout="twitter")) > last["twitter"]


def test_small_steps_back_are_ridden_out_and_large_ones_refused(start, store):
    daemon = start(store, clock=True)
    used_up = daemon.ids("id", layout="twitter", count=20000)
    daemon.shift_clock(-2)
    assert int(daemon.one("id", layout="twitter")) > int(used_up[-1])
    daemon.shift_clock(-3600)
    assert "behind" in daemon.refused("clock", "id", layout="twitter")
    assert daemon.one("serial", type="t") == "000001" and daemon.one("id")
    eventually(lambda: daemon.alerts() == ["clock_stepped_back"])


def test_a_clock_that_was_far_ahead_costs_nothing_if_no_id_was_issued(start, store):
    daemon = start(store, clock=True)
    daemon.one("id", layout="twitter")
    daemon.shift_clock(86400)
    eventually(lambda: store.sql("SELECT version FROM pk_mark WHERE type = 'twitter:1'")[0][0] > 1)
    daemon.shift_clock(0)
    daemon.stop()
    decoded = daemon.start().ok("decode", layout="twitter", id=daemon.one("id", layout="twitter"))
    assert abs(decoded["unix_ms"] / 1000 - time.time()) < 30


def test_identical_settings_lease_different_nodes(make, store):
    daemons = [make(store) for _ in range(3)]
    for daemon in daemons:
        daemon.launch()
    assert sorted(int(daemon.one("id")) >> 56 for daemon in daemons) == [1, 2, 3]
    assert [row["node"] for row in daemons[0].ok("daemons")["rows"]] == [1, 2, 3]


def test_a_fixed_node_in_use_is_refused(start, make, store):
    first = start(store, "--node", "7")
    assert "node 7 is in use" in make(store, "--node", "7").fails_to_start()
    last = int(first.one("id"))
    first.stop()
    assert int(start(store, "--node", "7").one("id")) > last


def test_a_copied_state_dir_ends_up_on_another_node(start, make, store):
    first, twin = start(store), make(store)
    first.stop()
    shutil.copytree(first.folder / "state", twin.folder / "state")
    first.start()
    twin.start()
    values = first.ids("id", count=1000) + twin.ids("id", count=1000)
    eventually(lambda: {first.ok("ping")["node"], twin.ok("ping")["node"]} == {1, 2})
    assert_unique(values + first.ids("id", count=1000) + twin.ids("id", count=1000))


def test_nodes_come_back_when_their_leases_end(start, store):
    flags, values = ("--node", "1-2", "--lease-seconds", "2"), []
    for _ in range(4):
        daemon = start(store, *flags)
        values += eventually(lambda: daemon.ask("id", count=500).get("ids"))
        daemon.kill()
    assert_unique(values)


def test_a_daemon_paused_past_its_lease_repeats_nothing(start, store):
    flags = "--node", "1-2", "--lease-seconds", "2"
    paused = start(store, *flags)
    values = paused.ids("id", count=1000)
    # Paused in the middle of a write, it would hold SQLite's one turn for good.
    with store.frozen() if isinstance(store, Sqlite) else contextlib.nullcontext():
        paused.signal(signal.SIGSTOP)
        time.sleep(2.2)
    successor = start(store, *flags, "--lease-seconds", "90")
    assert successor.ok("ping")["node"] == 1
    values += successor.ids("id", count=100000)
    paused.signal(signal.SIGCONT)
    values += paused.ids("id", count=100000)
    eventually(lambda: paused.ok("ping")["node"] == 2)
    assert_unique(values + paused.ids("id", count=1000) + successor.ids("id", count=1000))


def test_a_node_too_large_for_its_bits_is_refused(make, start, store):
    assert "0 to 1023" in make(store, "--node", "1024").fails_to_start()
    daemon = start(store, "--node", "9")
    daemon.ok("layout.define", layout="tiny", fields="time:41,node:3,sequence:8", epoch="2025-01-01")
    assert "3 node bits" in daemon.refused("conflict", "id", layout="tiny")


def test_built_in_layouts(daemon):
    value = int(daemon.one("id", layout="twitter"))
    assert abs((value >> 22) + 1288834974657 - time.time() * 1000) < 20000
    assert value >> 12 & 1023 == 1
    values = [int(value) for value in daemon.ids("id", layout="js53", count=100000)]
    assert values == sorted(set(values)) and values[-1] < 2**53
    rows = {row["layout"]: row for row in daemon.ok("layouts")["rows"]}
    assert (rows["twitter"]["last_day"], rows["twitter"]["top_rate"]) == ("2080-07-10", 4096000)
    assert rows["js53"]["last_day"] == "2112-02-09"


def test_past_a_layouts_top_rate_is_busy(local):
    replies = [local.ask("id", layout="js53", count=100000) for _ in range(40)]
    assert {reply.get("error") for reply in replies} == {None, "busy"}


@pytest.mark.parametrize("layout", ["twitter", "js53"])
def test_slow_traffic_spreads_evenly(start, layout):
    daemon = start(None, clock=True)
    values = []
    for step in range(512):
        daemon.shift_clock(step * 0.037)
        values.append(int(daemon.one("id", layout=layout)))
    for modulus in 2, 16, 256:
        counts = collections.Counter(value % modulus for value in values)
        assert set(counts.values()) == {512 // modulus}


def test_a_defined_layout_with_the_callers_fields(start, store):
    daemon, other = start(store), start(store)
    plan = dict(layout="Sharded", fields="line:2,time:39,sequence:10,node:7,shard:4",
                epoch="2024-01-01", tick_ms=10)
    daemon.ok("layout.define", **{**plan, "tick_ms": 5})
    daemon.ok("layout.define", **plan)
    values = daemon.ids("id", layout="sharded", count=3000, fields={"line": 2, "shard": 9})
    assert [int(value) for value in values] == sorted({int(value) for value in values})
    decoded = eventually(lambda: other.ask("decode", layout="sharded", id=values[0]).get("fields"))
    assert (decoded["line"], decoded["node"], decoded["shard"]) == (2, 1, 9)
    assert list(decoded) == ["line", "time", "sequence", "node", "shard"]
    for fields in {"line": 2}, {"line": 4, "shard": 0}, {"line": 1, "shard": 1, "node": 3}:
        daemon.refused("bad_request", "id", layout="sharded", fields=fields)
    assert not other.ok("layout.define", **plan)["changed"]
    other.refused("conflict", "layout.define", **{**plan, "tick_ms": 1})
    daemon.refused("conflict", "layout.define", **{**plan, "layout": "twitter"})
    for wrong in ({"fields": "time:48,node:8,sequence:8"}, {"fields": "time:41,sequence:8"},
                  {"fields": "time:20,node:8,sequence:8"}, {"epoch": "2999-01-01"}):
        daemon.refused("bad_request", "layout.define", **{**plan, "layout": "other", **wrong})


def test_a_layout_warns_long_before_it_runs_out(start, store):
    daemon = start(store, clock=True)
    epoch = int(time.time()) - 10
    daemon.ok("layout.define", layout="short", fields="time:27,node:7,sequence:29",
              epoch=f"{epoch}000", tick_ms=1000)
    eventually(lambda: daemon.alerts() == [])
    daemon.set_clock(epoch + 2**27 - 400 * 86400)
    eventually(lambda: daemon.alerts() == ["layout_near_end"])
    daemon.set_clock(epoch + 2**27 - 30)
    assert 2**62 < int(daemon.one("id", layout="short")) < 2**63
    daemon.set_clock(epoch + 2**27 + 1)
    daemon.refused("exhausted", "id", layout="short")


@pytest.mark.parametrize("layout", ["twitter", "js53"])
@pytest.mark.parametrize("crashed", [False, True])
def test_no_regular_pattern_skews_a_shard(start, layout, crashed):
    daemon = start(None, clock=True)
    daemon.one("id", layout=layout)
    if crashed:  # which leaves the node ahead of its clock
        daemon.kill()
        daemon.start()

    groups = []
    for n in range(1500):
        daemon.shift_clock(n * 0.02)
        groups.append([int(daemon.one("id", layout=layout)) for _ in "12"])
    for place in zip(*groups):
        for modulus, fewest in (2, 600), (16, 45):
            counts = collections.Counter(value % modulus for value in place)
            assert len(counts) == modulus and min(counts.values()) > fewest
        assert len({value % 256 for value in place}) > 240


def test_a_high_node_serves_the_layouts_that_have_room(start):
    daemon = start(None, "--node", "1023")
    assert daemon.ok("decode", layout="twitter", id=daemon.one("id", layout="twitter"))["node"] == 1023
    for layout in "default", "js53":
        assert f"'{layout}'" in daemon.refused("conflict", "id", layout=layout)
    assert daemon.alerts() == []
