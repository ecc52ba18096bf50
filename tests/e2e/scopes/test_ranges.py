"""Ranges that a tax office grants, and skipping ahead."""
import pytest

from helpers import assert_unique, flat, in_parallel
from rig.common import eventually
from rig.daemon import Client

SERIES = {"type": "invoice", "scope": "acme"}


def define(daemon, mode="gapless", **fields):
    daemon.ok("serial.define", type="invoice", **{"format": "B01{seq:8}", "mode": mode, "unique": "scope", **fields})


def grant(daemon, first, last, **fields):
    return daemon.ok("range.add", **SERIES, first=first, last=last, reference=f"G-{first}", **fields)


def take(daemon, key, **fields):
    reply = daemon.ok("serial", **SERIES, key=key, **fields)
    return [int(value[3:]) for value in reply["ids"]], reply.get("reference")


@pytest.mark.parametrize("mode", ["strict", "gapless"])
def test_numbers_come_only_from_the_ranges_lowest_first(daemon, mode):
    define(daemon, mode, ranges=True)
    assert "add-range" in daemon.refused("exhausted", "serial", **SERIES, key="early")
    grant(daemon, 901, 902)
    grant(daemon, 501, 503)

    assert daemon.ok("serial.peek", **SERIES)["next"] == "B0100000501"
    assert take(daemon, "a", count=2) == ([501, 502], "G-501")
    assert take(daemon, "b", count=2) == ([901, 902], "G-901")
    assert take(daemon, "c") == ([503], "G-501")
    daemon.refused("exhausted", "serial", **SERIES, key="d")
    daemon.refused("exhausted", "serial", type="invoice", scope="other", key="d")

    daemon.stop()
    daemon.start()
    assert take(daemon, "b", count=2) == ([901, 902], "G-901")
    assert daemon.ok("serial.lookup", **SERIES, value="B0100000902")["reference"] == "G-901"
    grant(daemon, 1001, 1100)
    assert take(daemon, "d") == ([1001], "G-1001")
    assert [(row["first"], row["left"], row["state"]) for row in daemon.ok("ranges", **SERIES)["rows"]] == [
        (501, 0, "used up"), (901, 0, "used up"), (1001, 99, "valid")]


def test_a_range_holds_on_its_days_and_no_period_resets_it(daemon):
    daemon.ok("serial.define", type="t", mode="strict", format="{yyyy}-{seq:4}", ranges=True)
    daemon.ok("range.add", type="t", first=1, last=50, reference="old", valid_from="2024-12-01",
              valid_until="2025-01-31")
    daemon.ok("range.add", type="t", first=51, last=99, reference="new", valid_from="2025-01-15")

    daemon.refused("exhausted", "serial", type="t", date="2024-11-30")
    assert [daemon.one("serial", type="t", date=date) for date in ("2024-12-01", "2025-01-31", "2025-02-01")] == [
        "2024-0001", "2025-0002", "2025-0051"]


def test_a_range_that_could_repeat_is_refused(daemon):
    define(daemon)
    take(daemon, "before", count=41)
    assert "'ranges'" in daemon.refused("conflict", "range.add", **SERIES, first=100, last=200, reference="r")
    daemon.ok("serial.define", **SERIES, ranges=True)

    assert "41" in daemon.refused("conflict", "range.add", **SERIES, first=41, last=200, reference="r")
    assert grant(daemon, 42, 200)["changed"] and not grant(daemon, 42, 200)["changed"]
    assert "G-42" in daemon.refused("conflict", "range.add", **SERIES, first=200, last=300, reference="r")
    daemon.refused("bad_request", "range.add", **SERIES, first=300, last=299, reference="r")
    daemon.refused("bad_request", "range.add", **SERIES, first=300, last=10**8, reference="r")
    daemon.refused("conflict", "serial.define", **SERIES, ranges=False)

    assert take(daemon, "before", count=41)[1] is None
    assert take(daemon, "after") == ([42], "G-42")
    assert "cache" in daemon.refused("bad_request", "serial.define", type="quick", ranges=True)


