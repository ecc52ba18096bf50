"""A file that the console writes is whole or absent, and takes no other file's place."""
import contextlib
import resource
import socket
import stat
import subprocess

import pytest

from rig.common import BUILD
from rig.daemon import pkseed
from rig.proxy import Proxy


@pytest.fixture
def out(folder):
    (folder / "out").mkdir()
    return folder / "out"


def modes(out):
    return {path.name: stat.S_IMODE(path.lstat().st_mode) for path in out.iterdir()}


def on_a_full_disk(*words):
    done = subprocess.run([BUILD / "pkseed", *words], capture_output=True, text=True,
                          preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20)))
    assert done.returncode == 1 and "too large" in done.stderr, done


@contextlib.contextmanager
def exporting(daemon, path, midway):
    """Calls `midway` with the command before each request for rows."""
    listener = socket.create_server(f"{daemon.folder}/link", family=socket.AF_UNIX)
    with contextlib.closing(Proxy(f"{daemon.folder}/s", listener)) as link:
        link.flowing.clear()
        with subprocess.Popen([BUILD / "pkseed", "--endpoint", f"ipc://{daemon.folder}/link", "export", path],
                              stderr=subprocess.PIPE, text=True) as command:
            link.before = lambda request: b'"table"' in request and midway(command)
            link.flowing.set()
            command.wait(30)
            yield command


def test_an_export_is_private_and_overwrites_nothing(local, out):
    (out / "old").write_text("precious")
    (out / "dangling").symlink_to(out / "elsewhere")
    before = modes(out)
    for name in before:
        assert "never overwrites" in local.command("export", out / name, status=1).stderr

    local.command("export", out / "new")
    assert modes(out) == {**before, "new": 0o600} and (out / "old").read_text() == "precious"


def test_a_file_that_appears_during_an_export_is_kept(local, out):
    with exporting(local, out / "all", lambda _: (out / "all").write_text("precious")) as command:
        assert command.returncode == 1 and "never overwrites" in command.stderr.read()
    assert list(modes(out)) == ["all"] and (out / "all").read_text() == "precious"


def test_an_export_that_was_killed_can_be_run_again(local, out):
    with exporting(local, out / "all", subprocess.Popen.kill):
        assert not (out / "all").exists() and set(modes(out).values()) == {0o600}
    local.command("export", out / "all")


def test_a_full_disk_leaves_no_part_of_a_file(local, out):
    on_a_full_disk("--endpoint", local.endpoint, "export", out / "all")
    on_a_full_disk("keygen", out / "pair")
    assert modes(out) == {}


def test_keygen_makes_both_files_or_neither(out):
    (out / "taken.pub").write_text("precious")
    before = modes(out)
    assert "exists" in pkseed("keygen", out / "taken", status=1).stderr
    assert modes(out) == before

    subprocess.run([BUILD / "pkseed", "keygen", out / "pair"], check=True, umask=0o022)
    assert modes(out) == {**before, "pair.key": 0o600, "pair.pub": 0o644}


def test_an_audit_replaces_only_an_audit_and_only_when_it_is_whole(local, out):
    local.ok("serial.define", type="i", mode="gapless")
    local.one("serial", type="i", key="a")
    (out / "sales.csv").write_text("precious")
    assert "not from an earlier audit" in local.command("audit", "i", "--csv", out / "sales.csv", status=1).stderr
    assert (out / "sales.csv").read_text() == "precious"

    audit = out / "audit.csv"
    local.command("audit", "i", "--csv", audit)
    audit.chmod(0o600)
    first = audit.read_text()
    local.one("serial", type="i", key="b")
    on_a_full_disk("--endpoint", local.endpoint, "audit", "i", "--csv", audit)
    assert audit.read_text() == first and len(modes(out)) == 2

    local.command("audit", "i", "--csv", audit)
    assert len(audit.read_text().splitlines()) == 3 and modes(out)["audit.csv"] == 0o600
