"""The network between a daemon and its database drops every packet, one way or both."""
import itertools

import pytest

from helpers import assert_unique, load
from rig.common import eventually
from rig.database import Server
from rig.stores import Mysql


@pytest.fixture
def remote(space, folder):
    host = space.add_host()
    server = Server(folder / "db", prefix=host.prefix, address=host.address)
    store = Mysql(server)
    store.url = store.url.replace("127.0.0.1", host.address)
    yield host, store
    server.kill()


@pytest.mark.parametrize("to_it, from_it", [(True, False), (False, True), (True, True)],
                         ids=["requests", "replies", "both"])
def test_a_daemon_cut_from_its_database_answers_and_resumes(space, remote, make, to_it, from_it):
    host, store = remote
    daemon, keys = make(store, "--deadline-ms", "2000"), map(str, itertools.count())
    daemon.prefix = space.prefix
    daemon.start().ok("serial.define", type="g", mode="gapless")

    def take(key):
        return eventually(lambda: daemon.ask("serial", type="g", key=key).get("ids"), 120)
    numbers = [number for key in itertools.islice(keys, 20) for number in take(key)]
    with load(daemon.endpoint, "id") as (ids, refusals):
        space.cut(host, to_it, from_it)
        unanswered = list(itertools.islice(keys, 2))
        for key in unanswered:
            daemon.refused("unavailable", "serial", type="g", key=key)
        eventually(lambda: "store_unreachable" in daemon.alerts())
        assert store.row("g")[0] == (20 if to_it else 21)  # committed, though its reply was lost

        space.cut(host, False, False)
        numbers += [number for key in [*unanswered, next(keys)] for number in take(key)]
    assert sorted(map(int, numbers)) == list(range(1, 24)) and refusals == []
    assert_unique(ids)
    eventually(lambda: daemon.alerts() == [], 120)
