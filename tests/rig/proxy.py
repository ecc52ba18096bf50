"""A relay in front of a database or a daemon, to delay, freeze or cut its connections."""
import collections
import contextlib
import re
import socket
import threading
import time
from typing import Callable, Optional, Union


class Proxy:
    def __init__(self, target: Union[int, str], listener: Optional[socket.socket] = None) -> None:
        """The target is a loopback port, or a socket's path. The listener is of the same kind."""
        self.target, self.delay, self.cuts = target, 0.0, 0
        self.delayed = b""  # only what contains this waits
        self.before: Callable[[bytes], object] = lambda request: None  # runs before each request is passed on
        self.cut_after: Optional[tuple[bytes, ...]] = None
        self.cut_if_has: Optional[bytes] = None  # likewise, for the next request that contains this
        self.sent: collections.deque[bytes] = collections.deque(maxlen=100)  # to the database, lately
        self.flowing = threading.Event()
        self.flowing.set()
        self.listener = listener or socket.create_server(("127.0.0.1", 0))
        threading.Thread(target=self._accept, daemon=True).start()

    @property
    def port(self) -> int:
        return int(self.listener.getsockname()[1])

    def cut_next(self, *statements: bytes) -> None:
        """The next statement that starts so takes effect, and its client never hears of it."""
        self.cut_after = statements

    def close(self) -> None:
        self.flowing.set()
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                near, far = self.listener.accept()[0], socket.socket(self.listener.family)
                if far.connect_ex(("127.0.0.1", self.target) if isinstance(self.target, int) else self.target):
                    near.close()
                    far.close()
                    continue
                doomed = threading.Event()
                for args in (near, far, doomed, True), (far, near, doomed, False):
                    if far.family == socket.AF_INET:
                        args[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._relay, args=args, daemon=True).start()

    def _relay(self, source: socket.socket, sink: socket.socket, doomed: threading.Event,
               asking: bool) -> None:
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                self.flowing.wait()
                if not asking and doomed.is_set():
                    self.cuts += 1
                    break
                if asking:
                    self.sent.append(data)
                    self.before(data)
                patterns = self.cut_after
                if asking and patterns and any(each.lstrip().startswith(patterns)
                                               for each in re.split(b";| FOR ", data[5:])):
                    self.cut_after = None
                    doomed.set()
                if asking and self.cut_if_has and self.cut_if_has in data:
                    self.cut_if_has = None
                    doomed.set()
                if asking and self.delay and self.delayed in data:
                    time.sleep(self.delay)
                sink.sendall(data)
        for end in source, sink:
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
        source.close()
