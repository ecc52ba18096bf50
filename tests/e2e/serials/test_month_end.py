"""The wider audit, and holding the ledger against the application's own list."""
import csv
import io
import os
import time

import pytest

DOCUMENTS = [("a", "2024-12-31"), ("a", "2025-01-31"), ("a", "2025-02-01"), ("a", "2025-01-15"), ("a", "2025-02-28"),
             ("b", "2025-02-10"), ("c", "2025-03-01")]


@pytest.fixture
def books(start, store):
    daemon = start(store, clock=True)
    daemon.ok("serial.define", type="inv", format="{yy}-{seq:3}", mode="gapless", unique="scope")
    for n, (scope, date) in enumerate(DOCUMENTS):
        daemon.one("serial", type="inv", scope=scope, date=date, key=f"order-{n}")
    return daemon


def test_a_month_is_audited_for_one_tenant_or_all(books, store):
    books.ok("serial.void", type="inv", scope="a", value="25-002", reason="=spoiled")
    for month in {"period": "2025-02"}, {"from": "2025-02-01", "to": "2025-02-28"}:
        audit = books.ok("serial.audit", type="inv", **month)
        assert [(row["scope"], row["issued"], row["void"]) for row in audit["rows"]] == [("a", 1, 1), ("b", 1, 0)]
        audit = books.ok("serial.audit", type="inv", scope="a", **month)
        assert audit["whole"] and [row["value"] for row in audit["rows"]] == ["25-002", "25-004"]
    assert books.ok("serial.audit", type="inv", scope="a", to="2025-01-20")["issued"] == 2
    assert books.ok("serial.audit", type="inv")["issued"] == 6
    assert "25-004" in books.command("audit", "inv", "--scope", "a", "--period", "2025-02").stdout

    rows = csv.DictReader(io.StringIO(books.command("audit", "inv", "--period", "2025-02", "--csv", "-").stdout))
    assert [(row["scope"], row["value"], row["date"], row["reason"]) for row in rows] == [
        ("a", "25-002", "2025-02-01", "'=spoiled"), ("a", "25-004", "2025-02-28", ""),
        ("b", "25-001", "2025-02-10", "")]

    store.sql("DELETE FROM pk_ledger WHERE request_key = 'order-3'")
    assert [books.ok("serial.audit", type="inv", period=month)["missing"] for month in ("2025-02", "2025-03")] == [1, 0]


def reconcile(books, folder, lines, *flags, status=1, age=0):
    path = folder / "list.csv"
    path.write_text("\n".join(["tenant,number,order", *lines]))
    os.utime(path, (time.time() - age,) * 2)
    return books.command("reconcile", "inv", path, "--column", "number", "--scope-column", "tenant", *flags,
                         status=status).stdout


STORED = ["a,24-001,", "a,25-001,", "a,25-002,", "a,25-003,", "a,25-004,", "b,25-001,", "C,25-001,"]


def test_reconcile_names_each_kind_of_difference(books, folder):
    books.ok("serial.continue", type="inv", scope="d", last="25-040")
    assert "problems: 0" in reconcile(books, folder, [*STORED, "d,25-007,"], status=0)
    books.ok("serial.void", type="inv", scope="a", value="25-003", reason="r")
    found = reconcile(books, folder, [*STORED[1:], "b,25-001,", "b,25-002,"])
    assert sorted(" ".join(line.split()[:6]).split(" /")[0].split(" key")[0] for line in found.splitlines()[1:-2]) == [
        "issued and never stored a 24-001", "stored and never issued b 25-002", "stored though void a 25-003",
        "stored twice b 25-001"]
    assert "problems: 0" in reconcile(books, folder, STORED[-1:], "--from", "2025-03-01", status=0)


