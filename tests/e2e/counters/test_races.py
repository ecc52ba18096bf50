"""A counter that changes between the read that a request decides on, and its write."""
import pytest

DEPT = {"type": "d", "rule": "2|2"}


@pytest.fixture
def race(start, mysql):
    def prepare():
        rival, proxy = start(mysql), mysql.behind_proxy()
        slow = start(mysql)

        def run(first, second):
            """The rival answers `second` just before `first` reads its counter again. Both replies."""
            reads, early = [], {}

            def step_in(request):
                if b"SELECT type, value, version" in request and b"FOR UPDATE" in request:
                    reads.append(request)
                    if len(reads) == 2:
                        early.update(rival.ask(**second))
            proxy.before = step_in
            return slow.ask(**first), early
        return rival, run
    return prepare


@pytest.mark.parametrize("other", [{"op": "code", "parent": "05"}, {"op": "code.claim", "code": "0501"}])
def test_a_claim_loses_to_the_first_code_under_its_parent(race, other):
    _, run = race()
    late, early = run({"op": "code.claim", "code": "0501", **DEPT}, {**other, **DEPT})
    assert (early.get("ids"), late.get("error")) == (["0501"], "conflict")


def test_a_claim_of_a_later_code_survives_the_race(race):
    rival, run = race()
    late, early = run({"op": "code.claim", "code": "07", **DEPT}, {"op": "code", **DEPT})
    assert (early.get("ids"), late.get("ids"), rival.one("code", **DEPT)) == (["01"], ["07"], "08")


def test_a_claim_loses_to_any_code_in_a_table_without_row_locks(race, mysql):
    mysql.sql("CREATE TABLE pk_seed (type varchar(100) PRIMARY KEY, value bigint, version bigint) ENGINE=MyISAM")
    rival, run = race()
    rival.one("code", **DEPT)
    late, early = run({"op": "code.claim", "code": "02", **DEPT}, {"op": "code", **DEPT})
    assert (early.get("ids"), late.get("error")) == (["02"], "conflict")


def test_only_one_client_starts_a_counter(race, mysql):
    _, run = race()
    starting = {"op": "serial.start", "type": "t"}
    late, early = run({**starting, "after": 900}, {**starting, "after": 5})
    assert (early.get("started"), late.get("started"), mysql.sql("SELECT value FROM pk_seed")) == (True, False, [(5,)])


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
