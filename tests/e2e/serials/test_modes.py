import csv
import io

import pytest

from helpers import flat, in_parallel, pipelined
from rig.common import eventually
from rig.daemon import Client


def two_daemons(start, store, **definition):
    daemons = [start(store), start(store)]
    daemons[0].ok("serial.define", type="t", **definition)
    eventually(lambda: daemons[1].ok("serials")["rows"])
    return daemons


def test_strict_is_committed_and_ordered_across_daemons(start, store):
    daemons = two_daemons(start, store, mode="strict")
    for number in range(1, 21):
        assert int(daemons[number % 2].one("serial", type="t")) == store.row("t")[0] == number


def test_concurrent_requests_share_commits(daemon, store):
    daemon.ok("serial.define", type="t", mode="strict")
    replies = pipelined(daemon.endpoint, [{"op": "serial", "type": "t"}] * 2000)
    assert [int(reply["ids"][0]) for reply in replies] == list(range(1, 2001))
    assert store.row("t")[1] < 1000


@pytest.mark.parametrize("mode", ["strict", "gapless"])
def test_a_key_gives_the_same_values_from_any_daemon_and_after_a_crash(start, store, mode):
    first, second = two_daemons(start, store, mode=mode)
    values = first.ids("serial", type="t", key="K", count=2)
    first.kill()
    for daemon in second, first.start():
        assert daemon.ids("serial", type="T", key="K", count=2) == values == ["000001", "000002"]
        assert "count=2" in daemon.refused("conflict", "serial", type="t", key="K")
    assert second.one("serial", type="t", key="k") == "000003"


