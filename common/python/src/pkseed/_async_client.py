"""The asyncio client."""
import asyncio
import contextlib
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import Any, Optional, Union

from ._async_connections import AsyncConnections
from ._async_operations import AsyncOperations
from ._call import Call, Day, Key, Reply
from ._errors import Error
from ._lease import AsyncLease
from ._settings import ABANDONED, Settings, log_not_voided, true_or_false


class AsyncClient(Settings, AsyncOperations):
    """The same as Client, with each call awaited."""

    def __init__(self, urls: Union[str, Sequence[str]], *, token: Optional[str] = None, deadline: float = 5,
                 tls: Optional[ssl.SSLContext] = None) -> None:
        super().__init__(urls, token, deadline, tls)
        self._connections = AsyncConnections()

    async def call(self, op: str, /, **fields: Any) -> Reply:
        call = Call(self._endpoints, self._deadline, op, fields)
        while True:
            try:
                status, body = await self._connections.exchange(call.attempt())
                return call.read(status, body)
            except Error as error:
                pause = call.pause_after(error)

            await asyncio.sleep(pause)

    def lease(self, type: str, size: int, *, scope: Optional[str] = None, date: Optional[Day] = None,
              width: Optional[int] = None) -> AsyncLease:
        return AsyncLease(lambda: self.serial_lease(type, count=size, scope=scope, date=date, width=width))

    @contextlib.asynccontextmanager
    async def gapless(self, type: str, *, key: Key, discard_draft: Callable[[], Awaitable[bool]],
                      scope: Optional[str] = None, date: Optional[Day] = None) -> AsyncIterator[str]:
        """A task that is cancelled leaves its draft and its number as they are."""
        number = await self.serial(type, key=key, scope=scope, date=date)
        try:
            yield number
        except Exception:
            try:
                if true_or_false(await discard_draft()):
                    await self.serial_void(type, ABANDONED, value=number, scope=scope)
            except Exception:
                log_not_voided(number)
            raise

    async def close(self) -> None:
        await self._connections.close()

    async def __aenter__(self) -> "AsyncClient":
        return self

    async def __aexit__(self, *raised: object) -> None:
        await self.close()
