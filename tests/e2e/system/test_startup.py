import os
import signal
import socket
import sqlite3
import stat
import subprocess

import pytest

from rig.common import BUILD, ROOT, eventually
from rig.daemon import pkseed
from rig.stores import Sqlite
from rig.terminal import Terminal


def pkseedd(*flags, **options):
    return subprocess.run([BUILD / "pkseedd", *map(str, flags)], capture_output=True, text=True,
                          timeout=30, **options)


def test_help_and_version():
    assert "--state-dir DIR" in pkseedd("--help").stdout
    assert pkseedd("--version").stdout.split()[1] == pkseed("--version").stdout.split()[1]
    assert "import-codes" in pkseed("--help").stdout
    assert "Usage: pkseed code TYPE" in pkseed("code", "--help").stdout


def test_a_long_flag_needs_both_dashes():
    for word in "-xversion", "-version":
        assert f"unknown flag {word}" in pkseed(word, status=2).stderr


def test_bad_flags_settings_and_urls_name_their_cause(folder):
    (folder / "file").write_text("precious")
    for flags, cause in [
            (["--bogus", "1"], "--bogus"), (["stray"], "not a flag"), (["--node"], "needs a value"),
            (["--node", "5-2"], "A-B"), (["--step", "0"], "step must be"),
            (["--auto-create", "maybe"], "yes or no"), (["--log-level", "loud"], "log_level"),
            (["--config", folder / "absent"], "No such file"),
            (["--store", "oracle://x/y"], "sqlite:PATH"), (["--store", "sqlite:"], "path"),
            (["--store", "sqlite::memory:"], "outlive"), (["--store", "mysql://h/db"], "user"),
            (["--store", "mysql://u@127.0.0.1"], "database"),
            (["--store", "mysql://u@127.0.0.1:0/d"], "port"),
            (["--store", "mysql://u@127.0.0.1/d?x=1"], "unknown parameter"),
            (["--store", "mysql://u:hunter2@127.0.0.1/d"], "password"),
            (["--store", f"sqlite:{folder}/absent/db"], "No such file"),
            (["--store", f"sqlite:{folder}/file"], "not a database"),
            (["--listen", "udp://x"], "ipc://PATH"), (["--listen", "ipc://" + "/x" * 60], "107"),
            (["--listen", f"ipc://{folder}/file"], "not a socket"),
            (["--listen", "tcp://127.0.0.1"], "HOST:PORT"), (["--http", "8080"], "HOST:PORT")]:
        done = pkseedd("--state-dir", folder / "state", "--listen", f"ipc://{folder}/s", *flags)
        assert done.returncode in (1, 2) and cause in done.stderr, (flags, done.stderr)
        assert "hunter2" not in done.stderr
    assert (folder / "file").read_text() == "precious"


@pytest.mark.parametrize("text", [
    "[pkseedd]\nnode = 5\nstep = 7\n", "\ufeff[PKSEEDD]\r\n  Node=5 ; five\r\n\r\n  STEP: \"7\"\r\n",
    "# no section\nnode\u00a0=\u00a05\nstep = 7  # seven\nmax-step = 7"])
def test_config_files_as_people_write_them_and_flags_win(start, sqlite, folder, text):
    (folder / "ini").write_bytes(text.encode())
    daemon = start(sqlite, "--node", "6", "--config", str(folder / "ini"))
    daemon.one("serial", type="t")
    assert (daemon.ok("ping")["node"], sqlite.row("t")) == (6, (7, 1))


@pytest.mark.parametrize("text, cause", [
    ("node = 1\nnoed = 2", "line 2: unknown setting 'noed'"), ("\n\nstep", "line 3: write NAME"),
    ("[other]\nnode = 1", "[other]"), ("password = hunter2", "password_file"),
    ("state_dir = /" + "x" * 300, "longer than")])
def test_a_bad_config_file_names_its_line(make, folder, text, cause):
    (folder / "ini").write_text(text)
    log = make(None, "--config", str(folder / "ini")).fails_to_start()
    assert cause in log and "hunter2" not in log


def test_the_printed_config_loads_with_its_defaults_uncommented(start, folder):
    lines = pkseedd("--print-config").stdout.splitlines()
    (folder / "ini").write_text("\n".join(
        line[1:] if line[1:2].isalpha() and line.split()[-1].isdigit() else line for line in lines))
    assert start(None, "--config", str(folder / "ini")).one("serial", type="t") == "000001"


def test_a_second_daemon_is_refused_and_the_first_unharmed(local, folder):
    same_state = pkseedd("--state-dir", local.folder / "state", "--listen", f"ipc://{folder}/other")
    same_socket = pkseedd("--state-dir", folder / "state", "--listen", local.endpoint)
    for done in same_state, same_socket:
        assert done.returncode == 1 and "in use by another pkseedd" in done.stderr
    assert local.command("serial", "t").stdout == "000001\n"


