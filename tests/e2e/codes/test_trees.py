"""Separators and padding, a tree for each scope, the register, and moving."""
import itertools
import random
import threading

import pytest

from helpers import assert_unique, flat, in_parallel, load
from rig.common import eventually
from rig.daemon import Client


def children(daemon, parent="", **fields):
    return [row["code"] for row in daemon.ok("code.children", type="d", parent=parent, limit=1000, **fields)["rows"]]


def plant(daemon, rule, *codes, **options):
    daemon.ok("rule.define", type="d", rule=rule, register=True, **options)
    daemon.ok("code.import", type="d", codes=list(codes), labels=[f"of {code}" for code in codes])


def moved(daemon, code, **fields):
    return {row["from"]: row["to"] for row in daemon.ok("code.move", type="d", code=code, **fields)["map"]}


@pytest.mark.parametrize("options, line", [
    ({"separator": "."}, ["01", "01.1", "01.1.1"]), ({"separator": [".", ""]}, ["01", "01.1", "01.11"]),
    ({"pad": True}, ["0100", "0110", "0111"]), ({"pad": True, "separator": "-"}, ["01-0-0", "01-1-0", "01-1-1"])])
def test_codes_are_given_and_returned_as_printed(daemon, store, options, line):
    daemon.ok("rule.define", type="d", rule="2|1|1", require_parent=True, **options)
    assert [daemon.one("code", type="d", parent=parent, key=parent or None) for parent in ["", *line[:2]]] == line
    assert daemon.one("code", type="d", parent=line[0], key=line[0]) == line[1]
    assert [row[0] for row in store.seeds()] == ["d-2|1|1-", "d-2|1|1-01", "d-2|1|1-011"]
    explained = daemon.ok("code.explain", type="d", code=line[1])
    assert (explained["ancestors"], explained["taken"], explained["level"]) == (line[:1], True, 2)
    assert children(daemon, line[1]) == line[2:]
    assert daemon.one("code.claim", type="d", code=explained["next_child"]) == line[2][:-1] + "2"
    assert line[1] in daemon.refused("bad_parent", "code", type="d", parent="011")
    daemon.refused("last_level", "code", type="d", parent=line[2])
    daemon.refused("conflict", "rule.define", type="d", rule="2|1|1", separator="/")


def test_each_scope_has_a_tree_of_its_own(daemon):
    daemon.ok("rule.define", type="d", rule="2|2", max=[90, 99])
    for scope in None, "acme", "a#b-c":
        assert daemon.one("code", type="d", scope=scope, key="k") == "01"
        assert daemon.one("code.claim", type="d", scope=scope, code="99") == "99"
    assert daemon.one("code", type="d", scope="ACME") == "02"
    daemon.ok("rule.define", type="d", rule="2|2|2", register=True)
    assert daemon.one("code", type="d", scope="acme") == "03"
    assert [children(daemon, scope=scope) for scope in (None, "acme", "new")] == [
        ["01", "99"], ["01", "02", "03", "99"], []]
    daemon.refused("bad_request", "code", type="d", scope="x-2|2-01")


def test_the_register_knows_exactly_which_codes_exist(daemon):
    plant(daemon, "4|2", "1001", "1002", "4001", "400121", "400190", start=[1001, 1], require_parent=True)
    assert children(daemon, "4001") == ["400121", "400190"]
    daemon.refused("not_found", "code", type="d", parent="3333")
    label = "Bank'); DROP TABLE pk_code; -- \\ \"%_ 银行 🏦"
    assert [daemon.one("code.claim", type="d", code="1012", label=label, key="k") for _ in "12"] == ["1012"] * 2
    daemon.refused("conflict", "code.claim", type="d", code="1012")
    daemon.refused("conflict", "code.claim", type="d", code="1013", key="k")
    assert daemon.one("code", type="d", parent="1012", label="Current") == "101201"
    assert daemon.ok("code.explain", type="d", code="1012")["label"] == label

    daemon.ok("code.label", type="d", code="1001", label="Cash at the BANK")
    assert [[row["code"] for row in daemon.ok("code.find", type="d", text=text)["rows"]]
            for text in ("bank", "%_", "银行", "0121")] == [["1001", "1012"], ["1012"], ["1012"], ["400121"]]
    daemon.refused("not_found", "code.label", type="d", code="3333", label="x")
    daemon.refused("bad_request", "code.label", type="d", code="1001", label="x" * 501)
    daemon.refused("bad_request", "code", type="plain", rule="2", label="x")


