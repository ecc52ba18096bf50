import re
import signal
import unicodedata

import pytest

from rig.common import eventually


def cells(text):
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in text)


def fill_in(terminal, *values):
    for value in values:
        terminal.type(value)
        terminal.press("Tab")
    terminal.press("Enter")


def test_a_new_user_issues_all_three_kinds(console, daemon):
    terminal = console(daemon)
    terminal.shows("Choose a generator and press Enter", "store ok", "No alerts")
    terminal.press("Enter", "Enter")
    assert re.search(r"id +7205\d{13}", terminal.shows("Issued 1"))
    terminal.press("Down", "Enter")
    fill_in(terminal, "订单", "2")
    terminal.shows("serial 订单", "000002")
    terminal.press("c")
    fill_in(terminal, "dept", "2|2|2", "07")
    terminal.shows("0701")
    terminal.press("a")
    terminal.shows("0702", "0701", "000001", "7205")
    terminal.press("q")
    assert " icanon" in terminal.shows("exit=0", " echo ")


def test_forms_check_as_you_type_and_edit_like_a_line(console, local):
    terminal = console(local)
    terminal.press("c")
    terminal.shows("Issue grade codes", without="is missing")
    terminal.press("Enter")
    terminal.shows("'Type' is missing")
    terminal.type("xx ept")
    terminal.press("Left", "Left", "Left", "C-w", "d", "End", "q", "BSpace", "Tab", "2,2")
    terminal.shows("dept ", "write it as 2|2")
    terminal.press("Enter", "C-u", "1", "Tab", "Tab", "ten")
    terminal.shows("'How many' must be a whole number")
    terminal.press("C-u", "10", "Enter")
    terminal.shows("Issue grade codes", "Refused")
    terminal.resize(60, 15)
    terminal.shows("too small")
    terminal.resize(120, 40)
    terminal.shows("Issue grade codes", "dept ")
    terminal.press("BSpace", "Enter")
    terminal.shows("code dept", without="Issue grade codes")


def test_empty_screens_say_what_to_do_and_each_has_help(console, local):
    terminal = console(local)
    for key, advice, help_line in [("2", "has no rows yet", "leave the group"),
                                   ("3", "Nothing is cached yet", "exact figures"),
                                   ("4", "Press n to define one", "define a new one"),
                                   ("5", "No serial or code yet", "selected daemon"),
                                   ("6", "Nothing has been changed", "changes and events")]:
        terminal.press(key)
        terminal.shows(advice, f"[{key} ", "node 1", "q Quit")
        terminal.press("?")
        terminal.shows("Keys", help_line)
        terminal.press("Escape")


def test_seeds_filter_sort_page_and_follow_their_row(console, daemon, store):
    store.sql("INSERT INTO pk_seed VALUES " + ",".join(f"('t{n:03}', {1000 - n}, 1)" for n in range(500)))
    terminal = console(daemon)
    terminal.press("2")
    terminal.shows("t000", "row 1 of many")

    def page_down():
        """A key may come before the next rows do, and then stops at the last one."""
        terminal.press("NPage")
        shown = re.search(r">t(\d+).*row (\d+) of", terminal.screen(), re.S)
        return shown and int(shown[1]) + 1 == int(shown[2]) > 305
    terminal.press("NPage")
    terminal.shows(">t016", "row 17 of")
    eventually(page_down)
    terminal.press("Home", "/", "t49")
    terminal.shows(">t490", "row 1 of 10")
    terminal.press("Enter", "j", "j")
    store.sql("INSERT INTO pk_seed VALUES ('at49', 1, 1)")
    terminal.shows("at49", ">t492")
    terminal.press("s", "r")
    terminal.shows("VALUE^", ">t490")
    terminal.press("Enter")
    terminal.shows("Details", "Ceiling", "serial")


def test_raising_and_resetting_ask_first(console, daemon, store):
    daemon.one("serial", type="user")
    terminal = console(daemon)
    terminal.press("2")
    terminal.shows(">user")
    terminal.press("+", "150")
    terminal.shows("Raise user, now at 200", "never goes down")
    terminal.press("0", "Enter")
    terminal.shows("[ Cancel ]", "from 200 to 1500")
    terminal.press("Enter", "+", "2500", "Enter", "Tab", "Enter")
    terminal.shows("user is raised to 2500.", " 2500 ")
    assert store.row("user") == (2500, 2)
    terminal.press("X", "use", "Enter")
    terminal.shows("type its name")
    terminal.press("r", "Enter", "Right", "Enter")
    terminal.shows("user starts again.")
    terminal.press("6")
    terminal.shows("value 200 -> 2500", "value 2500 -> 0", "this daemon is node 1")