def test_an_unused_number_is_voided_only_once_the_list_could_know_it(books, folder):
    assert "too recent" in reconcile(books, folder, STORED[1:], "--void-unused")
    books.shift_clock(3700)
    assert "too recent" in reconcile(books, folder, STORED[1:], "--void-unused", age=600)
    reconcile(books, folder, [], "--void-unused")
    assert "voided" in reconcile(books, folder, STORED[1:], "--void-unused", status=0)
    assert books.ok("serial.audit", type="inv")["void"] == 1


def test_after_a_restore_the_audit_says_rewound_and_lost_rows_come_back(books, store, folder):
    store.back_up()
    lost = [books.one("serial", type="inv", scope=scope, date="2025-03-02", key="late") for scope in "ad"]
    store.restore()
    for fields in ({}, {"scope": "a", "period": "25"}, {"scope": "d", "period": "25"},
                   {"scope": "d", "period": "2025-03"}):
        audit = books.ok("serial.audit", type="inv", **fields)
        assert audit["rewound"] and not audit["whole"]
    assert "recover" in books.command("audit", "inv", status=1).stderr

    books.ok("seed.recover")
    assert books.ok("serial.audit", type="inv")["missing"] == 2
    lines = [*STORED, f"a,{lost[0]},late", f"d,{lost[1]},late"]
    assert reconcile(books, folder, lines).count("stored and never issued") == 2
    assert reconcile(books, folder, lines, "--restore", "--key-column", "order", status=0).count("restored") == 2
    assert books.ok("serial.audit", type="inv")["whole"]
    assert [books.one("serial", type="inv", scope=scope, date="2025-03-02", key="late") for scope in "ad"] == lost
    books.refused("conflict", "serial.restore", type="inv", scope="a", value=lost[0], key="other")


def test_restoring_a_number_beyond_the_counter_reports_the_hole_that_it_leaves(books, folder):
    flags = "--restore", "--key-column", "order"
    tail = [*STORED, "b,25-003,x", "b,25-002,y"]
    assert reconcile(books, folder, tail, *flags, status=0).count("restored") == 2
    assert "296 numbers" in reconcile(books, folder, [*tail, "b,25-300,z"], *flags)
    assert "9 numbers" in books.ok("serial.restore", type="inv", scope="b", value="25-310", key="w")["warnings"][0]
    assert books.one("serial", type="inv", scope="b", date="2025-03-01", key="next") == "25-311"


def test_the_keys_of_a_strict_past_do_not_hide_its_earlier_numbers(daemon):
    daemon.ok("serial.define", type="t", format="N{seq:2}", mode="strict")
    for key in None, "a", None, "b", "c", None:
        daemon.one("serial", type="t", key=key)
    daemon.ok("serial.define", type="t", mode="gapless")
    daemon.one("serial", type="t", key="d")
    for value in "N01", "N03", "N06":
        daemon.refused("not_found", "serial.lookup", type="t", value=value)
        daemon.refused("not_found", "serial.void", type="t", value=value, reason="spoiled")
    daemon.ok("serial.void", type="t", value="N02", reason="spoiled")
    audit = daemon.ok("serial.audit", type="t")
    assert (audit["whole"], audit["earlier"], audit["void"], audit["issued"]) == (True, 5, 1, 1)


def test_a_period_that_was_pruned_while_strict_is_no_hole(daemon):
    daemon.ok("serial.define", type="t", format="{yyyy}-{seq}", mode="strict")
    daemon.one("serial", type="t", key="a", date="2024-05-01")
    daemon.ok("serial.close", type="t", before="2025-01-01")
    assert daemon.ok("serial.prune", type="t")["pruned"] == 1
    daemon.ok("serial.define", type="t", mode="gapless")
    daemon.one("serial", type="t", key="b", date="2025-05-01")
    audit = daemon.ok("serial.audit", type="t", to="2025-12-31")
    assert (audit["whole"], audit["missing"], audit["issued"]) == (True, 0, 1)
    daemon.refused("not_found", "serial.audit", type="t", date="2024-05-01")
