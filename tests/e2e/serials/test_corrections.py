"""Voiding, unvoiding, restoring and closing: a slip can be undone, or is asked about first."""
import datetime

import pytest

from rig.daemon import Client
from rig.terminal import Terminal

A = {"type": "inv", "scope": "a"}


def states(daemon):
    return [row["state"] for row in daemon.ok("serial.audit", **A, period="25")["rows"]]


def day(ahead):
    return str(datetime.datetime.now(datetime.timezone.utc).date() + datetime.timedelta(ahead))


def test_numbers_are_voided_by_key_or_as_a_run_and_given_back(books):
    many = {**A, "date": "2025-03-01", "key": "many", "count": 2}
    books.ids("serial", **many)
    books.command("void", "inv", "abandoned", "--key", "many", "--scope", "a")
    assert books.ok("serial.void", **A, value="25-002", to="25-003", reason="r")["count"] == 2
    assert states(books) == ["issued", "void", "void", "issued", "void", "void"]
    assert books.ok("serial", **many)["state"] == "void"

    books.ok("serial.unvoid", **A, key="many", reason="a slip")
    books.command("unvoid", "inv", "25-003", "a slip", "--scope", "a")
    assert states(books) == ["issued", "void", "issued", "issued", "issued", "issued"]
    assert books.ok("serial", **many) == {"ok": True, "ids": ["25-005", "25-006"]}
    assert [row["action"] for row in books.ok("log", filter="25-005")["rows"]] == ["serial.unvoid", "serial.void"]

    for bad in ({"value": "25-003", "to": "25-002"}, {"value": "24-001", "to": "25-002"},
                {"value": "25-001", "key": "k"}):
        books.refused("bad_request", "serial.void", **A, reason="r", **bad)
    books.refused("not_found", "serial.void", **A, reason="r", value="25-001", to="25-900")

    books.ok("serial.close", type="inv", before="2025-02-02")
    books.refused("conflict", "serial.unvoid", **A, value="25-002", reason="r")
    books.refused("conflict", "serial.void", **A, value="25-003", to="25-004", reason="r")
    assert states(books).count("void") == 1


def test_a_missing_number_that_was_voided_gets_its_key_back_first(books, store):
    store.sql("DELETE FROM pk_ledger WHERE request_key IN ('order-2', 'order-3')")
    books.ok("serial.void", **A, value="25-002", to="25-003", reason="r")
    assert books.ok("serial.audit", type="inv")["whole"]
    assert "no key" in books.refused("conflict", "serial.unvoid", **A, value="25-002", reason="r")

    books.ok("serial.restore", **A, value="25-002", key="order-2")
    books.ok("serial.unvoid", **A, value="25-002", reason="r")
    assert states(books) == ["issued", "issued", "void", "issued"]
    assert books.one("serial", **A, date="2025-02-01", key="order-2") == "25-002"


def test_a_void_number_holds_no_ordered_series_back(daemon):
    daemon.ok("serial.define", type="t", format="N{seq}", mode="gapless", ordered=True)

    def take(key, ahead):
        return daemon.ask("serial", type="t", key=key, date=day(ahead)).get("ids")
    assert [take("a", 0), take("slip", 1), take("b", 0)] == [["N1"], ["N2"], None]
    daemon.ok("serial.void", type="t", key="slip", reason="misdated")
    assert take("early", -1) is None

    daemon.ok("serial.unvoid", type="t", key="slip", reason="it was right")
    assert take("b", 0) is None
    daemon.ok("serial.void", type="t", key="slip", reason="misdated")
    assert take("b", 0) == ["N3"]
    assert "date order" in daemon.refused("conflict", "serial.unvoid", type="t", key="slip", reason="r")


def test_a_number_far_past_its_counter_is_restored_only_when_confirmed(books):
    far = {**A, "value": "25-900", "key": "k"}
    for confirm in None, "25-090":
        assert "895 numbers" in books.refused("conflict", "serial.restore", **far, confirm=confirm)
    assert books.ok("serial.audit", type="inv")["whole"]
    assert books.ok("serial.restore", **far, confirm="25-900")["passed_over"] == 895


def test_the_numbers_of_one_key_are_restored_in_any_order(books, store):
    many = {**A, "date": "2025-03-01", "key": "many", "count": 3}
    values = books.ids("serial", **many)
    store.sql("DELETE FROM pk_ledger WHERE request_key = 'many'")
    for place in 0, 2, 1, 1:
        books.ok("serial.restore", **A, value=values[place], key="many")
    assert books.ids("serial", **many) == values
    assert books.ok("serial.audit", type="inv")["whole"]