def test_segments_and_monitor_are_live(console, start, store):
    daemon, _ = start(store), start(store)
    terminal = console(daemon)
    daemon.ids("serial", type="user", count=50)
    terminal.press("3")
    assert re.search(r"user +50 ■■■■· +75%", terminal.shows("75%"))
    terminal.resize(120, 24)
    assert re.search(r"user .* 1-200 +- +200", terminal.shows("1-200"))
    daemon.ids("serial", type="user", count=60)
    terminal.shows("201-")
    terminal.resize(80, 24)
    daemon.ask("code", type="d", rule="x")
    terminal.press("5")
    screen = terminal.shows("bad_rule=1", "user", "(this one)", "lost races", "waiting")
    assert re.search(r" 2 \S+ +\d+\.\d+\.\d+ +\d s ago", screen) and re.search("serial .*[▁-▇]", screen)


def test_rules_are_defined_and_their_tree_browsed(console, daemon, folder):
    terminal = console(daemon)
    terminal.press("4", "n", "dept", "Tab", "2|3")
    terminal.shows("level 1: 99 codes, 01 to 99", "level 2: 999 codes a parent, 01001 to 01999")
    terminal.press("Enter")
    terminal.shows(">dept", "99 x 999")
    terminal.press("Enter")
    terminal.shows("No codes here yet")
    terminal.press("n")
    terminal.shows(">  01")
    terminal.press("x")
    terminal.shows("Children left    999")
    terminal.press("Escape", "c")
    terminal.shows("Issued 01001", " - 01 ", ">    01001", "1        998")
    terminal.press("C", "050", "Enter", "Tab", "Enter")
    terminal.shows("Issued 01050")
    (folder / "codes.csv").write_text("code\n42\n")
    terminal.press("Escape", "I")
    fill_in(terminal, f"{folder}/codes.csv")
    terminal.shows("1 code imported", "Press Enter")
    terminal.press("Enter")
    terminal.shows("[4 Rules]")
    assert daemon.one("code", type="dept") == "43"


def test_a_registered_tree_is_folded_searched_and_changed_in_place(console, local):
    local.ok("rule.define", type="d", rule="3|2|2", separator=".", register=True)
    local.ok("code.import", type="d", codes=["001", "001.01", "001.01.07", *(f"{n:03}" for n in range(2, 251))],
             labels=["销售", "East", "Harbour", *["Other"] * 249])
    terminal = console(local)
    terminal.press("4")
    terminal.shows(">d")
    terminal.press("Enter")
    terminal.shows(">+ 001  销售", "room for 749", without="East")
    terminal.press("/")
    fill_in(terminal, "harb")
    terminal.shows("1 found")
    terminal.press("Enter")
    terminal.shows("- 001.01  East", ">      001.01.07  Harbour")
    terminal.press("e", "C-u")
    fill_in(terminal, "Docks")
    terminal.shows(">      001.01.07  Docks")
    terminal.press("Left")
    terminal.shows(">  - 001.01")
    terminal.press("m")
    fill_in(terminal, "002")
    terminal.shows("001.01.07 -> 002.01.07", "[ Cancel ]")
    assert not local.ok("code.explain", type="d", code="001.01")["retired"]
    terminal.press("Tab", "Enter")
    terminal.shows("Moved to 002.01", ">  + 002.01  East")
    terminal.press("n")
    fill_in(terminal, "West")
    terminal.shows(">    002.02  West")
    terminal.press("R", "Enter", "Tab", "Enter")
    terminal.shows("002.01  East", without="West")
    terminal.press(*["NPage"] * 13)
    terminal.shows(">  more...")
    terminal.press("Enter")
    terminal.shows("201  Other")


def test_serial_types_and_layouts_are_managed(console, local):
    terminal = console(local)
    terminal.press("4", "Tab", "n", "inv", "Tab")
    terminal.type("INV-{seq:3}")
    terminal.shows("looks like INV-001")
    fill_in(terminal, "", "gapless")
    terminal.shows(">inv")
    local.one("serial", type="inv", key="k")
    terminal.press("v")
    fill_in(terminal, "INV-001", "spoiled")
    terminal.press("Tab", "Enter")
    terminal.shows("INV-001 is void.")
    terminal.press("a", "Enter")
    terminal.shows("The series is whole: 0 issued, 1 void", "INV-001")
    terminal.press("Escape", "Tab", "n")
    fill_in(terminal, "a1", "time:41,node:7,sequence:10", "2025-01-01")
    terminal.shows("2094-09-07", "twitter")
    terminal.press("Home")
    terminal.shows(">a1")
    terminal.press("d")
    fill_in(terminal, str(5 << 17 | 3 << 10 | 9))
    terminal.shows("time=5 node=3 sequence=9")


