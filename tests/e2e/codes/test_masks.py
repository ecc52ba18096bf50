"""Levels with letters, and levels that start at 0."""
import json

import pytest

from helpers import assert_unique, flat, in_parallel
from rig.daemon import Client
from rig.stores import Sqlite

DRUGS = {"rule": "1|2|1|1|2", "masks": ["A", "99", "A", "A", "99"]}
KINDS = pytest.mark.parametrize("kind", [{}, {"register": True}, {"register": True, "fill": True}],
                                ids=["counted", "registered", "filled"])


def define(daemon, rule, type="d", **options):
    return daemon.ok("rule.define", type=type, rule=rule, **options)


def codes(daemon, count=1, type="d", **fields):
    return daemon.ids("code", type=type, count=count, **fields)


def children(daemon, parent="", type="d"):
    return [row["code"] for row in daemon.ok("code.children", type=type, parent=parent)["rows"]]


def first_children(daemon, levels):
    line = [""]
    for _ in range(levels):
        line += codes(daemon, parent=line[-1])
    return line[1:]


@KINDS
def test_levels_of_letters_count(daemon, kind):
    define(daemon, **DRUGS, **kind, require_parent=True)
    assert first_children(daemon, 5) == ["A", "A01", "A01A", "A01AA", "A01AA01"]
    assert codes(daemon, 2, parent="a01", rule=DRUGS["rule"]) == ["A01B", "A01C"]
    assert daemon.one("code.claim", type="d", code="a01d") == "A01D"
    daemon.refused("conflict", "code.claim", type="d", code="A01B")
    assert children(daemon, "a01") == ["A01A", "A01B", "A01C", "A01D"]

    explained = daemon.ok("code.explain", type="d", code="a01")
    assert [explained[name] for name in ("code", "next_child", "children_left")] == ["A01", "A01E", 22]
    assert "mask A" in daemon.refused("bad_parent", "code", type="d", parent="A011")
    daemon.refused("not_found", "code", type="d", parent="B")
    daemon.refused("conflict", "code", type="d", rule="1|2")

    assert codes(daemon, 25)[-1] == "Z"
    daemon.refused("exhausted", "code", type="d")


def test_a_mixed_level_goes_on_with_its_next_letter(daemon):
    define(daemon, "3|3", masks="A99,A99")
    assert first_children(daemon, 2) == ["A01", "A01A01"]
    assert codes(daemon, 100)[-3:] == ["A99", "B01", "B02"]
    assert daemon.one("code.claim", type="d", code="b00") == "B00"

    daemon.ok("seed.raise", type="d-3|3-", value=198)
    assert codes(daemon) == ["C01"]

    define(daemon, "3|1", type="padded", masks="A99,A", pad=True, separator="-")
    assert codes(daemon, type="padded") + codes(daemon, type="padded", parent="a01-0") == ["A01-0", "A01-A"]


@KINDS
def test_keys_replay(daemon, kind):
    define(daemon, "1|1|1", masks="A,9,A", start=[1, 0, 1], **kind)
    asked = {"": ["A", "B"], "A": ["A0", "A1"], "A0": ["A0A", "A0B"]}
    for parent, given in asked.items():
        assert codes(daemon, 2, parent=parent, key=f"k{parent}", rule="1|1|1") == given

    define(daemon, "1|1|1|2")
    for parent, given in asked.items():
        assert codes(daemon, 2, parent=parent.lower(), key=f"k{parent}") == given
        assert codes(daemon, 2, parent=parent, key=f"k{parent}", rule="1|1|1") == given
        daemon.refused("conflict", "code", type="d", parent=parent, key=f"k{parent}")
        daemon.refused("conflict", "code", type="d", parent="A0A", key=f"k{parent}", count=2)

    assert codes(daemon, parent="a0a", key="plain") == codes(daemon, parent="A0A", key="plain") == ["A0A01"]