def test_one_key_sent_many_times_at_once_is_one_request(start, store):
    daemons = two_daemons(start, store, mode="gapless")
    requests = [{"op": "serial", "type": "t", "key": str(number // 3)} for number in range(300)]
    first, second = in_parallel(2, lambda number: pipelined(daemons[number].endpoint, requests))
    assert first == second and len({reply["ids"][0] for reply in first}) == store.row("t")[0] == 100


def test_a_retry_after_midnight_gets_yesterdays_number(start, store):
    daemon = start(store, clock=True)
    daemon.ok("serial.define", type="t", mode="gapless", format="{yy}{MM}{dd}-{seq:3}")
    value = daemon.one("serial", type="t", key="k")
    daemon.shift_clock(86400)
    assert daemon.one("serial", type="t", key="k") == value and len(store.seeds()) == 1


def test_keys_on_grade_codes(daemon):
    request = {"type": "d", "rule": "1|1", "key": "k", "count": 9}
    assert daemon.ids("code", **request) == daemon.ids("code", **request) == list("123456789")
    daemon.refused("conflict", "code", **request, parent="1")


def test_keys_expire_but_a_gapless_ledger_never_does(start, store):
    daemon = start(store, clock=True)
    daemon.shift_clock(-8 * 86400)
    for mode in "strict", "gapless":
        daemon.ok("serial.define", type=mode, mode=mode)
        daemon.one("serial", type=mode, key="k")
    eventually(lambda: store.sql("SELECT COUNT(*) FROM pk_ledger")[0][0] == 1)
    assert [daemon.one("serial", type=mode, key="k") for mode in ("strict", "gapless")] == [
        "000002", "000001"]


def test_gapless_has_no_hole_under_contention(start, store):
    daemons = two_daemons(start, store, mode="gapless")

    def work(number):
        client = Client(daemons[number % 2].endpoint)
        return flat(client.ids("serial", type="t", key=f"{number}-{n}", count=3) for n in range(25))
    assert sorted(map(int, flat(in_parallel(20, work)))) == list(range(1, 1501))
    listed = list(csv.DictReader(io.StringIO(daemons[0].command("audit", "t", "--csv", "-").stdout)))
    assert [(int(row["value"]), row["state"]) for row in listed] == [(n, "issued") for n in range(1, 1501)]


def test_void_and_audit(daemon, store, folder):
    daemon.ok("serial.define", type="inv", mode="gapless", format="INV-{scope}-{yyyy}-{seq:6}")
    where = {"type": "inv", "scope": "a-1", "date": "2025-02-25"}
    daemon.refused("bad_request", "serial", **where)
    for key in "=1+1", "b", "c":
        daemon.one("serial", **where, key=key)
    reason = '@spoiled, "twice"'
    for _ in range(2):
        daemon.command("void", "inv", "INV-a-1-2025-000002", reason)
    daemon.refused("conflict", "serial.void", type="inv", value="INV-a-1-2025-000002", reason="x")
    for value in "INV-a-1-2025-000004", "INV-b-2025-000001", "2":
        daemon.refused("not_found", "serial.void", type="inv", value=value, reason="x")
    words = "audit", "inv", "--scope", "a-1", "--period", "2025", "--csv", folder / "audit.csv"
    assert "whole: yes\nissued: 2\nvoid: 1" in daemon.command(*words).stdout
    rows = list(csv.DictReader(open(folder / "audit.csv", newline="")))
    assert [(row["state"], row["key"], row["reason"]) for row in rows] == [
        ("issued", "'=1+1", ""), ("void", "b", "'" + reason), ("issued", "c", "")]
    store.sql("DELETE FROM pk_ledger WHERE request_key = 'c'")
    assert "missing: 1" in daemon.command(*words, status=1).stdout
    assert daemon.ok("serial.audit", **where)["rows"][2] == {"number": 3, "state": "missing"}
    daemon.command("void", "inv", "INV-a-1-2025-000003", "lost in a restore")
    assert "whole: yes\nissued: 1\nvoid: 2" in daemon.command(*words).stdout


def test_a_series_can_become_gapless_and_then_stays_so(daemon):
    daemon.ok("serial.define", type="t", mode="strict")
    daemon.ids("serial", type="t", count=5, key="old")
    daemon.ok("serial.define", type="t", mode="gapless")
    assert daemon.one("serial", type="t", key="new") == "000006"
    audit = daemon.ok("serial.audit", type="t")
    assert (audit["whole"], audit["earlier"], audit["issued"]) == (True, 5, 1)
    daemon.refused("conflict", "serial.define", type="t", mode="cached")
    daemon.refused("conflict", "serial.define", type="t", start=50)
    daemon.refused("conflict", "seed.raise", type="t", value=50)
    daemon.refused("conflict", "serial.lease", type="t")


def test_a_commit_whose_reply_is_lost(start, mysql):
    proxy = mysql.behind_proxy()
    daemon = start(mysql)
    for mode in "gapless", "strict":
        daemon.ok("serial.define", type=mode, mode=mode)
    daemon.one("serial", type="strict")
    proxy.cut_next(b"COMMIT")
    assert daemon.one("serial", type="gapless", key="k") == "000001"
    proxy.cut_next(b"UPDATE pk_seed")
    assert daemon.one("serial", type="strict") == "000003"  # 2 may be a rival's, so it is skipped
    assert proxy.cuts == 2 and daemon.ok("serial.audit", type="gapless")["last"] == 1


@pytest.mark.parametrize("first, asked, change, retries", [
    ({}, {}, {"format": "{scope}-{seq:3}"}, [{}, {"scope": "a"}]),
    ({"format": "{scope}-{seq:3}"}, {"scope": "a"}, {"format": "{seq:2}"}, [{"scope": "A"}, {}]),
    ({"format": "{yy}-{seq:3}"}, {"date": "2025-02-25"}, {"format": "N{seq:3}"}, [{"date": "2025-02-25"}, {}]),
    ({}, {"width": 8}, {"format": "{yy}-{seq:3}"}, [{"width": 8}, {"date": "2025-02-25"}]),
    ({}, {}, {"mode": "cached"}, [{}])])
def test_a_key_returns_its_values_whatever_has_been_redefined(daemon, first, asked, change, retries):
    daemon.ok("serial.define", type="t", mode="strict", **first)
    value = daemon.one("serial", type="t", key="k", **asked)
    daemon.ok("serial.define", type="t", **change)
    assert [daemon.one("serial", type="t", key="k", **retry) for retry in retries] == [value] * len(retries)
    daemon.refused("bad_request", "serial", type="t", key="unknown", **asked)
    assert not daemon.ask("serial", type="t", key="k", count=2, **asked)["ok"]


def test_a_codes_key_outlives_the_definition_of_its_rule(daemon):
    value = daemon.one("code", type="d", rule="2|2", key="k")
    for rule in "2|2", "2|2|2":
        daemon.ok("rule.define", type="d", rule=rule)
        assert daemon.one("code", type="d", rule="2|2", key="k") == daemon.one("code", type="d", key="k") == value
    daemon.refused("conflict", "code", type="d", rule="2|2", key="unknown")
