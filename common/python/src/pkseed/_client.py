"""The blocking client."""
import contextlib
import ssl
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Optional, Union

from ._call import Call, Day, Key, Reply
from ._connections import Connections
from ._errors import Error
from ._lease import Lease
from ._operations import Operations
from ._settings import ABANDONED, Settings, log_not_voided, true_or_false


class Client(Settings, Operations):
    """Asks one daemon after another, for at most `deadline` seconds a call. Threads and forked children may share it.

    `tls` is for https:// endpoints whose certificate the system does not trust.
    """

    def __init__(self, urls: Union[str, Sequence[str]], *, token: Optional[str] = None, deadline: float = 5,
                 tls: Optional[ssl.SSLContext] = None) -> None:
        super().__init__(urls, token, deadline, tls)
        self._connections = Connections(self._endpoints.all)

    def call(self, op: str, /, **fields: Any) -> Reply:
        """Sends any operation of the protocol, and returns its whole reply."""
        call = Call(self._endpoints, self._deadline, op, fields)
        while True:
            try:
                status, body = self._connections.exchange(call.attempt())
                return call.read(status, body)
            except Error as error:
                pause = call.pause_after(error)

            time.sleep(pause)

    def lease(self, type: str, size: int, *, scope: Optional[str] = None, date: Optional[Day] = None,
              width: Optional[int] = None) -> Lease:
        """Takes `size` numbers of a cached type at a time. What is left when the process ends is skipped."""
        return Lease(lambda: self.serial_lease(type, count=size, scope=scope, date=date, width=width))

    @contextlib.contextmanager
    def gapless(self, type: str, *, key: Key, discard_draft: Callable[[], bool], scope: Optional[str] = None,
                date: Optional[Day] = None) -> Iterator[str]:
        """Gives the key's number to the block. If the block fails, discards the draft, and then voids the number.

        `discard_draft` deletes the draft unless it has a number, commits, and returns whether it deleted it. Only
        your database can settle that, since another worker or a commit that seemed to fail may have stored it.
        """
        number = self.serial(type, key=key, scope=scope, date=date)
        try:
            yield number
        except Exception:
            try:
                if true_or_false(discard_draft()):
                    self.serial_void(type, ABANDONED, value=number, scope=scope)
            except Exception:
                log_not_voided(number)
            raise

    def close(self) -> None:
        """Closes the idle connections. A later call opens another."""
        self._connections.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *raised: object) -> None:
        self.close()
