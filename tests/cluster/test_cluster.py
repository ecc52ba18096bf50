"""Three Oracle MySQL servers in Group Replication: on loopback, or each on a host of its own."""
import contextlib
import itertools
import tempfile
import threading
import time
import uuid
from pathlib import Path

from helpers import assert_unique, flat, in_parallel
from rig.common import eventually, free_port
from rig.daemon import Client, Daemon
from rig.database import Server
from rig.spaces import Space


def members(server):
    return server.sql("SELECT member_port, member_role FROM performance_schema.replication_group_members"
                      " WHERE member_state = 'ONLINE'")


@contextlib.contextmanager
def cluster(router=None):
    with tempfile.TemporaryDirectory(prefix="pk") as folder:
        places = [(host.prefix, host.address) for host in router.children] if router else [((), "127.0.0.1")] * 3
        group, addresses = uuid.uuid4(), [f"{address}:{free_port()}" for _, address in places]
        servers = in_parallel(3, lambda n: Server(Path(folder) / f"db{n}", [
            f"--server-id={n + 1}", "--gtid-mode=ON", "--enforce-gtid-consistency=ON",
            f"--report-host={places[n][1]}", "--plugin-load-add=group_replication.so",
            f"--group-replication-group-name={group}", "--group-replication-start-on-boot=OFF",
            f"--group-replication-local-address={addresses[n]}",
            f"--group-replication-group-seeds={','.join(addresses)}",
            "--group-replication-ip-allowlist=127.0.0.1,10.9.0.0/16",
            "--group-replication-recovery-get-public-key=ON"], *places[n]))
        daemons = []
        try:
            for server in servers:
                server.sql("SET sql_log_bin = 0", "CREATE USER repl IDENTIFIED BY 'repl'",
                           "GRANT ALL ON *.* TO repl",
                           f"SET GLOBAL group_replication_bootstrap_group = {server is servers[0]}",
                           "START GROUP_REPLICATION USER = 'repl', PASSWORD = 'repl'",
                           "SET GLOBAL group_replication_bootstrap_group = OFF")
            eventually(lambda: len(members(servers[0])) == 3, 180)
            servers[0].sql("CREATE DATABASE ids")
            hosts = ",".join(f"{server.address}:{server.port}" for server in reversed(servers))
            for number in range(2):
                daemons.append(Daemon(Path(folder) / str(number), f"mysql://app@{hosts}/ids"))
                daemons[-1].prefix = router.prefix if router else []
                daemons[-1].start()
            yield servers, daemons
        finally:
            for each in daemons + servers:
                each.kill()


def test_the_primary_is_killed_under_load():
    with cluster() as (servers, daemons):
        lose_the_primary(servers, daemons, servers[0].kill)


def test_the_primary_is_cut_from_its_group_while_daemons_still_reach_it():
    with contextlib.closing(Space()) as router:
        hosts = [router.add_host() for _ in range(3)]
        with cluster(router) as (servers, daemons):
            lose_the_primary(servers, daemons, lambda: router.part_from_other_hosts(hosts[0]))


def lose_the_primary(servers, daemons, lose):
    daemons[0].ok("serial.define", type="gapless", mode="gapless")
    eventually(lambda: daemons[1].ok("serials")["rows"])
    assert "Group Replication" in daemons[0].command("doctor").stdout
    stop, answered = threading.Event(), []

    def work(number):
        client, got = Client(daemons[number % 2].endpoint), {"id": [], "cached": [], "gapless": []}
        for turn in itertools.takewhile(lambda _: not stop.wait(0.01), itertools.count()):
            if number < 4:  # these must never fail
                got["id"] += client.ids("id", count=50)
                got["cached"] += client.ids("serial", type="cached", count=20)
            else:
                got["gapless"] += eventually(
                    lambda: client.ask("serial", type="gapless", key=f"{number}-{turn}").get("ids"), 120)
                answered.append(time.monotonic())
        return got

    def strike():
        try:
            time.sleep(10)
            assert (servers[0].port, "PRIMARY") in members(servers[0]) and answered
            lose()
            before = len(answered)
            eventually(lambda: len(answered) > before + 500, 150)
        finally:
            stop.set()
    results = in_parallel(9, lambda number: work(number) if number < 8 else strike())[:8]
    values = {name: flat(got[name] for got in results) for name in results[0]}
    for each in values.values():
        assert_unique(each)
    audit = daemons[1].ok("serial.audit", type="gapless")
    assert audit["whole"] and sorted(map(int, values["gapless"])) == list(range(1, audit["last"] + 1))
    eventually(lambda: daemons[0].alerts() == daemons[1].alerts() == [])
    print({name: len(each) for name, each in values.items()},
          f"gapless paused {max(b - a for a, b in zip(answered, answered[1:])):.1f} s")
