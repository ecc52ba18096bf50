"""No ZeroMQ client can end the daemon, keep another out, or get another's replies."""
import contextlib
import os
import resource
import select
import socket
import struct
import subprocess
import sys
import time
from pathlib import Path

import pytest
import zmq

from rig.common import eventually, free_port
from rig.daemon import Client, dial, pkseed

MORE, LONG, COMMAND = 1, 2, 4
READY = b"\x05READY\x0bSocket-Type\0\0\0\x06DEALER"
GREETING = b"\xff" + bytes(8) + b"\x7f\x03\x01" + b"NULL".ljust(52, b"\0")
HANDSHAKE = GREETING + bytes([COMMAND, len(READY)]) + READY

# Opens connections from a process of its own, and holds them until its input ends.
HOARDER = """
import socket, sys
held = []
for _ in range(500):
    held.append(socket.socket(socket.AF_UNIX))
    held[-1].connect(sys.argv[1])
    try:
        held[-1].sendall(bytes.fromhex(sys.argv[2]))
    except ConnectionError:
        pass
print(flush=True)
sys.stdin.read()
"""


def frame(body, flags=0):
    return struct.pack(">BQ", flags | LONG, len(body)) + body


def connect(daemon):
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(20)
    connection.connect(f"{daemon.folder}/s")
    connection.sendall(HANDSHAKE)
    return connection


def read_to_end(connection):
    received = b""
    with contextlib.suppress(ConnectionResetError):
        while part := connection.recv(65536):
            received += part
    return received


def cap_memory(daemon, more_mb):
    """Sanitizers keep freed memory, so they get no cap."""
    process = Path(f"/proc/{daemon.process.pid}")
    if "san.so" not in (process / "maps").read_text():
        used = int((process / "statm").read_text().split()[5]) * os.sysconf("SC_PAGE_SIZE")
        resource.prlimit(daemon.process.pid, resource.RLIMIT_DATA, (used + (more_mb << 20),) * 2)


