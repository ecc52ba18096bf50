"""Client processes. Each appends every reply to its own file, as
SPACE, KEY, time sent, time received and the reply, with tabs between."""
import json
import random
import time
from multiprocessing.synchronize import Event
from pathlib import Path
from typing import Any

import pymysql
import redis
import zmq

from rig import reference
from rig.daemon import dial

# Each space's request, and its largest count.
SPACES: dict[str, tuple[dict[str, Any], int]] = {
    "id": ({"op": "id"}, 4000),
    "twitter": ({"op": "id", "layout": "twitter"}, 4000),
    "shared": ({"op": "serial", "type": "shared"}, 2000),
    "daily": ({"op": "serial", "type": "daily"}, 2000),
    "fiscal": ({"op": "serial", "type": "fiscal"}, 20),
    "strict": ({"op": "serial", "type": "strict"}, 50),
    "gapless": ({"op": "serial", "type": "gapless"}, 5),
    "code": ({"op": "code", "type": "tree", "rule": "2|12", "parent": "01"}, 50),
    "cached@": ({"op": "serial", "type": "tenant-cached"}, 500),
    "strict@": ({"op": "serial", "type": "tenant-strict"}, 50),
    "gapless@": ({"op": "serial", "type": "tenant-gapless"}, 5),
}
TENANTS = 40  # a space that ends in @ is one space for each


def ask(sockets: dict[str, Any], endpoint: str, request: dict[str, Any]) -> str:
    """The reply, or "" if none came."""
    if endpoint not in sockets:
        sockets[endpoint] = dial(endpoint, timeout=0.3)
    try:
        sockets[endpoint].send_json(request)
        return str(sockets[endpoint].recv_string())
    except zmq.Again:
        sockets.pop(endpoint).close()
        return ""


def ask_for_ever(path: Path, endpoints: list[str], spaces: list[str], stop: Event) -> None:
    """A keyed request is sent until it is answered, and sometimes once more."""
    rng = random.Random(path.name)
    sockets: dict[str, Any] = {}
    endpoint, turn = rng.choice(endpoints), 0
    with open(path, "w") as received:
        while not stop.is_set():
            space, turn = rng.choice(spaces), turn + 1
            key = f"{path.name}-{turn}" if space.startswith("gapless") else ""
            request: dict[str, Any] = {**SPACES[space][0], "count": rng.randint(1, SPACES[space][1])}
            if key:
                request["key"] = key
            if space.endswith("@"):
                request["scope"] = f"t{rng.randrange(TENANTS)}"
                space += request["scope"]
            while True:
                sent = time.monotonic()
                reply = ask(sockets, endpoint, request)
                if reply:
                    print(space, key, sent, time.monotonic(), reply, sep="\t", file=received)
                answered = reply.startswith('{"ok":true')
                if not answered or rng.random() < 0.05:
                    endpoint = rng.choice(endpoints)
                time.sleep(0.002 if answered else 0.01)
                if not key or answered and rng.random() < 0.9:
                    break


def count_as_redis(path: Path, sockets: list[str], stop: Event) -> None:
    """Pipelines, so that one batch holds many tenants."""
    rng = random.Random(path.name)
    doors = [redis.Redis(unix_socket_path=each, socket_timeout=0.5) for each in sockets]
    with open(path, "w") as received:
        while not stop.wait(0.01):
            asked = [(rng.choice(["shared", f"key{rng.randrange(TENANTS)}"]), rng.randint(1, 200)) for _ in range(20)]
            pipeline = rng.choice(doors).pipeline(transaction=False)
            for name, count in asked:
                pipeline.incrby(name, count)
            try:
                replies = pipeline.execute(raise_on_error=False)
            except redis.RedisError:
                continue

            for (name, count), last in zip(asked, replies):
                if isinstance(last, int):
                    reply = {"ok": True, "ids": list(range(last - count + 1, last + 1))}
                    print(name, "", 0, 0, json.dumps(reply), sep="\t", file=received)


def write_as_the_reference(path: Path, socket: str, database: str, stop: Event) -> None:
    with open(path, "w") as received:
        while not stop.wait(0.05):
            try:
                with pymysql.connect(unix_socket=socket, user="root", database=database,
                                     autocommit=True) as connection:
                    while not stop.wait(0.01):
                        ids = [f"{n:06}" for n in reference.reserve(connection, "shared", 200) or []]
                        print("shared", "", 0, 0, json.dumps({"ok": True, "ids": ids}), sep="\t",
                              file=received)
            except pymysql.MySQLError:
                continue
