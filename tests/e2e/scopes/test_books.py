"""Audits, lookups, pruning and reconciling follow each scope's own definition, its ranges and its skips."""
import csv
import datetime
import io
import json

import pytest

from rig.common import eventually

BILLION = 10 ** 9
COUNTS = "whole", "issued", "skipped", "missing"


@pytest.fixture
def books(start, store):
    daemon = start(store, clock=True)
    set_time(daemon, "2025-06-15T12:00")
    daemon.ok("serial.define", type="inv", format="{yyyy}-{seq:3+}", mode="gapless", unique="scope")
    daemon.ok("serial.define", type="inv", scope="uk", format="UK{fy_start}/{seq:4}", fiscal_start="04-01", start=500)
    return daemon


def set_time(daemon, text):
    daemon.set_clock(datetime.datetime.fromisoformat(text + "+00:00").timestamp())


def issue(daemon, scope, *dates):
    return [daemon.one("serial", type="inv", scope=scope, date=date, key=f"order {date}") for date in dates]


def counts(audit):
    return tuple(audit[name] for name in COUNTS)


def by_scope(daemon, **fields):
    return {row["scope"]: counts(row) for row in daemon.ok("serial.audit", type="inv", **fields)["rows"]}


def as_csv(daemon, *flags, status=0):
    return list(csv.DictReader(io.StringIO(daemon.command("audit", "inv", "--csv", "-", *flags, status=status).stdout)))


def reconcile(daemon, folder, lines, *flags, status=1):
    path = folder / "list.csv"
    path.write_text("\n".join(["tenant,number,day", *lines]))
    done = daemon.command("reconcile", "inv", path, "--column", "number", "--scope-column", "tenant", "--json", *flags,
                          status=status)
    return sorted((row["problem"], row["value"]) for row in json.loads(done.stdout).get("rows", []))


def grant(daemon):
    """Leaves 22 unused in a range that has expired, and goes on in one that is a billion higher."""
    daemon.ok("serial.define", type="inv", scope="co", format="CO{seq:2+}", ranges=True)
    daemon.ok("range.add", type="inv", scope="co", first=20, last=22, reference="old", valid_until="2025-01-31")
    daemon.ok("range.add", type="inv", scope="co", first=BILLION, last=BILLION + 9, reference="new")
    assert issue(daemon, "co", "2025-01-10", "2025-01-11") == ["CO20", "CO21"]


def skip_to(daemon, scope, value):
    daemon.ok("serial.skip", type="inv", scope=scope, next=value, confirm=value, reason="new till date=2020-01-01")


def test_each_scope_is_audited_by_its_own_floor_and_periods(books, store):
    issue(books, "a", "2024-12-31", "2025-02-01")
    assert issue(books, "uk", "2025-02-01", "2025-03-01", "2025-05-01") == ["UK2024/0500", "UK2024/0501", "UK2025/0500"]

    assert by_scope(books) == {"a": (True, 2, 0, 0), "uk": (True, 3, 0, 0)}
    assert by_scope(books, period="2025") == {"a": (True, 1, 0, 0), "uk": (True, 3, 0, 0)}
    assert by_scope(books, date="2025-02-01") == {"a": (True, 1, 0, 0), "uk": (True, 2, 0, 0)}
    assert by_scope(books, period="2025-05") == {"uk": (True, 1, 0, 0)}
    assert [row["value"] for row in books.ok("serial.audit", type="inv", scope="uk")["rows"]] == ["UK2025/0500"]

    store.sql("DELETE FROM pk_ledger WHERE request_key = 'order 2025-03-01'")
    assert by_scope(books)["uk"] == (False, 2, 0, 1)
    assert [(row["number"], row["state"]) for row in as_csv(books, status=1) if row["scope"] == "uk"] == [
        ("500", "issued"), ("501", "missing"), ("500", "issued")]


def test_a_number_is_on_the_business_day_of_its_scope(books, folder):
    books.ok("serial.define", type="inv", scope="bar", zone="Asia/Tokyo", day_starts="04:00")
    set_time(books, "2025-12-31T18:30")
    assert books.one("serial", type="inv", scope="bar", key="late") == "2025-001"
    assert books.ok("serial.audit", type="inv", scope="bar")["period"] == "2025"
    assert reconcile(books, folder, ["bar,2025-001,2026-01-01T03:30:00+09:00"], "--date-column", "day", status=0) == []

    set_time(books, "2026-01-01T19:30")
    books.one("serial", type="inv", scope="bar", key="early")
    assert by_scope(books, **{"from": "2026-01-02"}) == {"bar": (True, 1, 0, 0)}


