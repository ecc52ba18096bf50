"""Scopes as spaces of their own; dates in order; continuing, closing and pruning."""
import datetime
import json

import pytest

from helpers import assert_unique, flat, in_parallel
from rig.common import eventually
from rig.daemon import Client

INVOICES = {"type": "inv", "format": "INV-{seq:4}", "mode": "gapless", "unique": "scope"}


def test_each_tenant_has_its_own_numbers_and_keys(start, daemon, folder):
    daemon.ok("serial.define", **INVOICES)
    for scope in "acme", "bolt", "ACME":
        assert daemon.one("serial", type="inv", scope=scope, key="order-1") == "INV-0001"
    for op, fields in [("serial", {"key": "k"}), ("serial.void", {"value": "INV-0001", "reason": "r"}),
                       ("serial.continue", {"last": "INV-0009"})]:
        assert "'scope' is missing" in daemon.refused("bad_request", op, type="inv", **fields)
    daemon.ok("serial.void", type="inv", scope="bolt", value="INV-0001", reason="spoiled")

    daemon.command("export", folder / "all")
    other = start(None)
    other.command("import", folder / "all")
    for each in daemon, other:
        assert [each.ok("serial", type="inv", scope=scope, key="order-1").get("state")
                for scope in ("acme", "bolt")] == [
            None, "void"]
        found = each.ok("serial.lookup", type="inv", scope="bolt", key="order-1")
        assert (found["value"], found["state"], found["reason"]) == ("INV-0001", "void", "spoiled")
        assert each.ok("serial.lookup", type="inv", scope="acme", value="INV-0001")["state"] == "issued"
        each.refused("not_found", "serial.lookup", type="inv", scope="cask", value="INV-0001")
    assert "voided" in daemon.command("serial", "inv", "--scope", "bolt", "--key", "order-1", status=1).stderr


def test_keys_survive_a_change_of_unique_and_name_no_other_tenant(daemon):
    daemon.ok("serial.define", type="t", format="{scope}-{seq}", mode="gapless")
    assert daemon.one("serial", type="t", scope="acme", key="1") == "acme-1"
    assert "acme" not in daemon.refused("conflict", "serial", type="t", scope="bolt", key="1")
    for unique in "scope", "type":
        daemon.ok("serial.define", type="t", unique=unique)
        daemon.one("serial", type="t", scope="acme", key=unique)
        assert daemon.one("serial", type="t", scope="acme", key="1") == "acme-1"
        assert daemon.one("serial", type="t", scope="bolt", key="1") == "bolt-1"
        assert daemon.ok("serial.lookup", type="t", scope="bolt", key="1")["value"] == "bolt-1"
        daemon.refused("conflict", "serial", type="t", scope="acme", key="1", count=2)


def test_a_plain_route_finds_a_key_under_a_scope_that_has_been_dropped(web):
    daemon, path = web(None), "/getSerialNum?type=t&key=k&scope="
    daemon.ok("serial.define", type="t", format="A{seq:3}", mode="gapless", unique="scope")
    assert daemon.fetch(path + "acme") == (200, "A001")
    daemon.ok("serial.define", type="t", format="B{seq:3}", unique="type")
    assert daemon.fetch(path + "ACME") == (200, "A001") and daemon.fetch(path + "bolt")[0] == 400


@pytest.mark.parametrize("mode", ["cached", "strict"])
def test_a_scope_prints_as_it_was_first_spelled(start, store, mode):
    first, second = start(store), start(store)
    first.ok("serial.define", type="t", format="{scope}-{yyyy}-{seq}", mode=mode)
    eventually(lambda: second.ok("serials")["total"])
    asked = [(first, "Acme", 2025), (first, "ACME", 2025), (second, "acme", 2025), (second, "ACME", 2026)]
    values = [each.one("serial", type="t", scope=scope, date=f"{year}-01-01") for each, scope, year in asked]
    assert_unique(values)
    assert all(value.startswith("Acme-") for value in values)
    assert first.ok("serial.peek", type="t", scope="aCME", date="2027-01-01")["next"] == "Acme-2027-1"


