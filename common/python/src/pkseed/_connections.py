"""Blocking connections, which are kept open between calls."""
import http.client
import io
import select
import socket
import sys
import time
from typing import Any, cast

from ._call import Attempt, no_reply, unreachable
from ._endpoints import Endpoint
from ._process import Mark, process_mark


def _time_left(until: float) -> float:
    left = until - time.monotonic()
    if left <= 0:
        raise socket.timeout("timed out")

    return left


class _ReaderWithDeadline(io.RawIOBase):
    """Stands for the socket, whose own timeout would begin again with every byte."""

    def __init__(self, connection: socket.socket, until: float) -> None:
        self._connection = connection
        self._until = until

    def makefile(self, mode: str) -> io.BufferedReader:
        return io.BufferedReader(self)

    def readable(self) -> bool:
        return True

    def readinto(self, room: Any) -> int:
        self._connection.settimeout(_time_left(self._until))
        return self._connection.recv_into(room)


def _was_closed(idle: socket.socket) -> bool:
    if sys.platform == "win32":
        return bool(select.select([idle], [], [], 0)[0])

    poller = select.poll()  # select() would fail on a high descriptor
    poller.register(idle, select.POLLIN)
    return bool(poller.poll(0))


def _connect(endpoint: Endpoint, until: float) -> socket.socket:
    connection = socket.create_connection((endpoint.host, endpoint.port), _time_left(until))
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if not endpoint.tls:
        return connection

    with connection:  # the TLS socket takes its descriptor over
        connection.settimeout(_time_left(until))
        return endpoint.tls.wrap_socket(connection, server_hostname=endpoint.host)


def _send(connection: socket.socket, attempt: Attempt) -> tuple[http.client.HTTPResponse, bytes]:
    connection.settimeout(_time_left(attempt.reply_by))
    connection.sendall(attempt.request)

    reader = _ReaderWithDeadline(connection, attempt.reply_by)
    response = http.client.HTTPResponse(cast(socket.socket, reader), method="POST")
    response.begin()
    return response, response.read()


class Connections:
    """It has no lock, which a fork could leave held: a list's pop and append are atomic."""

    def __init__(self, endpoints: list[Endpoint]) -> None:
        self._idle: dict[Endpoint, list[tuple[Mark, socket.socket]]] = {endpoint: [] for endpoint in endpoints}

    def exchange(self, attempt: Attempt) -> tuple[int, bytes]:
        endpoint = attempt.endpoint
        try:
            connection = self._take(endpoint, attempt.connect_by)
        except OSError as cause:
            raise unreachable(endpoint, cause) from cause

        is_reusable = False  # a late reply must die with its connection
        try:
            response, body = _send(connection, attempt)
            is_reusable = not response.will_close
            return response.status, body
        except (OSError, http.client.HTTPException) as cause:
            raise no_reply(endpoint, cause) from cause
        finally:
            if is_reusable:
                self._idle[endpoint].append((process_mark(), connection))
            else:
                connection.close()

    def _take(self, endpoint: Endpoint, until: float) -> socket.socket:
        while True:
            try:
                owner, connection = self._idle[endpoint].pop()
            except IndexError:
                return _connect(endpoint, until)

            if owner == process_mark() and not _was_closed(connection):
                return connection
            connection.close()

    def close(self) -> None:
        for endpoint, idle in self._idle.items():
            self._idle[endpoint] = []
            for _, connection in idle:
                connection.close()