@KINDS
def test_a_level_starts_at_zero(daemon, store, kind):
    define(daemon, "1|1|3", masks="9,9,A99", start=[1, 0, 0], require_parent=True, **kind)
    assert codes(daemon, 3) == ["1", "2", "3"]
    explained = daemon.ok("code.explain", type="d", code="1")
    assert (explained["next_child"], explained["children_left"]) == ("10", 10)
    daemon.refused("not_found", "code", type="d", parent="10")

    assert codes(daemon, parent="1") == children(daemon, "1") == ["10"]
    daemon.refused("conflict", "code.claim", type="d", code="10")
    assert codes(daemon, 2, parent="1") == ["11", "12"] and store.row("d-1|1|3-1")[0] == 2
    listed = daemon.ok("code.children", type="d", parent="1")
    assert (listed["total"], listed["children_left"]) == (3, 7)
    assert not any(row["by_hand"] for row in listed["rows"])
    assert codes(daemon, 101, parent="10")[::100] == ["10A00", "10B00"]

    assert daemon.one("code.claim", type="d", code="20") == "20" and codes(daemon, parent="2") == ["21"]
    daemon.refused("exhausted", "code", type="d", parent="3", count=11)
    assert codes(daemon, 10, parent="3") == [str(number) for number in range(30, 40)]


@KINDS
def test_racing_requests_share_no_code(start, store, kind):
    daemons = [start(store), start(store)]
    define(daemons[0], "1|1", masks="A,9", start=[1, 0], **kind)

    def work(number):
        client = Client(daemons[number % 2].endpoint)
        return [client.one("code", type="d", parent=parent, rule="1|1") for parent in ["", *"ABCDEFGH"]]

    given = flat(in_parallel(6, work))
    assert_unique(given)
    assert {f"{parent}0" for parent in "ABCDEFGH"} <= set(given)


@pytest.mark.parametrize("options, complaint", [
    ({"masks": "A"}, "one mask a level"), ({"masks": "A,A"}, "2 wide"), ({"masks": "A,X9"}, "A for each letter"),
    ({"masks": ["A", 99]}, "must be text"), ({"masks": "A,99", "start": [0, 1]}, "no digit"),
    ({"start": [1, 0], "pad": True}, "'pad'"), ({"masks": "A,99", "max": [27, 1]}, "1 to 26"),
    ({"rule": "13", "masks": "A" * 13}, "fewer letters")])
def test_a_bad_definition_names_its_fault(local, options, complaint):
    assert complaint in local.refused("bad_request", "rule.define", **{"type": "d", "rule": "1|2", **options})


def test_masks_change_only_while_a_type_is_unused(daemon):
    define(daemon, "1|2")
    define(daemon, "1|2", masks="A,A9")
    define(daemon, "1|2", max=[20, 200])
    assert codes(daemon, 20)[-1] == "T"
    for change in {"masks": "9,A9"}, {"masks": "A,AA"}, {"start": [1, 0]}:
        assert "mask of level" in daemon.refused("conflict", "rule.define", type="d", rule="1|2", **change)
    define(daemon, "1|2|1", masks="A,A9,A")
    assert codes(daemon, parent="AA1") == ["AA1A"]

    daemon.ok("code.claim", type="by hand", rule="1|1", code="A")
    daemon.ok("code", type="counted", rule="1|1")
    for name in "by hand", "counted":
        daemon.refused("conflict", "rule.define", type=name, rule="1|1", masks="A,9")
        define(daemon, "1|1|1", type=name, masks="9,9,A")


@KINDS
def test_a_start_of_one_may_become_zero(daemon, kind):
    define(daemon, "1|1", **kind)
    assert codes(daemon, parent="1", key="k") == ["11"]
    daemon.ok("code.import", type="d", codes=["20"])

    define(daemon, "1|1", start=[1, 0])
    assert codes(daemon, parent="1", key="k") == ["11"]
    assert codes(daemon, parent="1") == ["10" if "fill" in kind else "12"]
    assert codes(daemon, parent="2") + codes(daemon, parent="3") == ["21", "30"]
    daemon.refused("conflict", "rule.define", type="d", rule="1|1", start=[1, 1])

    define(daemon, "1|1", register=True)
    assert children(daemon, "3") == ["30"] and children(daemon, "2") == ["20", "21"]


def test_fill_takes_unused_letters_and_zeros_but_none_below_a_raise(daemon):
    define(daemon, "1|1", masks="A,9", start=[1, 0], register=True, fill=True)
    daemon.ok("code.import", type="d", codes=["B2", "D"])
    assert codes(daemon, 3, key="k") == codes(daemon, 3, key="k") == ["A", "C", "E"]
    assert codes(daemon, 3, parent="B") == ["B0", "B1", "B3"]

    daemon.ok("seed.raise", type="d-1|1-c", value=2)
    assert codes(daemon, parent="C") == ["C3"]
    assert "may have been issued" in daemon.refused("conflict", "code.claim", type="d", code="C0")


