"""Installs from a copy of the project, deletes the copy, and runs as someone other than root."""
import os
import shutil
import subprocess

import pytest

from rig.common import BUILD, ROOT, eventually
from rig.daemon import pkseed

AS_A_USER = {"user": "nobody"} if os.getuid() == 0 else {}
CLEAN = {name: value for name, value in os.environ.items() if name not in ("MAKEFLAGS", "MFLAGS", "B")}


def run(*words, **options):
    return subprocess.run(words, check=True, capture_output=True, text=True,
                          **{"env": CLEAN, **options}).stdout


def issue_all_three(prefix, home):
    home.mkdir(mode=0o777)
    home.chmod(0o777)
    options = {"env": {"HOME": str(home)}, **AS_A_USER}
    with subprocess.Popen([prefix / "bin/pkseedd"], **options) as daemon:
        try:
            eventually((home / ".local/state/pkseed/pkseed.sock").exists)
            return [run(prefix / "bin/pkseed", *words, **options).strip()[:6]
                    for words in (["id"], ["serial", "t"], ["code", "d", "--rule", "2"])]
        finally:
            daemon.terminate()


@pytest.mark.slow
def test_make_install_and_the_debian_package(folder):
    folder.chmod(0o755)
    origin, clone, staged, unpacked = (folder / name for name in ("origin", "clone", "staged", "deb"))
    shutil.copytree(ROOT, origin, ignore=shutil.ignore_patterns("build", ".git", ".mypy_cache"))
    for words in ["init"], ["add", "."], ["-c", "user.name=t", "-c", "user.email=t@localhost", "commit", "-mt"]:
        run("git", "-C", origin, *words)
    run("git", "clone", f"file://{origin}", clone)
    run("make", "-C", clone, "-j2", "install", "deb", "CFLAGS=-O0", f"DESTDIR={staged}", "PREFIX=/opt/pk")
    (package,) = (clone / "build").glob("*.deb")
    assert "libzmq5" in run("dpkg-deb", "--field", package, "Depends")
    run("dpkg-deb", "--extract", package, unpacked)
    shutil.rmtree(clone)
    shutil.rmtree(origin)

    prefix = staged / "opt/pk"
    for number, each in enumerate([prefix, unpacked / "usr"]):
        assert issue_all_three(each, folder / f"home{number}") == ["720593", "000001", "01"]
    assert "ExecStart=/opt/pk/bin/pkseedd" in (prefix / "lib/systemd/system/pkseedd.service").read_text()
    assert "#step = 200" in (unpacked / "etc/pkseed/pkseed.ini").read_text()
    assert len(list((prefix / "share/man").glob("man?/*pkseed*"))) == 3

    found = {**CLEAN, "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"}
    flags = run("pkg-config", "--define-prefix", "--cflags", "--libs", "pkseed", env=found).split()
    run("cc", ROOT / "docs/examples/client.c", *flags, "-o", folder / "client")
    assert "[libpkseed.so.1]" in run("readelf", "-d", folder / "client")
    completed = run("bash", "-c", f". {prefix}/share/bash-completion/completions/pkseed; "
                    f"COMP_LINE=$0; COMP_POINT=${{#0}}; _pkseed {prefix}/bin/pkseed --par; echo $COMPREPLY",
                    "pkseed code --par")
    assert completed == "--parent\n"


def test_the_manual_names_every_command_and_setting():
    commands = [line for line in pkseed("--help").stdout.splitlines() if line[:2] == "  " and line[2].isalpha()]
    manual = (ROOT / "docs/commands.md").read_text()
    assert len(commands) > 30 and [line for line in commands if f"`{line.split()[0]}" not in manual] == []
    config = run(BUILD / "pkseedd", "--print-config")
    manual = (ROOT / "docs/settings.md").read_text()
    for name, _, default in (line[1:].partition(" = ") for line in config.splitlines() if " = " in line):
        assert f"| `{name}` | " + (default if default.isdigit() else "") in manual