@pytest.mark.parametrize("says", [b"", HANDSHAKE + frame(b'{"op":"ping"}')], ids=["silent", "working"])
def test_a_client_that_hoards_connections_keeps_no_other_out(make, folder, says):
    port = free_port()
    daemon = make(None, "--listen", f"ipc://{folder}/app?rights=issue", "--http", f"127.0.0.1:{port}")
    daemon.prefix = ["prlimit", "--nofile=400"]
    daemon.start()
    earlier = Client(f"ipc://{folder}/app", reconnect_ivl=-1)
    assert earlier.one("serial", type="t") == "000001"

    with subprocess.Popen([sys.executable, "-c", HOARDER, f"{folder}/app", says.hex()],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as hoarder:
        assert hoarder.stdout.readline()
        assert Client(f"ipc://{folder}/app", timeout=10).one("serial", type="t") == "000002"
        assert earlier.one("serial", type="t") == "000003"
        assert daemon.command("code", "d", "--rule", "2").stdout == "01\n"

        with socket.create_connection(("127.0.0.1", port), timeout=20) as web:
            web.sendall(b"GET /getSerialNum?type=t HTTP/1.0\r\n\r\n")
            assert read_to_end(web).endswith(b"000004")
        assert "client_cut_off" in daemon.log() and "limit_near" in daemon.alerts()


def test_at_the_limit_a_clients_working_connections_stay(start):
    daemon = start(None, "--zeromq-connections", "3")
    daemon.ok("ping")

    # libzmq closes the rig's earlier sockets in its own time. The listener and one connection are to be left.
    eventually(lambda: Path("/proc/net/unix").read_text().count(f"{daemon.folder}/s\n") == 2)
    working = [Client(daemon.endpoint, reconnect_ivl=-1) for _ in range(2)]
    assert [each.one("serial", type="t") for each in working] == ["000001", "000002"]

    with contextlib.suppress(BrokenPipeError), connect(daemon) as extra:
        assert read_to_end(extra) == b""
    assert [each.one("serial", type="t") for each in working] == ["000003", "000004"]


@pytest.mark.parametrize("size", [0, 1 << 20])
def test_a_message_without_end_cuts_off_its_sender_alone(local, size):
    other = Client(local.endpoint, reconnect_ivl=-1)
    assert other.one("serial", type="t") == "000001"
    cap_memory(local, 100)

    megabyte = frame(bytes(size), MORE) * ((1 << 20) // (size + 1) or 1)
    with connect(local) as endless, pytest.raises(ConnectionError):
        for _ in range(400):
            endless.sendall(megabyte)
    assert other.one("serial", type="t") == "000002" and "client_cut_off" in local.log()


def test_unfinished_frames_are_bounded_over_all_connections(local):
    assert local.one("serial", type="t") == "000001"
    cap_memory(local, 100)

    request = frame(b'{"op":"serial","type":"t"}')
    with contextlib.ExitStack() as held:
        slow = held.enter_context(connect(local))
        slow.sendall(request[:-1])
        for _ in range(40):
            with contextlib.suppress(ConnectionError):
                held.enter_context(connect(local)).sendall(frame(bytes(6 << 20))[:-1])

        slow.sendall(request[-1:])
        slow.shutdown(socket.SHUT_WR)
        assert read_to_end(slow).endswith(b'["000002"]}')


def test_a_client_that_reads_late_loses_no_reply(local):
    count = 60000
    local.one("serial", type="t")
    with connect(local) as late:
        late.sendall(frame(b'{"op":"ping"}') * count)
        received = b""
        while received.count(b'"ok":true') < count:
            received += late.recv(1 << 20)


def test_a_web_page_cannot_post_a_request(start):
    port = free_port()
    daemon = start(None, "--listen", f"tcp://127.0.0.1:{port}")

    # To ZMTP 1.0, 'P' is the length of an identity, and the headers' padding is part of the next frame.
    request = b'{"op":"serial","type":"t"}'
    head = b"POST /".ljust(81, b"x") + b"xx" + b" HTTP/1.1\r\nHost: localhost\r\nX: ".ljust(115, b"x") + b"\r\n\r\n"
    with socket.create_connection(("127.0.0.1", port), timeout=5) as page:
        page.sendall(head + bytes([len(request) + 1, 0]) + request)
        with contextlib.suppress(TimeoutError):
            read_to_end(page)
    assert daemon.one("serial", type="t") == "000001"


@pytest.fixture
def curve(start, folder):
    """Starts a daemon whose clients are `a` and `b`, with these words after their keys."""
    for name in "server", "a", "b":
        pkseed("keygen", folder / name)
    key = {path.name: path.read_bytes().strip() for path in folder.iterdir() if path.suffix in (".key", ".pub")}

    def serve(store, a=b"admin a", b=b"issue b"):
        (folder / "clients").write_bytes(b"%s %s\n%s %s\n" % (key["a.pub"], a, key["b.pub"], b))
        port = free_port()
        daemon = start(store, "--listen", f"tcp://127.0.0.1:{port}", "--curve-key-file", f"{folder}/server.key",
                       "--curve-clients-file", f"{folder}/clients")
        daemon.port, daemon.tcp = port, f"tcp://127.0.0.1:{port}"
        daemon.keys = {name: dict(curve_serverkey=key["server.pub"], curve_publickey=key[f"{name}.pub"],
                                  curve_secretkey=key[f"{name}.key"]) for name in "ab"}
        return daemon
    return serve


@pytest.mark.parametrize("first_leaves", [False, True])
def test_a_reply_reaches_only_the_connection_that_asked(curve, sqlite, first_leaves):
    daemon = curve(sqlite)
    first = dial(daemon.tcp, zmq.DEALER, 5, routing_id=b"app", **daemon.keys["a"])
    with sqlite.frozen():
        first.send_json({"op": "code", "type": "secret", "rule": "2", "tag": "a"})
        eventually(lambda: daemon.ok("status")["waiting"])
        if first_leaves:
            first.close()

        second = dial(daemon.tcp, zmq.DEALER, 5, routing_id=b"app", **daemon.keys["b"])
        second.send_json({"op": "ping", "tag": "b"})
        assert second.recv_json()["tag"] == "b"

    eventually(lambda: not daemon.ok("status")["waiting"])
    second.send_json({"op": "ping", "tag": "b"})
    assert second.recv_json()["tag"] == "b"
    if not first_leaves:
        assert first.recv_json() == {"ok": True, "ids": ["01"], "tag": "a"}


def test_a_key_line_reads_as_a_token_line(curve):
    daemon = curve(None, a=b'admin "the #1 app"  # a comment', b=b"issue billing invoice")
    limited = Client(daemon.tcp, **daemon.keys["b"])
    assert limited.one("serial", type="invoice") == "000001"
    limited.refused("forbidden", "serial", type="other")

    Client(daemon.tcp, **daemon.keys["a"]).ok("seed.raise", type="other", value=1)
    assert daemon.ok("log")["rows"][0]["who"] == "key the #1 app"


def test_a_key_is_of_no_use_without_its_secret(curve):
    daemon = curve(None)
    forged = {**daemon.keys["a"], "curve_secretkey": daemon.keys["b"]["curve_secretkey"]}
    with pytest.raises(zmq.Again):
        Client(daemon.tcp, 1, sndtimeo=1000, **forged).ask("serial", type="t")

    for plain in HANDSHAKE, GREETING[:10] + b"\x01\x05\0\0":
        with socket.create_connection(("127.0.0.1", daemon.port), timeout=20) as connection:
            connection.sendall(plain + frame(b'{"op":"serial","type":"t"}'))
            assert b'"ok"' not in read_to_end(connection)
    assert daemon.one("serial", type="t") == "000001"


@pytest.mark.parametrize("meddle", [lambda sent: sent * 2, lambda sent: sent + sent[:17] + b"\xff" + sent[18:]],
                         ids=["replayed", "forged"])
def test_a_meddled_message_ends_the_connection(curve, meddle):
    daemon = curve(None)
    daemon.one("serial", type="t")
    with socket.create_server(("127.0.0.1", 0)) as middle, \
            dial(f"tcp://127.0.0.1:{middle.getsockname()[1]}", zmq.DEALER, **daemon.keys["a"]) as client, \
            middle.accept()[0] as near, socket.create_connection(("127.0.0.1", daemon.port), timeout=20) as far:
        client.send_json({"op": "serial", "type": "t"})
        while True:
            source = select.select([near, far], [], [], 20)[0][0]
            sent = source.recv(65536)
            if b"MESSAGE" in sent:
                break
            (far if source is near else near).sendall(sent)

        far.sendall(meddle(sent))
        read_to_end(far)
    assert daemon.one("serial", type="t") == "000003"


@pytest.mark.parametrize("encrypted", [False, True])
def test_heartbeats_are_answered(curve, encrypted):
    daemon = curve(None)
    endpoint, keys = (daemon.tcp, daemon.keys["a"]) if encrypted else (daemon.endpoint, {})
    client = Client(endpoint, 5, heartbeat_ivl=20, heartbeat_timeout=1000, reconnect_ivl=-1, sndtimeo=5000, **keys)
    client.ok("ping")

    time.sleep(1.5)
    assert client.ids("serial", type="t", count=50000)[-1] == "050000"


def test_unread_replies_are_bounded_over_all_connections(local):
    assert local.one("serial", type="t") == "000001"
    cap_memory(local, 400)

    requests = (frame(bytes(1000), MORE) + frame(b"", MORE) + frame(b"")) * 15000  # the envelope comes back
    with contextlib.ExitStack() as held:
        for _ in range(30):
            with contextlib.suppress(ConnectionError):
                held.enter_context(connect(local)).sendall(requests)
            if "unread replies" in local.log():
                break
        assert "unread replies" in local.log() and local.one("serial", type="t") == "000002"