def test_an_ordered_type_refuses_an_earlier_date_and_loses_no_number(start, store):
    daemon, other = start(store), start(store)
    daemon.ok("serial.define", type="t", format="{yyyy}-{seq}", mode="gapless", start=100)
    assert daemon.one("serial", type="t", date="2025-03-10", key="a") == "2025-100"
    daemon.ok("serial.define", type="t", ordered=True)
    eventually(lambda: other.ok("serials")["rows"] and other.ok("serials")["rows"][0].get("ordered"))
    assert "2025-03-10" in other.refused("conflict", "serial", type="t", date="2025-03-01", key="b")
    assert other.one("serial", type="t", date="2025-03-11", key="b") == "2025-101"
    assert daemon.one("serial", type="t", date="2025-03-10", key="a") == "2025-100"
    assert daemon.one("serial", type="t", date="2024-12-31", key="c") == "2024-100"
    daemon.refused("conflict", "serial", type="t", date=str(datetime.date.today() + datetime.timedelta(3)), key="d")

    def race(n):
        client = Client([daemon, other][n % 2].endpoint)
        for day in range(1, 29):
            client.ask("serial", type="t", date=f"2025-04-{day:02}", key=f"{n}-{day}")
    in_parallel(6, race)
    audit = daemon.ok("serial.audit", type="t", period="2025", limit=1000)
    dates = [row["date"] for row in audit["rows"]]
    assert audit["whole"] and dates == sorted(dates) and len(dates) >= 30


def test_peek_takes_nothing(daemon, store):
    daemon.ok("serial.define", **INVOICES)
    assert daemon.ok("serial.peek", type="inv", scope="a")["next"] == "INV-0001"
    assert daemon.ok("serial.peek", type="user")["next"] == "000001" and store.seeds() == []
    daemon.one("serial", type="user")
    assert daemon.ok("serial.peek", type="user")["next"] == daemon.one("serial", type="user") == "000002"
    daemon.ok("serial.continue", type="inv", scope="a", last="INV-9999")
    daemon.refused("exhausted", "serial.peek", type="inv", scope="a")


def test_a_series_is_continued(daemon):
    daemon.ok("serial.define", **INVOICES)
    where = {"type": "inv", "scope": "a"}
    daemon.one("serial", **where, key="trial")
    assert "not void" in daemon.refused("conflict", "serial.continue", **where, last="INV-3046")
    daemon.ok("serial.void", **where, value="INV-0001", reason="a trial")
    assert daemon.ok("serial.continue", **where, last="INV-3046", dry_run=True)["changed"]
    assert daemon.ok("serial.continue", **where, last="INV-3046")["next"] == "INV-3047"
    assert daemon.one("serial", **where, key="real") == "INV-3047"
    assert not daemon.ok("serial.continue", **where, last="INV-3046")["changed"]
    audit = daemon.ok("serial.audit", **where)
    assert [audit[field] for field in ("whole", "issued", "void", "earlier")] == [True, 1, 1, 3045]
    assert "INV-{seq:4}" in daemon.refused("bad_request", "serial.continue", **where, last="INV-12")

    daemon.one("serial", type="user")
    assert daemon.ok("serial.continue", type="user", last="000050")["next"] == "000051"
    assert daemon.one("serial", type="user") == "000051"


def test_a_cached_type_becomes_gapless_without_a_gap(daemon):
    daemon.ids("serial", type="t", count=2)
    assert "goes on after 2" in daemon.ok("serial.define", type="t", mode="gapless")["warnings"][0]
    assert daemon.one("serial", type="t", key="k") == "000003"


def test_many_tenants_invoices_come_in_with_one_command(daemon, store, folder):
    daemon.ok("serial.define", **{**INVOICES, "format": "INV-{yy}{MM}-{seq:4}", "reset": "year"})
    rows = [f"T{t};INV-{year}{month:02}-{t + month:04}" for t in range(600) for year in (24, 25) for month in (9, 2)]
    path, command = folder / "old.csv", ["import-serials", "inv", "--column", "number", "--scope-column", "tenant"]
    path.write_text("\r\n".join(["\ufeffInvoices", "", "Tenant;Number", *rows, "T1;INV-2513-0001"]))
    assert "old.csv:2404: 'INV-2513-0001'" in daemon.command(*command, path, status=1).stderr and store.seeds() == []

    path.write_text("\r\n".join(["\ufeffInvoices", "", "Tenant;Number", *rows, "Total;2400"]))
    assert "continued: 1200" in daemon.command(*command, path).stdout
    assert daemon.one("serial", type="inv", scope="t499", date="2025-10-01", key="k") == "INV-2510-0509"
    assert "continued: 0" in daemon.command(*command, path).stdout
    audit = daemon.ok("serial.audit", type="inv")
    assert audit["whole"] and len(audit["rows"]) == 600


