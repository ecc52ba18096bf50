"""A tenant's life: adding, listing, showing, retiring, restoring and erasing it."""
import json
import signal

from rig.common import eventually


def fill(daemon, scope):
    """Gives the scope a secret in every place where one can be."""
    daemon.ok("serial.define", type="inv", format="I{seq:3}", mode="gapless", unique="scope")
    daemon.ok("serial.define", type="wide", format="{scope}-{seq:3}", mode="gapless")
    daemon.ok("rule.define", type="dept", rule="2|2", register=True)
    secret = f"secret-of-{scope}"

    for key in "ab":
        daemon.one("serial", type="inv", scope=scope, key=secret + key)
        daemon.one("serial", type="wide", scope=scope, key=secret + key)
    daemon.ok("serial.void", type="inv", scope=scope.upper(), value="I001", reason=secret)
    daemon.ok("serial.void", type="wide", value=f"{scope}-001", reason=secret)
    daemon.ok("serial.skip", type="inv", scope=scope, next="I010", confirm="I010", reason=secret)

    code = daemon.one("code", type="dept", scope=scope, key=secret, label=secret)
    daemon.ok("code.label", type="dept", scope=scope, code=code, label=secret + "2")


def everything(store):
    return repr([store.sql(f"SELECT * FROM {table}") for table in store.tables()])


def retire(daemon, scope):
    return daemon.ok("scope.retire", scope=scope, confirm=scope)


def listed(daemon, **fields):
    return [row["scope"] for row in daemon.ok("scopes", **fields)["rows"]]


def test_a_type_with_known_scopes_serves_only_those_that_were_added(daemon):
    daemon.ok("serial.define", type="inv", unique="scope", known_scopes=True)
    daemon.refused("not_found", "serial", type="inv", scope="Acme")
    daemon.refused("not_found", "scope.show", scope="Acme")

    assert daemon.ok("scope.add", scope="Acme")["changed"]
    assert daemon.ok("scopes")["rows"] == [
        {"scope": "Acme", "state": "active", "types": [], "last_used": None, "alert": None}]
    assert daemon.one("serial", type="inv", scope="ACME") == "000001"


def test_scopes_are_listed_once_each_by_page_and_filter(daemon):
    daemon.ok("serial.define", type="Inv", format="{seq:1}", mode="strict", unique="scope")
    daemon.ok("serial.define", type="exact", unique="scope", exact_scopes=True)
    for scope in "Acme", "bolt":
        daemon.one("serial", type="inv", scope=scope)
    daemon.ids("serial", type="inv", scope="bolt", count=8)
    for scope in "Acme", "001aB", "001Ab":
        daemon.one("serial", type="exact", scope=scope)
    daemon.one("code.claim", type="tree", rule="2|2", code="HQ", scope="claims")

    rows = {row["scope"]: row for row in daemon.ok("scopes")["rows"]}
    assert sorted(listed(daemon)) == ["001Ab", "001aB", "Acme", "bolt", "claims"]
    assert rows["Acme"]["types"] == ["exact", "Inv"] and rows["claims"]["types"] == ["tree"]
    assert (rows["Acme"]["alert"], rows["bolt"]["alert"]) == (None, "counter_near_end")
    assert all(row["last_used"] for row in rows.values())

    assert listed(daemon, filter="ACM") == ["Acme"]
    assert listed(daemon, reverse=True, offset=1, limit=2) == ["bolt", "Acme"]
    assert daemon.ok("scopes", limit=4)["more"] and not daemon.ok("scopes", limit=5)["more"]


def test_the_last_use_follows_a_counter_that_exists(start, store):
    first = start(store)
    first.ok("serial.define", type="inv", unique="scope")
    first.one("serial", type="inv", scope="acme")
    first.stop()
    store.sql("UPDATE pk_tenant SET used_ms = NULL")

    second = start(store)
    second.one("serial", type="inv", scope="acme")
    eventually(lambda: second.ok("scopes")["rows"][0]["last_used"])


def test_a_scope_shows_its_own_definitions_and_last_values(daemon):
    fill(daemon, "acme")
    daemon.ok("serial.define", type="old", format="{yyyy}/{seq:2}", mode="strict", unique="scope")
    daemon.ok("serial.define", type="old", scope="acme", format="A{yyyy}/{seq:2}")
    daemon.ids("serial", type="old", scope="acme", date="2021-05-01", count=3)
    daemon.one("serial", type="inv", scope="acme", key="c")

    rows = {row["type"]: row for row in daemon.ok("scope.show", scope="ACME")["rows"]}
    assert {name: row["last"] for name, row in rows.items()} == {
        "dept": "01", "inv": "I010", "old": "A2021/03", "wide": "acme-002"}
    assert rows["old"]["format"] == "A{yyyy}/{seq:2}" and rows["old"]["own"] and not rows["inv"]["own"]
    assert "A2021/03" in daemon.command("show-scope", "acme").stdout
    assert "acme" in daemon.command("scopes").stdout


