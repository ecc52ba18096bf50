"""Spellings of one name, names that stay apart, and names that look like parts of others."""
import json
import os
import random
import time
import unicodedata

import pytest

from helpers import in_parallel, pipelined
from rig.common import STORES
from rig.stores import NARROW, seed_table

BILLS = {"mode": "gapless", "unique": "scope"}
YEARLY = {"format": "{yyyy}-{seq:4}", "unique": "scope"}
SPELLINGS = [("Café", "Cafe\u0301"), ("Müller", "MÜLLER"), ("acme", "acme\u00a0"), ("dept", "de\u200bpt"),
             ("ab", "\uff21\uff22"), ("Straße", "STRASSE"), ("\u3392", "mhz")]
ADOPTED = ["mysql-utf8mb4_bin", "mysql-utf8mb4_general_ci", "postgresql-adopted"]
TOKEN = "a-limited-token-0123456789"


@pytest.fixture(params=[*STORES, *(name for name in ADOPTED if name.split("-")[0] in STORES)])
def any_store(request):
    kind, _, collation = request.param.partition("-")
    store = request.getfixturevalue(kind)
    if collation == "adopted":
        store.sql(NARROW.replace("30", "191"))
    elif collation:
        store.sql(seed_table(collation))
    return store


def test_two_spellings_of_a_scope_share_numbers_keys_closings_and_listings(start, any_store):
    daemon = start(any_store)
    daemon.ok("serial.define", type="bill", format="{scope}/{yyyy}/{seq}", **BILLS)
    other_daemon = start(any_store)

    def bill(asked, scope, key, date="2025-06-01"):
        return asked.ask("serial", type="bill", scope=scope, key=key, date=date)
    for first, other in SPELLINGS:
        assert bill(daemon, first, "a")["ids"] == bill(other_daemon, other, "a")["ids"] == [f"{first}/2025/1"]
        assert bill(other_daemon, other, "b")["ids"] == [f"{first}/2025/2"]

        daemon.ok("serial.void", type="BILL", scope=other, value=f"{first}/2025/2", reason="spoiled")
        audit = daemon.ok("serial.audit", type="bill", scope=other, date="2025-06-01")
        assert (audit["whole"], audit["issued"], audit["void"]) == (True, 1, 1)

        daemon.ok("serial.close", type="bill", scope=first, before="2025-01-01")
        assert "closed" in bill(other_daemon, other, "c", date="2024-06-01")["message"]
    assert {row["type"] for row in daemon.ok("seeds")["rows"]} == {f"bill#2025#{first}" for first, _ in SPELLINGS}


def test_two_spellings_of_a_type_share_its_definition_keys_and_claims(start, any_store):
    daemon = start(any_store)
    for first, other in SPELLINGS:
        daemon.ok("serial.define", type=first, mode="gapless", format="N{seq}")
        assert [daemon.one("serial", type=name, key=key) for name, key in [(other, "a"), (first, "a"), (first, "b")]
                ] == ["N1", "N1", "N2"]
        daemon.refused("conflict", "seed.raise", type=other, value=50)
        daemon.refused("conflict", "seed.import", source="redis", rows=[{"type": other, "value": 50}])

        daemon.ok("rule.define", type=other, rule="2")
        daemon.one("code.claim", type=first, code="HQ")
        daemon.refused("conflict", "code.claim", type=other, code="HQ")

        assert daemon.ok("type.retire", type=other, confirm=other)["type"] == first
        assert "retired" in daemon.ask("serial", type=first, key="c")["message"]


def test_daemons_that_meet_two_spellings_at_once_agree_on_one_name(start, any_store):
    daemons = [start(any_store)]
    daemons[0].ok("serial.define", type="bill", format="{scope}/{seq}", **BILLS)
    daemons.append(start(any_store))

    def work(number):
        spelling = ["Café", "CAFE\u0301"][number]
        return pipelined(daemons[number].endpoint, [
            {"op": "serial", "type": "bill", "scope": f"{spelling}{n}", "key": spelling} for n in range(300)])
    for ours, theirs in zip(*in_parallel(2, work)):
        assert ours["ok"] and theirs["ok"], (ours, theirs)
        name = ours["ids"][0].split("/")[0]
        assert {*ours["ids"], *theirs["ids"]} == {f"{name}/1", f"{name}/2"}


def fold(spelling):
    visible = spelling.replace("\u200b", "").replace("\u00ad", "")
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", visible).casefold()).strip()


def random_spellings(count):
    rng, pieces = random.Random(1), "aAeEéÉsSß\u0301\u200b\u00ad\u00a0\uff41\u212aкКk"
    return ["x" + "".join(rng.choices(pieces, k=rng.randint(1, 3))) for _ in range(count)]


