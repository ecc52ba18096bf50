"""Definitions as a file, and retired types."""
import json

from rig.common import eventually


def define_many(daemon):
    daemon.ok("serial.define", type="发票", format="INV-{yyyy}-{seq:6}", mode="gapless", unique="scope", days_back=3)
    daemon.ok("serial.define", type="order", format="{seq:8}", scramble=True, step=50)
    daemon.ok("rule.define", type="dept", rule="2|2", separator=".", register=True, start=[10, 1])
    daemon.ok("layout.define", layout="sharded", fields="time:41,shard:4,node:7,sequence:11", epoch="2025-01-01")


def test_a_store_is_made_to_match_the_file_of_another(local, daemon, folder):
    define_many(local)
    text = local.command("definitions").stdout
    assert "scramble_key" not in text
    (folder / "file").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())

    assert daemon.command("apply", folder / "file", "--dry-run").stdout.count("added") == 4
    assert daemon.ok("serials")["rows"] == []
    daemon.ok("serial.define", type="kept")
    daemon.command("apply", folder / "file")
    printed = json.loads(daemon.command("definitions").stdout)
    assert printed["serials"].pop(0)["type"] == "kept" and printed == json.loads(text)
    assert daemon.one("code", type="dept") == "10"

    again = json.loads(daemon.command("apply", folder / "file", "--json").stdout)
    assert (again["changed"], again["unchanged"]) == (0, 4)


def test_a_file_is_applied_whole_or_not_at_all(daemon, folder):
    define_many(daemon)
    first = daemon.one("serial", type="order")
    daemon.one("serial", type="发票", scope="a", key="k")
    before = daemon.command("definitions").stdout

    def apply(serials, status=1):
        (folder / "file").write_text(json.dumps({"serials": serials}))
        done = daemon.command("apply", folder / "file", status=status)
        return done.stdout + done.stderr
    good = {"type": "order", "format": "{seq:8}", "scramble": True}
    assert "because of '发票'" in apply([{"type": "new"}, good, {"type": "发票", "mode": "cached"}])
    assert "twice" in apply([good, {**good, "type": "ORDER"}]) and "moed" in apply([{**good, "moed": "strict"}])
    assert daemon.command("definitions").stdout == before

    assert "step 50 -> default" in apply([good], status=0)
    assert first not in daemon.ids("serial", type="order", count=500)
    (folder / "file").write_text('{"serials": [\n{"type": "a",}]}')
    assert "file:2:" in daemon.command("apply", folder / "file", status=1).stderr


def test_a_retired_type_stops_and_hides_and_comes_back_where_it_was(start, store, folder, local):
    daemon, other = start(store), start(store)
    daemon.ok("serial.define", type="invoce", format="{scope}-{seq:3}", mode="strict")
    eventually(lambda: other.ask("serial", type="invoce", scope="a")["ok"])
    other.one("code", type="dpt", rule="2|2")
    other.one("serial", type="dpt-2x")
    assert "--confirm" in daemon.command("retire-type", "invoce", status=1).stderr
    daemon.refused("not_found", "type.retire", type="never", confirm="never")

    for name in "invoce", "dpt":
        daemon.command("retire-type", name, "--confirm", name)
    assert "retired" in other.refused("conflict", "serial", type="INVOCE", scope="a")
    other.refused("conflict", "code", type="dpt", rule="2|2")
    for listing in "seeds", "segments":
        assert [row["type"] for row in other.ok(listing)["rows"]] == ["dpt-2x"]
    assert other.ok("serials")["rows"] == [] and other.ok("serials", all=True)["rows"][0]["retired"]
    assert len(other.ok("seeds", all=True)["rows"]) == 3

    daemon.command("export", folder / "export")
    local.command("import", folder / "export")
    local.refused("conflict", "code", type="dpt", rule="2|2")

    daemon.command("restore-type", "invoce")
    assert eventually(lambda: other.ask("serial", type="invoce", scope="a").get("ids")) == ["a-002"]


def test_a_type_has_a_limited_number_of_formats_and_stays_usable_at_the_limit(local):
    for number in range(33):
        local.ok("serial.define", type="t", format=f"F{number}x{{yyyy}}-{{seq}}", mode="strict")
        local.one("serial", type="t")

    assert "32 formats" in local.refused("bad_request", "serial.define", type="t", format="G{yyyy}-{seq}")
    assert local.one("serial", type="t").startswith("F32x")
