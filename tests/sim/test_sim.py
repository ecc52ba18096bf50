import os
import re
import subprocess

import pytest

from rig.common import BUILD, ROOT

SEEDS = int(os.environ.get("PKSEED_SIM_SEEDS", "1000"))

# Each is a PLANTED switch in the real source, and the kinds of violation that may expose it.
BUGS = {
    "failed_commit_is_used": "repeat uncommitted order key",
    "tail_goes_back_over_another": "repeat uncommitted order refusal",
    "tail_takes_an_issued_number": "repeat order refusal",
    "snowflakes_trust_the_clock": "repeat uncommitted order",
    "keys_are_not_recorded": "key hole",
    "ledger_is_written_after_the_commit": "key hole",
    "rewind_goes_unnoticed": "repeat uncommitted",
    "strict_is_cached": "order",
    "skipped_row_counts_as_read": "repeat uncommitted order refusal",
    "batch_forgets_its_own_keys": "key hole service",
    "batch_remembers_one_counter": "repeat uncommitted",
    "guess_is_not_shifted": "repeat uncommitted order",
    "guess_ignores_the_guard": "repeat uncommitted",
    "keyed_guess_is_not_checked": "key repeat hole",
    "hold_ends_by_itself": "repeat order",
    "only_a_heartbeat_sees_a_restore": "repeat order",
}


def simulate(*arguments, bug=""):
    return subprocess.run([BUILD / "sim", *map(str, arguments)], capture_output=True, text=True,
                          env={**os.environ, "PKSEED_PLANTED": bug})


@pytest.mark.parametrize("part", range(4))
def test_no_seed_breaks_the_promise(part):
    done = simulate(part * SEEDS // 4, SEEDS // 4)
    assert done.stdout.startswith(f"{SEEDS // 4} seeds passed"), done.stdout + done.stderr
    assert done.returncode == 0


def test_a_seed_replays_exactly():
    trace = simulate(7).stdout
    assert trace == simulate(7).stdout != simulate(8).stdout
    assert "lost the reply to a commit" in trace and '"ids"' in trace


@pytest.mark.parametrize("bug", BUGS)
def test_a_planted_bug_is_caught(bug):
    done = simulate(0, 1000, bug=bug)
    assert done.returncode == 1 and done.stdout.split(": ")[1] in BUGS[bug].split(), done.stdout


def test_every_switch_is_tried_and_none_is_in_the_daemon():
    source = "".join(path.read_text() for path in (ROOT / "daemon").rglob("*.c"))
    assert set(re.findall(r"PLANTED\((\w+)\)", source)) == set(BUGS)
    program = (BUILD / "pkseedd").read_bytes()
    assert [bug for bug in BUGS if bug.encode() in program] == []
