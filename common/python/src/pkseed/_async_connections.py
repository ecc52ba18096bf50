"""Connections for asyncio, which are kept open between calls."""
import asyncio
import re
import time
from typing import NamedTuple

from ._call import Attempt, no_reply, unreachable
from ._endpoints import Endpoint
from ._process import Mark, process_mark
from ._sockets import was_closed

_FAILURES = (OSError, EOFError, ValueError, asyncio.TimeoutError, asyncio.LimitOverrunError)
_FRAMING = re.compile(rb"\r\n(connection|content-length|transfer-encoding):[ \t]*([^\s]*)")


class _Connection(NamedTuple):
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    def is_open(self) -> bool:
        if self.reader.at_eof() or self.reader.exception() or self.writer.is_closing():
            return False

        return not was_closed(self.writer.get_extra_info("socket"))  # the loop may not have run since


class _Response(NamedTuple):
    status: int
    body: bytes
    will_close: bool


async def _read_chunks(reader: asyncio.StreamReader) -> bytes:
    chunks = []
    while True:
        size = int((await reader.readuntil(b"\r\n")).split(b";")[0], 16)
        if size == 0:
            break
        chunks.append((await reader.readexactly(size + 2))[:size])

    trailer = None
    while trailer != b"\r\n":
        trailer = await reader.readuntil(b"\r\n")

    return b"".join(chunks)


async def _read_response(reader: asyncio.StreamReader) -> _Response:
    """The standard library has no HTTP client for asyncio."""
    head = await reader.readuntil(b"\r\n\r\n")
    status = int(head[len("HTTP/1.1 "):len("HTTP/1.1 200")])
    framing = dict(_FRAMING.findall(head.lower()))
    will_close = framing.get(b"connection") == b"close" or head.startswith(b"HTTP/1.0")

    if b"transfer-encoding" in framing:
        return _Response(status, await _read_chunks(reader), will_close)
    if b"content-length" in framing:
        return _Response(status, await reader.readexactly(int(framing[b"content-length"])), will_close)

    return _Response(status, await reader.read(), True)


async def _send(connection: _Connection, attempt: Attempt) -> _Response:
    """A timer costs less than asyncio.wait_for, which starts a task."""
    def give_up() -> None:
        connection.reader.set_exception(asyncio.TimeoutError())

    timer = asyncio.get_running_loop().call_later(attempt.reply_by - time.monotonic(), give_up)
    try:
        connection.writer.write(attempt.request)
        return await _read_response(connection.reader)
    finally:
        timer.cancel()


class AsyncConnections:
    """A connection belongs to one loop of one process.

    A forked child keeps its parent's, unused: to close one would take it out of the poll set that they share.
    """

    def __init__(self) -> None:
        self._idle: dict[tuple[Mark, asyncio.AbstractEventLoop], dict[Endpoint, list[_Connection]]] = {}

    async def exchange(self, attempt: Attempt) -> tuple[int, bytes]:
        endpoint = attempt.endpoint
        try:
            connection = await self._take(endpoint, attempt.connect_by)
        except _FAILURES as cause:
            raise unreachable(endpoint, cause) from cause

        is_reusable = False  # a late reply must die with its connection
        try:
            response = await _send(connection, attempt)
            is_reusable = not response.will_close
            return response.status, response.body
        except _FAILURES as cause:
            raise no_reply(endpoint, cause) from cause
        finally:
            if is_reusable:
                self._own().setdefault(endpoint, []).append(connection)
            else:
                connection.writer.transport.abort()

    def _own(self) -> dict[Endpoint, list[_Connection]]:
        owner = process_mark(), asyncio.get_running_loop()
        if owner not in self._idle:
            self._forget_closed_loops()
            self._idle[owner] = {}

        return self._idle[owner]

    def _forget_closed_loops(self) -> None:
        for mark, loop in list(self._idle):
            if loop.is_closed():
                self._idle.pop((mark, loop), None)

    async def _take(self, endpoint: Endpoint, until: float) -> _Connection:
        idle = self._own().get(endpoint)
        while idle:
            connection = idle.pop()
            if connection.is_open():
                return connection
            connection.writer.transport.abort()

        opening = asyncio.open_connection(endpoint.host, endpoint.port, ssl=endpoint.tls)
        return _Connection(*await asyncio.wait_for(opening, until - time.monotonic()))

    async def close(self) -> None:
        own = self._own()
        for idle in own.values():
            for connection in idle:
                connection.writer.transport.abort()

        own.clear()
        await asyncio.sleep(0)  # the loop closes the sockets in its next turn
