"""Holding the ledger against the application's own list. A wrong list does no lasting harm."""
import json
import os
import time

import pytest

from rig.terminal import Terminal

STORED = ["a,24-001,order-0", "a,25-001,order-1", "a,25-002,order-2", "a,25-003,order-3", "a,25-004,order-4",
          "b,25-001,order-5", "C,25-001,order-6"]
COLUMNS = "--column", "number", "--scope-column", "tenant"
RESTORE = "--restore", "--key-column", "order"


def write(folder, lines, age=0):
    path = folder / "list.csv"
    path.write_text("\n".join(["tenant,number,order,day", *lines]))
    os.utime(path, (time.time() - age,) * 2)
    return path


def reconcile(books, folder, lines, *flags, status=1, age=0):
    done = books.command("reconcile", "inv", write(folder, lines, age), *COLUMNS, *flags, status=status)
    return done.stdout + done.stderr


def problems(books, folder, lines, *flags):
    rows = json.loads(reconcile(books, folder, lines, "--json", *flags))["rows"]
    return sorted((row["problem"], row["scope"], row["value"]) for row in rows)


def without(*values):
    return [line for line in STORED if not line.startswith(values)]


def voided(books):
    return books.ok("serial.audit", type="inv")["void"]


def test_each_kind_of_difference_is_named(books, store, folder):
    books.ok("serial.continue", type="inv", scope="d", last="25-040")
    assert "problems: 0" in reconcile(books, folder, [*STORED, "d,25-007,"], status=0)
    assert "problems: 0" in reconcile(books, folder, STORED[-1:], "--from", "2025-03-01", status=0)
    assert "problems: 0" in reconcile(books, folder, STORED[:1], "--period", "24", "--scope", "a", status=0)

    books.ok("serial.void", type="inv", scope="a", value="25-003", reason="r")
    store.sql("DELETE FROM pk_ledger WHERE request_key = 'order-2'")
    lines = [*without("a,24", "a,25-002", "C"), "b,25-001,", "b,25-002,", "c,25-001,other"]
    assert problems(books, folder, lines, "--key-column", "order") == [
        ("issued and never stored", "a", "24-001"), ("missing", "a", ""), ("stored and never issued", "b", "25-002"),
        ("stored though void", "a", "25-003"), ("stored twice", "b", "25-001"),
        ("stored with another key", "c", "25-001")]


@pytest.mark.parametrize("days", [
    ("2025-02-01", "2025-02-28 09:30:00"), ("01.02.2025", "28.2.2025"), ("1/2/2025", "28/02/2025"),
    ("2/1/2025", "2/28/2025 9:30 AM"), ("20250201", "28 Feb 2025"), ("2025/2/1", "2025-03-01T01:00:00+05:00")])
def test_dates_are_compared_however_they_are_spelled(local, folder, days):
    local.ok("serial.define", type="inv", format="{seq}", mode="gapless", unique="scope")
    for day in "2025-02-01", "2025-02-28":
        local.one("serial", type="inv", scope="a", date=day, key=day)
    flags = "--date-column", "day"
    reconcile(local, folder, [f"a,1,,{days[0]}", f"a,2,,{days[1]}"], *flags, status=0)
    assert problems(local, folder, [f"a,1,,{days[1]}", f"a,2,,{days[1]}"], *flags) == [
        ("stored with another date", "a", "1")]

    assert "day or the month" in reconcile(local, folder, ["a,1,,1/2/2025"], *flags)
    assert "month first" in reconcile(local, folder, ["a,1,,13/2/2025", "a,2,,2/13/2025"], *flags)
    assert "not a date" in reconcile(local, folder, ["a,1,,2025-02-30"], *flags)


def test_a_few_unused_numbers_are_voided_once_the_list_could_know_them(books, folder):
    lines = without("a,25-002")
    assert "too recent" in reconcile(books, folder, lines, "--void-unused")
    books.shift_clock(3700)
    assert "too recent" in reconcile(books, folder, lines, "--void-unused", age=600)
    assert "would" in reconcile(books, folder, lines, "--void-unused", "--dry-run")
    assert voided(books) == 0
    assert "voided" in reconcile(books, folder, lines, "--void-unused", status=0)
    assert voided(books) == 1