def numbers_given(daemon, scopes):
    daemon.ok("serial.define", type="t", mode="strict", format="{seq}", unique="scope")
    return [int(daemon.one("serial", type="t", scope=scope)) for scope in scopes]


def test_scopes_are_one_exactly_when_unicode_folds_them_alike(local):
    scopes = random_spellings(500)
    folded = [fold(scope) for scope in scopes]
    assert numbers_given(local, scopes) == [folded[:place + 1].count(each) for place, each in enumerate(folded)]


@pytest.mark.parametrize("collation", ["utf8mb4_general_ci", "utf8mb4_unicode_ci"])
def test_what_the_collation_takes_for_one_row_is_one_name_in_every_respect(start, mysql, collation):
    mysql.sql(seed_table(collation))
    daemon = start(mysql)
    daemon.ok("serial.define", type="bill", format="{scope}/{yyyy}/{seq}", **BILLS)
    assert [daemon.one("serial", type="bill", scope=scope, key=key, date=f"{year}-06-01")
            for scope, key, year in [("Café", "a", 2025), ("cafe", "a", 2025), ("CAFE", "b", 2026)]] == [
        "Café/2025/1", "Café/2025/1", "Café/2026/1"]


@pytest.mark.parametrize("collation, names", [
    ("utf8mb4_bin", ["Order", "order", "órder"]), ("utf8mb4_unicode_520_ci", ["\U0001f600", "\U0001f601", "e"])])
def test_rows_that_the_table_keeps_apart_stay_apart(start, mysql, collation, names):
    """The connection's own collation equates them."""
    def add_rows(prefix):
        mysql.sql(*(f"INSERT INTO pk_seed VALUES ('{prefix}{name}', {place}00, 1)" for place, name in enumerate(names)))
    mysql.sql(seed_table(collation))
    add_rows("before")
    daemon = start(mysql)
    add_rows("after")

    requests = [{"op": "serial", "type": prefix + name} for prefix in ("before", "after") for name in names]
    assert [int(reply["ids"][0]) for reply in pipelined(daemon.endpoint, requests)] == [1, 101, 201] * 2


def test_an_end_that_the_table_ignores_makes_no_other_scope(start, mysql):
    mysql.sql(seed_table("utf8mb4_unicode_ci"))
    daemon = start(mysql)
    daemon.ok("serial.define", type="bill", format="{seq}", **BILLS)
    scopes = ["acme", "acme \u0301\u034f \u200e\u0591", "acme\u00a0", "acme !"]
    assert [daemon.one("serial", type="bill", scope=scope, key="k") for scope in scopes] == ["1"] * 4
    assert [row["type"] for row in daemon.ok("seeds")["rows"]] == ["bill##acme", "bill##acme !"]


def test_a_spelling_that_folds_to_one_name_and_collates_to_another_is_refused(start, mysql):
    mysql.sql(seed_table("utf8mb4_general_ci"))
    daemon = start(mysql)
    assert numbers_given(daemon, ["cafe", "cafe\u0301"]) == [1, 1]
    assert "could mean" in daemon.refused("conflict", "serial", type="t", scope="caf\u00e9")


@pytest.mark.parametrize("name", ["t##s", "t\uff03\uff03s", "T#2025"])
def test_no_type_is_named_like_a_row_of_another_whichever_comes_first(daemon, name):
    daemon.ok("serial.define", type=name, mode="strict")
    assert "period or scope" in daemon.refused("conflict", "serial.define", type="t", **BILLS)

    daemon.ok("serial.define", type="other-t", **BILLS)
    assert "period or scope" in daemon.refused("conflict", "serial.define", type=f"other-{name}")


@pytest.mark.parametrize("mark", ["#", "\uff03", "\ufe5f"])
def test_a_type_with_scopes_has_no_mark_in_its_name_however_that_is_spelled(local, mark):
    assert "cannot have '#'" in local.refused("bad_request", "serial.define", type=f"t{mark}1", **BILLS)


def test_exact_scopes_cannot_come_on_after_a_scope_was_closed(local):
    local.ok("serial.define", type="t", **YEARLY)
    local.ok("serial.close", type="t", scope="aB", before="2025-01-01")
    assert "cannot change" in local.refused("conflict", "serial.define", type="t", exact_scopes=True)


def test_a_daemon_that_has_not_heard_of_exact_scopes_lets_no_tenant_reach_another(web, start, store, folder):
    (folder / "tokens").write_text(f"{TOKEN} manage app bill scope=001aB\n")
    late, early = web(store, "--tokens-file", str(folder / "tokens")), start(store)
    early.ok("serial.define", type="bill", format="{seq}", exact_scopes=True, **BILLS)
    early.one("serial", type="bill", scope="001Ab", key="k")

    body = json.dumps({"type": "bill", "scope": "001Ab", "value": "1", "reason": "not mine"})
    assert late.fetch("/v1/serial.void", "POST", body, Authorization=f"Bearer {TOKEN}")[0] in (403, 503)
    assert early.ok("serial.audit", type="bill", scope="001Ab")["void"] == 0


