import os
import re
import subprocess
from pathlib import Path

import pytest

from explorer.run import throwaway_postgresql, throwaway_server
from rig.common import BUILD, ROOT, STORES

HISTORIES = int(os.environ.get("PKSEED_HISTORIES", "250"))

# Each is a PLANTED switch in the real source, with what a history needs to have to meet it.
BUGS = {
    "failed_commit_is_used": "races faults",
    "tail_goes_back_over_another": "serials mishaps",
    "tail_takes_an_issued_number": "serials mishaps",
    "snowflakes_trust_the_clock": "snowflakes",
    "keys_are_not_recorded": "serials",
    "ledger_is_written_after_the_commit": "serials races faults",
    "rewind_goes_unnoticed": "edits",
    "batch_forgets_its_own_keys": "serials crowds",
}

# These are in code that runs only where rows have locks.
BUGS_ON_SERVERS = {
    "skipped_row_counts_as_read": "codes races crowds",
    "guess_is_not_shifted": "codes several_daemons",
    "keyed_guess_is_not_checked": "serials keyed several_daemons",
}

BUGS_ON_POSTGRESQL = {"insert_trusts_the_key": "serials keyed dropped_keys"}

# A search takes some hundred histories to meet these, so each has a script, which must pass without its bug.
RARE_BUGS = {script.stem: script for script in (Path(__file__).parent / "planted").glob("*.txt")}


def explore(*arguments, bug=""):
    done = subprocess.run([BUILD / "explorer", *map(str, arguments)], capture_output=True,
                          text=True, env={**os.environ, "PKSEED_PLANTED": bug})
    assert done.stderr == "" and done.returncode in (0, 1)
    return done


def having(features):
    return [word for feature in features for word in ("--with", feature)]


def hunt(bug, features, *arguments):
    return explore("--histories", 2000, *having(features.split()), *arguments, bug=bug)


def tally(output, title):
    line = re.search(f"^# {title}: (.*)", output, re.MULTILINE)
    return {name: int(count) for name, count in re.findall(r"(\S+)=(\d+)", line[1])}


@pytest.fixture
def mariadb():
    with throwaway_server() as server:
        yield "--socket", server.socket


def test_no_history_breaks_the_promise_on_sqlite():
    done = explore("--histories", HISTORIES)
    assert done.returncode == 0 and f"# {HISTORIES} histories" in done.stdout, done.stdout


@pytest.mark.slow
def test_no_history_breaks_the_promise_on_mariadb_and_each_replays(mariadb):
    done = explore("--histories", HISTORIES // 10, "--store", "any", *mariadb)
    assert done.returncode == 0 and f"# {HISTORIES // 10} histories" in done.stdout, done.stdout

    racing = "--histories", 2, "--store", "mariadb", "--with", "races", "--trace", *mariadb
    assert explore(*racing).stdout == explore(*racing).stdout


ON_POSTGRESQL = pytest.mark.skipif("postgresql" not in STORES, reason="make test-postgresql runs it")


@ON_POSTGRESQL
@pytest.mark.parametrize("kind", ["postgresql", "postgresql_adopted"])
def test_no_history_breaks_the_promise_on(kind):
    with throwaway_postgresql() as flags:
        done = explore("--histories", HISTORIES // 10, "--store", kind, *flags)
        assert done.returncode == 0 and f"# {HISTORIES // 10} histories" in done.stdout, done.stdout


@ON_POSTGRESQL
def test_planted_bugs_are_caught_on_postgresql():
    with throwaway_postgresql() as flags:
        for bug, features in (BUGS_ON_SERVERS | BUGS_ON_POSTGRESQL).items():
            assert hunt(bug, features, "--no-shrink", "--store", "postgresql", *flags).returncode == 1, bug


@pytest.mark.slow
def test_every_operation_that_writes_has_a_place():
    """The explorer lists them from the table of operations, with how often each was accepted."""
    accepted = tally(explore("--histories", 0).stdout, "accepted")
    assert {"serial", "code.move", "store.upgrade", "table.widen"} <= set(accepted)

    missing = set(accepted)
    for seed in range(0, 500, 10):
        done = explore("--seed", seed, "--histories", 10, *having(missing))
        missing -= {name for name, count in tally(done.stdout, "accepted").items() if count > 0}
        if not missing:
            break
    assert missing == set()


def test_a_seed_replays_exactly():
    def trace(seed):
        return explore("--seed", seed, "--histories", 8, "--with", "races", "--with", "faults", "--trace").stdout

    first = trace(7)
    assert first == trace(7) != trace(8)
    assert "loses the reply to a statement" in first


def test_a_planted_bug_shrinks_to_a_short_script_that_replays(tmp_path):
    bug, script = "keys_are_not_recorded", tmp_path / "script"
    script.write_text(hunt(bug, BUGS[bug]).stdout)
    assert 0 < len(re.findall("^[a-z]", script.read_text(), re.MULTILINE)) <= 5
    assert explore("--replay", script, bug=bug).returncode == 1
    assert explore("--replay", script).returncode == 0


@pytest.mark.parametrize("bug", BUGS)
def test_a_planted_bug_is_caught(bug):
    assert hunt(bug, BUGS[bug], "--no-shrink").returncode == 1


@pytest.mark.slow
def test_the_other_planted_bugs_are_caught(mariadb):
    for bug, features in BUGS_ON_SERVERS.items():
        assert hunt(bug, features, "--no-shrink", "--store", "mariadb", *mariadb).returncode == 1, bug

    for bug, script in RARE_BUGS.items():
        assert explore("--replay", script, *mariadb, bug=bug).returncode == 1, bug
        assert explore("--replay", script, *mariadb).returncode == 0, bug


def test_every_switch_is_tried_and_none_is_in_the_daemon():
    source = "".join(path.read_text() for path in (ROOT / "daemon").rglob("*.c"))
    bugs = {*BUGS, *BUGS_ON_SERVERS, *BUGS_ON_POSTGRESQL, *RARE_BUGS}
    assert set(re.findall(r"PLANTED\((\w+)\)", source)) == bugs

    program = (BUILD / "pkseedd").read_bytes()
    assert [bug for bug in bugs if bug.encode() in program] == []


def test_no_mended_fault_has_come_back(mariadb):
    for script in sorted((Path(__file__).parent / "mended").glob("*.txt")):
        replayed = explore("--replay", script, *mariadb)
        assert replayed.returncode == 0, (script.stem, replayed.stdout)
