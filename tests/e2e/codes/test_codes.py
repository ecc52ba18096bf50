import getpass
import json

import zmq

from helpers import flat, in_parallel, pipelined
from rig.common import eventually
from rig.daemon import Client, dial

DEPT = {"type": "dept", "rule": "2|2|2"}


def test_levels_and_their_rows(daemon, store):
    assert [daemon.one("code", **DEPT), daemon.one("code", **DEPT, parent="")] == ["01", "02"]
    assert daemon.ids("code", **DEPT, parent="01", count=2) == ["0101", "0102"]
    assert daemon.one("code", **DEPT, parent="Ab77") == "Ab7701"
    assert store.row("dept-2|2|2-01") == (2, 1) and store.row("dept-2|2|2-") == (2, 2)
    daemon.refused("last_level", "code", **DEPT, parent="010101")
    for parent in "0", "010", "0101010", "0 ", "0é", "0-":
        daemon.refused("bad_parent", "code", **DEPT, parent=parent)


def test_what_is_a_rule(daemon):
    for number, (rule, first) in enumerate([("4", "0001"), ("10|2", "0000000001"), ("2|2|", "01")]):
        assert daemon.one("code", type=f"t{number}", rule=rule) == first
    assert daemon.one("code", type="t2", rule="2|2") == "02"
    for rule in "0|2", "02|2", "2||2", "|2", "", "2|2||", "19", "a", "1|" * 17:
        daemon.refused("bad_rule", "code", type="t", rule=rule)
    assert "4|2|2" in daemon.refused("bad_rule", "code", type="t", rule="4-2-2")
    assert "2|3|4" in daemon.refused("bad_rule", "rule.define", type="t", rule="2,3,4")


def test_a_full_level_is_exhausted(daemon, store):
    daemon.ids("code", **DEPT, parent="01", count=97)
    daemon.refused("exhausted", "code", **DEPT, parent="01", count=3)
    assert daemon.ids("code", **DEPT, parent="01", count=2) == ["0198", "0199"]
    daemon.refused("exhausted", "code", **DEPT, parent="01")
    assert store.row("dept-2|2|2-01") == (99, 2)
    eventually(lambda: daemon.alerts() == ["counter_near_end"])


def test_concurrent_requests_fill_a_level_exactly(start, store):
    daemons = [start(store), start(store)]

    def work(number):
        client = Client(daemons[number % 2].endpoint)
        return flat(client.ask("code", **DEPT).get("ids", []) for _ in range(6))
    assert sorted(flat(in_parallel(20, work))) == [f"{number:02}" for number in range(1, 100)]


def test_a_defined_rule_is_stored(daemon):
    daemon.refused("not_found", "code", type="dept")
    daemon.ok("rule.define", **DEPT)
    daemon.stop()
    assert daemon.start().one("code", type="DEPT") == "01"
    assert daemon.one("code", type="dept", rule="2|2|2|") == "02"
    daemon.refused("conflict", "code", type="dept", rule="2|2")
    assert [(row["type"], row["rule"]) for row in daemon.ok("rules")["rows"]] == [("dept", "2|2|2")]


def test_start_and_max(daemon, store):
    daemon.ok("rule.define", type="acct", rule="4|2|2", start=[1001, 1, 1], max=[9999, 3, 99])
    assert daemon.one("code", type="acct") == "1001"
    assert daemon.one("code.claim", type="acct", code="100199") == "100199"
    assert store.row("acct-4|2|2-1001") is None
    daemon.refused("conflict", "code.claim", type="acct", code="100199")
    daemon.refused("bad_request", "code.claim", type="acct", code="0999")
    assert daemon.ids("code", type="acct", parent="1001", count=3)[-1] == "100103"
    daemon.refused("exhausted", "code", type="acct", parent="1001")
    rows = daemon.ok("code.children", type="acct", parent="1001", offset=2)["rows"]
    assert [(row["code"], row["by_hand"]) for row in rows] == [("100103", False), ("100199", True)]
    for bounds in {"start": [1]}, {"max": [100, 1]}, {"start": [5, 1], "max": [4, 9]}:
        daemon.refused("bad_request", "rule.define", type="other", rule="2|2", **bounds)


