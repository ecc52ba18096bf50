"""A scope's own definition, changes that take effect on a date, and business days."""
import json

import pytest

from helpers import assert_unique, at
from rig.common import eventually

MONTHLY = {"format": "{yyyy}{MM}-{seq:4}", "reset": "month"}


def define_invoice(daemon, mode="gapless", **fields):
    daemon.ok("serial.define", type="invoice", **{"format": "A-{yyyy}-{seq:4}", "mode": mode, "unique": "scope",
                                                  **fields})


def invoice(daemon, scope, date, key=None):
    return daemon.one("serial", type="invoice", scope=scope, date=date, key=key or f"{scope} {date}")


def test_each_tenant_has_its_own_format_fiscal_year_zone_and_start(start, store):
    first, second = start(store), start(store)
    define_invoice(first)
    first.ok("serial.define", type="invoice", scope="b", format="{fy_start}/{seq:3}", fiscal_start="04-01",
             zone="Asia/Kolkata")
    first.ok("serial.define", type="invoice", scope="c", start=500)
    eventually(lambda: second.ok("serials")["rows"])

    for daemon, turn in (first, 1), (second, 2), (start(store), 3):
        assert invoice(daemon, "a", "2025-03-31T20:00:00Z", f"k{turn}") == f"A-2025-000{turn}"
        assert invoice(daemon, "B", "2025-03-31T20:00:00Z", f"k{turn}") == f"2025/00{turn}"
        assert invoice(daemon, "b", "2025-03-31", f"l{turn}") == f"2024/00{turn}"
        assert invoice(daemon, "c", "2025-03-31", f"k{turn}") == f"A-2025-0{499 + turn}"

    assert first.ok("serial.peek", type="invoice", scope="b", date="2025-05-01")["next"] == "2025/004"
    assert first.ok("serial.lookup", type="invoice", scope="b", value="2024/002")["key"] == "l2"
    assert first.ok("serial.void", type="invoice", scope="b", value="2024/002", reason="typo")["count"] == 1
    assert first.ok("serial.continue", type="invoice", scope="b", last="2020/041")["next"] == "2020/042"


def test_only_a_scopes_own_past_makes_its_definition_a_conflict(daemon):
    define_invoice(daemon, format="{yyyy}{seq:4}")
    invoice(daemon, "used", "2025-01-01")
    overlapping = {"type": "invoice", "format": "{yy}{seq:6}"}

    assert "such as" in daemon.refused("conflict", "serial.define", scope="used", **overlapping)
    daemon.ok("serial.define", scope="fresh", **overlapping)
    assert invoice(daemon, "fresh", "2025-01-01") == "25000001"
    daemon.refused("conflict", "serial.define", type="invoice", scope="fresh", format="{yyyy}{seq:4}")


def test_a_change_of_the_type_is_checked_against_every_scope(daemon):
    define_invoice(daemon, format="{yyyy}{MM}-{seq:4}")
    daemon.ok("serial.define", type="invoice", scope="short", format="{yyyy}-{seq:4}")
    daemon.ok("serial.define", type="invoice", scope="east", zone="Asia/Tokyo")
    invoice(daemon, "east", "2025-01-01")

    assert "'short'" in daemon.refused("conflict", "serial.define", type="invoice", reset="month")
    assert "'east'" in daemon.refused("conflict", "serial.define", type="invoice", format="{yyyy}{dd}-{seq:4}")
    daemon.refused("conflict", "serial.define", type="invoice", unique="type", format="{scope}-{seq}")

    daemon.ok("serial.define", type="invoice", format="N{yyyy}-{seq:4}")
    assert invoice(daemon, "east", "2025-01-02") == "N2025-0001"
    daemon.refused("conflict", "serial.define", type="invoice", scope="east", format="{seq:6}-{yyyy}")


def test_a_scope_sets_only_what_may_differ(local):
    local.refused("not_found", "serial.define", type="invoice", scope="a", format="{seq}")
    local.ok("serial.define", type="shared", format="{scope}-{seq}")
    assert "unique" in local.refused("conflict", "serial.define", type="shared", scope="a", start=5)

    define_invoice(local)
    assert "'mode'" in local.refused("bad_request", "serial.define", type="invoice", scope="a", mode="cached")
    assert local.ok("serial.define", type="invoice", scope="a", mode="gapless", start=5)["changed"]
    assert not local.ok("serial.define", type="invoice", scope="a", start=5)["changed"]

    invoice(local, "a", "2025-01-01")
    assert "pkseed skip" in local.refused("conflict", "serial.define", type="invoice", scope="a", start=50)


