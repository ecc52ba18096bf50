"""A loopback relay in front of a database, to delay, freeze or cut its connections."""
import collections
import contextlib
import re
import socket
import threading
import time
from typing import Optional


class Proxy:
    def __init__(self, port: int) -> None:
        self.target, self.delay, self.cuts = port, 0.0, 0
        self.cut_after: Optional[tuple[bytes, ...]] = None
        self.sent: collections.deque[bytes] = collections.deque(maxlen=100)  # to the database, lately
        self.flowing = threading.Event()
        self.flowing.set()
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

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
                near = self.listener.accept()[0]
                try:
                    far = socket.create_connection(("127.0.0.1", self.target))
                except OSError:
                    near.close()
                    continue
                doomed = threading.Event()
                for args in (near, far, doomed, True), (far, near, doomed, False):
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
                patterns = self.cut_after
                if asking and patterns and any(each.lstrip().startswith(patterns)
                                               for each in re.split(b";| FOR ", data[5:])):
                    self.cut_after = None
                    doomed.set()
                if asking and self.delay:
                    time.sleep(self.delay)
                sink.sendall(data)
        for end in source, sink:
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
        source.close()