def test_a_retry_on_a_scrambled_type_that_is_named_like_a_period_gets_its_own_values(local):
    local.ok("serial.define", type="t#2024", format="{seq:6}", mode="strict", scramble=True)
    assert local.ids("serial", type="t#2024", key="k", count=3) == local.ids("serial", type="t#2024", key="k", count=3)


def test_two_names_that_a_new_collation_takes_for_one_row_are_refused(start, mysql):
    mysql.sql(seed_table("latin1_swedish_ci"))
    daemon = start(mysql)
    daemon.ok("serial.define", type="t", mode="strict", **YEARLY)
    for scope, year in ("Häkan", 2024), ("Hakan", 2025):
        daemon.one("serial", type="t", scope=scope, date=f"{year}-06-01")
    assert "'Häkan'" in daemon.refused("conflict", "table.widen")

    daemon.stop()
    mysql.sql("ALTER TABLE pk_seed CONVERT TO CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci")
    assert "one row" in daemon.start().refused("conflict", "serial", type="t", scope="Hakan", date="2024-06-01")


def test_plain_types_are_not_folded_where_the_java_service_minds_case(start, mysql):
    mysql.sql(seed_table("utf8mb4_bin"), "INSERT INTO pk_seed VALUES ('order', 50, 1)")
    daemon = start(mysql)
    assert [daemon.one("serial", type=name) for name in ("order", "Order")] == ["000051", "000001"]


def test_a_row_that_another_writer_spelled_otherwise_is_the_type_s(start, mysql):
    daemon = start(mysql)
    daemon.ok("serial.define", type="Счёт", format="Z{seq:4}")
    mysql.sql("INSERT INTO pk_seed VALUES ('счёт', 7, 1)")
    assert daemon.one("serial", type="Счёт") == "Z0008"


def test_an_adopted_row_with_a_trailing_space_is_its_type_and_can_be_audited(start, mysql):
    mysql.sql(seed_table("utf8mb4_bin"), "INSERT INTO pk_seed VALUES ('order ', 50, 1), ('bill ', 50, 1)")
    daemon = start(mysql)
    assert daemon.one("serial", type="order") == "000051"

    daemon.ok("serial.define", type="bill", mode="gapless")
    assert daemon.one("serial", type="bill", key="k") == "000051"
    audit = daemon.ok("serial.audit", type="bill")
    assert (audit["whole"], audit["issued"]) == (True, 1)
    daemon.refused("conflict", "serial.continue", type="bill", last="150")


