"""A small real file system fills up under the store, the state dir or the log."""
import contextlib

import pytest

from helpers import assert_unique
from rig.common import eventually
from rig.stores import Sqlite


@contextlib.contextmanager
def full(disk):
    with open(disk / "ballast", "wb", buffering=0) as ballast, pytest.raises(OSError, match="No space"):
        while True:
            ballast.write(bytes(4096))
    yield
    (disk / "ballast").unlink()


@pytest.mark.parametrize("what, cause", [("store", "disk is full"), ("state", "state file")])
def test_issuing_stops_with_its_cause_and_resumes(space, make, folder, what, cause):
    daemon = make(Sqlite(folder / ("0/store" if what == "store" else "") / "pkseed.db"), "--deadline-ms", "1500")
    disk = space.small_disk(daemon.folder / what, 16)
    daemon.prefix = space.prefix
    daemon.start().ok("serial.define", type="g", mode="gapless")
    given, cached = {}, daemon.ids("serial", type="cached")

    with full(disk):
        for key in map(str, range(5000)):
            reply = daemon.ask("serial", type="g", key=key)
            if not reply["ok"]:
                break
            given[key] = reply["ids"]
        assert reply["error"] == "unavailable" and cause in reply["message"]
        eventually(lambda: "store_unreachable" in daemon.alerts())
        cached += daemon.ids("serial", type="cached")

    given[key] = eventually(lambda: daemon.ask("serial", type="g", key=key).get("ids"))
    assert [int(number) for (number,) in given.values()] == list(range(1, len(given) + 1))
    eventually(lambda: daemon.alerts() == [])
    daemon.kill()
    assert_unique(cached + daemon.start().ids("serial", type="cached", count=500))
    assert daemon.ok("serial.audit", type="g")["whole"]


def test_a_full_log_stops_nothing(space, make, folder):
    daemon, disk = make(None), space.small_disk(folder / "logs", 1)
    (daemon.folder / "log").symlink_to(disk / "log")
    with full(disk):
        assert daemon.start().one("code", type="c", rule="2") == "01" and daemon.log() == ""
    daemon.stop()
    assert "event=stopped" in daemon.log()