def test_a_lost_number_whose_key_has_had_another_becomes_its_earlier_one(books, store):
    store.sql("DELETE FROM pk_ledger WHERE request_key = 'order-4'")
    again = {**A, "date": "2025-02-28", "key": "order-4"}
    assert books.one("serial", **again) == "25-005"
    books.ok("serial.restore", **A, value="25-004", key="order-4")

    audit = books.ok("serial.audit", **A, period="25")
    assert audit["whole"] and (audit["rows"][3]["key"], audit["rows"][3]["later_value"]) == ("order-4", "25-005")
    assert books.one("serial", **again) == "25-005"
    assert books.ok("serial.lookup", **A, key="order-4")["earlier_values"] == ["25-004"]

    books.ok("serial.void", **A, value="25-004", reason="r")
    assert "another number" in books.refused("conflict", "serial.unvoid", **A, value="25-004", reason="r")


def test_closing_past_tomorrow_needs_the_name(books):
    assert "every scope" in books.refused("bad_request", "serial.close", type="inv", before="2062-01-01")
    assert books.ok("closings")["rows"] == []
    books.ok("serial.close", type="inv", before=day(1))
    books.ok("serial.close", type="inv", before="2062-01-01", confirm="inv")


def test_one_scope_is_reopened_and_pruning_waits_for_it(books):
    books.one("serial", type="inv", scope="Beta", date="2024-06-01", key="k")
    books.ok("serial.close", type="inv", before="2025-01-01")
    beta = {"type": "inv", "scope": "BETA"}
    assert "exempt" in books.refused("conflict", "serial.close", **beta, before="2024-06-01")
    books.ok("serial.close", **beta, before="2024-06-01", exempt=True)
    assert "exempt" in books.ok("serial.close", type="inv", before="2025-01-02")["warnings"][0]

    rows = books.ok("closings")["rows"]
    assert [(row["type"], row["scope"], row["before"], row["exempt"]) for row in rows] == [
        ("inv", None, "2025-01-02", False), ("inv", "Beta", "2024-06-01", True)]
    assert all(row["who"] and row["time"] for row in rows)
    assert len(books.ok("closings", **A)["rows"]) == len(books.ok("closings", filter="bEt")["rows"]) == 1

    assert books.ok("serial.prune", type="inv")["pruned"] == 0
    assert books.one("serial", **beta, date="2024-06-02", key="late") == "24-002"
    books.refused("conflict", "serial", **A, date="2024-06-02", key="late")

    books.ok("serial.close", **beta, before="2024-06-01", exempt=False)
    books.refused("conflict", "serial", **beta, date="2024-06-02", key="later")
    assert books.ok("serial.prune", type="inv")["pruned"] == 2
    assert books.ok("serial.close", **beta, before="2024-06-01", exempt=True)["before"] == "2025-01-01"


def test_rights_to_configure_and_to_read(start, folder):
    daemon = start(None, *(word for right in ("configure", "read") for word in (
        "--listen", f"ipc://{folder}/{right}?rights={right}")))
    daemon.ok("serial.define", type="inv", format="{seq}", mode="gapless", unique="scope")
    daemon.one("serial", **A, key="k")
    assert Client(f"ipc://{folder}/read").ok("serial.lookup", **A, key="k")["value"] == "1"

    tenant = Client(f"ipc://{folder}/configure")
    assert tenant.ok("serial.close", **A, before="2025-02-01")["changed"]
    for fields in {"before": "2025-01-01"}, {"before": "2025-03-01", "exempt": True}:
        tenant.refused("forbidden", "serial.close", **A, **fields)
    tenant.refused("forbidden", "serial.close", type="inv", before="2025-03-01")


@pytest.mark.parametrize("words, effect, word", [
    ("close t 2062-01-01", "every scope", "t"), ("raise t 900", "value: 900", "yes")])
def test_the_command_asks_at_a_terminal(local, folder, words, effect, word):
    local.ok("serial.define", type="t", mode="strict")
    for typed, changes in ("no", 1), (word, 2):
        terminal = Terminal.console(folder, local.endpoint, words)
        try:
            terminal.shows(effect, f"Type {word} to go ahead")
            terminal.type(typed + "\n")
            terminal.shows("exit=")
        finally:
            terminal.close()
        assert len(local.ok("log")["rows"]) == changes
