"""One list of cases, for every client.

A driver takes ENDPOINTS CREDENTIAL DEADLINE_MS, and then `id LAYOUT`, `serial TYPE [KEY]`, `code TYPE` or `add SCOPE`,
which is a change. It prints `ok VALUE` or `error CODE`.
"""
import contextlib
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from rig.clients import PYTHON_ENV, QUICK_JAVA, CannedServer
from rig.common import BUILD, eventually, free_port
from rig.daemon import pkseed
from rig.proxy import Proxy

PYTHON = [sys.executable, Path(__file__).with_name("case_driver.py")]
DRIVERS = {"c": [BUILD / "case_driver"], "java": [*QUICK_JAVA, "CaseDriver"], "python": [*PYTHON, "Client"],
           "asyncio": [*PYTHON, "AsyncClient"]}


class Application:
    """The C client speaks ZeroMQ, and the others HTTP."""

    def __init__(self, language, serve, folder, cleanup):
        self.language, self.serve, self.folder, self.cleanup = language, serve, folder, cleanup
        self.scheme = "tcp" if language == "c" else "http"
        self.credential = ""

    def daemon(self, store=None, *flags):
        if self.language != "c":
            daemon = self.serve(store)
            self.credential = daemon.token
            return daemon

        port = free_port()
        listener = f"tcp://127.0.0.1:{port}" + ("" if flags else "?rights=issue+configure")
        daemon = self.serve(store, "--listen", listener, *flags)
        daemon.port = port
        return daemon

    def proxy(self, daemon):
        return self.cleanup.enter_context(contextlib.closing(Proxy(daemon.port)))

    def call(self, targets, *words, deadline_ms=40000):
        urls = ",".join(f"{self.scheme}://127.0.0.1:{getattr(each, 'port', each)}" for each in targets)
        return subprocess.check_output([*DRIVERS[self.language], urls, self.credential, str(deadline_ms), *words],
                                       env=PYTHON_ENV, text=True, timeout=100).strip()


@pytest.fixture(params=DRIVERS)
def app(request, serve, folder):
    with contextlib.ExitStack() as cleanup:
        yield Application(request.param, serve, folder, cleanup)


def test_a_daemon_is_killed_in_mid_call(app, sqlite):
    first = app.daemon(sqlite)
    first.ok("serial.define", type="invoice", mode="gapless")
    second = app.daemon(sqlite)
    assert second.one("serial", type="invoice", key="before") == first.one("serial", type="invoice", key="before")

    with ThreadPoolExecutor() as pool:
        with sqlite.frozen():
            call = pool.submit(app.call, [first, second], "serial", "invoice", "order-2")
            eventually(lambda: first.ok("status")["waiting"])
            first.kill()
        assert call.result() == "ok 000002"

    audit = second.ok("serial.audit", type="invoice")
    assert (audit["whole"], audit["issued"]) == (True, 2)


@pytest.mark.parametrize("words, value, following", [
    (["serial", "invoice", "order-1"], "000001", {"op": "serial", "type": "invoice", "key": "order-2"}),
    (["code", "dept"], "01", {"op": "code", "type": "dept"})], ids=["gapless", "code"])
def test_a_lost_reply_uses_no_second_value(app, words, value, following):
    daemon = app.daemon()
    daemon.ok("serial.define", type="invoice", mode="gapless")
    daemon.ok("rule.define", type="dept", rule="2")
    proxy = app.proxy(daemon)
    proxy.cut_if_has = b'"type"'

    assert app.call([proxy], *words) == f"ok {value}"
    assert proxy.cuts == 1
    assert int(daemon.one(**following)) == 2


def test_a_change_whose_reply_is_lost_is_not_sent_again(app):
    daemon = app.daemon()
    first, second = app.proxy(daemon), app.proxy(daemon)
    first.cut_if_has = b'"scope"'

    assert app.call([first, second], "add", "acme") == "error no_reply"
    assert [row["scope"] for row in daemon.ok("scopes")["rows"]] == ["acme"]
    assert sum(data.count(b"acme") for data in [*first.sent, *second.sent]) == 1


def test_a_change_goes_to_the_first_daemon_that_takes_it(app):
    assert app.call([free_port(), app.daemon()], "add", "acme") == "ok added"


def test_a_busy_daemon_is_passed_over(app, sqlite):
    first = app.daemon(sqlite)
    first.ok("layout.define", layout="slow", fields="time:40,node:7,sequence:1", epoch="2025-01-01", tick_ms=10000)
    second = app.daemon(sqlite)

    def use_up():
        while first.ask("id", layout="slow")["ok"]:
            pass
        first.refused("busy", "id", layout="slow")

    def busy_replies():
        return first.ok("stats")["errors"]["busy"]

    for _ in range(5):  # a tick may end meanwhile
        use_up()
        before = busy_replies()
        word, value = app.call([first, second], "id", "slow").split()
        if busy_replies() > before:
            break

    assert word == "ok"
    assert second.ok("decode", id=value, layout="slow")["node"] == second.ok("ping")["node"]