def test_a_year_covers_the_periods_of_every_dated_definition(books):
    issue(books, "a", "2025-06-01")
    books.ok("serial.define", type="inv", scope="a", format="N{yyyy}{MM}-{seq:3}", effective="2025-07-01")
    assert issue(books, "a", "2025-08-01") == ["N202508-001"]

    assert counts(books.ok("serial.audit", type="inv", scope="a", period="2025")) == (True, 2, 0, 0)
    assert books.ok("serial.audit", type="inv", scope="a", date="2025-08-09")["period"] == "2025-08"


def test_a_skip_is_one_row_however_long(books, folder):
    issue(books, "a", "2025-01-01")
    issue(books, "b", "2025-01-01")
    skip_to(books, "b", f"2025-{BILLION}")
    issue(books, "b", "2025-02-01")

    audit = books.ok("serial.audit", type="inv", scope="b", limit=3)
    assert counts(audit) == (True, 2, BILLION - 2, 0) and not audit["more"]
    assert audit["rows"][1] == {"number": 2, "state": "skipped", "last": BILLION - 1, "count": BILLION - 2,
                                "reason": "new till date=2020-01-01"}
    assert books.ok("serial.audit", type="inv", scope="b", limit=2)["more"]
    assert by_scope(books, period="2025-01")["b"] == (True, 1, BILLION - 2, 0)
    for flags in [], ["--scope", "b"]:
        assert [(row["number"], row["count"]) for row in as_csv(books, *flags) if row["scope"] == "b"] == [
            ("1", ""), ("2", str(BILLION - 2)), (str(BILLION), "")]

    assert books.ok("serial.lookup", type="inv", scope="b", value="2025-007")["state"] == "skipped"
    assert reconcile(books, folder, ["a,2025-001,", "b,2025-001,", "b,2025-007,", f"b,2025-{BILLION},"]) == [
        ("stored though skipped", "2025-007")]


def test_ranges_are_audited_together_with_what_lies_between(books, folder):
    grant(books)
    audit = books.ok("serial.audit", type="inv", scope="co")
    assert counts(audit) == (True, 2, 1, 0) and audit["rows"][-1]["reason"] == "its range has expired"

    issue(books, "co", "2025-03-01")
    audit = books.ok("serial.audit", type="inv", scope="co")
    assert counts(audit) == by_scope(books)["co"] == (True, 3, BILLION - 22, 0)
    listed = [(20, "old"), (21, "old"), (22, ""), (BILLION, "new")]
    assert [(row["number"], row.get("reference", "")) for row in audit["rows"]] == listed
    assert [(int(row["number"]), row["reference"]) for row in as_csv(books)] == listed
    assert by_scope(books, period="2025-03") == {"co": (True, 1, 0, 0)}
    assert "new" in books.command("audit", "inv", "--scope", "co").stdout

    assert reconcile(books, folder, ["co,CO20,", "co,CO19,", f"co,CO{BILLION},"]) == [
        ("issued and never stored", "CO21"), ("stored and never issued", "CO19")]


def test_a_type_without_scopes_has_its_ranges_audited(daemon):
    daemon.ok("serial.define", type="inv", format="F{seq:4}", mode="gapless", ranges=True)
    daemon.ok("range.add", type="inv", first=100, last=100, reference="one")
    daemon.ok("range.add", type="inv", first=200, last=299, reference="two")
    assert [daemon.one("serial", type="inv", key=key) for key in "ab"] == ["F0100", "F0200"]

    assert counts(daemon.ok("serial.audit", type="inv")) == (True, 2, 99, 0)
    assert [row["number"] for row in as_csv(daemon)] == ["100", "101", "200"]


def test_a_csv_of_many_scopes_has_what_each_one_s_audit_has(books, store):
    scopes = ["a", "A_b", "Ab", "c", "d", "e", "f", "g"]
    books.ok("serial.continue", type="inv", scope="c", last="2025-040")
    for scope in scopes:
        issue(books, scope, "2025-01-01", "2025-01-02", "2025-01-03")
    books.ids("serial", type="inv", scope="f", key="many", count=1000)
    books.ok("serial.void", type="inv", scope="Ab", value="2025-002", reason="typo")
    for scope, number in ("d", 1), ("e", 2), ("g", 3):
        store.sql(f"DELETE FROM pk_ledger WHERE counter = 'inv#2025#{scope}' AND last_number = {number}")

    each = [row for scope in scopes for row in as_csv(books, "--scope", scope, status=int(scope in "deg"))]
    assert as_csv(books, status=1) == [row for row in each if row["state"] != "earlier"]


