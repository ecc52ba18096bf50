"""pkseedd as a process, and a plain REQ socket to it."""
import json
import os
import signal
import struct
import subprocess
import time
from pathlib import Path
from typing import Any, Optional

import zmq

from .common import BUILD, eventually
from .database import PASSWORD

Json = dict[str, Any]


def dial(endpoint: str, kind: int = zmq.REQ, timeout: float = 30, **options: Any) -> Any:
    socket = zmq.Context.instance().socket(kind)
    socket.linger, socket.reconnect_ivl, socket.rcvtimeo = 0, 10, int(timeout * 1000)
    for name, value in options.items():
        setattr(socket, name, value)
    socket.connect(endpoint)
    return socket


class Client:
    def __init__(self, endpoint: str, timeout: float = 30, **options: Any) -> None:
        self.socket = dial(endpoint, zmq.REQ, timeout, req_relaxed=1, req_correlate=1, **options)

    def raw(self, data: bytes) -> Json:
        self.socket.send(data)
        reply: Json = json.loads(self.socket.recv())
        return reply

    def ask(self, op: str, **fields: Any) -> Json:
        return self.raw(json.dumps({"op": op, **fields}).encode())

    def ok(self, op: str, **fields: Any) -> Json:
        reply = self.ask(op, **fields)
        assert reply["ok"], reply
        return reply

    def ids(self, op: str, **fields: Any) -> list[str]:
        return list(self.ok(op, **fields)["ids"])

    def one(self, op: str, **fields: Any) -> str:
        (value,) = self.ids(op, **fields)
        return value

    def refused(self, error: str, op: str, **fields: Any) -> str:
        """The message."""
        reply = self.ask(op, **fields)
        assert reply.get("error") == error, reply
        assert reply["retry"] == (error in ("unavailable", "busy", "clock"))
        return str(reply["message"])

    def alerts(self) -> list[str]:
        return [alert["name"] for alert in self.ok("status")["alerts"]]


class Daemon(Client):
    def __init__(self, folder: Path, url: Optional[str], *flags: str, clock: bool = False,
                 build: Path = BUILD) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.endpoint, self.build = folder, f"ipc://{folder}/s", build
        self.flags = ["--state-dir", f"{folder}/state", "--listen", self.endpoint,
                      *(["--store", url] if url else []), *flags]
        self.env = {**os.environ, "PKSEED_DB_PASSWORD": PASSWORD}
        self.process: Optional["subprocess.Popen[bytes]"] = None
        self.prefix: list[str] = []  # runs it in a namespace
        if clock:
            (folder / "shift").write_bytes(bytes(8))
            self.env.update(LD_PRELOAD=str(BUILD / "clock_shift.so"),
                            PKSEED_CLOCK_SHIFT=str(folder / "shift"))
        super().__init__(self.endpoint)

    def launch(self) -> "subprocess.Popen[bytes]":
        assert not self.running()
        with open(self.folder / "log", "ab") as log:
            self.process = subprocess.Popen([*self.prefix, str(self.build / "pkseedd"), *self.flags],
                                            env=self.env, stderr=log)
        return self.process

    def start(self, ready: bool = True) -> "Daemon":
        process = self.launch()

        def up() -> bool:
            assert process.poll() is None, self.log()
            probe = Client(self.endpoint, timeout=0.5)
            try:
                return bool(probe.ask("ping")["ready"] or not ready)
            except zmq.Again:
                return False
            finally:
                probe.socket.close()
        eventually(up, 60)
        self.socket.close()
        Client.__init__(self, self.endpoint)
        return self

    def fails_to_start(self) -> str:
        """Its log."""
        assert self.launch().wait(30) in (1, 2), self.log()
        return self.log()

    def signal(self, number: int) -> None:
        assert self.process
        self.process.send_signal(number)

    def running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def stop(self) -> None:
        assert self.process
        self.signal(signal.SIGCONT)
        self.signal(signal.SIGTERM)
        assert self.process.wait(60) == 0, self.log()

    def kill(self) -> None:
        assert self.process
        self.process.kill()
        self.process.wait()

    def log(self) -> str:
        return (self.folder / "log").read_text()

    def shift_clock(self, seconds: float) -> None:
        with open(self.folder / "shift", "r+b") as file:
            file.write(struct.pack("q", int(seconds * 1000)))

    def set_clock(self, unix_seconds: float) -> None:
        self.shift_clock(unix_seconds - time.time())

    def resident_mb(self) -> float:
        assert self.process
        pages = int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / 2**20

    def command(self, *words: Any, status: int = 0) -> "subprocess.CompletedProcess[str]":
        return pkseed("--endpoint", self.endpoint, "--timeout", 60000, *words, status=status, build=self.build)


def pkseed(*words: Any, status: int = 0, build: Path = BUILD) -> "subprocess.CompletedProcess[str]":
    done = subprocess.run([str(build / "pkseed"), *map(str, words)], capture_output=True, text=True,
                          stdin=subprocess.DEVNULL)
    assert done.returncode == status, (done.returncode, done.stdout, done.stderr)
    return done
