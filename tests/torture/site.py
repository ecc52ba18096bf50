"""The deployment: a database, three daemons, and their clients."""
import contextlib
import datetime
import functools
import json
import multiprocessing
import time
from pathlib import Path
from typing import Any, Callable, Iterator

import zmq

from rig.common import eventually, free_port
from rig.daemon import Daemon, dial
from rig.database import Server
from rig.postgres import PostgresServer
from rig.stores import Mysql, Postgresql

from . import clients
from .doors import Address
from .record import Json, Record

CONNECTIONS, WAITING = 40, 2000
# A small largest step keeps the store in play, and lets a margin cover what a lost daemon had.
FLAGS = ["--lease-seconds", "2", "--max-step", "300000", "--http-connections", str(CONNECTIONS),
         "--redis-connections", str(CONNECTIONS), "--max-waiting", str(WAITING)]


class Site:
    def __init__(self, folder: Path, database: str) -> None:
        self.folder = folder
        self.store = Postgresql(PostgresServer()) if database == "postgresql" else Mysql(Server(folder / "db"))
        self.server = self.store.server
        self.proxy = self.store.behind_proxy()
        self.context = context = multiprocessing.get_context("spawn")
        self.processes: dict[str, Any] = {}
        self.locks: dict[str, Any] = {}

        self.daemons, addresses = list[Daemon](), []
        for number in range(3):
            port = free_port()
            redis = f"{folder}/redis{number}"
            self.daemons.append(Daemon(folder / f"daemon{number}", self.store.url, *FLAGS, "--http",
                                       f"127.0.0.1:{port}", "--redis", redis, clock=True))
            addresses.append(Address(self.daemons[-1].endpoint, port, redis))
        self.shared = clients.Shared(addresses, context.Event(), *(context.Value("q") for _ in range(3)))
        self.record = Record(folder / "client-operator", self.shared.total)

        # Clocks stay near a new year, so that their steps cross it.
        self.shift = datetime.datetime(2030, 1, 1, tzinfo=datetime.timezone.utc).timestamp() - 5 - time.time()

    def insist(self, op: str, **fields: Any) -> Json:
        def attempt() -> Json:
            reply = self.daemons[1].ask(op, **fields)
            assert reply["ok"] or reply["retry"], reply
            return reply if reply["ok"] else {}
        return eventually(attempt, 120)

    def take_strict(self, daemon: Daemon) -> None:
        def attempt() -> bool:
            sent, reply = time.monotonic(), daemon.ask("serial", type="strict")
            self.record.reply("strict", "ZeroMQ", reply, sent)
            return bool(reply["ok"])
        eventually(attempt, 60)

    def use_every_counter(self, key: str) -> None:
        waiting = list(clients.everything(self.shared.first_open_day.value, key))
        with dial(self.daemons[1].endpoint, zmq.DEALER) as socket:
            while waiting:
                some, waiting, sent = waiting[:500], waiting[500:], time.monotonic()
                for tag, (_, request) in enumerate(some):
                    socket.send_multipart([b"", json.dumps({**request, "tag": tag}).encode()])
                for _ in some:
                    reply = json.loads(socket.recv_multipart()[1])
                    space, request = some[reply["tag"]]
                    self.record.reply(space, "ZeroMQ", reply, sent, request.get("key", ""))
                    waiting += [(space, request)] if reply.get("retry") else []

    def await_definitions(self) -> None:
        for listing in "serials", "rules":
            eventually(lambda: len({each.ok(listing)["total"] for each in self.daemons}) == 1)

    def start(self) -> None:
        for daemon in self.daemons:
            daemon.shift_clock(self.shift)
            daemon.start()
        self.define()

        mixes = {"bulk": ["id", "twitter", "shared", "daily", "fiscal"], "unkeyed": ["strict", "code", "strict@"],
                 "keyed": ["gapless", "gapless@"], "changing": ["dated", "moving", "cached@"]}
        for name, mix in mixes.items():
            for number in range(1 if name == "changing" else 2):
                self.launch(f"{name}{number}", functools.partial(clients.ask_for, mix))
        self.launch("redis", clients.count_as_redis)
        self.launch("mover", clients.move_subtrees)
        self.launch("java", functools.partial(clients.write_as_the_reference, self.store.scheme, self.server.socket,
                                              self.server.port, self.store.name))

    def launch(self, name: str, work: Callable[[clients.Application], None]) -> None:
        self.locks[name] = self.context.Lock()
        arguments = work, self.folder / f"client-{name}", self.shared, self.locks[name]
        self.processes[name] = self.context.Process(target=clients.live, args=arguments, daemon=True)
        self.processes[name].start()

    @contextlib.contextmanager
    def stopped(self, *names: str) -> Iterator[None]:
        for name in names:
            assert self.locks[name].acquire(timeout=120), f"{name} is still not answered"
        yield
        for name in names:
            self.locks[name].release()

    def define(self) -> None:
        self.insist("serial.define", type="daily", format="{yyyy}{MM}{dd}{seq:12}")
        for mode in "strict", "gapless":
            self.insist("serial.define", type=mode, mode=mode)
        self.insist("serial.define", type="fiscal", format="{fy_start}{seq:12}{check:luhn}", scramble=True)
        self.insist("serial.define", type="dated", format="{yyyy}{MM}{dd}{seq:12}")
        for mode in "cached", "strict", "gapless":
            self.insist("serial.define", type=f"tenant-{mode}", mode=mode, format="{seq}", unique="scope")
        self.insist("rule.define", type="moving", rule=clients.MOVING_RULE, register=True)
        for parent in self.insist("code", type="moving", count=2, key="tops")["ids"]:
            self.shared.moving_node.value = int(self.insist("code", type="moving", parent=parent)["ids"][0])
        self.await_definitions()

    def stop_clients(self) -> None:
        self.shared.stop.set()
        for name, process in self.processes.items():
            process.join(120)
            assert process.exitcode == 0, name

    def close(self) -> None:
        for process in self.processes.values():
            process.kill()
        for daemon in self.daemons:
            if daemon.running():
                daemon.kill()
        self.proxy.close()
        self.server.close()
