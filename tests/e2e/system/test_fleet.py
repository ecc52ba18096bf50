"""Daemons that come and go, and secrets that change under them."""
import contextlib
import http.client
import os
import shutil
import signal
import ssl
import subprocess
import threading
import urllib.error
import urllib.request

import pytest
import redis

from helpers import assert_unique, load
from rig.clients import make_certificate
from rig.common import eventually, free_port
from rig.daemon import Client, pkseed
from rig.stores import Mysql

OLD, NEW = "the-old-token-0123456789", "the-new-token-0123456789"


def reload(daemon):
    def reloads():
        return [row for row in daemon.ok("events")["rows"] if row["event"].startswith("reload")]
    before = reloads()
    daemon.signal(signal.SIGHUP)
    eventually(lambda: reloads() != before)


def get(url, token=None, context=None):
    request = urllib.request.Request(url, headers={"Authorization": f"Bearer {token}"} if token else {})
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context))
    try:
        with opener.open(request, timeout=30) as response:
            return response.status, response.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()


@contextlib.contextmanager
def repeatedly(ask):
    """Yields what `ask` has returned or raised so far."""
    results, stop = [], threading.Event()

    def run():
        while not stop.is_set():
            try:
                results.append(ask())
            except (OSError, http.client.HTTPException) as error:
                results.append((0, repr(error)))
    thread = threading.Thread(target=run)
    thread.start()
    try:
        yield results
    finally:
        stop.set()
        thread.join()


def grows(results):
    before = len(results)
    eventually(lambda: len(results) > before + 5)


def test_flags_beat_the_environment_which_beats_the_file(make, folder):
    (folder / "ini").write_text("step = 11\nauto_create = no\n")
    for flags, variables, step in ((), {}, 11), ((), {"PKSEED_STEP": " 22"}, 22), (
            ("--step", "33"), {"PKSEED_STEP": "22"}, 33):
        daemon = make(None, "--config", f"{folder}/ini", "--outage-seconds", "0", *flags)
        daemon.env.update(variables, PKSEED_AUTO_CREATE="yes", PKSEED_HTTP="", PKSEED_PORT="tcp://10.0.0.1:80")
        daemon.start().one("serial", type="t")
        assert daemon.ok("segments")["rows"][0]["current"]["last"] == step

    bad = make(None)
    bad.env["PKSEED_DEADLINE_MS"] = "soon"
    assert "PKSEED_DEADLINE_MS: deadline_ms must be a whole number" in bad.fails_to_start()


def test_a_variable_may_list_several_endpoints(make, folder):
    daemon = make(None)
    del daemon.flags[2:4]
    daemon.env["PKSEED_LISTEN"] = f"{daemon.endpoint}, ipc://{folder}/second"
    daemon.start()
    assert Client(f"ipc://{folder}/second").one("serial", type="t") == "000001"


def test_a_token_is_rotated_with_no_failed_request(web, folder):
    tokens = folder / "tokens"
    tokens.write_text(f"{OLD} issue app\n")
    daemon = web(None, "--tokens-file", str(tokens), "--redis", f"{folder}/redis")
    url, using = f"http://127.0.0.1:{daemon.port}/getSerialNum?type=t", [OLD]
    session = redis.Redis(unix_socket_path=f"{folder}/redis", password=OLD, single_connection_client=True)
    assert session.incr("r") == 1

    with repeatedly(lambda: get(url, using[0])) as replies:
        tokens.write_text(f"{OLD} issue app\n{NEW} issue app\n")
        reload(daemon)
        using[0] = NEW
        grows(replies)
        tokens.write_text(f"{NEW} issue app\n")
        reload(daemon)
        grows(replies)
    assert {status for status, _ in replies} == {200} and get(url, OLD)[0] == 401
    with pytest.raises(redis.AuthenticationError):
        session.incr("r")


def test_one_bad_file_changes_nothing_and_raises_an_alert(web, folder):
    (folder / "tokens").write_text(f"{OLD} issue app\n")
    (folder / "password").write_text("unused\n")
    (folder / "ini").write_text(f"tokens_file = {folder}/tokens\npassword_file = {folder}/password\n")
    daemon = web(None, "--config", f"{folder}/ini")
    url = f"http://127.0.0.1:{daemon.port}/getSerialNum?type=t"

    (folder / "tokens").write_text(f"{NEW} issue app\n")
    (folder / "password").unlink()
    reload(daemon)
    assert daemon.alerts() == ["reload_failed"] and (get(url, OLD)[0], get(url, NEW)[0]) == (200, 401)

    (folder / "ini").write_text("")
    reload(daemon)
    assert "needs a restart" in daemon.ok("status")["alerts"][0]["message"] and get(url)[0] == 401

    (folder / "ini").write_text(f"tokens_file = {folder}/tokens\nlog_level = error\n")
    reload(daemon)
    assert daemon.alerts() == [] and get(url, NEW)[0] == 200 and "event=reloaded" not in daemon.log()