def test_a_type_in_use_turns_the_register_on(daemon):
    daemon.ok("rule.define", type="d", rule="2|2")
    daemon.one("code.claim", type="d", code="03")
    assert "(3)" in daemon.ok("rule.define", type="d", rule="2|2", register=True, fill=True)["warnings"][0]
    daemon.refused("conflict", "code.claim", type="d", code="02")
    assert daemon.one("code", type="d") == "04"
    daemon.refused("conflict", "rule.define", type="d", rule="2|2", register=False, fill=False)
    daemon.refused("conflict", "seed.reset", type="d-2|2-", confirm="d-2|2-")


@pytest.mark.parametrize("steps, known", [
    ([{"start": [50, 1], "register": True}], ["01", "02", "03"]),
    ([{"start": [2, 1], "register": True}], ["01", "02", "03"]),
    ([{"start": [50, 1]}, {"register": True}], ["01", "02", "03"]),
    ([{"start": [3, 1]}, {"register": True}], ["03"])])
def test_codes_from_before_a_start_cannot_be_claimed_again(local, steps, known):
    issued = local.ids("code", type="d", rule="2|2", count=3)
    for step in steps:
        local.ok("rule.define", type="d", rule="2|2", **step)
    assert [code for code in issued if local.ask("code.claim", type="d", code=code)["ok"]] == []
    assert sorted(children(local)) == known
    local.ok("code.import", type="d", codes=issued)
    assert sorted(children(local)) == issued


def test_fill_takes_the_lowest_unused_codes_once(start, store):
    daemon, other = start(store), start(store)
    plant(daemon, "2|2", "02", "03", "05", "99", fill=True)
    daemon.ok("code.retire", type="d", code="03")
    assert daemon.ok("code.explain", type="d", code="")["next_child"] == "01"
    assert [daemon.ids("code", type="d", count=4, key="k") for _ in "12"] == [["01", "04", "06", "07"]] * 2
    eventually(lambda: other.ok("rules")["total"])

    def take(n):
        client = Client([daemon, other][n % 2].endpoint)
        return [client.one("code", type="d") for _ in range(13)]
    assert sorted(flat(in_parallel(7, take))) == [f"{n:02}" for n in range(8, 99)]
    assert "widen-codes" in daemon.refused("exhausted", "code", type="d")


@pytest.mark.parametrize("lost", [["05"], ["10", "12"]])
def test_a_code_that_a_restore_lost_is_not_filled_again(daemon, store, lost):
    plant(daemon, "2|2", "01", "09", fill=True)
    store.back_up()
    for code in lost:
        daemon.one("code.claim", type="d", code=code)
    store.restore()
    daemon.refused("store_rewound", "code.claim", type="d", code=lost[0])
    daemon.ok("seed.recover")
    assert "import it" in daemon.refused("conflict", "code.claim", type="d", code=lost[0])
    assert not set(daemon.ids("code", type="d", count=20)) & set(lost)
    daemon.ok("code.import", type="d", codes=lost)
    assert set(lost) < set(children(daemon))


def test_retiring_hides_a_subtree_until_it_is_restored(daemon):
    plant(daemon, "2|2|2", "01", "0101", "0102", "010201", "02")
    assert daemon.one("code", type="d", parent="0101", key="k") == "010101"
    daemon.ok("code.retire", type="d", code="0102")
    assert daemon.ok("code.retire", type="d", code="01")["codes"] == 3
    assert children(daemon) == ["02"] and daemon.ok("code.find", type="d", text="of 01")["rows"] == []
    for op, fields in ("code", {"parent": "0101"}), ("code", {"parent": "0177"}), ("code.claim", {"code": "01"}), (
            "code.restore", {"code": "0101"}), ("code.import", {"codes": ["0109"]}):
        assert "retired" in daemon.refused("conflict", op, type="d", **fields)
    assert daemon.one("code", type="d", parent="0101", key="k") == "010101"
    daemon.ok("code.restore", type="d", code="01")
    assert children(daemon, "01") == ["0101"] and daemon.one("code", type="d", parent="01") == "0103"


