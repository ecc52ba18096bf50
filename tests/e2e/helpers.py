import contextlib
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import zmq

from rig.daemon import Client, dial


def at(text):
    return datetime.fromisoformat(text).timestamp()


def in_parallel(count, work):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(work, range(count)))


def flat(lists):
    return [item for items in lists for item in items]


def assert_unique(values):
    assert values and len(set(values)) == len(values)


def pipelined(endpoint, requests):
    """Sends all, then reads all; the replies in the requests' order."""
    with dial(endpoint, zmq.DEALER, sndhwm=0, rcvhwm=0) as socket:
        for tag, request in enumerate(requests):
            socket.send_multipart([b"", json.dumps({**request, "tag": tag}).encode()])
        replies = [json.loads(socket.recv_multipart()[1]) for _ in requests]
    return sorted(replies, key=lambda reply: reply["tag"])


@contextlib.contextmanager
def load(endpoint, op, **fields):
    """Asks in the background, through restarts. Yields the values and the refusals so far."""
    values, refusals, stop = [], [], threading.Event()

    def run():
        client = Client(endpoint, timeout=0.5)
        while not stop.is_set():
            with contextlib.suppress(zmq.Again):
                reply = client.ask(op, **fields)
                values.extend(reply["ids"]) if reply["ok"] else refusals.append(reply)
    thread = threading.Thread(target=run)
    thread.start()
    try:
        yield values, refusals
    finally:
        stop.set()
        thread.join()
