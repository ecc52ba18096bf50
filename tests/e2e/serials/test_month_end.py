"""The wider audit, and looking numbers up."""
import csv
import io
import re

import pytest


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


def test_an_audit_of_a_scope_that_has_never_used_the_type_is_not_found(books):
    for fields in {}, {"period": "2025-02"}, {"from": "2025-01-01"}:
        books.refused("not_found", "serial.audit", type="inv", scope="typo", **fields)
    assert books.ok("serial.audit", type="inv", scope="b", period="2023-02")["issued"] == 0


@pytest.mark.parametrize("span", [("--period", "25"), ("--from", "2025-01-01")])
def test_the_command_lists_the_numbers_after_one(books, span):
    shown = books.command("audit", "inv", "--scope", "a", *span, "--after", 2).stdout
    assert re.findall(r"25-00\d", shown) == ["25-003", "25-004"] and "whole: yes" in shown
    assert "needs --scope" in books.command("audit", "inv", *span, "--after", 2, status=1).stderr


def test_a_number_is_looked_up_without_its_scope(books):
    books.ok("serial.void", type="inv", scope="b", value="25-001", reason="spoiled")
    books.one("serial", type="inv", scope="Ébène", date="2025-03-01", key="order-1")

    def found(**fields):
        rows = books.ok("serial.lookup", type="inv", **fields)["rows"]
        return [(row["scope"], row["value"], row["key"], row["state"]) for row in rows]
    assert found(value="25-001") == [("a", "25-001", "order-1", "issued"), ("b", "25-001", "order-5", "void"),
                                     ("c", "25-001", "order-6", "issued"), ("Ébène", "25-001", "order-1", "issued")]
    assert [row[0] for row in found(key="order-1")] == ["a", "Ébène"]
    assert [row[0] for row in found(value="25-001", offset=1, limit=2)] == ["b", "c"]
    books.refused("not_found", "serial.lookup", type="inv", value="25-009")


def test_the_log_shows_no_internals(daemon):
    daemon.ok("serial.define", type="t", format="A{seq}", unique="scope")
    daemon.one("serial", type="t", scope="Acme")
    daemon.ok("serial.define", type="t", format="B{seq}", scramble=False)
    daemon.ok("serial.close", type="t", scope="Acme", before="2025-01-01")
    shown = daemon.command("log").stdout
    assert "B{seq}" in shown and "scope=Acme" in shown
    assert not re.search(r"earlier|name=|##|\\x", shown)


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


def test_a_pruned_gapless_period_keeps_its_start_so_that_its_audit_is_complete(local):
    local.ok("serial.define", type="t", format="A{yyyy}-{seq}", mode="gapless")
    local.ok("serial", type="t", key="k", date="2020-06-01")
    local.ok("serial.close", type="t", before="2021-01-01")
    assert local.ok("serial.prune", type="t")["pruned"] == 1

    later = {"type": "t", "format": "B{yyyy}-{seq}", "start": 5}
    assert "start cannot change" in local.refused("conflict", "serial.define", **later, effective="2020-01-01")
    local.ok("serial.define", **later, effective="2021-01-01")
    assert local.ok("serial.audit", type="t", period="2020")["issued"] == 1
