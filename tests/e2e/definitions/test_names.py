"""Names that differ for pkseed and are one row for the table, or that look like parts of another name."""
import unicodedata

import pytest

from rig.common import eventually

BINARY = "CREATE TABLE pk_seed (type varchar(191) PRIMARY KEY, value bigint, version bigint) COLLATE utf8mb4_bin"
BILLS = {"mode": "gapless", "unique": "scope"}
YEARLY = {"format": "{yyyy}-{seq:4}", "unique": "scope"}
SPELLINGS = [("école", "École"), ("café", unicodedata.normalize("NFD", "café")), ("dept", "de\u200bpt"),
             ("de\u200bpt", "dept"), ("ab", "\uff41b")]


@pytest.mark.parametrize("mode", ["cached", "strict"])
def test_another_spelling_of_a_scope_cannot_reopen_what_was_closed_or_pruned(start, mysql, mode):
    daemon = start(mysql)
    for number, (first, other) in enumerate(SPELLINGS):
        name = f"t{number}"
        daemon.ok("serial.define", type=name, mode=mode, **YEARLY)
        daemon.one("serial", type=name, scope=other, date="2025-06-01")
        assert daemon.one("serial", type=name, scope=first, date="2024-06-01") == "2024-0001"

        daemon.ok("serial.close", type=name, scope=first, before="2025-01-01")
        assert "closed" in daemon.refused("conflict", "serial", type=name, scope=other, date="2024-06-01")
        assert daemon.ok("serial.prune", type=name)["pruned"] == 1

    newcomer = start(mysql)
    for number, (first, other) in enumerate(SPELLINGS):
        asked = {"type": f"t{number}", "scope": other}
        assert not newcomer.ok("serial.continue", last="2024-0000", **asked)["changed"]
        assert not newcomer.ok("serial.continue", last="2024-0001", **asked)["changed"]
        assert "pruned" in newcomer.refused("conflict", "serial", date="2024-06-01", **asked)
        assert newcomer.one("serial", date="2026-06-01", **asked) == "2026-0001"
        assert newcomer.one("serial", type=f"t{number}", scope="third", date="2024-06-01") == "2024-0001"
    assert newcomer.ok("seed.recover")["counters"] == 0


def test_a_pruned_scope_stays_pruned_in_a_store_that_equates_more(start, sqlite, mysql, folder):
    old, new = start(sqlite), start(mysql)
    old.ok("serial.define", type="t", **YEARLY)
    old.one("serial", type="t", scope="école", date="2024-06-01")
    old.ok("serial.close", type="t", scope="école", before="2025-01-01")
    old.ok("serial.prune", type="t")

    old.command("export", folder / "all")
    assert new.command("import", folder / "all").stderr == ""
    assert "pruned" in new.refused("conflict", "serial", type="t", scope="École", date="2024-06-01")


def test_another_spelling_of_a_type_in_use_cannot_be_defined_as_if_new(start, mysql):
    daemon = start(mysql)
    for number, (first, other) in enumerate(SPELLINGS):
        first, other = f"x-{number}{first}", f"x-{number}{other}"
        assert daemon.ids("code", type=first, rule="2", count=2) == ["01", "02"]
        assert first in daemon.refused("conflict", "rule.define", type=other, rule="2", register=True, fill=True)

    daemon.one("code", type="café-bar", rule="3")
    daemon.one("code", type="cafe", rule="3")
    daemon.ok("rule.define", type="café", rule="2")


def test_pruning_leaves_a_code_type_that_is_named_like_a_period(start, store):
    daemon = start(store)
    daemon.ok("serial.define", type="p", **YEARLY)
    daemon.one("serial", type="p", scope="x", date="2024-06-01")
    assert daemon.one("code", type="p#2024#x", rule="2") == "01"

    daemon.ok("serial.close", type="p", before="2025-01-01")
    assert daemon.ok("serial.prune", type="p")["pruned"] == 1
    assert daemon.one("code", type="p#2024#x", rule="2") == "02"