def test_closing_stops_earlier_dates_until_they_are_reopened(start, store):
    daemon, other = start(store), start(store)
    daemon.ok("serial.define", **INVOICES)
    eventually(lambda: other.ok("serials")["total"])
    march = {"type": "inv", "date": "2025-03-31"}
    assert other.one("serial", **march, scope="a", key="1") == "INV-0001"
    daemon.ok("serial.close", type="inv", before="2025-04-01", scope="A")
    assert "closed before 2025-04-01" in other.refused("conflict", "serial", **march, scope="a", key="2")
    other.refused("conflict", "serial.void", type="inv", scope="a", value="INV-0001", reason="late")
    assert other.one("serial", **march, scope="a", key="1") == other.one("serial", **march, scope="b", key="1")

    daemon.ok("serial.close", type="inv", before="2025-04-01")
    other.refused("conflict", "serial", **march, scope="b", key="2")
    for scope in None, "a":
        daemon.ok("serial.close", type="inv", before="2025-03-01", scope=scope)
    assert daemon.one("serial", **march, scope="a", key="2") == "INV-0002"


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["cached", "gapless"])
def test_pruning_frees_counters_for_good_and_is_no_rewind(start, store, folder, mode):
    daemon, other, asleep = (start(store, "--max-counters", "12") for _ in range(3))
    daemon.ok("serial.define", type="t", format="{yy}{MM}{dd}{scope}{seq:3}", mode=mode)
    eventually(lambda: other.ok("serials")["total"] and asleep.ok("serials")["total"])

    def ask(each, date, scope="a"):
        return each.ask("serial", type="t", scope=scope, date=date, key=date + scope if mode == "gapless" else None)
    assert_unique(flat(ask(each, f"2025-01-0{day}", scope)["ids"]
                       for each, scope in [(daemon, "a"), (other, "b"), (asleep, "c")] for day in range(1, 5)))
    assert ask(daemon, "2025-01-05")["error"] == "forbidden"
    asleep.stop()

    assert daemon.ok("serial.prune", type="t")["pruned"] == 0
    daemon.ok("serial.close", type="t", before="2025-01-04")
    assert daemon.ok("serial.prune", type="t", dry_run=True)["pruned"] == 9 and len(store.seeds()) == 12
    assert daemon.ok("serial.prune", type="t")["pruned"] == 9 and len(store.seeds()) == 3
    assert daemon.ok("serial.close", type="t", before="2020-01-01")["before"] == "2025-01-04"

    daemon.command("export", folder / "all")
    moved = start(None)
    moved.command("import", folder / "all")
    for each in daemon, other, asleep.start(), moved:
        assert ask(each, "2025-01-05")["ok"]
        assert ask(each, "2025-01-02", "d")["error"] == "conflict" and not ask(each, "2125-01-02")["ok"]
    assert daemon.ok("seed.recover")["counters"] == 0
    daemon.refused("conflict", "serial.define", type="t", format="{yy}{dd}{MM}{scope}{seq:3}")
    if mode == "gapless":
        assert ask(other, "2025-01-01")["ids"] == ["250101a001"]
        audit = daemon.ok("serial.audit", type="t", period="2025-01")
        assert audit["whole"] and [row["issued"] for row in audit["rows"]] == [5, 4, 4]
        assert daemon.ok("serial.audit", type="t", scope="b", date="2025-01-02")["issued"] == 1


def test_a_period_that_could_come_again_is_never_pruned(local):
    for name, form, date in ("month", "M{MM}{seq:3}", "2025-01-01"), ("now", "N{yyyy}{seq:3}", None):
        local.ok("serial.define", type=name, format=form)
        local.one("serial", type=name, date=date)
        local.ok("serial.close", type=name, before="2062-01-01", confirm=name)
        assert local.ok("serial.prune", type=name)["pruned"] == 0


@pytest.mark.parametrize("old, date, change, allowed", [
    ("Y{yy}-{seq:3}", "2024-06-01", {"format": "D{dd}-{seq:3}"}, False),
    ("M{yy}{MM}-{seq:3}", "2011-06-01", {"format": "D{MM}{dd}-{seq:3}"}, False),
    ("Y{yyyy}-{seq:3}", "2024-06-01", {"format": "M{yy}{MM}-{seq:3}"}, True),
    ("A{fy_start}-{seq:3}", "2024-06-01", {"format": "B{fy_start}-{seq:3}", "fiscal_start": "04-01"}, False),
    ("A{fy_start}-{seq:3}", "2024-06-01", {"format": "B{fy_start}-{seq:3}", "fiscal_start": "01-15"}, True)])
