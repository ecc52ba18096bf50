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
from ._settings import ABANDONED, Settings, log_not_voided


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
    def gapless(self, type: str, *, key: Key, is_stored: Callable[[str], bool], scope: Optional[str] = None,
                date: Optional[Day] = None) -> Iterator[str]:
        """Gives the key's number to the block, and voids it if the block fails and the number is on no document.

        `is_stored` looks the number up in your own database, since a commit that failed may have taken effect.
        """
        number = self.serial(type, key=key, scope=scope, date=date)
        try:
            yield number
        except Exception:
            try:
                if not is_stored(number):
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
