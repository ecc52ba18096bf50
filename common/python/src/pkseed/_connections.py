"""Blocking connections, which are kept open between calls."""
import http.client
import socket
from typing import cast

from ._call import Attempt, no_reply, unreachable
from ._endpoints import Endpoint
from ._process import Mark, process_mark
from ._sockets import ReaderWithDeadline, connect, time_left, was_closed


def _connect(endpoint: Endpoint, until: float) -> socket.socket:
    connection = connect(endpoint.host, endpoint.port, until)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if not endpoint.tls:
        return connection

    with connection:  # the TLS socket takes its descriptor over
        connection.settimeout(time_left(until))
        return endpoint.tls.wrap_socket(connection, server_hostname=endpoint.host)


def _send(connection: socket.socket, attempt: Attempt) -> tuple[http.client.HTTPResponse, bytes]:
    connection.settimeout(time_left(attempt.reply_by))
    connection.sendall(attempt.request)

    reader = ReaderWithDeadline(connection, attempt.reply_by)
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

            if owner == process_mark() and not was_closed(connection):
                return connection
            connection.close()

    def close(self) -> None:
        for endpoint, idle in self._idle.items():
            self._idle[endpoint] = []
            for _, connection in idle:
                connection.close()