def test_a_tenants_series_is_previewed_continued_audited_and_closed(console, local):
    terminal = console(local)
    terminal.press("4", "Tab", "n", "inv", "Tab")
    terminal.type("F{fy_start}-{seq}")
    terminal.press("Tab", "gapless", "Tab", "Tab", "Tab", "scope", "Tab", "month")
    terminal.shows("could print one value twice")
    terminal.press("C-u", "Tab", "04-01")
    terminal.shows("-1, then F20", "-04-01 it starts again, with F20")
    terminal.press("Enter")
    terminal.shows(">inv")
    terminal.press("c")
    fill_in(terminal, "F2024-7", "acme")
    terminal.press("Tab", "Enter")
    terminal.shows("F2024-8")
    local.one("serial", type="inv", scope="acme", date="2025-01-31", key="order-1")
    terminal.press("Escape", "a", "Enter")
    terminal.shows("1 issued, 0 void, 7 earlier", ">acme")
    terminal.press("Enter")
    terminal.shows("F2024-8", "2025-01-31", "order-1")
    terminal.press("Escape", "Escape", "L")
    fill_in(terminal, "2025-04-01")
    terminal.press("Tab", "Enter")
    terminal.shows("inv is closed before 2025-04-01.")
    terminal.press("X")
    fill_in(terminal, "inv")
    terminal.shows("Pruned           1")


def test_wide_and_hostile_names_stay_text_and_line_up(console, daemon, store):
    store.sql("INSERT INTO pk_seed VALUES ('plain', 11, 1), ('订单编号', 22, 1), "
              f"('{'很长' * 40}', 33, 1), ('a\x1b[2J\x1b]0;owned\x07\nb', 44, 1)")
    terminal = console(daemon)
    terminal.press("2")
    lines = [line for line in terminal.shows("订单编号", r"a\x1b[2J\x1b]0;owned", "…").splitlines()
             if " serial " in line]
    assert len(lines) == 4 and len({cells(line.split(" serial ")[0]) for line in lines}) == 1
    assert "owned" not in terminal.tmux("display", "-p", "#{pane_title}")
    assert "\x1b" not in daemon.command("seeds").stdout


def test_the_c_locale_and_no_color(console, local):
    local.one("serial", type="单")
    terminal = console(local, env="LC_ALL=C NO_COLOR=1")
    for key, text in ("3", r"\u5355"), ("5", "lost races"), ("?", "+- Keys -"):
        terminal.press(key)
        assert terminal.shows(text).isascii()
        assert not re.search(r"\x1b\[(\d+;)*[34][0-8]", terminal.screen(colours=True))


def test_readonly_issues_and_changes_nothing(console, local):
    local.ok("rule.define", type="d", rule="2")
    terminal = console(local, "--readonly")
    for screen, key, content in ("1", "s", "Choose a generator"), ("7", "n", "No tenant yet"), ("4", "n", ">d"):
        terminal.press(screen)
        terminal.shows(content, without="issues and changes nothing")
        terminal.press(key)
        terminal.shows("issues and changes nothing", without="Enter Send")
    terminal.press("Enter", "n")
    terminal.shows("No codes here yet", without="n New")
    assert local.ok("seeds")["rows"] == []


def test_the_daemon_dies_and_returns(console, local):
    local.one("serial", type="user")
    terminal = console(local)
    terminal.press("2")
    terminal.shows(">user")
    local.kill()
    terminal.shows("NO DAEMON", ">user", "stale: these rows are")
    local.start().one("serial", type="back")
    terminal.shows("No alerts", "back", without="stale")


def test_a_frozen_daemon_leaves_the_console_alive_and_the_outcome_unknown(console, local):
    terminal = console(local)
    terminal.press("c", "d", "Tab", "2", "Enter")
    terminal.shows("Issued 1")
    local.signal(signal.SIGSTOP)
    terminal.press("a", "4")
    terminal.shows("[4 Rules]", "NO DAEMON")
    terminal.shows("the outcome is unknown")
    local.signal(signal.SIGCONT)
    terminal.shows("No alerts")
    assert local.one("code", type="d", rule="2") in ("02", "03")


def test_an_alert_is_on_every_screen_with_its_fix(console, start, freezable):
    daemon = start(freezable)
    terminal = console(daemon)
    with freezable.frozen():
        for key in "1234567890":
            terminal.press(key)
            terminal.shows(f"[{key} ", "CRITICAL: no store for", "Refused: strict, gapless", "Bring the database back")
        terminal.press("!")
        terminal.shows("store_unreachable (critical)")
    terminal.shows("store ok")


@pytest.mark.parametrize("name", ["TERM", "INT"])
def test_a_signal_restores_the_terminal(console, local, folder, name):
    terminal = console(local, env=f"sh -c 'echo $$ >{folder}/pid; exec \"$@\"' sh")
    terminal.tmux("run-shell", f"kill -{name} {(folder / 'pid').read_text()}")
    assert " icanon" in terminal.shows("exit=0", " echo ")
    eventually(lambda: terminal.tmux("display", "-p", "#{alternate_on}").strip() == "0")
