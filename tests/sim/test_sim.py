import os
import subprocess

import pytest

from rig.common import BUILD, ROOT

SEEDS = int(os.environ.get("PKSEED_SIM_SEEDS", "1000"))

# Each is a change to the real source, and the kinds of violation that may expose it.
BUGS = {
    "no optimistic lock": (
        "daemon/store/rows.c", "unchanged.data)", '"")', "repeat uncommitted order refusal"),
    "a failed commit's range is used": (
        "daemon/generators/reservations.c", "ran = work->status == DB_OK",
        "ran = work->status == DB_OK || work->status == DB_FAILED", "repeat uncommitted order key"),
    "a tail goes back over another's range": (
        "daemon/store/reserve.c", "AND value = %jd AND version = %jd", "AND %jd + %jd",
        "repeat uncommitted order refusal"),
    "a tail takes an issued number back": (
        "daemon/generators/counter.c", "return *back_to < tally->reserved;",
        "return (*back_to)-- < tally->reserved;", "repeat order refusal"),
    "snowflakes trust the clock": (
        "daemon/store/reserve.c", "asked->below = set.value;",
        "asked->below = asked->spec.kind == KIND_LAYOUT ? 0 : set.value;", "repeat uncommitted order"),
    "keys are not recorded": ("daemon/store/reserve.c", "ledger_record(on, asked);", "", "key hole"),
    "the ledger is written after the commit": (
        "daemon/store/reserve.c", "ledger_record(on, asked);",
        "db_commit(sql); ledger_record(on, asked);", "key hole"),
    "a rewind goes unnoticed": (
        "daemon/store/rows.c", "if (!behind && !set->flagged)", "if (true)", "repeat uncommitted"),
    "strict is cached": (
        "daemon/generators/serial.c", "type->mode != MODE_CACHED)", "type->mode == MODE_GAPLESS)", "order"),
}


def simulate(*arguments, program=BUILD / "sim"):
    return subprocess.run([program, *map(str, arguments)], capture_output=True, text=True)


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
def test_a_planted_bug_is_caught(bug, tmp_path):
    path, right, wrong, kinds = BUGS[bug]
    source = (ROOT / path).read_text()
    assert right in source
    (tmp_path / "planted.c").write_text(source.replace(right, wrong))
    command = (BUILD / "sim.command").read_text().split()
    command[command.index(next(word for word in command if word.endswith(path[:-1] + "o")))] = str(
        tmp_path / "planted.c")
    subprocess.run([*command, "-w", "-o", tmp_path / "sim"], cwd=ROOT, check=True)
    done = simulate(0, 1000, program=tmp_path / "sim")
    print(done.stdout)
    assert done.returncode == 1 and done.stdout.split(": ")[1] in kinds.split(), done.stdout
