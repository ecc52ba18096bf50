"""A real dump, loaded table by table while applications run."""
import re
import time

import pytest

from helpers import assert_unique, load
from rig import replicas
from rig.common import eventually
from rig.stores import Mysql


def dump(store):
    if isinstance(store, Mysql):
        return replicas.dump(store.server, store.name)
    return store.server.run("pg_dump", "--clean", store.name)


def load_slowly(store, backup):
    if isinstance(store, Mysql):
        replicas.load(store.server, store.name, backup.replace(b"UNLOCK TABLES;", b"UNLOCK TABLES; DO SLEEP(0.4);"))
    else:
        slow = re.sub(rb"(?m)^(?=DROP|CREATE|COPY|ALTER TABLE ONLY)", b"SELECT pg_sleep(0.08);\n", backup)
        store.server.run("psql", "-v", "ON_ERROR_STOP=1", store.name, feed=slow)


@pytest.mark.slow
def test_applications_that_run_while_a_dump_loads_get_no_repeat(remote, start):
    store = remote
    a, b = start(store, "--deadline-ms", "300"), start(store, "--deadline-ms", "300")
    eventually(lambda: a.ask("serial.define", type="strict", mode="strict")["ok"])
    eventually(lambda: b.ok("serials")["rows"])

    with load(a.endpoint, "serial", type="strict") as (first, _), \
            load(b.endpoint, "serial", type="strict") as (second, _):
        eventually(lambda: first and second)
        backup = dump(store)
        taken = len(first)
        eventually(lambda: len(first) > taken + 20)
        time.sleep(1.2)  # for a heartbeat to be lost too

        load_slowly(store, backup)
        eventually(lambda: "store_rewound" in a.alerts())
        eventually(lambda: a.ask("seed.recover")["ok"], 60)
        taken = len(first), len(second)
        eventually(lambda: len(first) > taken[0] + 20 and len(second) > taken[1] + 20)
    assert_unique(first + second)