def test_a_redefinition_cannot_bring_a_pruned_counter_back(local, old, date, change, allowed):
    local.ok("serial.define", type="t", format=old, mode="gapless", fiscal_start="02-01")
    local.one("serial", type="t", date=date, key="old")
    local.ok("serial.close", type="t", before="2025-02-01")
    assert local.ok("serial.prune", type="t")["pruned"] == 1
    reply = local.ask("serial.define", type="t", **change)
    assert reply["ok"] if allowed else reply.get("error") == "conflict" and "pruned" in reply["message"]


def test_http_serves_tenants_and_the_right_to_manage(web, folder):
    (folder / "tokens").write_text("\ufeff# applications\r\nissuing-token-0123 issue shop\r\n"
                                   "managing-token-012\tIssue+Manage  billing\r\nadmin-token-012345 admin ops\r\n")
    daemon = web(None, "--tokens-file", str(folder / "tokens"))
    shop, billing, admin = ({"Authorization": f"Bearer {token}"} for token in (
        "issuing-token-0123", "managing-token-012", "admin-token-012345"))
    daemon.ok("serial.define", **{**INVOICES, "format": "{yyyy}-{seq}"})
    path = "/getSerialNum?type=inv&scope=a&date=2024-01-01&key=k"
    assert daemon.fetch(path, **shop) == daemon.fetch(path, **shop) == (200, "2024-1")
    assert daemon.fetch("/getSerialNum?type=user&scope=a&date=x&key=k", **shop) == (200, "000001")
    assert daemon.fetch("/getCode?type=d&rule=2|2&parent=07", **shop) == (200, "0701")

    void = json.dumps({"type": "inv", "scope": "a", "value": "2024-1", "reason": "r"})
    assert [daemon.fetch("/v1/serial.void", "POST", void, **who)[0] for who in ({}, shop, billing)] == [401, 403, 200]
    assert daemon.ok("log")["rows"][0]["who"] == "token billing"
    assert daemon.fetch(path, **shop)[0] == 409
    assert daemon.fetch("/v1/serial.prune", "POST", '{"type":"inv"}', **admin)[0] == 403


@pytest.mark.parametrize("before, after", [("scope", "type"), ("type", "scope")])
def test_a_restore_finds_a_key_from_before_unique_changed(daemon, before, after):
    daemon.ok("serial.define", type="t", format="{scope}-{seq}", mode="gapless", unique=before)
    assert daemon.one("serial", type="t", scope="acme", key="k") == "acme-1"
    daemon.ok("serial.define", type="t", unique=after)

    daemon.refused("conflict", "serial.restore", type="t", scope="acme", key="k", value="acme-6")
    assert not daemon.ok("serial.restore", type="t", scope="acme", key="k", value="acme-1")["changed"]
    assert daemon.ok("serial.restore", type="t", scope="bolt", key="k", value="bolt-1")["changed"]
    assert [daemon.one("serial", type="t", scope=scope, key="k") for scope in ("acme", "bolt")] == ["acme-1", "bolt-1"]


def test_a_restore_finds_a_key_from_before_the_type_had_scopes(daemon):
    daemon.ok("serial.define", type="t", format="A{seq:3}", mode="gapless")
    assert daemon.one("serial", type="t", key="k") == "A001"
    daemon.ok("serial.define", type="t", format="B{seq:3}", unique="scope")

    assert daemon.one("serial", type="t", scope="acme", key="k") == "A001"
    daemon.refused("conflict", "serial.restore", type="t", scope="acme", key="k", value="B001")


def test_an_audit_leaves_out_code_types_that_are_named_like_its_rows(daemon):
    daemon.ok("serial.define", **INVOICES)
    for scope in "acme", "shop-2-":
        daemon.one("serial", type="inv", scope=scope, key="k")
    for code_type in "inv#", "inv#2025":
        daemon.one("code", type=code_type, rule="2|2")

    audit = daemon.ok("serial.audit", type="inv")
    assert audit["whole"] and [row["scope"] for row in audit["rows"]] == ["acme", "shop-2-"]
    daemon.refused("not_found", "serial.audit", type="inv", counter="inv#-2|2-")
    assert daemon.ok("serial.audit", type="inv", period="-2|2-")["missing"] == 0


def test_an_audit_of_one_counter_leaves_out_types_that_are_named_like_its_rows(daemon):
    daemon.ok("serial.define", type="t", mode="gapless")
    for other in "t##s", "t#x":
        daemon.one("serial", type=other)

    for fields in {"scope": "s"}, {"period": "x"}, {"counter": "t#x"}:
        daemon.refused("not_found", "serial.audit", type="t", **fields)