def test_a_silent_daemon_gets_only_its_share_of_the_deadline(app, sqlite):
    first, second = app.daemon(sqlite), app.daemon(sqlite)
    second.one("serial", type="t")
    silent = app.proxy(first)
    silent.before = lambda data: b'"type"' in data and silent.flowing.clear()

    assert app.call([silent, second], "serial", "t", deadline_ms=8000) == "ok 000002"


def test_the_deadline_ends_a_call_that_no_daemon_answers(app):
    daemon = app.daemon()
    assert app.call([free_port(), free_port()], "serial", "t", deadline_ms=1500) == "error unreachable"

    daemon.signal(signal.SIGSTOP)
    assert app.call([daemon], "serial", "t", deadline_ms=1500) in ("error no_reply", "error unreachable")


def test_a_bad_token_takes_nothing(app, folder):
    if app.language == "c":  # its token is a CURVE key, and an unknown one is never let in
        for name in "server", "app", "stranger":
            pkseed("keygen", folder / name)
        key = {path.name: path.read_text().strip() for path in [*folder.glob("*.key"), *folder.glob("*.pub")]}
        (folder / "clients").write_text(f"{key['app.pub']} issue app\n")
        daemon = app.daemon(None, "--curve-key-file", f"{folder}/server.key",
                            "--curve-clients-file", f"{folder}/clients")
        good, bad = (f"{key['server.pub']} {key[name]}" for name in ("app.key", "stranger.key"))
    else:
        daemon = app.daemon()
        good, bad = daemon.token, "not-a-token-of-this-daemon"

    app.credential = bad
    is_c = app.language == "c"
    refusal = app.call([daemon], "serial", "t", deadline_ms=1000 if is_c else 40000)
    assert refusal == ("error unreachable" if is_c else "error forbidden")

    app.credential = good
    assert app.call([daemon], "serial", "t") == "ok 000001"


def test_ids_keep_all_64_bits(app):
    daemon = app.daemon()
    daemon.ok("layout.define", layout="wide", fields="time:41,node:7,sequence:15", epoch="1970-01-01")
    before = int(daemon.one("id", layout="wide"))
    word, value = app.call([daemon], "id", "wide").split()
    assert word == "ok" and 2**62 < before < int(value) < int(daemon.one("id", layout="wide"))
    assert daemon.ok("decode", id=value, layout="wide")["node"] == 1

    daemon.ok("seed.raise", type="top", value=2**63 - 3)
    assert app.call([daemon], "serial", "top") == f"ok {2**63 - 2}"


def test_a_void_number_is_an_error(app):
    daemon = app.daemon()
    daemon.ok("serial.define", type="invoice", mode="gapless")
    daemon.ok("serial.void", type="invoice", value=daemon.one("serial", type="invoice", key="k"), reason="spoiled")

    assert app.call([daemon], "serial", "invoice", "k") == ("error conflict" if app.language == "c" else "error void")


def test_a_gapless_number_needs_the_applications_own_key(app):
    daemon = app.daemon()
    daemon.ok("serial.define", type="invoice", mode="gapless")

    assert app.call([daemon], "serial", "invoice") == "error bad_request"
    assert daemon.one("serial", type="invoice", key="k") == "000001"


@pytest.mark.parametrize("app", ["java", "python", "asyncio"], indirect=True)
def test_a_lost_reply_leaves_no_gap_in_a_strict_type(app):
    daemon = app.daemon()
    daemon.ok("serial.define", type="t", mode="strict")
    proxy = app.proxy(daemon)
    proxy.cut_if_has = b'"type"'

    assert (app.call([proxy], "serial", "t"), proxy.cuts) == ("ok 000001", 1)
    assert daemon.one("serial", type="t") == "000002"


@pytest.mark.parametrize("app", ["java", "python", "asyncio"], indirect=True)
@pytest.mark.parametrize("reply, printed", [
    (b'200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\n{"ok"\r\n12\r\n:true,"ids":["7"]}\r\n0\r\n\r\n', "ok 7"),
    (b'200 OK\r\nContent-Length: 99\r\n\r\n{"ok":true,"ids":["7"]}', "error no_reply"),
    (b"502 Bad Gateway\r\nContent-Length: 6\r\n\r\n<html>", "error no_reply"),
    (b"404 Not Found\r\nContent-Length: 6\r\n\r\n<html>", "error bad_request"),
    (b'400 No\r\nContent-Length: 42\r\n\r\n{"ok":false,"error":"later","message":"x"}', "error later")],
    ids=["chunked", "stalled", "gateway", "foreign", "newer"])
def test_what_a_proxy_or_a_later_release_may_answer(app, reply, printed):
    with contextlib.closing(CannedServer(b"HTTP/1.1 " + reply)) as server:
        assert app.call([server], "serial", "t", deadline_ms=4000 if "no_reply" in printed else 40000) == printed
