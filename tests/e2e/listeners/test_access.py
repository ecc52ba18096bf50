import grp
import os
import stat
import subprocess
import types

import pytest
import zmq

from rig.common import free_port
from rig.daemon import Client, pkseed
from rig.database import Server
from rig.stores import Mysql

OPERATIONS = {"issue": ("id", {}), "read": ("seeds", {}), "admin": ("seed.raise", {"type": "t", "value": 1})}


def rights_of(client):
    errors = {right: client.ask(op, **fields).get("error") for right, (op, fields) in OPERATIONS.items()}
    assert set(errors.values()) <= {None, "forbidden"}
    return {right for right, error in errors.items() if error is None}


def test_each_listener_has_its_own_rights(start, folder):
    tcp, shared = f"tcp://127.0.0.1:{free_port()}", f"ipc://{folder}/app"
    group = grp.getgrgid(os.getgid()).gr_name
    daemon = start(None, "--listen", tcp, "--listen", f"{shared}?rights=issue&group={group}")
    assert rights_of(daemon) == {"issue", "read", "admin"}
    assert rights_of(Client(tcp)) == {"issue", "read"}
    assert rights_of(Client(shared)) == {"issue"}
    assert stat.S_IMODE((folder / "app").stat().st_mode) == 0o660


def test_unsafe_listeners_are_refused(make, folder):
    for endpoint, cause in [(f"tcp://0.0.0.0:{free_port()}", "needs CURVE"),
                            (f"tcp://*:{free_port()}", "needs CURVE"),
                            (f"tcp://127.0.0.1:{free_port()}?rights=admin", "cannot administer"),
                            (f"ipc://{folder}/a?rights=root", "issue, read, manage, configure or admin"),
                            (f"ipc://{folder}/a?group=no-such-group", "no group")]:
        assert cause in make(None, "--listen", endpoint).fails_to_start()


def test_curve(start, make, folder):
    names = "server", "issue", "read", "admin", "stranger"
    for name in names:
        pkseed("keygen", folder / name)
    pkseed("keygen", folder / "server", status=1)
    assert stat.S_IMODE((folder / "server.key").stat().st_mode) == 0o600
    public, secret = ({name: (folder / f"{name}.{kind}").read_bytes().strip() for name in names}
                      for kind in ("pub", "key"))
    (folder / "clients").write_bytes(b"\xef\xbb\xbf# who may connect\r\n\r\n" + b"".join(
        b"%s\t%s  'the %s app'\r\n" % (public[name], name.upper().encode(), name.encode()) for name in names[1:4]))
    endpoint = f"tcp://127.0.0.1:{free_port()}"
    flags = ("--listen", endpoint, "--curve-key-file", f"{folder}/server.key",
             "--curve-clients-file", f"{folder}/clients")
    daemon = start(None, *flags)

    def client(name, timeout=30, **options):
        return Client(endpoint, timeout, curve_serverkey=public["server"], curve_publickey=public[name],
                      curve_secretkey=secret[name], **options)
    assert rights_of(client("issue")) == {"issue"} and rights_of(client("read")) == {"read"}
    assert rights_of(client("admin")) == {"issue", "read", "admin"}
    assert daemon.ok("log")["rows"][0]["who"] == "key the admin app"
    for outsider in client("stranger", 1, sndtimeo=1000), Client(endpoint, 1, sndtimeo=1000):
        with pytest.raises(zmq.Again):
            outsider.ask("id")
    keys = "--server-key", folder / "server.pub", "--client-key", folder / "issue.key"
    assert pkseed("--endpoint", endpoint, *keys, "serial", "s").stdout == "000001\n"
    assert "key_refused" in daemon.log() and secret["server"].decode() not in daemon.log()
    daemon.stop()
    assert "secret key" in make(None, *flags, "--curve-key-file", f"{folder}/server.pub").fails_to_start()
    (folder / "clients").write_bytes(public["read"] + b" read app\nshort admin\n")
    assert "line 2" in make(None, *flags).fails_to_start()


def test_creation_by_first_use_can_be_switched_off(start, store):
    daemon = start(store, "--auto-create", "no")
    assert "auto_create" in daemon.refused("not_found", "serial", type="t")
    daemon.refused("not_found", "code", type="d", rule="2|2")
    daemon.ok("serial.define", type="t", format="{scope}{seq:2}")
    daemon.ok("rule.define", type="d", rule="2|2")
    daemon.ok("seed.raise", type="old", value=9)
    assert [daemon.one("serial", type="t", scope="a"), daemon.one("code", type="d", parent="07"),
            daemon.one("serial", type="old")] == ["a01", "0701", "000010"]


def certificate(folder, name, subject, *more):
    subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2", "-subj",
                    f"/CN={subject}", "-keyout", folder / f"{name}.key", "-out", folder / f"{name}.pem",
                    *more], check=True, capture_output=True)
    return folder / f"{name}.pem"


def test_tls_verifies_the_server_and_never_falls_back(start, make, mysql, folder):
    authority, other = certificate(folder, "ca", "authority"), certificate(folder, "other", "another")
    certificate(folder, "db", "127.0.0.1", "-CA", authority, "-CAkey", folder / "ca.key",
                "-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE")
    server = Server(folder / "db", [f"--ssl-cert={folder}/db.pem", f"--ssl-key={folder}/db.key"])
    try:
        url = Mysql(server).url
        server.sql("ALTER USER app@'127.0.0.1' REQUIRE SSL")
        daemon = start(types.SimpleNamespace(url=f"{url}?tls_ca={authority}"))
        for code in "01", "02", "03":  # a link that is lost under TLS is an outage like any other
            assert daemon.one("code", type="t", rule="2") == code
            for (session,) in server.sql("SELECT id FROM information_schema.processlist WHERE user = 'app'"):
                server.end_session(session)
        assert "store_refused" not in daemon.log()
        for refused in (f"{url}?tls_ca={other}", f"{url}?tls=verify", f"{mysql.url}?tls_ca={authority}",
                        f"{url.replace('127.0.0.1', 'localhost')}?tls_ca={authority}"):
            log = make(types.SimpleNamespace(url=refused)).fails_to_start()
            assert "SSL" in log or "TLS" in log
        (folder / "my.cnf").write_text(f"[client]\nssl-verify-server-cert=0\nssl-ca={authority}\n")
        lax = make(types.SimpleNamespace(url=f"{url}?tls_ca={other}"), "--option-file", f"{folder}/my.cnf")
        assert "SSL" in lax.fails_to_start()
        assert mysql.tables() == []
    finally:
        server.kill()
