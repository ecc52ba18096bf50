import random
from datetime import datetime

import pytest

from helpers import assert_unique, at
from rig.common import eventually

DAILY = "{yyyy}{MM}{dd}{seq:4}"


def test_each_period_and_scope_counts_apart(daemon, store):
    daemon.ok("serial.define", type="order", format=DAILY)
    days = ["2025-02-25", "2025-02-26", "2025-02-25"]
    assert [daemon.one("serial", type="order", date=day) for day in days] == [
        "202502250001", "202502260001", "202502250002"]
    daemon.ok("serial.define", type="inv", format='INV-{scope}-{yyyy}-{seq:6}"\\', start=7)
    assert [daemon.one("serial", type="inv", scope=scope, date=days[0])[:-2]
            for scope in ("a", "甲", "A")] == ["INV-a-2025-000007", "INV-甲-2025-000007", "INV-a-2025-000008"]
    kinds = {row["type"]: row["kind"] for row in daemon.ok("seeds")["rows"]}
    assert kinds["order#2025-02-25"] == kinds["inv#2025#a"] == "period"
    daemon.refused("conflict", "serial", type="order#2025-02-25")


def test_bad_definitions_and_requests(daemon, store):
    for fields, cause in [({"format": "{yyyy}"}, "{seq:N}"), ({"format": "{seq:0}"}, "1 to 18"),
                          ({"format": "{YYYY}{seq:4}"}, "{YYYY}"), ({"format": "{seq:4"}, "brace"),
                          ({"format": "{seq:2}{seq:2}"}, "once"), ({"zone": "Mars/Base"}, "Mars"),
                          ({"zone": "../../etc/passwd"}, "IANA"), ({"zone": "Asia"}, "IANA"),
                          ({"mode": "fast"}, "gapless"), ({"step": 9, "max_step": 8}, "max_step"),
                          ({"format": "{seq:2}", "start": 100}, "'start'")]:
        assert cause in daemon.refused("bad_request", "serial.define", type="t", **fields)
    daemon.ok("serial.define", type="t", format="{scope}{dd}{seq:4}")
    for fields in ({}, {"scope": "a", "width": 9}, {"scope": "a", "date": "2025-02-30"},
                   {"scope": "a", "date": "25/02/2025"}, {"scope": "字" * 64}):
        daemon.refused("bad_request", "serial", type="t", **fields)
    assert store.seeds() == []


@pytest.mark.parametrize("mode", ["cached", "strict"])
def test_past_the_sequences_width_is_exhausted(daemon, mode):
    daemon.ok("serial.define", type="t", format="A{seq:4}", mode=mode)
    assert daemon.ids("serial", type="t", count=9998)[-1] == "A9998"
    daemon.refused("exhausted", "serial", type="t", count=2)
    assert daemon.one("serial", type="t") == "A9999"
    daemon.refused("exhausted", "serial", type="t")


@pytest.mark.parametrize("zone, instants", [
    ("Asia/Shanghai", [("2025-02-25T23:59:30+08:00", "202502250001"),
                       ("2025-02-26T00:00:00+08:00", "202502260001"),
                       ("2025-12-31T23:59:30+08:00", "202512310001"),
                       ("2026-01-01T00:00:00+08:00", "202601010001")]),
    ("America/New_York", [("2025-03-09T00:00:00-05:00", "202503090001"),
                          ("2025-03-09T23:59:30-04:00", "202503090002"),
                          ("2025-03-10T00:00:00-04:00", "202503100001"),
                          ("2025-11-02T23:30:00-05:00", "202511020001"),
                          ("2025-11-03T00:00:00-05:00", "202511030001")]),
    # Summer time ends at midnight here, so the day's last hour comes twice.
    ("America/Santiago", [("2025-04-05T23:59:30-03:00", "202504050001"),
                          ("2025-04-05T23:00:00-04:00", "202504050002"),
                          ("2025-04-06T00:00:00-04:00", "202504060001")]),
])
def test_midnight_year_end_and_daylight_saving(start, store, zone, instants):
    daemon = start(store, clock=True)
    daemon.ok("serial.define", type="t", format=DAILY, zone=zone)
    daemon.ok("serial.define", type="utc", format=DAILY)
    for instant, value in instants:
        daemon.set_clock(at(instant) + 0.01)
        assert daemon.one("serial", type="t") == value
        assert daemon.one("serial", type="utc")[:8] == f"{datetime.utcfromtimestamp(at(instant)):%Y%m%d}"