@pytest.mark.parametrize("mode", ["cached", "strict", "gapless"])
@pytest.mark.parametrize("year", ["{yyyy}", "{yy}"])
def test_a_monthly_count_becomes_yearly_and_june_keeps_its_own(daemon, mode, year):
    def take(date):
        key = {"key": f"{date} {len(taken)}"} if mode == "gapless" else {}
        taken.append(daemon.one("serial", type="t", date=date, **key))
        return taken[-1][-7:]
    taken = []
    daemon.ok("serial.define", type="t", mode=mode, format=year + "{MM}-{seq:4}")
    assert [take("2025-06-10"), take("2025-06-11")] == ["06-0001", "06-0002"]

    assert "2025-07-15" in daemon.refused("conflict", "serial.define", type="t", reset="year", effective="2025-07-15")
    daemon.refused("conflict", "serial.define", type="t", reset="year", effective="2025-06-01")
    assert daemon.ok("serial.define", type="t", reset="year", effective="2025-07-01")["reset"] == "year"

    assert [take(date) for date in ("2025-07-01", "2025-08-01", "2025-06-30", "2025-05-01")] == [
        "07-0001", "08-0002", "06-0003", "05-0001"]
    assert_unique(taken)


def test_a_document_that_was_dated_ahead_stands_in_the_way(daemon):
    daemon.ok("serial.define", type="t", mode="strict", **MONTHLY)
    daemon.one("serial", type="t", date="2025-09-01")
    daemon.refused("conflict", "serial.define", type="t", reset="year", effective="2025-07-01")
    daemon.ok("serial.define", type="t", reset="year", effective="2025-10-01")


@pytest.mark.parametrize("mode, allowed", [("gapless", True), ("strict", False)])
def test_only_a_ledger_shows_that_the_rest_of_a_period_is_unused(daemon, mode, allowed):
    daemon.ok("serial.define", type="t", mode=mode, format=MONTHLY["format"], reset="year")
    daemon.one("serial", type="t", date="2025-06-01", key="k")
    assert daemon.ask("serial.define", type="t", reset="month", effective="2025-07-01")["ok"] == allowed
    daemon.refused("conflict", "serial.define", type="t", reset="month", effective="2025-06-01")


def test_one_tenant_gets_its_own_prefix_from_next_month_and_its_count_goes_on(daemon):
    define_invoice(daemon)
    assert invoice(daemon, "acme", "2025-06-30") == "A-2025-0001"
    daemon.command("define-serial", "invoice", "--scope", "acme", "--effective", "2025-07-01", "--format",
                   "AC-{yyyy}-{seq:5}")

    assert invoice(daemon, "acme", "2025-07-01") == "AC-2025-00002"
    assert invoice(daemon, "acme", "2025-06-29") == "A-2025-0003"
    assert invoice(daemon, "acme", "2025-06-30") == "A-2025-0001"
    assert invoice(daemon, "other", "2025-07-01") == "A-2025-0001"

    assert "share a counter" in daemon.refused("conflict", "serial.define", type="invoice", scope="acme", start=100,
                                               effective="2025-08-01")
    daemon.ok("serial.define", type="invoice", scope="acme", start=100, effective="2026-01-01")
    assert invoice(daemon, "acme", "2026-01-01") == "AC-2026-00100"
    assert invoice(daemon, "acme", "2025-12-31") == "AC-2025-00004"


@pytest.mark.parametrize("mode", ["cached", "strict"])
def test_an_earlier_date_is_refused_once_the_counter_has_outgrown_its_format(local, mode):
    local.ok("serial.define", type="t", mode=mode, format="A{seq:1}")
    local.ok("serial.define", type="t", format="B{seq:3}", effective="2025-07-01")
    assert local.ids("serial", type="t", date="2025-07-01", count=9)[-1] == "B009"
    local.refused("exhausted", "serial", type="t", date="2025-06-30")
    assert local.one("serial", type="t", date="2025-07-01") == "B010"


def test_a_definition_without_a_date_takes_a_planned_change_back(local):
    local.ok("serial.define", type="t", mode="strict", format="A{seq:3}")
    local.ok("serial.define", type="t", format="B{seq:3}", effective="2090-01-01")
    assert local.ok("serials")["rows"][0]["format"] == "A{seq:3}"
    local.ok("serial.define", type="t", format="A{seq:3}")
    assert "stages" not in local.ok("serials")["rows"][0]