def test_a_subtree_moves_between_levels_of_other_masks(daemon):
    define(daemon, "1|1|1", masks="A,9,A", start=[1, 0, 1], register=True)
    daemon.ok("code.import", type="d", codes=["A0C", "A0F", "A4", "B", "C0", "C7"])

    def moved(code, **fields):
        return [row["to"] for row in daemon.ok("code.move", type="d", code=code, **fields)["map"]]

    assert moved("a0", parent="b") == ["B0", "B0C", "B0F"]
    assert moved("B0") == ["D", "D0", "D1"]
    assert moved("C", parent="A") == ["A5", "A5A", "A5B"]
    assert flat(codes(daemon, parent=parent) for parent in ("B", "D", "A5")) == ["B1", "D2", "A5C"]


def test_a_tree_widens_under_its_masks(daemon):
    define(daemon, "2|1", masks="A9,9", start=[1, 0], register=True)
    daemon.ok("code.import", type="d", codes=["B70"])
    daemon.ok("seed.raise", type="d-2|1-", value=19)  # C1

    for name, masks, first in ("digits", "9999,99", 0), ("turned", "99AA,99", 0), ("from one", "AA99,99", 1):
        define(daemon, "4|2", type=name, masks=masks, start=[1, first], register=True)
        daemon.refused("conflict", "code.widen", type="d", to=name)

    define(daemon, "4|2", type="wide", masks="AA99,99", start=[1, 0], register=True, fill=True)
    assert [row["to"] for row in daemon.ok("code.widen", type="d", to="wide")["map"]] == ["AB07", "AB0700"]
    assert codes(daemon, type="wide") + codes(daemon, type="wide", parent="AB07") == ["AC02", "AB0701"]


def test_letters_given_by_hand_widen_into_a_mask(daemon):
    define(daemon, "1|2", register=True)
    daemon.ok("code.import", type="d", codes=["a01", "C"])
    define(daemon, "1|2", type="masked", masks="A,99", register=True)
    daemon.ok("code.widen", type="d", to="masked")
    assert codes(daemon, type="masked") + codes(daemon, type="masked", parent="A") == ["D", "A02"]


@KINDS
def test_an_export_carries_letters_and_zeros(daemon, start, folder, kind):
    define(daemon, "1|1", masks="A,9", start=[1, 0], **kind)
    assert codes(daemon, 2, key="k") + codes(daemon, parent="A") == ["A", "B", "A0"]
    daemon.command("export", folder / "all")

    other = start(Sqlite(folder / "other.db"))
    (folder / "definitions").write_text(daemon.command("definitions").stdout)
    other.command("apply", folder / "definitions")
    assert json.loads(other.command("definitions").stdout)["rules"][0]["masks"] == ["A", "9"]
    other.command("import", folder / "all")
    assert codes(other, 2, key="k") + codes(other) + codes(other, parent="A") == ["A", "B", "C", "A1"]


@KINDS
def test_a_claim_that_no_counter_covers_is_not_repeated(daemon, store, kind):
    define(daemon, "1|1", masks="A,9", start=[1, 0], **kind)
    store.sql("INSERT INTO pk_claim (tree, code) VALUES ('d', 'b'), ('d', 'b0')")

    for code in "B", "B0":
        daemon.refused("conflict", "code.claim", type="d", code=code)
    assert codes(daemon) + codes(daemon, parent="B") == ["C", "B1"]


@KINDS
def test_a_restore_repeats_no_letter_or_zero(start, store, kind):
    daemon = start(store)
    define(daemon, "1|1", masks="A,9", start=[1, 0], **kind)
    given = codes(daemon)
    store.back_up()
    given += codes(daemon) + codes(daemon, parent="A")
    daemon.stop()

    store.restore()
    daemon.start()
    daemon.refused("store_rewound", "code", type="d", parent="A")
    daemon.ok("seed.recover", margin=0)
    assert_unique(given + codes(daemon) + codes(daemon, parent="A"))
