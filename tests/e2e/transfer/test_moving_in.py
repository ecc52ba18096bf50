import itertools
import json

import pytest


@pytest.mark.parametrize("source, table, column, first", [
    ("leaf", "leaf_alloc", "biz_tag", 2001), ("tinyid", "tiny_id_info", "biz_type", 2002)])
def test_counters_are_taken_over_and_never_lowered(daemon, store, source, table, column, first):
    assert table in daemon.refused("not_found", "seed.import", source=source)
    daemon.refused("bad_request", "seed.import", source=source, table="a`; DROP TABLE pk_seed")
    store.sql(f"CREATE TABLE {table} ({column} varchar(128), max_id bigint, step int)",
              f"INSERT INTO {table} VALUES ('order', 2001, 1000), ('low', 5, 10)")
    for name in "order", "low":
        daemon.one("serial", type=name)
    assert "raised: 1" in daemon.command("take-over", source, "--dry-run").stdout
    assert store.row("order") == (200, 1)
    daemon.command("take-over", source)
    assert int(daemon.one("serial", type="order")) == first and store.row("low")[0] == 200
    assert daemon.one("serial", type="low") == "000201"  # its cache held numbers that the other had too
    assert daemon.ok("seed.import", source=source)["raised"] == 0


def test_a_node_starts_above_a_given_id(daemon):
    above = int(daemon.one("id")) + 10**10
    daemon.command("raise-node", above, "--dry-run")
    assert int(daemon.one("id")) < above
    daemon.command("raise-node", above)
    assert int(daemon.one("id")) == above + 1
    daemon.command("raise-node", 1 << 56)
    assert int(daemon.one("id")) > above + 1


def fill(daemon):
    daemon.ok("serial.define", type="Inv", mode="gapless", format="发票{seq:5}")
    daemon.ok("rule.define", type="d", rule="2|2", max=[90, 99])
    daemon.ok("layout.define", layout="own", fields="time:41,node:7,sequence:9", epoch="2025-01-01")
    for key in range(1100):
        daemon.one("serial", type="inv", key=str(key))
    daemon.ok("serial.void", type="inv", value="发票00002", reason="it's \\ spoiled")
    daemon.one("code.claim", type="d", code="99")
    daemon.ids("code", type="d", count=4)
    daemon.one("serial", type="user")
    return [int(daemon.ids("id", layout=layout, count=100000)[-1]) for layout in ("default", "own")]


@pytest.mark.slow
@pytest.mark.parametrize("source, target", itertools.permutations(["sqlite", "mysql", "postgresql"], 2))
def test_everything_moves_to_another_store(start, request, folder, source, target):
    old, new = start(request.getfixturevalue(source)), start(request.getfixturevalue(target))
    last_ids, path = fill(old), folder / "all.jsonl"
    old.command("export", path)
    assert "exists" in old.command("export", path, status=1).stderr
    new.command("import", path, "--dry-run")
    assert new.ok("seeds")["rows"] == new.ok("serials")["rows"] == new.ok("log")["rows"] == []
    new.command("import", path)
    assert "changed: 0" in new.command("import", path).stdout
    assert new.command("audit", "inv", "--csv", "-").stdout == old.command("audit", "inv", "--csv", "-").stdout
    assert [new.one("serial", type="inv", key=key) for key in ("7", "new")] == ["发票00008", "发票01101"]
    assert (new.one("code", type="d"), new.one("serial", type="user")) == ("05", "000201")
    new.refused("conflict", "code.claim", type="d", code="99")
    assert int(new.one("id")) > last_ids[0] and int(new.one("id", layout="own")) > last_ids[1]
    assert new.ok("log", filter="serial.void")["rows"] == old.ok("log", filter="serial.void")["rows"]


def test_a_damaged_or_clashing_export_changes_nothing(start, folder):
    old, new, path = start(None), start(None), folder / "all.jsonl"
    old.ok("rule.define", type="d", rule="2|2")
    old.one("code", type="d")
    old.command("export", path)
    text = path.read_text()
    lines = text.splitlines(keepends=True)
    for damaged, cause in [("".join(lines[:-1]), "cut short"), ("".join(lines[:1] + lines[2:]), "lost"),
                           (text.replace('export":3', 'export":4'), "upgrade"), ("a,b\n", "not from"),
                           (text.replace('"value":1}', '"value":"1"}'), "columns")]:
        path.write_text(damaged)
        assert cause in new.command("import", path, status=1).stderr
    path.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n\r\n").encode())
    new.command("import", path, "--dry-run")
    new.ok("rule.define", type="d", rule="3")
    assert "another definition" in new.command("import", path, status=1).stderr
    assert new.ok("seeds")["rows"] == []


def test_an_import_cannot_do_what_an_operator_may_not(start, folder):
    old, plain, gapless = start(None), start(None), start(None)
    for each in old, gapless:
        each.ok("serial.define", type="t", mode="gapless", format="0{dd}{seq:1}")
    old.ids("serial", type="t", key="a", count=5)
    old.command("export", folder / "all")
    plain.one("serial", type="t", width=4)
    assert "without a definition" in plain.command("import", folder / "all", status=1).stderr
    gapless.one("serial", type="t", key="b")
    assert "gapless" in gapless.command("import", folder / "all", status=1).stderr


