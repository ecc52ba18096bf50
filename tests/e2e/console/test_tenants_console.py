"""An operator with 300 tenants: finding, acting on the selected row, month end and recovery."""
import datetime

import pytest

from helpers import pipelined
from recovery.test_lost_state import beat_on
from rig.common import eventually

LAST_MONTH = (datetime.datetime.now(datetime.timezone.utc).date().replace(day=1) - datetime.timedelta(1))


@pytest.fixture
def platform(start, sqlite):
    daemon = start(sqlite)
    daemon.ok("serial.define", type="invoice", format="INV-{seq:4}", mode="gapless", unique="scope")
    daemon.ok("serial.define", type="invoice", scope="tenant-030", format="T30-{seq:4}")
    pipelined(daemon.endpoint, [{"op": "serial", "type": "invoice", "scope": f"tenant-{number:03}",
                                 "key": f"order-{number}", "date": str(LAST_MONTH)} for number in range(300)])
    return daemon


def command(terminal, line):
    terminal.press(":")
    terminal.type(line)
    terminal.press("Enter")


def click(terminal, text, button=0):
    lines = terminal.shows(text).splitlines()
    y = next(number for number, line in enumerate(lines) if text in line)
    place = f"\x1b[<{button};{lines[y].index(text) + 1};{y + 1}"
    terminal.type(f"{place}M{place}m" if button == 0 else f"{place}M")


def test_a_tenant_is_found_and_gets_its_own_prefix_from_a_date(console, platform):
    platform.ok("serial.close", type="invoice", scope="tenant-031", before="2020-01-01")
    terminal = console(platform)
    command(terminal, "scopes")
    terminal.shows(">tenant-000", "invoice")
    terminal.press("/", "031", "Enter")
    terminal.shows(">tenant-031", "row 1 of 1")
    terminal.press("Enter")
    terminal.shows("tenant-031: active", "INV-0001", "INV-{seq:4}", "closed before 2020-01-01")

    terminal.press("o")
    terminal.shows("A tenant's own numbering", "tenant-031", "From day: only for")
    terminal.press("2090-01-01", "Tab", "C-u")
    terminal.type("AC-{yyyy}-{seq:3}")
    terminal.shows("AC-2090-001", "On 2091-01-01 it starts again")
    terminal.press("Enter")
    terminal.shows("invoice is defined for tenant-031.", "(own)", "from 2090-01-01: AC-")
    assert platform.ok("scope.serials", scope="tenant-031")["rows"] == [
        {"type": "invoice", "scope": "tenant-031", "effective": "2090-01-01", "format": "AC-{yyyy}-{seq:3}"}]


def test_find_says_what_a_text_is_and_whose_and_voids_it(console, platform):
    platform.ok("rule.define", type="dept", rule="2", register=True)
    platform.ok("code", type="dept", label="Export sales")
    platform.ok("code", type="dept", scope="Tenant-009", label="Import sales")
    terminal = console(platform)
    for text, expected in [("order-77", ["INV-0001", "tenant-077"]), ("export", ["01", "dept", "Export sales"]),
                           ("sales", ["2 found", "Import sales", "tenant-009"]),
                           (platform.one("id"), ["default", "node 1"]), ("nothing", ["Nothing has that"]),
                           ("T30-0001", ["1 found", "tenant-030", "order-30", str(LAST_MONTH), "issued"])]:
        command(terminal, f"find {text}")
        terminal.shows(f"{text}: ", *expected, without="so far")

    terminal.press("Enter")
    terminal.shows("Details")
    terminal.press("8")
    terminal.shows("[8 Month end]", without="Details")

    terminal.press("0", "v", "spoiled", "Enter")
    terminal.shows("T30-0001 (invoice, tenant tenant-030, key order-30)", "[ Cancel ]")
    terminal.press("Tab", "Enter")
    terminal.shows("T30-0001 is void for tenant-030.")


def test_the_command_line_completes_remembers_and_runs_any_action(console, platform):
    terminal = console(platform)
    terminal.press(":", "mon")
    terminal.shows("month-end  monitor")
    terminal.press("Tab", "Tab", "Enter")
    terminal.shows("[5 Monitor]")
    terminal.press("1", ":", "Up", "Enter")
    terminal.shows("[5 Monitor]")
    command(terminal, "re")
    terminal.shows("More than one command begins with 're'")

    command(terminal, "scopes 299")
    terminal.shows(">tenant-299")
    command(terminal, "retire-scope")
    terminal.shows("Stop a tenant", "tenant-299")
    terminal.press("tenant-299", "Enter", "Tab", "Enter")
    terminal.shows("Retired          yes")
    terminal.press("Escape")
    terminal.shows("retired", "U Restore", without="R Retire")

    command(terminal, "peek invoice --scope 'tenant-030'")
    terminal.shows("T30-0002", "Press Enter")


def test_the_command_line_changes_nothing_under_readonly(console, local):
    terminal = console(local, "--readonly")
    command(terminal, "serial")
    terminal.shows("issues and changes nothing")
    command(terminal, "serial t")
    terminal.shows("Press Enter")
    assert local.ok("seeds")["rows"] == []


def test_forms_complete_names_mark_new_ones_and_toggle_switches(console, platform):
    terminal = console(platform)
    terminal.press("s", "inv")
    terminal.shows("completes:  invoice", "NEW")
    terminal.press("Right")
    terminal.shows("invoice", without="NEW")
    terminal.press("Tab", "Tab", "Tab", "tenant-29")
    terminal.shows("completes:  tenant-290  tenant-291", "NEW")
    terminal.press("Right")
    terminal.shows("tenant-290", without="NEW")

    terminal.press("Escape")
    command(terminal, "recover")
    terminal.press("Tab", "Space")
    terminal.shows("All             yes")
    terminal.press("Space")
    terminal.shows("All             no")