def test_a_code_type_shares_nothing_with_a_scope_that_it_is_named_like(local):
    local.ok("rule.define", type="a", rule="2", register=True)
    assert local.one("code", type="a", scope="b", key="k") == "01"

    local.refused("conflict", "code", type="a##b", rule="2", key="k")
    assert local.one("code", type="a##b", rule="2", key="j") == "01"
    local.refused("conflict", "code", type="a", scope="b", key="j")
    assert "'##'" in local.refused("bad_request", "rule.define", type="a##b", rule="2", register=True)
    assert "'##'" in local.refused("bad_request", "code", type="a#", rule="2", scope="b")


def test_an_import_warns_if_this_store_tells_apart_what_the_other_did_not(start, mysql, folder):
    old = start(mysql)
    old.one("serial", type="order")
    old.command("export", folder / "plain")
    old.one("serial", type="заказ")
    assert old.one("serial", type="Заказ") == "000002"
    old.command("export", folder / "all")

    new = start(None)
    assert new.command("import", folder / "plain").stderr == ""
    assert "'заказ'" in new.command("import", folder / "all", "--dry-run").stderr
    assert old.command("import", folder / "all").stderr == ""


def test_an_import_warns_if_letter_case_begins_to_matter(start, sqlite, mysql, folder):
    mysql.sql(BINARY)
    old = start(sqlite)
    old.one("serial", type="Order")
    old.command("export", folder / "all")
    assert "'Order'" in start(mysql).command("import", folder / "all").stderr


@pytest.mark.parametrize("op, fields", [
    ("serial.continue", {"type": "счёт", "last": "50"}), ("serial.continue", {"type": "акт#2031", "last": "50"}),
    ("serial.import", {"type": "счёт", "rows": [{"last": "50"}]}), ("serial.start", {"type": "акт#2031", "after": 50}),
    ("serial", {"type": "акт#2031"}), ("seed.raise", {"type": "счёт", "value": 50}),
    ("seed.raise", {"type": "акт#2031", "value": 50}), ("seed.raise", {"type": "отдел-2-", "value": 50}),
    ("seed.import", {"source": "redis", "rows": [{"type": "план", "value": 1}, {"type": "счёт", "value": 50}]}),
    ("seed.import", {"source": "redis", "rows": [{"type": "Счёт", "value": 0}, {"type": "отдел-2-", "value": 5}]}),
    ("store.import", {"table": "pk_seed", "format": 2, "rows": [{"type": "счёт", "value": 50}]})])
def test_no_row_is_made_under_another_spelling_of_a_defined_type(start, mysql, op, fields):
    daemon = start(mysql)
    daemon.ok("serial.define", type="Счёт", mode="gapless")
    daemon.ok("serial.define", type="Акт", mode="gapless", format="{yyyy}-{seq}")
    daemon.ok("rule.define", type="Отдел", rule="2", register=True)
    assert "spell it that way" in daemon.refused("conflict", op, **fields) and mysql.seeds() == []
    assert [daemon.one("serial", type="Счёт", key="k"), daemon.one("serial", type="Акт", key="k", date="2031-01-01"),
            daemon.one("code", type="Отдел")] == ["000001", "2031-1", "01"]


def test_another_spelling_is_free_where_it_gets_round_nothing(start, mysql):
    daemon = start(mysql)
    daemon.ok("serial.define", type="Счёт", mode="strict")
    daemon.ok("serial.define", type="Чек", mode="gapless")
    daemon.one("serial", type="Счёт"), daemon.one("serial", type="Чек", key="k")
    daemon.ok("seed.raise", type="счёт", value=50)
    daemon.ok("seed.raise", type="счёт#1", value=7)
    assert [daemon.one("serial", type=name) for name in ("Счёт", "счёт#1", "счёт#2")] == ["000051", "000008", "000001"]
    daemon.refused("conflict", "serial.continue", type="чек", last="50")


@pytest.mark.parametrize("op, definition, row", [
    ("serial", ("serial.define", {"format": "Z{seq:4}"}), "счёт"),
    ("code", ("rule.define", {"rule": "2", "register": True}), "счёт-2-")])
