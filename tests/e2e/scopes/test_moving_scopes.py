"""One scope's export, as a move or as a copy, and scopes in the export of a whole store."""
import json
import zipfile

import pytest


def define(daemon):
    daemon.ok("serial.define", type="inv", format="I{seq:4}", mode="gapless", unique="scope")
    daemon.ok("serial.define", type="wide", format="{scope}-{seq:4}", mode="gapless")
    daemon.ok("rule.define", type="dept", rule="2|2", register=True)


def fill(daemon, scope):
    daemon.ok("serial.define", type="inv", scope=scope, format="A{seq:4}")
    for name in "inv", "wide":
        for key in "ab":
            daemon.one("serial", type=name, scope=scope, key=scope + key)
    daemon.ok("serial.void", type="inv", scope=scope, value="A0001", reason="spoiled")
    daemon.one("code", type="dept", scope=scope, label="Sales")


def move_out(daemon, file, scope="Acme"):
    daemon.ok("scope.retire", scope=scope, confirm=scope)
    daemon.command("export", file, "--scope", scope)
    return file


@pytest.fixture(params=["from the store", "into the store"])
def stores(request, start, store):
    old, new = start(store), start(None)
    if request.param == "into the store":
        old, new = new, old
    define(old)
    for scope in "Acme", "bolt":
        fill(old, scope)
    return old, new


def test_a_move_goes_on_in_a_store_in_use_and_can_come_back(stores, folder):
    old, new = stores
    define(new)
    new.one("serial", type="inv", scope="local", key="k", date="2020-01-01")
    new.ok("serial.define", type="cached", unique="scope")
    cached = int(new.one("serial", type="cached", scope="local"))
    old.ok("serial.close", type="inv", before="2021-01-01")

    assert "bolt" not in move_out(old, folder / "out", "ACME").read_text()
    new.command("import", folder / "out")
    assert int(new.one("serial", type="cached", scope="local")) == cached + 1
    assert new.one("serial", type="inv", scope="acme", key="Acmeb") == "A0002"
    assert new.one("serial", type="inv", scope="acme", key="c") == "A0003"
    assert new.one("serial", type="wide", scope="acme", key="c") == "Acme-0003"
    assert new.one("code", type="dept", scope="acme") == "02"

    new.refused("conflict", "serial", type="inv", scope="acme", key="late", date="2020-01-01")
    new.one("serial", type="inv", scope="local", key="late", date="2020-01-01")
    assert "another store" in old.refused("conflict", "scope.restore", scope="acme")
    new.command("import", folder / "out")

    new.ok("code.label", type="dept", scope="acme", code="01", label="Trade")
    new.ok("serial.define", type="inv", scope="acme", format="B{seq:4}")
    old.command("import", move_out(new, folder / "back"))
    assert old.one("serial", type="inv", scope="acme", key="d") == "B0004"
    assert "Trade" in repr(old.ok("code.children", type="dept", scope="acme"))
    assert old.ok("serial.audit", type="inv", scope="acme")["missing"] == 0
    assert "earlier move" in new.command("import", folder / "out", status=1).stderr


def test_a_copy_arrives_retired_and_never_becomes_a_move(stores, start, folder):
    old, new = stores
    old.command("export", folder / "copy", "--scope", "acme")
    new.command("import", folder / "copy")
    old.one("serial", type="inv", scope="acme", key="c")
    assert "retired" in new.refused("conflict", "serial", type="inv", scope="acme", key="c")
    new.refused("conflict", "scope.restore", scope="acme")

    third = start(None)
    new.command("export", folder / "again", "--scope", "acme")
    third.command("import", folder / "again")
    assert third.ok("scope.show", scope="acme")["state"] == "copy"
    third.ok("scope.restore", scope="acme", confirm="acme")

    new.command("import", move_out(old, folder / "move"))
    assert new.one("serial", type="inv", scope="acme", key="d") == "A0004"


def test_only_a_move_has_the_scramble_secret(start, store, folder):
    old, new, rival = start(None), start(store), start(None)
    for each, scope in (old, "Acme"), (rival, "bolt"):
        each.ok("serial.define", type="t", format="{seq:2}", mode="strict", unique="scope", scramble=True)
        each.one("serial", type="t", scope=scope)
    seen = old.ids("serial", type="t", scope="Acme", count=50)

    old.command("export", folder / "copy", "--scope", "acme")
    assert "scramble_key" not in (folder / "copy").read_text()
    new.command("import", folder / "copy")
    assert "secret" in new.refused("conflict", "scope.restore", scope="acme", confirm="acme")

    new.command("import", move_out(old, folder / "move"))
    assert not set(seen) & set(new.ids("serial", type="t", scope="acme", count=45))
    assert "another scramble secret" in rival.command("import", folder / "move", status=1).stderr


def test_a_scope_in_use_or_defined_otherwise_is_refused(start, store, folder):
    old, new = start(None), start(store)
    for each in old, new:
        define(each)
    for scope in "Acme", "bolt":
        old.one("serial", type="inv", scope=scope, key="theirs")

    new.one("serial", type="inv", scope="acme", key="ours")
    assert "in use in this store" in new.command("import", move_out(old, folder / "a"), status=1).stderr
    assert new.one("serial", type="inv", scope="acme", key="next") == "I0002"
    new.ok("scope.retire", scope="acme", confirm="acme")
    assert "in use in both" in new.command("import", folder / "a", status=1).stderr

    new.ok("serial.define", type="inv", scope="bolt", format="I0{seq:3}")
    assert "without a definition" in new.command("import", move_out(old, folder / "b", "bolt"), status=1).stderr


def count_by_scope(daemon, mode="gapless"):
    daemon.ok("serial.define", type="bill", format="{scope}-{seq:4}", mode=mode)


