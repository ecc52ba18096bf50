"""What systemd needs of the daemon, and the unit."""
import os
import shutil
import signal
import socket
import subprocess

import pytest

from rig.common import BUILD, ROOT, eventually


def reload(daemon, status):
    """What it complains of."""
    done = subprocess.run([BUILD / "pkseedd", *daemon.flags, "--reload"], capture_output=True, text=True, timeout=60)
    assert done.returncode == status, done.stderr
    return done.stderr


def test_systemd_hears_of_readiness_and_is_asked_for_time_throughout_a_drain(make, folder):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(folder / "notify"))
        manager.settimeout(20)
        daemon = make(None, "--drain-seconds", "3600")
        daemon.env["NOTIFY_SOCKET"] = str(folder / "notify")
        daemon.launch()
        assert manager.recv(100) == b"READY=1"

        daemon.signal(signal.SIGTERM)
        assert [manager.recv(100) for _ in range(3)] == [b"STOPPING=1", *[b"EXTEND_TIMEOUT_USEC=60000000"] * 2]
        assert daemon.one("serial", type="t") == "000001"
        daemon.stop()


def test_a_reload_has_taken_effect_or_failed_when_its_command_ends(web, folder):
    old, new = "old-token-of-enough-length", "new-token-of-enough-length"
    token = folder / "token"
    token.touch(mode=0o600)
    token.write_text(old)
    daemon = web(None, "--http-token-file", str(token))

    def accepted():
        return [each for each in (old, new)
                if daemon.fetch("/getSerialNum?type=t", Authorization=f"Bearer {each}")[0] == 200]

    token.rename(folder / "away")
    assert f"has changed nothing: cannot read {token}" in reload(daemon, status=1)
    assert accepted() == [old] and daemon.alerts() == ["reload_failed"]

    (folder / "away").rename(token)
    token.write_text(new)
    assert reload(daemon, status=0) == ""
    assert accepted() == [new] and daemon.alerts() == []


def test_a_reload_without_a_daemon_starts_none(make, local):
    never_run = make(None)
    assert "cannot reach a daemon" in reload(never_run, status=1)
    assert not (never_run.folder / "state").exists()

    local.kill()
    assert "cannot reach a daemon" in reload(local, status=1)


@pytest.mark.skipif(os.getuid() != 0, reason="needs a second user")
def test_another_user_cannot_reload(local, folder):
    for path in folder, local.folder, local.folder / "state":
        path.chmod(0o755)
    program = shutil.copy(BUILD / "pkseedd", folder)

    done = subprocess.run([program, *local.flags, "--reload"], capture_output=True, text=True, user="nobody")
    assert done.returncode == 1 and "only its user or root" in done.stderr

    reload(local, status=0)
    eventually(lambda: local.log().count("event=reloaded") == 1)


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
def test_the_unit_is_valid_and_never_gives_up(folder):
    text = (ROOT / "daemon/packaging/pkseedd.service.in").read_text()
    unit = folder / "pkseedd.service"
    unit.write_text(text.replace("@PREFIX@/bin", str(BUILD.resolve())).replace("@SYSCONFDIR@", "/etc"))
    done = subprocess.run(["systemd-analyze", "verify", "--man=no", unit], capture_output=True, text=True)
    assert done.returncode == 0 and "pkseedd.service" not in done.stderr, done.stderr

    assert {"Wants=network-online.target", "Restart=on-failure", "StartLimitIntervalSec=0"} <= set(text.splitlines())
    assert "RestartPreventExitStatus" not in text
