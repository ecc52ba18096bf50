"""An export keeps its names in a store that compares them otherwise, or else is refused whole."""
import json
import subprocess

import pytest

from rig.common import BUILD
from rig.stores import seed_table

BILLS = {"mode": "gapless", "unique": "scope", "format": "{yyyy}-{seq}"}


def move(old, new, folder, status=0):
    old.command("export", folder / "all")
    return new.command("import", folder / "all", status=status).stderr


def bill(daemon, scope, key):
    return daemon.one("serial", type="Bill", scope=scope, key=key, date="2025-06-01")


@pytest.mark.parametrize("collation", ["utf8mb4_bin", "utf8mb4_general_ci"])
def test_names_in_any_letter_case_keep_their_records(start, mysql, folder, collation):
    mysql.sql(seed_table(collation))
    old, new = start(None), start(mysql)
    old.ok("serial.define", type="Bill", **BILLS)
    old.ok("serial.define", type="Exact", exact_scopes=True, **BILLS)
    bill(old, "ACME", "k")
    old.one("serial", type="Order")
    old.one("code.claim", type="Dept", rule="2", code="HQ")
    for scope in "aB", "Ab":
        old.one("serial", type="exact", scope=scope, key=scope, date="2025-06-01")

    assert move(old, new, folder) == ""
    assert [bill(new, "\uff41cme", key) for key in "kj"] == ["2025-1", "2025-2"]
    assert int(new.one("serial", type="ORDER")) > 1
    new.refused("conflict", "code.claim", type="dept", rule="2", code="HQ")
    assert new.one("serial", type="exact", scope="Ab", key="aB", date="2025-06-01") == "2025-2"


def test_a_spelling_that_only_the_old_collation_equated_keeps_its_name(start, mysql, folder):
    mysql.sql(seed_table("utf8mb4_general_ci"))
    old, new = start(mysql), start(None)
    old.ok("serial.define", type="Bill", **BILLS)
    assert [bill(old, scope, scope) for scope in ("Café", "Cafe")] == ["2025-1", "2025-2"]

    move(old, new, folder)
    assert bill(new, "cafe", "k") == "2025-3"


def test_a_name_that_is_spelled_otherwise_here_is_the_same_name(start, store, folder):
    old, new = start(None), start(store)
    for daemon, scope in (old, "\uff21cme"), (new, "acme"):
        daemon.ok("serial.define", type="t", mode="strict", format="{seq}", unique="scope")
        daemon.ids("serial", type="t", scope=scope, count=7 if daemon is old else 2)

    move(old, new, folder)
    assert new.one("serial", type="t", scope="ACME") == "8"
    assert [row["type"] for row in new.ok("seeds")["rows"]] == ["t##acme"]


@pytest.mark.parametrize("definition, op, fields, refused", [
    (("serial.define", BILLS), "serial", {"key": "k"}, True),
    (("rule.define", {"rule": "2", "register": True}), "code", {}, True),
    (("serial.define", {"unique": "scope"}), "serial", {}, False)])
def test_tenants_with_records_are_not_merged(start, mysql, folder, definition, op, fields, refused):
    mysql.sql(seed_table("utf8mb4_general_ci"))
    old, new = start(None), start(mysql)
    old.ok(definition[0], type="t", **definition[1])
    for scope in "café", "cafe":
        old.one(op, type="t", scope=scope, **fields)

    said = move(old, new, folder, status=int(refused))
    assert ("would mix their numbers" in said) == refused == (new.ok("seeds")["rows"] == [])
    new.one("serial", type="still-issuing")


def test_plain_types_that_merge_go_on_from_the_higher(start, mysql, folder):
    mysql.sql(seed_table("utf8mb4_bin"), "INSERT INTO pk_seed VALUES ('order ', 50, 1), ('Order', 900, 1)")
    old, new = start(mysql), start(None)
    move(old, new, folder)
    assert new.one("serial", type="order") == "000901"


@pytest.mark.parametrize("number, collation, name, warns", [
    (3, "utf8mb4_general_ci", "cafe", True), (2, "utf8mb4_uca1400_as_ci", "さくら", True),
    (2, "utf8mb4_uca1400_as_ci", "cafe", False), (3, "utf8mb4_uca1400_as_ci", "さくら", False),
    (2, "utf8mb4_bin", "さくら", False)])
def test_an_import_warns_where_spellings_may_not_be_listed(local, folder, number, collation, name, warns):
    lines = [{"pkseed_export": number, "collation": collation},
             {"table": "pk_seed", "row": {"type": name, "value": 5}}, {"end": 1}]
    (folder / "all").write_text("".join(json.dumps(line) + "\n" for line in lines))
    assert ("warning" in local.command("import", folder / "all").stderr) == warns
    assert local.one("serial", type=name) == "000006"


def old_export(folder, collation, scopes):
    """Each scope has counted to 5 in a year of its own."""
    body = {"name": "t", "format": "{yyyy}-{seq}", "zone": "UTC", "mode": "gapless", "start": 1, "unique": "scope"}
    rows = [{"table": "pk_definition", "row": {"kind": "serial", "name": "t", "body": json.dumps(body)}},
            *({"table": "pk_seed", "row": {"type": f"t#{2024 + place}#{scope}", "value": 5}}
              for place, scope in enumerate(scopes))]
    lines = [{"pkseed_export": 2, "collation": collation}, *rows, {"end": len(rows)}]
    (folder / "all").write_text("".join(json.dumps(line) + "\n" for line in lines))
    return folder / "all"


