"""What is done to a site while its clients run. Each method that FAULTS names is one fault."""
import collections
import contextlib
import json
import random
import shutil
import signal
import socket
import subprocess
import time
from typing import Callable, Iterator

import zmq

from rig.common import BUILD, eventually
from rig.daemon import Daemon, dial

from .checker import Restore
from .clients import day_text
from .site import CONNECTIONS, WAITING, Site

# These are quick, so they come more often than the rest.
COMMON = ["kill_daemon", "stop_daemon", "pause_daemon", "kill_database", "pause_database", "cut_after_commit",
          "step_clock", "lose_state_dir"]
FAULTS = [*COMMON, "prune", "interrupt_import", "interrupt_take_over", "fill_listeners", "restore",
          "restore_without_a_daemon", "fail_over"]

MARGIN = 100_000_000
IMPORTED_ROWS = 6000


class Faults:
    def __init__(self, site: Site, seed: int) -> None:
        self.site, self.rng = site, random.Random(seed)
        self.done: collections.Counter[str] = collections.Counter()
        self.restores: list[Restore] = []
        self.lost_at = 0.0

    def inject(self, name: str) -> None:
        time.sleep(self.rng.uniform(0.1, 0.6))
        assert all(each.is_alive() for each in self.site.processes.values())
        assert all(each.running() for each in self.site.daemons)
        self.done[name] += 1
        getattr(self, name)(self.rng.choice(self.site.daemons))

    def kill_daemon(self, daemon: Daemon) -> None:
        daemon.kill()
        daemon.start()

    def stop_daemon(self, daemon: Daemon) -> None:
        daemon.stop()
        daemon.start()

    def lose_state_dir(self, daemon: Daemon) -> None:
        daemon.kill()
        shutil.rmtree(daemon.folder / "state")
        daemon.start()

    def pause(self, send: Callable[[int], None]) -> None:
        send(signal.SIGSTOP)
        time.sleep(self.rng.uniform(0.2, 2.5))
        send(signal.SIGCONT)

    def pause_daemon(self, daemon: Daemon) -> None:
        self.pause(daemon.signal)

    def pause_database(self, _: Daemon) -> None:
        self.pause(self.site.server.signal)

    def kill_database(self, _: Daemon) -> None:
        self.site.server.kill()
        self.site.server.start()

    def cut_after_commit(self, _: Daemon) -> None:
        proxy, cuts = self.site.proxy, self.site.proxy.cuts
        proxy.cut_next(self.rng.choice([b"COMMIT", b"UPDATE pk_seed"]))
        eventually(lambda: proxy.cuts > cuts, 60)

    def step_clock(self, daemon: Daemon) -> None:
        daemon.shift_clock(self.site.shift + self.rng.choice([-3600, -20, -2, 0, 0, 2, 20]))

    def prune(self, _: Daemon) -> None:
        """Then tries to open the pruned days again, which clients still ask for."""
        day = self.site.shared.first_open_day
        day.value += 1
        self.site.insist("serial.close", type="dated", before=day_text(day.value))
        self.site.insist("serial.prune", type="dated")
        self.site.insist("serial.close", type="dated", before=day_text(-10))

    def probe(self, name: str) -> None:
        """Numbers up to 5,000 were issued by the service that this counter comes from."""
        for daemon in self.site.daemons:
            self.site.record.reply(name, "ZeroMQ", daemon.ask("serial", type=name), time.monotonic())

    def interrupt_import(self, daemon: Daemon) -> None:
        site, turn = self.site, self.done["interrupt_import"]
        name, path = f"imported{turn}", site.folder / "export"
        rows = [{"type": f"filler{n}", "value": turn} for n in range(IMPORTED_ROWS)] + [{"type": name, "value": 5000}]
        lines = [{"pkseed_export": 1}, *({"table": "pk_seed", "row": row} for row in rows), {"end": len(rows)}]
        path.write_text("".join(json.dumps(line) + "\n" for line in lines))
        site.record.write(space=name, door="elsewhere", runs=[(1, 5000)], sent=0, key="")

        words = [str(BUILD / "pkseed"), "--endpoint", daemon.endpoint, "--timeout", "60000", "import", str(path)]
        began = False
        while not began:
            with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as importer:
                while not began and importer.poll() is None:
                    began = bool(site.store.sql("SELECT 1 FROM pk_meta WHERE name = 'importing'"))
                    time.sleep(0.01)
                importer.kill()
        daemon.kill()
        daemon.start(ready=False)

        self.probe(name)
        eventually(lambda: subprocess.run(words, capture_output=True).returncode == 0, 120)
        eventually(lambda: all(each.ok("ping")["ready"] for each in site.daemons))
        self.probe(name)

    def interrupt_take_over(self, daemon: Daemon) -> None:
        site, name = self.site, f"taken{self.done['interrupt_take_over']}"
        source, table, column, max_id = self.rng.choice([("leaf", "leaf_alloc", "biz_tag", 5001),
                                                         ("tinyid", "tiny_id_info", "biz_type", 5000)])
        site.store.sql(f"CREATE TABLE IF NOT EXISTS {table} ({column} varchar(128), max_id bigint, step int)",
                       f"INSERT INTO {table} VALUES ('{name}', {max_id}, 1000)")
        site.record.write(space=name, door="elsewhere", runs=[(1, 5000)], sent=0, key="")

        cuts = site.proxy.cuts
        site.proxy.cut_next(b"INSERT INTO pk_log")
        eventually(lambda: daemon.ask("seed.import", source=source) and site.proxy.cuts > cuts, 60)
        site.insist("seed.import", source=source)
        self.probe(name)

    def fill_listeners(self, daemon: Daemon) -> None:
        """More connections than either port takes, and more waiting requests than the daemon does."""
        address = self.site.shared.addresses[self.site.daemons.index(daemon)]
        with contextlib.ExitStack() as held:
            for _ in range(CONNECTIONS + 80):
                held.enter_context(socket.create_connection(("127.0.0.1", address.http_port)))
                held.enter_context(socket.socket(socket.AF_UNIX)).connect(address.redis_socket)

            flood, sent = held.enter_context(dial(daemon.endpoint, zmq.DEALER)), time.monotonic()
            with self.site.store.frozen():
                for _ in range(WAITING):
                    flood.send_multipart([b"", b'{"op":"serial","type":"strict"}'])
                flood.poll(30000)
            for _ in range(WAITING):
                self.site.record.reply("strict", "ZeroMQ", json.loads(flood.recv_multipart()[1]), sent)

    def await_heartbeats(self) -> None:
        sql = self.site.store.sql
        now = self.site.server.now_ms()
        eventually(lambda: len(sql(f"SELECT 1 FROM pk_daemon WHERE seen_ms > {now}")) >= len(self.site.daemons), 60)

    @contextlib.contextmanager
    def lost_time(self) -> Iterator[None]:
        """Ends with the server back on a snapshot of its disk from the start. Only what the manual
        leaves uncovered is stopped: the Java service and moves."""
        server, snapshot = self.site.server, self.site.server.folder / "snapshot"
        server.signal(signal.SIGSTOP)
        subprocess.run(["cp", "-a", server.folder / "data", snapshot], check=True)
        server.signal(signal.SIGCONT)
        self.await_heartbeats()
        yield

        self.await_heartbeats()
        self.lost_at = time.monotonic()
        server.kill()
        shutil.rmtree(server.folder / "data")
        snapshot.rename(server.folder / "data")
        server.start()

    def restore(self, daemon: Daemon, margin: int = 0) -> None:
        """Keys are not retried across it, since the operator gives up those that are lost."""
        site = self.site
        with site.stopped("java", "mover"), contextlib.ExitStack() as keyed:
            with self.lost_time():
                keyed.enter_context(site.stopped("keyed0", "keyed1"))
                if margin:
                    self.lose_state_dir(daemon)

            self.await_heartbeats()
            site.insist("seed.recover", margin=margin, accept_missing=True)
            self.restores.append(Restore(self.lost_at, time.monotonic(), margin))

            if margin:  # which new counters start past, until it is lifted
                site.use_every_counter(f"restore{len(self.restores)}")
                site.insist("seed.recover", lift=True)

    def restore_without_a_daemon(self, daemon: Daemon) -> None:
        self.restore(daemon, MARGIN)

    def await_the_gone_growing_old(self) -> None:
        """One that ran a moment before the replica's data ends is waited for."""
        def count_recent() -> int:
            since = self.site.server.now_ms() - 4000
            return len(self.site.store.sql(f"SELECT 1 FROM pk_daemon WHERE seen_ms > {since}"))
        eventually(lambda: count_recent() == len(self.site.daemons), 60)

    def fail_over(self, daemon: Daemon) -> None:
        """The snapshot comes up as another server, like a replica that is behind. In the lost time one
        daemon joins, and another pauses or dies."""
        site = self.site
        newcomer = Daemon(site.folder / f"newcomer{self.done['fail_over']}", site.store.url)
        self.await_the_gone_growing_old()

        with site.stopped("java", "mover"), contextlib.ExitStack() as held:
            with self.lost_time():
                held.enter_context(site.stopped("keyed0", "keyed1"))
                held.callback(newcomer.start().stop)
                site.take_strict(newcomer)
                self.rng.choice([self.kill_daemon, self.pause_daemon])(daemon)
                site.server.become_another(self.done["fail_over"] + 1)

            site.take_strict(daemon)
            site.insist("seed.recover", accept_missing=True)
            self.restores.append(Restore(self.lost_at, time.monotonic(), 0))