def test_a_claimed_code_is_never_issued(daemon):
    assert daemon.one("code.claim", **DEPT, code="05") == "05"
    assert daemon.one("code", **DEPT) == "06"
    for code in "05", "06":
        daemon.refused("conflict", "code.claim", **DEPT, code=code)
    daemon.refused("bad_request", "code.claim", **DEPT, code="050")


def test_require_parent(daemon):
    daemon.ok("rule.define", **DEPT, max=[90, 99, 99], require_parent=True)
    for parent in "01", "99", "ZZ":
        daemon.refused("not_found", "code", type="dept", parent=parent)
    daemon.refused("not_found", "code.claim", type="dept", code="0105")
    daemon.one("code", type="dept")
    daemon.one("code.claim", type="dept", code="99")
    assert [daemon.one("code", type="dept", parent=each) for each in ("01", "99")] == ["0101", "9901"]


def test_a_rule_in_use_only_gains_levels(start, store):
    daemon, stale = start(store), start(store)
    daemon.ids("code", type="d", rule="2|2", count=3)
    daemon.ids("code", type="d", rule="2|2", parent="01", count=4)
    daemon.refused("conflict", "rule.define", type="d", rule="3|2")
    daemon.refused("conflict", "rule.define", type="d", rule="2|2", max=[2, 99])
    daemon.ok("rule.define", type="d", rule="2|2|2")
    assert daemon.one("code", type="d", parent="01") == "0105"
    stale.refused("conflict", "code", type="d", rule="2|2", parent="01")
    daemon.ok("rule.define", type="d", rule="2|2|2|3")
    assert [stale.one("code", type="d"), daemon.one("code", type="d")] == ["04", "05"]
    assert eventually(lambda: stale.ask("code", type="d", parent="010101").get("ids")) == ["010101001"]
    for change in ({"rule": "2|2|2"}, {"rule": "2|2|3|3"}, {"rule": "2|2|2|3", "start": [2, 1, 1, 1]}):
        daemon.refused("conflict", "rule.define", type="d", **change)
    daemon.ok("rule.define", type="unused", rule="2|2|2", start=[10, 5, 1])
    assert daemon.ok("rule.define", type="unused", rule="2|3")["start"] == [10, 1]


def test_explain(daemon):
    daemon.ok("rule.define", **DEPT)
    daemon.ids("code", type="dept", parent="01", count=2)
    daemon.ids("code", type="dept", parent="0102", count=9)
    reply = daemon.ok("code.explain", type="dept", code="0102")
    assert reply == {"ok": True, "code": "0102", "rule": "2|2|2", "level": 2, "last_level": False,
                     "ancestors": ["01"], "taken": True, "children": 9, "children_left": 90,
                     "next_child": "010210"}
    assert not daemon.ok("code.explain", type="dept", code="010210")["taken"]


def test_claims_take_no_revision_and_do_not_wait_behind_a_recovery(daemon, store):
    with dial(daemon.endpoint, zmq.DEALER) as socket:
        socket.send_multipart([b"", b'{"op":"seed.recover"}'])
        socket.send_multipart([b"", json.dumps({"op": "code.claim", **DEPT, "code": "01"}).encode()])
        assert ["ids" in json.loads(socket.recv_multipart()[1]) for _ in range(2)] == [True, False]

    revision = store.sql("SELECT value FROM pk_meta WHERE name = 'revision'")
    claims = [{"op": "code.claim", **DEPT, "code": f"{n:02}05"} for n in range(1, 60)]
    assert all(reply["ok"] for reply in pipelined(daemon.endpoint, claims))
    assert store.sql("SELECT value FROM pk_meta WHERE name = 'revision'") == revision
    assert {row["who"] for row in daemon.ok("log")["rows"]} == {getpass.getuser()}
    assert len(daemon.ok("log", filter="code.claim")["rows"]) == 60