def test_a_defined_type_does_not_follow_a_row_that_another_writer_spelled_otherwise(start, mysql, op, definition, row):
    daemon = start(mysql)
    daemon.ok(definition[0], type="Счёт", **definition[1])
    mysql.sql(f"INSERT INTO pk_seed VALUES ('{row}', 7, 1)")
    assert row in daemon.refused("conflict", op, type="Счёт")
    mysql.sql(f"UPDATE pk_seed SET type = '{row.capitalize()}'")
    assert eventually(lambda: daemon.ask(op, type="Счёт").get("ids")) in (["Z0008"], ["08"])


def moves(old, new, folder, cause):
    """An import with a cause is refused for it, and changes nothing."""
    old.command("export", folder / "all")
    said = new.command("import", folder / "all", status=1 if cause else 0).stderr
    assert not cause or (cause in said and new.ok("seeds")["rows"] == new.ok("serials")["rows"] == [])
    new.one("serial", type="still-issuing")


@pytest.mark.parametrize("name, scope, cause", [("Bill", "a", "'Bill"), ("bill", "ACME", "ACME"), ("bill", "a", None)])
def test_keys_in_lower_case_do_not_go_where_case_matters(start, mysql, folder, name, scope, cause):
    mysql.sql(BINARY)
    old, new = start(None), start(mysql)
    old.ok("serial.define", type=name, **BILLS)
    value = old.one("serial", type=name, scope=scope, key="k")
    moves(old, new, folder, cause)
    assert cause or new.one("serial", type=name, scope=scope, key="k") == value


@pytest.mark.parametrize("definition, requests, cause", [
    (("serial.define", {"mode": "gapless"}), [("serial", {"type": "счёт"})], "'счёт'"),
    (("serial.define", {"format": "{scope}-{seq}"}), [("serial", {"type": "счёт#a#b"})], "'счёт#a#b'"),
    (("rule.define", {"rule": "2", "register": True}), [("code", {"type": "счёт", "rule": "2"})], "'счёт-2-'"),
    (("serial.define", BILLS), [("serial", {"scope": each, "key": "k"}) for each in ("Москва", "москва")], "Москва"),
    (("rule.define", {"rule": "2", "register": True}), [("code", {"scope": each}) for each in ("é", "e\u0301")], "é"),
    (("serial.define", BILLS), [("serial", {"scope": each, "key": "k"}) for each in ("café", "cafe")], None),
    (("serial.define", {"unique": "scope"}), [("serial", {"scope": each}) for each in ("Москва", "москва")], None),
    (("serial.define", {}), [("serial", {"type": each}) for each in ("Чек", "чек")], None)])
def test_an_import_does_not_merge_what_must_stay_apart(start, mysql, folder, definition, requests, cause):
    old, new = start(None), start(mysql)
    old.ok(definition[0], type="Счёт", **definition[1])
    for op, fields in requests:
        old.one(op, **{"type": "Счёт", **fields})
    moves(old, new, folder, cause)


def test_tenants_that_differ_in_case_do_not_merge_on_sqlite(start, mysql, folder):
    mysql.sql(BINARY)
    old = start(mysql)
    old.ok("serial.define", type="bill", **BILLS)
    for scope in "ACME", "acme":
        old.one("serial", type="bill", scope=scope, key="k")
    moves(old, start(None), folder, "ACME")


def test_an_adopted_row_with_a_trailing_space_is_its_type(start, mysql, folder):
    mysql.sql(BINARY, "INSERT INTO pk_seed VALUES ('order ', 50, 1), ('bill ', 50, 1)")
    old, new = start(mysql), start(None)
    assert old.one("serial", type="order") == "000051"
    moves(old, new, folder, None)
    assert int(new.one("serial", type="order")) > 51

    old.ok("serial.define", type="bill", mode="gapless")
    old.refused("conflict", "serial.continue", type="bill", last="150")


def test_a_defined_type_is_retired_under_its_own_spelling(start, mysql):
    daemon = start(mysql)
    daemon.ok("serial.define", type="Акт")
    daemon.one("serial", type="Акт")
    assert "spell it that way" in daemon.refused("conflict", "type.retire", type="акт", confirm="акт")