def test_a_retired_scope_stops_on_every_daemon_until_it_is_restored(start, store):
    daemons = start(store), start(store)
    daemons[0].ok("serial.define", type="inv", unique="scope")
    eventually(lambda: daemons[1].ok("serials")["rows"])
    seen = [each.one("serial", type="inv", scope="acme") for each in daemons]

    daemons[0].refused("bad_request", "scope.retire", scope="acme")
    assert retire(daemons[0], "acme")["daemons"] == []
    for each in daemons:
        assert "retired" in each.refused("conflict", "serial", type="inv", scope="ACME")
        each.one("serial", type="inv", scope="bolt")

    daemons[1].ok("scope.restore", scope="acme")
    assert daemons[1].one("serial", type="inv", scope="acme") not in seen


def test_erasing_waits_for_a_daemon_that_has_not_heard(start, mysql):
    awake, asleep = start(mysql), start(mysql)
    fill(awake, "acme")
    asleep.signal(signal.SIGSTOP)
    try:
        assert len(retire(awake, "acme")["daemons"]) == 1
        assert "has not heard" in awake.refused("conflict", "scope.erase", scope="acme", confirm="acme")
    finally:
        asleep.signal(signal.SIGCONT)
    eventually(lambda: awake.ask("scope.erase", scope="acme", confirm="acme")["ok"])


def test_erasing_leaves_counters_and_no_key_label_or_reason(daemon, store, folder):
    for scope in "acme", "bolt":
        fill(daemon, scope)
    daemon.command("export", folder / "all")
    daemon.command("export", folder / "one", "--scope", "acme")
    assert "not retired" in daemon.refused("conflict", "scope.erase", scope="acme", confirm="acme")

    retire(daemon, "acme")
    seeds, others = store.seeds(), everything(store).count("secret-of-bolt")
    assert "(6)" in daemon.refused("bad_request", "scope.erase", scope="acme")
    trial = daemon.ok("scope.erase", scope="acme", dry_run=True)
    assert [trial[each] for each in ("ledger", "reasons", "labels")] == [6, 2, 1]
    assert "secret-of-acme" in everything(store)

    daemon.ok("scope.erase", scope="acme", confirm="acme")
    assert "secret-of-acme" not in everything(store)
    assert everything(store).count("secret-of-bolt") == others and store.seeds() == seeds
    assert daemon.ok("scope.show", scope="acme")["state"] == "erased"

    assert "erased" in daemon.refused("conflict", "scope.restore", scope="acme", confirm="acme")
    for file in "all", "one":
        assert "erased" in daemon.command("import", folder / file, status=1).stderr
    assert "secret-of-acme" not in everything(store)


def test_erasing_does_not_reach_a_scope_in_other_letter_case(daemon):
    daemon.ok("serial.define", type="inv", mode="gapless", unique="scope", exact_scopes=True)
    for scope in "001aB", "001Ab":
        daemon.one("serial", type="inv", scope=scope, key="k")

    retire(daemon, "001aB")
    daemon.refused("conflict", "scope.erase", scope="001Ab", confirm="001Ab")
    daemon.ok("scope.erase", scope="001aB", confirm="001aB")

    retire(daemon, "001Ab")
    daemon.ok("scope.restore", scope="001Ab")
    assert daemon.one("serial", type="inv", scope="001Ab", key="k") == "000001"
    daemon.refused("conflict", "serial", type="inv", scope="001aB", key="k")


def test_pruning_takes_rows_out_of_the_index(daemon, store):
    daemon.ok("serial.define", type="t", format="{yyyy}{seq}", mode="strict", unique="scope")
    for year in 2020, 2021, 2022:
        daemon.one("serial", type="t", scope="acme", date=f"{year}-01-01")
    daemon.ok("serial.close", type="t", before="2024-01-01")
    daemon.ok("serial.prune", type="t")

    assert len(store.sql("SELECT * FROM pk_tenant")) == 1 and listed(daemon) == ["acme"]


def test_a_token_for_one_scope_sees_that_one_alone(web, store, folder):
    (folder / "tokens").write_text("acme-secret-acme-secret read+configure acme scope=acme\n")
    (folder / "tokens").chmod(0o600)
    daemon = web(store, "--tokens-file", str(folder / "tokens"))
    for scope in "acme", "bolt":
        fill(daemon, scope)

    def ask(op, **fields):
        headers = {"Authorization": "Bearer acme-secret-acme-secret", "Content-Type": "application/json"}
        return json.loads(daemon.fetch(f"/v1/{op}", "POST", json.dumps(fields), **headers)[1])

    assert [row["scope"] for row in ask("scopes")["rows"]] == ["acme"]
    assert len(ask("scope.show", scope="acme")["rows"]) == 3
    for op in "scope.show", "scope.add":
        assert ask(op, scope="bolt")["error"] == "forbidden"
