"""Sockets that keep to a deadline, which is a time of time.monotonic."""
import io
import select
import socket
import sys
import threading
import time
from concurrent.futures import Future, wait
from typing import Any


def time_left(until: float) -> float:
    left = until - time.monotonic()
    if left <= 0:
        raise socket.timeout("timed out")

    return left


def was_closed(idle: Any) -> bool:
    """An idle connection has nothing to read, unless the other end has closed it."""
    if sys.platform == "win32":
        return bool(select.select([idle], [], [], 0)[0])

    poller = select.poll()  # select() would fail on a high descriptor
    poller.register(idle, select.POLLIN)
    return bool(poller.poll(0))


def _look_up(host: str, port: int, until: float) -> list[str]:
    """On a thread, since the resolver takes no timeout."""
    found: Future[list[str]] = Future()

    def ask() -> None:
        try:
            found.set_result([str(each[4][0]) for each in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)])
        except (OSError, ValueError) as failure:
            found.set_exception(OSError(failure))

    threading.Thread(target=ask, daemon=True).start()
    if not wait([found], time_left(until)).done:
        raise socket.timeout("its name was not resolved in time")

    return found.result()


def connect(host: str, port: int, until: float) -> socket.socket:
    *others, last = _look_up(host, port, until)
    for address in others:
        try:
            return socket.create_connection((address, port), time_left(until) / 2)
        except OSError:
            continue

    return socket.create_connection((last, port), time_left(until))


class ReaderWithDeadline(io.RawIOBase):
    """Stands for the socket, whose own timeout would begin again with every byte."""

    def __init__(self, connection: socket.socket, until: float) -> None:
        self._connection = connection
        self._until = until

    def makefile(self, mode: str) -> io.BufferedReader:
        return io.BufferedReader(self)

    def readable(self) -> bool:
        return True

    def readinto(self, room: Any) -> int:
        self._connection.settimeout(time_left(self._until))
        return self._connection.recv_into(room)
