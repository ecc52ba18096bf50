import time

from helpers import assert_unique, flat, in_parallel, load
from rig.common import eventually
from rig.daemon import Client


def test_first_use_reserves_200(daemon, store):
    assert daemon.one("serial", type="user") == "000001"
    assert store.seeds() == [("user", 200, 1)]


def test_a_step_of_412_from_1684(daemon, store):
    store.sql("INSERT INTO pk_seed VALUES ('user', 1684, 9)")
    daemon.ok("serial.define", type="user", step=412)
    assert daemon.one("serial", type="user") == "001685"
    assert store.row("user") == (2096, 10)


def test_width_is_a_minimum(daemon):
    daemon.ok("seed.raise", type="w", value=999998)
    assert daemon.ids("serial", type="w", count=2) == ["999999", "1000000"]


def test_spaces_and_ascii_case_make_no_new_counter(daemon, store):
    names = ["User", " user ", "USER"]
    assert [daemon.one("serial", type=name) for name in names] == ["000001", "000002", "000003"]
    daemon.stop()
    assert daemon.start().one("serial", type="uSeR") == "000004"
    assert [daemon.one("serial", type=name) for name in ("cafe", "café")] == ["000001"] * 2
    assert len(store.seeds()) == 3


def test_a_clean_stop_hands_the_tail_back(daemon):
    for _ in range(27):
        daemon.one("serial", type="user")
    daemon.stop()
    assert daemon.start().one("serial", type="user") == "000028"


def test_no_tail_goes_back_once_another_has_reserved(start, store):
    first, second = start(store), start(store)
    assert [each.one("serial", type="t") for each in (first, second)] == ["000001", "000201"]
    first.stop()
    assert store.row("t") == (400, 2)


def test_the_next_segment_is_fetched_before_this_one_ends(daemon, store):
    daemon.ids("serial", type="t", count=150)
    row = eventually(lambda: [row for row in daemon.ok("segments")["rows"] if row["next"]])[0]
    assert (row["current"], row["position"]) == ({"first": 1, "last": 200}, 150)
    assert row["next"] == {"first": 201, "last": store.row("t")[0]}


def test_the_step_grows_with_traffic_up_to_max_step(daemon, store):
    daemon.ok("serial.define", type="capped", max_step=500)
    for name in "free", "capped":
        for _ in range(100):
            daemon.ids("serial", type=name, count=400)
    steps = {row["type"]: row["step"] for row in daemon.ok("segments")["rows"]}
    assert steps["capped"] == 500 and steps["free"] >= 40000
    assert store.row("free")[1] < 30 and store.row("capped")[0] <= 41000


def test_the_last_numbers_go_in_small_steps_and_never_wrap(daemon, store):
    top = 2**63 - 1
    daemon.ok("seed.raise", type="t", value=top - 100)
    assert daemon.one("serial", type="t") == str(top - 99)
    assert store.row("t")[0] < top - 90
    daemon.refused("exhausted", "serial", type="t", count=100)
    assert daemon.ids("serial", type="t", count=99)[-1] == str(top)
    daemon.refused("exhausted", "serial", type="t")
    assert store.row("t")[0] == top


def test_null_and_negative_columns_start_at_one(daemon, store):
    store.sql("INSERT INTO pk_seed VALUES ('a', NULL, NULL), ('b', 7, NULL), ('c', -5, 3)")
    assert [daemon.one("serial", type=name) for name in "abc"] == ["000001", "000008", "000001"]
    assert store.seeds() == [("a", 200, 1), ("b", 207, 1), ("c", 200, 4)]


def test_raising_reaches_every_daemon_and_never_lowers(start, store):
    first, second = start(store), start(store)
    for each in first, second:
        each.one("serial", type="t")
    first.refused("conflict", "seed.raise", type="t", value=399)
    first.refused("conflict", "seed.raise", type="t", value=5000, version=1)
    first.ok("seed.raise", type="t", value=5000, version=2)
    assert first.one("serial", type="t") == "005001"
    eventually(lambda: second.ok("segments")["rows"][0]["remaining"] == 0)
    assert second.one("serial", type="t") == "005201"
    (entry,) = second.ok("log")["rows"]
    assert (entry["action"], entry["before"]["value"], entry["after"]["value"]) == (
        "seed.raise", 400, 5000)


def test_100_clients_on_one_type(daemon):
    def work(_):
        client = Client(daemon.endpoint)
        values = [int(client.one("serial", type="t")) for _ in range(50)]
        assert values == sorted(values)
        return values
    assert sorted(flat(in_parallel(100, work))) == list(range(1, 5001))


def test_kill_9_under_load_repeats_nothing(daemon):
    with load(daemon.endpoint, "id", count=5000) as (ids, _), \
            load(daemon.endpoint, "id", layout="twitter", count=500) as (flakes, _), \
            load(daemon.endpoint, "serial", type="s", count=7) as (serials, _), \
            load(daemon.endpoint, "code", type="c", rule="9") as (codes, _):
        streams = ids, flakes, serials, codes
        for round_ in range(4):
            before = [len(values) for values in streams]
            eventually(lambda: all(len(now) > then for now, then in zip(streams, before)))
            time.sleep(0.013 * round_)
            daemon.kill()
            daemon.start()
    for values in streams:
        assert_unique(values)
        assert [int(value) for value in values] == sorted(int(value) for value in values)


def test_raising_to_what_is_reserved_skips_the_cache(daemon):
    daemon.one("serial", type="t")
    daemon.ok("seed.raise", type="t", value=200)
    daemon.stop()
    assert daemon.start().one("serial", type="t") == "000201"