def test_a_sale_after_midnight_has_the_day_befores_date(start):
    daemon = start(None, clock=True)
    daemon.ok("serial.define", type="t", format="{yyyy}{MM}{dd}-{seq}", zone="Europe/Berlin", day_starts="04:00")
    daemon.set_clock(at("2031-03-02T01:30:00+01:00"))
    assert eventually(lambda: daemon.ask("serial", type="t").get("ids")) == ["20310301-1"]
    assert daemon.one("serial", type="t", date="2031-03-02T03:59:59+01:00") == "20310301-2"
    assert daemon.one("serial", type="t", date="2031-03-02T04:00:00+01:00") == "20310302-1"
    assert daemon.one("serial", type="t", date="2031-03-02") == "20310302-2"

    for text in "24:00", "4", "04:60", "04:00pm":
        assert "day_starts" in daemon.refused("bad_request", "serial.define", type="t", day_starts=text)


def test_definitions_and_apply_carry_scopes_and_dates(start, store, folder):
    daemon, other = start(store), start(None)
    define_invoice(daemon, known_scopes=False, **MONTHLY)
    daemon.ok("serial.define", type="invoice", reset="year", effective="2025-07-01")
    daemon.ok("serial.define", type="invoice", scope="Acme", zone="Asia/Tokyo", day_starts="04:00")
    daemon.ok("serial.define", type="invoice", scope="acme", format="AC{yyyy}-{seq}", effective="2026-01-01")
    invoice(daemon, "acme", "2025-06-01"), invoice(daemon, "acme", "2025-08-01")

    printed = daemon.command("definitions").stdout
    assert [(item.get("scope"), item.get("effective")) for item in json.loads(printed)["serials"]] == [
        (None, None), (None, "2025-07-01"), ("Acme", None), ("Acme", "2026-01-01")]
    (folder / "file").write_text(printed)
    assert json.loads(daemon.command("apply", folder / "file", "--json").stdout)["changed"] == 0
    assert json.loads(other.command("apply", folder / "file", "--json").stdout)["changed"] == 4
    assert other.command("definitions").stdout == printed


def test_a_scopes_definition_comes_back_after_a_restore(start, store):
    daemon = start(store)
    define_invoice(daemon, "strict")
    store.back_up()
    daemon.ok("serial.define", type="invoice", scope="b", format="B{seq:3}")
    assert invoice(daemon, "b", "2025-01-01") == "B001"

    store.restore()
    eventually(lambda: "store_rewound" in daemon.alerts())
    daemon.refused("store_rewound", "serial", type="invoice", scope="never seen")
    daemon.ok("seed.recover")
    assert invoice(daemon, "b", "2025-01-02") == "B002"


def test_a_token_for_one_scope_defines_and_sees_that_one_alone(web, folder):
    (folder / "tokens").write_text("acme-secret-acme-secret issue+read+configure acme scope=acme\n")
    (folder / "tokens").chmod(0o600)
    daemon = web(None, "--tokens-file", str(folder / "tokens"))
    define_invoice(daemon)
    daemon.ok("serial.define", type="invoice", scope="rival", start=7)

    def ask(op, **fields):
        headers = {"Authorization": "Bearer acme-secret-acme-secret", "Content-Type": "application/json"}
        status, body = daemon.fetch(f"/v1/{op}", "POST", json.dumps(fields), **headers)
        return json.loads(body) if status == 200 else status
    assert ask("serial.define", type="invoice", scope="acme", start=5)["changed"]
    assert ask("serial.define", type="invoice", scope="rival", start=5) == 403
    assert ask("serial.define", type="invoice", start=5) == 403
    assert ask("scope.serials")["rows"] == [{"type": "invoice", "scope": "acme", "start": 5}]
    assert ask("scope.serials", scope="rival") == 403


def test_apply_takes_more_scopes_than_one_request_holds(local, folder):
    items = [{"type": "t", "scope": f"s{number}", "format": f"P{number}-{{seq}}"} for number in range(4500)]
    (folder / "file").write_text(json.dumps({"serials": [{"type": "t", "unique": "scope"}, *items]}))
    assert json.loads(local.command("apply", folder / "file", "--json").stdout)["changed"] == 4501
    assert local.one("serial", type="t", scope="s4499") == "P4499-1"
    assert len(json.loads(local.command("definitions").stdout)["serials"]) == 4501
