"""The applications, each a process that asks for ever and records every reply."""
import contextlib
import datetime
import itertools
import random
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Iterator, Optional

import psycopg2
import pymysql
import redis

from rig import reference

from .doors import Address, Door, Http, Redis, Zeromq, refusal_of
from .record import Json, Record

# Each space's request, and its largest count. One that ends in @ is a space for each tenant.
SPACES: dict[str, tuple[Json, int]] = {
    "id": ({"op": "id"}, 100000),
    "twitter": ({"op": "id", "layout": "twitter"}, 30000),
    "shared": ({"op": "serial", "type": "shared"}, 80000),
    "daily": ({"op": "serial", "type": "daily"}, 80000),
    "strict": ({"op": "serial", "type": "strict"}, 50),
    "gapless": ({"op": "serial", "type": "gapless"}, 5),
    "code": ({"op": "code", "type": "tree", "rule": "2|12", "parent": "01"}, 50),
    "fiscal": ({"op": "serial", "type": "fiscal"}, 20),
    "dated": ({"op": "serial", "type": "dated"}, 100),
    "moving": ({"op": "code", "type": "moving"}, 3),
    "cached@": ({"op": "serial", "type": "tenant-cached"}, 500),
    "strict@": ({"op": "serial", "type": "tenant-strict"}, 50),
    "gapless@": ({"op": "serial", "type": "tenant-gapless"}, 5),
}
TENANTS = 1000
MOVING_RULE, NODE_WIDTH = "2|12|12", 14


def everything(first_open_day: int, key: str) -> Iterator[tuple[str, Json]]:
    """A request, with its space, for each counter that a client might be the first to use."""
    for tenant in range(TENANTS):
        yield f"key{tenant}", {"op": "serial", "type": f"key{tenant}"}
        for space in "cached@", "strict@", "gapless@":
            yield f"{space}t{tenant}", {**SPACES[space][0], "scope": f"t{tenant}",
                                        **({"key": f"{key}-{tenant}"} if space == "gapless@" else {})}
    yield "gapless", {**SPACES["gapless"][0], "key": key}

    for day in range(first_open_day - 3, first_open_day + 4):
        yield "dated", {**SPACES["dated"][0], "date": day_text(day)}
    for space, date in itertools.product(["daily", "fiscal"], ["2029-12-31", "2030-01-01"]):
        yield space, {**SPACES[space][0], "date": date}


def day_text(day: int) -> str:
    return str(datetime.date(2020, 1, 1) + datetime.timedelta(day))


@dataclass
class Shared:
    """Between the run and its clients."""
    addresses: list[Address]
    stop: Any
    total: Any
    first_open_day: Any
    moving_node: Any


class Application:
    def __init__(self, path: Path, shared: Shared, busy: Any) -> None:
        """It holds `busy` over each piece of work, so that taking that lock stops it cleanly."""
        self.name, self.shared, self.busy = path.name, shared, busy
        self.rng, self.record = random.Random(path.name), Record(path, shared.total)

    def turns(self, pause: float) -> Iterator[str]:
        """A new key for each."""
        for turn in itertools.count():
            if self.shared.stop.wait(pause):
                return
            with self.busy:
                yield f"{self.name}-{turn}"

    def settle(self, doors: list[Door], space: str, request: Json) -> Optional[Json]:
        """A keyed request is sent until it is answered, and sometimes once more."""
        while True:
            door, sent = doors[0], time.monotonic()
            reply = door.ask(request)
            if reply:
                self.record.reply(space, door.name, reply, sent, request.get("key", ""))

            answered = bool(reply and (reply["ok"] or not reply["retry"]))
            if not answered or self.rng.random() < 0.05:
                self.rng.shuffle(doors)
            if not answered:
                time.sleep(0.01)
            if "key" not in request or answered and self.rng.random() < 0.9:
                return reply


def ask_for(spaces: list[str], app: Application) -> None:
    rng, shared = app.rng, app.shared
    doors: list[Door] = [kind(address) for address in shared.addresses for kind in (Zeromq, Http, Redis)]
    rng.shuffle(doors)

    for key in app.turns(0.004):
        space = rng.choice(spaces)
        most = min(SPACES[space][1], 5000) if isinstance(doors[0], Redis) else SPACES[space][1]  # its client is slow
        request: Json = {**SPACES[space][0], "count": rng.randint(1, most)}
        if space.startswith("gapless"):
            request["key"] = key
        elif space == "dated":
            request["date"] = day_text(shared.first_open_day.value + rng.randint(-3, 3))
        elif space == "moving":
            request["parent"] = str(shared.moving_node.value).zfill(NODE_WIDTH)
        elif space == "shared" and not isinstance(doors[0], Redis) and rng.random() < 0.1:
            request["op"] = "serial.lease"
        if space.endswith("@"):
            request["scope"] = f"t{rng.randrange(TENANTS)}"
        app.settle(doors, space + request.get("scope", ""), request)


def move_subtrees(app: Application) -> None:
    """Others issue codes under the node meanwhile. A new node keeps the subtree small."""
    doors: list[Door] = [Zeromq(address, patience=10) for address in app.shared.addresses]
    node = ""
    for key in app.turns(0.2):
        moves = node and app.rng.random() < 0.7
        request = ({"op": "code.move", "code": node, "parent": "02" if node.startswith("01") else "01"} if moves
                   else {"op": "code", "parent": "01"})
        reply = app.settle(doors, "moving", {**request, "type": "moving", "key": key})
        assert reply and reply["ok"], reply
        node = next(each["to"] for each in reply["map"] if each["from"] == node) if moves else reply["ids"][0]
        app.shared.moving_node.value = int(node)
        if moves:
            app.record.runs("moves", "ZeroMQ", [(int(node), int(node))])

        # So that its counter is never first used in the time that a restore loses.
        app.settle(doors, "moving", {"op": "code", "type": "moving", "parent": node, "key": f"{key}-child"})


def count_as_redis(app: Application) -> None:
    """Pipelines, so that one batch holds many keys."""
    clients = [Redis(address).client for address in app.shared.addresses]
    for _ in app.turns(0.02):
        asked = [(app.rng.choice(["shared", f"key{app.rng.randrange(TENANTS)}"]), app.rng.randint(1, 200))
                 for _ in range(20)]
        pipeline, sent = app.rng.choice(clients).pipeline(transaction=False), time.monotonic()
        for name, count in asked:
            pipeline.incrby(name, count)

        with contextlib.suppress(redis.RedisError):
            for (name, count), last in zip(asked, pipeline.execute(raise_on_error=False)):
                if isinstance(last, int):
                    app.record.runs(name, "Redis", [(last - count + 1, last)])
                elif isinstance(last, redis.ResponseError):
                    app.record.reply(name, "Redis", refusal_of(last), sent)


def write_as_the_reference(database: str, socket: str, port: int, name: str, app: Application) -> None:
    def connect() -> Any:
        if database == "mysql":
            return pymysql.connect(unix_socket=socket, user="root", database=name, autocommit=True)

        connection = psycopg2.connect(host=socket, port=port, user="root", dbname=name)
        connection.autocommit = True
        return contextlib.closing(connection)

    for _ in app.turns(0.05):
        with contextlib.suppress(pymysql.MySQLError, psycopg2.Error), connect() as connection:
            for _ in range(3):
                if numbers := reference.reserve(connection, "shared", 200):
                    app.record.runs("shared", "Java", [(numbers[0], numbers[-1])])


def live(work: Callable[[Application], None], path: Path, shared: Shared, busy: Any) -> None:
    work(Application(path, shared, busy))