@pytest.mark.parametrize("prefix, unique, scope, whose", [
    ("B", "type", {}, {}), ("{scope}-", "type", {"scope": "acme"}, {}),
    ("B", "scope", {"scope": "acme"}, {}), ("B", "scope", {"scope": "acme"}, {"scope": "acme"})])
@pytest.mark.parametrize("taken", [2, 3])
def test_ranges_come_back_only_if_no_counter_has_reached_them(local, prefix, unique, scope, whose, taken):
    def change(**fields):
        return {"op": "serial.define", "type": "invoice", **whose, **fields}

    local.ok("serial.define", type="invoice", format=prefix + "{seq:4}A", mode="gapless", unique=unique, ranges=True)
    local.ok("range.add", type="invoice", **scope, first=3, last=30, reference="r")
    local.ok(**change(format=prefix + "{seq:5}", ranges=False))
    issued = local.ids("serial", type="invoice", **scope, key="a", count=taken)

    if taken == 3:
        assert "already issued" in local.refused("conflict", **change(ranges=True))
        local.ok(**change(format=prefix + "{seq:5}C", ranges=True))
        assert "already issued" in local.refused("conflict", **change(format=prefix + "{seq:5}"))
    else:
        local.ok(**change(ranges=True))

    following = local.one("serial", type="invoice", **scope, key="b")
    assert "00003" in following and following not in issued


def test_daemons_cross_from_range_to_range_together(start, store):
    daemons = [start(store), start(store)]
    define(daemons[0], ranges=True)
    for first in range(100, 1100, 100):
        grant(daemons[0], first, first + 9)
    eventually(lambda: daemons[1].ask("serial.peek", **SERIES).get("next") == "B0100000100")

    def work(number):
        client = Client(daemons[number % 2].endpoint)
        return flat(take(client, f"{number} {turn}")[0] for turn in range(25))
    numbers = flat(in_parallel(4, work))
    assert_unique(numbers)
    assert sorted(numbers) == [first + step for first in range(100, 1100, 100) for step in range(10)]


@pytest.mark.parametrize("cause", ["2 numbers left", "valid after"])
def test_an_alert_comes_before_a_series_runs_out_or_expires(local, cause):
    define(local, ranges=True)
    if "left" in cause:
        grant(local, 1, 10)
        take(local, "k", count=8)
    else:
        grant(local, 1, 10, valid_until=local.ok("log")["rows"][0]["time"][:10] + "T23:59:59-12:00")

    (alert,) = eventually(lambda: local.ok("status")["alerts"])
    assert alert["name"] == "range_near_end" and cause in alert["message"] and "'acme'" in alert["message"]
    grant(local, 11, 20)
    eventually(lambda: local.alerts() == [])


def test_a_gapless_series_skips_ahead_with_a_reason(daemon):
    define(daemon)
    take(daemon, "k", count=41)
    skip = {**SERIES, "next": "B0100001000", "reason": "new books"}
    assert "958 numbers" in daemon.refused("bad_request", "serial.skip", **skip)
    assert daemon.ok("serial.skip", **skip, confirm=skip["next"])["skipped"] == 958
    assert not daemon.ok("serial.skip", **skip, confirm=skip["next"])["changed"]

    assert take(daemon, "next") == ([1000], None)
    daemon.refused("conflict", "serial.skip", **skip, confirm=skip["next"])
    daemon.refused("not_found", "serial.void", **SERIES, value="B0100000500", reason="never issued")
    assert daemon.ok("serial.audit", **SERIES)["whole"]


def test_a_skip_into_a_later_range_gives_up_the_earlier_ones(daemon):
    define(daemon, ranges=True)
    grant(daemon, 1, 10), grant(daemon, 101, 110)
    take(daemon, "k")
    daemon.refused("conflict", "serial.skip", **SERIES, next="B0100000050", reason="r", confirm="B0100000050")
    assert daemon.ok("serial.skip", **SERIES, next="B0100000103", reason="r", confirm="B0100000103")["skipped"] == 11
    assert take(daemon, "next") == ([103], "G-101")