def test_a_name_has_a_limited_number_of_spellings_and_must_be_visible(local):
    for count in range(100):
        local.one("serial", type="a" + "\u200b" * (count // 10) + "b" + "\u00ad" * (count % 10))
    assert "100 ways" in local.refused("bad_request", "serial", type="\uff41b")
    assert "invisible" in local.refused("bad_request", "serial", type="\u200b\u00a0")


def test_exact_scopes_keep_letter_case_apart(start, any_store):
    daemon = start(any_store)
    assert "'unique'" in daemon.refused("bad_request", "serial.define", type="bill", exact_scopes=True)
    daemon.ok("serial.define", type="bill", format="{scope}/{yyyy}/{seq}", exact_scopes=True, **BILLS)
    daemon.ok("rule.define", type="dept", rule="2", register=True, exact_scopes=True)

    for scope in "001aB", "001Ab":
        assert daemon.one("serial", type="bill", scope=scope, key="k", date="2025-06-01") == f"{scope}/2025/1"
        assert daemon.one("code", type="dept", scope=scope, key="k") == "01"
    assert daemon.one("serial", type="bill", scope="001\uff41B", key="j", date="2025-06-01") == "001aB/2025/2"

    daemon.ok("serial.close", type="bill", scope="001aB", before="2026-01-01")
    assert daemon.one("serial", type="bill", scope="001Ab", key="j", date="2025-06-01") == "001Ab/2025/2"
    assert {row["scope"] for row in daemon.ok("serial.audit", type="bill", period="2025")["rows"]} == {"001aB", "001Ab"}

    assert "exact scopes" in daemon.refused("bad_request", "seed.raise", type="dept-2-#001aB", value=50)
    assert "invisible" in daemon.refused("bad_request", "code", type="dept", scope="\u200b")
    for op, name in ("serial.define", "bill"), ("rule.define", "dept"):
        fields = {"rule": "2"} if name == "dept" else {}
        assert "cannot change" in daemon.refused("conflict", op, type=name, exact_scopes=False, **fields)


def test_a_grant_follows_the_name_and_minds_exact_scopes(web, store, folder):
    (folder / "tokens").write_text(f"{TOKEN} issue app Счёт exact scope=Müller\n")
    daemon = web(store, "--tokens-file", str(folder / "tokens"))
    daemon.ok("serial.define", type="счёт", unique="scope")
    daemon.ok("serial.define", type="exact", unique="scope", exact_scopes=True)

    def status(name, scope):
        body = json.dumps({"type": name, "scope": scope})
        return daemon.fetch("/v1/serial", "POST", body, Authorization=f"Bearer {TOKEN}")[0]
    assert [status("СЧЁТ", scope) for scope in ("MÜLLER", "Mu\u0308ller", "Muller")] == [200, 200, 403]
    assert [status("exact", scope) for scope in ("Müller", "Mu\u0308ller", "MÜLLER")] == [200, 200, 403]


@pytest.mark.parametrize("exact", [False, True])
def test_reconcile_goes_by_the_name(start, store, folder, exact):
    daemon = start(store, clock=True)
    daemon.ok("serial.define", type="bill", format="{seq}", exact_scopes=exact, **BILLS)
    for key, scope in enumerate(["Müller", "MÜLLER"]):
        daemon.one("serial", type="bill", scope=scope, key=str(key))

    path = folder / "list.csv"
    path.write_text(f"tenant,number\nMu\u0308ller,1\nMÜLLER,{1 if exact else 2}\n")
    os.utime(path, (time.time() + 7200,) * 2)
    assert "problems: 0" in daemon.command("reconcile", "bill", path, "--column", "number", "--scope-column", "tenant",
                                           "--void-unused").stdout


@pytest.mark.parametrize("mode", ["cached", "strict"])
def test_another_spelling_of_a_scope_cannot_reopen_what_was_pruned(start, store, mode):
    daemon = start(store)
    daemon.ok("serial.define", type="t", mode=mode, **YEARLY)
    for first, other in SPELLINGS:
        daemon.one("serial", type="t", scope=other, date="2025-06-01")
        assert daemon.one("serial", type="t", scope=first, date="2024-06-01") == "2024-0001"
        daemon.ok("serial.close", type="t", scope=first, before="2025-01-01")
    assert daemon.ok("serial.prune", type="t")["pruned"] == len(SPELLINGS)

    newcomer = start(store)
    for _, other in SPELLINGS:
        assert not newcomer.ok("serial.continue", type="t", scope=other, last="2024-0001")["changed"]
        newcomer.refused("conflict", "serial", type="t", scope=other, date="2024-06-01")
        assert newcomer.one("serial", type="t", scope=other, date="2026-06-01") == "2026-0001"
    assert newcomer.one("serial", type="t", scope="third", date="2024-06-01") == "2024-0001"
    assert newcomer.ok("seed.recover")["counters"] == 0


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


def test_a_scope_that_ends_like_a_code_counter_is_its_serial_type_s(daemon):
    daemon.ok("serial.define", type="bill", format="{seq}", mode="strict", unique="scope")
    daemon.one("serial", type="bill", scope="shop-2-")
    daemon.ok("serial.define", type="bill", mode="gapless")
    assert daemon.one("serial", type="bill", scope="shop-2-", key="k") == "2"

    assert daemon.ok("serial.audit", type="bill", scope="shop-2-")["whole"]
    assert "gapless" in daemon.refused("conflict", "seed.reset", type="bill##shop-2-", confirm="bill##shop-2-")


def test_a_row_that_could_be_either_of_two_is_not_guessed_at(local):
    local.ok("serial.define", type="MÜLLER", **YEARLY)
    row = "Müller#2024#café-2-"
    assert "could be" in local.refused("conflict", "seed.raise", type=row, value=3)
    assert "could be" in local.refused("conflict", "seed.import", source="redis", rows=[{"type": row, "value": 3}])

    assert local.one("code", type="Müller#2024#café", rule="2") == "01"
    assert "could be" in local.refused("conflict", "seed.raise", type=row.upper(), value=3)
    local.ok("seed.raise", type=row, value=3000)
    local.refused("exhausted", "code", type="Müller#2024#café", rule="2")


def test_a_recovery_does_not_bring_a_code_type_to_the_start_of_a_serial_type(local):
    local.ok("serial.define", type="t", start=50, **YEARLY)
    local.one("code", type="t#x", rule="2")
    local.ok("seed.recover", margin=1, all=True)
    assert local.one("code", type="t#x", rule="2") == "03"