def test_a_curve_key_is_limited_and_rotated(start, folder):
    for name in "server", "old", "new":
        pkseed("keygen", folder / name)
    key = {path.name: path.read_bytes().strip() for path in folder.iterdir()}
    clients, endpoint = folder / "clients", f"tcp://127.0.0.1:{free_port()}"
    clients.write_bytes(key["old.pub"] + b" issue app\n")
    daemon = start(None, "--listen", endpoint, "--curve-key-file", f"{folder}/server.key",
                   "--curve-clients-file", str(clients))

    def client(name):
        return Client(endpoint, curve_serverkey=key["server.pub"], curve_publickey=key[f"{name}.pub"],
                      curve_secretkey=key[f"{name}.key"])
    old = client("old")
    assert old.one("serial", type="billing-a") == "000001"
    clients.write_bytes(key["old.pub"] + b" issue app\n" + key["new.pub"] + b" issue,read app billing-* ship\n")
    reload(daemon)
    new = client("new")
    assert [each.one("serial", type="billing-a") for each in (old, new)] == ["000002", "000003"]
    assert new.one("serial", type="ship") == "000001"
    new.refused("forbidden", "serial", type="other")
    new.refused("forbidden", "seeds")

    clients.write_bytes(key["new.pub"] + b" issue app type=ship\n")
    reload(daemon)
    old.refused("forbidden", "serial", type="billing-a")
    new.refused("forbidden", "serial", type="billing-a")
    assert new.one("serial", type="ship") == "000002"


def test_a_certificate_is_rotated_with_no_failed_request(start, make, folder):
    for name in "old", "new":
        make_certificate(folder, name)
    for kind in "key", "pem":
        shutil.copy(folder / f"old.{kind}", folder / kind)
    port, trust = free_port(), ssl.create_default_context(cafile=folder / "old.pem")
    trust.load_verify_locations(folder / "new.pem")
    flags = "--http", f"127.0.0.1:{port}", "--http-cert-file", f"{folder}/pem", "--http-key-file", f"{folder}/key"
    daemon = start(None, *flags)

    def presented():
        return ssl.get_server_certificate(("127.0.0.1", port))
    kept = http.client.HTTPSConnection("127.0.0.1", port, context=trust, timeout=30)
    kept.connect()
    with repeatedly(lambda: get(f"https://127.0.0.1:{port}/getSerialNum?type=t", context=trust)) as replies:
        shutil.copy(folder / "new.pem", folder / "pem")
        reload(daemon)
        assert daemon.alerts() == ["reload_failed"] and presented() == (folder / "old.pem").read_text()
        assert "cannot serve HTTPS" in make(None, *flags[2:], "--http", f"127.0.0.1:{free_port()}").fails_to_start()
        shutil.copy(folder / "new.key", folder / "key")
        reload(daemon)
        assert presented() == (folder / "new.pem").read_text()
        grows(replies)
    assert {status for status, _ in replies} == {200}
    kept.request("POST", "/v1/serial", '{"type":"t","count":50000}')
    assert kept.getresponse().read().count(b'"0') == 50000


def test_the_database_password_is_rotated_with_no_failed_request(start, own_server, folder):
    store = Mysql(own_server)
    own_server.sql("CREATE USER turn@'127.0.0.1' IDENTIFIED BY 'first'", "GRANT ALL ON *.* TO turn@'127.0.0.1'")
    store.url = store.url.replace("app@", "turn@")
    (folder / "password").write_text("first\n")
    daemon = start(store, "--password-file", f"{folder}/password")

    with load(daemon.endpoint, "code", type="c", rule="9") as (values, refusals):
        grows(values)
        own_server.sql("ALTER USER turn@'127.0.0.1' IDENTIFIED BY 'second'")
        (folder / "password").write_text("second\n")
        reload(daemon)
        grows(values)
    assert refusals == []

    own_server.kill()
    own_server.start()
    eventually(lambda: daemon.ask("code", type="c", rule="9")["ok"])


def test_a_draining_daemon_serves_but_is_not_ready(web):
    daemon = web(None, "--drain-seconds", "600")
    daemon.signal(signal.SIGTERM)
    eventually(lambda: daemon.fetch("/readyz")[0] == 503)
    assert daemon.fetch("/getSerialNum?type=t") == (200, "000001") and daemon.headers["Connection"] == "close"
    assert daemon.fetch("/healthz")[0] == 200 and daemon.one("serial", type="t") == "000002"
    daemon.stop()
    assert daemon.start().one("serial", type="t") == "000003"
    daemon.signal(signal.SIGINT)
    eventually(lambda: not daemon.running())


def test_three_daemons_behind_nginx_are_replaced_with_no_failed_request(start, mysql, folder):
    ports, front = [free_port() for _ in range(3)], free_port()

    def serve(port):
        return start(mysql, "--http", f"127.0.0.1:{port}", "--drain-seconds", "1", "--http-hosts", "ids")
    daemons = [serve(port) for port in ports]
    daemons[0].ok("serial.define", type="strict", mode="strict")
    servers = "".join(f"server 127.0.0.1:{port} max_fails=0;" for port in ports)
    paths = "".join(f"{name}_temp_path {folder};" for name in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}} http {{ access_log off; {paths}"
        f" upstream ids {{ {servers} keepalive 8; }} server {{ listen 127.0.0.1:{front}; location / {{"
        " proxy_pass http://ids; proxy_http_version 1.1; proxy_set_header Connection '';"
        " proxy_next_upstream error timeout http_503; } } }")

    url = f"http://127.0.0.1:{front}/getSerialNum?type="
    nginx = subprocess.Popen([shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin"), "-e", os.devnull,
                              "-c", folder / "conf"])
    try:
        eventually(lambda: (folder / "pid").exists())
        with repeatedly(lambda: get(url + "cached")) as cached, repeatedly(lambda: get(url + "strict")) as strict:
            for port, old in zip(ports, daemons):
                grows(strict)
                old.stop()
                shutil.rmtree(old.folder / "state")
                new = serve(port)
                eventually(lambda: new.ok("segments")["total"] == 2)
    finally:
        nginx.kill()
        nginx.wait()
    for replies in cached, strict:
        assert [reply for reply in replies if reply[0] != 200] == []
        assert_unique(replies)