def test_two_daemons_on_either_side_of_midnight(start, store):
    daemons, values, rng = [start(store, clock=True), start(store, clock=True)], [], random.Random(2)
    daemons[0].ok("serial.define", type="t", format=DAILY)
    eventually(lambda: daemons[1].ok("serials")["rows"])
    for _ in range(60):
        daemon = rng.choice(daemons)
        daemon.set_clock(at("2025-03-01T00:00:00+00:00") + rng.choice([-30, 1]))
        values += daemon.ids("serial", type="t", count=25)
    assert_unique(values)
    assert {value[:8] for value in values} == {"20250228", "20250301"}


def test_a_past_period_leaves_memory_and_its_row_stays(daemon, store):
    daemon.ok("serial.define", type="t", format=DAILY)
    daemon.one("serial", type="t", date="2025-02-25")
    daemon.one("serial", type="t")
    eventually(lambda: store.row("t#2025-02-25")[0] == 1)
    assert daemon.ok("segments")["total"] == 1
    assert daemon.one("serial", type="t", date="2025-02-25") == "202502250002"


def test_no_redefinition_can_print_what_was_issued(daemon):
    def define(text):
        return daemon.ask("serial.define", type="t", format=text).get("error")
    assert define("{yy}{seq:4}") is None and define("") is None  # nothing issued yet
    daemon.ok("seed.raise", type="t", value=250000)
    daemon.one("serial", type="t")
    assert define("{yy}{seq:4}") == define("{scope}{seq:3}") == "conflict"
    assert define("{yyyy}{MM}{seq:4}") is None
    daemon.one("serial", type="t")
    assert define("{yyyy}{seq:6}") == define("{yyyy}{dd}{seq:4}") == define("") == "conflict"
    assert define("A-{scope}-{seq:4}") is None
    daemon.one("serial", type="t", scope="x")
    assert define("a-{yy}-{seq:4}") == define("{yyyy}{seq:6}") == "conflict"
    assert define("{yyyy}{MM}{seq:4}") is None
    assert daemon.one("serial", type="t").endswith("0002")


def test_a_daemon_that_has_not_heard_of_a_definition_still_obeys_it(start, store):
    daemon, other = start(store), start(store)
    for number in range(5):
        daemon.ok("serial.define", type=f"t{number}", format="N{seq:3}")
        assert other.one("serial", type=f"t{number}") == "N001"


def test_a_damaged_definition_stops_its_type_alone(daemon, store):
    daemon.ok("serial.define", type="t", format=DAILY)
    daemon.stop()
    store.sql("UPDATE pk_definition SET body = '{'")
    assert "damaged" in daemon.start().refused("conflict", "serial", type="t")
    assert daemon.one("serial", type="other") == "000001"


def test_raising_a_type_that_counts_in_other_rows_is_refused(daemon, store):
    daemon.ok("serial.define", type="t", format=DAILY)
    daemon.ok("rule.define", type="d", rule="2")
    assert "TYPE#PERIOD" in daemon.refused("conflict", "seed.raise", type="t", value=9)
    assert "TYPE-RULE" in daemon.refused("conflict", "seed.raise", type="d", value=9)
    daemon.refused("conflict", "seed.reset", type="t", confirm="t")
    daemon.ok("seed.raise", type="t#2025-02-25", value=9)
    assert daemon.one("serial", type="t", date="2025-02-25") == "202502250010"


def test_a_type_keeps_the_rows_of_its_earlier_formats(daemon):
    daemon.ok("serial.define", type="t", format="I{yyyy}-{seq:4}")
    daemon.one("serial", type="t", date="2025-02-25")
    daemon.ok("serial.define", type="t", format="J{seq:4}")
    daemon.stop()
    daemon.start().refused("conflict", "serial", type="t#2025")