@pytest.mark.parametrize("collation, scopes, were_one", [
    ("utf8mb4_general_ci", ["Café", "Cafe"], True), ("utf8mb4_general_ci", ["мой", "мои"], False),
    ("latin1_swedish_ci", ["Häkan", "Hakan"], False)])
def test_only_the_old_collation_tells_which_accents_an_old_export_ignored(start, mysql, folder, collation, scopes,
                                                                          were_one):
    path = old_export(folder, collation, scopes)
    assert "does not say" in start(None).command("import", path, status=1).stderr

    mysql.sql(seed_table(collation))
    alike = start(mysql)
    alike.command("import", path)
    assert alike.one("serial", type="t", scope=scopes[0], date="2025-06-01", key="k") == f"2025-{6 if were_one else 1}"


@pytest.mark.parametrize("scopes, were_one", [(["Weiß", "Weiss"], False), (["Weiß", "\uff37EIß"], True)])
def test_an_old_export_of_the_default_collation_merges_only_what_that_did(local, folder, scopes, were_one):
    local.command("import", old_export(folder, "utf8mb4_uca1400_as_ci", scopes))
    assert local.one("serial", type="t", scope=scopes[0], date="2025-06-01", key="k") == f"2025-{6 if were_one else 1}"


def test_a_scope_that_ends_like_a_code_counter_keeps_its_numbers(start, mysql, folder):
    mysql.sql(seed_table("utf8mb4_bin"))
    old, new = start(None), start(mysql)
    for daemon, name in (old, "st"), (new, "\uff33t"):
        daemon.ok("serial.define", type=name, mode="strict", format="{scope}:{seq}")
    old.one("serial", type="st", scope="X-2-")

    move(old, new, folder)
    assert new.one("serial", type="st", scope="X-2-") == "X-2-:2"


def test_an_import_brings_no_type_that_is_named_like_a_row_here(start, folder):
    for ours, theirs in ("t", "t##s"), ("t##s", "t"):
        old, new = start(None), start(None)
        for daemon, name in (new, ours), (old, theirs):
            daemon.ok("serial.define", type=name, mode="gapless", unique="scope" if name == "t" else "type")
        assert "period or scope" in move(old, new, folder, status=1)
        (folder / "all").unlink()


def test_an_export_imports_from_a_pipe(start, folder):
    old, new = start(None), start(None)
    old.one("code", type="d", rule="2")
    old.command("export", folder / "all")
    subprocess.run([BUILD / "pkseed", "--endpoint", new.endpoint, "import", "/dev/stdin"],
                   input=(folder / "all").read_bytes(), check=True)
    assert new.one("code", type="d", rule="2") == "02"


def test_of_two_floors_for_one_parent_the_higher_holds(start, store, folder):
    old, new = start(None), start(store)
    for daemon, floor in (old, 30), (new, 10):
        daemon.ok("rule.define", type="d", rule="2", register=True, fill=True)
        daemon.ok("seed.raise", type="d-2-", value=floor)

    move(old, new, folder)
    assert "may have been issued" in new.refused("conflict", "code.claim", type="d", code="20")
    assert new.one("code", type="d") == "31"


def test_closings_that_fill_more_than_a_page_keep_their_scopes(start, mysql, folder):
    mysql.sql(seed_table("utf8mb4_bin"))
    old, new = start(None), start(mysql)
    old.ok("serial.define", type="Bill", **BILLS)
    bill(old, "ACME", "k")
    old.ok("serial.close", type="Bill", scope="ACME", before="2026-01-01")
    old.command("export", folder / "all")

    lines = (folder / "all").read_text().splitlines()
    (place,) = [n for n, line in enumerate(lines) if '"closed"' in line]
    more = [lines[place].replace("acme", f"t{n}") for n in range(2001)]
    end = json.dumps({"end": json.loads(lines[-1])["end"] + len(more)}, separators=(",", ":"))
    (folder / "all").write_text("\n".join([*lines[:place + 1], *more, *lines[place + 1:-1], end, ""]))
    new.command("import", folder / "all")

    assert bill(new, "ACME", "k") == "2025-1"
    new.refused("conflict", "serial", type="Bill", scope="ACME", key="j", date="2025-06-01")


@pytest.mark.parametrize("here", ["Café", "CAFÉ"])
def test_an_import_that_would_part_a_name_is_refused_before_it_begins(start, mysql, folder, here):
    mysql.sql(seed_table("utf8mb4_general_ci"))
    old, new = start(mysql), start(None)
    for daemon, scopes in (old, ["Cafe", "Café"]), (new, [here]):
        daemon.ok("serial.define", type="t", mode="strict", unique="scope")
        for scope in scopes:
            daemon.one("serial", type="t", scope=scope)

    assert "would part their numbers" in move(old, new, folder, status=1)
    assert new.one("serial", type="t", scope="Café") == "000002"


def test_an_import_that_would_join_two_names_by_one_spelling_is_refused_before_it_begins(start, mysql, folder):
    mysql.sql(seed_table("utf8mb4_general_ci"))
    old, new = start(None), start(mysql)
    old.ok("serial.define", type="t", mode="strict", unique="scope")
    for scope in "Weiss", "Weiß", "Weis":
        old.one("serial", type="t", scope=scope)

    assert "would mix their numbers" in move(old, new, folder, status=1)
    assert "import_unfinished" not in new.alerts()