def test_an_erased_scope_has_nothing_missing(books, folder):
    issue(books, "a", "2025-01-01")
    issue(books, "uk", "2025-05-01")
    books.ok("scope.retire", scope="uk", confirm="uk")
    eventually(lambda: books.ask("scope.erase", scope="uk", confirm="uk")["ok"])

    audit = books.ok("serial.audit", type="inv", scope="uk")
    assert audit["erased"] and counts(audit) == (True, 0, 0, 0)
    audit = books.ok("serial.audit", type="inv")
    assert audit["whole"] and [row.get("erased") for row in audit["rows"]] == [None, True]
    assert "erased" in books.command("audit", "inv").stdout.lower()
    assert [(row["scope"], row["state"]) for row in as_csv(books)] == [("uk", "erased"), ("a", "issued")]
    assert reconcile(books, folder, ["a,2025-001,", "uk,UK2025/0500,"], status=0) == []


def test_lookup_finds_values_of_scopes_own_formats_and_ranges(books):
    grant(books)
    books.ok("serial.define", type="inv", scope="b", zone="Asia/Tokyo")
    for scope in "b", "a", "uk":
        issue(books, scope, "2025-05-01")

    def found(value):
        rows = books.ok("serial.lookup", type="inv", value=value)["rows"]
        return [(row["scope"], row.get("reference")) for row in rows]

    assert found("UK2025/0500") == [("uk", None)]
    assert found("CO21") == [("co", "old")]
    assert found("2025-001") == [("a", None), ("b", None)]
    books.refused("not_found", "serial.lookup", type="inv", value="CO22")


def test_pruning_goes_by_each_scope_s_own_year_and_spares_ranges(books, store):
    grant(books)
    issue(books, "a", "2024-05-01")
    issue(books, "uk", "2023-05-01", "2024-05-01")
    books.ok("serial.close", type="inv", before="2025-02-01")

    assert books.ok("serial.prune", type="inv")["pruned"] == 2
    assert sorted(row[0] for row in store.sql("SELECT type FROM pk_seed WHERE value > 0")) == [
        "inv#FY2024#uk", "inv#R20#co"]
    assert issue(books, "uk", "2025-03-01") == ["UK2024/0501"]

    audit = books.ok("serial.audit", type="inv")
    assert audit["whole"] and not audit["rewound"] and audit["issued"] == 6


def test_reconcile_reads_a_scope_s_own_format(books, folder):
    books.ok("serial.continue", type="inv", scope="uk", last="UK2025/0600")
    issue(books, "uk", "2025-05-01")

    assert reconcile(books, folder, ["uk,UK2025/0007,", "uk,UK2025/0550,", "uk,UK2025/0601,", "uk,UK2025/0602,"]) == [
        ("stored and never issued", "UK2025/0602")]


def test_the_console_shows_references_and_skipped_numbers(console, local):
    local.ok("serial.define", type="inv", format="F{seq:4}", mode="gapless", ranges=True)
    local.ok("range.add", type="inv", first=100, last=199, reference="grant-7")
    local.one("serial", type="inv", key="k")
    local.ok("serial.skip", type="inv", next="F0150", confirm="F0150", reason="new till")

    terminal = console(local)
    terminal.press("4", "Tab")
    terminal.shows(">inv")
    terminal.press("a", "Enter")
    terminal.shows("0 missing, 49 skipped", "grant-7", "up to 149", "new till")


def test_an_import_reads_each_value_by_its_own_definition(books, folder):
    books.ok("serial.define", type="inv", scope="a", format="N{yyyy}-{seq:3}", effective="2026-01-01")
    path = folder / "old.csv"
    lines = [f"uk,UK2025/{number:04}" for number in range(500, 1200)] + ["a,2025-007", "a,N2026-003", "uk,UK2025/1300"]
    path.write_text("\n".join(["tenant,number", *lines]))
    books.command("import-serials", "inv", path, "--column", "number", "--scope-column", "tenant")

    assert issue(books, "uk", "2025-05-01") == ["UK2025/1301"]
    assert issue(books, "a", "2025-05-01", "2026-05-01") == ["2025-008", "N2026-004"]
    assert books.ok("serial.audit", type="inv")["whole"]