@pytest.mark.parametrize("lines, count", [
    ([], 7), (without("b", "C"), 2), (without("a,25-004"), 1), ([*without("a,25-002"), "aa,25-002,"], 1),
    ([*without("a,25-002"), "b,25-001,"], 1)], ids=["empty", "one tenant", "the last", "mistyped", "doubled"])
def test_a_list_that_may_be_wrong_voids_nothing_until_its_count_is_confirmed(books, folder, lines, count):
    books.shift_clock(3700)
    for flags in (), ("--confirm", count + 1):
        shown = reconcile(books, folder, lines, "--void-unused", *flags)
        assert f"add --confirm {count}\n" in shown and "would void" in shown and voided(books) == 0

    is_clean = len(lines) + count == len(STORED)
    reconcile(books, folder, lines, "--void-unused", "--confirm", count, status=0 if is_clean else 1)
    assert voided(books) == count


def test_over_ten_unused_numbers_need_confirming_at_the_terminal(start, folder):
    daemon = start(None, clock=True)
    daemon.ok("serial.define", type="inv", format="{seq}", mode="gapless", unique="scope")
    daemon.ids("serial", type="inv", scope="a", key="k", count=13)
    daemon.shift_clock(3700)
    path = write(folder, ["a,1,", "a,13,"])

    terminal = Terminal.console(folder, daemon.endpoint, f"reconcile inv {path} {' '.join(COLUMNS)} --void-unused")
    try:
        terminal.shows("would void 11 of a", "Type 11 to go ahead")
        assert voided(daemon) == 0
        terminal.type("11\n")
        terminal.shows("problems: 0")
    finally:
        terminal.close()
    assert voided(daemon) == 11


def test_after_a_restore_the_audit_says_rewound_and_lost_rows_come_back(books, store, folder):
    def retry():
        return [books.ids("serial", type="inv", scope=scope, date="2025-03-02", key="late", count=3) for scope in "ad"]
    store.back_up()
    lost = retry()
    store.restore()
    for fields in ({}, {"scope": "a", "period": "25"}, {"scope": "d", "period": "25"},
                   {"scope": "d", "period": "2025-03"}):
        audit = books.ok("serial.audit", type="inv", **fields)
        assert audit["rewound"] and not audit["whole"]
    assert "recover" in books.command("audit", "inv", status=1).stderr

    books.ok("seed.recover")
    assert books.ok("serial.audit", type="inv")["missing"] == 6
    lines = [*STORED, *(f"{scope},{value},late" for scope, values in zip("ad", lost) for value in values[::-1])]
    assert reconcile(books, folder, lines).count("stored and never issued") == 6
    assert "would put right 6, and leave 0" in reconcile(books, folder, lines, *RESTORE, "--dry-run")
    assert "would put right 5, and leave 1" in reconcile(books, folder, lines[:-1], *RESTORE, "--dry-run")
    assert reconcile(books, folder, lines, *RESTORE, status=0).count("  restored") == 6
    assert books.ok("serial.audit", type="inv")["whole"]
    assert retry() == lost
    assert books.ok("serial.lookup", type="inv", scope="a", key="late")["issued_at"] == "unknown"
    books.refused("conflict", "serial.restore", type="inv", scope="a", value=lost[0][0], key="other")


def test_a_number_restored_with_its_date_answers_a_retry_that_gave_none(books):
    books.ok("serial.restore", type="inv", scope="b", value="25-002", key="lost", date="2025-03-02")
    assert books.one("serial", type="inv", scope="b", key="lost") == "25-002"
    assert books.one("serial", type="inv", scope="b", key="lost", date="2025-03-02") == "25-002"
    books.refused("conflict", "serial", type="inv", scope="b", key="lost", date="2025-03-03")


def test_a_mistyped_number_is_not_restored_until_the_hole_is_confirmed(books, folder):
    tail = [*STORED, "b,25-003,x", "b,25-002,y"]
    shown = reconcile(books, folder, [*tail, "b,25-300,z"], *RESTORE)
    assert "add --confirm 296\n" in shown and books.ok("serial.peek", type="inv", scope="b", date="2025-03-01") == {
        "ok": True, "next": "25-002"}

    assert reconcile(books, folder, tail, *RESTORE, status=0).count("  restored") == 2
    assert "296 numbers of" in reconcile(books, folder, [*tail, "b,25-300,z"], *RESTORE, "--confirm", 296)
    assert books.one("serial", type="inv", scope="b", date="2025-03-01", key="next") == "25-301"
