"""How the Java and Python clients are run from the checkout."""
import contextlib
import os
import socket
import subprocess
import threading
from pathlib import Path

from .common import BUILD, ROOT

JARS = ["gson", "commons-logging", *(f"spring3-{part}" for part in ("context", "beans", "core", "aop", "expression"))]
CLASS_PATH = ":".join([str(BUILD / "classes"), *(f"/usr/share/java/{name}.jar" for name in JARS)])
JAVA = ["java", "-cp", CLASS_PATH]
QUICK_JAVA = [*JAVA, "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Dfile.encoding=UTF-8"]  # it starts sooner
PYTHON_ENV = {**os.environ, "PYTHONPATH": str(ROOT / "common/python/src")}


def make_certificate(folder: Path, name: str = "own") -> list[str]:
    """One for 127.0.0.1 that signs itself, in NAME.pem and NAME.key. Returns the daemon's flags for it."""
    certificate, key = f"{folder}/{name}.pem", f"{folder}/{name}.key"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                    "-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key,
                    "-out", certificate], check=True, capture_output=True)
    return ["--http-cert-file", certificate, "--http-key-file", key]


class CannedServer:
    """Answers every request with the same bytes, and leaves the connection open."""

    def __init__(self, reply: bytes) -> None:
        self.reply = reply
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._answer, args=[self.listener.accept()[0]], daemon=True).start()

    def _answer(self, connection: socket.socket) -> None:
        with connection, contextlib.suppress(OSError):
            for data in iter(lambda: connection.recv(65536), b""):
                if data.endswith(b"}"):
                    connection.sendall(self.reply)

    def close(self) -> None:
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()
