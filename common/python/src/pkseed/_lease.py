"""Leases: a range of a cached serial, handed out from this process's memory."""
import asyncio
import collections
import contextlib
import threading
import weakref
from collections.abc import Awaitable, Callable, Iterator
from typing import Optional

from ._call import Reply
from ._errors import Error
from ._process import process_mark

_Number = tuple[int, Reply]  # the reply says how it is printed


def _printed(number: int, form: Reply) -> str:
    return f"{form['prefix']}{number:0{form['width']}}{form['suffix']}"


class _Stock:
    """What one process has left. A forked child makes another, since its parent goes on using this one."""

    def __init__(self) -> None:
        self.owner = process_mark()
        self.refilling = threading.Lock()
        self.failure: Optional[Error] = None  # of the last refill that failed
        self._taking = threading.Lock()
        self._ranges: collections.deque[tuple[Iterator[int], Reply]] = collections.deque()

    def take(self) -> Optional[_Number]:
        with self._taking:
            while self._ranges:
                numbers, form = self._ranges[0]
                number = next(numbers, None)
                if number is not None:
                    return number, form
                self._ranges.popleft()

        return None

    @contextlib.contextmanager
    def sharing_failure(self, known: Optional[Error]) -> Iterator[None]:
        """Those who waited for a refill that failed get its error. Else each would wait a deadline of its own."""
        if self.failure and self.failure is not known:
            raise self.failure

        try:
            yield
        except Error as error:
            self.failure = error
            raise

    def add(self, reply: Reply) -> None:
        with self._taking:
            for each in reply["ranges"]:
                self._ranges.append((iter(range(int(each["first"]), int(each["last"]) + 1)), reply))


class _HasStock:
    def __init__(self) -> None:
        self._stock = _Stock()

    def _own_stock(self) -> _Stock:
        if self._stock.owner != process_mark():
            self._stock = _Stock()

        return self._stock


class Lease(_HasStock):
    """Made by Client.lease. Threads may share it."""

    def __init__(self, fetch: Callable[[], Reply]) -> None:
        super().__init__()
        self._fetch = fetch

    def number(self) -> int:
        return self._take()[0]

    def value(self) -> str:
        return _printed(*self._take())

    def _take(self) -> _Number:
        stock = self._own_stock()
        taken = stock.take()

        while taken is None:
            known = stock.failure
            with stock.refilling, stock.sharing_failure(known):
                taken = stock.take()  # another thread may have refilled it
                if taken is None:
                    stock.add(self._fetch())

        return taken


class AsyncLease(_HasStock):
    """Made by AsyncClient.lease. Tasks may share it."""

    def __init__(self, fetch: Callable[[], Awaitable[Reply]]) -> None:
        super().__init__()
        self._fetch = fetch
        self._refilling: weakref.WeakValueDictionary[tuple[_Stock, asyncio.AbstractEventLoop], asyncio.Lock]
        self._refilling = weakref.WeakValueDictionary()

    async def number(self) -> int:
        return (await self._take())[0]

    async def value(self) -> str:
        return _printed(*await self._take())

    async def _take(self) -> _Number:
        stock = self._own_stock()
        taken = stock.take()

        while taken is None:
            known = stock.failure
            async with self._refilling.setdefault((stock, asyncio.get_running_loop()), asyncio.Lock()):
                with stock.sharing_failure(known):
                    taken = stock.take()  # another task may have refilled it
                    if taken is None:
                        stock.add(await self._fetch())

        return taken
