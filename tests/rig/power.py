"""A loss of power, from what power_cut.c has recorded."""
import random
import struct
from pathlib import Path

from .common import BUILD
from .daemon import Daemon

SECTOR = 512
HEAD = struct.Struct("qqq")


def record_writes(daemon: Daemon) -> Daemon:
    daemon.env["LD_PRELOAD"] = str(BUILD / "power_cut.so")
    return daemon


def lose_writes(path: Path, record: bytes, rng: random.Random, kept: float) -> int:
    """Undoes every write, and then lets a share of their sectors through. Returns how many there were."""
    writes, at = [], 0
    while at + HEAD.size <= len(record):
        offset, size, length = HEAD.unpack_from(record, at)
        at += HEAD.size + 2 * size
        if at <= len(record):
            writes.append((offset, length, record[at - 2 * size:at - size], record[at - size:at]))

    with open(path, "r+b") as file:
        for offset, length, old, _ in reversed(writes):
            file.seek(offset)
            file.write(old)
            file.truncate(length)
        for offset, _, _, new in writes:
            for start in range(-(offset % SECTOR), len(new), SECTOR):
                if rng.random() < kept:
                    file.seek(offset + max(start, 0))
                    file.write(new[max(start, 0):start + SECTOR])
    return len(writes)


def cut_power(daemon: Daemon, rng: random.Random, kept: float) -> int:
    """Returns how many writes had not been flushed."""
    daemon.kill()
    state, count = daemon.folder / "state", 0
    for record in sorted(state.glob("*.unflushed")):
        count += lose_writes(record.with_suffix(""), record.read_bytes(), rng, kept)
        record.unlink()
    for shared_memory in state.glob("*-shm"):
        shared_memory.unlink()
    return count
