"""A real dump, loaded table by table while applications run."""
import time

from helpers import assert_unique, load
from rig import replicas
from rig.common import eventually
from rig.stores import Mysql


def test_applications_that_run_while_a_dump_loads_get_no_repeat(server, start):
    store = Mysql(server)
    a, b = start(store, "--deadline-ms", "300"), start(store, "--deadline-ms", "300")
    eventually(lambda: a.ask("serial.define", type="strict", mode="strict")["ok"])
    eventually(lambda: b.ok("serials")["rows"])

    with load(a.endpoint, "serial", type="strict") as (first, _), \
            load(b.endpoint, "serial", type="strict") as (second, _):
        eventually(lambda: first and second)
        backup = replicas.dump(server, store.name)
        taken = len(first)
        eventually(lambda: len(first) > taken + 20)
        time.sleep(1.2)  # for a heartbeat to be lost too

        replicas.load(server, store.name, backup.replace(b"UNLOCK TABLES;", b"UNLOCK TABLES; DO SLEEP(0.4);"))
        eventually(lambda: "store_rewound" in a.alerts())
        eventually(lambda: a.ask("seed.recover")["ok"], 60)
        taken = len(first), len(second)
        eventually(lambda: len(first) > taken[0] + 20 and len(second) > taken[1] + 20)
    assert_unique(first + second)