def test_a_move_gives_every_descendant_a_new_code(daemon):
    plant(daemon, "2|2|2|1", "01", "0101", "010105", "0101053", "010140", "010141", "02", "0201", separator="")
    daemon.ok("code.retire", type="d", code="010141")
    wanted = {"0101": "0202", "010105": "020205", "010140": "020240", "0101053": "0202053"}
    assert moved(daemon, "0101", parent="02", dry_run=True) == wanted and children(daemon, "02") == ["0201"]
    assert moved(daemon, "0101", parent="02", key="k") == moved(daemon, "0101", parent="02", key="k") == wanted
    assert daemon.ok("code.explain", type="d", code="0101053")["moved_to"] == "0202053"
    assert daemon.ok("code.explain", type="d", code="0202053")["label"] == "of 0101053"
    assert [daemon.one("code", type="d", parent=parent) for parent in ("0202", "01")] == ["020241", "0102"]

    for error, says, fields in [
            ("conflict", "already moved", {"code": "0101"}), ("conflict", "itself", {"code": "02", "parent": "0201"}),
            ("conflict", "other arguments", {"code": "0101", "key": "k"}), ("not_found", "77", {"code": "77"}),
            ("not_found", "'77'", {"code": "0201", "parent": "77"}),
            ("last_level", "does not fit", {"code": "0202", "parent": "0102"})]:
        assert says in daemon.refused(error, "code.move", type="d", **fields)
    daemon.ids("code", type="d", parent="0201", count=10)
    assert "room for 9" in daemon.refused("exhausted", "code.move", type="d", code="0201", parent="0102")
    daemon.ok("code.retire", type="d", code="020101")
    assert moved(daemon, "0201", parent="0102")["020110"] == "0102019"
    assert moved(daemon, "0202")["0202053"] == "030503"


def test_random_changes_keep_the_tree_that_a_model_keeps(local):
    rng, live, ever = random.Random(1), {}, set()
    local.ok("rule.define", type="d", rule="2|1|2", register=True, separator=".", fill=True)
    for label in map(str, range(500)):
        code, parent = (rng.choice(["", *live]) for _ in "12")
        op, fields = rng.choice([("code", {"parent": parent, "label": label})] * 4 + [
            ("code.move", {"code": code, "parent": parent}), ("code.retire", {"code": code if code[3:] else ""})])
        reply = local.ask(op, type="d", **fields)
        new = {row["to"]: live.pop(row["from"]) for row in reply.get("map", [])}
        new.update(dict.fromkeys(reply.get("ids", []), label))
        assert not ever & set(new) and not (reply["ok"] and op == "code.move" and any(c.startswith(code) for c in live))
        live = {c: v for c, v in live.items() if not (reply.get("retired") and c.startswith(code))} | new
        ever |= set(new)
    assert {row["code"]: row["label"] for row in local.ok("code.export", type="d")["rows"]} == live and len(live) > 50


def test_a_move_takes_along_what_another_daemon_issues_meanwhile(start, store):
    daemon, other = start(store), start(store)
    plant(daemon, "2|2|9", "01", "0101", "02")
    eventually(lambda: other.ok("rules")["total"])
    code = "0101"
    for parent in ["02", "01"] * 4:
        with load(other.endpoint, "code", type="d", parent=code) as (values, refusals):
            eventually(lambda: len(values) > 5)
            new = moved(daemon, code, parent=parent)
            eventually(lambda: refusals)
        assert set(values) < set(new) and "has moved" in refusals[0]["message"]
        code = new[code]


def test_a_move_is_whole_or_nothing_under_a_crash(start, store):
    daemon = start(store)
    plant(daemon, "2|2|4", "01", "0101", "02")
    daemon.ids("code", type="d", parent="0101", count=9999)
    code = "0101"
    for delay, parent in zip([0.02, 0.08, 0.15, 0.3], itertools.cycle(["02", "01"])):
        killer = threading.Timer(delay, daemon.kill)
        daemon.socket.send_json({"op": "code.move", "type": "d", "code": code, "parent": parent, "key": code})
        killer.start()
        killer.join()
        assert store.sql("SELECT COUNT(*) FROM pk_code WHERE retired = 0")[0][0] == 10002
        daemon.start()  # the server may still be undoing the dead daemon's work
        eventually(lambda: daemon.ask("code.move", type="d", code=code, parent=parent, key=code)["ok"], 120)
        new = moved(daemon, code, parent=parent, key=code)
        assert_unique([*new, *new.values()])
        assert len(new) == 10000 and children(daemon, parent) == [code := new[code]]