def test_editing_a_type_sends_only_what_was_changed(console, local):
    local.ok("serial.define", type="t", format="A{seq}")
    local.ok("serial.define", type="t", format="B{seq}", effective="2090-01-01")
    terminal = console(local)
    command(terminal, "serials")
    terminal.shows(">t", without="a Audit")
    terminal.press("e", "Tab", "C-u", "strict", "Enter")
    terminal.shows("t is defined.")
    assert local.one("serial", type="t", date="2090-01-01", key="k") == "B1"


def test_month_end_shows_each_tenant_reconciles_and_closes(console, platform, sqlite, folder):
    sqlite.sql("DELETE FROM pk_ledger WHERE request_key = 'order-200'")
    terminal = console(platform)
    command(terminal, "month-end")
    terminal.shows(f"invoice, {LAST_MONTH:%Y-%m}, open: NOT WHOLE, 299 issued", "row 1 of 300")
    terminal.press("s")
    terminal.shows("STATE*")
    terminal.press("Home")
    terminal.shows(">tenant-200", "MISSING")
    terminal.press("v", "INV-0001", "Tab", "lost", "Enter", "Tab", "Enter")
    terminal.shows("open: whole, 299 issued")

    (folder / "list.csv").write_text("number,tenant\nINV-0001,tenant-001\n")
    terminal.press("R")
    terminal.shows("Reconcile", f"{LAST_MONTH:%Y-%m}", "Only preview    yes")
    terminal.type(f"{folder}/list.csv")
    terminal.press("Tab", "number", "Tab", "tenant", "Enter")
    terminal.shows("Reconcile: preview", "issued and never stored  tenant-000")
    terminal.press("End")
    terminal.shows("tenant-299", "problems")
    terminal.press("Escape")

    terminal.shows("That was a preview")
    terminal.press("R")
    terminal.shows("list.csv", "Only preview    no")
    terminal.press("Escape", "A", "Enter")
    terminal.shows("by any tenant")
    terminal.press("Tab", "Enter")
    terminal.shows(", closed: whole")
    platform.refused("conflict", "serial", type="invoice", scope="late", key="k", date=str(LAST_MONTH))
    terminal.press("<")
    terminal.shows("closed", without="299 issued")


def test_recovery_shows_the_next_step_until_there_is_none(console, start, sqlite):
    daemon = start(sqlite)
    daemon.ok("serial.define", type="invoice", mode="gapless")
    sqlite.back_up()
    daemon.one("serial", type="invoice", key="k")
    terminal = console(daemon)
    terminal.press("9")
    terminal.shows("Nothing waits for a recovery", "running")

    beat_on(sqlite, daemon)
    sqlite.restore()
    terminal.shows("press R to recover")
    terminal.press("p")
    terminal.shows("No margin is needed")
    terminal.press("Escape", "R", "Enter", "Tab", "Enter")
    terminal.shows("Done, with a warning", "lost ledger rows")
    terminal.press("Escape")
    terminal.shows("lost ledger rows: invoice", "Next: Press F to enter the lost numbers")
    daemon.ok("serial.restore", type="invoice", value="000001", key="k")
    terminal.shows("Nothing waits for a recovery")


def test_the_mouse_selects_scrolls_and_switches_and_a_wide_terminal_has_details(console, platform):
    terminal = console(platform, env="TERM=xterm-256color")
    terminal.shows("7 Tenants  8 Month end  9 Recovery  0 Find")
    click(terminal, " 3 Seg")
    terminal.shows("[3 Segments]", "300 counters")
    terminal.press("7")
    click(terminal, "tenant-005")
    terminal.shows(">tenant-005", without="DETAILS")
    click(terminal, "tenant-005", button=65)
    terminal.shows(">tenant-008")

    terminal.resize(200, 50)
    terminal.shows("DETAILS", "Tenant           tenant-008")
    terminal.press("j")
    terminal.shows("Tenant           tenant-009")
    terminal.press("3", "Enter")
    eventually(lambda: any(line.split()[:2] == ["invoice", "tenant-001"] for line in terminal.screen().splitlines()))


def test_an_audit_is_paged_to_its_end_searched_sorted_and_acted_on(console, local):
    local.ok("serial.define", type="invoice", format="INV-{seq:4}", mode="gapless")
    local.ok("serial", type="invoice", key="bulk", count=2500)
    local.ok("serial", type="invoice", key="order-last")
    terminal = console(local)
    command(terminal, "serials")
    terminal.shows(">invoice")
    terminal.press("a", "Enter")
    terminal.shows("row 1 of 2501", without="Reading on")
    terminal.press("End")
    terminal.shows("INV-2501", "row 2501 of 2501")

    terminal.press("/", "last", "Enter")
    terminal.shows("row 1 of 1", "v Void", without="u Unvoid")
    terminal.press("v", "spoiled", "Enter")
    terminal.shows("key order-last")
    terminal.press("Tab", "Enter")
    terminal.shows("2500 issued, 1 void", "u Unvoid")
    terminal.press("Escape", "s", "s", "r", "Home")
    terminal.shows("STATE^", ">   2501")
    terminal.press("8")
    terminal.shows("open: ", without="INV-2501")


def test_a_group_says_how_many_of_its_counters_are_low(console, local):
    local.ok("serial.define", type="t", format="{seq:2}", mode="strict", unique="scope")
    for number in range(12):
        local.ok("serial", type="t", scope=f"s{number}", count=90 if number < 3 else 1)
    terminal = console(local)
    terminal.press("3")
    terminal.shows("> 12 counters", "3 low")
