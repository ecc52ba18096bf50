"""Runs until both the values and the faults have reached their number."""
import argparse
import collections
import datetime
import multiprocessing
import random
import shutil
import signal
import sys
import tempfile
import time
from pathlib import Path

from rig.common import eventually
from rig.daemon import Daemon
from rig.database import Server
from rig.stores import Mysql

from . import clients
from .checker import Verdict, check

FAULTS = ["kill daemon", "stop daemon", "pause daemon", "kill database", "pause database",
          "cut after commit", "step clock", "lose state dir"]
BYTES_A_VALUE = 22  # at most, in a client's file


class Torture:
    def __init__(self, folder: Path, seed: int) -> None:
        self.folder, self.rng = folder, random.Random(seed)
        self.server = Server(folder / "db")
        self.store = Mysql(self.server)
        self.proxy = self.store.behind_proxy()
        self.daemons = [Daemon(folder / f"daemon{n}", self.store.url, "--lease-seconds", "2",
                               "--redis", f"{folder}/redis{n}", clock=True) for n in range(3)]
        self.faults: collections.Counter[str] = collections.Counter()
        # Clocks stay near a midnight, so that their steps cross it.
        midnight = datetime.datetime(2030, 1, 1, tzinfo=datetime.timezone.utc).timestamp()
        self.shift = midnight - 5 - time.time()

    def prepare(self) -> None:
        for daemon in self.daemons:
            daemon.shift_clock(self.shift)
            daemon.start()
        first = self.daemons[0]
        first.ok("serial.define", type="daily", format="{yyyy}{MM}{dd}{seq:12}")
        first.ok("serial.define", type="strict", mode="strict")
        first.ok("serial.define", type="gapless", mode="gapless")
        first.ok("serial.define", type="fiscal", format="{fy_start}{seq:9}{check:luhn}", scramble=True)
        for mode in "cached", "strict", "gapless":
            first.ok("serial.define", type=f"tenant-{mode}", mode=mode, format="{seq}", unique="scope")
        eventually(lambda: all(each.ok("serials")["total"] == 7 for each in self.daemons))

    def inject(self, fault: str) -> None:
        daemon, pause = self.rng.choice(self.daemons), self.rng.uniform(0.2, 2.5)
        if fault in ("kill daemon", "stop daemon"):
            daemon.kill() if fault == "kill daemon" else daemon.stop()
            daemon.start()
        elif fault == "lose state dir":
            daemon.kill()
            shutil.rmtree(daemon.folder / "state")
            daemon.start()
        elif fault == "kill database":
            self.server.kill()
            self.server.start()
        elif fault in ("pause daemon", "pause database"):
            send = daemon.signal if fault == "pause daemon" else self.server.signal
            send(signal.SIGSTOP)
            time.sleep(pause)
            send(signal.SIGCONT)
        elif fault == "cut after commit":
            cuts = self.proxy.cuts
            self.proxy.cut_next(self.rng.choice([b"COMMIT", b"UPDATE pk_seed"]))
            eventually(lambda: self.proxy.cuts > cuts, 60)
        else:
            daemon.shift_clock(self.shift + self.rng.choice([-3600, -20, -2, 0, 0, 2, 20]))
        self.faults[fault] += 1

    def files(self) -> list[Path]:
        return sorted(self.folder.glob("client*"))

    def received_at_least(self) -> int:
        return sum(path.stat().st_size for path in self.files()) // BYTES_A_VALUE

    def run(self, values: int, faults: int) -> Verdict:
        self.prepare()
        context = multiprocessing.get_context("spawn")
        stop, endpoints = context.Event(), [daemon.endpoint for daemon in self.daemons]
        mixes = [["id", "twitter", "shared", "daily", "fiscal"]] * 2 + [["strict", "gapless", "code"]] * 2
        mixes += [["cached@", "strict@", "gapless@"]] * 2
        processes = [context.Process(target=clients.ask_for_ever, daemon=True,
                                     args=(self.folder / f"client{n}", endpoints, mix, stop))
                     for n, mix in enumerate(mixes)]
        processes.append(context.Process(
            target=clients.write_as_the_reference, daemon=True,
            args=(self.folder / "client-java", self.server.socket, self.store.name, stop)))
        processes.append(context.Process(
            target=clients.count_as_redis, daemon=True,
            args=(self.folder / "client-redis", [f"{self.folder}/redis{n}" for n in range(3)], stop)))
        for process in processes:
            process.start()
        while sum(self.faults.values()) < faults or self.received_at_least() < values:
            for fault in self.rng.sample(FAULTS, len(FAULTS)):
                time.sleep(self.rng.uniform(0.1, 0.8))
                self.inject(fault)
        stop.set()
        for process in processes:
            process.join(120)
            assert process.exitcode == 0
        return self.judge()

    def judge(self) -> Verdict:
        verdict = check(self.files())
        for space in [each for each in verdict.values if each.startswith("gapless")]:
            scope = space.partition("@")[2]
            fields = {"type": "tenant-gapless", "scope": scope} if scope else {"type": "gapless"}
            audit: int = eventually(lambda: self.daemons[0].ask("serial.audit", **fields).get("last"))
            if audit != verdict.values[space]:
                verdict.violations.append(f"hole: {space} is at {audit}, past what clients received")
        for daemon in self.daemons:
            daemon.stop()
        return verdict

    def close(self) -> None:
        for daemon in self.daemons:
            if daemon.running():
                daemon.kill()
        self.proxy.close()
        self.server.kill()


def torture(values: int, faults: int, seed: int) -> tuple[Verdict, dict[str, int]]:
    with tempfile.TemporaryDirectory(prefix="pk") as folder:
        rig = Torture(Path(folder), seed)
        try:
            return rig.run(values, faults), dict(rig.faults)
        finally:
            rig.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--values", type=int, default=100_000_000)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    result, injected = torture(**vars(parser.parse_args()))
    print(f"values: {result.values.total():,} in {len(result.values)} spaces", result.values.most_common(8))
    print(f"faults: {sum(injected.values())}", injected)
    print("refusals:", dict(result.refusals))
    print(f"violations: {len(result.violations)}", *result.violations[:20], sep="\n")
    sys.exit(bool(result.violations))
