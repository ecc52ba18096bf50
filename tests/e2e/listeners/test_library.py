import contextlib
import signal
import subprocess
import sys

import pytest

from rig.common import BUILD, ROOT, eventually, free_port
from rig.daemon import pkseed

EXAMPLES = ROOT / "docs/examples"


@contextlib.contextmanager
def driver(*endpoints, keys=()):
    with subprocess.Popen([BUILD / "library_driver", "curve" if keys else "lines", ",".join(endpoints), *keys],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=1, text=True) as process:
        def ask(line):
            process.stdin.write(line + "\n")
            return process.stdout.readline().strip()
        yield ask
    assert process.returncode == 0


def test_a_late_reply_is_not_taken_for_the_next(local):
    local.ok("serial.define", type="late", format="LATE{seq:3}")
    with driver(local.endpoint) as ask:
        assert ask("late") == "LATE001"
        local.signal(signal.SIGSTOP)
        assert ask("late").startswith("no_reply")
        local.signal(signal.SIGCONT)
        assert [ask("next"), ask("next")] == ["000001", "000002"]
        assert ask("") == "bad_request: 'type' is empty"


def test_it_reconnects(local):
    with driver(local.endpoint) as ask:
        assert ask("t") == "000001"
        local.stop()
        assert ask("t").split(":")[0] in ("unreachable", "no_reply")
        local.start()
        assert ask("t") == "000002"


def test_it_fails_over_but_never_sends_a_change_twice(start, store, folder):
    first, second = start(store), start(store)
    with driver(f"ipc://{folder}/none", first.endpoint, second.endpoint) as ask:
        assert ask("t") == "000001"
        first.kill()
        assert ask("t") == "000201"
        first.start()
        second.signal(signal.SIGSTOP)
        assert ask('{"op":"seed.raise","type":"u","value":9}').startswith("no_reply")
        second.kill()
        assert ask("t") == "000401" and store.row("u") is None


@pytest.mark.parametrize("sharers, count", [("threads", 20000), ("children", 20004)])
def test_a_shared_lease_repeats_nothing(local, sharers, count):
    local.ok("serial.define", type="t", format="N{seq:9}")
    values = subprocess.check_output([BUILD / "library_driver", sharers, local.endpoint], text=True).split("\n")[:-1]
    assert len(set(values)) == len(values) == count and all(len(value) == 10 for value in values)
    assert local.ok("stats")["totals"]["serial"]["requests"] < 100


def test_only_a_cached_undated_type_is_leased(local):
    for definition, error in ({"format": "{yy}{seq:9}"}, "bad_request"), ({"mode": "strict"}, "conflict"):
        local.ok("serial.define", type="t", **definition)
        printed = subprocess.check_output([BUILD / "library_driver", "threads", local.endpoint], text=True)
        assert printed.startswith(error)


def test_the_library_exports_its_api_and_nothing_else():
    symbols = subprocess.check_output(["nm", "-g", "--defined-only", BUILD / "libpkseed.a"], text=True)
    header = (ROOT / "common/pkseed.h").read_text()
    names = [line.split()[2] for line in symbols.splitlines() if len(line.split()) == 3]
    assert len(names) == 14 and all(name + "(" in header for name in names)


@pytest.mark.parametrize("command", [
    [BUILD / "example"], [sys.executable, EXAMPLES / "client.py"],
    ["java", "-cp", "/usr/share/java/jeromq.jar", EXAMPLES / "Client.java"]], ids=["c", "python", "java"])
def test_the_examples_run(start, command):
    endpoint = f"tcp://127.0.0.1:{free_port()}"
    start(None, "--listen", endpoint)
    snowflake, serial, code, *_ = subprocess.check_output([*command, endpoint], text=True).splitlines()
    assert "7205" in snowflake and "000001" in serial and "01" in code


def test_the_library_returns_an_error_when_memory_runs_out(local):
    lines = subprocess.check_output([BUILD / "starved_driver", local.endpoint], text=True).splitlines()
    values = [line for line in lines if line.isdigit()]
    assert set(lines) - set(values) == {"out of memory", "no_memory", "ok"} and lines[-1] == "ok"
    assert len(set(values)) == len(values) and {len(value) for value in values} == {6}


def test_a_key_that_was_refused_works_once_it_is_listed(start, folder):
    for name in "server", "app":
        pkseed("keygen", folder / name)
    server, public, secret = ((folder / name).read_text().strip() for name in ("server.pub", "app.pub", "app.key"))
    (folder / "clients").write_text("# nobody yet\n")
    endpoint = f"tcp://127.0.0.1:{free_port()}"
    daemon = start(None, "--listen", endpoint, "--curve-key-file", f"{folder}/server.key",
                   "--curve-clients-file", f"{folder}/clients")

    with driver(endpoint, keys=(server, secret)) as ask:
        assert ask("t").startswith("unreachable")
        (folder / "clients").write_text(f"{public} issue app\n")
        daemon.signal(signal.SIGHUP)
        eventually(lambda: ask("t") == "000001")


def test_signals_fail_no_call(local):
    done = subprocess.run([BUILD / "library_driver", "signals", local.endpoint], capture_output=True, text=True)
    assert done.stdout.splitlines() == [f"{number:06}" for number in range(1, 401)]