@pytest.mark.parametrize("text", ["'1.23457E+11'", "'5,000,001'", "'5.000'", "'12 '", "''", "NULL", f"'{2**63}'"])
def test_what_is_not_wholly_a_number_is_not_taken_over(daemon, store, text):
    store.sql("CREATE TABLE leaf_alloc (biz_tag varchar(9), max_id varchar(30))",
              f"INSERT INTO leaf_alloc VALUES ('a', '7'), ('b', {text})")
    assert "'b'" in daemon.refused("bad_request", "seed.import", source="leaf") and store.seeds() == []


@pytest.mark.parametrize("definition, allowed", [
    ({"format": "{seq:6}", "scramble": True}, False), ({"format": "{seq}{check:luhn}"}, False),
    ({"unique": "scope"}, False), ({"format": "1{seq:5}"}, False), ({"format": "{seq:8}"}, True),
    ({"format": "A{seq:6}"}, True), ({"format": "9{seq:9}"}, True), ({"start": 5}, True)])
def test_a_take_over_is_refused_where_the_type_could_print_the_old_numbers(local, definition, allowed):
    local.ok("serial.define", type="t", **definition)
    reply = local.ask("seed.import", source="redis", rows=[{"type": "t", "value": 600000}])
    assert reply["ok"] if allowed else "could print" in reply.get("message", "") and local.ok("seeds")["rows"] == []


def test_the_old_numbers_are_kept_clear_before_and_after_a_take_over(local):
    local.ok("serial.define", type="later", format="A{seq:3}")
    local.ok("seed.import", source="redis", rows=[{"type": "later", "value": 300}])
    assert "plain number" in local.refused("conflict", "serial.define", type="later", format="{seq:3}", scramble=True)
    local.ok("serial.define", type="later", format="B{seq:3}")

    local.ok("serial.define", type="used", format="{seq:3}", scramble=True, mode="strict")
    local.ids("serial", type="used", count=300)
    local.refused("conflict", "seed.import", source="redis", rows=[{"type": "used", "value": 300}])


def test_a_take_over_says_when_a_type_counts_in_other_rows(local):
    local.ok("serial.define", type="Shop", format="S{yyyy}-{seq}")
    local.ok("serial.define", type="plain", mode="strict")
    rows = [{"type": "plain", "value": 5}, {"type": "shop", "value": 5}]
    assert "warnings" not in local.ok("seed.import", source="redis", rows=rows[:1])
    assert "'Shop'" in local.ok("seed.import", source="redis", rows=rows)["warnings"][0]


def test_a_row_or_definition_that_is_not_a_number_stops_its_counter_alone(start, sqlite):
    daemon = start(sqlite)
    daemon.ok("serial.define", type="edited", start=5000)
    daemon.stop()
    sqlite.sql("INSERT INTO pk_seed VALUES ('text', '5,000', 1), ('real', 1e30, 1)",
               "UPDATE pk_definition SET body = replace(body, '5000', '\"5000\"')")
    for name, cause in ("text", "5,000"), ("real", "not a whole number"), ("edited", "damaged"):
        assert cause in (daemon if daemon.running() else daemon.start()).refused("conflict", "serial", type=name)
    assert daemon.one("serial", type="other") == "000001"


def test_leafs_routes_read_tags_as_leaf_does_after_a_take_over(web, store):
    daemon = web(store)
    assert daemon.fetch("/api/segment/get/own.type") == (200, "1")
    store.sql("CREATE TABLE leaf_alloc (biz_tag varchar(128), max_id bigint)",
              "INSERT INTO leaf_alloc VALUES ('order', 5001), ('a.b', 70), ('unused', 1)")
    daemon.ok("seed.import", source="leaf")
    asked = ["order", "order/", "order.json", "order;jsessionid=1", "order.json;a=b.c", "a.b/", "a.b.json", "unused"]
    assert [int(daemon.fetch(f"/api/segment/get/{tag}", "POST")[1]) for tag in asked] == [*range(5001, 5006), 70, 71, 1]
    assert {daemon.fetch(f"/api/segment/get/{tag}")[0] for tag in ("ordr", "order/x", "a.b")} == {404}
    assert len(store.seeds()) == 4


def test_tinyids_routes_and_its_stride(web, store, folder):
    (folder / "token").write_text("0f673adf80504e2e")
    daemon = web(store, "--http-token-file", str(folder / "token"))
    store.sql("CREATE TABLE tiny_id_info (biz_type varchar(63), max_id bigint, delta int, remainder int)",
              "INSERT INTO tiny_id_info VALUES ('test', 100, 1, 0), ('odd', 7, 2, 1)")
    assert "'odd' has a delta" in daemon.refused("conflict", "seed.import", source="tinyid") and store.seeds() == []
    daemon.ok("seed.import", source="tinyid", every_site=True)

    def ask(route, query="bizType=test&token=0f673adf80504e2e"):
        status, body = daemon.fetch(f"/tinyid/id/{route}?{query}", "POST", "batchSize=2")
        assert status == 200
        return body if route.endswith("Simple") else json.loads(body)
    assert ask("nextId") == {"data": [101, 102], "code": 200, "message": ""} and ask("nextIdSimple") == "103,104"
    assert ask("nextSegmentIdSimple") == "104,2104,10104,1,0"
    assert ask("nextSegmentId")["data"] == {"currentId": 10104, "loadingId": 12104, "maxId": 20104, "delta": 1,
                                            "remainder": 0}
    assert ask("nextId", "bizType=test&token=x")["code"] == 5 and ask("nextSegmentIdSimple", "bizType=test") == ""
    assert ask("nextId", "bizType=tset&token=0f673adf80504e2e")["code"] == 6
