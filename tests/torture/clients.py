"""Client processes. Each appends every reply to its own file, as
SPACE, KEY, time sent, time received and the reply, with tabs between."""
import json
import random
import time
from multiprocessing.synchronize import Event
from pathlib import Path
from typing import Any

import pymysql
import zmq

from rig import reference
from rig.daemon import dial

# Each space's request, and its largest count.
SPACES: dict[str, tuple[dict[str, Any], int]] = {
    "id": ({"op": "id"}, 4000),
    "twitter": ({"op": "id", "layout": "twitter"}, 4000),
    "shared": ({"op": "serial", "type": "shared"}, 2000),
    "daily": ({"op": "serial", "type": "daily"}, 2000),
    "strict": ({"op": "serial", "type": "strict"}, 50),
    "gapless": ({"op": "serial", "type": "gapless"}, 5),
    "code": ({"op": "code", "type": "tree", "rule": "2|12", "parent": "01"}, 50),
}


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
            key = f"{path.name}-{turn}" if space == "gapless" else ""
            request: dict[str, Any] = {**SPACES[space][0], "count": rng.randint(1, SPACES[space][1])}
            if key:
                request["key"] = key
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