def count_as_one(daemon, mode="gapless"):
    daemon.ok("serial.define", type="bill", format="B{seq:4}", mode=mode)


@pytest.mark.parametrize("mode", ["strict", "gapless"])
def test_a_type_that_once_counted_by_scope_brings_the_scopes_numbers(stores, folder, mode):
    old, new = stores
    count_by_scope(old, mode)
    assert old.one("serial", type="bill", scope="Acme", key="a") == "Acme-0001"
    for each in old, new:
        count_as_one(each, mode)

    new.command("import", move_out(old, folder / "out"))
    assert new.one("serial", type="bill", key="shared") == "B0001"

    count_by_scope(new, mode)
    assert new.one("serial", type="bill", scope="Acme", key="b") == "Acme-0002"
    assert new.one("serial", type="bill", scope="Acme", key="a") == "Acme-0001"


def test_a_type_whose_shared_counter_stays_behind_arrives_retired(stores, folder):
    old, new = stores
    count_by_scope(old)
    old.one("serial", type="bill", scope="Acme", key="a")
    count_as_one(old)
    assert old.one("serial", type="bill", key="shared") == "B0001"

    old.ok("scope.retire", scope="Acme", confirm="Acme")
    assert "'bill' no longer counts by scope" in old.command("export", folder / "out", "--scope", "Acme").stderr
    new.command("import", folder / "out")
    assert "retired" in new.refused("conflict", "serial", type="bill", key="next")
    assert "another store" in new.refused("conflict", "type.restore", type="bill")

    old.command("import", move_out(new, folder / "back"))
    assert old.one("serial", type="bill", key="next") == "B0002"

    new.command("restore-type", "bill", "--confirm", "bill")
    assert new.one("serial", type="bill", key="own") == "B0001"


def test_a_type_that_once_counted_by_scope_stops_nothing_in_the_new_store(start, store, folder):
    old, by_scope, with_codes = start(None), start(store), start(None)
    count_by_scope(old)
    old.one("serial", type="bill", scope="Acme", key="a")
    count_as_one(old)
    move_out(old, folder / "out")

    count_by_scope(by_scope)
    assert "another definition" in by_scope.command("import", folder / "out", status=1).stderr
    assert by_scope.one("serial", type="bill", scope="bolt", key="a") == "bolt-0001"

    with_codes.ok("rule.define", type="bill", rule="2|2")
    with_codes.one("code", type="bill")
    assert "define it here first" in with_codes.command("import", folder / "out", status=1).stderr
    assert with_codes.one("code", type="bill") == "02"


def test_an_unfinished_import_stops_its_own_scope_alone(stores, folder):
    old, new = stores
    define(new)
    move_out(old, folder / "out")
    new.ok("store.import", scope="Acme", move=1, stage="begin", stamp=7)

    new.refused("conflict", "serial", type="inv", scope="acme", key="c")
    assert "not finished" in new.refused("conflict", "scope.restore", scope="acme", confirm="acme")
    new.one("serial", type="inv", scope="local", key="k")

    new.command("import", folder / "out")
    new.refused("conflict", "store.import", scope="Acme", move=1, stage="end", stamp=7)
    assert new.one("serial", type="inv", scope="acme", key="c") == "A0003"


def test_scopes_in_other_letter_case_move_one_by_one(start, store, folder):
    old, new = start(store), start(None)
    old.ok("serial.define", type="t", mode="strict", unique="scope", exact_scopes=True)
    old.ids("serial", type="t", scope="001aB", count=2)
    old.ids("serial", type="t", scope="001Ab", count=5)

    new.command("import", move_out(old, folder / "first", "001aB"))
    old.command("export", folder / "copy", "--scope", "001Ab")
    assert "move" not in json.loads((folder / "copy").read_text().splitlines()[0])

    new.command("import", move_out(old, folder / "second", "001Ab"))
    assert [new.one("serial", type="t", scope=scope) for scope in ("001aB", "001Ab")] == ["000003", "000006"]


@pytest.mark.slow
def test_long_ledgers_move_whole(start, store, folder):
    old, new = start(store), start(None)
    define(old)
    for number in range(1010):
        for name in "inv", "wide":
            old.one("serial", type=name, scope="Acme", key=f"k{number}")

    new.command("import", move_out(old, folder / "out"))
    for name in "inv", "wide":
        assert new.ok("serial.audit", type=name, scope="acme")["issued"] == 1010


def test_a_whole_export_carries_definitions_ranges_and_states(stores, folder):
    old, new = stores
    old.ok("serial.define", type="tax", mode="gapless", unique="scope", ranges=True, known_scopes=True)
    for scope in "Acme", "idle":
        old.ok("scope.add", scope=scope)
    old.ok("range.add", type="tax", scope="acme", first=500, last=600, reference="R-1")
    old.one("serial", type="tax", scope="acme", key="k")
    old.ok("scope.retire", scope="bolt", confirm="bolt")
    old.ok("scope.erase", scope="bolt", confirm="bolt")
    old.command("export", folder / "all")

    for _ in range(2):
        new.command("import", folder / "all")
    assert new.ok("serial", type="tax", scope="acme", key="k")["reference"] == "R-1"
    assert new.one("serial", type="tax", scope="acme", key="next") == "000501"
    assert new.one("serial", type="inv", scope="acme", key="c") == "A0003"
    assert {row["scope"]: row["state"] for row in new.ok("scopes")["rows"]} == {
        "Acme": "active", "bolt": "erased", "idle": "active"}


def test_a_workbook_is_named_as_one(local, folder):
    with zipfile.ZipFile(folder / "list.xlsx", "w") as book:
        book.writestr("xl/workbook.xml", "<workbook/>")
    assert "Excel workbook" in local.command("import", folder / "list.xlsx", status=1).stderr