def test_a_full_tree_is_copied_to_wider_levels(daemon):
    plant(daemon, "2|1|4", "01", "011", "019", "02")
    daemon.ids("code", type="d", parent="011", count=2500, label="=many")
    daemon.ok("code.retire", type="d", code="02")
    assert "widen-codes" in daemon.refused("exhausted", "code", type="d", parent="01")
    for name, rule in ("narrow", "2|1|3"), ("wide", "2|2|4"):
        daemon.ok("rule.define", type=name, rule=rule, register=True, separator="-")
    assert "narrower" in daemon.command("widen-codes", "d", "narrow", status=1).stderr

    assert daemon.ok("code.widen", type="d", to="wide")["after"]
    assert "still being copied" in daemon.refused("conflict", "code", type="wide")
    lines = daemon.command("widen-codes", "d", "wide").stdout.splitlines()
    assert lines[:5] == ["from,to", "01,01", "02,02", "011,01-01", "019,01-09"] and len(lines) == 2505
    assert [daemon.one("code", type="wide", parent=parent) for parent in ("", "01", "01-01")] == [
        "03", "01-10", "01-01-2501"]
    assert "not empty" in daemon.command("widen-codes", "d", "wide", status=1).stderr


def test_a_widened_tree_takes_no_changes_until_it_is_restored(start, store):
    daemon, other = start(store), start(store)
    daemon.ok("rule.define", type="wide", rule="3|3", register=True)
    plant(daemon, "2|2", "01", "02")
    eventually(lambda: len(other.ok("rules")["rows"]) == 2)
    for parent in "", "01", "", "01":
        other.one("code", type="d", parent=parent)
    assert other.one("code", type="d", key="k") == "05"

    daemon.command("widen-codes", "d", "wide")
    for op, fields in [("code", {"parent": "02"}), ("code", {}), ("code", {"parent": "01"}),
                       ("code.claim", {"code": "50"}), ("code.import", {"codes": ["0150"]}),
                       ("code.label", {"code": "01", "label": "x"}), ("code.retire", {"code": "01"}),
                       ("code.move", {"code": "0101", "parent": "02", "key": "m"})]:
        assert "widened into 'wide'" in other.refused("conflict", op, type="d", **fields)
    assert other.one("code", type="d", key="k") == "05" and children(other, "01") == ["0101", "0102"]
    assert other.one("code", type="d", scope="acme") == "01" and other.one("code", type="wide") == "006"

    daemon.command("restore", "d", "")
    assert other.one("code", type="d") == "06"


def test_no_code_is_left_behind_by_a_widening_under_load(start, store):
    daemon, other = start(store), start(store)
    daemon.ok("rule.define", type="wide", rule="7", register=True)
    plant(daemon, "6", "000001")
    eventually(lambda: len(other.ok("rules")["rows"]) == 2)

    with load(other.endpoint, "code", type="d") as (codes, refusals):
        eventually(lambda: len(codes) > 5)
        copied = daemon.command("widen-codes", "d", "wide").stdout.split()[2:]
        eventually(lambda: refusals)
    assert {f"{code},0{code}" for code in codes} <= set(copied)


def test_widening_keeps_what_its_target_had_been_raised_to(local):
    plant(local, "2", "01")
    local.ok("rule.define", type="wide", rule="3", register=True)
    for row, value in ("d-2-", 10), ("wide-3-", 50):
        local.ok("seed.raise", type=row, value=value)
    local.command("widen-codes", "d", "wide")
    assert "raised to 50" in local.refused("conflict", "code.claim", type="wide", code="030")


def test_a_register_travels_with_an_export(start, daemon, folder):
    plant(daemon, "2|2", "01", "0105", "03", fill=True)
    moved(daemon, "0105", parent="03")
    daemon.command("export", folder / "all")
    other = start(None)
    other.command("import", folder / "all")
    assert other.ok("code.explain", type="d", code="0105")["moved_to"] == "0301"
    assert other.ids("code", type="d", count=2) == ["02", "04"]


def test_find_searches_every_tenants_tree_when_asked(daemon):
    daemon.ok("rule.define", type="dept", rule="2|2", register=True)
    daemon.ok("rule.define", type="dept2", rule="2|2", register=True)
    for scope, label in (None, "Sales"), ("Acme", "Export sales"), ("beta", "Stores"), ("gamma", "Presales"):
        daemon.one("code", type="dept", scope=scope, label=label)
        daemon.one("code", type="dept2", scope=scope, label=label)

    def found(**more):
        reply = daemon.ok("code.find", type="dept", text="sales", all_scopes=True, **more)
        return [(row["scope"], row["code"], row["label"]) for row in reply["rows"]], reply["more"]

    assert found() == ([(None, "01", "Sales"), ("Acme", "01", "Export sales"), ("gamma", "01", "Presales")], False)
    assert found(offset=1, limit=1) == ([("Acme", "01", "Export sales")], True)
    assert "not both" in daemon.refused("bad_request", "code.find", type="dept", text="x", all_scopes=True, scope="a")
