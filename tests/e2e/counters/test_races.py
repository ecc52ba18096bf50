"""A counter that changes between the read that a request decides on, and its write."""
import itertools
from concurrent.futures import ThreadPoolExecutor, wait

import pytest


@pytest.fixture
def races(start, mysql):
    rival, proxy = start(mysql), mysql.behind_proxy()
    slow = start(mysql)

    def run(first, second):
        """The rival is asked `second` before each statement of `first` in turn, on a new type each time. It gets a
        moment to finish, and may have to wait for a lock. Yields the type and both replies."""
        with ThreadPoolExecutor(1) as pool:
            for turn in itertools.count():
                name, statements, asked = f"racer{turn}x", itertools.count(), []

                def step_in(request):
                    if name.encode() in request and next(statements) == turn:
                        asked.append(pool.submit(rival.ask, type=name, **second))
                        wait(asked, timeout=0.3)
                proxy.before = step_in
                reply = slow.ask(type=name, **first)
                if not asked:
                    assert turn > 2
                    return
                yield name, reply, asked[0].result()
    return rival, run


@pytest.mark.parametrize("other", [{"op": "code", "parent": "05"}, {"op": "code.claim", "code": "0501"}])
def test_a_claim_and_the_first_code_under_its_parent_never_both_get_it(races, other):
    _, run = races
    for _, claimed, rivals in run({"op": "code.claim", "code": "0501", "rule": "2|2"}, {**other, "rule": "2|2"}):
        assert [claimed.get("ids"), rivals.get("ids")].count(["0501"]) == 1
        assert {claimed.get("error"), rivals.get("error")} <= {None, "conflict"}


def test_a_claim_of_a_later_code_survives_the_race(races):
    rival, run = races
    for name, claimed, issued in run({"op": "code.claim", "code": "07", "rule": "2"}, {"op": "code", "rule": "2"}):
        following = rival.one("code", type=name, rule="2")
        assert claimed["ids"] == ["07"] and (*issued["ids"], following) in [("01", "08"), ("08", "09")]


def test_only_one_client_starts_a_counter(races, mysql):
    _, run = races
    for name, high, low in run({"op": "serial.start", "after": 900}, {"op": "serial.start", "after": 5}):
        assert (high["started"], low["started"], mysql.row(name)[0]) in [(True, False, 900), (False, True, 900)]


@pytest.mark.parametrize("old, new", [(50, 1), (1, 50)])
def test_the_first_gapless_number_waits_for_a_change_of_start(start, mysql, old, new):
    rival, proxy = start(mysql), mysql.behind_proxy()
    slow = start(mysql)
    rival.ok("serial.define", type="t", mode="strict")
    rival.one("serial", type="t")
    rival.ok("seed.reset", type="t", confirm="t")
    rival.ok("serial.define", type="t", mode="gapless", start=old)

    def step_in(request):
        if b"REPLACE INTO pk_definition" in request:
            rival.socket.send_json({"op": "serial", "type": "t", "key": "k"})
            rival.socket.poll(500)
    proxy.before = step_in
    slow.ok("serial.define", type="t", start=new)
    assert int(rival.socket.recv_json()["ids"][0]) == new
