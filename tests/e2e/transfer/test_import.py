"""Merging an export into a store that is in use, and imports that do not finish."""
import json
import subprocess

import pytest

from rig.common import BUILD, eventually

TABLES = "pk_seed", "pk_ledger", "pk_void", "pk_definition", "pk_claim", "pk_log"


def contents(store):
    return [store.sql(f"SELECT * FROM {table}") for table in TABLES]


def issue(daemon, mode, batches):
    daemon.ok("serial.define", type="t", mode=mode)
    for key, count in batches:
        daemon.ids("serial", type="t", key=key, count=count)


@pytest.mark.parametrize("mode, theirs, ours, cause", [
    ("gapless", [("a", 1), ("b", 1)], [("x", 1), ("y", 1), ("z", 1)], "in use in both"),
    ("gapless", [("a", 1), ("b", 1)], [("x", 5)], "in use in both"),
    ("gapless", [("a", 3)], [("x", 1), ("y", 2)], "in use in both"),
    ("gapless", [("a", 1), ("b", 1)], [("b", 1), ("a", 1)], "another row"),
    ("strict", [("a", 1)], [("x", 1), ("a", 1)], "another row")])
def test_a_ledger_that_disagrees_is_refused_with_nothing_changed(start, store, folder, mode, theirs, ours, cause):
    old, new = start(None), start(store)
    old.one("serial", type="aaa")
    issue(old, mode, theirs)
    issue(new, mode, ours)
    old.command("export", folder / "all")

    before = contents(store)
    assert cause in new.command("import", folder / "all", status=1).stderr
    assert contents(store) == before and new.one("serial", type="other") == "000001"


def test_a_void_with_another_reason_is_refused_and_a_shared_past_merges(start, folder):
    old, new = start(None), start(None)
    for each, reason in (old, "spoiled"), (new, "lost"):
        issue(each, "gapless", [("a", 1), ("b", 1)])
        each.ok("serial.void", type="t", value="000001", reason="alike")
    new.one("serial", type="t", key="c")
    old.command("export", folder / "alike")
    new.command("import", folder / "alike")
    assert new.ok("serial.audit", type="t")["issued"] == 2

    for each, reason in (old, "spoiled"), (new, "lost"):
        each.ok("serial.void", type="t", value="000002", reason=reason)
    old.command("export", folder / "unlike")
    assert "pk_void has another row" in new.command("import", folder / "unlike", status=1).stderr


@pytest.mark.parametrize("op, fields, definition", [
    ("serial", {}, ("serial.define", {"mode": "gapless"})),
    ("serial", {}, ("serial.define", {"format": "0{seq:5}"})),
    ("code", {"rule": "2"}, ("rule.define", {"rule": "1|1"}))])
def test_what_was_issued_without_a_definition_cannot_come_under_one(start, folder, op, fields, definition):
    old, new = start(None), start(None)
    old.one(op, type="T", **fields)
    old.command("export", folder / "all")
    new.ok(definition[0], type="t", **definition[1])
    assert "without a definition in the export" in new.command("import", folder / "all", status=1).stderr
    assert new.ok("seeds")["rows"] == []


@pytest.mark.parametrize("scope", [{}, {"scope": "a"}])
@pytest.mark.parametrize("claims_here", [False, True])
def test_a_claim_by_hand_is_a_use_that_no_imported_definition_may_hide(start, folder, scope, claims_here):
    claiming, defining = start(None), start(None)
    claiming.one("code.claim", type="T", rule="2|2", code="HQ", **scope)
    defining.ok("rule.define", type="t", rule="2|2", register=True)
    old, new = (defining, claiming) if claims_here else (claiming, defining)
    old.command("export", folder / "all")
    assert "without a definition" in new.command("import", folder / "all", status=1).stderr

    claiming.ok("rule.define", type="t", rule="2|2", register=True)
    old.command("export", folder / "again")
    new.command("import", folder / "again")
    new.refused("conflict", "code.claim", type="t", code="HQ", **scope)


def test_a_ledger_that_is_ahead_of_its_counter_raises_it(start, store, folder):
    old, new, path = start(None), start(store), folder / "all"
    issue(old, "gapless", [("a", 2), ("b", 3)])
    old.command("export", path)
    path.write_text(path.read_text().replace('"type":"t","value":5', '"type":"t","value":2'))
    new.command("import", path)
    assert new.one("serial", type="t", key="c") == "000006"


def test_the_audit_names_a_number_with_two_rows(daemon, store):
    issue(daemon, "gapless", [("a", 1), ("b", 1), ("c", 1)])
    store.sql("UPDATE pk_ledger SET first_number = 2, last_number = 2 WHERE request_key = 'c'")
    audit = daemon.ok("serial.audit", type="t")
    assert [audit[name] for name in ("whole", "missing", "doubled", "first_doubled")] == [False, 1, 1, 2]
    assert [row["state"] for row in audit["rows"]] == ["issued", "doubled", "missing"]
    assert {audit["rows"][1]["key"], audit["rows"][1]["other_key"]} == {"b", "c"}


def write_counters(path, count):
    rows = [{"table": "pk_seed", "row": {"type": f"c{n:06}", "value": 7}} for n in range(count)]
    path.write_text("".join(json.dumps(line) + "\n" for line in [{"pkseed_export": 1}, *rows, {"end": count}]))


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["repeated", "abandoned"])
def test_an_import_killed_halfway_stops_issuing_and_says_so(start, store, folder, ending):
    daemon, other = start(store), start(store)
    other.one("serial", type="warm")
    write_counters(folder / "all", 30000)
    with subprocess.Popen([BUILD / "pkseed", "--endpoint", daemon.endpoint, "import", folder / "all"]) as importer:
        eventually(lambda: daemon.ok("seeds", limit=1)["rows"][0]["type"] != "warm", 300)
        importer.kill()
    daemon.kill()
    assert store.row("c029999") is None

    eventually(lambda: "import_unfinished" in other.alerts())
    for each in daemon.start(ready=False), other:
        for op, fields in [("serial", {"type": "c029999"}), ("serial", {"type": "warm"}), ("id", {}),
                           ("code.claim", {"type": "d", "rule": "2", "code": "05"})]:
            assert "import has not finished" in each.refused("unavailable", op, **fields)
        assert "import_unfinished" in each.command("check", status=2).stdout and not each.ok("ping")["ready"]
    write_counters(folder / "another", 1)
    assert "another file" in other.command("import", folder / "another", status=1).stderr

    other.command("import", folder / "all" if ending == "repeated" else "--abandon")
    assert other.one("serial", type="c029999") == ("000008" if ending == "repeated" else "000001")
    eventually(lambda: daemon.alerts() == [])
