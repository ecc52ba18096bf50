"""The embedded store and the state dir lose together every write that was not flushed."""
import itertools
import random
import time

from helpers import assert_unique, load
from rig.common import eventually
from rig.power import cut_power, record_writes


def test_no_cut_of_power_repeats_a_value_or_loses_a_key(make):
    daemon, rng = record_writes(make(None, "--step", "5", "--outage-seconds", "0")).start(), random.Random(1)
    daemon.ok("serial.define", type="gapless", mode="gapless")
    keys, given, unflushed = itertools.count(), {}, 0

    with load(daemon.endpoint, "serial", type="cached", count=3) as cached, \
            load(daemon.endpoint, "code", type="c", rule="9") as codes, load(daemon.endpoint, "id") as ids:
        for _ in range(20):
            for key in itertools.islice(keys, rng.randint(1, 20)):
                given[key] = daemon.one("serial", type="gapless", key=str(key))
            daemon.socket.send_json({"op": "serial", "type": "gapless", "key": str(next(keys))})
            time.sleep(rng.uniform(0, 0.003))
            unflushed += cut_power(daemon, rng, kept=rng.choice([0, 0.5, 0.95]))
            daemon.start()

    for values, refusals in cached, codes, ids:
        assert_unique(values)
        assert [each for each in refusals if not each["retry"]] == []
    assert given == {key: daemon.one("serial", type="gapless", key=str(key)) for key in given}
    assert_unique(list(given.values()))
    assert unflushed > 0 and daemon.ok("serial.audit", type="gapless")["whole"] and daemon.alerts() == []


def test_a_cut_just_after_a_hand_back_is_no_rewind(make):
    daemon = record_writes(make(None)).start()
    daemon.one("serial", type="t")
    beat = daemon.ok("daemons")["rows"][0]["heartbeat"]
    eventually(lambda: daemon.ok("daemons")["rows"][0]["heartbeat"] != beat)
    time.sleep(0.1)
    daemon.ok("serial.define", type="t", mode="strict")
    cut_power(daemon, random.Random(1), kept=0)
    assert daemon.start().one("serial", type="t") == "000002"


def test_with_synchronous_off_a_cut_loses_what_was_issued(make):
    daemon = record_writes(make(None)).start()
    daemon.stop()
    daemon.env["PKSEED_NO_SYNC"] = "1"
    assert daemon.start().one("code", type="c", rule="2") == "01"
    cut_power(daemon, random.Random(1), kept=0)
    again = daemon.start().ask("code", type="c", rule="2")
    assert again.get("ids") == ["01"] or again["error"] == "store_rewound"