def test_another_programs_socket_is_left_alone(folder):
    with socket.socket(socket.AF_UNIX) as other:
        other.bind(str(folder / "s"))
        other.listen()
        assert "another program" in pkseedd("--state-dir", folder, "--listen", f"ipc://{folder}/s").stderr
    assert (folder / "s").exists()


def test_files_are_private(local):
    local.one("serial", type="t")
    state = local.folder / "state"
    for path in [local.folder / "s", state, *state.iterdir()]:
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path


def test_a_newer_format_is_refused(daemon, store):
    daemon.stop()
    store.sql("UPDATE pk_meta SET value = 4 WHERE name = 'format'")
    assert "the store has format 4" in daemon.fails_to_start()
    with sqlite3.connect(daemon.folder / "state/guard.db") as guard:
        guard.execute("PRAGMA user_version = 4")
    guard.close()
    assert "guard.db has format 4" in daemon.fails_to_start()


def test_exit_statuses_and_json(local, folder):
    assert local.command("serial", "t", "-n", 2, "--width=2").stdout == "01\n02\n"
    assert local.command("--json", "code", "d", "--rule", "2").stdout == '{"ok":true,"ids":["01"]}\n'
    assert "bad_rule" in local.command("code", "d", "--rule", "2,2", status=1).stderr
    assert '"error":"forbidden"' in local.command("--readonly", "id", "--json", status=1).stdout
    for words in ["nope"], ["serial"], ["id", "-n", "x"], ["id", "--what"], ["id", "extra"], []:
        assert local.command(*words, status=2).stderr.startswith("pkseed: ")
    assert "no daemon" in pkseed("--endpoint", f"ipc://{folder}/none", "id", status=3).stderr
    assert local.command("seeds", "--limit", 1).stdout.splitlines()[1].split()[:3] == ["d-2-", "1", "1"]


def test_make_runs_script_with_and_without_a_terminal(folder):
    env = {**os.environ, "XDG_STATE_HOME": str(folder), "XDG_RUNTIME_DIR": ""}
    for number in 1, 2:
        done = subprocess.run([ROOT / "console/run.sh", BUILD], env=env, capture_output=True, text=True,
                              check=True)
        assert [line.split()[-1] for line in done.stdout.splitlines()][1:] == [f"00000{number}", f"0{number}"]
    terminal = Terminal(folder, f"XDG_STATE_HOME={folder} XDG_RUNTIME_DIR= {ROOT}/console/run.sh {BUILD}")
    try:
        terminal.shows("[1 Issue]", "node 1")
        terminal.press("q")
        terminal.shows("exit=0")
        eventually(lambda: not (folder / "pkseed/pkseed.sock").exists())
    finally:
        terminal.close()


def test_a_hangup_does_not_stop_the_daemon(local):
    local.signal(signal.SIGHUP)
    eventually(lambda: "reloaded" in local.log() or not local.running())
    assert local.running() and local.one("serial", type="t") == "000001"


def test_a_mistake_in_check_is_unknown_to_nagios_wherever_it_stands():
    for words in (["--timeout", "x", "check"], ["check", "--timeout", "x"], ["--bogus", "check"],
                  ["--endpoint", "nowhere", "check"], ["--timeout", "check"]):
        assert pkseed(*words, status=3).stderr


def test_a_long_command_notices_that_its_daemon_has_died(start, sqlite, folder):
    daemon = start(sqlite)
    (folder / "codes").write_text("code\n01\n")
    with sqlite.frozen(), subprocess.Popen(
            [BUILD / "pkseed", "--endpoint", daemon.endpoint, "import-codes", "d", folder / "codes", "--rule", "2"],
            stderr=subprocess.PIPE, text=True) as command:
        try:
            eventually(lambda: daemon.ok("status")["waiting"])
            daemon.kill()
            assert command.wait(30) == 3 and "has gone" in command.stderr.read()
        finally:
            command.kill()


@pytest.mark.parametrize("call, cause", [("signalfd", "cannot catch signals"), ("eventfd", "store's workers")])
def test_a_failed_system_call_at_the_start_is_named(make, folder, call, cause):
    (folder / "fail.c").write_text(f"#include <errno.h>\nint {call}() {{ errno = EMFILE; return -1; }}")
    subprocess.run(["cc", "-shared", "-fPIC", folder / "fail.c", "-o", folder / "fail.so"], check=True)
    daemon = make(None)
    daemon.env["LD_PRELOAD"] = str(folder / "fail.so")
    assert cause in daemon.fails_to_start()


@pytest.mark.parametrize("link", ["file", "folder"])
def test_writers_take_turns_by_whatever_path_they_reach_the_file(start, sqlite, folder, link):
    (folder / "link").symlink_to(sqlite.path if link == "file" else folder)
    linked = Sqlite(folder / ("link" if link == "file" else "link/store.db"))
    daemon = start(linked, "--deadline-ms", "1000")

    with sqlite.frozen():
        daemon.refused("unavailable", "code", type="d", rule="2")
    eventually(lambda: daemon.ask("code", type="d", rule="2")["ok"])
